//! One student's shop and buyer: the evidence that the homework asks for.

use std::ops::Range;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::{Tally, ratio};
use crate::domain::{Price, Role, Text};
use crate::market::{Check, Effect, Entry, Event, Market, Verdict};

/// A change of prices needs this many deals on each side.
const FEWEST_DEALS: usize = 8;
/// It moves them by this share, and by this many standard errors. Haggled prices scatter, and every place is tried.
const SMALLEST_CHANGE: f64 = 0.02;
const STANDARD_ERRORS: f64 = 4.5;
const MOST_CHANGES: usize = 8;

#[derive(Default)]
pub struct OwnRecord {
    pub name: Text,
    /// Otherwise it comes from a class agent's memory, which knows no entry numbers and no other shop's deals.
    pub is_from_ledger: bool,
    pub shop: Option<OwnShop>,
    pub visits: Option<Vec<OwnVisit>>,
}

/// Shares are of all counted deals, or in an agent's memory of its own visitors. Either is called `pool`.
#[derive(Default)]
pub struct OwnShop {
    pub sales: Vec<OwnSale>,
    /// When it joined, and when the record ends.
    start: When,
    end: When,
    /// An excerpt may lack its join. It then goes by its address.
    is_known_by_address: bool,
}

#[derive(Clone, Copy, Default)]
pub struct When {
    /// The ledger's entry, or the number of the visit.
    pub entry: u64,
    pub round: usize,
    /// The pool before that entry. At the end of the record, it is the whole pool.
    pool: u64,
}

pub struct OwnSale {
    pub when: When,
    pub item: Text,
    pub price: Price,
}

/// The time between two changes, the shop's sales in it, and the part of its pool that they are.
pub struct Stretch<'a> {
    pub first: When,
    pub last: When,
    pub sales: &'a [OwnSale],
    pub share: Option<f64>,
}

pub struct OwnVisit {
    /// The ledger's entry, or the order's id.
    pub entry: Text,
    pub shop: Text,
    /// Otherwise the kit sent it there.
    pub was_chosen: bool,
    /// For a deal: the budget less the price.
    pub saved: Option<i64>,
    pub wrong: Option<Wrong>,
}

/// What a buyer has against a shop, the strongest evidence first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wrong {
    AboveAgreed,
    AboveBudget,
    PoorGoods,
    OtherItem,
    FalseSignature,
    /// The ledger has no agreed price and no goods, so this is the only trace of a small overcharge.
    OneStar,
}

impl Wrong {
    fn in_result(verdict: &Verdict) -> Option<Self> {
        let receipt = verdict.receipt.as_ref()?;
        let failed = |check| verdict.checks.get(check) == Some(false);
        let signs = [
            (Wrong::AboveAgreed, failed(Check::PriceAsQuoted)),
            (Wrong::AboveBudget, failed(Check::PriceWithinBudget)),
            (Wrong::OtherItem, failed(Check::ItemMatches)),
            (Wrong::FalseSignature, receipt.sig_seller.is_some() && failed(Check::SigSellerOk)),
            (Wrong::OneStar, verdict.stars == Some(1)),
        ];
        signs.into_iter().find(|(_, holds)| *holds).map(|(wrong, _)| wrong)
    }
}

impl OwnRecord {
    pub fn of_ledger(name: Text) -> Self {
        OwnRecord { name, is_from_ledger: true, ..OwnRecord::default() }
    }

    /// `tally` has counted the entry.
    pub fn record(&mut self, market: &Market, tally: &Tally, entry: &Entry, effect: Effect) {
        match &entry.event {
            Event::Join(join) if join.name == self.name && join.role == Role::Shop => {
                self.shop.get_or_insert_with(|| OwnShop::from(market.entries(), market.round(), tally.deals()));
            }
            Event::Join(join) if join.name == self.name => _ = self.visits.get_or_insert_default(),
            Event::Result(verdict) => self.record_result(market, tally, verdict, effect),
            _ => {}
        }
    }

