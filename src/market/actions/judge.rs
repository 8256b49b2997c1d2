//! Decides and applies signed actions.

use foldhash::HashMap;

use super::purchase::Cleared;
use super::{Action, Denial, Reason, RefusedAction, Signed, Stamp};
use crate::domain::{PublicKey, Role, SecretKey, Text, Time};
use crate::market::identity::{Merchants, Profiles};
use crate::market::permits::Wallets;
use crate::market::{Entry, Event, Market, Refusal};

/// How far an action's time may be from the market's.
pub const FRESH_MILLIS: u64 = 300_000;

/// What the market keeps for the rule sets beyond Round 2. It stays empty under the class's.
#[derive(Debug, Default, PartialEq)]
pub struct Records {
    /// By agent id: its last sequence number, and the entry that used it.
    sequences: HashMap<Text, (u64, u64)>,
    /// By order, until its result.
    pub cleared: HashMap<Text, Cleared>,
    pub profiles: Profiles,
    pub merchants: Merchants,
    pub wallets: Wallets,
}

impl Market {
    /// The lowest sequence number that this agent may use next.
    pub fn next_sequence(&self, agent: &str) -> u64 {
        self.records.sequences.get(agent).map_or(0, |(seq, _)| seq.saturating_add(1))
    }

    /// Signs `action` with its signer's next sequence number.
    pub fn stamped(&self, action: Action, key: &SecretKey, now: Time) -> Signed {
        action.signed(key, self.next_sequence(&key.public().agent_id()), now)
    }

    /// Gives the action's entry or a `refusal` entry, and none for the retry of a profile change that was made.
    pub fn decide_action(&self, now: Time, signed: Signed) -> Result<Option<Entry>, Refusal> {
        if !self.rules.takes_actions() {
            return Err(Refusal::NoActions);
        }
        if self.is_profile_retry(&signed) {
            return Ok(None);
        }
        Ok(Some(match self.judge(now, &signed.action, Some(&signed.stamp)) {
            Ok(()) => self.entry(now, Event::Action(Box::new(signed))),
            Err(denial) => {
                self.refusal(now, RefusedAction { action: signed.action, denial, stamp: Some(signed.stamp) })
            }
        }))
    }

    pub(super) fn refusal(&self, now: Time, refused: RefusedAction) -> Entry {
        self.entry(now, Event::Refusal(Box::new(refused)))
    }

    pub(in crate::market) fn judge(&self, now: Time, action: &Action, stamp: Option<&Stamp>) -> Result<(), Denial> {
        self.authenticate(now, action, stamp)?;
        match action {
            Action::Profile(profile) => self.judge_profile(profile),
            Action::Registrar(_) => self.records.merchants.judge_registrar(),
            Action::Genesis(genesis) => self.judge_genesis(genesis),
            Action::Manifest(manifest) => self.judge_manifest(manifest),
            Action::Principal(principal) => self.records.wallets.judge_principal(principal),
            Action::Permit(permit) => self.records.wallets.judge_permit(permit),
            Action::Revocation(revocation) => self.records.wallets.judge_revocation(revocation),
            Action::Claim(claim) => self.judge_claim(now, claim),
            Action::Purchase(purchase) => self.judge_purchase(now, purchase),
            // A result comes with its receipt, by the class's call.
            Action::Result(_) => Err(Reason::Malformed.into()),
        }
    }

    pub(super) fn authenticate(&self, now: Time, action: &Action, stamp: Option<&Stamp>) -> Result<(), Denial> {
        let (key, stamp) = self.signer(action).zip(stamp).ok_or(Reason::BadSignature)?;
        Reason::BadSignature.unless(stamp.is_by(key, action))?;
        if !self.rules.signed_actions {
            return Ok(());
        }
        if let Some(&(last, entry)) = self.records.sequences.get(&stamp.agent) {
            Reason::Replayed.citing(entry).unless(stamp.seq > last)?;
        }
        Reason::Stale.unless(stamp.ts.abs_diff(now.0) <= FRESH_MILLIS)
    }

    /// The key that must have signed `action`.
    fn signer<'a>(&'a self, action: &'a Action) -> Option<&'a PublicKey> {
        let wallets = &self.records.wallets;
        match action {
            Action::Profile(profile) => self.registry.holder(&profile.name, profile.role),
            Action::Registrar(authority) | Action::Principal(authority) => Some(&authority.pubkey),
            Action::Genesis(genesis) => self.registry.holder(&genesis.name, Role::Shop),
            Action::Manifest(_) => self.records.merchants.registrar(),
            Action::Permit(permit) => wallets.principal_key(&permit.principal),
            Action::Revocation(revocation) => {
                wallets.principal_key(&wallets.account(&revocation.permit)?.permit.principal)
            }
            Action::Claim(claim) => self.registry.buyer_key(&claim.buyer),
            Action::Purchase(purchase) => self.registry.buyer_key(&purchase.buyer),
            Action::Result(result) => self.registry.buyer_key(&result.buyer),
        }
    }

    pub(in crate::market) fn apply_action(&mut self, now: Time, signed: &Signed) {
        self.use_sequence(&signed.stamp);
        let entry = self.entries;
        let Records { merchants, wallets, .. } = &mut self.records;
        match &signed.action {
            Action::Profile(profile) => self.apply_profile(profile),
            Action::Registrar(registrar) => merchants.appoint(entry, registrar),
            Action::Genesis(genesis) => self.apply_genesis(genesis, signed),
            Action::Manifest(manifest) => self.apply_manifest(now, manifest, signed),
            Action::Principal(principal) => wallets.admit(entry, principal),
            Action::Permit(permit) => wallets.grant(entry, permit),
            Action::Revocation(revocation) => wallets.revoke(entry, revocation),
            Action::Claim(claim) => self.apply_claim(now, claim),
            Action::Purchase(purchase) => self.apply_purchase(now, purchase),
            Action::Result(_) => {}
        }
    }

    /// Otherwise a refused action could be sent again by anyone, once it would pass.
    pub(in crate::market) fn apply_refusal(&mut self, refused: &RefusedAction) {
        if refused.denial.reason.is_authentic()
            && let Some(stamp) = &refused.stamp
        {
            self.use_sequence(stamp);
        }
    }

    pub(super) fn use_sequence(&mut self, stamp: &Stamp) {
        let last = self.records.sequences.entry(stamp.agent.clone()).or_default();
        *last = (*last).max((stamp.seq, self.entries));
    }
}
