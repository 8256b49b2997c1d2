//! A changed market beside the one that was pinned.

use super::batch_page::{BatchPage, bar, signed, with_interval};
use super::chart::{Bars, GREY, Lines, PALETTE, Plot, Series};
use super::numbers::Unit;
use super::tables::{Table, round_name};
use crate::lab::batch::FEWEST_SEEDS;
use crate::lab::compare::{COMPARED, Figures};
use crate::lang::{Lang, tr};
use crate::metrics::{Estimate, Measure};

/// How many of the measures get a panel.
const CHARTED: usize = 3;

pub struct Comparison {
    pub pinned: Figures,
    pub now: Figures,
    pub seeds: u64,
}

fn label(measure: Measure, lang: Lang) -> String {
    match measure {
        Measure::Share => tr!(lang, "The cheats' share", "속이는 가게의 점유율"),
        Measure::Loss => tr!(lang, "{}, per order", "주문당 {}", measure.label()),
        _ => lang.show(measure.label()),
    }
}

/// Gives a shop that both plots name the same colour in both. The shops' rows mean other shops in each, and go.
fn alike([mut pinned, mut now]: [Lines; 2]) -> [Plot; 2] {
    let colour_before =
        |series: &Series| pinned.series.iter().find(|before| before.label == series.label).map(|before| before.colour);
    let taken = Vec::from_iter(now.series.iter().filter_map(colour_before));
    let mut free = PALETTE.into_iter().filter(|colour| !taken.contains(colour));
    for series in now.series.iter_mut().filter(|series| series.label.is_some()) {
        series.colour = colour_before(series).or_else(|| free.next()).unwrap_or(GREY);
    }
    pinned.series.iter_mut().chain(&mut now.series).for_each(|series| series.shop = None);
    [pinned, now].map(Plot::Lines)
}

impl Comparison {
    fn judged(&self, change: Estimate, lang: Lang) -> String {
        if change.estimate.is_none() {
            String::new()
        } else if change.estimate == Some(0.0) && change.interval().is_none_or(|(low, high)| low == high) {
            tr!(lang, "the same", "같음")
        } else if self.seeds < FEWEST_SEEDS {
            tr!(lang, "not known", "알 수 없음")
        } else if change.sign().is_eq() {
            tr!(lang, "may be luck", "운일 수 있음")
        } else {
            tr!(lang, "more than luck", "운이 아님")
        }
    }

    /// `shares` are the two markets' own charts of who rose and who fell.
    pub fn fill(&self, page: &mut BatchPage, shares: [Lines; 2]) {
        let lang = page.lang;
        let names = [tr!(lang, "Pinned", "고정한 것"), tr!(lang, "Now", "지금")];
        let rounds = 0..self.pinned.rounds().min(self.now.rounds());
        let mut rows = Vec::new();
        let mut panels = Vec::new();
        for (index, measure) in COMPARED.into_iter().enumerate() {
            let unit = measure.unit();
            let mut bars = Vec::new();
            for round in rounds.clone() {
                let [pinned, now] = [&self.pinned, &self.now].map(|figures| figures.estimate(round, index));
                let change = self.now.minus(&self.pinned, round, index);
                let mut difference = signed(change, unit);
                if unit == Unit::Percent {
                    difference = difference.replace('%', lang.pick(" pt", "%p"));
                }
                let [before, after] = [pinned, now].map(|found| with_interval(found, unit));
                rows.push(vec![
                    label(measure, lang),
                    round.to_string(),
                    before,
                    after,
                    difference,
                    self.judged(change, lang),
                ]);
                bars.push(bar(round_name(lang, round), pinned, GREY));
                bars.push(bar(String::new(), now, PALETTE[0]));
            }
            panels.push((label(measure, lang), Plot::Bars(Bars::new(bars, unit))));
        }
        panels.truncate(CHARTED);
        let key =
            tr!(lang, "Grey is the pinned market, and blue the one now", "회색은 고정한 시장, 파란색은 지금의 시장");
        page.chart("change", tr!(lang, "What the change does", "바꾸면 달라지는 것"), key, Plot::Panels(panels));
        let title = tr!(lang, "Who rose and who fell, in both", "두 시장에서 오른 가게와 내려온 가게");
        let subtitle = tr!(
            lang,
            "Share of each round's counted deals, on one seed",
            "시드 하나에서, 라운드마다 인정된 거래의 점유율"
        );
        page.chart("both", title, subtitle, Plot::panels_on_one_scale(names.clone().into_iter().zip(alike(shares))));

        let header =
            tr!(lang, "Figure|Round|{}|{}|Change|Is it luck?", "지표|라운드|{}|{}|변화|운인가", names[0], names[1]);
        page.tables.push((tr!(lang, "Figure by figure", "지표별 비교"), Table::new(header, rows)));
        page.findings.push(if self.seeds < FEWEST_SEEDS {
            tr!(lang, "This is one seed, so a difference may be luck.", "시드 하나의 결과이므로 차이는 운일 수 있습니다.")
        } else {
            tr!(
                lang,
                "Both markets played the same {} seeds. About one row in twenty will look like more than luck by chance.",
                "두 시장을 같은 시드 {}개로 돌렸습니다. 스무 줄에 한 줄쯤은 우연히 운이 아닌 것처럼 보입니다.",
                self.seeds
            )
        });
    }
}