    fn record_result(&mut self, market: &Market, tally: &Tally, verdict: &Verdict, effect: Effect) {
        let seller = tally.row_in(effect, &verdict.shop).map(|row| &tally.shops[row]);
        let named = seller.filter(|seller| seller.name == self.name);
        if self.shop.is_none() && named.is_some() && self.name.contains("://") {
            let shop = OwnShop::from(market.entries(), market.round(), tally.deals() - u64::from(effect.counted));
            self.shop = Some(OwnShop { is_known_by_address: true, ..shop });
        }
        if let Some(shop) = &mut self.shop {
            let is_own = named.is_some_and(|seller| seller.is_registered != shop.is_known_by_address);
            let sold = verdict.receipt.as_ref().filter(|sold| is_own && effect.counted && sold.has_exact_price());
            shop.add(market.entries(), market.round(), tally.deals(), sold.map(|sold| (&sold.item, sold.price)));
        }
        if verdict.buyer == self.name
            && let Some(budget) = effect.closed_budget()
            && let Some(seller) = seller
        {
            let paid = verdict.receipt.as_ref().filter(|receipt| receipt.price <= budget);
            self.visits.get_or_insert_default().push(OwnVisit {
                entry: market.entries().to_string().into(),
                shop: seller.name.clone(),
                was_chosen: market.rules().choice,
                saved: paid.map(|receipt| i64::from(budget) - i64::from(receipt.price)),
                wrong: Wrong::in_result(verdict),
            });
        }
    }
}

impl OwnShop {
    /// One whose record starts at this entry, with the pool as it was before.
    pub fn from(entry: u64, round: usize, pool: u64) -> Self {
        let start = When { entry, round, pool };
        OwnShop { start, end: start, ..OwnShop::default() }
    }

    /// Notes that the pool now stands at `pool`, perhaps through a sale of its own.
    pub fn add(&mut self, entry: u64, round: usize, pool: u64, sold: Option<(&Text, Price)>) {
        if let Some((item, price)) = sold {
            self.sales.push(OwnSale { when: When { entry, round, pool: pool - 1 }, item: item.clone(), price });
        }
        self.end = When { entry, round, pool };
    }

    fn stretch(&self, sales: Range<usize>) -> Stretch<'_> {
        let first = if sales.start == 0 { self.start } else { self.sales[sales.start].when };
        let last = self.sales.get(sales.end).map_or(self.end, |next| When { entry: next.when.entry - 1, ..next.when });
        Stretch { first, last, share: ratio(sales.len() as u64, last.pool - first.pool), sales: &self.sales[sales] }
    }

    /// Its sales, cut wherever the prices paid move for good.
    pub fn stretches(&self) -> Vec<Stretch<'_>> {
        let mut totals: HashMap<&Text, (f64, f64)> = HashMap::default();
        for sale in &self.sales {
            let (sum, count) = totals.entry(&sale.item).or_default();
            *sum += f64::from(sale.price);
            *count += 1.0;
        }
        let against_usual = |sale: &OwnSale| {
            let (sum, count) = totals[&sale.item];
            f64::from(sale.price) * count / sum.max(1.0)
        };
        let levels = Vec::from_iter(self.sales.iter().map(against_usual));
        let mut cuts = vec![0, levels.len()];
        for _ in 0..MOST_CHANGES {
            let within =
                |ends: &[usize]| clearest_step(&levels[ends[0]..ends[1]]).map(|(at, size)| (ends[0] + at, size));
            let Some((cut, _)) = cuts.windows(2).filter_map(within).max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
            cuts.push(cut);
            cuts.sort_unstable();
        }
        cuts.windows(2).map(|ends| self.stretch(ends[0]..ends[1])).collect()
    }
}

