//! The figures by which a simulated class is compared with a real one. Both come through the same code.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::domain::{Item, ShopId, Text};
use crate::engine::{Observer, Truth};
use crate::lab::batch::Probe;
use crate::lang::{Message, msg};
use crate::market::{Effect, Entry, Event, Market, Reviews, Rules};
use crate::metrics::{Measure, RoundTally, Tally, Total, Unit, quantile, ratio};

pub const TOP_SHARES: usize = 5;
/// Fewer deals than this give no mean price worth fitting to.
const FEWEST_DEALS: u64 = 5;

/// One round, as `/api/stats` has it. A source may list only its top shops.
#[derive(Clone, Default, Deserialize)]
pub struct RoundStats {
    pub results: u64,
    pub deals: u64,
    pub walkaways: u64,
    pub items: BTreeMap<Text, ItemStats>,
    pub shops: Vec<ShopStats>,
    /// The server's reply has neither of these two shares of the deals, but a person may add them.
    #[serde(rename = "repeat_rate")]
    repeats: Option<f64>,
    at_reserve: Option<f64>,
}

#[derive(Clone, Deserialize)]
pub struct ItemStats {
    pub mean: f64,
    pub n: Option<u64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct ShopStats {
    pub shop: Text,
    pub deals: u64,
    pub visits: u64,
    pub receipts: u64,
    pub receipts_with_order: u64,
    pub reviews: u64,
    stars: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Figure {
    WalkawayRate,
    /// Of all results, the receipts that did not count.
    Rejected,
    Price(Text),
    /// Of the shop in this place, from 0.
    Share(usize),
    /// The standard deviation of the shops' visits, over their mean.
    VisitSpread,
    Stars,
    /// Deals at the shop of the buyer's last deal.
    Repeats,
    /// Of the shop that this percentage of the visited ones lie under.
    Visits(u8),
    Hhi,
    Sellers,
    AtReserve,
    PriceSpread(Text),
}

impl Figure {
    /// Those that say something of a round under these rules.
    pub fn all(rules: &Rules, catalog: &[Item]) -> Vec<Figure> {
        let mut figures = vec![Figure::WalkawayRate];
        figures.extend(rules.verified_only.then_some(Figure::Rejected));
        figures.extend(catalog.iter().map(|item| Figure::Price(item.name.clone())));
        figures.extend((0..TOP_SHARES).map(Figure::Share));
        figures.extend([Figure::VisitSpread, Figure::Repeats]);
        figures.extend((rules.reviews != Reviews::None).then_some(Figure::Stars));
        figures.extend([100, 75, 50, 25, 0].map(Figure::Visits));
        figures.extend([Figure::Hhi, Figure::Sellers, Figure::AtReserve]);
        figures.extend(catalog.iter().map(|item| Figure::PriceSpread(item.name.clone())));
        figures
    }

    /// How far from the `real` value counts as one unit of miss: about as much as two classes differ by chance. None for
    /// a figure that the fit does not look at.
    pub fn tolerance(&self, real: f64, rules: &Rules) -> Option<f64> {
        match self {
            Figure::WalkawayRate => Some(0.02),
            Figure::Rejected => Some(0.01),
            Figure::Price(_) => Some(0.01 * real.max(1.0)),
            Figure::Share(_) => Some((0.1 * real).max(0.005)),
            Figure::VisitSpread if !rules.choice => Some(0.03),
            // What a middling shop gets is what tells how much buyers explore.
            Figure::Visits(50) if rules.choice => Some((0.15 * real).max(2.0)),
            Figure::Stars => Some(0.1),
            Figure::Repeats if rules.choice => Some(0.05),
            _ => None,
        }
    }

    /// As `summary.json` names it.
    pub fn key(&self) -> String {
        match self {
            Figure::WalkawayRate => "walkaway_rate".into(),
            Figure::Rejected => "rejected_rate".into(),
            Figure::Price(item) => format!("price_{item}"),
            Figure::Share(place) => format!("top_share_{}", place + 1),
            Figure::VisitSpread => "visit_spread".into(),
            Figure::Stars => "stars".into(),
            Figure::Repeats => "repeat_rate".into(),
            Figure::Visits(percent) => format!("visits_p{percent}"),
            Figure::Hhi => "hhi".into(),
            Figure::Sellers => "shops_that_sold".into(),
            Figure::AtReserve => "at_reserve".into(),
            Figure::PriceSpread(item) => format!("spread_{item}"),
        }
    }

    pub fn label(&self) -> Message {
        match self {
            Figure::WalkawayRate => Message::of(Measure::WalkawayRate.label()),
            Figure::Rejected => msg!("Rejected receipts, of all results", "결과 가운데 인정되지 않은 영수증"),
            Figure::Price(item) => msg!("Mean {item}", "{item} 평균가"),
            Figure::Share(place) => msg!("Share of shop no. {}", "{}위 가게의 점유율", place + 1),
            Figure::VisitSpread => msg!("Spread of visits (deviation over mean)", "방문 수의 퍼짐(표준편차 ÷ 평균)"),
            Figure::Stars => msg!("Mean stars", "평균 별점"),
            Figure::Repeats => msg!("Deals at the buyer's previous shop", "직전과 같은 가게에서 한 거래"),
            Figure::Visits(100) => msg!("Most visits to a shop", "가장 많은 방문 수"),
            Figure::Visits(0) => msg!("Fewest visits to a shop", "가장 적은 방문 수"),
            Figure::Visits(percent) => {
                msg!("Visits that {percent}% of shops lie under", "방문 수의 하위 {percent}% 지점")
            }
            Figure::Hhi => Message::of(Measure::Hhi.label()),
            Figure::Sellers => msg!("Shops with a counted deal", "인정된 거래가 있는 가게"),
            Figure::AtReserve => msg!("Deals at the reserve", "하한가에 이루어진 거래"),
            Figure::PriceSpread(item) => msg!("Dearest less cheapest {item}", "{item} 최고가와 최저가의 차이"),
        }
    }

    pub fn unit(&self) -> Unit {
        use Figure::*;
        if matches!(self, WalkawayRate | Rejected | Share(_) | Repeats | AtReserve) {
            Unit::Percent
        } else {
            Unit::Number
        }
    }
}

impl RoundStats {
    /// Whether it lists every shop that sold.
    pub fn is_whole(&self) -> bool {
        self.shops.iter().map(|shop| shop.deals).fold(0, u64::saturating_add) >= self.deals
    }

    /// Of the shops that had any, from the fewest up.
    fn visits(&self) -> Vec<f64> {
        let mut visits: Vec<f64> =
            self.shops.iter().map(|shop| shop.visits as f64).filter(|visits| *visits > 0.0).collect();
        visits.sort_by(f64::total_cmp);
        visits
    }

    pub fn value(&self, figure: &Figure) -> Option<f64> {
        let share = |shop: &ShopStats| ratio(shop.deals, self.deals);
        match figure {
            Figure::WalkawayRate => ratio(self.walkaways, self.results),
            Figure::Rejected => ratio(self.results.checked_sub(self.deals)?.checked_sub(self.walkaways)?, self.results),
            Figure::Price(item) => self
                .items
                .get(item)
                .filter(|prices| prices.n.is_none_or(|n| n >= FEWEST_DEALS))
                .map(|prices| prices.mean),
            Figure::PriceSpread(item) => self.items.get(item).and_then(|prices| Some(prices.max? - prices.min?)),
            Figure::Share(place) => {
                let mut shares: Vec<f64> = self.shops.iter().filter_map(share).collect();
                shares.sort_by(|a, b| b.total_cmp(a));
                shares.get(*place).copied()
            }
            Figure::Repeats => self.repeats,
            Figure::AtReserve => self.at_reserve,
            _ if !self.is_whole() => None,
            Figure::VisitSpread => {
                let visits = self.visits();
                let mean = visits.iter().sum::<f64>() / visits.len() as f64;
                let squares: f64 = visits.iter().map(|visits| (visits - mean) * (visits - mean)).sum();
                (visits.len() > 1).then(|| (squares / visits.len() as f64).sqrt() / mean)
            }
            Figure::Visits(percent) => quantile(&self.visits(), f64::from(*percent) / 100.0),
            Figure::Stars => {
                let rated = self.shops.iter().filter_map(|shop| Some((shop.stars?, shop.reviews as f64)));
                let reviews: f64 = rated.clone().map(|(_, reviews)| reviews).sum();
                (reviews > 0.0).then(|| rated.map(|(stars, reviews)| stars * reviews).sum::<f64>() / reviews)
            }
            Figure::Hhi => self.shops.iter().map(|shop| share(shop).map(|share| share * share)).sum(),
            Figure::Sellers => Some(self.shops.iter().filter(|shop| shop.deals > 0).count() as f64),
        }
    }
}

/// Counts a ledger, real or simulated.
pub struct StatsProbe {
    pub tally: Tally,
    /// By buyer, the shop of its last counted deal.
    last_shops: Vec<Option<ShopId>>,
    repeats: BTreeMap<usize, Total>,
}

impl StatsProbe {
    pub fn new(catalog: &[Item]) -> Self {
        StatsProbe { tally: Tally::new(catalog), last_shops: Vec::new(), repeats: BTreeMap::new() }
    }

    #[inline]
    pub fn count(&mut self, market: &Market, entry: &Entry, effect: Effect) {
        self.tally.record(market, entry, effect);
        if let (Event::Result(_), Some(buyer)) = (&entry.event, effect.buyer)
            && effect.counted
            && effect.order.is_some()
        {
            if self.last_shops.len() <= buyer.0 {
                self.last_shops.resize(buyer.0 + 1, None);
            }
            let last = std::mem::replace(&mut self.last_shops[buyer.0], effect.shop);
            self.repeats.entry(market.round()).or_default().add(last.map(|_| (last == effect.shop).into()));
        }
    }

    pub fn stats_of(&self, number: usize, round: &RoundTally) -> RoundStats {
        let items = round.items.iter().map(|(item, prices)| {
            let [min, max] = [prices.min(), prices.max()].map(|price| Some(price.into()));
            (item.clone(), ItemStats { mean: prices.mean(), n: Some(prices.n), min, max })
        });
        let shops = self.tally.shops.iter().zip(&round.shops).map(|(row, counts)| ShopStats {
            shop: row.name.clone(),
            deals: counts.deals,
            visits: counts.visits,
            receipts: counts.receipts,
            receipts_with_order: counts.receipts_with_order,
            reviews: counts.reviews,
            stars: counts.mean_stars(),
        });
        let at_reserve = round.items.iter().filter_map(|(item, prices)| prices.counts.get(&self.tally.reserve(item)?));
        RoundStats {
            results: round.results,
            deals: round.deals,
            walkaways: round.walkaways,
            items: items.collect(),
            shops: shops.collect(),
            repeats: self.repeats.get(&number).and_then(Total::mean),
            at_reserve: ratio(at_reserve.sum(), round.deals),
        }
    }
}

impl Observer for StatsProbe {
    #[inline]
    fn record(&mut self, market: &Market, entry: Entry, effect: Effect, _truth: Truth) {
        self.count(market, &entry, effect);
    }
}

impl Probe for StatsProbe {
    type Figures = Vec<RoundStats>;

    fn figures(self) -> Vec<RoundStats> {
        self.tally.rounds.iter().map(|(number, round)| self.stats_of(*number, round)).collect()
    }
}
