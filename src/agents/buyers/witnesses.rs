//! Textbook models that judge the raters too. They need the full view.

use std::collections::BTreeMap;

use super::{Choosing, Explorer, Exploring};
use crate::agents::trust::{Evidence, eigentrust, travos, whitby};
use crate::agents::{PerShop, Setup};
use crate::domain::{BuyerId, Order, ShopId, Stars};
use crate::haggle::{Choice, Listing, Outcome};
use crate::schema::parameters;

parameters! {
    pub struct WhitbyParams {
        quantile: f64 [0, 0.5],
            "a rater is dropped when the pool lies in this tail of its Beta",
            "전체 점수가 평가자의 베타 분포에서 이만큼의 꼬리에 들면 그 평가자를 뺍니다";
    }
    and exploring: Exploring;
}

parameters! {
    pub struct EigenTrustParams {
        restart: f64 [0.1, 1],
            "the share of trust that returns to itself at each step",
            "단계마다 자기에게 돌아오는 신뢰의 비율";
    }
    and exploring: Exploring;
}

pub enum Model {
    Whitby {
        quantile: f64,
    },
    /// For each witness and bin, what this buyer found after such a report.
    Travos {
        followed: BTreeMap<(BuyerId, usize), Evidence>,
    },
    /// Shops rate nobody, so trust flows from a buyer to the shops that it liked, and from a shop back to the
    /// buyers who liked it. The buyer itself is the only pre-trusted node.
    EigenTrust {
        restart: f64,
    },
}

#[derive(Default)]
struct Testimony {
    by_rater: BTreeMap<BuyerId, Evidence>,
    own: Evidence,
    read: u64,
    score: f64,
}

pub struct Witnesses {
    model: Model,
    explorer: Explorer,
    shops: PerShop<Testimony>,
    round: usize,
    /// How many reviews the listed shops had when they were last scored, and which shops those were.
    scored: (u64, Vec<ShopId>),
}

/// These models cost far more than reading a review. Scoring again only when the reviews have grown by a
/// twentieth, or by this many, keeps a long history affordable.
const MOST_UNSCORED_REVIEWS: u64 = 500;

impl Witnesses {
    pub fn new(model: Model, exploring: Exploring, setup: &Setup) -> Self {
        Witnesses {
            model,
            explorer: Explorer::new(exploring, setup),
            shops: PerShop::default(),
            round: 0,
            scored: (0, Vec::new()),
        }
    }

    fn read(&mut self, shop: &Listing) {
        let testimony = self.shops.at(shop.id);
        let record = &shop.reputation;
        for review in record.since(testimony.read) {
            if let Some(author) = record.detailed(review).and_then(|details| details.author_id) {
                let said = testimony.by_rater.entry(author).or_default();
                *said = *said + Evidence::of(review.stars);
            }
        }
        testimony.read = record.posted;
    }

    fn rescore(&mut self, shops: &[Listing]) {
        shops.iter().for_each(|shop| self.read(shop));
        let scores: Vec<f64> = match &self.model {
            Model::Whitby { quantile } => {
                let raters = |shop: &Listing| Vec::from_iter(self.shops.at(shop.id).by_rater.values().copied());
                shops.iter().map(raters).map(|raters| whitby::filtered(&raters, *quantile).mean()).collect()
            }
            Model::Travos { followed } => {
                shops.iter().map(|shop| travos_trust(self.shops.at(shop.id), followed)).collect()
            }
            Model::EigenTrust { restart } => eigen_trust(&mut self.shops, shops, *restart),
        };
        shops.iter().zip(scores).for_each(|(shop, score)| self.shops.at(shop.id).score = score);
    }
}

fn travos_trust(testimony: &Testimony, followed: &BTreeMap<(BuyerId, usize), Evidence>) -> f64 {
    if travos::is_confident(testimony.own) {
        return testimony.own.mean();
    }
    let discounted = testimony.by_rater.iter().map(|(witness, report)| {
        let bin = travos::bin_of(*report);
        travos::discounted(*report, travos::accuracy(bin, followed.get(&(*witness, bin)).copied().unwrap_or_default()))
    });
    (testimony.own + discounted.sum()).mean()
}

/// The nodes are the shops, then the buyer itself, then the raters.
fn eigen_trust(testimonies: &mut PerShop<Testimony>, shops: &[Listing], restart: f64) -> Vec<f64> {
    let me = shops.len();
    let mut edges = Vec::new();
    for (node, shop) in shops.iter().enumerate() {
        let testimony = testimonies.at(shop.id);
        let raters = testimony.by_rater.iter().map(|(rater, said)| (me + 1 + rater.0, *said));
        for (rater, said) in raters.chain([(me, testimony.own)]).filter(|(_, said)| said.good > said.bad) {
            edges.extend([(rater, node, said.good - said.bad), (node, rater, said.good - said.bad)]);
        }
    }
    let mut pretrusted = vec![0.0; edges.iter().map(|edge| edge.0).fold(me, usize::max) + 1];
    pretrusted[me] = 1.0;
    eigentrust::global_trust(&edges, &pretrusted, restart)
}

impl Choosing for Witnesses {
    fn choose(&mut self, order: &Order, shops: &[Listing]) -> Choice {
        // A new round may show other reviews.
        if std::mem::replace(&mut self.round, order.round) != order.round {
            for shop in std::mem::take(&mut self.scored).1 {
                *self.shops.at(shop) = Testimony { own: self.shops.at(shop).own, ..Testimony::default() };
            }
        }
        let reviews = shops.iter().map(|shop| shop.reputation.posted).sum::<u64>();
        let ids = shops.iter().map(|shop| shop.id);
        let (then, listed) = &self.scored;
        if reviews > then + (then / 20).min(MOST_UNSCORED_REVIEWS) || !ids.clone().eq(listed.iter().copied()) {
            self.rescore(shops);
            self.scored = (reviews, ids.collect());
        }
        let scores = shops.iter().map(|shop| self.shops.at(shop.id).score);
        self.explorer.wander(shops).unwrap_or_else(|| Choice::best(scores, "most trusted, once the raters are weighed"))
    }

    fn learn(&mut self, _order: &Order, outcome: &Outcome, stars: Stars) {
        let testimony = self.shops.at(outcome.shop.id);
        let found = Evidence::of(stars);
        testimony.own = testimony.own + found;
        if let Model::Travos { followed } = &mut self.model {
            for (witness, report) in &testimony.by_rater {
                let after = followed.entry((*witness, travos::bin_of(*report))).or_default();
                *after = *after + found;
            }
        }
    }
}
