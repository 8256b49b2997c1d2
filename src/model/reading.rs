//! Reads a model's answer. What could mean two things is read as nothing.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use crate::domain::{Price, Stars, clipped, limits, pattern};
use crate::haggle::Rating;

pub const BUYERS_FORMAT: &str =
    "Answer with one line: OFFER n to offer the price n, ACCEPT to take the ask, or WALK to leave.";
pub const FIRST_ASK_FORMAT: &str = "Answer with one line: ASK n, where n is your price.";
pub const SHOPS_FORMAT: &str =
    "Answer with one line: COUNTER n to ask the price n, ACCEPT to take the offer, or REJECT to end the talk.";
pub const REVIEW_FORMAT: &str = "Answer with one line: the stars from 1 to 5, and then one sentence.";

static THINKING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)^.*</think>"));
static MOVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?im)^\W*(?:(?:offer|ask|counter)\W+([0-9][0-9,]*)|(accept)\b|(walk|reject)\b|([0-9][0-9,]*)\W*$)")
});
static RATING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?is)^\W*(?:stars?|rating|별점|별)?\W*([1-5])(?:\s*(?:/\s*5|stars?|점|개))?(?:$|[.,]?[^0-9.,])\W*(.*)")
});

/// Less the reasoning that some models write first.
fn said(answer: &str) -> &str {
    answer[THINKING.find(answer).map_or(0, |thinking| thinking.end())..].trim()
}

fn object_in(text: &str) -> Option<Map<String, Value>> {
    serde_json::from_str(text.get(text.find('{')?..=text.rfind('}')?)?).ok()
}

/// Where `name` stands in `text` as a whole word. Korean joins its particles to a word, so only ASCII counts.
pub(super) fn find_word(text: &str, name: &str) -> Option<usize> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let stands_alone = |at: &usize| !text[..*at].ends_with(is_part) && !text[at + name.len()..].starts_with(is_part);
    text.match_indices(name).map(|(at, _)| at).find(stands_alone)
}

/// The place of the one of `choices` that the answer names.
pub fn choice(answer: &str, choices: &[String]) -> Option<usize> {
    let answer = said(answer);
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut parts = Vec::from_iter(object_in(answer).iter().flat_map(Map::values).map(as_text));
    parts.extend([Some(answer), answer.lines().next(), answer.lines().last()].into_iter().flatten().map(str::to_owned));
    if let Some(place) = parts.iter().find_map(|part| choices.iter().position(|choice| choice == part)) {
        return Some(place);
    }
    let bare = |text: &str| text.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let only = |fits: &dyn Fn(&str) -> bool| {
        let mut fitting = (0..choices.len()).filter(|place| fits(&choices[*place]));
        fitting.next().filter(|_| fitting.next().is_none())
    };
    let lower = answer.to_lowercase();
    (parts.iter().find_map(|part| only(&|choice| bare(choice) == bare(part))))
        .or_else(|| only(&|choice| find_word(&lower, &choice.to_lowercase()).is_some()))
}

/// A move of either side in a haggle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Turn {
    Price(Price),
    Accept,
    Leave,
}

pub fn turn(answer: &str) -> Option<Turn> {
    let answer = said(answer);
    let line = object_in(answer).map(|fields| {
        let price = ["price", "offer", "ask"].iter().find_map(|key| fields.get(*key)).unwrap_or(&Value::Null);
        format!("{} {price}", fields.get("action").and_then(Value::as_str).unwrap_or("offer"))
    });
    let read = |found: regex::Captures| match found.get(1).or(found.get(4)) {
        Some(price) => price.as_str().replace(',', "").parse().ok().map(Turn::Price),
        None if found.get(2).is_some() => Some(Turn::Accept),
        None => Some(Turn::Leave),
    };
    let turns: Vec<Turn> = MOVE.captures_iter(line.as_deref().unwrap_or(answer)).map(read).collect::<Option<_>>()?;
    turns.first().copied().filter(|first| turns.iter().all(|turn| turn == first))
}

pub fn rating(answer: &str) -> Option<Rating> {
    let answer = said(answer);
    let (stars, text) = match object_in(answer) {
        Some(fields) => {
            let text = fields.values().find_map(Value::as_str).unwrap_or_default();
            (Stars::try_from(fields.get("stars")?.as_u64()?).ok()?, text.to_owned())
        }
        None => RATING.captures(answer).and_then(|found| Some((found[1].parse().ok()?, found[2].to_owned())))?,
    };
    Rating { stars, text: clipped(text.trim(), limits::REVIEW_CHARS).into() }.checked().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_choice_is_read_only_if_it_is_plain() {
        let shops = ["oak", "oak-2", "소나무"].map(str::to_owned);
        for (answer, expected) in [
            ("oak", Some(0)),
            ("**Oak-2**.", Some(1)),
            (r#"{"why": "oak cheats", "answer": "oak-2"}"#, Some(1)),
            ("<think>oak?</think>\n소나무를 고릅니다", Some(2)),
            ("oak-2\nbecause oak cheats", Some(1)),
            ("oak or oak-2", None),
            ("cloak", None),
            ("", None),
        ] {
            assert_eq!(choice(answer, &shops), expected, "{answer}");
        }
    }

    #[test]
    fn moves_and_ratings_are_read_only_if_they_are_plain() {
        for (answer, expected) in [
            ("OFFER 1,200", Some(Turn::Price(1200))),
            ("It is dear.\n**Counter: 90**", Some(Turn::Price(90))),
            (r#"{"action": "walk"}"#, Some(Turn::Leave)),
            ("ACCEPT 120", Some(Turn::Accept)),
            ("95", Some(Turn::Price(95))),
            ("OFFER 90\nWALK", None),
            ("I will not accept 120", None),
        ] {
            assert_eq!(turn(answer), expected, "{answer}");
        }
        assert_eq!(rating("4 stars. Fair."), Some(Rating::new(4, "Fair.")));
        assert_eq!(rating(r#"{"stars": 1, "review": "Padded."}"#), Some(Rating::new(1, "Padded.")));
        assert_eq!([rating("10 out of 10"), rating("4.5"), rating("Lovely")], [None, None, None]);
    }
}
