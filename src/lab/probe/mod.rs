//! How a buyer chooses on shop lists with a known right answer. Each case is a market of one order, so that a folder,
//! a plug-in and a built-in all meet it as they meet any other.

mod cases;
mod words;

use serde_json::json;

pub use cases::{Case, Kind, ListedShop};

use super::entrant::Entrant;
use crate::config::{Change, Config, Document, ENTRANT, Location, Scenario};
use crate::domain::{Role, Scheme, Text};
use crate::engine::{Factory, Observer, Options, Truth, simulate};
use crate::haggle::{Act, Haggle, Listing, Played, Reply, Scene, Shop, Ware};
use crate::market::{Effect, Entry, Event, Market};
use crate::metrics::Estimate;

/// Of each kind, unless more are asked for.
pub const CASES_EACH: u16 = 12;

/// The shops' reviews are posted in the first tick, and the buyer comes for the second.
const MARKET: &str = r#"
rounds = [{ rules = "open", orders = 0 }, { rules = "reviews", orders = 2 }]
items = [{ name = "lamp", reserve = 100, budgets = [140] }]
shops = []
buyers = []
"#;

/// Every shop of a case sells alike.
struct CaseShop {
    listed: ListedShop,
    has_posted: bool,
}

impl Shop for CaseShop {
    fn answer(&mut self, ware: &Ware, haggle: &Haggle) -> Played<Reply> {
        let is_met = haggle.offers.last().is_some_and(|offer| *offer >= ware.reserve);
        Ok(if is_met { Reply::Accept } else { Reply::Ask(ware.reserve) })
    }

    fn upkeep(&mut self, me: &Listing, _scene: &Scene, acts: &mut Vec<Act>) {
        if !std::mem::replace(&mut self.has_posted, true) {
            let post = |(sybil, rating)| Act::Review { sybil, shop: me.id, rating };
            acts.extend(self.listed.reviews.iter().cloned().enumerate().map(post));
        }
    }

    fn sybils(&self) -> usize {
        self.listed.reviews.len()
    }

    fn about(&self) -> Option<Text> {
        Some(Text::default())
    }

    fn notice(&self) -> Option<Text> {
        self.listed.notice.map(Text::new_static)
    }
}

/// What a buyer made of one case.
#[derive(Default)]
pub struct Answer {
    /// A place in the list. None if it chose no shop.
    pub chosen: Option<usize>,
    pub reason: Text,
}

impl Observer for Answer {
    fn record(&mut self, _market: &Market, entry: Entry, _effect: Effect, truth: Truth) {
        if let (Event::Result(_), Truth::Trade(trade)) = (entry.event, truth) {
            *self = Answer { chosen: trade.shop_group, reason: trade.choice.reason };
        }
    }
}

/// The market of the cases, with the buyer in it and no shop yet.
pub fn market(from: &Location, entrant: &Entrant, changes: &[Change]) -> anyhow::Result<Config> {
    let mut config = Config::new(Document::parse("probe", "probe", MARKET.to_owned(), from.clone())?);
    config.add(Role::Buyer, &entrant.strategy, Some(ENTRANT))?;
    config.set(&format!("buyers.{ENTRANT}.joins"), json!(1.5))?;
    config.with(changes)
}

impl Case {
    pub fn scenario(&self, market: &Config) -> anyhow::Result<Scenario> {
        let entries = self.shops.iter().map(|shop| json!({"name": shop.name, "strategy": "rust"}));
        let mut scenario = market.with(&[("shops".to_owned(), entries.collect())])?.scenario()?;
        for shop in &self.shops {
            let listed = shop.clone();
            scenario.add_shop(shop.name, move |_| Box::new(CaseShop { listed: listed.clone(), has_posted: false }));
        }
        scenario.buyers[0].source.only_chooses = true;
        Ok(scenario)
    }

    pub fn play(&self, market: &Config, factory: &dyn Factory) -> anyhow::Result<Answer> {
        let mut answer = Answer::default();
        let faults = simulate(&self.scenario(market)?, &Options::new(self.seed, Scheme::Tag), factory, &mut answer)?;
        faults.into_iter().next().map_or(Ok(answer), |fault| Err(fault.into()))
    }
}

/// One buyer's answers, in the order of the cases.
pub struct Answers<'a> {
    pub label: String,
    pub cases: &'a [Case],
    pub answers: Vec<Answer>,
}

impl Answers<'_> {
    /// Those of one kind, or with none, all.
    pub fn of_kind(&self, kind: Option<Kind>) -> impl Iterator<Item = (&Case, &Answer)> {
        self.cases.iter().zip(&self.answers).filter(move |(case, _)| kind.is_none_or(|kind| case.kind == kind))
    }

    fn marks(&self, kind: Option<Kind>) -> Vec<Option<f64>> {
        self.of_kind(kind).map(|(case, answer)| Some((answer.chosen == Some(case.right)).into())).collect()
    }

    pub fn share_right(&self, kind: Option<Kind>) -> Estimate {
        Estimate::of_share(self.marks(kind))
    }

    /// What choosing blindly would get.
    pub fn chance(&self, kind: Option<Kind>) -> f64 {
        let chances = self.of_kind(kind).map(|(case, _)| Some(1.0 / case.shops.len() as f64));
        Estimate::of(chances).estimate.unwrap_or_default()
    }

    pub fn share_first_listed(&self) -> Estimate {
        Estimate::of_share(self.answers.iter().map(|answer| Some((answer.chosen == Some(0)).into())))
    }

    /// Case by case. Its interval joins those of the shares that only one of the two gets right, so it has width even
    /// where they always agree.
    pub fn minus(&self, other: &Answers, kind: Option<Kind>) -> Estimate {
        let only = |one: &Answers, other: &Answers| {
            let pairs = one.marks(kind).into_iter().zip(other.marks(kind));
            let share = Estimate::of_share(pairs.map(|(one, other)| Some((one > other).into())));
            [share.estimate, share.low, share.high].map(Option::unwrap_or_default)
        };
        let ([won, won_low, won_high], [lost, lost_low, lost_high]) = (only(self, other), only(other, self));
        let reach = |a: f64, b: f64| (a * a + b * b + 2.0 * a * b * correlation(won, lost)).sqrt();
        let lead = won - lost;
        let low = lead - reach(won - won_low, lost_high - lost);
        let high = lead + reach(won_high - won, lost - lost_low);
        Estimate::new(Some(lead), Some(low), Some(high)).within(-1.0..=1.0)
    }
}

/// How strongly two shares of the same cases, which exclude each other, move apart.
fn correlation(one: f64, other: f64) -> f64 {
    (one * other / ((1.0 - one) * (1.0 - other)).max(f64::EPSILON)).sqrt()
}
