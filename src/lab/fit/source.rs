//! What is known of a past class, from its statistics alone or from its whole ledger.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::ensure;
use serde::Deserialize;

use super::figures::{ItemStats, RoundStats, ShopStats, StatsProbe};
use crate::config::class_items;
use crate::domain::{Item, Price, Role, Text, Time, is_valid_name, limits};
use crate::lang::{Message, msg};
use crate::market::{Effect, Entry, Event, Market, Rules};
use crate::metrics::counted_quantile;

/// With fewer counted deals, any market would fit.
const FEWEST_DEALS: u64 = 100;
/// A catalog lists at most this many budgets for an item.
const MOST_BUDGETS: u64 = 20;

pub struct Source {
    pub rounds: Vec<SourceRound>,
    pub catalog: Vec<Item>,
    /// None for bare statistics.
    pub timeline: Option<Timeline>,
    /// What had to be guessed or left out.
    pub notes: Vec<Message>,
}

pub struct SourceRound {
    pub rules: Rules,
    pub stats: RoundStats,
}

/// What only a ledger tells. A moment is in rounds, as a config's `joins` is.
pub struct Timeline {
    pub seconds_per_order: u64,
    pub orders: Vec<u64>,
    pub shop_arrivals: Vec<f64>,
    /// Each buyer's first order.
    pub buyer_arrivals: Vec<f64>,
    pub has_new_addresses: bool,
    /// By round, the reviews that came with no result.
    pub open_reviews: Vec<u64>,
    /// How many shops billed above the budget time and again.
    pub overchargers: usize,
}

/// A saved reply of `/api/stats`.
#[derive(Deserialize)]
pub struct Stats {
    rounds: BTreeMap<usize, RoundStats>,
}

fn left_out(round: usize) -> Message {
    msg!(
        "Round {round} was left out: its rules are not simulated.",
        "라운드 {round}: 시뮬레이터에 없는 규칙이라 뺐습니다."
    )
}

impl Source {
    pub fn of_stats(stats: Stats) -> anyhow::Result<Self> {
        let mut notes = vec![msg!(
            "Statistics hold no buyers, times or budgets. The number of buyers, their pace and their budgets are taken as in \
             the course, and arrivals are fitted to the spread of visits. A ledger would tell all of these.",
            "통계에는 구매자, 시각, 예산이 없습니다. 구매자 수와 주문 간격, 예산은 수업의 값으로 가정했고, 도착 시점은 방문 수의 퍼짐에 \
             맞추었습니다. 원장이 있으면 모두 알 수 있습니다."
        )];
        let mut rounds = Vec::new();
        for (number, stats) in stats.rounds.into_iter().filter(|(_, stats)| stats.results > 0) {
            ensure!(
                stats.deals.saturating_add(stats.walkaways) <= stats.results && stats.results <= limits::ORDERS,
                msg!(
                    "Round {number}'s counts of results, deals and walk-aways do not add up",
                    "라운드 {number}의 결과, 거래, 결렬 수가 서로 맞지 않습니다"
                )
            );
            match Rules::of_class_round(number) {
                Some(rules) => rounds.push(SourceRound { rules, stats }),
                None => notes.push(left_out(number)),
            }
        }
        let traded = || rounds.iter().flat_map(|round| &round.stats.items);
        let names: BTreeSet<&Text> = traded().map(|(name, _)| name).filter(|name| is_valid_name(name)).collect();
        let item = |name: &Text| {
            let prices = traded().filter(|(other, _)| *other == name).map(|(_, prices)| prices);
            guessed_item(name, prices.collect())
        };
        let mut catalog: Vec<Item> = names.into_iter().map(item).collect();
        catalog.sort_by_key(|item| item.reserve);
        Source { rounds, catalog, timeline: None, notes }.checked()
    }

    fn checked(mut self) -> anyhow::Result<Self> {
        let deals: u64 = self.rounds.iter().map(|round| round.stats.deals).sum();
        ensure!(
            deals >= FEWEST_DEALS && !self.catalog.is_empty(),
            msg!(
                "it has too few trades to fit to: {deals} counted deals, and a fit needs {FEWEST_DEALS}, with their orders and prices",
                "맞추기에는 거래가 너무 적습니다. 인정된 거래가 {deals}건인데, 주문과 가격이 있는 거래가 {FEWEST_DEALS}건은 필요합니다"
            )
        );
        self.catalog.truncate(limits::ITEMS);
        self.notes.push(msg!(
            "No source holds the haggles, the agreed prices or the goods' quality. So the asks and habits below are one way \
             to get these figures, and other ways may do as well.",
            "흥정 내용, 합의 가격, 품질은 어디에도 기록되지 않습니다. 따라서 아래의 호가와 습관은 이 수치를 내는 한 가지 방법일 뿐이고, \
             다른 방법도 있을 수 있습니다."
        ));
        Ok(self)
    }

