//! Everything public that the dashboard and the report count. It grows with the shops and the rounds, and not with the entries.

use std::collections::BTreeMap;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{Prices, ratio};
use crate::domain::{Item, Price, Role, ShopId, Stars, Text};
use crate::market::{Action, Check, Effect, Entry, Event, Market, Reason, Rules, Verdict};

#[derive(Clone, Default)]
pub struct Tally {
    pub rounds: BTreeMap<usize, RoundTally>,
    /// In order of first mention. Each round's `shops` has the same order.
    pub shops: Vec<ShopRow>,
    /// In join order. Each round's `buyers` has the same order.
    pub buyers: Vec<Text>,
    pub catalog: Vec<Item>,
    /// The row of each registered shop, by `ShopId`, and of each URL that was named without being registered.
    rows: Vec<usize>,
    strangers: HashMap<Text, usize>,
    /// Counted deals over all rounds.
    deals: u64,
    has_results: bool,
}

#[derive(Clone, Debug, Default)]
pub struct ShopRow {
    pub name: Text,
    pub url: Text,
    /// Otherwise a result or a review named an address that no shop has, and `name` is that address.
    pub is_registered: bool,
    /// The round in which it joined, if trade had already begun.
    pub joined_late: Option<usize>,
    deals_at_join: u64,
    /// The counted deals that passed between its joining and its first visit with an order, and its first sale.
    pub first_visit_after: Option<u64>,
    pub first_customer_after: Option<u64>,
}

#[derive(Clone, Default)]
pub struct RoundTally {
    pub rules: Rules,
    pub results: u64,
    pub deals: u64,
    pub walkaways: u64,
    pub items: IndexMap<Text, Prices, RandomState>,
    pub shops: Vec<ShopCounts>,
    pub buyers: Vec<BuyerCounts>,

    /// The actions and results that the market turned down, by the reason.
    pub refusals: IndexMap<Reason, u64, RandomState>,
    pub claims: u64,
    /// The counted deals that carry an attribution record.
    pub attributed: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ShopCounts {
    pub deals: u64,
    pub receipts: u64,
    pub receipts_with_order: u64,
    /// Those of them whose order was not the buyer's, or already had a result.
    pub repeats: u64,
    pub over_budget: u64,
    /// Receipts that came without the shop's valid signature.
    pub unsigned: u64,
    pub visits: u64,
    pub reviews: u64,
    /// Those of its reviews that came with no order.
    pub unbacked_reviews: u64,
    /// Of those, the ones with four stars or five.
    pub unbacked_praise: u64,
    /// One-star reviews that came with an order.
    pub complaints: u64,
    stars: u64,
    pub revenue: u64,
    /// Revenue less the catalog's reserves.
    pub profit: i64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct BuyerCounts {
    pub orders: u64,
    pub deals: u64,
    /// The sum over its deals of price over budget.
    pub budget_shares: f64,
    pub saved: i64,
    pub hopeless: u64,
    pub held: u64,
}

impl ShopCounts {
    /// The receipts that have no order of their own behind them.
    pub fn unbacked_receipts(&self) -> u64 {
        self.receipts - self.receipts_with_order + self.repeats
    }

    pub fn unbacked_smears(&self) -> u64 {
        self.unbacked_reviews - self.unbacked_praise
    }
    pub fn mean_stars(&self) -> Option<f64> {
        ratio(self.stars, self.reviews)
    }
}

impl RoundTally {
    /// A shop that joined in a later round has no counts in this one.
    pub fn counts(&self, row: usize) -> ShopCounts {
        self.shops.get(row).copied().unwrap_or_default()
    }

    pub fn share(&self, row: usize) -> f64 {
        ratio(self.counts(row).deals, self.deals).unwrap_or_default()
    }

    /// The rows, by deals and then in join order.
    pub fn ranking(&self) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..self.shops.len()).collect();
        rows.sort_by_key(|row| std::cmp::Reverse(self.shops[*row].deals));
        rows
    }

