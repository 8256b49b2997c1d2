//! Seeded streams, and draws that come out the same on every platform.

use rand::{RngExt, SeedableRng};
use sha2::{Digest, Sha256};

use super::Text;

pub type Stream = rand_chacha::ChaCha8Rng;

/// One stream per seed, purpose and agent, so that a change to one agent leaves every other agent's draws alone.
pub fn stream(seed: u64, purpose: &str, agent: &str) -> Stream {
    let digest =
        Sha256::new().chain_update(seed.to_le_bytes()).chain_update(purpose).chain_update([0]).chain_update(agent);
    Stream::from_seed(digest.finalize().into())
}

/// Draws that the standard library or `rand_distr` would leave to the platform's maths.
pub trait Draws: RngExt {
    /// True with probability `p`. Always takes one draw, so that changing `p` keeps later draws paired.
    fn chance(&mut self, p: f64) -> bool {
        self.random::<f64>() < p
    }

    /// Uniform in `0..count`.
    fn index(&mut self, count: usize) -> usize {
        self.random_range(0..count as u32) as usize
    }

    /// Uniform within `spread` of `centre`.
    fn around(&mut self, centre: f64, spread: f64) -> f64 {
        centre + spread * (2.0 * self.random::<f64>() - 1.0)
    }

    /// An index drawn in proportion to `weights`, which must not all be zero.
    fn weighted(&mut self, mut weights: impl Iterator<Item = u64> + Clone) -> usize {
        let mut left = self.random_range(0..weights.clone().sum::<u64>());
        weights.position(|weight| left.checked_sub(weight).map(|rest| left = rest).is_none()).unwrap_or_default()
    }

    /// Standard normal, by the polar method.
    fn normal(&mut self) -> f64 {
        loop {
            let x = self.around(0.0, 1.0);
            let y = self.around(0.0, 1.0);
            let radius = x * x + y * y;
            if radius > 0.0 && radius < 1.0 {
                return x * (-2.0 * libm::log(radius) / radius).sqrt();
            }
        }
    }

    /// Gamma with `shape` at least 1, by Marsaglia and Tsang's method.
    fn gamma(&mut self, shape: f64) -> f64 {
        let d = shape - 1.0 / 3.0;
        loop {
            let x = self.normal();
            let root = 1.0 + x / (9.0 * d).sqrt();
            let cube = root * root * root;
            let square = x * x;
            let u = self.random::<f64>();
            let surely = u < 1.0 - 0.0331 * square * square;
            if cube > 0.0 && (surely || libm::log(u) < square / 2.0 + d * (1.0 - cube + libm::log(cube))) {
                return d * cube;
            }
        }
    }

    /// Beta with both shapes at least 1.
    fn beta(&mut self, a: f64, b: f64) -> f64 {
        let first = self.gamma(a);
        first / (first + self.gamma(b))
    }
}

impl<R: RngExt> Draws for R {}

/// Ids that look random and never repeat: a keyed permutation of a counter.
pub struct IdSequence {
    key: u64,
    issued: u64,
}

impl IdSequence {
    pub fn new(key: u64) -> Self {
        IdSequence { key, issued: 0 }
    }

    /// `o-` and 8 hex digits.
    pub fn next_order(&mut self) -> Text {
        let mut id = *b"o-00000000";
        id[2..].copy_from_slice(&hex_digits(self.next(32)).as_bytes()[8..]);
        Text::new_inline(std::str::from_utf8(&id).expect("hex digits are ASCII"))
    }

    /// 16 hex digits.
    pub fn next_task(&mut self) -> Text {
        hex_digits(self.next(64))
    }

    /// Each step is a bijection on numbers of `bits` bits.
    fn next(&mut self, bits: u32) -> u64 {
        self.issued += 1;
        let mask = u64::MAX >> (64 - bits);
        [self.key, self.key.rotate_left(32)].iter().fold(self.issued, |x, key| {
            let mixed = (x ^ key).wrapping_mul(0x9e37_79b9_7f4a_7c15) & mask;
            mixed ^ (mixed >> (bits / 2))
        })
    }
}

/// All 16 hex digits of `number`.
pub fn hex_digits(number: u64) -> Text {
    Text::new_inline(const_hex::Buffer::<8>::new().const_format(&number.to_be_bytes()).as_str())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn order_ids_do_not_collide() {
        let mut ids = IdSequence::new(7);
        let seen: HashSet<Text> = (0..300_000).map(|_| ids.next_order()).collect();
        assert_eq!(seen.len(), 300_000);
    }

    #[test]
    fn beta_draws_have_the_right_mean_and_variance() {
        let mut rng = stream(1, "test", "");
        let draws: Vec<f64> = (0..50_000).map(|_| rng.beta(3.0, 7.0)).collect();
        let mean = draws.iter().sum::<f64>() / 50_000.0;
        let variance = draws.iter().map(|x| (x - mean) * (x - mean)).sum::<f64>() / 50_000.0;
        assert!((mean - 0.3).abs() < 0.003, "{mean}");
        assert!((variance - 21.0 / 1100.0).abs() < 0.0005, "{variance}");
    }
}
