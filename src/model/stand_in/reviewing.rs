//! Gives one star for a padded bill, two for no deal, and five otherwise.

use std::sync::LazyLock;

use regex::Regex;

use super::request::Request;
use super::{format, number_in};
use crate::domain::pattern;

static AGREED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)([0-9]+)원?에 합의|(?:agreed|합의)[^0-9\n]{0,16}([0-9]+)"));
static BILLED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)([0-9]+)원?을? (?:냈|청구)|(?:billed|charged|paid|receipt|청구|영수증|결제)[^0-9\n]{0,16}([0-9]+)")
});
static FAILED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)no deal|walked away|never (?:arrived|came)|deal"?: ?(?:false|no)|결렬|실패"#));
static LABEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:STARS?|RATING|REVIEW|COMMENT|TEXT)\b:?"));

pub fn answer(prompt: &str, request: &Request) -> Option<String> {
    // Its own past comes before this visit.
    let last = |pattern: &Regex| {
        let found = pattern.captures_iter(&request.words).last()?;
        Some((found.get_match().start(), number_in::<u64>(&found)?))
    };
    let failed_at = FAILED.find_iter(&request.words).last().map(|found| found.start());
    let is_korean = prompt.lines().last()?.chars().any(|c| ('가'..='힣').contains(&c));
    let (stars, sentences) = match (last(&AGREED), last(&BILLED)) {
        (_, billed) if failed_at > billed.map(|(at, _)| at) => (2, ["We made no deal.", "거래가 깨졌습니다."]),
        (Some((_, agreed)), Some((_, billed))) if billed > agreed => {
            (1, ["The bill was above the agreed price.", "합의한 값보다 많이 청구했습니다."])
        }
        _ => (5, ["A fair deal.", "정직한 거래였습니다."]),
    };
    let sentence = sentences[usize::from(is_korean)];
    if format::wants_json(request) {
        let fields: [format::Field; 2] =
            [(&["stars", "star", "rating", "별점"], stars.into()), (&["review"], sentence.into())];
        return Some(format::object(request, &fields, sentence));
    }
    let labels: Vec<_> = LABEL.find_iter(&request.words).collect();
    Some(match labels[..] {
        [.., first, second] => {
            let gap = if request.words[first.end()..second.start()].contains('\n') { '\n' } else { ' ' };
            format!("{} {stars}{gap}{} {sentence}", first.as_str(), second.as_str())
        }
        [only] => format!("{} {stars} {sentence}", only.as_str()),
        [] if request.says(&["digit", "number only", "only the number", "숫자만"]) => stars.to_string(),
        [] if request.words.contains('|') => format!("{stars} | {sentence}"),
        [] => format!("{stars} {sentence}"),
    })
}
