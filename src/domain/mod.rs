//! The market's vocabulary: prices, orders, receipts, keys and random streams. No I/O.

mod canon;
mod keys;
pub mod limits;
pub mod random;
mod receipt;
mod time;

use serde::{Deserialize, Serialize};

pub use canon::{canon, sha256_hex, write_presorted};
pub use keys::{Labelled, PublicKey, Scheme, SecretKey, Signable, Signature};
pub use receipt::{Receipt, Terms};
pub use time::Time;

/// A string that is cheap to copy. Ids and most names fit inline, so the tick loop does not allocate for them.
pub type Text = smol_str::SmolStr;

/// Money is whole, as in class.
pub type Price = u32;

/// One to five.
pub type Stars = u8;

/// A shop's place in join order. A shop that returns under a new name gets a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShopId(pub usize);

/// A buyer's place in join order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BuyerId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Shop,
    Buyer,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Role::Shop => "shop",
            Role::Buyer => "buyer",
        }
    }
}

/// What the market asks one buyer to buy. Fields are in canon order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub budget: Price,
    pub buyer: Text,
    /// Whole Unix seconds.
    pub expires: u64,
    pub item: Text,
    pub nonce: Text,
    #[serde(rename = "order")]
    pub id: Text,
    pub round: usize,
}

/// One line of the catalog.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Item {
    pub name: Text,
    /// What the item costs an ordinary shop, which never sells it for less.
    pub reserve: Price,
    /// An order's budget is one of these, each as likely.
    pub budgets: Vec<Price>,
    /// How often the item is ordered, against the other items' weights.
    #[serde(default = "one")]
    pub weight: u32,
}

fn one() -> u32 {
    1
}

/// Whether `name` can be an agent's name in class: up to 32 printable characters.
pub fn is_valid_name(name: &str) -> bool {
    !name.trim().is_empty() && name.chars().count() <= limits::NAME_CHARS && printable(name) == name
}

/// Users' text with everything that could steer a terminal or break an SVG replaced by a space.
pub fn printable(text: &str) -> String {
    let steers = |c: char| {
        c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.replace(steers, " ")
}

/// The first `most` characters of `text`.
pub fn clipped(text: &str, most: usize) -> &str {
    text.char_indices().nth(most).map_or(text, |(end, _)| &text[..end])
}

/// The candidate that `typed` was most likely meant to be.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = clipped(typed, 80).to_lowercase();
    let scored = candidates.into_iter().map(|name| (strsim::jaro_winkler(&typed, &name.to_lowercase()), name));
    scored.filter(|(likeness, _)| *likeness > 0.7).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// Says that `typed` is no known `what`, and what to type instead.
pub fn unknown_name<'a>(what: &str, typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<&str> = candidates.into_iter().collect();
    let typed = clipped(typed, 80);
    match nearest(typed, names.iter().copied()) {
        Some(name) => format!("unknown {what} `{typed}`; did you mean `{name}`?"),
        None if names.is_empty() => format!("unknown {what} `{typed}`; there are none here"),
        None => format!("unknown {what} `{typed}`; choose from {}", names[..names.len().min(60)].join(", ")),
    }
}
