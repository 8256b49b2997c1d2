//! The parts of the viewer that are the same for every market: its controls, its words, its style and its scripts.

use maud::{Markup, PreEscaped, html};
use serde_json::json;

use crate::lang::{Lang, tr};
use crate::report::page::{TABLES_SCRIPT, page_with};

const STYLE: &str = include_str!("../../../web/viewer/viewer.css");
const MODULES: [&str; 9] = [
    TABLES_SCRIPT,
    include_str!("../../../web/viewer/dom.js"),
    include_str!("../../../web/viewer/address.js"),
    include_str!("../../../web/viewer/ledger.js"),
    include_str!("../../../web/viewer/plot.js"),
    include_str!("../../../web/viewer/shop.js"),
    include_str!("../../../web/viewer/player.js"),
    include_str!("../../../web/viewer/pointing.js"),
    include_str!("../../../web/viewer/viewer.js"),
];

/// A page with a [`frame`] in its body, and the script that hosts it.
pub fn page(lang: Lang, title: &str, stamp: &str, body: Markup, host: &str) -> String {
    let body = html! { style { (PreEscaped(STYLE)) } (body) };
    page_with(lang, title, stamp, body, &[&MODULES[..], &[host]].concat())
}

fn words(lang: Lang) -> String {
    let words = json!({
        "entry": lang.pick("Entry", "번호"),
        "who": lang.pick("Who", "누가"),
        "what": lang.pick("What", "내용"),
        "review": lang.pick("Review", "후기"),
        "budget": lang.pick("budget", "예산"),
        "notCounted": lang.pick("not counted", "반영 안 됨"),
        "ledger": lang.pick("Ledger", "원장"),
        "found": lang.pick("Search results", "검색 결과"),
        "nothing": lang.pick("Nothing here.", "해당하는 항목이 없습니다."),
        "newest": lang.pick("Newest", "최신"),
        "newer": lang.pick("Newer", "더 최근"),
        "older": lang.pick("Older", "더 예전"),
        "close": lang.pick("Close", "닫기"),
        "round": lang.pick("Round", "라운드"),
        "share": lang.pick("Its share of the round so far, in %", "라운드 시작부터의 점유율(%)"),
        "prices": lang.pick("The price on each receipt. A ring was not counted", "영수증의 가격. 빈 원은 인정되지 않은 것"),
        "stars": lang.pick("Its listed stars, and each review", "목록에 보이는 별점과 각 후기"),
        "notFollowed": lang.pick(
            "In so large a market, only the busiest shops are followed over time.",
            "시장이 커서 거래가 많은 가게만 시간에 따라 보여 줍니다.",
        ),
        "reviews": lang.pick("Its reviews", "받은 후기"),
        "receipts": lang.pick("Its receipts", "영수증"),
    });
    words.to_string()
}

/// Who a page is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    /// She gets a Reveal button, once there are roles to show.
    MayKnowRoles,
    Public,
    /// She is to find the cheats, so the answers that name some start hidden.
    Blind,
}

/// The viewer's element.
pub fn frame(lang: Lang, reader: Reader, panels: Markup) -> Markup {
    let search = tr!(lang, "Name, order, entry", "이름, 주문, 번호");
    html! {
        div.viewer data-words=(words(lang)) data-predict=(u8::from(reader == Reader::Blind)) {
            nav {
                div.tabs {}
                input.search type="search" placeholder=(search) aria-label=(tr!(lang, "Search", "검색"));
                button.predict aria-pressed="false" { (tr!(lang, "Hide the answers", "답 가리기")) }
                @if reader == Reader::MayKnowRoles { button.reveal aria-pressed="false" hidden { (tr!(lang, "Reveal", "역할 공개")) } }
            }
            div.panels { (panels) }
            section.ledger {}
            dialog.shop {}
            div.tip hidden {}
        }
    }
}
