//! What the server keeps in memory beside the market: the tables, the tokens, and who is present.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::clock::now;
use super::data_folder::Secret;
use crate::domain::{Item, Role, ShopId, Text, Time};
use crate::engine::Member;
use crate::market::{Effect, Entry, Event, Market};
use crate::metrics::Digest;
use crate::metrics::board::Board;
use crate::metrics::suspects::Evidence;

/// A shop whose card has not answered for this long is left out of the list.
const SILENCE_MILLIS: u64 = 180_000;

/// Whom a token stands for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Agent {
    pub role: Role,
    pub name: Text,
}

impl Agent {
    pub fn token(&self, secret: &Secret) -> String {
        secret.token(&["token", self.role.name(), &self.name])
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ShopStatus {
    /// A shop served elsewhere, and when its card last answered.
    Answered(Time),
    House {
        is_open: bool,
    },
    /// By the instructor.
    Removed,
}

impl ShopStatus {
    pub fn is_listed(self, now: Time) -> bool {
        match self {
            ShopStatus::Answered(then) => now.millis_since(then) < SILENCE_MILLIS,
            ShopStatus::House { is_open } => is_open,
            ShopStatus::Removed => false,
        }
    }
}

#[derive(Default)]
pub struct Records {
    pub digest: Digest,
    pub evidence: Evidence,
    pub board: Board,
    /// Both by `ShopId`.
    pub statuses: Vec<ShopStatus>,
    pub joined: Vec<Time>,
    /// The strategy behind each house name, which only the instructor may see.
    pub roles: HashMap<Agent, Text>,
    /// Who is behind each house shop, by its name.
    pub members: HashMap<Text, Member>,
    /// How many entries may have changed a key or a rule, and so the verdict on a signature.
    pub revision: u64,
    removed: BTreeSet<Agent>,
    /// By the token's hash, so that the time a look-up takes tells nothing of any token.
    tokens: HashMap<[u8; 32], Agent>,
}

impl Records {
    pub fn new(catalog: &[Item]) -> Self {
        Records { digest: Digest::new(catalog), ..Records::default() }
    }

    /// Notes an entry that `market` has just applied.
    pub fn record(&mut self, market: &Market, entry: &Entry, effect: Effect, secret: &Secret) {
        self.digest.record(market, entry, effect);
        self.evidence.record(market, market.entries(), entry, effect);
        self.board.record(market, entry, effect);
        self.revision += u64::from(matches!(entry.event.kind(), "round" | "join" | "profile"));
        if let Event::Join(join) = &entry.event {
            let agent = Agent { role: join.role, name: join.name.clone() };
            self.tokens.insert(Sha256::digest(agent.token(secret)).into(), agent);
            let shops = market.registry().shops().len();
            self.statuses.resize(shops, ShopStatus::Answered(now()));
            self.joined.resize(shops, entry.ts);
        }
    }

    pub fn bearer(&self, token: &str) -> Option<&Agent> {
        self.tokens.get::<[u8; 32]>(&Sha256::digest(token).into())
    }

    pub fn note_answer(&mut self, shop: ShopId, now: Time) {
        if let ShopStatus::Answered(then) = &mut self.statuses[shop.0] {
            *then = now;
        }
    }

    /// In join order.
    pub fn listed(&self, now: Time) -> impl Iterator<Item = ShopId> {
        (0..self.statuses.len()).map(ShopId).filter(move |shop| self.statuses[shop.0].is_listed(now))
    }

    pub fn removed(&self) -> &BTreeSet<Agent> {
        &self.removed
    }

    pub fn set_removed(&mut self, market: &Market, agent: Agent, is_removed: bool) {
        if agent.role == Role::Shop
            && let Some(shop) = market.registry().shop_named(&agent.name)
        {
            self.statuses[shop.0] = if is_removed { ShopStatus::Removed } else { ShopStatus::Answered(now()) };
        }
        if is_removed {
            self.removed.insert(agent);
        } else {
            self.removed.remove(&agent);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shop_is_listed_until_its_card_has_been_silent_for_three_minutes() {
        let statuses = vec![
            ShopStatus::House { is_open: false },
            ShopStatus::Answered(Time::from_seconds(1000)),
            ShopStatus::House { is_open: true },
            ShopStatus::Removed,
        ];
        let records = Records { statuses, ..Records::default() };
        let listed = |second| records.listed(Time::from_seconds(second)).map(|shop| shop.0).collect::<Vec<_>>();
        assert_eq!(listed(1179), [1, 2]);
        assert_eq!(listed(1180), [2]);
    }
}
