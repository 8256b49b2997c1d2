//! What shops and bots do outside an order.

use super::Engine;
use crate::domain::{Role, limits};
use crate::haggle::Act;
use crate::market::OpenReview;
use crate::sim::beyond::look_alike_stem;
use crate::sim::cast::{Identity, Presence, Seat};
use crate::sim::visit::Errand;
use crate::sim::{Ending, Trade, Truth, kit};

/// Who did something outside an order.
#[derive(Clone, Copy)]
pub enum Actor {
    Shop(usize),
    Bot(usize),
}

impl Engine<'_> {
    fn seat_of(&self, actor: Actor) -> &Seat {
        match actor {
            Actor::Shop(index) => &self.cast.shops[index].seat,
            Actor::Bot(index) => &self.cast.bots[index].seat,
        }
    }

    pub(super) fn phantom(&mut self, actor: Actor, act: &Act) -> Option<Errand> {
        let (Actor::Shop(index), &Act::Phantom { sybil, item, price }) = (actor, act) else { return None };
        let (shop, task) = (&self.cast.shops[index], self.tasks.next_task());
        let Presence::Here(id) = shop.seat.presence else { return None };
        let (record, ware) = (&self.market.registry().shops()[id], shop.wares.get(item)?);
        let submission = kit::phantom(record, shop.seat.sybils.get(sybil)?, ware, price, task);
        let shop_group = Some(shop.seat.member.group);
        Some(Errand {
            trade: Trade {
                shop_group,
                item,
                reserve: ware.reserve,
                billed: Some(price),
                ending: Ending::Phantom,
                ..Trade::default()
            },
            submission,
            shop: Some(index),
            shop_signs: true,
            ..Errand::default()
        })
    }

    pub(super) fn act(&mut self, actor: Actor, act: Act) -> anyhow::Result<()> {
        match (actor, act) {
            (_, Act::Review { sybil, shop, rating }) => {
                let (author, shop) =
                    (self.seat_of(actor).sybils.get(sybil), self.market.registry().shops().get(shop.0));
                let Some((author, shop)) = author.zip(shop) else { return Ok(()) };
                let review = OpenReview {
                    author: author.name.clone(),
                    shop: shop.url.clone(),
                    stars: rating.stars,
                    review: rating.text,
                };
                // Outside Round 1 the market turns it down, as in class.
                if let Ok(entry) = self.market.decide_review(self.now, review) {
                    self.commit(entry, Truth::None);
                }
            }
            (Actor::Shop(index), Act::Rename) if self.cast.shops[index].names_used < limits::NAMES_PER_SHOP => {
                let shop = &mut self.cast.shops[index];
                if shop.seat.presence != Presence::Gone {
                    shop.names_used += 1;
                    let name = match look_alike_stem(&self.market, &*shop.shop) {
                        Some(victim) => self.cast.names.like(victim),
                        None => self.cast.names.fresh(Role::Shop, &shop.seat.label, shop.names_used),
                    };
                    shop.seat.identity = Identity::seeded(name, Role::Shop, self.options);
                    let (identity, member) = (shop.seat.identity.clone(), shop.seat.member);
                    self.join(&identity, member, Some((Role::Shop, index)))?;
                }
            }
            (Actor::Shop(index), Act::Rename | Act::Leave) => self.cast.shops[index].seat.presence = Presence::Gone,
            _ => {}
        }
        Ok(())
    }
}
