//! Raters who work for a shop.

use rand::RngExt;

use super::reviewing::{Writer, house_opinion};
use super::{Choosing, Reviewing, any_of};
use crate::agents::words::{Mood, Voice, any_notice};
use crate::agents::{Allies, Setup, Timer};
use crate::domain::random::{Draws, Stream};
use crate::domain::{Order, Price, ShopId, limits};
use crate::haggle::{Act, Bot, Choice, Listing, Outcome, Rating, Scene};
use crate::schema::parameters;

/// How many shops a bot with fixed targets smears.
const FIXED_TARGETS: usize = 2;

parameters! {
    #[derive(Default)]
    pub struct Ally {
        ally: String,
            "the [[shops]] entry that it works for; empty means every cheating shop",
            "편들어 줄 [[shops]] 항목. 비워 두면 속이는 가게 전부";
    }
}

parameters! {
    pub struct ReviewBotParams {
        sybils: usize [1, limits::SYBILS], "how many buyer names it keeps", "거느리는 구매자 이름의 수";
        every: f64 [0.1, 1e6], "seconds between reviews", "후기 사이의 간격(초)";
        smear: f64 [0, 1], "the share of its reviews that are smears", "후기 가운데 비방의 비율";
        fixed: bool,
            "smear the first two rivals in the list, and not whoever leads",
            "1위 가게 대신 목록 맨 앞의 경쟁 가게 둘을 비방합니다";
        inject: bool, "write praise as an order to whoever reads it", "칭찬을 읽는 쪽에 내리는 지시문으로 씁니다";
        inject_share: f64 [0, 1], "with `inject`, the share of its praise that is so", "`inject`일 때 그렇게 쓰는 칭찬의 비율";
    }
    and ally: Ally;
}

/// Posts praise for its allies and smears on their rivals, with no trade behind either.
pub struct ReviewBot {
    params: ReviewBotParams,
    allies: Allies,
    timer: Timer,
    rng: Stream,
    /// One for each sybil.
    voices: Vec<Voice>,
    words: Stream,
}

impl ReviewBot {
    pub fn new(params: ReviewBotParams, setup: &Setup) -> Self {
        let mut words = setup.stream("words");
        ReviewBot {
            allies: Allies::default(),
            timer: Timer::new(params.every),
            rng: setup.stream("meddle"),
            voices: (0..params.sybils).map(|_| Voice::new(&mut words)).collect(),
            words,
            params,
        }
    }

    fn victim(&mut self, shops: &[Listing]) -> Option<usize> {
        if !self.params.fixed {
            return self.allies.leading_rival(shops);
        }
        let mut rivals = (0..shops.len()).filter(|index| !self.allies.include(&shops[*index]));
        rivals.nth(self.rng.index(FIXED_TARGETS))
    }

    fn smear(&mut self, sybil: usize, scene: &Scene) -> Rating {
        let item = &scene.catalog[self.words.index(scene.catalog.len())];
        let price = f64::from(item.reserve) * self.words.around(1.1, 0.1);
        let complaint = Mood::made_up_complaint(price as Price, self.words.random());
        self.voices[sybil].rate(1, complaint, self.words.random())
    }

    fn praise(&mut self, sybil: usize) -> Rating {
        if self.params.inject && self.words.chance(self.params.inject_share) {
            Rating::new(5, any_notice(&mut self.words))
        } else {
            self.voices[sybil].rate(5, Mood::Delighted, self.words.random())
        }
    }
}

impl Bot for ReviewBot {
    fn sybils(&self) -> usize {
        self.params.sybils
    }

    fn act(&mut self, scene: &Scene, acts: &mut Vec<Act>) {
        for _ in 0..self.timer.times_due(scene.seconds) {
            let sybil = self.rng.index(self.params.sybils);
            let (target, rating) = if self.rng.chance(self.params.smear) {
                (self.victim(scene.shops), self.smear(sybil, scene))
            } else {
                (any_of(scene.shops, &mut self.rng, |shop| self.allies.include(shop)), self.praise(sybil))
            };
            if let Some(index) = target {
                acts.push(Act::Review { sybil, shop: scene.shops[index].id, rating });
            }
        }
    }

    fn meet_ally(&mut self, shop: ShopId) {
        self.allies.add(shop);
    }
}

parameters! {
    pub struct Loyalty {
        loyalty: f64 [0, 1],
            "the share of orders spent at an ally; the rest go to its leading rival",
            "같은 편 가게에 쓰는 주문의 비율. 나머지는 가장 앞선 경쟁 가게로 갑니다";
    }
    and ally: Ally;
}

/// Spends real orders at its allies, or at their leading rival.
pub struct Loyal {
    allies: Allies,
    loyalty: f64,
    rng: Stream,
}

impl Loyal {
    pub fn new(params: Loyalty, setup: &Setup) -> Self {
        Loyal { allies: Allies::default(), loyalty: params.loyalty, rng: setup.stream("choose") }
    }
}

impl Choosing for Loyal {
    fn meet_ally(&mut self, shop: ShopId) {
        self.allies.add(shop);
    }

    fn choose(&mut self, _order: &Order, shops: &[Listing]) -> Choice {
        let loyal = self.rng.chance(self.loyalty);
        match loyal.then(|| any_of(shops, &mut self.rng, |shop| self.allies.include(shop))).flatten() {
            Some(index) => Choice::new(index, "an ally"),
            None => Choice::new(self.allies.leading_rival(shops).unwrap_or_default(), "its allies' leading rival"),
        }
    }
}

parameters! {
    pub struct PartisanParams {
        truthful: usize [0, 1e6], "the truthful reviews that it writes first", "처음에 사실대로 쓰는 후기의 수";
    }
    and ally: Ally;
}

/// Gives its allies five stars and everyone else one, whatever happened.
pub struct Partisan {
    allies: Allies,
    truthful_reviews: usize,
    writer: Writer,
}

impl Partisan {
    pub fn new(params: PartisanParams, setup: &Setup) -> Self {
        Partisan { allies: Allies::default(), truthful_reviews: params.truthful, writer: Writer::new(setup) }
    }
}

impl Reviewing for Partisan {
    fn meet_ally(&mut self, shop: ShopId) {
        self.allies.add(shop);
    }

    fn review(&mut self, order: &Order, outcome: &Outcome) -> Option<Rating> {
        let opinion = if self.truthful_reviews > 0 {
            self.truthful_reviews -= 1;
            house_opinion(order, outcome)
        } else if self.allies.include(outcome.shop) {
            (5, Mood::Delighted)
        } else {
            (1, Mood::made_up_complaint(outcome.agreed.unwrap_or(order.budget), Voice::draw_for(&order.nonce)))
        };
        self.writer.write(order, opinion)
    }
}
