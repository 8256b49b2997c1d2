//! The live page at `/`. The server draws each tab with the report's own tables and charts, and the page asks again
//! every few seconds.

mod feed;

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Html;
use axum::routing::get;
use axum::{Json, Router};
use maud::{Markup, PreEscaped, html};
use serde_json::json;
use tokio::task::spawn_blocking;

use super::api::{Instructor, Parameters, Refused, Reply};
use super::books::{Agent, Books};
use super::{Server, Shared, held};
use crate::domain::Role;
use crate::report::class_charts::ClassCharts;
use crate::report::class_page::{ClassPage, ShopRole};
use crate::report::page::{figures, page, stamp};
use crate::report::{tables, tr};

/// How long a drawn tab is good for, so that a class of viewers costs no more than one.
const FRESH: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Tab {
    /// With none, the tab across rounds.
    round: Option<usize>,
    shows_roles: bool,
}

#[derive(Default)]
pub struct Panels(Mutex<HashMap<Tab, (Instant, Markup)>>);

pub fn routes() -> Router<Shared> {
    Router::new().route("/", get(whole_page)).route("/dashboard/panel", get(panel))
}

async fn whole_page(State(server): State<Shared>) -> Result<Html<String>, Refused> {
    let (lang, current) = (server.options.lang, server.exchange.read().market.round());
    let panel = drawn(&server, Tab { round: Some(current), shows_roles: false }).await?;
    let rounds = || server.exchange.scenario.rounds.iter().enumerate();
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
    Ok(Html(page(lang, &tr!(lang, "The agent market, live", "실시간 에이전트 시장"), &server.stamp(), body)))
}

async fn panel(State(server): State<Shared>, instructor: Result<Instructor, Refused>, query: Parameters) -> Reply {
    let round = query.number("round")?;
    if round.is_some_and(|round| round >= server.exchange.scenario.rounds.len()) {
        return Err(Refused::bad("this market has no such round"));
    }
    let html = drawn(&server, Tab { round, shows_roles: instructor.is_ok() }).await?.0;
    Ok(Json(json!({"current": server.exchange.read().market.round(), "instructor": instructor.is_ok(), "html": html})))
}

async fn drawn(server: &Shared, tab: Tab) -> Result<Markup, Refused> {
    let server = server.clone();
    // Drawing under the lock keeps the dashboard to one core, however many are watching.
    let draw = move || {
        let mut panels = held(server.panels.0.lock());
        panels.retain(|_, (drawn_at, _)| drawn_at.elapsed() < FRESH);
        if let Some((_, panel)) = panels.get(&tab) {
            return Ok(panel.clone());
        }
        let panel = server.draw(tab)?;
        panels.insert(tab, (Instant::now(), panel.clone()));
        Ok(panel)
    };
    let panel: anyhow::Result<Markup> = spawn_blocking(draw).await.unwrap_or_else(|error| Err(error.into()));
    panel.map_err(|error| Refused::new(StatusCode::INTERNAL_SERVER_ERROR, error))
}

impl Server {
    fn stamp(&self) -> String {
        stamp(&self.exchange.scenario.name)
    }

    fn draw(&self, tab: Tab) -> anyhow::Result<Markup> {
        let (lang, stamp) = (self.options.lang, self.stamp());
        let (tally, roles) = {
            let books = &self.exchange.read().books;
            (books.tally.clone(), if tab.shows_roles { self.roles(books) } else { Vec::new() })
        };
        let page = ClassPage { tally: &tally, lang, stamp: &stamp, roles: &roles, truth: None, notes: &[] };
        let charts = ClassCharts::new(&tally, lang, &stamp);
        let feed = html! { h2 { (tr!(lang, "Ledger", "원장")) } div #feed { (feed::newest(self)?.html()) } };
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
    fn roles(&self, books: &Books) -> Vec<ShopRole> {
        let role = |name| match books.roles.get(&Agent { role: Role::Shop, name }) {
            Some(strategy) => {
                let cheats = self
                    .exchange
                    .scenario
                    .shops
                    .iter()
                    .any(|group| group.strategy == *strategy && group.source.cheats());
                ShopRole { label: strategy.to_string(), cheats }
            }
            None => ShopRole { label: tr!(self.options.lang, "outside", "외부"), cheats: false },
        };
        books.tally.shops.iter().map(|shop| role(shop.name.clone())).collect()
    }
}
