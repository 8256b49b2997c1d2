//! How an entry changes the market. Applying never fails, so that an excerpt can be charted too.

use super::{Check, Details, Entry, Event, Issued, Market, Review, Reviews, Rules, Verdict};
use crate::domain::{BuyerId, Price, Receipt, ShopId, Stars, Text};

/// What a `result` or `review` entry did, under the rules of its round.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Effect {
    pub shop: Option<ShopId>,
    pub buyer: Option<BuyerId>,
    /// The order that the result names, as it stood before.
    pub order: Option<Issued>,
    pub counted: bool,
    pub review_accepted: bool,
}

impl Effect {
    /// The budget of the order that this result closed.
    pub fn closed_budget(&self) -> Option<Price> {
        self.order.filter(|order| order.is_for(self.buyer) && !order.closed).map(|order| order.budget)
    }
}

impl Market {
    pub fn apply(&mut self, entry: &Entry) -> Effect {
        self.entries += 1;
        match &entry.event {
            Event::Round(start) => {
                self.round_started = entry.ts;
                self.enter_round(start.round, start.rules);
            }
            Event::Join(join) => {
                self.registry.add(join);
                self.standings.resize_with(self.registry.shops().len(), Default::default);
            }
            Event::Order(order) => {
                if let Some(buyer) = self.registry.buyer_named(&order.buyer) {
                    self.desk.issue(buyer, order, entry.ts);
                }
            }
            Event::Result(verdict) => return self.apply_result(entry, verdict),
            Event::Review(review) => {
                let effect = Effect { review_accepted: true, ..self.parties(&review.shop, &review.author) };
                self.post(entry, effect, (review.stars, &review.review), (&review.author, None), false);
                return effect;
            }
            Event::Action(signed) => self.apply_action(entry.ts, signed),
            Event::Refusal(refused) => self.apply_refusal(refused),
            Event::Foreign { .. } => {}
        }
        Effect::default()
    }

    /// A real class's later rounds state no rules. They build on Round 2's.
    pub(super) fn enter_round(&mut self, round: usize, rules: Option<Rules>) {
        self.round = round;
        self.rules = rules.or(Rules::of_class_round(round)).unwrap_or_else(Rules::signed);
    }

    fn parties(&self, shop_url: &Text, buyer: &Text) -> Effect {
        Effect { shop: self.registry.shop_at(shop_url), buyer: self.registry.buyer_named(buyer), ..Effect::default() }
    }

    fn apply_result(&mut self, entry: &Entry, verdict: &Verdict) -> Effect {
        self.last_result = verdict.id;
        let mut effect = self.parties(&verdict.shop, &verdict.buyer);
        effect.order = verdict.order.as_ref().and_then(|id| self.desk.close(id, effect.buyer));
        if let Some(receipt) = &verdict.receipt {
            self.desk.note_task(&receipt.task);
            effect.counted = verdict.verified || !self.rules.verified_only;
            if let Some(shop) = effect.shop {
                self.standings[shop.0].deals += u64::from(effect.counted);
                self.standings[shop.0].turnover += u64::from(verdict.verified) * u64::from(receipt.price);
            }
        }
        if self.rules.takes_actions() {
            self.apply_papers(verdict, effect.closed_budget().is_some(), effect.counted);
        }
        let victims_word = [Check::OrderIssuedToBuyer, Check::OneResultPerOrder, Check::SigBuyerOk];
        let backed = verdict.verified
            || (self.rules.victim_reviews && victims_word.into_iter().all(|check| verdict.checks.passed(check)));
        let shows = self.rules.reviews == Reviews::Open || (self.rules.reviews == Reviews::Verified && backed);
        if shows
            && !verdict.shop.is_empty()
            && let Some(stars) = verdict.stars
        {
            effect.review_accepted = true;
            self.post(entry, effect, (stars, &verdict.review), (&verdict.buyer, verdict.receipt.as_ref()), backed);
        }
        effect
    }

    fn post(
        &mut self,
        entry: &Entry,
        effect: Effect,
        said: (Stars, &Text),
        by: (&Text, Option<&Receipt>),
        backed: bool,
    ) {
        let Some(shop) = effect.shop else { return };
        let (stars, text) = said;
        let (author, receipt) = by;
        let details = Details {
            author: author.clone(),
            author_id: effect.buyer,
            item: receipt.map(|receipt| receipt.item.clone()),
            price: receipt.map(|receipt| receipt.price),
            ts: entry.ts,
        };
        let review = Review { stars, text: text.clone(), round: entry.round, details };
        self.standings[shop.0].post(review, backed, self.settings.keeps_history);
    }
}
