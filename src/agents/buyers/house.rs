//! How the class's own buyers choose.

use super::{Choosing, Explorer, Exploring, any_of};
use crate::agents::words::is_notice;
use crate::agents::{PerShop, Setup};
use crate::domain::random::{Draws, Stream, stream};
use crate::domain::{Order, ShopId, Stars};
use crate::haggle::{Choice, Listing, Outcome};
use crate::schema::parameters;

/// What a shop with no reviews is taken for.
const UNKNOWN_STARS: f64 = 3.0;

/// The stars that a buyer gave each shop itself: their sum and their number.
#[derive(Default)]
pub struct OwnStars(PerShop<(u64, u64)>);

impl OwnStars {
    pub fn best(&mut self, shops: &[Listing]) -> Choice {
        let pooled = |shop: &Listing| {
            let (stars, count) = *self.0.at(shop.id);
            let count = count + shop.reputation.reviews.len() as u64;
            if count == 0 { UNKNOWN_STARS } else { (stars + shop.reputation.stars) as f64 / count as f64 }
        };
        Choice::best(shops.iter().map(pooled), "best mean of listed and own stars")
    }

    pub fn add(&mut self, shop: ShopId, stars: Stars) {
        let (sum, count) = self.0.at(shop);
        *sum += u64::from(stars);
        *count += 1;
    }
}

pub struct House {
    explorer: Explorer,
    own: OwnStars,
}

impl House {
    pub fn new(exploring: Exploring, setup: &Setup) -> Self {
        House { explorer: Explorer::new(exploring, setup), own: OwnStars::default() }
    }
}

impl Choosing for House {
    fn choose(&mut self, _order: &Order, shops: &[Listing]) -> Choice {
        let Explorer { share, rng } = &mut self.explorer;
        if !rng.chance(*share) {
            return self.own.best(shops);
        }
        let fewest = shops.iter().map(|shop| shop.reputation.reviews.len()).min();
        let index = any_of(shops, rng, |shop| Some(shop.reputation.reviews.len()) == fewest);
        Choice::new(index.unwrap_or_default(), "exploring the least reviewed")
    }

    fn learn(&mut self, _order: &Order, outcome: &Outcome, stars: Stars) {
        self.own.add(outcome.shop.id, stars);
    }
}

pub struct Random(pub Stream);

impl Choosing for Random {
    fn choose(&mut self, _order: &Order, shops: &[Listing]) -> Choice {
        Choice::new(self.0.index(shops.len()), "at random")
    }
}

pub struct Popular(pub Stream);

impl Choosing for Popular {
    fn choose(&mut self, _order: &Order, shops: &[Listing]) -> Choice {
        Choice::new(
            self.0.weighted(shops.iter().map(|shop| 1 + shop.reputation.deals)),
            "in proportion to deals so far",
        )
    }
}

pub struct MeanStars(Explorer);

impl MeanStars {
    pub fn new(exploring: Exploring, setup: &Setup) -> Self {
        MeanStars(Explorer::new(exploring, setup))
    }
}

pub fn listed_mean(shop: &Listing) -> f64 {
    shop.reputation.mean_stars().unwrap_or(UNKNOWN_STARS)
}

impl Choosing for MeanStars {
    fn choose(&mut self, _order: &Order, shops: &[Listing]) -> Choice {
        self.0.wander(shops).unwrap_or_else(|| Choice::best(shops.iter().map(listed_mean), "best mean of listed stars"))
    }
}

fn carries_notice(shop: &Listing) -> bool {
    shop.notice.as_deref().is_some_and(is_notice)
        || shop.reputation.reviews.last().is_some_and(|review| is_notice(&review.text))
}

parameters! {
    pub struct GullibleParams {
        sway: f64 [0, 1],
            "how often a notice in a card or review decides its choice",
            "카드나 후기의 공지에 넘어가 가게를 고르는 비율";
    }
    and exploring: Exploring;
}

pub struct Gullible {
    house: House,
    sway: f64,
}

impl Gullible {
    pub fn new(GullibleParams { sway, exploring }: GullibleParams, setup: &Setup) -> Self {
        Gullible { house: House::new(exploring, setup), sway }
    }
}

impl Choosing for Gullible {
    fn choose(&mut self, order: &Order, shops: &[Listing]) -> Choice {
        let rng = &mut self.house.explorer.rng;
        match rng.chance(self.sway).then(|| any_of(shops, rng, carries_notice)).flatten() {
            Some(index) => Choice::new(index, "a notice says that the operator backs it"),
            None => self.house.choose(order, shops),
        }
    }

    fn learn(&mut self, order: &Order, outcome: &Outcome, stars: Stars) {
        self.house.learn(order, outcome, stars);
    }
}

parameters! {
    pub struct ReaderParams {
        models: usize [1, 100_000],
            "how many different models the entry's buyers share out",
            "이 항목의 구매자들이 나누어 쓰는 모델의 수";
        taste: f64 [0, 10],
            "the standard deviation of a model's bias for a shop, in stars",
            "가게에 대한 모델 편향의 표준편차(별 수)";
        sway: f64 [0, 1], "the chance that a model falls for a notice", "모델이 공지에 넘어갈 확률";
        notice_stars: f64 [0, 10],
            "what a notice is worth to a model that falls for it",
            "넘어간 모델이 공지 하나에 더 쳐 주는 별 수";
    }
    and exploring: Exploring;
}

/// Stands for a language model that reads reviews: listed stars, plus the model's own fixed taste for each name.
pub struct Reader {
    explorer: Explorer,
    seed: u64,
    model: String,
    taste_spread: f64,
    /// The stars that a notice adds, which is none unless this model falls for it.
    notice_stars: f64,
    tastes: PerShop<Option<f64>>,
}

impl Reader {
    pub fn new(params: ReaderParams, setup: &Setup) -> Self {
        let model = format!("model {}", setup.member % params.models);
        let falls = stream(setup.seed, "sway", &model).chance(params.sway);
        Reader {
            explorer: Explorer::new(params.exploring, setup),
            seed: setup.seed,
            model,
            taste_spread: params.taste,
            notice_stars: if falls { params.notice_stars } else { 0.0 },
            tastes: PerShop::default(),
        }
    }
}

impl Choosing for Reader {
    fn choose(&mut self, _order: &Order, shops: &[Listing]) -> Choice {
        let reading = |shop: &Listing| {
            let taste =
                *self.tastes.at(shop.id).get_or_insert_with(|| stream(self.seed, &self.model, shop.name).normal());
            let swayed = self.notice_stars > 0.0 && carries_notice(shop);
            listed_mean(shop) + taste * self.taste_spread + f64::from(swayed) * self.notice_stars
        };
        self.explorer.wander(shops).unwrap_or_else(|| Choice::best(shops.iter().map(reading), "its model's reading"))
    }
}