/// Where the mean of `levels` steps most clearly, and by how many standard errors, if that is enough.
fn clearest_step(levels: &[f64]) -> Option<(usize, f64)> {
    let count = levels.len() as f64;
    let sum: f64 = levels.iter().sum();
    let squares: f64 = levels.iter().map(|level| level * level).sum();
    let mut sum_before = 0.0;
    let mut clearest = None;
    let mut to_beat = STANDARD_ERRORS;
    for at in 1..=levels.len().saturating_sub(FEWEST_DEALS) {
        sum_before += levels[at - 1];
        let before = at as f64;
        let after = count - before;
        let sum_after = sum - sum_before;
        let step = (sum_after / after - sum_before / before).abs();
        let scatter = squares - sum_before * sum_before / before - sum_after * sum_after / after;
        let error = (scatter.max(1e-9) / (count - 2.0) * (1.0 / before + 1.0 / after)).sqrt();
        if at >= FEWEST_DEALS && step >= SMALLEST_CHANGE && step / error > to_beat {
            to_beat = step / error;
            clearest = Some((at, to_beat));
        }
    }
    clearest
}

impl Stretch<'_> {
    pub fn mean_price(&self, item: &Text) -> Option<f64> {
        let prices = || self.sales.iter().filter(|sale| sale.item == *item).map(|sale| u64::from(sale.price));
        ratio(prices().sum(), prices().count() as u64)
    }
}

/// A shop that wronged the buyer.
pub struct Grievance<'a> {
    pub shop: &'a Text,
    pub wrongs: Vec<&'a OwnVisit>,
    /// Up to and with the first wrong, and after it.
    pub before: VisitCount,
    pub after: VisitCount,
}

#[derive(Default)]
pub struct VisitCount {
    pub there: u64,
    /// Those of them that it chose itself.
    pub chosen: u64,
    pub anywhere: u64,
}

/// Each shop's visits, with their places among all.
pub fn by_shop(visits: &[OwnVisit]) -> IndexMap<&Text, Vec<(usize, &OwnVisit)>> {
    let mut by_shop: IndexMap<_, Vec<_>> = IndexMap::new();
    for (place, visit) in visits.iter().enumerate() {
        by_shop.entry(&visit.shop).or_default().push((place, visit));
    }
    by_shop
}

/// The strongest evidence first.
pub fn grievances(visits: &[OwnVisit]) -> Vec<Grievance<'_>> {
    let count = |there: &[(usize, &OwnVisit)], anywhere: usize| VisitCount {
        there: there.len() as u64,
        chosen: there.iter().filter(|(_, visit)| visit.was_chosen).count() as u64,
        anywhere: anywhere as u64,
    };
    let mut found = Vec::new();
    for (shop, there) in by_shop(visits) {
        let Some(first) = there.iter().position(|(_, visit)| visit.wrong.is_some()) else { continue };
        let orders_before = there[first].0 + 1;
        found.push(Grievance {
            shop,
            wrongs: there.iter().map(|(_, visit)| *visit).filter(|visit| visit.wrong.is_some()).collect(),
            before: count(&there[..=first], orders_before),
            after: count(&there[first + 1..], visits.len() - orders_before),
        });
    }
    found.sort_by_key(|grievance| grievance.wrongs.iter().map(|visit| visit.wrong).min());
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shop_selling(prices: impl Iterator<Item = Price>) -> OwnShop {
        let mut shop = OwnShop::default();
        for (price, sale) in prices.zip(1..) {
            shop.add(sale, 1, 4 * sale, Some((&"lamp".into(), price)));
        }
        shop
    }

    #[test]
    fn a_step_is_found_at_its_sale_and_scatter_is_no_step() {
        let scatter = |sale: Price| sale * 7 % 11;
        assert_eq!(shop_selling((0..200).map(|sale| 110 + scatter(sale))).stretches().len(), 1);
        let shop = shop_selling((0..200).map(|sale| if sale < 120 { 130 } else { 110 } + scatter(sale)));
        let [before, after] = &shop.stretches()[..] else { panic!("expected one change") };
        assert_eq!(after.first.entry, 121);
        assert_eq!(before.mean_price(&"lamp".into()).map(f64::round), Some(135.0));
        assert_eq!(before.share, Some(120.0 / 483.0));
    }
}
