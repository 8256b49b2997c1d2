//! The Beta distribution function. `statrs` has one, but on each platform's own maths, and this one feeds decisions.

use libm::{exp, lgamma, log};

pub fn beta_cdf(a: f64, b: f64, x: f64) -> f64 {
    if x <= 0.0 || x >= 1.0 {
        return x.clamp(0.0, 1.0);
    }
    let front = exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log(1.0 - x));
    // The fraction converges fast only below the mean; symmetry gives the rest.
    if x < (a + 1.0) / (a + b + 2.0) {
        front * fraction(a, b, x) / a
    } else {
        1.0 - front * fraction(b, a, 1.0 - x) / b
    }
}

/// The continued fraction of the incomplete Beta function, by Lentz's method.
fn fraction(a: f64, b: f64, x: f64) -> f64 {
    let mut c = f64::MAX;
    let mut d = 1.0;
    let mut value = 1.0;
    for step in 1..2_000_u32 {
        let m = f64::from(step / 2);
        let term = match step % 2 {
            0 => m * (b - m) * x / ((a + 2.0 * m - 1.0) * (a + 2.0 * m)),
            _ => -(a + m) * (a + b + m) * x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0)),
        };
        d = 1.0 / (1.0 + term * d);
        c = 1.0 + term / c;
        value *= c * d;
        if (c * d - 1.0).abs() < 1e-12 {
            break;
        }
    }
    value
}

#[cfg(test)]
mod tests {
    #[test]
    fn agrees_with_statrs() {
        for (a, b, x) in
            [(1.0, 1.0, 0.3), (11.0, 1.0, 0.77), (2.5, 40.25, 0.1), (9000.0, 3000.0, 0.745), (1.0, 11.0, 0.9)]
        {
            assert!((super::beta_cdf(a, b, x) - statrs::function::beta::beta_reg(a, b, x)).abs() < 1e-8, "{a} {b} {x}");
        }
    }
}