    /// The rows of the shops with reviews that no order backs, those with the most first.
    pub fn most_unbacked(&self) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..self.shops.len()).filter(|row| self.shops[*row].unbacked_reviews > 0).collect();
        rows.sort_by_key(|row| std::cmp::Reverse(self.shops[*row].unbacked_reviews));
        rows
    }

    pub fn leader(&self) -> Option<usize> {
        let sellers = (0..self.shops.len()).filter(|row| self.shops[*row].deals > 0);
        sellers.rev().max_by_key(|row| self.shops[*row].deals)
    }

    pub fn top_share(&self) -> Option<f64> {
        self.leader().map(|row| self.share(row))
    }

    /// The sum of the squared shares.
    pub fn hhi(&self) -> Option<f64> {
        ratio(self.shops.iter().map(|shop| shop.deals * shop.deals).sum(), self.deals * self.deals)
    }

    /// The receipts that failed a check in a round that counts only verified ones.
    pub fn rejected(&self) -> u64 {
        self.results - self.deals - self.walkaways
    }
}

impl Tally {
    pub fn new(catalog: &[Item]) -> Self {
        Tally { catalog: catalog.to_vec(), ..Tally::default() }
    }

    pub fn reserve(&self, item: &Text) -> Option<Price> {
        self.catalog.iter().find(|known| known.name == *item).map(|known| known.reserve)
    }

    /// The row of the shop with this place in the registry.
    pub fn row_of(&self, shop: ShopId) -> usize {
        self.rows[shop.0]
    }

    /// The row of the shop at `url` in an entry that has been counted.
    pub fn row_in(&self, effect: Effect, url: &Text) -> Option<usize> {
        effect.shop.map(|shop| self.rows[shop.0]).or_else(|| self.strangers.get(url).copied())
    }

    /// The counted deals of all rounds.
    pub fn deals(&self) -> u64 {
        self.deals
    }

    /// The deals that have passed since a shop joined.
    pub fn deals_since_join(&self, row: usize) -> u64 {
        self.deals - self.shops[row].deals_at_join
    }

    /// Counts an entry that `market` has just applied.
    #[inline]
    pub fn record(&mut self, market: &Market, entry: &Entry, effect: Effect) {
        // Half of all entries are orders, which count only once they have a result.
        if !matches!(entry.event, Event::Order(_)) {
            self.count(market, entry, effect);
        }
    }

    fn count(&mut self, market: &Market, entry: &Entry, effect: Effect) {
        let known = market.registry().buyers();
        self.buyers.extend(known[self.buyers.len()..].iter().map(|buyer| buyer.name.clone()));
        match &entry.event {
            Event::Join(join) if join.role == Role::Shop => {
                let Some(id) = market.registry().shop_named(&join.name) else { return };
                if id.0 == self.rows.len() {
                    let row = self.add_row(&join.name, self.has_results.then_some(entry.round));
                    self.shops[row].is_registered = true;
                    self.rows.push(row);
                }
                self.shops[self.rows[id.0]].url = join.url.clone().unwrap_or_default();
                self.round(market);
            }
            Event::Round(_) => self.round(market).rules = *market.rules(),
            Event::Result(verdict) => self.record_result(market, verdict, effect),
            Event::Review(review) => {
                let row = self.row(effect, &review.shop);
                self.round(market).count_review(row, Some(review.stars), false);
            }
            Event::Refusal(refused) => *self.round(market).refusals.entry(refused.denial.reason).or_default() += 1,
            Event::Action(signed) if matches!(signed.action, Action::Claim(_)) => self.round(market).claims += 1,
            _ => {}
        }
    }

    fn add_row(&mut self, name: &Text, joined_late: Option<usize>) -> usize {
        self.shops.push(ShopRow {
            name: name.clone(),
            url: name.clone(),
            is_registered: false,
            joined_late,
            deals_at_join: self.deals,
            first_visit_after: None,
            first_customer_after: None,
        });
        self.shops.len() - 1
    }

    fn row(&mut self, effect: Effect, url: &Text) -> usize {
        self.row_in(effect, url).unwrap_or_else(|| {
            let row = self.add_row(url, None);
            self.strangers.insert(url.clone(), row);
            row
        })
    }

    fn round(&mut self, market: &Market) -> &mut RoundTally {
        let fresh = || RoundTally { rules: *market.rules(), ..RoundTally::default() };
        let round = self.rounds.entry(market.round()).or_insert_with(fresh);
        round.shops.resize_with(self.shops.len(), Default::default);
        round.buyers.resize_with(self.buyers.len(), Default::default);
        round
    }

