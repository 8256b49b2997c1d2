//! The workbench's side of the engine. A worker hands in one job as JSON, and gets pages, charts and files back.
//!
//! It keeps nothing from one job to the next, so a worker can be ended at any time. `web/workbench/jobs.ts` has the shapes.

mod discuss;
mod form;
mod host;
mod ledger;
mod market;
mod python;
mod strategy;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use self::market::MarketFile;
use self::python::PageFiles;
use crate::lab::plan::{MOST_MINUTES, MOST_STUDENTS, USUAL_MINUTES};
use crate::lang::Lang;
use crate::plugin::python::{AGENT_FILES, FIRST_BUYER, FIRST_SHOP, MODULES};
use crate::report::batch_page::BatchPage;
use crate::report::chart::{Canvas, Chart, embedded_font_css};
use crate::report::viewer;

#[derive(Deserialize)]
struct Request {
    lang: Lang,
    /// The strategies that the job may play, by their file names.
    #[serde(default)]
    python: BTreeMap<String, String>,
    #[serde(flatten)]
    job: Job,
}

#[derive(Deserialize)]
#[serde(tag = "job", rename_all = "kebab-case")]
enum Job {
    Start,
    Rehearse { market: MarketFile },
    RehearsalCharts { market: MarketFile },
    Form { market: MarketFile },
    Compare { market: MarketFile, pinned: MarketFile, seeds: u64 },
    Plan { market: MarketFile, students: u16, minutes: u32 },
    Folder { market: MarketFile },
    Questions { studies: Vec<String> },
    WhatIf { study: String, changes: Vec<(String, String)> },
    Score { file: String, against: Option<String>, thorough: bool },
    Probe { file: String, against: Option<String> },
    Role { file: String },
    Story { file: String, order: strategy::WorstOrder },
    Ledger { files: Vec<(String, String)>, suspects: bool, me: Option<String> },
    Chart { canvas: Canvas, name: String, is_png: bool },
}

/// Each chart as it would be saved, by its name.
type Canvases = BTreeMap<String, Canvas>;

fn canvases(charts: &[Chart]) -> Canvases {
    charts.iter().map(|chart| (chart.name.clone(), chart.lay_out())).collect()
}

/// A batch's page, to stand within the workbench's own.
#[derive(Serialize)]
struct Page {
    title: String,
    stamp: String,
    html: String,
    charts: Canvases,
}

impl Page {
    fn of(page: BatchPage) -> Self {
        Page { html: page.body().0, charts: canvases(&page.charts), title: page.title, stamp: page.stamp }
    }
}

/// What the workbench needs before its first job.
fn start(lang: Lang) -> Value {
    json!({
        "viewer": viewer::frame(lang, viewer::Reader::MayKnowRoles, maud::html! {}).0,
        "font": embedded_font_css("가"),
        "buyer": FIRST_BUYER,
        "shop": FIRST_SHOP,
        "api": MODULES.iter().find(|(name, _)| *name == "strategy").map(|(_, source)| source),
        "agent": AGENT_FILES,
        "plan": {"students": MOST_STUDENTS, "minutes": MOST_MINUTES, "usual_minutes": USUAL_MINUTES},
    })
}

fn to_json(reply: impl Serialize) -> anyhow::Result<String> {
    Ok(serde_json::to_string(&reply)?)
}

fn answer(Request { lang, python, job }: Request) -> anyhow::Result<String> {
    let files = PageFiles::new(python);
    match job {
        Job::Start => to_json(start(lang)),
        Job::Rehearse { market } => to_json(market.rehearse(&files, lang)?),
        Job::RehearsalCharts { market } => to_json(market.charts(&files, lang)?),
        Job::Form { market } => to_json(form::of(&market, &files, lang)?),
        Job::Compare { market, pinned, seeds } => to_json(market.compare(&pinned, seeds, &files, lang)?),
        Job::Plan { market, students, minutes } => to_json(market.plan(students, minutes, &files, lang)?),
        Job::Folder { market } => to_json(market.folder(&files, lang)?),
        Job::Questions { studies } => to_json(discuss::questions(&studies, &files, lang)?),
        Job::WhatIf { study, changes } => to_json(discuss::what_if(&study, &changes, &files, lang)?),
        Job::Score { file, against, thorough } => to_json(strategy::score(&file, against, thorough, &files, lang)?),
        Job::Probe { file, against } => to_json(strategy::probe(&file, against, &files, lang)?),
        Job::Role { file } => to_json(strategy::role(&file, &files)?),
        Job::Story { file, order } => to_json(strategy::story(&file, &order, &files, lang)?),
        Job::Ledger { files, suspects, me } => to_json(ledger::open(&files, suspects, me.as_deref(), lang)?),
        Job::Chart { canvas, name, is_png } => {
            let bytes = if is_png { canvas.png()? } else { canvas.svg()?.into_bytes() };
            host::file(&name, &bytes);
            to_json(())
        }
    }
}

/// Does one job. It throws a text for the reader if that fails.
#[wasm_bindgen]
pub fn work(request: &str) -> Result<String, String> {
    let request: Request = serde_json::from_str(request).map_err(|error| error.to_string())?;
    let lang = request.lang;
    answer(request).map_err(|error| lang.show(format_args!("{error:#}")))
}

/// The names and the sources of the modules that host a strategy, as JSON.
#[wasm_bindgen]
pub fn python_modules() -> String {
    let browser = ("_browser", include_str!("../../python/trustmarket/_browser.py"));
    json!([&MODULES[..], &[browser]].concat()).to_string()
}