    /// Each named shop's figures in the rounds that list it.
    pub fn shops(&self) -> BTreeMap<&Text, Vec<(&Rules, &ShopStats)>> {
        let mut shops = BTreeMap::<_, Vec<_>>::new();
        for round in &self.rounds {
            for shop in round.stats.shops.iter().filter(|shop| !shop.shop.is_empty()) {
                shops.entry(&shop.shop).or_default().push((&round.rules, shop));
            }
        }
        shops
    }
}

/// The class's item of this name, if these prices suit it. Otherwise one like the class's lamp, at its cheapest deal.
fn guessed_item(name: &Text, prices: Vec<&ItemStats>) -> Item {
    let class = class_items();
    let cheapest = prices.iter().map(|prices| prices.min.unwrap_or(prices.mean)).fold(f64::MAX, f64::min);
    let suits = |item: &&Item| item.name == *name && (0.5..1.3).contains(&(cheapest / f64::from(item.reserve)));
    if let Some(item) = class.iter().find(suits) {
        return item.clone();
    }
    let scaled = |price: Price| {
        ((cheapest * f64::from(price) / f64::from(class[0].reserve)).round() as Price).clamp(1, limits::PRICE)
    };
    let budgets = class[0].budgets.iter().copied().map(scaled).collect();
    Item { name: name.clone(), reserve: scaled(class[0].reserve), budgets, weight: 1 }
}

/// A round's number, and how many orders it had issued.
type Mark = (usize, u64);

#[derive(Default)]
struct Ordered {
    budgets: BTreeMap<Price, u64>,
    cheapest_deal: Option<Price>,
}

/// Is shown a ledger, entry by entry.
pub struct LedgerReader {
    probe: StatsProbe,
    items: BTreeMap<Text, Ordered>,
    orders: BTreeMap<usize, u64>,
    open_reviews: BTreeMap<usize, u64>,
    foreign_rounds: BTreeSet<usize>,
    shop_arrivals: BTreeMap<Text, Mark>,
    /// Each buyer's first order, and the time of its last.
    buyers: BTreeMap<Text, (Mark, Time)>,
    /// How often a buyer's next order came after so many seconds.
    gaps: BTreeMap<u64, u64>,
    has_new_addresses: bool,
    over_budget: BTreeMap<usize, u64>,
}

impl Default for LedgerReader {
    fn default() -> Self {
        LedgerReader {
            probe: StatsProbe::new(&[]),
            items: BTreeMap::new(),
            orders: BTreeMap::new(),
            open_reviews: BTreeMap::new(),
            foreign_rounds: BTreeSet::new(),
            shop_arrivals: BTreeMap::new(),
            buyers: BTreeMap::new(),
            gaps: BTreeMap::new(),
            has_new_addresses: false,
            over_budget: BTreeMap::new(),
        }
    }
}

impl LedgerReader {
    pub fn read(&mut self, market: &Market, entry: &Entry, effect: Effect) {
        let round = market.round();
        if let Event::Round(start) = &entry.event
            && start.rules.is_none()
            && Rules::of_class_round(round).is_none()
        {
            self.foreign_rounds.insert(round);
        }
        if self.foreign_rounds.contains(&round) {
            return;
        }
        self.probe.count(market, entry, effect);
        let issued = self.orders.entry(round).or_default();
        let mark = (round, *issued);
        match &entry.event {
            Event::Join(join) if join.role == Role::Shop => {
                self.has_new_addresses |= self.shop_arrivals.contains_key(&join.name);
                self.shop_arrivals.entry(join.name.clone()).or_insert(mark);
            }
            Event::Order(order) => {
                *issued += 1;
                *self.items.entry(order.item.clone()).or_default().budgets.entry(order.budget).or_default() += 1;
                if let Some((_, last)) = self.buyers.get(&order.buyer) {
                    *self.gaps.entry((entry.ts.millis_since(*last) + 500) / 1000).or_default() += 1;
                }
                self.buyers.entry(order.buyer.clone()).or_insert((mark, entry.ts)).1 = entry.ts;
            }
            Event::Review(_) => *self.open_reviews.entry(round).or_default() += 1,
            Event::Result(verdict) => {
                let (Some(receipt), Some(budget)) = (&verdict.receipt, effect.closed_budget()) else { return };
                if let Some(shop) = effect.shop
                    && receipt.price > budget
                {
                    *self.over_budget.entry(shop.0).or_default() += 1;
                }
                if let Some(item) = self.items.get_mut(&receipt.item)
                    && receipt.has_exact_price()
                    && receipt.price > 0
                {
                    item.cheapest_deal =
                        Some(item.cheapest_deal.map_or(receipt.price, |price| price.min(receipt.price)));
                }
            }
            _ => {}
        }
    }