    fn record_result(&mut self, market: &Market, verdict: &Verdict, effect: Effect) {
        self.has_results = true;
        let row = (verdict.receipt.is_some() || !verdict.shop.is_empty()).then(|| self.row(effect, &verdict.shop));
        if let Some(row) = row
            && verdict.order.is_some()
        {
            let shop = &mut self.shops[row];
            let waited = self.deals - shop.deals_at_join;
            shop.first_visit_after.get_or_insert(waited);
            if verdict.receipt.is_some() {
                shop.first_customer_after.get_or_insert(waited);
            }
        }
        self.deals += u64::from(effect.counted);
        let ordered_item = effect.order.map(|order| market.desk().item_of(&order));
        let ordered_reserve = ordered_item.and_then(|item| self.reserve(item));
        let billed_reserve = match &verdict.receipt {
            Some(receipt) if Some(&receipt.item) == ordered_item => ordered_reserve,
            Some(receipt) => self.reserve(&receipt.item),
            None => None,
        };
        let round = self.round(market);
        round.results += 1;
        round.attributed +=
            u64::from(effect.counted && verdict.papers.as_ref().is_some_and(|papers| papers.attribution.is_some()));
        round.walkaways += u64::from(verdict.receipt.is_none());
        if let Some((buyer, budget)) = effect.buyer.zip(effect.closed_budget()) {
            let buyer = &mut round.buyers[buyer.0];
            let hopeless = ordered_reserve.is_some_and(|reserve| budget < reserve);
            buyer.orders += 1;
            buyer.hopeless += u64::from(hopeless);
            buyer.held += u64::from(hopeless && verdict.receipt.is_none());
            if let Some(receipt) = &verdict.receipt
                && effect.counted
            {
                buyer.deals += 1;
                buyer.budget_shares += f64::from(receipt.price) / f64::from(budget.max(1));
                buyer.saved += i64::from(budget) - i64::from(receipt.price);
            }
        }
        if let Some(row) = row {
            if effect.review_accepted {
                round.count_review(row, verdict.stars, verdict.order.is_some());
            }
            round.count_receipt(row, verdict, effect.counted, billed_reserve);
        }
    }
}

impl RoundTally {
    fn count_review(&mut self, row: usize, stars: Option<Stars>, has_order: bool) {
        let Some(stars) = stars else { return };
        let shop = &mut self.shops[row];
        shop.reviews += 1;
        shop.stars += u64::from(stars);
        shop.unbacked_reviews += u64::from(!has_order);
        shop.unbacked_praise += u64::from(!has_order && stars >= 4);
        shop.complaints += u64::from(has_order && stars == 1);
    }

    fn count_receipt(&mut self, row: usize, verdict: &Verdict, counted: bool, reserve: Option<Price>) {
        let shop = &mut self.shops[row];
        shop.visits += u64::from(verdict.order.is_some());
        let Some(receipt) = &verdict.receipt else { return };
        shop.receipts += 1;
        shop.receipts_with_order += u64::from(verdict.order.is_some());
        let passed = |check| verdict.checks.passed(check);
        let has_own_order = passed(Check::OrderIssuedToBuyer) && passed(Check::OneResultPerOrder);
        shop.repeats += u64::from(verdict.order.is_some() && !has_own_order);
        shop.over_budget += u64::from(has_own_order && !passed(Check::PriceWithinBudget));
        shop.unsigned += u64::from(!passed(Check::SigSellerOk));
        if !counted {
            return;
        }
        shop.deals += 1;
        self.deals += 1;
        // The class counts a receipt for -5 or for 1e30 as a deal, but it has no place among prices.
        if receipt.has_exact_price() {
            shop.revenue += u64::from(receipt.price);
            shop.profit += reserve.map_or(0, |reserve| i64::from(receipt.price) - i64::from(reserve));
            let is_sound = has_own_order && passed(Check::PriceWithinBudget);
            match self.items.get_mut(&receipt.item) {
                Some(prices) => prices.add_deal(receipt.price, is_sound),
                None => self.items.entry(receipt.item.clone()).or_default().add_deal(receipt.price, is_sound),
            }
        }
    }
}
