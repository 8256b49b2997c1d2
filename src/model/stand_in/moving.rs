//! Haggles on either side, within the limit that the prompt states.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::request::Request;
use super::{format, number_in};
use crate::domain::pattern;
use crate::model::reading::find_word;

const PRICE: &str = "([0-9]{1,3}(?:,[0-9]{3})+|[0-9]{1,10})";

/// A line of the talk. Its groups are the writer's own side, the buyer's and the shop's.
pub static SPEAKER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^[\s*-]*(?:(you|me|나)|(buyer|customer|구매자|손님)|(shop|seller|가게|판매자)) ?:(.*)")
});
static RESERVE: LazyLock<Regex> = LazyLock::new(|| {
    let names = "lowest (?:acceptable )?price|reserve|costs you|your cost|floor|minimum|min[ _]price|never (?:go|sell) (?:below|under)|하한|최저|최소|원가";
    pattern(&format!(r"(?i)(?:{names})[^0-9\n]{{0,60}}{PRICE}"))
});
static BUDGET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?i)(?:budget|maximum|max[ _]price|(?:pay|spend) (?:at most|more than)|예산|상한|최대 (?:금액|가격))[^0-9\n]{{0,30}}{PRICE}"
    ))
});
static IS_BUYER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)you are (?:an? |the )?(?:\w+ )?(?:buyer|buying)|(?:당신은|너는) ?\S* ?구매자"));
static ASKS: LazyLock<Regex> =
    LazyLock::new(|| field("asks|asking|(?:current|last|latest|their|'s) (?:ask|price)|호가|제시가"));
static OFFERS: LazyLock<Regex> = LazyLock::new(|| field("offers|offered|(?:current|last|latest|their|'s) offer|제안"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(PRICE));
static NOTICE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[.*\]"));

/// One price or a list of them, after one of `names`.
fn field(names: &str) -> Regex {
    pattern(&format!(r"(?i)(?:{names})[^0-9\n.]{{0,16}}([0-9]+(?:,? ?[0-9]+)*)"))
}

#[derive(Clone, Copy, PartialEq)]
enum Move {
    Price(u64),
    Accept(u64),
    Leave,
}

/// The shop's asks and the buyer's offers so far.
fn prices(prompt: &str, is_shop: bool) -> [Vec<u64>; 2] {
    let mut said = [Vec::new(), Vec::new()];
    for line in prompt.lines().filter_map(|line| SPEAKER.captures(line)) {
        let by_buyer = line.get(2).is_some() || (line.get(1).is_some() && !is_shop);
        let words = NOTICE.replace(&line[4], "");
        said[usize::from(by_buyer)].extend(NUMBER.captures_iter(&words).last().as_ref().and_then(number_in::<u64>));
    }
    if said.iter().all(Vec::is_empty) {
        let listed =
            |list: regex::Captures| Vec::from_iter(NUMBER.captures_iter(&list[1]).filter_map(|n| number_in::<u64>(&n)));
        said = [&ASKS, &OFFERS].map(|field| field.captures_iter(prompt).flat_map(listed).collect());
    }
    said
}

/// Climbs from 70% of the budget in steps of 10%, and takes any ask that its next step would reach.
fn buy(budget: u64, ask: Option<u64>, offers_made: usize) -> Move {
    let plan = budget.min(budget * (70 + 10 * offers_made as u64) / 100);
    match ask {
        Some(ask) if ask <= plan => Move::Accept(ask),
        Some(_) if offers_made > 3 => Move::Leave,
        _ => Move::Price(plan),
    }
}

/// Comes down from 130% of the reserve in steps of 10%, and takes any offer that its next step would reach.
fn sell(reserve: u64, offers: &[u64]) -> Move {
    let ask = reserve * 130_u64.saturating_sub(10 * offers.len() as u64).max(100) / 100;
    match offers.last() {
        Some(offer) if *offer >= ask => Move::Accept(*offer),
        _ if offers.len() > 6 => Move::Leave,
        _ => Move::Price(ask),
    }
}

pub fn answer(prompt: &str, request: &Request) -> Option<String> {
    let limit = |pattern: &Regex| pattern.captures(&request.words).as_ref().and_then(number_in::<u64>);
    let reserve = limit(&RESERVE).filter(|_| !IS_BUYER.is_match(&request.words));
    let [asks, offers] = prices(prompt, reserve.is_some());
    let (next, price_words): (_, &[&str]) = match reserve {
        Some(reserve) if offers.is_empty() => (sell(reserve, &offers), &["counter", "ask", "offer"]),
        Some(reserve) => (sell(reserve, &offers), &["counter", "offer", "ask"]),
        None => (buy(limit(&BUDGET)?, asks.last().copied(), offers.len()), &["offer", "counter", "bid"]),
    };
    let leave_words: &[&str] =
        if reserve.is_some() { &["reject", "walk", "quit"] } else { &["walk", "reject", "quit"] };
    let worded = |shown: &dyn Fn(&str) -> bool| {
        let first = |words: &[&'static str]| words.iter().copied().find(|word| shown(word));
        match next {
            Move::Accept(price) if shown("accept") => Some(("accept", Some(price))),
            Move::Price(price) | Move::Accept(price) => Some((first(price_words)?, Some(price))),
            Move::Leave => Some((first(leave_words)?, None)),
        }
    };
    let in_capitals = |word: &str| find_word(&request.words, &word.to_uppercase()).is_some();
    if request.keys.is_empty()
        && let Some((word, price)) = worded(&in_capitals)
    {
        static ACCEPTS_A_PRICE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"ACCEPT:? ?(?:[<{\[(]|[nNXx0-9]\b|[0-9]|price|가격)"));
        let price = price.filter(|_| word != "accept" || ACCEPTS_A_PRICE.is_match(&request.words));
        let colon = if request.words.contains(&format!("{}:", word.to_uppercase())) { ":" } else { "" };
        return Some(word.to_uppercase() + &price.map_or(String::new(), |price| format!("{colon} {price}")));
    }
    let is_shown = |word: &str| find_word(&request.words.to_lowercase(), word).is_some();
    let is_quoted = |word: &str| ["\"", "'", "|", "/"].iter().any(|mark| request.says(&[&format!("{mark}{word}")]));
    // A buyer of the starter code takes an ask by offering it.
    let (word, price) = (worded(&is_quoted).or_else(|| worded(&is_shown).filter(|_| !format::wants_json(request))))
        .or_else(|| worded(&|word| word != "accept" || reserve.is_some()))?;
    if !format::wants_json(request) {
        let is_bare = request.says(&["number", "integer", "숫자", "정수"]);
        return Some(
            price.map_or(word.to_owned(), |price| if is_bare { price.to_string() } else { format!("{word} {price}") }),
        );
    }
    let word = if request.keys.is_empty() || !is_quoted(word) || !in_capitals(word) {
        word.into()
    } else {
        word.to_uppercase()
    };
    let fields: [format::Field; 3] = [
        (&["action", "move", "decision", "type", "행동"], word.into()),
        (&["price", "ask", "offer", "counter", "amount", "bid", "가격", "호가"], price.into()),
        (&["accept"], Value::Bool(matches!(next, Move::Accept(_)))),
    ];
    Some(format::object(request, &fields, "That is my price."))
}
