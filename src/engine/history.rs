//! An agent's past, as it is stored, and how a fresh strategy is shown it again. That is how a class agent and the
//! server's house agents go on after a restart.

use serde::{Deserialize, Serialize};

use super::{OrderInFlight, Tick, World};
use crate::config::BuyerSource;
use crate::domain::{Item, Order, Price, ShopId, Stars, Text};
use crate::haggle::{Buyer, Haggle, Listing, Outcome, Sale, Scene, Shop, Stage, Ware, is_cheat};
use crate::market::{Reputation, Rules};

/// One visit, as its buyer knows it.
#[derive(Serialize, Deserialize)]
pub struct PastVisit {
    pub shop: usize,
    asks: Vec<Price>,
    offers: Vec<Price>,
    walked: bool,
    agreed: Option<Price>,
    billed: Option<Price>,
    deal: bool,
    stars: Option<Stars>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    signed: Option<bool>,
    /// What was delivered and what was promised, where the buyer saw the goods.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    quality: Option<(f64, f64)>,
}

#[derive(PartialEq)]
pub enum Cheat {
    Bill,
    Goods,
}

impl PastVisit {
    pub fn paid(&self) -> Option<Price> {
        self.billed.filter(|_| self.deal)
    }

    pub fn was_cheated(&self) -> Option<Cheat> {
        let (agreed, billed) = self.agreed.zip(self.billed)?;
        let (quality, promised) = self.quality.unzip();
        let way = if billed > agreed { Cheat::Bill } else { Cheat::Goods };
        is_cheat(agreed, billed, quality, promised.unwrap_or(1.0)).then_some(way)
    }
    pub fn new(outcome: &Outcome, stars: Option<Stars>) -> Self {
        PastVisit {
            shop: outcome.shop.id.0,
            asks: outcome.haggle.asks.to_vec(),
            offers: outcome.haggle.offers.to_vec(),
            walked: outcome.haggle.stage == Stage::BuyerWalked,
            agreed: outcome.agreed,
            billed: outcome.billed,
            deal: outcome.deal,
            stars,
            signed: outcome.signed,
            quality: outcome.quality.map(|quality| (quality, outcome.promised_quality)),
        }
    }

    /// Shows `buyer` the visit, and says whether it was cheated there. Only a built-in may be asked for its moves
    /// again: any other strategy would repeat its side effects.
    pub fn teach(&self, buyer: &mut dyn Buyer, is_built_in: bool, order: &Order, shop: &Listing) -> bool {
        let mut haggle = Haggle { item: order.item.clone(), ..Haggle::default() };
        for (turn, ask) in self.asks.iter().enumerate() {
            haggle.asks.push(*ask);
            if is_built_in {
                let _ = buyer.offer(order, shop, &haggle);
            }
            haggle.offers.extend(self.offers.get(turn).copied());
        }
        haggle.stage = match self.agreed {
            Some(price) => Stage::Agreed(price),
            None if self.walked => Stage::BuyerWalked,
            None => Stage::ShopEnded,
        };
        let PastVisit { agreed, billed, deal, signed, .. } = *self;
        let (quality, promised_quality) = self.quality.map_or((None, 1.0), |(got, promised)| (Some(got), promised));
        let outcome = Outcome { shop, haggle: &haggle, deal, agreed, billed, quality, promised_quality, signed };
        if is_built_in {
            let _ = buyer.review(order, &outcome);
        }
        buyer.learn(order, &outcome, self.stars);
        outcome.was_cheated()
    }
}

/// One visit, as its shop knows it.
#[derive(Serialize, Deserialize)]
pub struct PastSale {
    pub item: Text,
    pub round: usize,
    agreed: Option<Price>,
    #[serde(rename = "billed")]
    pub paid: Option<Price>,
    /// Without it, the goods are taken to have been the shop's usual ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    profit: Option<f64>,
}

impl PastSale {
    pub fn new(&Sale { ware, round, agreed, paid, profit }: &Sale) -> Self {
        PastSale { item: ware.name.clone(), round, agreed, paid, profit: paid.and(Some(profit)) }
    }

    pub fn teach(&self, shop: &mut dyn Shop, wares: &[Ware]) {
        let Some(ware) = wares.iter().find(|ware| ware.name == self.item) else { return };
        let usual_profit = self.paid.map_or(0.0, |paid| f64::from(paid) - f64::from(ware.reserve));
        let PastSale { round, agreed, paid, .. } = *self;
        shop.learn(&Sale { ware, round, agreed, paid, profit: self.profit.unwrap_or(usual_profit) });
    }
}

/// Shows a shop its own record. What it would do outside an order, such as forge results, is left undone.
pub fn show_own_record(shop: &mut dyn Shop, me: Listing, round: usize, rules: &Rules, catalog: &[Item]) {
    let shops = &[me];
    shop.upkeep(&shops[0], &Scene::still(round, rules, shops, catalog), &mut Vec::new());
}

impl OrderInFlight {
    /// An order may end before any shop is reached, and a fault wipes out the visit.
    fn has_visited(&self) -> bool {
        !self.trade.haggle.item.is_empty()
    }

    /// What its buyer has learnt, once it is done.
    pub fn past_visit(&self, tick: &Tick) -> Option<PastVisit> {
        let shop = tick.shops.iter().find(|shop| *shop.url == self.submission.shop)?;
        let stars = self.submission.stars.or(self.visit.rating.as_ref().map(|rating| rating.stars));
        self.has_visited().then(|| PastVisit::new(&self.trade.outcome(shop), stars))
    }
}

impl World<'_> {
    /// What one of the world's own shops has learnt from `order`, once that is done.
    pub fn past_sale(&self, order: &OrderInFlight) -> Option<PastSale> {
        let trade = &order.trade;
        let ware = &self.shops[order.shop?].wares[trade.item];
        let sale = Sale {
            ware,
            round: order.order.round,
            agreed: trade.haggle.agreed(),
            paid: trade.paid(),
            profit: trade.profit(),
        };
        order.has_visited().then(|| PastSale::new(&sale))
    }

    /// Has this buyer learn from a visit of its own, and note it, as the rules of its round did.
    pub fn recall_visit(&mut self, buyer: usize, order: &Order, shop_name: &Text, visit: &PastVisit) {
        let Some(round) = self.scenario.rounds.get(order.round) else { return };
        let seat = &mut self.buyers[buyer];
        if !round.rules.memory || seat.seat.member.skipped_lab {
            return;
        }
        let group = &self.scenario.buyers[seat.seat.member.group];
        let is_built_in = matches!(group.source.player, BuyerSource::BuiltIn) && group.params.prompts.is_none();
        let shop = Listing::new(ShopId(visit.shop), shop_name, shop_name, Reputation::default());
        let was_cheated = visit.teach(&mut *seat.buyer, is_built_in, order, &shop);
        if let (Some(principals), Some(_)) = (&mut self.principals, visit.billed) {
            principals.take_note(&round.rules, buyer, &seat.seat.label, shop_name, was_cheated);
        }
    }
}
