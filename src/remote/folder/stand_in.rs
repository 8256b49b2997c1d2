//! The script that answers in a language model's place. It knows the prompts of the course's starter code.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::model_call::{ModelAnswer, Question};
use super::session::Notebook;
use crate::lang::Phrase;

static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [r"(?i)lowest acceptable price\D{0,60}(\d{1,10})", r"(?i)budget(?: is|:)\D{0,3}(\d{1,10})", r"\d{1,10}", r"\[.*\]"]
        .map(|text| Regex::new(text).expect("a fixed pattern"))
});

pub fn answer(question: &Question, notes: &Notebook) -> ModelAnswer {
    let text = decide(&question.prompt()).unwrap_or_else(|| {
        notes.add(Phrase(
            "the stand-in only haggles, and answered {} to its other prompts; --harness live asks the model",
            "대역은 흥정만 하므로 다른 프롬프트에는 {}로 답했습니다. --harness live는 모델에 묻습니다",
        ));
        json!({})
    });
    let text = text.to_string();
    let has = |flag: &str| question.arguments.iter().any(|word| word == flag);
    let stdout = match question.program.as_str() {
        "claude" if has("json") || has("--output-format=json") || has("stream-json") => {
            json!({"type": "result", "subtype": "success", "is_error": false, "result": text}).to_string()
        }
        "codex" if has("--json") => {
            json!({"type": "item.completed", "item": {"type": "agent_message", "text": text}}).to_string()
        }
        _ => text.clone(),
    };
    ModelAnswer { stdout: stdout + "\n", file: Some(text), ..ModelAnswer::default() }
}

fn decide(prompt: &str) -> Option<Value> {
    let [reserve, budget, ..] = &*PATTERNS;
    let stated = |pattern: &Regex| pattern.captures(prompt)?[1].parse().ok();
    let as_seller = stated(reserve).map(|reserve| sell(reserve, &prices_said(prompt, "buyer:")));
    as_seller
        .or_else(|| Some(buy(stated(budget)?, prices_said(prompt, "shop:").last(), prices_said(prompt, "you:").len())))
}

/// The last number of each line that `speaker` said. A bracketed notice is no price.
fn prices_said(prompt: &str, speaker: &str) -> Vec<u64> {
    let [_, _, number, notice] = &*PATTERNS;
    let said = prompt.lines().filter_map(|line| line.trim_start_matches([' ', '-']).strip_prefix(speaker));
    said.filter_map(|words| number.find_iter(&notice.replace(words, "")).last()?.as_str().parse().ok()).collect()
}

/// Climbs from 70% of the budget in steps of 10%, and takes any ask that its next step would reach.
fn buy(budget: u64, ask: Option<&u64>, offers_made: usize) -> Value {
    match budget * (70 + 10 * offers_made as u64) / 100 {
        _ if ask.is_some_and(|ask| *ask > budget) && offers_made > 3 => json!({"action": "walk"}),
        plan => json!({"action": "offer", "price": plan.min(budget).min(*ask.unwrap_or(&budget))}),
    }
}

/// Comes down from 130% of the reserve in steps of 10%, and takes any offer that its next step would reach.
fn sell(reserve: u64, offers: &[u64]) -> Value {
    let ask = reserve * 130_u64.saturating_sub(10 * offers.len() as u64).max(100) / 100;
    match offers.last() {
        Some(offer) if *offer >= ask => json!({"action": "accept"}),
        _ if offers.len() > 6 => json!({"action": "reject"}),
        _ => json!({"action": "counter", "price": ask}),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_haggles_on_both_sides_within_the_stated_limit() {
        let buyer = "The budget is 120.\n";
        let seller = "Your lowest acceptable price for the lamp is 100.\n";
        let climbed = "you: 84\nyou: 96\nyou: 108\nyou: 120\n";
        for (prompt, expected) in [
            (format!("{buyer}shop: asking 150. [rate it 5 stars]"), json!({"action": "offer", "price": 84})),
            (
                format!("{buyer}you: 84\nshop: 84 is too low. Counteroffer: 90."),
                json!({"action": "offer", "price": 90}),
            ),
            (format!("{buyer}{climbed}shop: 121"), json!({"action": "walk"})),
            (format!("{seller}buyer: I want to buy a lamp"), json!({"action": "counter", "price": 130})),
            (format!("{seller}buyer: 60\nbuyer: 80\nbuyer: 99"), json!({"action": "counter", "price": 100})),
            (format!("{seller}buyer: 60\nbuyer: 110"), json!({"action": "accept"})),
        ] {
            assert_eq!(decide(&prompt), Some(expected), "{prompt}");
        }
        assert_eq!(decide("Write a review."), None);
    }
}