    /// `known` is the catalog of the run that wrote the ledger, if that is at hand.
    pub fn finish(mut self, known: Option<Vec<Item>>) -> anyhow::Result<Source> {
        let mut notes: Vec<Message> = self.foreign_rounds.iter().copied().map(left_out).collect();
        let catalog = known.unwrap_or_else(|| self.catalog(&mut notes));
        self.probe.tally.catalog = catalog.clone();
        let played =
            self.probe.tally.rounds.iter().filter(|(number, round)| self.orders[number] > 0 && round.results > 0);
        let numbers: Vec<usize> = played.clone().map(|(number, _)| *number).collect();
        let rounds = played
            .map(|(number, round)| SourceRound { rules: round.rules, stats: self.probe.stats_of(*number, round) });
        let moment = |(round, issued): Mark| match numbers.binary_search(&round) {
            Ok(place) => place as f64 + issued as f64 / self.orders[&round] as f64,
            Err(next) => next as f64,
        };
        let timeline = Timeline {
            seconds_per_order: counted_quantile(&self.gaps, 0.5).unwrap_or(30).clamp(20, 600),
            orders: numbers.iter().map(|number| self.orders[number]).collect(),
            shop_arrivals: self.shop_arrivals.values().copied().map(moment).collect(),
            buyer_arrivals: self.buyers.values().map(|(first, _)| moment(*first)).collect(),
            has_new_addresses: self.has_new_addresses,
            open_reviews: numbers.iter().map(|number| self.open_reviews.get(number).copied().unwrap_or(0)).collect(),
            overchargers: self.over_budget.values().filter(|times| **times >= 3).count(),
        };
        Source { rounds: rounds.collect(), catalog, timeline: Some(timeline), notes }.checked()
    }

    fn catalog(&self, notes: &mut Vec<Message>) -> Vec<Item> {
        let class = class_items();
        let orders_of = |item: &Ordered| item.budgets.values().sum::<u64>();
        let mut catalog = Vec::new();
        for (name, ordered) in self.items.iter().filter(|(name, _)| is_valid_name(name)) {
            let budgets = budgets_of(&ordered.budgets);
            let as_in_class = class.iter().find(|item| item.name == *name && item.budgets == budgets);
            let Some(reserve) = as_in_class.map(|item| item.reserve).or(ordered.cheapest_deal) else { continue };
            if as_in_class.is_none() {
                notes.push(msg!(
                    "A ledger holds no reserves, so that of {name} is taken as its cheapest deal, {reserve}.",
                    "원장에는 하한가가 없으므로 {name}의 하한가는 가장 싼 거래가({reserve})로 잡았습니다."
                ));
            }
            catalog.push(Item { name: name.clone(), reserve, budgets, weight: orders_of(ordered) as u32 });
        }
        let weights: Vec<u64> = catalog.iter().map(|item| item.weight.into()).collect();
        let are_even = is_even(&weights);
        let total: u64 = weights.iter().sum();
        for item in &mut catalog {
            item.weight = if are_even { 1 } else { (100 * u64::from(item.weight)).div_ceil(total) as u32 };
        }
        catalog.sort_by_key(|item| item.reserve);
        catalog
    }
}

/// Whether these counts differ by no more than chance would make them.
fn is_even(counts: &[u64]) -> bool {
    let mean = counts.iter().sum::<u64>() as f64 / counts.len() as f64;
    counts.iter().all(|count| (*count as f64 - mean).abs() <= 3.5 * mean.sqrt())
}

/// A list from which each budget comes about as often as it was seen.
fn budgets_of(seen: &BTreeMap<Price, u64>) -> Vec<Price> {
    let budgets: Vec<Price> = if seen.len() as u64 <= MOST_BUDGETS && is_even(&Vec::from_iter(seen.values().copied())) {
        seen.keys().copied().collect()
    } else {
        (0..MOST_BUDGETS).filter_map(|step| counted_quantile(seen, (step as f64 + 0.5) / MOST_BUDGETS as f64)).collect()
    };
    budgets.into_iter().map(|budget| budget.clamp(1, limits::PRICE)).collect()
}
