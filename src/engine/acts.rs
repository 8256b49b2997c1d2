//! What shops and bots do outside an order.

use super::arrivals::Agent;
use super::{AgentFault, Commit, Ending, Identity, OrderInFlight, Presence, Tick, Trade, Truth, World};
use crate::domain::{Receipt, Role, ShopId, limits};
use crate::haggle::{Act, Imposture, Rating, Scene};
use crate::market::{Entry, Market, OpenReview, Refusal, Submission};

/// What an agent is about to do.
pub struct PlannedAct {
    by: Agent,
    /// With none, the shop goes down or comes back.
    act: Option<Act>,
}

impl World<'_> {
    /// Shows the shops and the bots the market, `seconds` after they last saw it.
    pub fn plan_acts(&mut self, tick: &Tick, seconds: f64, ledger: &[Entry]) -> Vec<PlannedAct> {
        let outage = |shop: usize| PlannedAct { by: Agent::Shop(shop), act: None };
        let mut planned: Vec<_> = self.outages_due(tick.rules, seconds).into_iter().map(outage).collect();
        let mut later_rounds = self.scenario.rounds.iter().skip(tick.round);
        let scene = Scene {
            seconds,
            going_prices: &self.going_prices,
            is_before_signing: !tick.rules.verified_only && later_rounds.any(|round| round.rules.verified_only),
            ledger,
            ..Scene::still(tick.round, tick.rules, tick.shops, &self.scenario.items)
        };
        let mut acts = Vec::new();
        for me in tick.shops {
            if let Some(index) = self.seat_of(me.id) {
                self.shops[index].shop.upkeep(me, &scene, &mut acts);
                planned.extend(acts.drain(..).map(|act| PlannedAct { by: Agent::Shop(index), act: Some(act) }));
            }
        }
        for (index, bot) in self.bots.iter_mut().enumerate().filter(|(_, bot)| bot.seat.is_here()) {
            bot.bot.act(&scene, &mut acts);
            planned.extend(acts.drain(..).map(|act| PlannedAct { by: Agent::Bot(index), act: Some(act) }));
        }
        planned
    }

    /// A forger's five stars for a sale that never was, before the shop signs it.
    pub(super) fn phantom(&mut self, market: &Market, planned: &PlannedAct) -> Option<OrderInFlight> {
        let (Agent::Shop(index), &Some(Act::Phantom { sybil, item, price, ref rating })) = (planned.by, &planned.act)
        else {
            return None;
        };
        let task = self.task_ids.next_task();
        let shop = &self.shops[index];
        let Presence::Here(place) = shop.seat.presence else { return None };
        let record = &market.registry().shops()[place];
        let ware = shop.wares.get(item)?;
        let submission = Submission {
            buyer: shop.seat.sybils.get(sybil)?.name.clone(),
            shop: record.url.clone(),
            receipt: Some(Receipt::new(record.name.clone(), ware.name.clone(), price, task)),
            stars: Some(rating.stars),
            review: rating.text.clone(),
            ..Submission::default()
        };
        let trade = Trade {
            shop_group: Some(shop.seat.member.group),
            item,
            reserve: ware.reserve,
            billed: Some(price),
            ending: Ending::Phantom,
            ..Trade::default()
        };
        Some(OrderInFlight { trade, submission, shop: Some(index), shop_signs: true, ..OrderInFlight::default() })
    }

    /// Carries out any act but a phantom, which goes in with the results.
    pub(super) fn carry_out(&mut self, ledger: &mut impl Commit, planned: PlannedAct) -> Result<(), Refusal> {
        match (planned.by, planned.act) {
            (Agent::Shop(index), None) => return self.go_down_or_come_back(ledger, index),
            (by, Some(Act::Review { sybil, shop, rating })) => self.post_review(ledger, by, sybil, shop, rating),
            (Agent::Shop(index), Some(Act::Rename)) if self.shops[index].life < limits::NAMES_PER_SHOP => {
                return self.rename(ledger, index);
            }
            (Agent::Shop(index), Some(Act::Rename | Act::Leave)) => self.shops[index].seat.presence = Presence::Gone,
            (by, Some(Act::Fault(fault))) => {
                let seed = self.seed;
                let seat = self.seat_mut(by);
                seat.presence = Presence::Gone;
                let fault = AgentFault { is_between_orders: true, ..seat.fault(seed, None, *fault) };
                self.faults.push(fault);
            }
            _ => {}
        }
        Ok(())
    }

    fn post_review(&mut self, ledger: &mut impl Commit, by: Agent, sybil: usize, shop: ShopId, rating: Rating) {
        let Some(author) = self.seat_mut(by).sybils.get(sybil) else { return };
        let Some(shop) = ledger.market().registry().shops().get(shop.0) else { return };
        let review = OpenReview {
            author: author.name.clone(),
            shop: shop.url.clone(),
            stars: rating.stars,
            review: rating.text,
        };
        // Outside Round 1 the market turns it down, as in class.
        if let Ok(entry) = ledger.market().decide_review(ledger.now(), review) {
            ledger.commit(entry, Truth::None);
        }
    }

    fn rename(&mut self, ledger: &mut impl Commit, index: usize) -> Result<(), Refusal> {
        let shop = &mut self.shops[index];
        if shop.seat.presence == Presence::Gone {
            return Ok(());
        }
        shop.life += 1;
        let name = if let Some(Imposture::Name { victim: Some(victim), .. }) = shop.shop.imposture() {
            self.names.like(&ledger.market().registry().shops()[victim.0].name)
        } else if self.names.is_neutral(Role::Shop, &self.scenario.shops[shop.seat.member.group].name) {
            self.names.neutral(Role::Shop)
        } else {
            self.names.numbered(Role::Shop, &shop.seat.label, shop.life)
        };
        let key = self.keys.agent(Role::Shop, &shop.seat.label, shop.life, &name);
        shop.seat.identity = Identity::new(name, key);
        self.join_as_shop(ledger, index)
    }
}
