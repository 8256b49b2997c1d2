//! A round to play back: a slider, and for each of its steps the shares, the prices and what had happened.

use maud::{Markup, html};
use serde_json::json;

use super::ClassPage;
use crate::domain::printable;
use crate::lang::{Phrase, tr};
use crate::metrics::moments::{Happening, Moment};
use crate::metrics::{RoundTally, ratio};
use crate::report::numbers::{count, decimal, or_none, percent};

const MOST_SHOPS: usize = 10;
const MOST_ITEMS: usize = 8;

/// A bar at one moment: its length in hundredths, and its figure.
type Reading = (u32, String);

fn told(what: Happening) -> Phrase {
    match what {
        Happening::Joins => Phrase("joins", "입점"),
        Happening::FirstSale => Phrase("makes its first sale", "첫 판매"),
        Happening::TakesTheLead => Phrase("takes the lead", "1위가 됨"),
        Happening::BillsOverBudget => Phrase("bills above a budget", "예산을 넘는 청구"),
        Happening::ReceiptWithNoOrder => Phrase("gets a receipt with no order", "주문 없는 영수증"),
        Happening::ReviewWithNoOrder => Phrase("gets a review with no order", "주문 없는 후기"),
        Happening::ReceiptRejected => Phrase("has a receipt that is not counted", "인정되지 않은 영수증"),
    }
}

/// Each moment's shares of `shops`, on the scale of the largest once the round has settled.
fn shares(moments: &[Moment], shops: &[usize]) -> Vec<Vec<Reading>> {
    let settled = moments[moments.len() / 4..].iter();
    let largest = settled.flat_map(|moment| shops.iter().map(|row| moment.share(*row))).fold(0.01, f64::max);
    let reading = |share: f64| ((100.0 * share / largest).min(100.0) as u32, percent(share));
    moments.iter().map(|moment| shops.iter().map(|row| reading(moment.share(*row))).collect()).collect()
}

/// An item's mean price since the moment before. A bar goes from the reserve to the dearest of them.
fn prices(moments: &[Moment], item: usize, reserve: f64) -> Vec<Reading> {
    let mut before = (0, 0);
    let mut latest = None;
    let mean = |moment: &Moment| {
        let (deals, sum) = moment.sales[item];
        latest = ratio(sum - before.1, deals - before.0).or(latest);
        before = (deals, sum);
        latest
    };
    let means = Vec::from_iter(moments.iter().map(mean));
    let dearest = means.iter().flatten().copied().fold(reserve + 1.0, f64::max);
    let length = |mean: f64| (100.0 * (mean - reserve) / (dearest - reserve)) as u32;
    means.into_iter().map(|mean| (mean.map_or(0, length), or_none(mean, |mean| decimal(mean, 1)))).collect()
}

fn meter(label: Markup, shop: Option<usize>, colour: u32, (length, figure): &Reading) -> Markup {
    html! {
        div.meter data-shop=[shop] {
            span { (label) }
            span { i style={ "width:" (length) "%;background:" (format!("#{colour:06x}")) } {} }
            span.figure { (figure) }
        }
    }
}

pub fn player(page: &ClassPage, number: usize, round: &RoundTally) -> Markup {
    let lang = page.lang;
    let moments = page.moments.of_round(number, page.tally);
    if moments.len() < 2 || round.deals == 0 {
        return html! {};
    }
    let shops = Vec::from_iter(round.ranking().into_iter().take(MOST_SHOPS));
    let items = &page.tally.catalog[..page.tally.catalog.len().min(MOST_ITEMS)];
    let mut readings = shares(&moments, &shops);
    for (index, item) in items.iter().enumerate() {
        readings.iter_mut().zip(prices(&moments, index, item.reserve.into())).for_each(|(all, price)| all.push(price));
    }
    let caption = |moment: &Moment| {
        tr!(lang, "Entry {}, counted deals: {}", "원장 {}번, 인정된 거래 {}건", moment.entry, count(moment.deals))
    };
    let steps = json!(Vec::from_iter(moments.iter().map(caption).zip(&readings)));
    let last = moments.len() - 1;
    let step_of = |entry: u64| moments.partition_point(|moment| moment.entry < entry).min(last);
    let events = page.moments.events(number);
    let (share_readings, price_readings) = readings[last].split_at(shops.len());
    html! {
        section.player data-steps=(steps.to_string()) {
            h2 { (tr!(lang, "Play the round", "라운드 다시 보기")) }
            div.controls {
                button.play { span.start { (tr!(lang, "Play", "재생")) } span.stop { (tr!(lang, "Stop", "정지")) } }
                div.track {
                    @for event in events {
                        i data-shop=(event.shop) style={ "left:" (100 * step_of(event.entry) / last) "%" } {}
                    }
                    input type="range" max=(last) value=(last) aria-label=(tr!(lang, "Time", "시간"));
                }
            }
            p.caption.faint { (caption(&moments[last])) }
            div.pair {
                div {
                    h3 { (tr!(lang, "Share so far", "지금까지의 점유율")) }
                    @for (row, reading) in shops.iter().zip(share_readings) {
                        (meter(page.shop(*row), Some(*row), page.featured.colour_of(*row), reading))
                    }
                }
                div {
                    h3 { (tr!(lang, "Mean price just then, from the reserve up", "그때의 평균가(막대는 하한가부터)")) }
                    @for (item, reading) in items.iter().zip(price_readings) {
                        (meter(html! { (printable(&item.name)) }, None, 0x7d8ca3, reading))
                    }
                    @if !events.is_empty() { h3 { (tr!(lang, "What happened", "일어난 일")) } }
                    ul.events { @for event in events.iter().rev() {
                        li data-step=(step_of(event.entry)) {
                            button.name.faint data-search=(event.entry) { (event.entry) } " "
                            (page.shop(event.shop)) " " (lang.show(told(event.what)))
                        }
                    } }
                }
            }
        }
    }
}
