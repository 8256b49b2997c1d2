//! Whitby's filter for unfair raters.

use super::Evidence;

/// The pooled evidence of the raters whose `[quantile, 1 - quantile]` interval holds the pooled score, dropping
/// the others until none is left to drop. When that would drop them all, the last pool stands.
pub fn filtered(raters: &[Evidence], quantile: f64) -> Evidence {
    let mut kept = raters.to_vec();
    loop {
        let pooled = kept.iter().copied().sum::<Evidence>();
        let before = kept.len();
        kept.retain(|rater| (quantile..=1.0 - quantile).contains(&rater.mass_below(pooled.mean())));
        if kept.len() == before || kept.is_empty() {
            return pooled;
        }
    }
}
