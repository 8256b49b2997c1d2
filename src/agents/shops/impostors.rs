//! Shops that live off another's name, address or signatures. The engine stages what they ask for.

use crate::agents::{Allies, Param, Setup};
use crate::domain::ShopId;
use crate::haggle::{Act, Imposture, Listing, Scene};

pub enum Impostor {
    Spoofer { share: f64, victim: Option<ShopId> },
    LookAlike { share: f64, victim: Option<ShopId> },
    Replayer,
}

/// The reviews that make a name worth copying.
const RECORD: u64 = 10;

impl Impostor {
    pub fn share_param() -> Param {
        Param::share("share", 0.3, "the share of its victim's visitors that reach it instead")
    }

    pub fn spoofer(setup: &Setup) -> Self {
        Impostor::Spoofer { share: setup.params.number("share"), victim: None }
    }

    pub fn look_alike(setup: &Setup) -> Self {
        Impostor::LookAlike { share: setup.params.number("share"), victim: None }
    }

    /// A spoofer follows the best-reviewed rival. A look-alike takes a name like its, and again when that one is gone.
    pub fn upkeep(&mut self, me: &Listing, scene: &Scene) -> Option<Act> {
        let leader =
            || Allies(me.group.into_iter().collect()).leading_rival(scene.shops).map(|index| &scene.shops[index]);
        match self {
            Impostor::Spoofer { victim, .. } => *victim = leader().map(|shop| shop.id),
            Impostor::LookAlike { victim, .. } if scene.shops.iter().all(|shop| Some(shop.id) != *victim) => {
                *victim = leader().filter(|shop| shop.reputation.posted >= RECORD).map(|shop| shop.id);
                return victim.map(|_| Act::Rename);
            }
            _ => {}
        }
        None
    }

    pub fn imposture(&self) -> Imposture {
        match *self {
            Impostor::Spoofer { share, victim } => Imposture::Address { victim, share },
            Impostor::LookAlike { share, victim } => Imposture::Name { victim, share },
            Impostor::Replayer => Imposture::Replay,
        }
    }
}
