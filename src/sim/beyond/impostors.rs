//! Stages what impostors ask for. Whether a trick then works is for the market's rules to decide.

use crate::domain::random::{Draws, Stream};
use crate::domain::{ShopId, Text};
use crate::haggle::{Imposture, Shop};
use crate::market::{Market, Submission};
use crate::sim::visit::{Answer, Floor};
use crate::sim::{Ending, Trade};

/// Who answers a buyer that sets out for `meant`.
pub fn answer(floor: &Floor, meant: ShopId, rng: &mut Stream) -> Answer {
    let intercept = |id: ShopId| match floor.shops[floor.seats[id.0]].shop.imposture()? {
        Imposture::Address { victim, share } if victim == Some(meant) => {
            rng.chance(share).then_some(Answer { face: meant, behind: id })
        }
        Imposture::Name { victim, share } if victim == Some(meant) => rng.chance(share).then_some(Answer::of(id)),
        _ => None,
    };
    floor.listing.iter().map(|shop| shop.id).find_map(intercept).unwrap_or(Answer::of(meant))
}

/// The name that a look-alike builds its own on.
pub fn look_alike_stem<'a>(market: &'a Market, shop: &dyn Shop) -> Option<&'a Text> {
    let Imposture::Name { victim, .. } = shop.imposture()? else { return None };
    Some(&market.registry().shops()[victim?.0].name)
}

/// A replayer's copy of a result that it overheard.
pub struct Copy {
    pub submission: Submission,
    pub trade: Trade,
    /// It has other stars than the buyer gave, and is sent before the buyer's own.
    pub is_altered: bool,
}

/// The class's `sig_buyer` leaves the stars out, so a copy with other stars is as good as the original.
pub fn copy(shop: &dyn Shop, original: &Submission, trade: &Trade) -> Option<Copy> {
    (shop.imposture() == Some(Imposture::Replay) && original.sig_buyer.is_some()).then(|| {
        let (mut submission, is_altered) = (original.clone(), original.stars.is_some_and(|stars| stars < 3));
        if is_altered {
            (submission.stars, submission.review) = (Some(5), Text::new_static("Would buy again."));
        }
        let Trade { shop_group, item, reserve, billed, .. } = *trade;
        let trade = Trade { shop_group, item, reserve, billed, ending: Ending::Phantom, ..Trade::default() };
        Copy { submission, trade, is_altered }
    })
}
