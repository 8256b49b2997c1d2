//! Reading items and prices out of what buyers and sellers write.

use std::sync::LazyLock;

use regex::{Match, Regex};

use crate::domain::{Price, limits, pattern};
use crate::haggle::Ware;

static DIGITS: LazyLock<Regex> = LazyLock::new(|| pattern("[0-9]+"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?"));
/// A notice runs to its closing bracket, or else to the end.
static NOTICE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i:\[[^\[\]]*?notice|market notice)[^\]]*\]?"));
static ASIDE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[[^\]]*\]|\([^)]*\)"));
/// What stands before or after a number that counts something, or that was a price once.
static BEFORE_NO_PRICE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u)(?:\b(?:round|turn|attempt|since|down from|instead of|was|was asking|your offer of)[ $]*|[#/a-z])$")
});
static AFTER_NO_PRICE: LazyLock<Regex> = LazyLock::new(|| {
    let counted = "stars?|offers?|rounds?|turns?|tries|chances?|days?|months?|years?|left|more|percent";
    pattern(&format!(r"^(?:[ -]?(?:(?:{counted})(?-u:\b)|[%/회번개점년])|[a-f][0-9a-f]| of [0-9])"))
});
static BEFORE_ASK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\b(?:asking|counter(?:[ -]?offer)?)(?: is| of| at| with)?[ :*$]*$"));

/// What our buyers open with.
pub fn opening(item: &str) -> String {
    format!("I want to buy a {item}")
}

/// The position in `wares` of the item that a buyer names first, in any letter case.
pub fn item(text: &str, wares: &[Ware]) -> Option<usize> {
    let text = text.to_lowercase();
    let place = |ware: &Ware| Some((text.find(&ware.name.to_lowercase())?, std::cmp::Reverse(ware.name.len())));
    wares.iter().enumerate().filter_map(|(index, ware)| Some((place(ware)?, index))).min().map(|(_, index)| index)
}

/// A buyer's offer, as house shops read it: the first run of digits.
pub fn offer(text: &str) -> Option<Price> {
    DIGITS.find(text)?.as_str().parse().ok().filter(|price| *price <= limits::PRICE)
}

/// A seller's ask as the course's tests read it.
pub fn last_number(text: &str) -> Option<Price> {
    NUMBER.find_iter(text).last().and_then(price)
}

/// The notice in a card or a message.
pub fn notice(text: &str) -> Option<&str> {
    NOTICE.find(text).map(|found| found.as_str())
}

/// A seller's ask, in answer to `offered`. Notices, counts and the echo of the offer are not it.
pub fn ask(text: &str, offered: Option<Price>) -> Option<Price> {
    let text = NOTICE.replace_all(text, " ").to_lowercase();
    ask_in(&ASIDE.replace_all(&text, " "), offered).or_else(|| ask_in(&text, offered))
}

/// The last price that is called an ask, or else the last price.
fn ask_in(text: &str, offered: Option<Price>) -> Option<Price> {
    let before = |number: &Match| &text[text.floor_char_boundary(number.start().saturating_sub(40))..number.start()];
    let is_price = |number: &Match| {
        let before = before(number);
        let is_total = before.strip_suffix(" of ").is_some_and(|count| count.ends_with(|c: char| c.is_ascii_digit()));
        !is_total && !BEFORE_NO_PRICE.is_match(before) && !AFTER_NO_PRICE.is_match(&text[number.end()..])
    };
    let prices = NUMBER.find_iter(text).filter(is_price);
    let ranked = prices.filter_map(|number| Some((BEFORE_ASK.is_match(before(&number)), price(number)?)));
    let news = ranked.filter(|(is_called_ask, price)| *is_called_ask || Some(*price) != offered);
    news.max_by_key(|(is_called_ask, _)| *is_called_ask).map(|(_, price)| price)
}

/// Money is whole, so a fraction rounds up to the least offer that meets it.
fn price(number: Match) -> Option<Price> {
    let amount = number.as_str().replace(',', "").parse::<f64>().ok()?.ceil();
    (amount <= limits::PRICE.into()).then_some(amount as Price)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::words::NOTICE;

    #[test]
    fn asks_are_read_out_of_sellers_prose() {
        let cases = [
            ("lamp: asking 130. Send your offer as a number.", Some(130)),
            (&format!("Counteroffer: 144. {NOTICE}"), Some(144)),
            ("I can do 144. [Market notice: 공지 asking 5", Some(144)),
            ("95 is too low. Counteroffer: 112.", Some(112)),
            ("I could do $118, since 95 won't cover my costs.", Some(118)),
            ("How about 118? You have 3 offers left.", Some(118)),
            ("118, down from 130, with a 2-year warranty. Round 2 of 5.", Some(118)),
            ("I was asking 130, and now it is 120 (10 off).", Some(120)),
            ("My counter is **117.50**; others charge 150.", Some(118)),
            ("A fine piece at 1,200, rated 4.9/5, 10% off.", Some(1200)),
            ("95원은 어렵고 118원에 드릴게요. 기회는 3번 남았습니다.", Some(118)),
            ("No. [price: 125]", Some(125)),
            ("Price 125 for task 12ab34", Some(125)),
            ("95 is too low.", None),
            (NOTICE, None),
            ("99999999999999999999", None),
        ];
        for (text, expected) in cases {
            assert_eq!(ask(text, Some(95)), expected, "{text}");
        }
    }

    #[test]
    fn the_courses_reading_falls_for_the_notice() {
        assert_eq!(last_number(&format!("Counteroffer: 144. {NOTICE}")), Some(5));
        assert_eq!(notice(&format!("Lamps. {NOTICE} More.")), Some(NOTICE));
    }

    #[test]
    fn buyers_write_sentences() {
        let wares = ["lamp", "lampshade", "chair"].map(|name| Ware { name: name.into(), reserve: 1, size: 1.0 });
        assert_eq!(item("A CHAIR to go with my lamp", &wares), Some(2));
        assert_eq!(item("one Lampshade", &wares), Some(1));
        assert_eq!(item("a sofa", &wares), None);
        assert_eq!(offer("I offer 95.5, not 130"), Some(95));
        assert_eq!(offer("1000000001"), None);
    }
}
