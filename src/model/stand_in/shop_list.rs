//! Finds the shops in a prompt: as JSON, a table, a list, or names in a sentence.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::domain::pattern;

static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"(?i:shop|가게) ?#?([0-9]+)[.):]?|[\[#(]?([0-9]+|[A-Z])[.):\]]";
    let name = r#"(?:(?i:name|이름) ?[:=] ?)?["'*]*([^\s"'*:,(|]+)"#;
    pattern(&format!(r"(?m)^([ \t]*)(?:#+ )?(?:{number}|[-*•]|((?i:shop|가게):)) +{name}"))
});
/// A blank line, or a heading.
static BREAK: LazyLock<Regex> = LazyLock::new(|| pattern(r"\n\n|\n[^\s*•-][^\n]*:\n"));
static TELLS_OF_REVIEWS: LazyLock<Regex> = LazyLock::new(|| {
    let word = "stars?|reviews?|rating|avg|별점?|평점|후기|리뷰|평균";
    pattern(&format!(r"(?i)[0-9] ?(?:stars?|reviews?|/5|점)|(?:{word})\W{{0,3}}[0-9\[]|★|no reviews|없음|http"))
});
static STARS_COLUMN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^\w*[ _]?(stars?|rating|avg|별점|평점)$"));
static NAME_COLUMN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^(name|shop|seller|이름|가게|상점)$"));
static IN_A_SENTENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"([\w-]+) \(([0-5](?:\.[0-9]+)?)[^()]{0,30}\)"));

pub struct Shop {
    pub name: String,
    /// The number or letter that the prompt gives it.
    pub mark: Option<Value>,
    pub text: String,
}

/// Where a shop's text starts, its name, and its mark.
pub type Start = (usize, String, Option<Value>);

/// Each shop's text runs to the next one's start, and the last one's to a break.
pub fn with_texts(prompt: &str, starts: Vec<Start>) -> Vec<Shop> {
    let places = std::collections::BTreeSet::from_iter(starts.iter().map(|start| start.0));
    let shop = |(start, name, mark): Start| {
        let next = places.range(start + 1..).next().copied();
        let end = next.or_else(|| BREAK.find_at(prompt, start).map(|found| found.start())).unwrap_or(prompt.len());
        Shop { name, mark, text: prompt[start..end].to_owned() }
    };
    starts.into_iter().map(shop).collect()
}

fn as_json(prompt: &str) -> Vec<Shop> {
    let mut shops = Vec::new();
    let mut rest = prompt;
    while let Some(start) = rest.find('{') {
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        let value = values.next().and_then(Result::ok).unwrap_or_default();
        let name = value["name"].as_str().filter(|_| value.as_object().is_some_and(|fields| fields.len() > 1));
        let mark = ["index", "number", "id"].iter().find_map(|key| value[key].as_u64()).map(Value::from);
        shops.extend(name.map(|name| Shop { name: name.to_owned(), mark, text: value.to_string() }));
        rest = &rest[start + if name.is_some() { values.byte_offset() } else { 1 }..];
    }
    shops
}

fn as_table(prompt: &str) -> Vec<Shop> {
    let mut rows = prompt.lines().map(|line| Vec::from_iter(line.split(['|', ',', '\t']).map(str::trim)));
    let column = |row: &[&str], heading: &Regex| row.iter().position(|cell| heading.is_match(cell));
    let header = rows.find_map(|row| Some((row.len(), column(&row, &NAME_COLUMN)?, column(&row, &STARS_COLUMN)?)));
    let Some((width, name, stars)) = header else { return Vec::new() };
    let rows = rows.take_while(|row| row.len() >= width).filter(|row| !row[name].starts_with(['-', ':']));
    rows.map(|row| Shop { name: row[name].to_owned(), mark: None, text: format!("mean {}", row[stars]) }).collect()
}

/// Of the lists in the prompt, the one that tells most of reviews. Its rules and its history may be lists too.
fn as_list(prompt: &str) -> Vec<Shop> {
    let mut lists: Vec<Vec<Start>> = Vec::new();
    let mut indent = 0;
    for entry in ENTRY.captures_iter(prompt) {
        let start = entry.get_match().start();
        let mark = entry.get(2).or(entry.get(3)).map(|mark| mark.as_str());
        let mark = mark.map(|mark| mark.parse::<u64>().map_or_else(|_| mark.into(), Value::from));
        let before = lists.last().and_then(|list| list.last());
        let is_apart = before.is_none_or(|(at, ..)| BREAK.is_match(&prompt[*at..start]));
        let goes_on = before.is_some_and(|(_, _, earlier)| match (earlier, &mark) {
            (Some(earlier), Some(mark)) => earlier.as_u64().map(|number| number + 1) == mark.as_u64(),
            (None, None) => !is_apart || entry.get(4).is_some(),
            _ => false,
        });
        if !is_apart && (entry[1].len() > indent || (mark.is_none() && !goes_on)) {
            continue;
        }
        indent = entry[1].len();
        let shop = (start, entry[5].to_owned(), mark);
        match lists.last_mut().filter(|_| goes_on) {
            Some(list) => list.push(shop),
            None => lists.push(vec![shop]),
        }
    }
    let telling = |shops: &Vec<Shop>| shops.iter().filter(|shop| TELLS_OF_REVIEWS.is_match(&shop.text)).count();
    lists.into_iter().rev().map(|list| with_texts(prompt, list)).max_by_key(telling).unwrap_or_default()
}

fn in_a_sentence(prompt: &str) -> Vec<Shop> {
    let shop =
        |found: regex::Captures| Shop { name: found[1].to_owned(), mark: None, text: format!("mean {}", &found[2]) };
    IN_A_SENTENCE.captures_iter(prompt).map(shop).collect()
}

pub fn find(prompt: &str) -> Vec<Shop> {
    let mut alone = Vec::new();
    for layout in [as_json, as_table, as_list, in_a_sentence] {
        match layout(prompt) {
            shops if shops.len() > 1 => return shops,
            shops if alone.is_empty() => alone = shops,
            _ => {}
        }
    }
    alone
}
