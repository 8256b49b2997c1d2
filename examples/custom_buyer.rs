//! A buyer written in Rust, played in the class market: `cargo run --release --example custom_buyer`.

use trustmarket::config::Config;
use trustmarket::domain::{Order, Scheme};
use trustmarket::haggle::{Buyer, Choice, Haggle, Listing, Move, Outcome, Played, Rating};
use trustmarket::market::{Effect, Entry, Market};
use trustmarket::sim::{self, Observer, Options, Truth};

/// Goes where most reviews are, and never pays more than nine tenths of its budget.
struct Thrifty;

impl Buyer for Thrifty {
    fn choose(&mut self, _order: &Order, shops: &[Listing]) -> Played<Choice> {
        Ok(Choice::best(shops.iter().map(|shop| shop.reputation.posted as f64), "the most reviews"))
    }

    fn offer(&mut self, order: &Order, _shop: &Listing, haggle: &Haggle) -> Played<Move> {
        Ok(Move::Offer(haggle.ask().min(order.budget * 9 / 10)))
    }

    fn review(&mut self, _order: &Order, outcome: &Outcome) -> Played<Option<Rating>> {
        Ok(outcome.deal.then(|| Rating::new(if outcome.was_cheated() { 1 } else { 5 }, "Thrifty was here.")))
    }
}

/// The surplus of each order of one `[[buyers]]` entry.
struct Surpluses {
    group: usize,
    seen: Vec<f64>,
}

impl Observer for Surpluses {
    fn record(&mut self, _market: &Market, _entry: Entry, _effect: Effect, truth: Truth) {
        if let Truth::Trade(trade) = truth
            && trade.buyer_group == Some(self.group)
        {
            self.seen.push(trade.surplus());
        }
    }
}

fn main() -> anyhow::Result<()> {
    let mut scenario = Config::open("class")?.scenario()?;
    let mut surpluses = Surpluses { group: scenario.buyers.len(), seen: Vec::new() };
    scenario.add_buyer("thrifty", |_setup| Box::new(Thrifty));
    let faults = sim::run(&scenario, &Options::new(scenario.seed, Scheme::Ed25519), &mut surpluses)?;
    anyhow::ensure!(faults.is_empty(), "{}", faults[0]);
    let orders = surpluses.seen.len();
    println!("{orders} orders, surplus per order {:.1}", surpluses.seen.iter().sum::<f64>() / orders as f64);
    Ok(())
}
