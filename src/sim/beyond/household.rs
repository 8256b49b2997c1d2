//! A principal's needs, and the hidden truth about its money.

use rand::RngExt;

use super::Wallet;
use crate::config::Scenario;
use crate::domain::random::{Draws, Stream, stream};
use crate::domain::{Price, SecretKey, Text, Time};
use crate::market::Need;
use crate::sim::cast::{BuyerSeat, Identity};
use crate::sim::{Options, Trade};

pub struct Household {
    pub wallet: Wallet,
    overlaps: Stream,
    /// This tick's.
    needs: Vec<Want>,
    /// The end of the current permit's period, and what has really been paid in it.
    spent: (u64, u64),
}

struct Want {
    id: Text,
    item: (usize, Text),
    budget: Price,
    is_met: bool,
}

impl Household {
    pub fn start_tick(&mut self, round_started: Time, now: Time) {
        self.needs.clear();
        let period = self.wallet.period_end(round_started, now);
        if self.spent.0 != period {
            self.spent = (period, 0);
        }
    }

    /// Its buyers do not see each other, so one may set out on a need that another has just taken up. Gives the id.
    pub fn assign(&mut self, item: &mut usize, need: &mut Need) -> Text {
        let Household { wallet, overlaps, needs, .. } = self;
        if !needs.is_empty() && overlaps.chance(wallet.terms.overlap) {
            let shared = &needs[overlaps.index(needs.len())];
            ((*item, need.item), need.budget) = (shared.item.clone(), shared.budget);
            return shared.id.clone();
        }
        needs.push(Want { id: need.id.clone(), item: (*item, need.item.clone()), budget: need.budget, is_met: false });
        need.id.clone()
    }

    /// Holds a payment to the principal's wishes, whether or not the rules do.
    pub fn pay(&mut self, purchase: &Text, trade: &mut Trade) {
        let Some(price) = trade.paid() else { return };
        if let Some(need) = self.needs.iter_mut().find(|need| need.id == *purchase) {
            trade.is_duplicate = std::mem::replace(&mut need.is_met, true);
        }
        self.spent.1 += u64::from(price);
        trade.over_cap = self.spent.1.saturating_sub(self.wallet.terms.cap).min(price.into()) as Price;
    }
}

pub fn seeded_key(options: &Options, purpose: &str, name: &str) -> SecretKey {
    SecretKey::from_seed(options.scheme, stream(options.seed, purpose, name).random())
}

/// Each principal's household, and the place of each buyer's own.
pub fn households(scenario: &Scenario, options: &Options, buyers: &[BuyerSeat]) -> (Vec<Household>, Vec<usize>) {
    let named = buyers.iter().map(|buyer| (&buyer.seat, buyer.seat.identity.name.clone()));
    let (wallets, places) = Wallet::of_buyers(scenario, named, |principal, buyer| {
        // A blind run shows no name from the config.
        let name = if options.blind { buyer } else { principal }.clone();
        Identity { key: seeded_key(options, "principal", &name), name }
    });
    let household = |wallet: Wallet| {
        let overlaps = stream(options.seed, "overlaps", &wallet.terms.name);
        Household { wallet, overlaps, needs: Vec::new(), spent: (0, 0) }
    };
    (wallets.into_iter().map(household).collect(), places)
}
