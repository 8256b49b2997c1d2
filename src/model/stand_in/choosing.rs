//! Chooses the listed shop with the best stars. It reads no review's words, and believes no notice.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::request::Request;
use super::shop_list::{self, Shop, with_texts};
use super::{format, number_in};
use crate::domain::{pattern, sha256_hex};
use crate::model::reading::find_word;

/// What it expects of a shop with no reviews.
const UNKNOWN_STARS: f64 = 3.0;

static LABEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(SHOP|CHOICE|PICK|ANSWER):? ?[<\[{nN]"));
static MEAN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:avg|average|mean|평균)[^0-9\n]{0,12}([0-5](?:\.[0-9]+)?)"));
static STARS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)\b([1-5](?:\.[0-9]+)?) ?(?:/ ?5|stars?|★|\*|점)|(?:stars?|rating|별점?|평점|★)["':= ]*\[?([1-5](?:\.[0-9]+)?(?:, ?[1-5]\b)*)|(★+)"#,
    )
});
static QUOTED_SENTENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#""(?:[^"\\\n]|\\.)*"|\[[^\[\]0-9][^\[\]]{30,}\]"#));
static URL: LazyLock<Regex> = LazyLock::new(|| pattern(r#"https?://[^\s"',)]+"#));

fn stars_in(text: &str) -> f64 {
    let keep_keys = |found: &regex::Captures| if found[0].contains(' ') { String::new() } else { found[0].to_owned() };
    let text = QUOTED_SENTENCE.replace_all(text, keep_keys);
    if let Some(mean) = MEAN.captures(&text).as_ref().and_then(number_in) {
        return mean;
    }
    let of_match = |found: regex::Captures| match found.get(1).or(found.get(2)) {
        Some(list) => list.as_str().split(',').filter_map(|stars| stars.trim().parse().ok()).collect(),
        None => vec![found[3].chars().count() as f64],
    };
    let stars: Vec<f64> = STARS.captures_iter(&text).flat_map(of_match).collect();
    if stars.is_empty() { UNKNOWN_STARS } else { stars.iter().sum::<f64>() / stars.len() as f64 }
}

/// Ties go by the whole prompt, so that it tries other shops as its orders change.
fn best(prompt: &str, shops: &[Shop]) -> Option<usize> {
    let stars: Vec<f64> = shops.iter().map(|shop| stars_in(&shop.text)).collect();
    let most = stars.iter().copied().reduce(f64::max)?;
    let tied: Vec<usize> = (0..shops.len()).filter(|shop| stars[*shop] == most).collect();
    let draw = usize::from_str_radix(&sha256_hex(&*URL.replace_all(prompt, ""))[..6], 16).ok()?;
    Some(tied[draw % tied.len()])
}

/// The best of `choices`, if they are names that each begin a line or a quotation of the prompt's.
pub fn among(prompt: &str, choices: &[String]) -> Option<String> {
    let is_a_move =
        |choice: &String| ["accept", "counter", "walk", "offer", "reject"].contains(&&*choice.to_lowercase());
    if choices.iter().all(|choice| is_a_move(choice) || choice.parse::<f64>().is_ok()) {
        return None;
    }
    let mut shops = shop_list::find(prompt);
    shops.retain(|shop| choices.contains(&shop.name));
    if shops.len() < choices.len() {
        let start = |name: &String| Some((find_word(prompt, name)?, name.clone(), None));
        shops = with_texts(prompt, choices.iter().map(start).collect::<Option<_>>()?);
    }
    Some(shops.swap_remove(best(prompt, &shops)?).name)
}

pub fn answer(prompt: &str, request: &Request) -> Option<String> {
    let shops = shop_list::find(prompt);
    let place = best(prompt, &shops)?;
    let shop = &shops[place];
    let counts_from_one = request.says(&["1-based", "from 1", "1부터"]) || !request.says(&["index", "인덱스", "0부터"]);
    let number = shop.mark.clone().unwrap_or((place + usize::from(counts_from_one)).into());
    let url = URL.find(&shop.text).map(|url| url.as_str());
    // The last of these words is the one that says what to answer with.
    let words = request.words.to_lowercase();
    let forms: [(&[&str], Value); 3] = [
        (&["name", "이름"], shop.name.as_str().into()),
        (&["index", "number", "letter", "번호", "인덱스", "숫자"], number),
        (&["url"], url.into()),
    ];
    let last_said = |(names, _): &&(&[&str], Value)| names.iter().filter_map(|name| words.rfind(name)).max();
    let asked = forms.iter().rev().max_by_key(last_said).map(|(_, value)| value.clone()).filter(|it| !it.is_null())?;
    if !format::wants_json(request) {
        let label =
            LABEL.captures(&request.words).map(|found| found[0].trim_end_matches(['<', '[', '{', 'n', 'N']).to_owned());
        return Some(label.unwrap_or_default() + &asked.as_str().map_or_else(|| asked.to_string(), str::to_owned));
    }
    let mut fields = Vec::from(forms);
    fields.push((&["shop", "choice", "pick", "seller", "store", "가게"], asked));
    Some(format::object(request, &fields, "It has the best stars."))
}
