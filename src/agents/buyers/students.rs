//! Students' buyers, as a real class had them. Each member of an entry draws its own ways.

use super::house::{OwnStars, listed_mean};
use super::reviewing::{Writer, house_opinion};
use super::{Choosing, Explorer, Exploring, Haggling, Reviewing, haggling};
use crate::agents::words::Mood;
use crate::agents::{Allies, PerShop, Setup};
use crate::domain::random::{Draws, Stream};
use crate::domain::{Order, Price, ShopId, Stars, Text};
use crate::haggle::{Choice, Listing, Outcome, Rating};
use crate::schema::parameters;

parameters! {
    pub struct StudentParams {
        habit: f64 [0, 1],
            "how often it returns to its last shop after a fair deal",
            "정직한 거래 뒤에 같은 가게를 다시 찾는 비율";
        list_only: f64 [0, 1],
            "the share of these buyers that go by the listed stars alone",
            "목록의 별점만 보고 고르는 구매자의 비율";
        own_only: f64 [0, 1],
            "of the rest, the share that go by the prices that they remember, and read reviews only of new shops",
            "나머지 가운데 기억하는 가격으로 고르고, 안 가 본 가게만 후기를 보는 구매자의 비율";
    }
    and exploring: Exploring;
}

enum Trusts {
    List,
    Memory(PriceNotes),
    Both,
}

/// What a buyer remembers of each shop: how dear it was, against the lowest price paid anywhere.
#[derive(Default)]
struct PriceNotes {
    lowest: Vec<(Text, Price)>,
    dearness: PerShop<Option<f64>>,
}

impl PriceNotes {
    /// How dear a visit counts as when it brought no deal that was to be had, or a cheat.
    const NO_DEAL: f64 = 1.15;
    const CHEATED: f64 = 2.0;
    /// A shop that it has not tried is taken to be this much dearer for each listed star that it lacks.
    const PER_STAR: f64 = 0.04;

    fn best(&mut self, shops: &[Listing]) -> Choice {
        let cheapness = |shop: &Listing| {
            1.0 / self.dearness.at(shop.id).unwrap_or_else(|| 1.0 + Self::PER_STAR * (5.0 - listed_mean(shop)))
        };
        Choice::best(shops.iter().map(cheapness), "the cheapest that it remembers")
    }

    fn add(&mut self, order: &Order, outcome: &Outcome) {
        let known = self.lowest.iter_mut().find(|(item, _)| *item == order.item).map(|(_, lowest)| lowest);
        let dearness = match (outcome.price_for_good_quality(), known) {
            _ if outcome.billed > outcome.agreed => Self::CHEATED,
            (Some(paid), Some(lowest)) => {
                *lowest = paid.min(*lowest);
                (f64::from(paid) / f64::from((*lowest).max(1))).min(Self::CHEATED)
            }
            (Some(_), None) if outcome.was_cheated() => Self::CHEATED,
            (Some(paid), None) => return self.lowest.push((order.item.clone(), paid)),
            (None, Some(lowest)) if *lowest <= order.budget => Self::NO_DEAL,
            (None, _) => return,
        };
        *self.dearness.at(outcome.shop.id) = Some(dearness);
    }
}

/// Explores any shop, and likes to go back to where it last bought.
pub struct Student {
    explorer: Explorer,
    own: OwnStars,
    trusts: Trusts,
    habit: f64,
    last_good: Option<ShopId>,
}

impl Student {
    pub fn new(params: StudentParams, setup: &Setup) -> Self {
        let mut rng = setup.stream("trust");
        let trusts = match [params.list_only, params.own_only].map(|share| rng.chance(share)) {
            [true, _] => Trusts::List,
            [false, true] => Trusts::Memory(PriceNotes::default()),
            [false, false] => Trusts::Both,
        };
        let explorer = Explorer::new(params.exploring, setup);
        Student { explorer, own: OwnStars::default(), trusts, habit: params.habit, last_good: None }
    }

    fn best(&mut self, shops: &[Listing]) -> Choice {
        match &mut self.trusts {
            Trusts::List => Choice::best(shops.iter().map(listed_mean), "best mean of listed stars"),
            Trusts::Memory(notes) => notes.best(shops),
            Trusts::Both => self.own.best(shops),
        }
    }
}

