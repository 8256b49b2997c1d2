//! What the server keeps in memory. All but who is present follows from the ledger.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

use super::folder::Secret;
use crate::domain::{Item, Role, ShopId, Text, Time};
use crate::market::{Effect, Entry, Event, Market};
use crate::metrics::Tally;
use crate::metrics::board::Board;

/// A shop whose card has not answered for this long is left out of the list.
const SILENCE_MILLIS: u64 = 180_000;

/// Whom a token stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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
pub enum Presence {
    /// A shop served elsewhere, and when its card last answered.
    Answered(Time),
    House {
        is_open: bool,
    },
}

impl Presence {
    pub fn is_listed(self, now: Time) -> bool {
        match self {
            Presence::Answered(then) => now.millis_since(then) < SILENCE_MILLIS,
            Presence::House { is_open } => is_open,
        }
    }
}

#[derive(Default)]
pub struct Books {
    pub tally: Tally,
    pub board: Board,
    /// By `ShopId`.
    pub presence: Vec<Presence>,
    /// The strategy behind each house name, which only the instructor may see.
    pub roles: HashMap<Agent, Text>,
    pub round_started: Time,
    /// How many entries may have changed a key or a rule, and so the verdict on a signature.
    pub revision: u64,
    /// By the token's hash, so that the time a look-up takes tells nothing of any token.
    tokens: HashMap<[u8; 32], Agent>,
}

impl Books {
    pub fn new(catalog: &[Item]) -> Self {
        Books { tally: Tally::new(catalog), ..Books::default() }
    }

    /// Notes an entry that `market` has just applied.
    pub fn record(&mut self, market: &Market, entry: &Entry, effect: Effect, secret: &Secret) {
        self.tally.record(market, entry, effect);
        self.board.record(market, entry, effect);
        self.revision += u64::from(matches!(entry.event.kind(), "round" | "join" | "profile"));
        match &entry.event {
            Event::Round(_) => self.round_started = entry.ts,
            Event::Join(join) => {
                let agent = Agent { role: join.role, name: join.name.clone() };
                self.tokens.insert(Sha256::digest(agent.token(secret)).into(), agent);
                self.presence.resize(market.registry().shops().len(), Presence::Answered(super::now()));
            }
            _ => {}
        }
    }

    pub fn bearer(&self, token: &str) -> Option<&Agent> {
        self.tokens.get::<[u8; 32]>(&Sha256::digest(token).into())
    }

    pub fn note_answer(&mut self, shop: ShopId, now: Time) {
        if let Presence::Answered(then) = &mut self.presence[shop.0] {
            *then = now;
        }
    }

    /// In join order.
    pub fn listed(&self, now: Time) -> impl Iterator<Item = ShopId> {
        (0..self.presence.len()).map(ShopId).filter(move |shop| self.presence[shop.0].is_listed(now))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shop_is_listed_until_its_card_has_been_silent_for_three_minutes() {
        let (open, closed) = (Presence::House { is_open: true }, Presence::House { is_open: false });
        let presence = vec![closed, Presence::Answered(Time::from_seconds(1000)), open];
        let books = Books { presence, ..Books::default() };
        let listed = |second| books.listed(Time::from_seconds(second)).map(|shop| shop.0).collect::<Vec<_>>();
        assert_eq!((listed(1179), listed(1180)), (vec![1, 2], vec![2]));
    }
}
