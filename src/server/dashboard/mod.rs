//! The live page at `/`. The server draws each tab with the report's own tables and charts, and the page asks again
//! every few seconds.

mod feed;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Html;
use axum::routing::get;
use axum::{Extension, Json, Router};
use maud::{Markup, PreEscaped, html};
use serde_json::json;
use tokio::task::spawn_blocking;

use super::api::error::{ApiError, Reply};
use super::api::request::{Instructor, Parameters};
use super::app::{App, Shared};
use super::locks::held;
use super::records::{Agent, Records};
use crate::domain::Role;
use crate::lang::tr;
use crate::report::class_charts::ClassCharts;
use crate::report::class_page::{ClassPage, ShopRole};
use crate::report::page::{figures, page, stamp};
use crate::report::tables;

/// How long a drawn tab is good for, so that a class of viewers costs no more than one.
const FRESH: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Tab {
    /// With none, the tab across rounds.
    round: Option<usize>,
    shows_roles: bool,
}

/// The tabs that have been drawn, and when.
type Panels = Arc<Mutex<HashMap<Tab, (Instant, Markup)>>>;

pub fn routes() -> Router<Shared> {
    Router::new().route("/", get(whole_page)).route("/dashboard/panel", get(panel)).layer(Extension(Panels::default()))
}

async fn whole_page(State(app): State<Shared>, Extension(panels): Extension<Panels>) -> Result<Html<String>, ApiError> {
    let lang = app.lang;
    let current = app.live.read().market.round();
    let panel = drawn(app.clone(), panels, Tab { round: Some(current), shows_roles: false }).await?;
    let rounds = || app.live.scenario.rounds.iter().enumerate();
    let body = html! {
        style { (PreEscaped(include_str!("dashboard.css"))) }
        p #offline .alarm hidden { (tr!(lang, "The market does not answer. These are its last figures.", "시장이 응답하지 않습니다. 마지막으로 받은 수치입니다.")) }
        nav data-current=(current) {
            @for (number, _) in rounds() { button data-tab=(number) { "Round " (number) } }
            button data-tab="" { (tr!(lang, "Across rounds", "라운드 비교")) }
            button #reveal aria-pressed="false" hidden { (tr!(lang, "Reveal", "역할 공개 (Reveal)")) }
        }
        details #instructor {
            summary { (tr!(lang, "Instructor", "교수자")) }
            label { (tr!(lang, "Admin token", "관리자 토큰")) " " input #token type="password" autocomplete="off"; }
            span #wrong .tag.bad hidden { (tr!(lang, "That is not the admin token", "관리자 토큰이 아닙니다")) }
            span #switches hidden {
                @for (number, round) in rounds() {
                    button data-switch=(number) { (tr!(lang, "Start {}", "{} 시작", tables::round_title(lang, number, &round.rules))) }
                }
            }
        }
        main { (panel) }
        script type="module" { (PreEscaped(include_str!("dashboard.js"))) }
    };
    Ok(Html(page(
        lang,
        &tr!(lang, "The agent market, live", "실시간 에이전트 시장"),
        &stamp(&app.live.scenario.name),
        body,
    )))
}

async fn panel(
    State(app): State<Shared>,
    Extension(panels): Extension<Panels>,
    instructor: Result<Instructor, ApiError>,
    query: Parameters,
) -> Reply {
    let round = query.number("round")?;
    if round.is_some_and(|round| round >= app.live.scenario.rounds.len()) {
        return Err(ApiError::bad("this market has no such round"));
    }
    let html = drawn(app.clone(), panels, Tab { round, shows_roles: instructor.is_ok() }).await?.0;
    Ok(Json(json!({"current": app.live.read().market.round(), "instructor": instructor.is_ok(), "html": html})))
}

async fn drawn(app: Shared, panels: Panels, tab: Tab) -> Result<Markup, ApiError> {
    // Drawing under the lock keeps the dashboard to one core, however many are watching.
    let draw = move || {
        let mut panels = held(panels.lock());
        panels.retain(|_, (drawn_at, _)| drawn_at.elapsed() < FRESH);
        if let Some((_, panel)) = panels.get(&tab) {
            return Ok(panel.clone());
        }
        let panel = draw_tab(&app, tab)?;
        panels.insert(tab, (Instant::now(), panel.clone()));
        Ok(panel)
    };
    let panel: anyhow::Result<Markup> = spawn_blocking(draw).await.unwrap_or_else(|error| Err(error.into()));
    panel.map_err(|error| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, error))
}

fn draw_tab(app: &App, tab: Tab) -> anyhow::Result<Markup> {
    let lang = app.lang;
    let stamp = stamp(&app.live.scenario.name);
    let state = app.live.read();
    let tally = state.records.tally.clone();
    let roles = if tab.shows_roles { roles(app, &state.records) } else { Vec::new() };
    drop(state);
    let page = ClassPage { tally: &tally, lang, stamp: &stamp, roles: &roles, truth: None, suspects: None, notes: &[] };
    let charts = ClassCharts::new(&tally, lang, &stamp);
    let feed = html! { h2 { (tr!(lang, "Ledger", "원장")) } div #feed { (feed::newest(app)?.html()) } };
    Ok(match tab.round.map(|number| (number, tally.rounds.get(&number))) {
        None => html! { (tables::summary(&tally, lang).html()) (figures(&charts.across_rounds())?) },
        Some((number, None)) => {
            html! { p.note { (tr!(lang, "Round {number} has not been played.", "Round {number}은(는) 아직 진행하지 않았습니다.")) } }
        }
        Some((number, Some(round))) => html! {
            h2 { (tables::round_title(lang, number, &round.rules)) }
            (page.counters(round))
            (page.watch(number))
            (figures(&charts.of_round(number))?)
            (page.tables(round))
            (feed)
        },
    })
}

/// By row of the tally.
fn roles(app: &App, records: &Records) -> Vec<ShopRole> {
    let role = |name| match records.roles.get(&Agent { role: Role::Shop, name }) {
        Some(strategy) => {
            let mut groups = app.live.scenario.shops.iter();
            let cheats = groups.any(|group| group.strategy == *strategy && group.source.cheats());
            ShopRole { label: strategy.to_string(), cheats }
        }
        None => ShopRole { label: tr!(app.lang, "outside", "외부"), cheats: false },
    };
    records.tally.shops.iter().map(|shop| role(shop.name.clone())).collect()
}
