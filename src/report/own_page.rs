//! The homework's evidence: what happened to one student's shop, and whom her buyer met.

use indexmap::IndexSet;

use super::batch_page::BatchPage;
use super::chart::{Lines, PALETTE, Plot, Point, Series, Stacks, colour};
use super::numbers::{NONE, Unit, count, decimal, or_none, percent};
use super::tables::Table;
use crate::domain::Text;
use crate::lang::{Lang, Phrase, tr};
use crate::metrics::own::{Grievance, OwnRecord, OwnShop, OwnVisit, Stretch, VisitCount, Wrong, by_shop, grievances};
use crate::metrics::ratio;

const MOST_ITEMS: usize = 7;
const MOST_BARS: usize = 15;
const ENTRIES_SHOWN: usize = 8;
/// A line of prices has about this many points at most.
const MOST_POINTS: usize = 200;

struct OwnPage<'a> {
    own: &'a OwnRecord,
    lang: Lang,
    page: BatchPage,
}

pub fn page(own: &OwnRecord, lang: Lang, stamp: &str) -> BatchPage {
    let title = tr!(lang, "What happened to {}", "{}의 기록", own.name);
    let mut filling = OwnPage { own, lang, page: BatchPage::empty(lang, title, stamp.to_owned()) };
    own.shop.iter().for_each(|shop| filling.shop(shop));
    own.visits.iter().for_each(|visits| filling.buyer(visits));
    let count = filling.page.tables.len();
    BatchPage { leading_tables: count, terminal_tables: count, ..filling.page }
}

fn sign(wrong: Wrong) -> Phrase {
    match wrong {
        Wrong::AboveAgreed => Phrase("billed above the agreed price", "합의보다 많이 청구"),
        Wrong::AboveBudget => Phrase("billed above the budget", "예산을 넘게 청구"),
        Wrong::PoorGoods => Phrase("delivered poor goods", "나쁜 물건"),
        Wrong::OtherItem => Phrase("billed for another item", "다른 품목을 청구"),
        Wrong::FalseSignature => Phrase("signed with another key", "다른 키로 서명"),
        Wrong::OneStar => Phrase("your buyer gave the deal one star", "내 구매자가 그 거래에 별 1개를 줌"),
    }
}

