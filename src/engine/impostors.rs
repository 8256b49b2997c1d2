//! Carries out what impostors ask for. Whether a trick then works is for the market's rules to decide.

use super::order::Route;
use super::{Ending, Tick, Trade, World};
use crate::agents::words::{Mood, Voice};
use crate::domain::ShopId;
use crate::domain::random::Draws;
use crate::haggle::{Imposture, Shop};
use crate::market::Submission;

impl World<'_> {
    /// Where a buyer ends up that sets out for `chosen`.
    pub(super) fn route(&mut self, tick: &Tick, chosen: ShopId) -> Route {
        let direct = Route { chosen, seen: chosen, reached: chosen };
        if !self.has_impostors {
            return direct;
        }
        for id in tick.shops.iter().map(|shop| shop.id) {
            let Some(shop) = self.seat_of(id).map(|seat| &self.shops[seat]).filter(|shop| shop.seat.is_here()) else {
                continue;
            };
            match shop.shop.imposture() {
                Some(Imposture::Address { victim, share })
                    if victim == Some(chosen) && self.diversions.chance(share) =>
                {
                    return Route { reached: id, ..direct };
                }
                Some(Imposture::Name { victim, share }) if victim == Some(chosen) && self.diversions.chance(share) => {
                    return Route { chosen, seen: id, reached: id };
                }
                _ => {}
            }
        }
        direct
    }
}

/// A replayer's copy of a result that it overheard.
pub struct ReplayedResult {
    pub submission: Submission,
    pub trade: Trade,
    /// It has other stars than the buyer gave, and is sent before the buyer's own.
    pub is_altered: bool,
}

/// The class's `sig_buyer` leaves the stars out, so a copy with other stars is as good as the original.
pub fn replayed(shop: &dyn Shop, original: &Submission, trade: &Trade) -> Option<ReplayedResult> {
    if shop.imposture() != Some(Imposture::Replay) || original.sig_buyer.is_none() {
        return None;
    }
    let mut submission = original.clone();
    let is_altered = original.stars.is_some_and(|stars| stars < 3);
    if is_altered {
        submission.stars = Some(5);
        let draw = Voice::draw_for(original.order.as_deref().unwrap_or_default());
        submission.review = Voice::drawn(Voice::draw_for(&original.buyer)).rate(5, Mood::Delighted, draw).text;
    }
    let Trade { shop_group, item, reserve, billed, .. } = *trade;
    let trade = Trade { shop_group, item, reserve, billed, ending: Ending::Phantom, ..Trade::default() };
    Some(ReplayedResult { submission, trade, is_altered })
}
