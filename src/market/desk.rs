//! The order desk: what was ordered, what is still open, and which tasks have been billed.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use crate::domain::{BuyerId, Order, Price, Text, Time};

/// What the checks need of an order. It is kept for every order ever issued, so it is small.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Issued {
    buyer: u32,
    item: u32,
    pub budget: Price,
    pub closed: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct Desk {
    orders: IndexMap<Text, Issued, RandomState>,
    items: IndexSet<Text, RandomState>,
    tasks: IndexSet<Text, RandomState>,
    /// By buyer.
    latest: Vec<Option<Latest>>,
}

#[derive(Debug, PartialEq)]
struct Latest {
    order: Order,
    issued_at: Time,
    index: usize,
}

impl Issued {
    pub fn is_for(&self, buyer: Option<BuyerId>) -> bool {
        buyer == Some(BuyerId(self.buyer as usize))
    }
}

impl Desk {
    pub fn order(&self, id: &Text) -> Option<&Issued> {
        self.orders.get(id)
    }

    pub fn item_of(&self, order: &Issued) -> &Text {
        &self.items[order.item as usize]
    }

    pub fn has_task(&self, task: &str) -> bool {
        self.tasks.contains(task)
    }

    /// The buyer's order that has neither a result nor run out.
    pub fn open_order(&self, buyer: BuyerId, now: Time) -> Option<&Order> {
        let latest = self.latest.get(buyer.0)?.as_ref()?;
        (!self.orders[latest.index].closed && now.whole_seconds() < latest.order.expires).then_some(&latest.order)
    }

    pub fn last_issued_at(&self, buyer: BuyerId) -> Option<Time> {
        Some(self.latest.get(buyer.0)?.as_ref()?.issued_at)
    }

    pub(super) fn reserve(&mut self, orders: usize) {
        self.orders.reserve(orders);
        self.tasks.reserve(orders);
    }

    pub(super) fn issue(&mut self, buyer: BuyerId, order: &Order, now: Time) {
        let item = self.items.get_index_of(&order.item).unwrap_or_else(|| self.items.insert_full(order.item.clone()).0);
        let issued = Issued { buyer: buyer.0 as u32, item: item as u32, budget: order.budget, closed: false };
        let (index, _) = self.orders.insert_full(order.id.clone(), issued);
        if self.latest.len() <= buyer.0 {
            self.latest.resize_with(buyer.0 + 1, || None);
        }
        self.latest[buyer.0] = Some(Latest { order: order.clone(), issued_at: now, index });
    }

    /// Any result by its own buyer closes an order. Gives the order as it stood before.
    pub(super) fn close(&mut self, id: &Text, buyer: Option<BuyerId>) -> Option<Issued> {
        let order = self.orders.get_mut(id)?;
        let before = *order;
        order.closed |= order.is_for(buyer);
        Some(before)
    }

    pub(super) fn note_task(&mut self, task: &Text) {
        self.tasks.insert(task.clone());
    }
}
