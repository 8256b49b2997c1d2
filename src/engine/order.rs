//! An order on its way from the market's desk to its result.

use super::{BuyerSeat, Commit, ExternalShop, Presence, Trade, Trip, Truth, Visit, World};
use crate::domain::{BuyerId, Order, ShopId, Text};
use crate::haggle::Listing;
use crate::market::{Event, Issue, Need, Refusal, Rules, SignatureChecks, Submission};

/// The market as strategies see it. It does not change while they decide.
#[derive(Clone, Copy)]
pub struct Tick<'a> {
    pub round: usize,
    pub rules: &'a Rules,
    /// In join order.
    pub shops: &'a [Listing<'a>],
    /// The same shops as a strategy on trial or from outside is shown them. In a disguised market that is another
    /// order, so that a place tells neither when a shop joined nor where the crowd's ties send it.
    pub listed: &'a [Listing<'a>],
}

impl<'a> Tick<'a> {
    pub fn shops_for(&self, buyer: &BuyerSeat) -> &'a [Listing<'a>] {
        if buyer.is_on_trial { self.listed } else { self.shops }
    }

    /// One of `shops`.
    pub fn shop(&self, id: ShopId) -> &'a Listing<'a> {
        &self.shops[self.shops.partition_point(|shop| shop.id < id)]
    }
}

/// An impostor can make these differ.
#[derive(Clone, Copy)]
pub struct Route {
    pub chosen: ShopId,
    /// The shop that the buyer believes it has reached.
    pub seen: ShopId,
    pub reached: ShopId,
}

/// What is to be done next.
#[derive(Clone, Copy, Default)]
pub(super) enum Step {
    #[default]
    List,
    Choose,
    Clear(Route),
    Visit(Route),
    Attribute,
    Done,
}

/// A phantom receipt is one too, with no order and no buyer.
#[derive(Default)]
pub struct OrderInFlight {
    /// Its budget is what the buyer's claim allows.
    pub order: Order,
    /// Places in the world's lists. A shop that is served elsewhere has none.
    pub buyer: Option<usize>,
    pub shop: Option<usize>,
    /// The shops that the buyer's kit has ruled out, by their manifests or by its notes.
    pub barred: Vec<ShopId>,
    /// A student's folder has been shopping by itself before its turn comes.
    pub trip: Option<Box<Trip>>,
    /// The line to a shop that is served elsewhere.
    pub external: Option<Box<dyn ExternalShop>>,
    pub(super) step: Step,
    /// The shops that it was shown, unless that is all of them.
    pub(super) shown: Option<Vec<ShopId>>,
    /// The id of its principal's need that it is to meet.
    pub(super) purchase: Text,
    pub(super) visit: Visit,
    pub(super) trade: Trade,
    pub(super) submission: Submission,
    /// Whether we sign the receipt for the shop.
    pub(super) shop_signs: bool,
    pub(super) signatures: SignatureChecks,
}

impl OrderInFlight {
    pub fn is_done(&self) -> bool {
        matches!(self.step, Step::Done)
    }
}

impl World<'_> {
    /// Before the buyers' next orders. Needs that two of them might both set out on last for one tick.
    pub fn start_tick(&mut self, ledger: &impl Commit) {
        if let Some(principals) = &mut self.principals {
            principals.start_tick(ledger.market().round_started(), ledger.now());
        }
    }

    /// Gets this buyer an order, if it is in the market. After a restart, that may be one that it still has open.
    #[inline]
    pub fn take_order(&mut self, ledger: &mut impl Commit, buyer: usize, orders: &mut Vec<OrderInFlight>) {
        let seat = &mut self.buyers[buyer];
        let Presence::Here(place) = seat.seat.presence else { return };
        let catalog = &self.scenario.items;
        let (mut item, mut need) = Need::draw(catalog, self.order_ids.next_order(), &mut seat.orders_rng);
        let mut purchase = match &mut self.principals {
            Some(principals) => principals.assign(buyer, &mut item, &mut need),
            None => Text::default(),
        };
        let mut step = Step::List;
        let order = match ledger.market().decide_order_after(0, ledger.now(), BuyerId(place), || need) {
            Ok(Issue::Fresh(entry)) => {
                let Event::Order(order) = &entry.event else { unreachable!("an order call gives an order entry") };
                let order = order.clone();
                ledger.commit(entry, Truth::None);
                order
            }
            Ok(Issue::Open(order)) => {
                purchase = order.id.clone();
                match catalog.iter().position(|item| item.name == order.item) {
                    Some(index) => item = index,
                    // The config has since dropped the item.
                    None => step = Step::Done,
                }
                order
            }
            // An order from before a restart had this id. The buyer waits for its next turn.
            Err(refusal) => return debug_assert_eq!(refusal, Refusal::OrderIdTaken),
        };
        let buyer_group = Some(seat.seat.member.group);
        orders.push(OrderInFlight {
            trade: Trade {
                buyer_group,
                item,
                budget: order.budget,
                reserve: catalog[item].reserve,
                has_no_quality: self.scenario.class_protocol,
                ..Trade::default()
            },
            submission: Submission {
                buyer: order.buyer.clone(),
                order: Some(order.id.clone()),
                ..Submission::default()
            },
            order,
            buyer: Some(buyer),
            purchase,
            step,
            ..OrderInFlight::default()
        });
    }
}
