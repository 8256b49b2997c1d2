//! The buyers of one tick wait for slow answers side by side, and their results stay in the seeded order.

use std::sync::{Arc, Mutex};

use serde_json::json;
use trustmarket::domain::{Order, Scheme};
use trustmarket::haggle::{self, Buyer, BuyerCall, Choice, Haggle, Listing, Move, Outcome, Rating};
use trustmarket::sim::{self, Options};

use crate::{Played, config};

const BUYERS: usize = 6;

#[derive(Default)]
struct Waits {
    now: usize,
    most_at_once: usize,
}

/// Raises its offer step by step. With `waits`, it starts on each offer before it is asked for it.
struct Climber {
    waits: Option<Arc<Mutex<Waits>>>,
}

impl Buyer for Climber {
    fn start(&mut self, call: &BuyerCall) -> bool {
        let (Some(waits), BuyerCall::Offer { .. }) = (&self.waits, call) else { return false };
        let mut waits = waits.lock().unwrap();
        waits.now += 1;
        waits.most_at_once = waits.most_at_once.max(waits.now);
        true
    }

    fn choose(&mut self, order: &Order, shops: &[Listing]) -> haggle::Played<Choice> {
        Ok(Choice::best(shops.iter().map(|shop| ((shop.id.0 as u32 + order.budget) % 3).into()), "by budget"))
    }

    fn offer(&mut self, order: &Order, _shop: &Listing, haggle: &Haggle) -> haggle::Played<Move> {
        if let Some(waits) = &self.waits {
            waits.lock().unwrap().now -= 1;
        }
        Ok(Move::Offer(order.budget.min(order.budget * (7 + haggle.offers.len() as u32) / 10)))
    }

    fn review(&mut self, _order: &Order, outcome: &Outcome) -> haggle::Played<Option<Rating>> {
        Ok(Some(Rating::new(if outcome.deal { 5 } else { 2 }, "")))
    }
}

fn play(waits: Option<Arc<Mutex<Waits>>>) -> Played {
    let buyers = json!([{"name": "slow", "strategy": "rust", "count": BUYERS}]);
    let rounds = json!([{"rules": "signed", "orders": 60}]);
    let mut scenario = config(json!({"rounds": rounds, "shops": [{"count": 3}], "buyers": buyers})).scenario().unwrap();
    scenario.add_buyer("slow", move |_| Box::new(Climber { waits: waits.clone() }));
    let mut played = Played::default();
    assert_eq!(sim::run(&scenario, &Options::new(1, Scheme::Ed25519), &mut played).unwrap(), []);
    played
}

#[test]
fn slow_buyers_overlap_and_their_results_keep_the_order_of_quick_ones() {
    let waits = Arc::new(Mutex::default());
    let slow = play(Some(waits.clone()));
    assert_eq!(waits.lock().unwrap().most_at_once, BUYERS);

    let story = |played: &Played| {
        let results = played.results.iter();
        Vec::from_iter(
            results.map(|(_, trade, verdict, _)| (verdict.order.clone(), trade.haggle.clone(), verdict.verified)),
        )
    };
    assert!(slow.trades().any(|trade| trade.paid().is_some()));
    assert_eq!(story(&slow), story(&play(None)));
    assert_eq!(slow.ledger(), play(Some(waits)).ledger());
}
