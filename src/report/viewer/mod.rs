//! The market viewer, which the offline report, the live dashboard and the workbench all show.
//!
//! Every figure, chart and sentence is made here. The scripts in `web/viewer` only point, sort, search and page.

mod charts;
mod class_page;
mod featured;
mod frame;
mod lines;
mod player;
mod roles;
mod shop_series;
mod tables;
mod truth;

use maud::{PreEscaped, html};
use serde::Serialize;

pub use charts::ClassCharts;
pub use class_page::{ClassPage, Tab, TabButton};
pub use featured::Featured;
pub use frame::{Reader, frame, page};
pub use lines::Lines;
pub use roles::{ShopRole, role_name};
pub use truth::RunTruth;

use super::chart::Chart;
use super::tables::shop_name;
use super::{Files, PAGE_FILE, json_file, suspects};
use crate::domain::printable;
use crate::lang::tr;
use crate::metrics::excerpt::{Excerpt, MOST_BYTES};
use crate::metrics::stats::stats;

/// What a report's tabs and entries may take together. With its font, it then stays under 5 MB.
const REPORT_BYTES: usize = 4_300_000;

/// What a host hands to the viewer. Whatever it leaves out stays as it is.
#[derive(Default, Serialize)]
pub struct Update {
    pub tabs: Vec<TabButton>,
    pub shops: Option<Vec<Shop>>,
    /// A tab's id and its parts. None is a part that has not changed.
    pub panels: Vec<(String, Vec<Option<String>>)>,
    /// They follow those that the viewer has.
    pub lines: Option<Lines>,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Shop {
    name: String,
    role: Option<ShopRole>,
}

impl ClassPage<'_> {
    pub fn shops(&self) -> Vec<Shop> {
        let name = |row| printable(&shop_name(self.tally, row, self.lang));
        (0..self.tally.shops.len()).map(|row| Shop { name: name(row), role: self.roles.get(row).cloned() }).collect()
    }

    fn update_without_panels(&self, excerpt: &Excerpt, line_bytes: usize) -> Update {
        let (lines, left_out) = excerpt.within(line_bytes);
        Update {
            tabs: self.tabs().into_iter().filter_map(|tab| tab.button(self.lang)).collect(),
            shops: Some(self.shops()),
            panels: Vec::new(),
            lines: Some(Lines::new(lines, left_out, self.lang)),
        }
    }

    /// The whole market, for a viewer that is already on a page.
    pub fn update(&self, excerpt: &Excerpt) -> Update {
        let panel = |tab: Tab| (tab.id(), self.parts(tab).into_iter().map(|part| Some(part.0)).collect());
        Update {
            panels: self.tabs().into_iter().map(panel).collect(),
            ..self.update_without_panels(excerpt, MOST_BYTES)
        }
    }

    /// The offline report, its charts and `stats.json`. A reader must know `notes` before trusting the figures.
    pub fn files(&self, excerpt: &Excerpt, notes: &[String], current_round: usize) -> anyhow::Result<Files> {
        let (files, page) = rayon::join(|| Chart::files(&ClassCharts::new(self).all()), || self.report(excerpt, notes));
        let mut files = files?;
        files.insert(PAGE_FILE.into(), page.into_bytes());
        files.insert("stats.json".into(), json_file(&stats(self.tally, current_round)));
        files.extend(self.suspects.map(|found| (suspects::FILE_NAME.into(), json_file(&found))));
        Ok(files)
    }

    fn report(&self, excerpt: &Excerpt, notes: &[String]) -> String {
        let panels = html! { @for tab in self.tabs() {
            section data-panel=(tab.id()) { @for part in self.parts(tab) { div { (part) } } }
        } };
        let line_bytes = REPORT_BYTES.saturating_sub(panels.0.len()).max(MOST_BYTES / 10);
        let update = serde_json::to_string(&self.update_without_panels(excerpt, line_bytes)).expect("plain data");
        // With no `<` in it, no text can end the element.
        let update = update.replace('<', "\\u003c");
        let reader = if !self.roles.is_empty() {
            Reader::MayKnowRoles
        } else if self.is_blind {
            Reader::Blind
        } else {
            Reader::Public
        };
        let body = html! {
            @for note in notes { p.note { (printable(note)) } }
            (frame(self.lang, reader, panels))
            script #market type="application/json" { (PreEscaped(update)) }
        };
        let title = tr!(self.lang, "The agent market, round by round", "라운드별로 본 에이전트 시장");
        page(self.lang, &title, self.stamp, body, include_str!("../../../web/report.js"))
    }
}
