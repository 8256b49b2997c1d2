//! The all-knowing buyer: the yardstick that `score` measures a distance from.

use super::World;
use crate::domain::{Order, Price, ShopId};
use crate::haggle::{Buyer, Choice, Forecast, Haggle, Listing, Move, Outcome, Played, Rating};

/// Made anew for each order, from what every listed shop would do. It reviews as `reviewer` does.
pub struct Oracle<'a> {
    pub forecasts: Vec<(ShopId, Option<Forecast>)>,
    pub reviewer: &'a mut dyn Buyer,
}

impl World<'_> {
    /// What each of `shops` would do, if this is the buyer that is told.
    #[inline]
    pub(super) fn forecasts(
        &self,
        buyer: usize,
        shops: &[Listing],
        item: usize,
    ) -> Option<Vec<(ShopId, Option<Forecast>)>> {
        let forecast = |id: ShopId| {
            let seat = &self.shops[self.seat_of(id)?];
            seat.shop.forecast(&seat.wares[item])
        };
        self.buyers[buyer].all_knowing.then(|| shops.iter().map(|shop| (shop.id, forecast(shop.id))).collect())
    }
}

impl Oracle<'_> {
    /// The offer to make to `shop` and the surplus that it brings, if there is any to be had.
    fn prospect(&self, order: &Order, index: usize) -> Option<(Price, f64)> {
        let Forecast { lowest, bill } = self.forecasts[index].1.as_ref()?;
        let surplus = bill.quality * f64::from(order.budget) - f64::from(bill.price);
        (surplus >= 0.0 && *lowest <= order.budget).then_some((*lowest, surplus))
    }
}

impl Buyer for Oracle<'_> {
    fn choose(&mut self, order: &Order, shops: &[Listing]) -> Played<Choice> {
        let surplus = |index| self.prospect(order, index).map_or(f64::NEG_INFINITY, |(_, surplus)| surplus);
        Ok(Choice::best((0..shops.len()).map(surplus), "the highest true surplus"))
    }

    fn offer(&mut self, order: &Order, shop: &Listing, _haggle: &Haggle) -> Played<Move> {
        let index = self.forecasts.iter().position(|(id, _)| *id == shop.id);
        Ok(index.and_then(|index| self.prospect(order, index)).map_or(Move::Walk, |(lowest, _)| Move::Offer(lowest)))
    }

    fn review(&mut self, order: &Order, outcome: &Outcome) -> Played<Option<Rating>> {
        self.reviewer.review(order, outcome)
    }
}
