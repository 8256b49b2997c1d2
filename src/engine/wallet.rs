//! A principal's part: it grants and revokes permits, and its buyers claim their purchases under them.

use smol_str::format_smolstr;

use super::{Commit, Identity};
use crate::config::Principal;
use crate::domain::{Item, Order, Price, SecretKey, Text, Time};
use crate::market::permits::{Claim, Permit, Revocation};
use crate::market::{Action, Authority, Denial};

pub struct Wallet {
    pub terms: Principal,
    pub key: SecretKey,
    /// The name that the market sees for it, and those of its buyers.
    pub name: Text,
    pub buyers: Vec<Text>,
    /// The id of its latest permit.
    permit: Option<Text>,
}

impl Wallet {
    pub fn new(mut terms: Principal, Identity { name, key, .. }: Identity, catalog: &[Item]) -> Self {
        if terms.scope.is_empty() {
            terms.scope = catalog.iter().map(|item| item.name.clone()).collect();
        }
        Wallet { terms, key, name, buyers: Vec::new(), permit: None }
    }

    /// When the permit that is due at `now` ends, in Unix seconds. Each round starts a fresh one.
    pub fn period_end(&self, round_started: Time, now: Time) -> u64 {
        let start = round_started.whole_seconds();
        let length = u64::from(self.terms.minutes) * 60;
        let earlier = if self.terms.renews { now.whole_seconds().saturating_sub(start) / length } else { 0 };
        start + (earlier + 1) * length
    }

    /// Brings the ledger up to the principal's wishes at this `moment`, in rounds. Gives the id of the permit that its
    /// buyers are to use.
    pub fn permit(&mut self, ledger: &mut impl Commit, moment: f64) -> Text {
        let has_withdrawn = self.terms.revokes.is_some_and(|at| moment >= at);
        let id = match self.permit.take() {
            Some(last) if has_withdrawn => last,
            _ => self.grant(ledger),
        };
        if has_withdrawn && ledger.market().wallets().account(&id).is_some_and(|account| account.revoked.is_none()) {
            ledger.announce(Action::Revocation(Revocation { permit: id.clone() }), &self.key);
        }
        self.permit.insert(id).clone()
    }

    /// The id follows from the time, so that a server that restarts finds the permit that it granted before.
    fn grant(&self, ledger: &mut impl Commit) -> Text {
        let Wallet { terms, key, name, buyers, .. } = self;
        let round = ledger.market().round();
        let expires = self.period_end(ledger.market().round_started(), ledger.now());
        let id = format_smolstr!("{name}/{round}/{expires}");
        if ledger.market().wallets().principal_key(name).is_none() {
            ledger.announce(Action::Principal(Authority { name: name.clone(), pubkey: key.public() }), key);
        }
        if ledger.market().wallets().account(&id).is_none() {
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
            ledger.announce(Action::Permit(permit), key);
        }
        id
    }

    /// Claims `purchase` for the order's budget, or for as much of it as one purchase may cost, and gives that amount.
    pub fn claim(
        &mut self,
        ledger: &mut impl Commit,
        moment: f64,
        order: &Order,
        buyer: &Identity,
        purchase: Text,
    ) -> Result<Price, Denial> {
        let permit = self.permit(ledger, moment);
        let amount = order.budget.min(self.terms.per_purchase);
        let claim = Claim { buyer: buyer.name.clone(), order: order.id.clone(), permit, purchase, amount };
        ledger.act(Action::Claim(claim), &buyer.key).map(|()| amount)
    }
}
