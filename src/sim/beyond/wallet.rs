//! A principal's part: it grants and revokes permits, and its buyers claim their purchases under them.

use foldhash::HashMap;
use smol_str::format_smolstr;

use super::Counter;
use crate::config::{Principal, Scenario};
use crate::domain::{Item, Order, Price, SecretKey, Text, Time};
use crate::market::permits::{Claim, Permit, Revocation};
use crate::market::{Action, Authority, Denial, Notes, Rules};
use crate::sim::cast::{Identity, Seat};

pub struct Wallet {
    pub terms: Principal,
    pub key: SecretKey,
    /// The name that the market sees for it, and those of its buyers.
    pub name: Text,
    pub buyers: Vec<Text>,
    /// The id of its latest permit.
    permit: Option<Text>,
}

/// Where a round stands.
#[derive(Clone, Copy)]
pub struct Clock {
    pub round_started: Time,
    /// In rounds.
    pub moment: f64,
}

impl Wallet {
    pub fn new(mut terms: Principal, Identity { name, key }: Identity, catalog: &[Item]) -> Self {
        if terms.scope.is_empty() {
            terms.scope = catalog.iter().map(|item| item.name.clone()).collect();
        }
        Wallet { terms, key, name, buyers: Vec::new(), permit: None }
    }

    /// The wallets of these buyers, each given with its public name, and the place of each buyer's own. `identity` is
    /// told a principal's name in the config, and its first buyer's in the market.
    pub fn of_buyers<'a>(
        scenario: &Scenario,
        buyers: impl Iterator<Item = (&'a Seat, Text)>,
        identity: impl Fn(&Text, &Text) -> Identity,
    ) -> (Vec<Wallet>, Vec<usize>) {
        let (mut wallets, mut by_name) = (Vec::new(), HashMap::default());
        let employ = |(seat, buyer): (&Seat, Text)| {
            let terms = scenario.authorities.principal_of(&scenario.buyers[seat.member.group], &seat.label);
            let place = *by_name.entry(terms.name.clone()).or_insert(wallets.len());
            if place == wallets.len() {
                let identity = identity(&terms.name, &buyer);
                wallets.push(Wallet::new(terms, identity, &scenario.items));
            }
            wallets[place].buyers.push(buyer);
            place
        };
        let places = buyers.map(employ).collect();
        (wallets, places)
    }

    /// Whose notes on shops the buyer with this name in the config reads and writes.
    pub fn notebook<'a>(&'a self, rules: &Rules, buyer: &'a Text) -> Option<&'a Text> {
        match rules.notes {
            Notes::None => None,
            Notes::Own => Some(buyer),
            Notes::Shared => Some(&self.terms.name),
        }
    }

    /// When the permit that is due at `now` ends, in Unix seconds. Each round starts a fresh one.
    pub fn period_end(&self, round_started: Time, now: Time) -> u64 {
        let (start, length) = (round_started.whole_seconds(), u64::from(self.terms.minutes) * 60);
        let earlier = if self.terms.renews { now.whole_seconds().saturating_sub(start) / length } else { 0 };
        start + (earlier + 1) * length
    }

    /// Brings the ledger up to the principal's wishes, and gives the id of the permit that its buyers are to use.
    pub fn permit(&mut self, counter: &mut impl Counter, clock: Clock) -> Text {
        let has_withdrawn = self.terms.revokes.is_some_and(|at| clock.moment >= at);
        let id = self.permit.take().filter(|_| has_withdrawn).unwrap_or_else(|| self.grant(counter, clock));
        if has_withdrawn && counter.market().wallets().account(&id).is_some_and(|account| account.revoked.is_none()) {
            counter.announce(Action::Revocation(Revocation { permit: id.clone() }), &self.key);
        }
        self.permit.insert(id).clone()
    }

    /// The id follows from the time, so that a server that restarts finds the permit that it granted before.
    fn grant(&self, counter: &mut impl Counter, clock: Clock) -> Text {
        let (Wallet { terms, key, name, buyers, .. }, round) = (self, counter.market().round());
        let expires = self.period_end(clock.round_started, counter.now());
        let id = format_smolstr!("{name}/{round}/{expires}");
        if counter.market().wallets().principal_key(name).is_none() {
            counter.announce(Action::Principal(Authority { name: name.clone(), pubkey: key.public() }), key);
        }
        if counter.market().wallets().account(&id).is_none() {
            let Principal { scope, per_purchase, cap, .. } = terms.clone();
            let permit = Permit {
                id: id.clone(),
                principal: name.clone(),
                buyers: buyers.clone(),
                scope,
                per_purchase,
                cap,
                expires,
            };
            counter.announce(Action::Permit(permit), key);
        }
        id
    }

    /// Claims `purchase` for the order's budget, or for as much of it as one purchase may cost, and gives that amount.
    pub fn claim(
        &mut self,
        counter: &mut impl Counter,
        clock: Clock,
        (order, buyer): (&Order, &Identity),
        purchase: Text,
    ) -> Result<Price, Denial> {
        let (permit, amount) = (self.permit(counter, clock), order.budget.min(self.terms.per_purchase));
        let claim = Claim { buyer: buyer.name.clone(), order: order.id.clone(), permit, purchase, amount };
        counter.act(Action::Claim(claim), &buyer.key).map(|()| amount)
    }
}
