//! Turns knobs until simulated figures come near their targets.
//!
//! Each step tries the corners of a small box around the present settings, works out how every figure slopes with every
//! knob, and goes to where those slopes predict the least miss. All knobs move at once, so noise averages out.

/// Corners to try in a step.
pub const CORNERS: usize = 32;
pub const STEPS: usize = 10;
/// The answer is the mean of this many last steps, each of which saw other seeds.
const LAST_STEPS: usize = 4;
/// Half the box's width in the first step and in the last, as a share of each knob's range.
const REACH: [f64; 2] = [0.14, 0.06];
/// A knob this far from its start costs as much as a figure that misses by its tolerance. So one that the figures say
/// nothing about stays near its start.
const PULL: f64 = 0.5;

pub struct Knob {
    pub key: String,
    pub low: f64,
    pub start: f64,
    pub high: f64,
}

/// Settings are kept as shares of their knobs' ranges.
pub struct Search<'a> {
    knobs: &'a [Knob],
    /// Where each step has ended, and first the start.
    path: Vec<Vec<f64>>,
}

/// Which side of the box a corner is on for a knob. Any two knobs' sides are uncorrelated over the corners, and so is
/// any knob's with the product of two others'. That holds for up to half as many knobs as corners.
fn side(corner: usize, knob: usize) -> f64 {
    let pattern = (0..CORNERS).filter(|pattern| pattern.count_ones() % 2 == 1).nth(knob).expect("too many knobs");
    if (corner & pattern).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 }
}

impl<'a> Search<'a> {
    pub fn new(knobs: &'a [Knob]) -> Self {
        Search {
            knobs,
            path: vec![knobs.iter().map(|knob| (knob.start - knob.low) / (knob.high - knob.low)).collect()],
        }
    }

    fn reach(&self) -> f64 {
        REACH[0] + (REACH[1] - REACH[0]) * (self.path.len() - 1) as f64 / (STEPS - 1) as f64
    }

    /// The box stays within the knobs' ranges.
    fn middle(&self) -> Vec<f64> {
        self.path[self.path.len() - 1].iter().map(|share| share.clamp(self.reach(), 1.0 - self.reach())).collect()
    }

    fn settings(&self, shares: impl Iterator<Item = f64>) -> Vec<f64> {
        self.knobs
            .iter()
            .zip(shares)
            .map(|(knob, share)| knob.low + (knob.high - knob.low) * share.clamp(0.0, 1.0))
            .collect()
    }

    pub fn present(&self) -> Vec<f64> {
        self.settings(self.middle().into_iter())
    }

    /// The settings to try next.
    pub fn corners(&self) -> Vec<Vec<f64>> {
        let middle = self.middle();
        let corner =
            |corner| self.settings((0..middle.len()).map(|knob| middle[knob] + self.reach() * side(corner, knob)));
        (0..CORNERS).map(corner).collect()
    }

    /// `misses` has, for each figure, how many tolerances it lay above its target at each corner.
    pub fn step(&mut self, misses: &[Vec<f64>]) {
        let reach = self.reach();
        let middle = self.middle();
        let slope = |at_corners: &Vec<f64>, knob| {
            at_corners.iter().enumerate().map(|(corner, miss)| side(corner, knob) * miss).sum::<f64>()
                / (CORNERS as f64 * reach)
        };
        let slopes: Vec<Vec<f64>> =
            (0..middle.len()).map(|knob| misses.iter().map(|figure| slope(figure, knob)).collect()).collect();
        let mut predicted: Vec<f64> = misses.iter().map(|figure| figure.iter().sum::<f64>() / CORNERS as f64).collect();
        let mut next = middle.clone();
        // Least squares within bounds, one knob at a time.
        for knob in (0..middle.len()).cycle().take(300 * middle.len()) {
            let pull = 1.0 / (PULL * PULL);
            let from_figures: f64 = slopes[knob].iter().zip(&predicted).map(|(slope, miss)| slope * miss).sum();
            let steepness = slopes[knob].iter().map(|slope| slope * slope).sum::<f64>() + pull;
            let best = next[knob] - (from_figures + pull * (next[knob] - self.path[0][knob])) / steepness;
            let allowed = best.clamp(middle[knob] - reach, middle[knob] + reach);
            predicted.iter_mut().zip(&slopes[knob]).for_each(|(miss, slope)| *miss += slope * (allowed - next[knob]));
            next[knob] = allowed;
        }
        self.path.push(next);
    }

    pub fn answer(&self) -> Vec<f64> {
        let last = &self.path[self.path.len().saturating_sub(LAST_STEPS)..];
        self.settings(
            (0..self.knobs.len()).map(|knob| last.iter().map(|shares| shares[knob]).sum::<f64>() / last.len() as f64),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_settings_that_the_figures_fix_and_leaves_the_rest() {
        let knobs = ["a", "b", "idle"].map(|key| Knob { key: key.into(), low: 0.0, start: 5.0, high: 10.0 });
        let mut search = Search::new(&knobs);
        for _ in 0..STEPS {
            let sums = search.corners().iter().map(|at| (at[0] + at[1] - 10.0) / 0.1).collect();
            let products = search.corners().iter().map(|at| (at[0] * at[0] * at[1] - 32.0) / 0.5).collect();
            search.step(&[sums, products]);
        }
        let found = search.answer();
        let wanted = if found[0] < 5.0 { [2.0, 8.0, 5.0] } else { [9.66, 0.34, 5.0] };
        // The search steers by a figure's mean over the box, so a curved one leaves it a little off.
        assert!(found.iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() < 0.2), "{found:?}");
    }
}
