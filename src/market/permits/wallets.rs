//! Each permit's account: what has been spent under it, and what open claims hold back.

use foldhash::HashMap;

use super::{Claim, IntentTerms, Permit, Revocation};
use crate::domain::{Price, PublicKey, Text, Time, is_valid_name, limits};
use crate::market::{Authority, Denial, Market, Reason};

#[derive(Debug, Default, PartialEq)]
pub struct Wallets {
    /// By name: its key, and its entry.
    principals: HashMap<Text, (PublicKey, u64)>,
    accounts: HashMap<Text, Account>,
    /// By order, until its result.
    claims: HashMap<Text, Held>,
    /// By principal and purchase id, so that a need stays met under the principal's next permit too.
    purchases: HashMap<(Text, Text), Progress>,
    /// By the principal's agent id and the intent's id: the entry that used it.
    pub(super) intents: HashMap<(Text, Text), u64>,
}

#[derive(Debug, PartialEq)]
pub struct Account {
    pub permit: Permit,
    pub entry: u64,
    /// The entry that revoked it.
    pub revoked: Option<u64>,
    pub spent: u64,
    /// The entry of the latest claim that was paid.
    last_paid: Option<u64>,
    /// The orders of its claims that have no result yet, oldest first.
    unsettled: Vec<Text>,
}

/// A claim that was accepted.
#[derive(Debug, PartialEq)]
pub struct Held {
    pub claim: Claim,
    pub entry: u64,
    /// It lapses with its order, so that a buyer that dies does not hold the money for ever.
    lapses: u64,
}

#[derive(Debug, PartialEq)]
enum Progress {
    Claimed { order: Text },
    Bought { claim_entry: u64 },
}

impl Account {
    fn judge_live(&self, now: Time) -> Result<(), Denial> {
        self.revoked.map_or(Ok(()), |entry| Err(Reason::Revoked.citing(entry)))?;
        Reason::Expired.citing(self.entry).unless(now.whole_seconds() < self.permit.expires)
    }
}

impl Wallets {
    pub fn principal_key(&self, name: &str) -> Option<&PublicKey> {
        self.principals.get(name).map(|(key, _)| key)
    }

    pub fn account(&self, permit: &str) -> Option<&Account> {
        self.accounts.get(permit)
    }

    /// The principal of each permit that has ever named this buyer, in no order.
    pub fn principals_of(&self, buyer: &Text) -> impl Iterator<Item = &Text> {
        let permits = self.accounts.values().map(|account| &account.permit);
        permits.filter(|permit| permit.buyers.contains(buyer)).map(|permit| &permit.principal)
    }

    /// The claims that still hold some of the permit's cap, oldest first.
    pub fn open_claims<'a>(&'a self, account: &'a Account, now: Time) -> impl Iterator<Item = &'a Held> {
        account.unsettled.iter().filter_map(move |order| self.open_claim(order, now).ok())
    }

    fn open_claim(&self, order: &str, now: Time) -> Result<&Held, Denial> {
        let held = self.claims.get(order).ok_or(Reason::NoClaim)?;
        self.accounts[&held.claim.permit].judge_live(now)?;
        Reason::NoClaim.citing(held.entry).unless(now.whole_seconds() < held.lapses)?;
        Ok(held)
    }

    /// The entry of the claim that holds this purchase, or that bought it.
    fn claimant(&self, principal: &Text, purchase: &Text, now: Time) -> Option<u64> {
        match self.purchases.get(&(principal.clone(), purchase.clone()))? {
            Progress::Claimed { order } => self.open_claim(order, now).ok().map(|held| held.entry),
            Progress::Bought { claim_entry } => Some(*claim_entry),
        }
    }

    pub(in crate::market) fn judge_principal(&self, principal: &Authority) -> Result<(), Denial> {
        self.principals.get(&principal.name).map_or(Ok(()), |(_, entry)| Err(Reason::Taken.citing(*entry)))?;
        Reason::Malformed.unless(is_valid_name(&principal.name))
    }

    pub(in crate::market) fn judge_permit(&self, permit: &Permit) -> Result<(), Denial> {
        self.account(&permit.id).map_or(Ok(()), |account| Err(Reason::Taken.citing(account.entry)))?;
        let are_names = |names: &[Text]| !names.is_empty() && names.iter().all(|name| is_valid_name(name));
        Reason::Malformed.unless(is_id(&permit.id) && are_names(&permit.buyers) && are_names(&permit.scope))
    }

