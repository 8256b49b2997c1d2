//! Shops that live off another's name, address or signatures. The engine carries out what they ask for.

use crate::agents::Allies;
use crate::haggle::{Act, Imposture, Scene};

/// The reviews that make a name worth copying.
const REVIEWS_WORTH_COPYING: u64 = 10;

pub struct Impostor {
    pub trick: Imposture,
    pub(super) allies: Allies,
}

impl Impostor {
    pub fn new(trick: Imposture) -> Self {
        Impostor { trick, allies: Allies::default() }
    }

    /// A spoofer follows the best-reviewed rival. A look-alike takes a name like its, and again when that one is gone.
    pub fn upkeep(&mut self, scene: &Scene) -> Option<Act> {
        let leader = || self.allies.leading_rival(scene.shops).map(|index| &scene.shops[index]);
        match &mut self.trick {
            Imposture::Address { victim, .. } => *victim = leader().map(|shop| shop.id),
            Imposture::Name { victim, .. } if scene.shops.iter().all(|shop| Some(shop.id) != *victim) => {
                *victim = leader().filter(|shop| shop.reputation.posted >= REVIEWS_WORTH_COPYING).map(|shop| shop.id);
                return victim.map(|_| Act::Rename);
            }
            _ => {}
        }
        None
    }
}
