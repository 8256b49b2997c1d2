//! Users' text: names, what is safe to show, and what a misspelt word was meant to be.

use std::borrow::Cow;

use indexmap::IndexSet;
use serde_json::Value;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{Text, limits};
use crate::lang::{Message, Phrase, msg};

/// Whether `name` can be an agent's name in class: up to 32 printable characters.
pub fn is_valid_name(name: &str) -> bool {
    !name.trim().is_empty() && name.chars().count() <= limits::NAME_CHARS && !name.contains(steers)
}

/// Whether the character could steer a terminal or break an SVG.
fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// macOS stores a Korean file name as its single letters, which the chart font cannot join into syllables.
pub fn composed(text: &str) -> Cow<'_, str> {
    if is_nfc(text) { text.into() } else { text.nfc().collect::<String>().into() }
}

/// `word` as sh, cmd and PowerShell all read it back. Where no quoting suits them all, cmd is left out.
pub fn quoted(word: &str) -> String {
    if word.chars().all(|c| c.is_alphanumeric() || "-_./:=+".contains(c)) {
        word.to_owned()
    } else if !word.contains(['"', '$', '`', '\\', '%', '!']) {
        format!("\"{word}\"")
    } else if !word.contains('\'') {
        format!("'{word}'")
    } else {
        shlex::try_quote(word).map_or_else(|_| String::new(), Into::into)
    }
}

/// Users' text as it is safe to show.
pub fn printable(text: &str) -> String {
    composed(text).replace(steers, " ")
}

/// The first `most` characters of `text`.
pub fn clipped(text: &str, most: usize) -> &str {
    text.char_indices().nth(most).map_or(text, |(end, _)| &text[..end])
}

/// Any JSON value where a text is due. Null is the empty text.
pub fn text_of(value: &Value) -> Text {
    match value {
        Value::Null => Text::default(),
        Value::String(text) => text.into(),
        other => other.to_string().into(),
    }
}

/// The candidate that `typed` was most likely meant to be.
fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let scored = candidates.into_iter().map(|name| (strsim::jaro_winkler(&typed, &name.to_lowercase()), name));
    scored.filter(|(likeness, _)| *likeness > 0.7).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// Says that `typed` is no known `what`, and what to type instead.
pub fn unknown_name<'a>(what: Phrase, typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Message {
    let names: IndexSet<&str> = candidates.into_iter().collect();
    let typed = clipped(typed, 80);
    let advice = match nearest(typed, names.iter().copied()) {
        Some(name) => msg!("did you mean `{name}`?", "`{name}` 아닌가요?"),
        None if names.is_empty() => msg!("there are none here", "여기에는 고를 것이 없습니다"),
        None => {
            let names = Vec::from_iter(names.into_iter().take(60)).join(", ");
            msg!("choose from {names}", "다음에서 고르세요: {names}")
        }
    };
    msg!("unknown {what} `{typed}`; {advice}", "알 수 없는 {what} `{typed}`. {advice}")
}

/// A regular expression that is written in the source.
pub fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a fixed pattern")
}