    pub(in crate::market) fn judge_revocation(&self, revocation: &Revocation) -> Result<(), Denial> {
        let account = self.account(&revocation.permit).ok_or(Reason::NoPermit)?;
        account.revoked.map_or(Ok(()), |entry| Err(Reason::Revoked.citing(entry)))
    }

    pub(in crate::market) fn admit(&mut self, entry: u64, principal: &Authority) {
        self.principals.insert(principal.name.clone(), (principal.pubkey.clone(), entry));
    }

    pub(in crate::market) fn grant(&mut self, entry: u64, permit: &Permit) {
        let account =
            Account { permit: permit.clone(), entry, revoked: None, spent: 0, last_paid: None, unsettled: vec![] };
        self.accounts.insert(permit.id.clone(), account);
    }

    /// This voids the permit's open claims too: a claim is open only while its permit is live.
    pub(in crate::market) fn revoke(&mut self, entry: u64, revocation: &Revocation) {
        if let Some(account) = self.accounts.get_mut(&revocation.permit) {
            account.revoked = Some(entry);
        }
    }

    pub(in crate::market) fn use_intent(&mut self, entry: u64, intent: &IntentTerms) {
        self.intents.insert((intent.iss.clone(), intent.jti.clone()), entry);
    }

    /// Ends the order's claim. With nothing paid, its purchase can be claimed again.
    pub(in crate::market) fn settle(&mut self, order: &str, paid: Option<Price>) {
        let Some(Held { claim, entry, .. }) = self.claims.remove(order) else { return };
        let Some(account) = self.accounts.get_mut(&claim.permit) else { return };
        account.unsettled.retain(|other| other != order);
        if let Some(price) = paid {
            account.spent += u64::from(price);
            account.last_paid = Some(entry);
            let need = (account.permit.principal.clone(), claim.purchase);
            self.purchases.insert(need, Progress::Bought { claim_entry: entry });
        }
    }
}

pub(super) fn is_id(id: &str) -> bool {
    (1..=limits::RECEIPT_FIELD_CHARS).contains(&id.chars().count())
}

impl Market {
    pub fn wallets(&self) -> &Wallets {
        &self.records.wallets
    }

    /// The order's claim, while its permit is live and its order has not run out.
    pub fn open_claim(&self, order: &str, now: Time) -> Result<&Held, Denial> {
        self.wallets().open_claim(order, now)
    }

    pub(in crate::market) fn judge_claim(&self, now: Time, claim: &Claim) -> Result<(), Denial> {
        let wallets = self.wallets();
        let account = wallets.account(&claim.permit).ok_or(Reason::NoPermit)?;
        let Account { permit, entry, .. } = account;
        Reason::NoPermit.citing(*entry).unless(permit.buyers.contains(&claim.buyer))?;
        account.judge_live(now)?;
        let order = self.order_open_to(&claim.buyer, &claim.order, now)?;
        Reason::Malformed.unless(is_id(&claim.purchase))?;
        Reason::OutOfScope.citing(*entry).unless(permit.scope.contains(&order.item))?;
        Reason::OverLimit.citing(*entry).unless(claim.amount <= permit.per_purchase)?;
        // Without the `claims` switch, a claim only asks leave: it keeps nobody out and holds nothing back.
        let rival = if self.rules.claims { wallets.claimant(&permit.principal, &claim.purchase, now) } else { None };
        let own = wallets.claims.get(&claim.order).map(|held| held.entry);
        rival.or(own).map_or(Ok(()), |first| Err(Reason::AlreadyClaimed.citing(first)))?;
        let mut taken = account.spent;
        let mut latest = account.last_paid;
        if self.rules.claims {
            for held in wallets.open_claims(account, now) {
                taken += u64::from(held.claim.amount);
                latest = latest.max(Some(held.entry));
            }
        }
        Reason::OverCap.citing(latest.unwrap_or(*entry)).unless(taken + u64::from(claim.amount) <= permit.cap)
    }

    pub(in crate::market) fn apply_claim(&mut self, now: Time, claim: &Claim) {
        let lapses = self.order_open_to(&claim.buyer, &claim.order, now).map_or(0, |order| order.expires);
        let Wallets { accounts, claims, purchases, .. } = &mut self.records.wallets;
        let Some(account) = accounts.get_mut(&claim.permit) else { return };
        account.unsettled.push(claim.order.clone());
        claims.insert(claim.order.clone(), Held { claim: claim.clone(), entry: self.entries, lapses });
        let need = (account.permit.principal.clone(), claim.purchase.clone());
        if !matches!(purchases.get(&need), Some(Progress::Bought { .. })) {
            purchases.insert(need, Progress::Claimed { order: claim.order.clone() });
        }
    }
}