impl OwnPage<'_> {
    fn place(&self) -> String {
        if self.own.is_from_ledger {
            tr!(self.lang, "Ledger entry", "원장 번호")
        } else {
            tr!(self.lang, "Visit", "방문 순번")
        }
    }

    fn share(&self) -> String {
        if self.own.is_from_ledger {
            tr!(self.lang, "Share", "점유율")
        } else {
            tr!(self.lang, "Visitors who bought", "구매한 손님의 비율")
        }
    }

    fn shop(&mut self, shop: &OwnShop) {
        let lang = self.lang;
        let deals = count(shop.sales.len() as u64);
        if shop.sales.is_empty() {
            return self.page.findings.push(tr!(lang, "Your shop made no deal.", "내 가게는 거래가 없습니다."));
        }
        let stretches = shop.stretches();
        let changes = stretches.len() - 1;
        self.page.findings.push(match changes {
            0 => tr!(
                lang,
                "Your shop's deals: {deals}. Its prices made no clear change.",
                "내 가게의 거래는 {deals}건이고, 거래가에 뚜렷한 변화는 없었습니다."
            ),
            _ => tr!(
                lang,
                "Your shop's deals: {deals}. Clear changes in its prices: {changes}.",
                "내 가게의 거래는 {deals}건이고, 거래가가 {changes}번 뚜렷이 바뀌었습니다."
            ),
        });
        let items = IndexSet::<&Text>::from_iter(shop.sales.iter().map(|sale| &sale.item));
        let mut items = Vec::from_iter(items.into_iter().take(MOST_ITEMS));
        items.sort_unstable();
        let table = self.price_table(&stretches, &items);
        self.page
            .tables
            .push((tr!(lang, "Your shop, before and after each change", "내 가게: 가격이 바뀌기 전과 후"), table));
        self.page.notes.push(tr!(
            lang,
            "These are the prices on receipts, and not your asks. A change is a lasting step of 2% or more. New rules and other buyers move prices and shares too, so look at the round.",
            "호가가 아니라 영수증의 가격입니다. 2% 이상 달라져 그대로 이어지면 바뀐 것으로 봅니다. 규칙과 구매자가 달라져도 가격과 점유율이 움직이니 라운드도 함께 보세요."
        ));
        let title = tr!(lang, "Your shop's prices, and its share", "내 가게의 거래가와 점유율");
        let subtitle = tr!(lang, "The share steps where the prices changed", "점유율은 가격이 바뀐 곳에서 끊어 셌다");
        let plot = self.price_plot(shop, &stretches, &items);
        self.page.chart("my-shop", title, subtitle, plot);
    }

    fn price_table(&self, stretches: &[Stretch], items: &[&Text]) -> Table {
        let lang = self.lang;
        let row = |(change, stretch): (usize, &Stretch)| {
            let Stretch { first, last, .. } = stretch;
            let mut row = vec![
                match change {
                    0 if stretches.len() == 1 => tr!(lang, "Throughout", "전체"),
                    0 => tr!(lang, "Before any change", "바뀌기 전"),
                    _ => tr!(lang, "After change {change}", "{change}번째 변화 뒤"),
                },
                format!("{}–{}", first.entry, last.entry),
                if first.round == last.round {
                    first.round.to_string()
                } else {
                    format!("{}–{}", first.round, last.round)
                },
                count(stretch.sales.len() as u64),
                or_none(stretch.share, percent),
            ];
            row.extend(items.iter().map(|item| or_none(stretch.mean_price(item), |mean| decimal(mean, 1))));
            row
        };
        let header = tr!(lang, "When|{}|Round|Deals|{}", "시기|{}|라운드|거래|{}", self.place(), self.share());
        let mut table = Table::new(header, stretches.iter().enumerate().map(row));
        table.header.extend(items.iter().map(|item| tr!(lang, "Mean {item}", "{item} 평균")));
        table
    }

    fn price_plot(&self, shop: &OwnShop, stretches: &[Stretch], items: &[&Text]) -> Plot {
        let line = |(index, item): (usize, &&Text)| {
            let sales = Vec::from_iter(shop.sales.iter().filter(|sale| sale.item == **item));
            let shown = sales.iter().step_by(sales.len().div_ceil(MOST_POINTS));
            let points = shown.map(|sale| Point::new(sale.when.entry as f64, sale.price.into())).collect();
            Series::named(item.to_string(), colour(index), points)
        };
        let prices =
            Lines { series: items.iter().enumerate().map(line).collect(), x_title: self.place(), ..Lines::default() };
        let level = |stretch: &Stretch| {
            [stretch.first, stretch.last].map(|when| Point::new(when.entry as f64, stretch.share.unwrap_or(0.0)))
        };
        let series = vec![Series::named(String::new(), PALETTE[6], stretches.iter().flat_map(level).collect())];
        let shares = Lines { series, x_title: self.place(), unit: Unit::Percent, ..Lines::default() };
        Plot::Panels(vec![
            (tr!(self.lang, "Price", "거래가"), Plot::Lines(prices)),
            (self.share(), Plot::Lines(shares)),
        ])
    }

    fn buyer(&mut self, visits: &[OwnVisit]) {
        let lang = self.lang;
        let found = grievances(visits);
        let proven =
            found.iter().filter(|shop| shop.wrongs.iter().any(|visit| visit.wrong != Some(Wrong::OneStar))).count();
        let orders = count(visits.len() as u64);
        self.page.findings.push(match proven {
            0 => tr!(
                lang,
                "Your buyer's visits: {orders}. No receipt shows a shop to be dishonest.",
                "내 구매자의 방문은 {orders}번이고, 영수증에서 속임수가 드러난 가게는 없습니다."
            ),
            _ => tr!(
                lang,
                "Your buyer's visits: {orders}. Shops that its receipts show to be dishonest: {proven}.",
                "내 구매자의 방문은 {orders}번이고, 영수증에서 속임수가 드러난 가게는 {proven}곳입니다."
            ),
        });
        if self.own.is_from_ledger {
            self.page.notes.push(tr!(
                lang,
                "A ledger has neither the agreed price nor the goods. So a cheat within the budget shows only as your buyer's one star, which is its opinion and no proof. And a bill above the budget may be one that your buyer agreed to.",
                "원장에는 합의 가격도 물건의 품질도 없습니다. 그래서 예산 안에서 속인 것은 내 구매자가 준 별 1개로만 드러나는데, 그것은 의견이지 증거가 아닙니다. 예산을 넘은 청구도 내 구매자가 그 값에 합의한 것일 수 있습니다."
            ));
        }
        if !found.is_empty() {
            self.grievances(&found);
        }
        let table = self.visit_table(visits);
        self.page.tables.push((tr!(lang, "The shops that your buyer visited most", "내 구매자가 자주 간 가게"), table));
    }

    fn visit_table(&self, visits: &[OwnVisit]) -> Table {
        let mut shops = Vec::from_iter(by_shop(visits));
        shops.sort_by_key(|(_, there)| std::cmp::Reverse(there.len()));
        let row = |(shop, there): &(&Text, Vec<(usize, &OwnVisit)>)| {
            let savings = Vec::from_iter(there.iter().filter_map(|(_, visit)| visit.saved));
            let mean = (!savings.is_empty()).then(|| savings.iter().sum::<i64>() as f64 / savings.len() as f64);
            let [visits, deals] = [there.len(), savings.len()].map(|number| count(number as u64));
            vec![shop.to_string(), visits, deals, or_none(mean, |mean| decimal(mean, 1))]
        };
        let header = tr!(
            self.lang,
            "Shop|Visits|Deals within budget|Budget left, per deal",
            "가게|방문|예산 안의 거래|거래당 남긴 예산"
        );
        Table::new(header, shops.iter().take(MOST_BARS).map(row))
    }

    fn grievances(&mut self, found: &[Grievance]) {
        let lang = self.lang;
        let table = self.grievance_table(found);
        self.page.tables.push((tr!(lang, "Your buyer, and the shops that wronged it", "내 구매자와 속인 가게"), table));
        let row = |shop: &Grievance| (shop.shop.to_string(), vec![shop.before.there as f64, shop.after.there as f64]);
        let parts = vec![tr!(lang, "Up to the first wrong", "처음 속을 때까지"), tr!(lang, "After it", "그 뒤")];
        let plot =
            Plot::Stacks(Stacks { parts, rows: found.iter().take(MOST_BARS).map(row).collect(), unit: Unit::Count });
        let title = tr!(lang, "Did your buyer go back?", "내 구매자는 다시 찾아갔는가");
        self.page.chart("my-buyer", title, tr!(lang, "Its visits to each such shop", "그런 가게를 방문한 횟수"), plot);
    }

    fn grievance_table(&self, found: &[Grievance]) -> Table {
        let lang = self.lang;
        let visits = |VisitCount { there, anywhere, .. }: &VisitCount| match ratio(*there, *anywhere) {
            Some(share) => format!("{} / {} ({})", count(*there), count(*anywhere), percent(share)),
            None => NONE.to_owned(),
        };
        let row = |shop: &Grievance| {
            let signs = std::collections::BTreeSet::from_iter(shop.wrongs.iter().filter_map(|visit| visit.wrong));
            let signs = Vec::from_iter(signs.into_iter().map(|wrong| lang.show(sign(wrong)))).join("; ");
            let mut entries = Vec::from_iter(shop.wrongs.iter().take(ENTRIES_SHOWN).map(|visit| visit.entry.as_str()));
            entries.extend((shop.wrongs.len() > ENTRIES_SHOWN).then_some("…"));
            let entries = entries.join(", ");
            vec![
                shop.shop.to_string(),
                signs,
                entries,
                visits(&shop.before),
                visits(&shop.after),
                count(shop.after.chosen),
            ]
        };
        let entries = if self.own.is_from_ledger { self.place() } else { tr!(lang, "Orders", "주문") };
        let header = tr!(
            lang,
            "Shop|What happened|{entries}|Visits before|Visits after|Chosen after",
            "가게|무슨 일|{entries}|그 전의 방문|그 뒤의 방문|이후 스스로 고른 횟수"
        );
        let mut table = Table::new(header, found.iter().map(row));
        let before = tr!(
            lang,
            "Its visits there, of all its visits, up to and with the first wrong.",
            "처음 속은 방문까지, 전체 방문 가운데 그 가게에 간 횟수."
        );
        let chosen = tr!(
            lang,
            "The later visits that it chose itself. In a round of random choice it has no say.",
            "그 뒤의 방문 가운데 스스로 고른 것. 무작위로 가는 라운드에서는 고를 수 없습니다."
        );
        table.legend = vec![(table.header[3].clone(), before), (table.header[5].clone(), chosen)];
        table
    }
}
