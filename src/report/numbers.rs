//! How figures read in charts, pages and the terminal.

pub use crate::metrics::Unit;

/// What stands where there is no figure.
pub const NONE: &str = "–";

impl Unit {
    /// With about three digits that matter.
    pub fn show(self, value: f64) -> String {
        match self {
            Unit::Percent => percent(value),
            Unit::Count => decimal(value, 0),
            Unit::Number if value == 0.0 => "0".into(),
            Unit::Number => decimal(value, [100.0, 10.0, 1.0].iter().filter(|size| value.abs() < **size).count()),
        }
    }

    /// With no more digits than an axis that counts in `step` needs.
    pub fn tick(self, value: f64, step: f64) -> String {
        let (scale, sign) = if self == Unit::Percent { (100.0, "%") } else { (1.0, "") };
        let decimals = [1.0, 0.1, 0.01, 0.001, 0.0001].iter().filter(|size| step * scale < **size * 0.99).count();
        decimal(value * scale, decimals) + sign
    }
}

pub fn percent(share: f64) -> String {
    decimal(share * 100.0, 1) + "%"
}

pub fn count(number: u64) -> String {
    let mut digits = number.to_string();
    let mut group_start = digits.len();
    while group_start > 3 {
        group_start -= 3;
        digits.insert(group_start, ',');
    }
    digits
}

/// Such as `1 deal` or `2 deals`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// With thousands marked, and never a negative zero.
pub fn decimal(value: f64, decimals: usize) -> String {
    let digits = format!("{:.decimals$}", value.abs());
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    let sign = if value < 0.0 && digits.contains(|digit| ('1'..='9').contains(&digit)) { "-" } else { "" };
    format!("{sign}{}{fraction}", whole.parse().map_or(whole.to_owned(), count))
}

pub fn or_none<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| NONE.to_owned(), show)
}
