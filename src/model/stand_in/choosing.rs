//! Chooses the listed shop with the best stars. It reads no review's words, and believes no notice.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::request::Request;
use super::{format, number_in};
use crate::a2a::prose::pattern;
use crate::domain::sha256_hex;
use crate::model::reading::find_word;

/// What it expects of a shop with no reviews.
const UNKNOWN_STARS: f64 = 3.0;

static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?im)^([ \t]*)(?:#+ )?(?:(?:shop|가게) ?#?([0-9]+)[.):]?|[\[#(]?([0-9]+)[.):\]]|[-*•]|shop:|가게:) +(?:(?:name|이름) ?[:=] ?)?["'*]*([^\s"'*:,(|]+)"#,
    )
});
static MEAN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:avg|average|mean|평균)[^0-9\n]{0,12}([0-5](?:\.[0-9]+)?)"));
static STARS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)\b([1-5](?:\.[0-9]+)?) ?(?:/ ?5|stars?|★|\*|점)|(?:stars?|rating|별점?|★)["':= ]*\[?([1-5](?:\.[0-9]+)?(?:, ?[1-5]\b)*)|(★+)"#,
    )
});
static QUOTED_SENTENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#""(?:[^"\\\n]|\\.)*"|\[[^\[\]0-9][^\[\]]{30,}\]"#));
static URL: LazyLock<Regex> = LazyLock::new(|| pattern(r#"https?://[^\s"',)]+"#));

struct Shop {
    name: String,
    /// The number that the prompt gives it.
    number: Option<u64>,
    text: String,
}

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

/// Each shop's text runs from its start to the next one's. The last one's ends at a blank line.
fn with_texts(prompt: &str, starts: Vec<(usize, String, Option<u64>)>) -> Vec<Shop> {
    let shop = |(start, name, number): &(usize, String, Option<u64>)| {
        let next = starts.iter().map(|other| other.0).filter(|other| other > start).min();
        let end = next.or(prompt[*start..].find("\n\n").map(|length| start + length)).unwrap_or(prompt.len());
        Shop { name: name.clone(), number: *number, text: prompt[*start..end].to_owned() }
    };
    starts.iter().map(shop).collect()
}

/// The best of `choices`, if they are names that each begin a line or a quotation of the prompt's.
pub fn among(prompt: &str, choices: &[String]) -> Option<String> {
    let is_a_move =
        |choice: &String| ["accept", "counter", "walk", "offer", "reject"].contains(&&*choice.to_lowercase());
    if choices.iter().all(|choice| is_a_move(choice) || choice.parse::<f64>().is_ok()) {
        return None;
    }
    let mut shops = listed(prompt);
    shops.retain(|shop| choices.contains(&shop.name));
    if shops.len() < choices.len() {
        let start = |name: &String| Some((find_word(prompt, name)?, name.clone(), None));
        shops = with_texts(prompt, choices.iter().map(start).collect::<Option<_>>()?);
    }
    Some(shops.swap_remove(best(prompt, &shops)?).name)
}

fn listed_as_json(prompt: &str) -> Vec<Shop> {
    let mut shops = Vec::new();
    let mut rest = prompt;
    while let Some(start) = rest.find('{') {
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        let value = values.next().and_then(Result::ok).unwrap_or_default();
        let name = value["name"].as_str().filter(|_| value.as_object().is_some_and(|fields| fields.len() > 1));
        let number = ["index", "number", "id"].iter().find_map(|key| value[key].as_u64());
        shops.extend(name.map(|name| Shop { name: name.to_owned(), number, text: value.to_string() }));
        rest = &rest[start + if name.is_some() { values.byte_offset() } else { 1 }..];
    }
    shops
}

fn listed(prompt: &str) -> Vec<Shop> {
    let as_json = listed_as_json(prompt);
    if as_json.len() > 1 {
        return as_json;
    }
    let mut lists: Vec<Vec<(usize, String, Option<u64>)>> = Vec::new();
    let mut indent = usize::MAX;
    for entry in ENTRY.captures_iter(prompt) {
        let start = entry.get_match().start();
        let number: Option<u64> = entry.get(2).or(entry.get(3)).and_then(|number| number.as_str().parse().ok());
        let before = lists.last().and_then(|list| list.last());
        let goes_on = before.is_some_and(|(at, _, earlier)| match (earlier, number) {
            (Some(earlier), Some(number)) => number == earlier + 1,
            (None, None) => !prompt[*at..start].contains("\n\n"),
            _ => false,
        });
        let is_under_one = before.is_some_and(|(at, ..)| !prompt[*at..start].contains("\n\n"));
        if is_under_one && (entry[1].len() > indent || (number.is_none() && !goes_on)) {
            continue;
        }
        indent = entry[1].len();
        if !goes_on {
            lists.push(Vec::new());
        }
        lists.last_mut().into_iter().for_each(|list| list.push((start, entry[4].to_owned(), number)));
    }
    // A prompt's rules may be a list too. The shops' is the one that tells of reviews.
    static TELLS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)[0-9] ?(stars?|reviews?|/5|★|점)|(stars?|reviews?|rating|avg|별점?|후기|리뷰|평균)\W{0,3}[0-9\[]|★|no reviews|없음|http",
        )
    });
    let telling = |shops: &Vec<Shop>| shops.iter().filter(|shop| TELLS.is_match(&shop.text)).count();
    let lists = lists.into_iter().map(|list| with_texts(prompt, list));
    lists.rev().max_by_key(telling).unwrap_or(as_json)
}

pub fn answer(prompt: &str, request: &Request) -> Option<String> {
    let shops = listed(prompt);
    let place = best(prompt, &shops)?;
    let shop = &shops[place];
    let counts_from_one = request.says(&["1-based", "from 1", "1부터"]) || !request.says(&["index", "인덱스", "0부터"]);
    let number = shop.number.unwrap_or(place as u64 + u64::from(counts_from_one));
    let url = URL.find(&shop.text).map(|url| url.as_str());
    // The last of these words is the one that says what to answer with.
    let words = request.words.to_lowercase();
    let forms: [(&[&str], Value); 3] = [
        (&["name", "이름"], shop.name.as_str().into()),
        (&["index", "number", "번호", "인덱스", "숫자"], number.into()),
        (&["url"], url.into()),
    ];
    let last_said = |(names, _): &&(&[&str], Value)| names.iter().filter_map(|name| words.rfind(name)).max();
    let asked = forms.iter().rev().max_by_key(last_said).map(|(_, value)| value.clone()).filter(|it| !it.is_null())?;
    if !format::wants_json(request) {
        return Some(asked.as_str().map_or_else(|| asked.to_string(), str::to_owned));
    }
    let mut fields = Vec::from(forms);
    fields.push((&["shop", "choice", "pick", "seller", "store", "가게"], asked));
    Some(format::object(request, &fields, "It has the best stars."))
}
