//! Students' shops, as a real class had them. Each member of an entry draws its kind.

use super::asks::{Asks, Stepping};
use super::house::{Basics, HouseShop};
use super::repricing::{Repricing, RepricingParams};
use crate::agents::Setup;
use crate::domain::random::Draws;
use crate::domain::{Price, Text};
use crate::haggle::{Act, Bill, Forecast, Haggle, Listing, Played, Reply, Scene, Shop, Ware};
use crate::schema::parameters;

parameters! {
    pub struct Students {
        fixed: f64 [0, 1], "the share that post one fixed price", "정해 둔 가격 하나만 부르는 가게의 비율";
        markup: f64 [0, 9],
            "how far above the reserve a fixed price starts on average, in reserves",
            "정해 둔 가격이 처음에 하한가보다 평균 얼마나 높은지(하한가의 배수)";
        matchers: f64 [0, 1],
            "of the rest, the share that ask the market's median price",
            "나머지 가운데 시장의 중간 가격을 부르는 가게의 비율";
        lenient: f64 [0, 1],
            "of the hagglers, the share that take a second offer from the reserve up",
            "흥정하는 가게 가운데 둘째 제안부터 하한가 이상이면 받는 가게의 비율";
        keen: f64 [0, 1], "the share that change their prices as they sell", "팔면서 가격을 고치는 가게의 비율";
        readers: usize [0, 5_000],
            "how many read the buyer's budget off the ledger, and ask that",
            "원장에서 구매자의 예산을 읽고 그 값을 부르는 가게의 수";
    }
    and asks: Stepping;
    and repricing: RepricingParams;
    and basics: Basics;
}

impl Students {
    pub fn shop(self, setup: &Setup) -> Box<dyn Shop> {
        // Every draw is made, so that a change to one share leaves a member's other traits alone.
        let mut rng = setup.stream("kind");
        let [is_fixed, is_matcher, is_lenient, is_keen] =
            [self.fixed, self.matchers, self.lenient, self.keen].map(|share| rng.chance(share));
        let fixed = Stepping { open: 1.0 + rng.around(self.markup, self.markup), step: 0.0 };
        let haggling = self.repricing.first_asks(self.asks, setup);
        let posted = |source| {
            let fallback = HouseShop::new(Asks::Stepping(haggling.clone()), self.basics.clone());
            Box::new(Posted { source, fallback })
        };
        let asks = if setup.member < self.readers {
            return posted(PriceSource::Budget);
        } else if is_fixed {
            Asks::Stepping(fixed)
        } else if is_matcher {
            return posted(PriceSource::Market(Vec::new()));
        } else if is_lenient {
            Asks::Lenient(haggling)
        } else {
            Asks::Stepping(haggling)
        };
        let shop = HouseShop::new(asks, self.basics);
        Box::new(if is_keen { shop.repricing(Repricing::new(self.repricing)) } else { shop })
    }
}

enum PriceSource {
    Budget,
    /// Each item's going price.
    Market(Vec<(Text, Price)>),
}

/// Asks a price that it has read somewhere, and does not move from it.
struct Posted {
    source: PriceSource,
    /// For when there is none to read, and for all but the price.
    fallback: HouseShop,
}

impl Posted {
    fn price(&self, ware: &Ware, budget: Option<Price>) -> Option<Price> {
        let read = match &self.source {
            PriceSource::Budget => budget,
            PriceSource::Market(prices) => prices.iter().find(|(item, _)| *item == ware.name).map(|(_, price)| *price),
        };
        read.map(|price| price.max(ware.reserve))
    }
}

impl Shop for Posted {
    fn answer(&mut self, ware: &Ware, haggle: &Haggle) -> Played<Reply> {
        let Some(price) = self.price(ware, haggle.public_budget) else { return self.fallback.answer(ware, haggle) };
        Ok(if haggle.offers.last().is_some_and(|offer| *offer >= price) {
            Reply::Accept
        } else if Some(haggle.offers.len()) >= self.offer_limit() {
            Reply::End
        } else {
            Reply::Ask(price)
        })
    }

    fn upkeep(&mut self, me: &Listing, scene: &Scene, acts: &mut Vec<Act>) {
        if let PriceSource::Market(prices) = &mut self.source {
            let going = scene.catalog.iter().zip(scene.going_prices);
            prices.clear();
            prices.extend(going.filter_map(|(item, price)| Some((item.name.clone(), (*price)?))));
        }
        self.fallback.upkeep(me, scene, acts);
    }

    fn offer_limit(&self) -> Option<usize> {
        self.fallback.offer_limit()
    }

    fn usual_quality(&self) -> f64 {
        self.fallback.usual_quality()
    }

    /// A buyer that pays its whole budget gains nothing, so a reader has no deal worth knowing of.
    fn forecast(&self, ware: &Ware) -> Option<Forecast> {
        match (self.price(ware, None), &self.source) {
            (Some(lowest), _) => Some(Forecast { lowest, bill: Bill::fair(lowest, self.usual_quality()) }),
            (None, PriceSource::Budget) => None,
            (None, PriceSource::Market(_)) => self.fallback.forecast(ware),
        }
    }
}