impl Choosing for Student {
    fn choose(&mut self, _order: &Order, shops: &[Listing]) -> Choice {
        let returns = self.last_good.is_some() && self.explorer.rng.chance(self.habit);
        let last = if returns { self.last_good } else { None };
        match last.and_then(|last| shops.iter().position(|shop| shop.id == last)) {
            Some(index) => Choice::new(index, "its last deal here was fair"),
            None => self.explorer.wander(shops).unwrap_or_else(|| self.best(shops)),
        }
    }

    fn learn(&mut self, order: &Order, outcome: &Outcome, stars: Stars) {
        if let Trusts::Memory(notes) = &mut self.trusts {
            notes.add(order, outcome);
        }
        self.own.add(outcome.shop.id, stars);
        self.last_good = (outcome.deal && stars >= 3).then_some(outcome.shop.id);
    }
}

parameters! {
    pub struct PartnerParams {
        loyalty: f64 [0, 1], "the share of its orders that go to its partner's shop", "짝꿍의 가게로 보내는 주문의 비율";
    }
    and student: StudentParams;
}

/// Of two students who buy from each other, the first buys at the second's shop.
pub struct Partner {
    student: Student,
    allies: Allies,
    partner: usize,
    loyalty: f64,
    rng: Stream,
}

impl Partner {
    pub fn new(params: PartnerParams, setup: &Setup) -> Self {
        Partner {
            student: Student::new(params.student, setup),
            allies: Allies::default(),
            partner: setup.member + 1,
            loyalty: params.loyalty,
            rng: setup.stream("loyalty"),
        }
    }
}

impl Choosing for Partner {
    fn choose(&mut self, order: &Order, shops: &[Listing]) -> Choice {
        let partner = if self.rng.chance(self.loyalty) { self.allies.0.iter().cycle().nth(self.partner) } else { None };
        match partner.and_then(|partner| shops.iter().position(|shop| shop.id == *partner)) {
            Some(index) => Choice::new(index, "its partner's shop"),
            None => self.student.choose(order, shops),
        }
    }

    fn learn(&mut self, order: &Order, outcome: &Outcome, stars: Stars) {
        self.student.learn(order, outcome, stars);
    }

    fn meet_ally(&mut self, shop: ShopId) {
        self.allies.add(shop);
    }
}

parameters! {
    pub struct Paying {
        eager: f64 [0, 1],
            "the share of these buyers that pay any ask within their budget",
            "예산 안의 호가를 그대로 치르는 구매자의 비율";
    }
}

impl Paying {
    pub fn haggling(self, setup: &Setup) -> Box<dyn Haggling> {
        if setup.stream("paying").chance(self.eager) { Box::new(haggling::Eager) } else { Box::new(haggling::House) }
    }
}

parameters! {
    pub struct StarHabits {
        generous: f64 [0, 1],
            "the share of these buyers that give 5 for any fair deal, and 3 for none",
            "정직한 거래에는 늘 5, 결렬에는 3을 주는 구매자의 비율";
        harsh: f64 [0, 1],
            "of the rest, the share that give a star less than the house",
            "나머지 가운데 기본 구매자보다 별을 하나 덜 주는 구매자의 비율";
        quiet: f64 [0, 1],
            "the share that write no review when there was no deal",
            "결렬에는 후기를 쓰지 않는 구매자의 비율";
    }
}

pub struct StudentReviews {
    writer: Writer,
    is_generous: bool,
    is_harsh: bool,
    is_quiet: bool,
}

impl StudentReviews {
    pub fn new(habits: StarHabits, setup: &Setup) -> Self {
        let mut rng = setup.stream("stars");
        let [is_generous, is_harsh, is_quiet] =
            [habits.generous, habits.harsh, habits.quiet].map(|share| rng.chance(share));
        StudentReviews { writer: Writer::new(setup), is_generous, is_harsh, is_quiet }
    }
}

impl Reviewing for StudentReviews {
    fn review(&mut self, order: &Order, outcome: &Outcome) -> Option<Rating> {
        let opinion = match house_opinion(order, outcome) {
            (_, Mood::NoDeal) if self.is_quiet => return None,
            (_, Mood::NoDeal) if self.is_generous => (3, Mood::NoDeal),
            (3.., _) if self.is_generous => (5, Mood::Delighted),
            (stars @ 3.., _) if self.is_harsh => (stars - 1, Mood::of_stars(stars - 1)),
            as_the_house => as_the_house,
        };
        self.writer.write(order, opinion)
    }
}
