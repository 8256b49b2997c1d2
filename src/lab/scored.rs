//! A strategy's trial beside those of all that it is compared with.

use super::advice::{Advice, Method};
use super::arena::{Arena, Part};
use super::batch::Batch;
use super::entrant::Entrant;
use super::score::Scorecard;
use crate::agents::buyers::{ALL_KNOWING, CHAMPION};
use crate::domain::Role;

pub struct Scored {
    pub card: Scorecard,
    /// The other version first, if there is one, and then the baselines.
    pub rivals: Vec<Scorecard>,
    /// Both for a buyer.
    pub all_knowing: Option<Scorecard>,
    pub advice: Option<Advice>,
    /// Whether the strategy plays the same way a second time.
    pub can_replay: bool,
}

/// The `other` version, and then each baseline that is not on the page already.
fn rivals(arena: &Arena, batch: &mut Batch, own: &Entrant, other: &[Entrant]) -> anyhow::Result<Vec<Scorecard>> {
    let baselines = match own.role {
        Role::Buyer => ["house", "random", "beta", CHAMPION],
        Role::Shop => ["honest", "firm", "repricer", "milker"],
    };
    let is_new = |baseline: &Entrant| !other.contains(baseline) && (baseline != own || !arena.own_changes.is_empty());
    let baselines = baselines.map(|name| Entrant::built_in(own.role, name)).into_iter().filter(is_new);
    other.iter().cloned().chain(baselines).map(|rival| arena.play(batch, &rival, Part::Baseline)).collect()
}

impl Scored {
    /// `card` is all that `batch` has played so far. `is_paid` if the strategy's prompts cost money.
    pub fn beside(
        arena: &Arena,
        batch: &mut Batch,
        card: Scorecard,
        other: &[Entrant],
        is_paid: bool,
    ) -> anyhow::Result<Self> {
        let can_replay = batch.is_reproducible();
        let rivals = rivals(arena, batch, &card.entrant, other)?;
        let mut all_knowing = None;
        let mut advice = None;
        if card.entrant.role == Role::Buyer {
            all_knowing = Some(arena.play_baseline(batch, Role::Buyer, ALL_KNOWING)?);
            let champion = rivals.iter().find(|rival| rival.entrant.strategy == CHAMPION).unwrap_or(&card);
            // More runs of a strategy that calls on something outside could cost its owner money.
            let method = if can_replay && !is_paid { Method::Replay } else { Method::PlayBack };
            advice = Some(Advice::find(arena, batch, &card, champion, method)?);
        }
        Ok(Scored { card, rivals, all_knowing, advice, can_replay })
    }
}
