//! A copy of the shop list, so that strategies can take their time over it with no lock held.

use super::stall::Stall;
use crate::domain::{ShopId, Text};
use crate::haggle::{Listing, Shop};
use crate::market::{Reputation, Review, Rules};
use crate::server::books::Presence;
use crate::server::{Server, held, now};

pub struct Street {
    pub round: usize,
    pub rules: Rules,
    /// In join order.
    pub doors: Vec<Door>,
}

/// One listed shop.
pub struct Door {
    pub id: ShopId,
    pub name: Text,
    pub url: Text,
    /// An outside shop has none.
    pub stall: Option<Stall>,
    counts: Reputation<'static>,
    reviews: Vec<Review>,
}

impl Street {
    pub fn of(server: &Server) -> Self {
        let (state, stalls) = (server.exchange.read(), held(server.house.stalls.read()));
        let door = |id: ShopId| {
            let (record, reputation) = (&state.market.registry().shops()[id.0], state.market.reputation(id));
            let stall = match state.books.presence[id.0] {
                Presence::House { .. } => Some(stalls.get(&id)?.clone()),
                Presence::Answered(_) => None,
            };
            let (counts, reviews) = (reputation.with_reviews(&[]), reputation.reviews.to_vec());
            Some(Door { id, name: record.name.clone(), url: record.url.clone(), stall, counts, reviews })
        };
        let doors = state.books.listed(now()).filter_map(door).collect();
        Street { round: state.market.round(), rules: *state.market.rules(), doors }
    }

    pub fn listing(&self) -> Vec<Listing<'_>> {
        self.doors.iter().map(Door::listing).collect()
    }
}

impl Door {
    fn listing(&self) -> Listing<'_> {
        Listing {
            notice: self.stall.as_ref().and_then(|stall| stall.shop.notice()),
            group: self.stall.as_ref().map(|stall| stall.seat.member.group),
            ..Listing::new(self.id, &self.name, &self.url, self.counts.with_reviews(&self.reviews))
        }
    }
}
