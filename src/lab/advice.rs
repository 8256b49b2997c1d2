//! What a buyer would gain from each of the champion's skills.

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::json;

use super::arena::{Arena, Ground, Part};
use super::batch::Batch;
use super::entrant::Entrant;
use super::score::{Over, Scorecard};
use crate::agents::buyers::{Assembled, CHAMPION, Skill};
use crate::config::ENTRANT;
use crate::domain::{Order, Price, Role, Stars, Text};
use crate::engine::is_fault;
use crate::haggle::{Buyer, Choice, Haggle, Listing, Move, Outcome, Played, Rating};
use crate::lang::Message;
use crate::metrics::{Estimate, Measure};

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    /// The strategy is played again with one skill at a time.
    Replay,
    /// For a strategy that is slow or dear to run. Its choices are played back, and the skills are added one by one.
    PlayBack,
}

pub struct Advice {
    pub method: Method,
    /// Of each headline result, the market in which the buyer is furthest behind the champion.
    pub markets: Vec<usize>,
    /// In surplus per order, by market, and the largest in all first.
    pub gains: Vec<(Skill, Vec<Estimate>)>,
    /// The skills with which the strategy faulted.
    pub failures: Vec<(Skill, Message)>,
}

/// Surplus per order, by market and seed.
type Surplus = Vec<Vec<Option<f64>>>;

fn surplus(card: &Scorecard, markets: impl IntoIterator<Item = usize>) -> Surplus {
    markets.into_iter().map(|market| card.by_seed(Measure::Surplus, Over::Market(market))).collect()
}

fn gain(after: &Surplus, before: &Surplus) -> Vec<Estimate> {
    after.iter().zip(before).map(|(after, before)| Estimate::of_difference(after, before)).collect()
}

impl Advice {
    pub fn find(
        arena: &Arena,
        batch: &mut Batch,
        card: &Scorecard,
        champion: &Scorecard,
        method: Method,
    ) -> anyhow::Result<Self> {
        let behind = |market: &usize| champion.score(Over::Market(*market)) - card.score(Over::Market(*market));
        let weakest = |ground: Ground| {
            let markets = (0..arena.markets.len()).filter(|market| arena.markets[*market].ground == ground);
            markets.max_by(|a, b| behind(a).total_cmp(&behind(b)))
        };
        let markets = Ground::ALL.into_iter().filter_map(weakest).collect();
        let mut advice = Advice { method, markets, gains: Vec::new(), failures: Vec::new() };
        match method {
            Method::Replay => advice.replay(arena, batch, card)?,
            Method::PlayBack => advice.play_back(arena, batch, card, champion)?,
        }
        let in_all = |gains: &[Estimate]| gains.iter().filter_map(|gain| gain.estimate).sum::<f64>();
        advice.gains.sort_by(|a, b| in_all(&b.1).total_cmp(&in_all(&a.1)));
        Ok(advice)
    }

    fn replay(&mut self, arena: &Arena, batch: &mut Batch, card: &Scorecard) -> anyhow::Result<()> {
        let own = surplus(card, self.markets.clone());
        for skill in Skill::ALL {
            let mut arena = arena.only(&self.markets);
            arena.own_changes.push((format!("buyers.{ENTRANT}.borrow"), json!(skill)));
            match arena.play(batch, &card.entrant, Part::OnTrial) {
                Ok(changed) => self.gains.push((skill, gain(&surplus(&changed, 0..own.len()), &own))),
                Err(error) if is_fault(&error) => self.failures.push((skill, Message::of(error))),
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn play_back(
        &mut self,
        arena: &Arena,
        batch: &mut Batch,
        card: &Scorecard,
        champion: &Scorecard,
    ) -> anyhow::Result<()> {
        let conduct = |market: usize| card.runs[market].iter().filter_map(|run| run.conduct.as_ref());
        let takes_any_bill = (0..card.runs.len()).flat_map(conduct).any(|conduct| conduct.took_a_padded_bill);
        let arena = arena.only(&self.markets);
        let stand_in = Entrant::built_in(Role::Buyer, CHAMPION);
        let mut play = |takes_any_bill: bool| {
            let mut scenarios = arena.scenarios(&stand_in, Part::Baseline)?;
            for (scenario, market) in scenarios.iter_mut().zip(&self.markets) {
                let by_seed = conduct(*market).map(|conduct| Arc::new(HashMap::from_iter(conduct.choices.clone())));
                let choices: HashMap<u64, _> = arena.seeds.clone().zip(by_seed).collect();
                scenario.add_buyer(ENTRANT, move |setup| {
                    let choices = choices.get(&setup.seed).cloned().unwrap_or_default();
                    Box::new(PlayedBack { choices, takes_any_bill, champion: Assembled::champion(setup) })
                });
            }
            anyhow::Ok(surplus(&arena.play_scenarios(batch, &stand_in, &scenarios)?, 0..scenarios.len()))
        };
        let with_haggling = play(takes_any_bill)?;
        let with_accepting = play(false)?;
        self.gains = vec![
            (Skill::Haggling, gain(&with_haggling, &surplus(card, self.markets.clone()))),
            (Skill::Accepting, gain(&with_accepting, &with_haggling)),
            (Skill::Choosing, gain(&surplus(champion, self.markets.clone()), &with_accepting)),
        ];
        Ok(())
    }
}

/// Goes where a strategy went, and haggles there as the champion does.
struct PlayedBack {
    /// The address for each order's id.
    choices: Arc<HashMap<Text, Text>>,
    takes_any_bill: bool,
    champion: Assembled,
}

impl Buyer for PlayedBack {
    fn choose(&mut self, order: &Order, shops: &[Listing]) -> Played<Choice> {
        let chosen = self.choices.get(&order.id);
        // A cheat that was treated otherwise may have left, or taken another name.
        let index = shops.iter().position(|shop| Some(shop.url) == chosen).unwrap_or_default();
        Ok(Choice { index, ..Choice::default() })
    }

    fn offer(&mut self, order: &Order, shop: &Listing, haggle: &Haggle) -> Played<Move> {
        self.champion.offer(order, shop, haggle)
    }

    fn accept(&mut self, order: &Order, agreed: Price, billed: Price) -> Played<bool> {
        Ok(self.takes_any_bill || self.champion.accept(order, agreed, billed)?)
    }

    fn review(&mut self, order: &Order, outcome: &Outcome) -> Played<Option<Rating>> {
        self.champion.review(order, outcome)
    }

    fn learn(&mut self, order: &Order, outcome: &Outcome, stars: Option<Stars>) {
        self.champion.learn(order, outcome, stars);
    }
}
