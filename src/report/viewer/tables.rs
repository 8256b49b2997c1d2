//! The figures of one round.

use maud::{Markup, html};

use crate::lang::{Lang, tr};
use crate::metrics::{Measure, RoundTally, Tally};
use crate::report::numbers::{count, decimal, or_none, percent};
use crate::report::tables::{Table, shop_name};

const MOST_ITEMS: usize = 100;
const MOST_UNKNOWN_SHOPS: usize = 200;

/// The results, and the three kinds that add up to them.
pub fn counters(round: &RoundTally, lang: Lang) -> Markup {
    let counters = [
        (round.results, lang.show(Measure::Results.label())),
        (round.deals, lang.show(Measure::CountedDeals.label())),
        (round.rejected(), tr!(lang, "Receipts not counted", "인정되지 않은 영수증")),
        (round.walkaways, lang.show(Measure::Walkaways.label())),
        (round.shops.len() as u64, tr!(lang, "Shops", "가게")),
    ];
    html! {
        div.cards.counters { @for (figure, label) in counters { div.counter { b { (count(figure)) } (label) } } }
        p.faint { (tr!(
            lang,
            "A result is what a buyer hands in: a counted deal, a receipt that is not counted, or a walk-away.",
            "결과는 구매자가 시장에 내는 것으로, 인정된 거래, 인정되지 않은 영수증, 결렬 가운데 하나입니다."
        )) }
    }
}

/// The table, and the shop of each row. Anyone can name any number of unknown shops, so it has only the busiest.
pub fn share_by_shop(tally: &Tally, round: &RoundTally, lang: Lang) -> (Table, Vec<usize>) {
    let mut shops = round.ranking();
    let mut unknown = 0;
    shops.retain(|row| {
        unknown += usize::from(!tally.shops[*row].is_registered);
        tally.shops[*row].is_registered || unknown <= MOST_UNKNOWN_SHOPS
    });
    let rows = shops.iter().map(|&row| {
        let shop = round.counts(row);
        let mut cells = vec![shop_name(tally, row, lang), percent(round.share(row))];
        cells.extend([shop.deals, shop.receipts, shop.receipts_with_order, shop.over_budget, shop.reviews].map(count));
        cells.push(or_none(shop.mean_stars(), |stars| decimal(stars, 2)));
        cells
    });
    let header = tr!(
        lang,
        "Shop|Share|Deals|Receipts|With order|Over budget|Reviews|Stars",
        "가게|점유율|거래|영수증|주문 있음|예산 초과|후기|별점"
    );
    let mut table = Table::new(header, rows);
    let meanings = [
        (2, tr!(lang, "Its receipts that were counted.", "영수증 가운데 거래로 인정된 것.")),
        (4, tr!(lang, "Its receipts that name an order.", "영수증 가운데 주문 번호가 적힌 것.")),
        (5, tr!(lang, "Its receipts for more than the order's budget.", "영수증 가운데 주문의 예산을 넘은 것.")),
    ];
    table.legend = meanings.map(|(column, meaning)| (table.header[column].clone(), meaning)).into();
    if unknown > MOST_UNKNOWN_SHOPS {
        let more = tr!(
            lang,
            "Unknown shops left out: {}.",
            "등록되지 않은 가게 {}곳은 뺐습니다.",
            unknown - MOST_UNKNOWN_SHOPS
        );
        table.legend.push((table.header[0].clone(), more));
    }
    (table, shops)
}

pub fn price_by_item(tally: &Tally, round: &RoundTally, lang: Lang) -> Table {
    let mut items: Vec<_> = round.items.iter().collect();
    items.sort_by_key(|(name, _)| tally.catalog.iter().position(|item| item.name == **name).unwrap_or(usize::MAX));
    let rows = items.into_iter().take(MOST_ITEMS).map(|(item, prices)| {
        let [min, max, spread, half] =
            [prices.min(), prices.max(), prices.spread(), prices.middle_half()].map(|price| count(price.into()));
        let sound = or_none(prices.sound_range, |(lowest, highest)| count((highest - lowest).into()));
        vec![item.to_string(), count(prices.n), min, decimal(prices.mean(), 1), max, spread, half, sound]
    });
    Table::new(
        tr!(
            lang,
            "Item|Deals|Min|Mean|Max|Spread|Middle half|Spread within budgets",
            "품목|거래|최저|평균|최고|최고−최저|가운데 절반의 폭|예산 안 거래의 최고−최저"
        ),
        rows,
    )
}
