//! TRAVOS: trust one's own deals when they suffice, and otherwise add reports, discounted by each witness's record.

use super::Evidence;

/// A witness's reports are sorted into this many bins by their mean.
pub const BINS: usize = 5;

pub fn is_confident(own: Evidence) -> bool {
    own.mass_below(own.mean() + 0.2) - own.mass_below(own.mean() - 0.2) > 0.95
}

/// A mean on a boundary belongs to the lower bin.
pub fn bin_of(report: Evidence) -> usize {
    let scaled = (report.good + 1.0) * BINS as f64 / (report.total() + 2.0);
    (scaled.ceil() as usize).clamp(1, BINS) - 1
}

/// How much of what followed a witness's reports in `bin` lies within that bin.
pub fn accuracy(bin: usize, followed: Evidence) -> f64 {
    followed.mass_below((bin + 1) as f64 / BINS as f64) - followed.mass_below(bin as f64 / BINS as f64)
}

/// `report`, drawn toward knowing nothing as `accuracy` falls.
pub fn discounted(report: Evidence, accuracy: f64) -> Evidence {
    let uniform_deviation = (1.0_f64 / 12.0).sqrt();
    let deviation = (report.mean() * (1.0 - report.mean()) / (report.total() + 3.0)).sqrt();
    let mean = 0.5 + accuracy * (report.mean() - 0.5);
    let deviation = uniform_deviation + accuracy * (deviation - uniform_deviation);
    let weight = mean * (1.0 - mean) / (deviation * deviation) - 1.0;
    Evidence::new(mean * weight - 1.0, (1.0 - mean) * weight - 1.0)
}
