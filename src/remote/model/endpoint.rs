//! An OpenAI-compatible chat endpoint. Its errors are sorted as that API's documentation sorts them.

use std::env;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use anyhow::{Context, bail};
use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{Client, StatusCode};
use serde_json::{Value, json};

use super::live::{Attempt, Setback, timed_out, without_keys};
use super::question::{ModelAnswer, Question, TEXT_BYTES};
use crate::a2a::http::{client_for, runtime};
use crate::domain::{clipped, printable};
use crate::lang::{Message, msg};
use crate::model::Unusable;

const URL: &str = "TRUSTMARKET_MODEL_URL";
const MODEL: &str = "TRUSTMARKET_MODEL";
const KEY: &str = "TRUSTMARKET_MODEL_KEY";
const PATH: &str = "/chat/completions";

pub struct Endpoint {
    pub model: String,
    url: String,
    key: Option<String>,
    client: Client,
    /// Not every server can hold an answer to a JSON schema.
    takes_schemas: AtomicBool,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn pause_asked_for(headers: &HeaderMap) -> Option<Duration> {
    let asked = headers.get(RETRY_AFTER)?.to_str().ok()?;
    match asked.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => httpdate::parse_http_date(asked).ok()?.duration_since(SystemTime::now()).ok(),
    }
}

fn failed(setback: Setback, why: Message) -> Attempt {
    Attempt::Failed { setback, why, pause: None }
}

impl Endpoint {
    pub fn from_environment() -> anyhow::Result<Option<Self>> {
        let (url, model) = match (variable(URL), variable(MODEL)) {
            (None, None) => return Ok(None),
            (Some(url), Some(model)) => (url, model),
            _ => bail!(msg!(
                "set both {URL}, such as http://localhost:11434/v1, and {MODEL}, the model's name",
                "{URL}(예: http://localhost:11434/v1)과 모델 이름인 {MODEL}을 둘 다 정하세요"
            )),
        };
        let url = format!("{}{PATH}", url.trim_end_matches('/').trim_end_matches(PATH));
        let client = client_for(&url).context(URL)?;
        Ok(Some(Endpoint { model, url, key: variable(KEY), client, takes_schemas: AtomicBool::new(true) }))
    }

    async fn post(&self, body: &Value, wait: Duration) -> reqwest::Result<(StatusCode, HeaderMap, Vec<u8>)> {
        let request = self.client.post(&self.url).json(body).timeout(wait);
        let mut response = self.key.iter().fold(request, |request, key| request.bearer_auth(key)).send().await?;
        let mut bytes = Vec::new();
        while bytes.len() <= TEXT_BYTES
            && let Some(chunk) = response.chunk().await?
        {
            bytes.extend_from_slice(&chunk);
        }
        Ok((response.status(), response.headers().clone(), bytes))
    }

    /// An error is one that trying again would not mend.
    pub fn ask(&self, question: &Question, wait: Duration) -> anyhow::Result<Attempt> {
        let mut body = json!({"model": self.model, "messages": [{"role": "user", "content": question.words()}]});
        let has_schema = !question.choices.is_empty() && self.takes_schemas.load(Relaxed);
        if has_schema {
            let schema = json!({
                "type": "object",
                "properties": {"answer": {"type": "string", "enum": question.choices}},
                "required": ["answer"],
                "additionalProperties": false,
            });
            body["response_format"] =
                json!({"type": "json_schema", "json_schema": {"name": "choice", "strict": true, "schema": schema}});
        }
        let (status, headers, bytes) = match runtime().block_on(self.post(&body, wait)) {
            Ok(reply) => reply,
            Err(error) if error.is_timeout() => return Ok(timed_out(wait)),
            Err(error) => {
                let cause = anyhow::Error::new(error.without_url()).root_cause().to_string();
                return Ok(failed(Setback::ServerError, msg!("{URL}: {cause}", "{URL}: {cause}")));
            }
        };
        let reply: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let error = &reply["error"];
        let said = without_keys(error["message"].as_str().or(error.as_str()).unwrap_or_default());
        let why = Message::of(format!("HTTP {status} {}", printable(clipped(&said, 300))).trim_end());
        let is_out_of_money = [&error["code"], &error["type"]].contains(&&json!("insufficient_quota"));
        let pause = pause_asked_for(&headers);
        Ok(match status.as_u16() {
            200 => read_completion(question, &reply),
            400 if error["code"] == "content_filter" => unusable(Unusable::Refused, &said, [0, 0]),
            400 | 422 if has_schema => {
                self.takes_schemas.store(false, Relaxed);
                failed(Setback::ServerError, why)
            }
            429 if !is_out_of_money => Attempt::Failed { setback: Setback::RateLimit, why, pause },
            408 | 409 | 500.. => Attempt::Failed { setback: Setback::ServerError, why, pause },
            401 | 403 => bail!(msg!(
                "the model's server answered {why}; check {KEY}",
                "모델 서버의 응답: {why}. {KEY} 값을 확인하세요"
            )),
            404 => bail!(msg!(
                "the model's server answered {why}; check {URL} and {MODEL}",
                "모델 서버의 응답: {why}. {URL}과 {MODEL} 값을 확인하세요"
            )),
            _ => bail!(msg!("the model's server answered {why}", "모델 서버의 응답: {why}")),
        })
    }
}

/// Its text goes to stderr, so that no program reads half an answer as a whole one.
fn unusable(why: Unusable, text: &str, tokens: [u64; 2]) -> Attempt {
    let answer = ModelAnswer::failure(format_args!("{}: {}", why.label().0, without_keys(text)));
    Attempt::Answered { answer: ModelAnswer { unusable: Some(why), ..answer }, tokens }
}

fn read_completion(question: &Question, reply: &Value) -> Attempt {
    let choice = &reply["choices"][0];
    let tokens = ["prompt_tokens", "completion_tokens"].map(|key| reply["usage"][key].as_u64().unwrap_or(0));
    let content = choice["message"]["content"].as_str();
    let refusal = choice["message"]["refusal"].as_str().filter(|refusal| !refusal.is_empty());
    match (choice["finish_reason"].as_str(), refusal, content) {
        (Some("content_filter"), ..) | (_, Some(_), _) => unusable(Unusable::Refused, refusal.unwrap_or(""), tokens),
        (Some("length"), ..) => unusable(Unusable::CutOff, content.unwrap_or(""), tokens),
        (_, _, Some(text)) => Attempt::Answered { answer: question.answered_with(without_keys(text)), tokens },
        (_, _, None) => {
            failed(Setback::Malformed, msg!("its reply is no chat completion", "응답이 chat completion 꼴이 아닙니다"))
        }
    }
}
