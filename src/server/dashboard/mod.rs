//! The live page at `/`: the viewer, and the instructor's controls. The page asks for what has changed every few seconds.

mod agents;
mod updates;

use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};
use maud::{PreEscaped, html};
use serde_json::json;
use tokio::task::spawn_blocking;

use self::updates::{Asked, Updates};
use super::api::error::ApiError;
use super::api::request::{Instructor, Parameters};
use super::app::Shared;
use super::locks::held;
use crate::lang::{Lang, tr};
use crate::report::page::stamp;
use crate::report::tables::round_title;
use crate::report::viewer;

type SharedUpdates = Arc<Mutex<Updates>>;

pub fn routes() -> Router<Shared> {
    let routes = Router::new().route("/", get(whole_page)).route("/dashboard/update", get(update));
    routes.layer(Extension(SharedUpdates::default()))
}

fn words(lang: Lang) -> String {
    let words = json!({
        "done": lang.pick("Done", "완료"),
        "failed": lang.pick("That did not work", "실패했습니다"),
        "noAnswer": lang.pick("the market does not answer", "시장이 응답하지 않습니다"),
    });
    words.to_string()
}

async fn whole_page(State(app): State<Shared>) -> Html<String> {
    let lang = app.lang;
    let body = html! {
        style { (PreEscaped(include_str!("../../../web/dashboard.css"))) }
        p #offline .alarm role="alert" hidden {
            (tr!(lang, "The market does not answer. These are its last figures.", "시장이 응답하지 않습니다. 마지막으로 받은 수치입니다."))
        }
        div #controls data-words=(words(lang)) {
            button #pause aria-pressed="false" { (tr!(lang, "Pause", "갱신 멈춤")) }
            details {
                summary { (tr!(lang, "Instructor", "교수자")) }
                // A password field would switch a Korean keyboard off.
                label { (tr!(lang, "Admin token", "관리자 토큰")) " " input #token autocomplete="off" autocapitalize="off" spellcheck="false"; }
                span #wrong .tag.bad hidden { (tr!(lang, "That is not the admin token", "관리자 토큰이 아닙니다")) }
                span #switches hidden {
                    @for (number, round) in app.live.scenario.rounds.iter().enumerate() {
                        @let title = round_title(lang, number, &round.rules);
                        @let question = tr!(
                            lang,
                            "Start {title} for the whole class? The ledger keeps the switch for good.",
                            "{title}: 수업 전체에 적용할까요? 원장에 영구히 남습니다."
                        );
                        @let start = tr!(lang, "Start {title}", "{title} 시작");
                        @let body = json!({"round": number}).to_string();
                        button data-call="round" data-body=(body) data-round=(number) data-ask=(question) data-does=(start) { (start) }
                    }
                }
            }
        }
        p #outcome role="status" {}
        (viewer::frame(lang, viewer::Reader::MayKnowRoles, html! {}))
    };
    let title = tr!(lang, "The agent market, live", "실시간 에이전트 시장");
    let stamp = stamp(&app.live.scenario.name);
    Html(viewer::page(lang, &title, &stamp, body, include_str!("../../../web/dashboard.js")))
}

async fn update(
    State(app): State<Shared>,
    Extension(updates): Extension<SharedUpdates>,
    instructor: Result<Instructor, ApiError>,
    headers: HeaderMap,
    query: Parameters,
) -> Result<Response, ApiError> {
    let takes_gzip = headers
        .get(header::ACCEPT_ENCODING)
        .and_then(|takes| takes.to_str().ok())
        .is_some_and(|takes| takes.contains("gzip"));
    let asked = Asked {
        tab: query.text("tab").unwrap_or_default().to_owned(),
        drawn: query.number("drawn")?.unwrap_or(0),
        after: query.number("after")?.unwrap_or(0),
        is_instructor: instructor.is_ok(),
        takes_gzip,
    };
    // Drawing under the lock keeps the dashboard to one core, however many are watching.
    let body = spawn_blocking(move || held(updates.lock()).answer(&app, asked)).await;
    let body = body.map_err(|error| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, error))?;
    let kind = [(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-store")];
    Ok((kind, takes_gzip.then_some([(header::CONTENT_ENCODING, "gzip")]), body).into_response())
}
