//! Agents that join and leave.

use rand::seq::SliceRandom;

use super::Engine;
use crate::domain::{Role, ShopId};
use crate::sim::cast::{Cast, Identity, Presence};
use crate::sim::{Member, Truth};

impl Engine<'_> {
    pub(super) fn orders_until_next_buyer(&self, round: usize, total: u64) -> u64 {
        let expected = self.cast.buyers.iter().filter(|buyer| buyer.seat.presence == Presence::Expected);
        let next = expected.map(|buyer| buyer.seat.joins - round as f64).fold(1.0, f64::min);
        (next * total as f64).ceil() as u64
    }

    /// Lets in those whose time has come, and lets go those whose time is up. `moment` is in rounds.
    pub(super) fn come_and_go(&mut self, moment: f64) -> anyhow::Result<()> {
        let (mut arrivals, Cast { shops, buyers, bots, .. }) = (Vec::new(), &mut self.cast);
        let shop_seats = shops.iter_mut().enumerate().map(|(index, shop)| (&mut shop.seat, Some((Role::Shop, index))));
        let buyer_seats =
            buyers.iter_mut().enumerate().map(|(index, buyer)| (&mut buyer.seat, Some((Role::Buyer, index))));
        for (seat, place) in shop_seats.chain(buyer_seats).chain(bots.iter_mut().map(|bot| (&mut bot.seat, None))) {
            if moment >= seat.leaves {
                seat.presence = Presence::Gone;
            } else if moment >= seat.joins && seat.presence == Presence::Expected {
                // A bot has no name of its own in the registry. The others get their place when they join.
                seat.presence = Presence::Here(0);
                arrivals.extend(place.map(|place| (seat.identity.clone(), seat.member, Some(place))));
                arrivals.extend(
                    seat.sybils.iter().map(|sybil| (sybil.clone(), Member { is_sybil: true, ..seat.member }, None)),
                );
            }
        }
        if self.options.blind {
            arrivals.shuffle(&mut self.turns);
        }
        arrivals.into_iter().try_for_each(|(identity, member, place)| self.join(&identity, member, place))?;
        self.listed.retain(|id| self.cast.shops[self.seats[id.0]].seat.presence == Presence::Here(id.0));
        let scenario = self.scenario;
        self.oversee(|overseer, clerk, seats, _| overseer.upkeep(clerk, scenario, (clerk.cast, seats), moment));
        Ok(())
    }

    /// `place` is the seat that trades under this name. A sybil has none.
    pub(super) fn join(
        &mut self,
        identity: &Identity,
        member: Member,
        place: Option<(Role, usize)>,
    ) -> anyhow::Result<()> {
        let mut url = None;
        match place {
            Some((Role::Shop, index)) => {
                self.cast.shops[index].seat.presence = Presence::Here(self.seats.len());
                self.listed.push(ShopId(self.seats.len()));
                self.seats.push(index);
                url = Some(self.cast.names.url());
            }
            Some((Role::Buyer, index)) => {
                self.cast.buyers[index].seat.presence = Presence::Here(self.market.registry().buyers().len())
            }
            None => {}
        }
        let entry = self.market.decide_join(self.now, identity.join(url))?;
        self.commit(
            entry.ok_or_else(|| anyhow::anyhow!("two agents are named `{}`", identity.name))?,
            Truth::Joined(member),
        );
        Ok(())
    }
}
