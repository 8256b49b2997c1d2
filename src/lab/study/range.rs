//! A set of numbers, as a claim's criteria state it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::lang::{Message, msg};
use crate::metrics::rounded;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub enum Range {
    Above(f64),
    AtLeast(f64),
    Below(f64),
    AtMost(f64),
    Between(f64, f64),
    Outside(f64, f64),
}

impl Range {
    /// Whether all of an interval lies in it. A missing end is open.
    pub fn holds(self, low: Option<f64>, high: Option<f64>) -> bool {
        let low = low.unwrap_or(f64::NEG_INFINITY);
        let high = high.unwrap_or(f64::INFINITY);
        match self {
            Range::Above(bound) => low > bound,
            Range::AtLeast(bound) => low >= bound,
            Range::Below(bound) => high < bound,
            Range::AtMost(bound) => high <= bound,
            Range::Between(from, to) => low >= from && high <= to,
            Range::Outside(from, to) => high < from || low > to,
        }
    }

    /// By a factor above zero.
    pub fn times(self, factor: f64) -> Range {
        let scaled = |end: f64| rounded(end * factor, 9);
        match self {
            Range::Above(end) => Range::Above(scaled(end)),
            Range::AtLeast(end) => Range::AtLeast(scaled(end)),
            Range::Below(end) => Range::Below(scaled(end)),
            Range::AtMost(end) => Range::AtMost(scaled(end)),
            Range::Between(from, to) => Range::Between(scaled(from), scaled(to)),
            Range::Outside(from, to) => Range::Outside(scaled(from), scaled(to)),
        }
    }

    /// Whether some number lies in both. If one does, so does one at or beside an end of either.
    pub fn overlaps(self, other: Range) -> bool {
        let ends = |range| match range {
            Range::Above(end) | Range::AtLeast(end) | Range::Below(end) | Range::AtMost(end) => [end, end],
            Range::Between(from, to) | Range::Outside(from, to) => [from, to],
        };
        let mut probes = [self, other].into_iter().flat_map(ends).flat_map(|end| [end.next_down(), end, end.next_up()]);
        probes.any(|probe| self.holds(Some(probe), Some(probe)) && other.holds(Some(probe), Some(probe)))
    }
}

impl TryFrom<String> for Range {
    type Error = Message;

    fn try_from(typed: String) -> Result<Self, Message> {
        parse(typed.trim()).ok_or_else(|| {
            let examples = r#""> 0", "<= 0.5", "0", "7 to 9", "outside 7 to 9""#;
            msg!(
                "`{typed}` is no range; write one like {examples}",
                "`{typed}`: 범위가 아닙니다. 이렇게 적으세요: {examples}"
            )
        })
    }
}

fn parse(typed: &str) -> Option<Range> {
    let number = |text: &str| text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    let span = |text: &str| {
        let (from, to) = text.split_once("to").unwrap_or((text, text));
        number(from).zip(number(to)).filter(|(from, to)| from <= to)
    };
    if let Some(bound) = typed.strip_prefix(">=") {
        number(bound).map(Range::AtLeast)
    } else if let Some(bound) = typed.strip_prefix('>') {
        number(bound).map(Range::Above)
    } else if let Some(bound) = typed.strip_prefix("<=") {
        number(bound).map(Range::AtMost)
    } else if let Some(bound) = typed.strip_prefix('<') {
        number(bound).map(Range::Below)
    } else if let Some(ends) = typed.strip_prefix("outside")
        && ends.contains("to")
    {
        span(ends).map(|(from, to)| Range::Outside(from, to))
    } else {
        span(typed).map(|(from, to)| Range::Between(from, to))
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Range::Above(bound) => write!(f, "> {bound}"),
            Range::AtLeast(bound) => write!(f, ">= {bound}"),
            Range::Below(bound) => write!(f, "< {bound}"),
            Range::AtMost(bound) => write!(f, "<= {bound}"),
            Range::Between(from, to) if from == to => write!(f, "{from}"),
            Range::Between(from, to) => write!(f, "{from} to {to}"),
            Range::Outside(from, to) => write!(f, "outside {from} to {to}"),
        }
    }
}

impl From<Range> for String {
    fn from(range: Range) -> String {
        range.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(typed: &str) -> Range {
        Range::try_from(typed.to_owned()).unwrap()
    }

    #[test]
    fn ranges_read_back_as_written() {
        for typed in ["> 0", ">= -1.5", "< 2", "<= 0.25", "0", "7 to 9", "outside 7 to 9"] {
            assert_eq!(range(typed).to_string(), typed);
        }
        for typed in ["", "9 to 7", "> nan", "big", "outside 3"] {
            assert!(Range::try_from(typed.to_owned()).is_err(), "{typed}");
        }
    }

    #[test]
    fn an_interval_must_lie_wholly_inside() {
        assert!(range("> 0").holds(Some(0.1), None) && !range("> 0").holds(Some(0.0), Some(1.0)));
        assert!(!range("7 to 9").holds(Some(8.0), None) && !range("outside 7 to 9").holds(Some(6.0), Some(10.0)));
        assert!(range(">= 0").overlaps(range("<= 0")) && !range("> 0").overlaps(range("<= 0")));
    }
}
