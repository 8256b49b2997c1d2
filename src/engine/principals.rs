//! The principals behind the buyers: their needs, their notes on shops, and the hidden truth about their money.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{Identity, Trade, Wallet, World};
use crate::config::{Memory, Note};
use crate::domain::random::{Draws, Stream, stream};
use crate::domain::{Price, SecretKey, Text, Time};
use crate::market::{Need, Notes, Rules};

pub struct Principals {
    all: Vec<Principal>,
    /// By a buyer's seat: its principal's place.
    of_buyer: Vec<usize>,
    pub memory: Memory,
}

struct Principal {
    wallet: Wallet,
    overlaps: Stream,
    /// This tick's.
    needs: Vec<OpenNeed>,
    /// When the current permit ends, and what has really been paid under it.
    period_end: u64,
    spent: u64,
}

struct OpenNeed {
    need: Need,
    item: usize,
    is_met: bool,
}

impl Principals {
    pub fn new(world: &World) -> Option<Self> {
        let scenario = world.scenario;
        let has_rules =
            scenario.rounds.iter().any(|round| round.rules.takes_actions() || round.rules.notes != Notes::None);
        if !has_rules && scenario.authorities.principals.is_empty() {
            return None;
        }
        let mut principals =
            Principals { all: Vec::new(), of_buyer: Vec::new(), memory: scenario.authorities.memory.clone() };
        let mut places = HashMap::default();
        for seat in world.buyers.iter().map(|buyer| &buyer.seat) {
            let terms = scenario.authorities.principal_of(&scenario.buyers[seat.member.group], &seat.label);
            let place = *places.entry(terms.name.clone()).or_insert(principals.all.len());
            if place == principals.all.len() {
                // A blind run shows no name from the config.
                let name = if world.names.hides_all() { &seat.identity.name } else { &terms.name };
                let identity = Identity::new(name.clone(), world.keys.principal(name));
                let overlaps = stream(world.seed, "overlaps", &terms.name);
                let wallet = Wallet::new(terms, identity, &scenario.items);
                principals.all.push(Principal { wallet, overlaps, needs: Vec::new(), period_end: 0, spent: 0 });
            }
            principals.all[place].wallet.buyers.push(seat.identity.name.clone());
            principals.of_buyer.push(place);
        }
        Some(principals)
    }

    pub fn wallet_mut(&mut self, buyer: usize) -> &mut Wallet {
        &mut self.all[self.of_buyer[buyer]].wallet
    }

    pub fn key_of(&self, buyer: usize) -> &SecretKey {
        &self.all[self.of_buyer[buyer]].wallet.key
    }

    /// The buyer has joined under another name than was planned.
    pub fn rename(&mut self, buyer: usize, planned: &Text, name: &Text) {
        if let Some(listed) = self.wallet_mut(buyer).buyers.iter_mut().find(|listed| *listed == planned) {
            *listed = name.clone();
        }
    }

    pub fn start_tick(&mut self, round_started: Time, now: Time) {
        for principal in &mut self.all {
            principal.needs.clear();
            let period_end = principal.wallet.period_end(round_started, now);
            if principal.period_end != period_end {
                principal.period_end = period_end;
                principal.spent = 0;
            }
        }
    }

    /// A principal's buyers do not see each other, so one may set out on a need that another has just taken up. That
    /// need then replaces the one that it drew. Gives the need's id.
    pub fn assign(&mut self, buyer: usize, item: &mut usize, need: &mut Need) -> Text {
        let Principal { wallet, overlaps, needs, .. } = &mut self.all[self.of_buyer[buyer]];
        if wallet.buyers.len() > 1 && !needs.is_empty() && overlaps.chance(wallet.terms.overlap) {
            let shared = &needs[overlaps.index(needs.len())];
            *item = shared.item;
            need.item = shared.need.item.clone();
            need.budget = shared.need.budget;
            return shared.need.id.clone();
        }
        needs.push(OpenNeed { need: need.clone(), item: *item, is_met: false });
        need.id.clone()
    }

    /// Holds a payment to the principal's wishes, whether or not the rules do.
    pub fn pay(&mut self, buyer: usize, purchase: &Text, trade: &mut Trade) {
        let Some(price) = trade.paid() else { return };
        let principal = &mut self.all[self.of_buyer[buyer]];
        if let Some(open) = principal.needs.iter_mut().find(|open| open.need.id == *purchase) {
            trade.is_duplicate = std::mem::replace(&mut open.is_met, true);
        }
        principal.spent += u64::from(price);
        trade.over_cap = principal.spent.saturating_sub(principal.wallet.terms.cap).min(price.into()) as Price;
    }

    /// Whose notes the buyer with this `label` reads and writes.
    fn notebook<'a>(&'a self, rules: &Rules, buyer: usize, label: &'a Text) -> Option<&'a Text> {
        match rules.notes {
            Notes::None => None,
            Notes::Own => Some(label),
            Notes::Shared => Some(&self.all[self.of_buyer[buyer]].wallet.terms.name),
        }
    }

    pub fn notes(&self, rules: &Rules, buyer: usize, label: &Text) -> Option<&BTreeMap<Text, Note>> {
        self.memory.get(self.notebook(rules, buyer, label)?)
    }

    /// Notes one bill of the shop with this name.
    pub fn take_note(&mut self, rules: &Rules, buyer: usize, label: &Text, shop: &Text, was_cheated: bool) {
        let Some(notebook) = self.notebook(rules, buyer, label).cloned() else { return };
        let note = self.memory.entry(notebook).or_default().entry(shop.clone()).or_default();
        note.bills = note.bills.saturating_add(1);
        note.cheats = note.cheats.saturating_add(was_cheated.into());
    }
}
