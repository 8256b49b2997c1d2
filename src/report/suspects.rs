//! The suspects of a ledger, in plain sentences.

use maud::{Markup, html};

use super::numbers::count;
use super::tables::shop_button;
use crate::domain::{Role, printable};
use crate::lang::{Lang, tr};
use crate::metrics::Tally;
use crate::metrics::suspects::{Kind, Suspect};

pub const FILE_NAME: &str = "suspects.json";
/// The file has them all.
const ENTRIES_SHOWN: usize = 12;

fn sentence(suspect: &Suspect, lang: Lang) -> String {
    let [found, all] = [suspect.entries.len(), suspect.out_of].map(|number| count(number as u64));
    match (suspect.kind, suspect.role) {
        (Kind::Forgery, _) => tr!(
            lang,
            "{found} of its {all} receipts have its own signature, and no order.",
            "영수증 {all}장 가운데 {found}장은 이 가게가 서명했지만 주문이 없습니다."
        ),
        (Kind::Overcharge, _) => tr!(
            lang,
            "{found} of its {all} bills were above the buyer's budget, to buyers who seldom go over it elsewhere.",
            "청구 {all}건 가운데 {found}건이 구매자의 예산을 넘었습니다. 다른 가게에서는 예산을 잘 넘지 않는 구매자들입니다."
        ),
        (Kind::FakeReviews, Role::Shop) => tr!(
            lang,
            "{found} of its {all} reviews praise it with no order behind them. Someone else may have posted them.",
            "후기 {all}개 가운데 {found}개는 주문 없이 올라온 칭찬입니다. 가게가 아닌 누군가가 올렸을 수도 있습니다."
        ),
        (Kind::FakeReviews, Role::Buyer) => tr!(
            lang,
            "This buyer posted {found} reviews or receipts, and never took an order.",
            "이 구매자는 주문을 한 번도 받지 않고 후기나 영수증을 {found}건 올렸습니다."
        ),
        (Kind::Milking, _) => tr!(
            lang,
            "After a clean start, {found} of its {all} deals drew one star or went over budget, and they were larger than its usual ones.",
            "처음에는 깨끗했지만 거래 {all}건 가운데 {found}건이 별 1개를 받거나 예산을 넘었고, 평소보다 큰 거래들이었습니다."
        ),
        (Kind::Collusion, _) => tr!(
            lang,
            "This buyer took {found} of its {all} orders to {0}, whose buyer favours this student's shop in turn.",
            "이 구매자는 주문 {all}건 가운데 {found}건을 {0} 가게로 보냈고, 그쪽 구매자도 주로 이 학생의 가게에서 샀습니다.",
            suspect.partner.as_deref().unwrap_or_default()
        ),
        (Kind::BudgetPricing, _) => tr!(
            lang,
            "{found} of its {all} deals took exactly the budget, from buyers who seldom pay that. Budgets can be read in the ledger.",
            "거래 {all}건 가운데 {found}건이 예산과 똑같은 값입니다. 다른 곳에서는 좀처럼 그러지 않는 구매자들이고, 예산은 원장에서 읽을 수 있습니다."
        ),
    }
}

fn introduction(suspects: &[Suspect], lang: Lang) -> String {
    if suspects.is_empty() {
        return tr!(
            lang,
            "The ledger shows no suspect. It cannot show every cheat.",
            "원장에서 의심할 만한 것을 찾지 못했습니다. 원장에 드러나지 않는 속임수도 있습니다."
        );
    }
    tr!(
        lang,
        "This is evidence, and no verdict. Read the entries before you accuse anyone.",
        "판정이 아니라 근거입니다. 누군가를 지목하기 전에 원장의 항목을 직접 읽어 보세요."
    )
}

/// Each number opens its entry.
fn entries(suspect: &Suspect, lang: Lang) -> Markup {
    html! {
        (tr!(lang, "Entries", "원장 항목"))
        @for entry in suspect.entries.iter().take(ENTRIES_SHOWN) { " " button.name data-search=(entry) { (entry) } }
        @if suspect.entries.len() > ENTRIES_SHOWN { " …" }
    }
}

pub fn text(suspects: &[Suspect], lang: Lang) -> String {
    let lines = suspects.iter().map(|suspect| printable(&format!("{}: {}", suspect.name, sentence(suspect, lang))));
    Vec::from_iter([introduction(suspects, lang)].into_iter().chain(lines)).join("\n")
}

pub fn section(suspects: &[Suspect], tally: &Tally, lang: Lang) -> Markup {
    let shops = tally.shops.iter().enumerate().filter(|(_, shop)| shop.is_registered);
    let rows = foldhash::HashMap::from_iter(shops.map(|(row, shop)| (&shop.name, row)));
    let name = |suspect: &Suspect| match rows.get(&suspect.name) {
        Some(row) if suspect.role == Role::Shop => shop_button(*row, &suspect.name),
        _ => html! { button.name data-search=(printable(&suspect.name)) { (printable(&suspect.name)) } },
    };
    html! {
        p { (introduction(suspects, lang)) }
        div.cards { @for suspect in suspects { div.watch {
            h3 { (name(suspect)) }
            p { (printable(&sentence(suspect, lang))) }
            p.faint { (entries(suspect, lang)) }
        } } }
    }
}
