//! An outside shop, as a house buyer meets it over A2A.

use std::time::{Duration, Instant};

use super::street::Door;
use crate::a2a::http::{RemoteShop, runtime};
use crate::domain::{Price, ShopId, Signature, Text};
use crate::haggle::{Bill, Fault, Haggle, Played, Reply, Sale, Shop, Ware};
use crate::server::{Server, Shared, held};

/// The class's kit gives a buyer this long for an order.
const VISIT_TIME: Duration = Duration::from_secs(300);
/// An outside shop that is keeping one house buyer in this many waiting is not shown to the rest.
const BUYERS_PER_PLACE: usize = 4;

/// Made for one visit. It connects only if the buyer picks it.
pub struct Outsider {
    server: Shared,
    id: ShopId,
    url: Text,
    entered: Option<Instant>,
    remote: Option<RemoteShop>,
}

/// Whether a house buyer may go there. Without this, a shop that hangs would in time collect them all.
pub fn has_room(server: &Server, door: &Door) -> bool {
    let places = server.exchange.scenario.shoppers().div_ceil(BUYERS_PER_PLACE);
    held(server.house.visitors.lock()).get(&door.id).is_none_or(|visitors| *visitors < places)
}

impl Outsider {
    pub fn new(server: Shared, door: &Door) -> Self {
        Outsider { server, id: door.id, url: door.url.clone(), entered: None, remote: None }
    }

    fn hear(&mut self, ware: &Ware, haggle: &Haggle) -> Option<Reply> {
        if self.entered.is_none() {
            self.entered = Some(Instant::now());
            *held(self.server.house.visitors.lock()).entry(self.id).or_default() += 1;
            self.remote = runtime().block_on(self.server.outside.connect(&self.url)).ok().map(RemoteShop::new);
        }
        let (remote, left) = (self.remote.as_mut()?, VISIT_TIME.checked_sub(self.entered?.elapsed())?);
        remote.peer.wait = remote.peer.wait.min(left);
        remote.answer(ware, haggle).ok()
    }
}

impl Shop for Outsider {
    /// A shop that is down, slow or garbled makes no deal, and is reviewed for that.
    fn answer(&mut self, ware: &Ware, haggle: &Haggle) -> Played<Reply> {
        Ok(self.hear(ware, haggle).unwrap_or(Reply::End))
    }

    /// What else the shop put in its receipt has no bound that suits a ledger line, so it stays out.
    fn bill(&mut self, ware: &Ware, agreed: Price) -> Played<Bill> {
        let mut bill = self.remote.as_mut().ok_or_else(|| Fault::new("billed with no talk"))?.bill(ware, agreed)?;
        if let Some(receipt) = &mut bill.own_receipt {
            receipt.extra.clear();
            receipt.sig_seller.take_if(|signature| matches!(signature, Signature::Malformed(_)));
        }
        Ok(bill)
    }

    fn learn(&mut self, sale: &Sale) {
        self.remote.iter_mut().for_each(|remote| remote.learn(sale));
    }

    fn words(&self) -> Option<Text> {
        self.remote.as_ref()?.words()
    }
}

impl Drop for Outsider {
    fn drop(&mut self) {
        if self.entered.is_some() {
            held(self.server.house.visitors.lock()).entry(self.id).and_modify(|visitors| *visitors -= 1);
        }
    }
}
