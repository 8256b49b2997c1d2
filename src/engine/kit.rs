//! Which shops the course's kit shows a buyer.

use crate::domain::random::{Draws, Stream};
use crate::domain::{Order, ShopId};
use crate::haggle::Listing;
use crate::market::Rules;

/// The shops that are open to this order, unless that is all of them. `barred` are those that its kit has ruled out.
pub fn shown_shops(
    shops: &[Listing],
    barred: &[ShopId],
    order: &Order,
    rules: &Rules,
    rng: &mut Stream,
) -> Option<Vec<ShopId>> {
    let is_new = |shop: &Listing| shop.reputation.deals == 0;
    let is_fit = |shop: &Listing| {
        !barred.contains(&shop.id) && rules.cap(shop.reputation.turnover).is_none_or(|cap| cap >= order.budget.into())
    };
    let is_newcomers_turn = rules.newcomer_slot > 0.0 && rng.chance(rules.newcomer_slot);
    let only_new = is_newcomers_turn && shops.iter().any(|shop| is_new(shop) && is_fit(shop));
    if !only_new && rules.starting_cap == 0 && barred.is_empty() {
        return None;
    }
    Some(shops.iter().filter(|shop| is_fit(shop) && (!only_new || is_new(shop))).map(|shop| shop.id).collect())
}
