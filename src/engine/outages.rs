//! A student's shop runs on a laptop behind a tunnel. It goes down now and then, and comes back at a new address.

use super::{Commit, Presence, World};
use crate::domain::random::{Draws, Stream};
use crate::market::{Refusal, Rules};

const MEAN_OUTAGE_SECONDS: f64 = 600.0;
/// The chance that a shop which missed Lab 2 has caught up when it comes back.
const CATCHES_UP: f64 = 0.5;

pub struct Outages {
    /// Of the time.
    share_down: f64,
    seconds_to_change: f64,
    rng: Stream,
}

impl Outages {
    /// Some laptops are nearly always on and some seldom, so each draws its own share around the `mean`.
    pub fn new(mean: f64, mut rng: Stream) -> Self {
        let share_down = rng.around(mean, mean.min(1.0 - mean));
        let mut outages = Outages { share_down, seconds_to_change: 0.0, rng };
        outages.draw_spell(false);
        outages
    }

    fn draw_spell(&mut self, is_down: bool) {
        let ups_per_down = (1.0 - self.share_down) / self.share_down;
        let mean = MEAN_OUTAGE_SECONDS * if is_down { 1.0 } else { ups_per_down };
        self.seconds_to_change = -mean * libm::log(1.0 - self.rng.around(0.5, 0.5));
    }
}

impl World<'_> {
    /// The seats of the shops that go down or come back in these `seconds`.
    pub(super) fn outages_due(&mut self, rules: &Rules, seconds: f64) -> Vec<usize> {
        let mut due = Vec::new();
        for (index, shop) in self.shops.iter_mut().enumerate() {
            let Some(outages) = &mut shop.outages else { continue };
            let is_down = shop.seat.presence == Presence::Down;
            if !is_down && !shop.seat.is_here() {
                continue;
            }
            outages.seconds_to_change -= seconds;
            // A manifest ties a shop to its address, so under those rules every shop is hosted properly.
            let changes = if rules.manifests { is_down } else { outages.seconds_to_change <= 0.0 };
            if changes {
                outages.draw_spell(!is_down);
                due.push(index);
            }
        }
        due
    }

    pub(super) fn go_down_or_come_back(&mut self, ledger: &mut impl Commit, index: usize) -> Result<(), Refusal> {
        let rules = ledger.market().rules();
        let shop = &mut self.shops[index];
        if shop.seat.is_here() {
            shop.seat.presence = Presence::Down;
        } else if shop.seat.presence == Presence::Down {
            shop.restarts += usize::from(!rules.manifests);
            let has_caught_up = shop.outages.as_mut().is_some_and(|outages| outages.rng.chance(CATCHES_UP));
            shop.can_sign |= has_caught_up && rules.asks_for_signatures();
            self.join_as_shop(ledger, index)?;
        }
        Ok(())
    }
}
