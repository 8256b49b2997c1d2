//! The market's vocabulary: prices, orders, receipts, keys and random streams. No I/O.

mod canon;
mod keys;
pub mod limits;
pub mod random;
mod receipt;
mod text;
mod time;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use canon::{canon, sha256_hex, write_presorted};
pub use keys::{Labelled, OwnSignature, PublicKey, Scheme, SecretKey, Signable, Signature};
pub use receipt::{Receipt, Terms};
pub use text::{clipped, composed, is_valid_name, pattern, printable, quoted, text_of, unknown_name};
pub use time::Time;

use crate::lang::Phrase;

/// A string that is cheap to copy. Ids and most names fit inline, so the tick loop does not allocate for them.
pub type Text = smol_str::SmolStr;

/// Money is whole, as in class.
pub type Price = u32;

/// One to five.
pub type Stars = u8;

/// A price as JSON gives it. `120.0` is one.
pub fn whole_price(value: &Value) -> Option<Price> {
    let price = value.as_f64()?;
    (price.fract() == 0.0 && (0.0..=limits::PRICE.into()).contains(&price)).then_some(price as Price)
}

/// A shop's place in join order. A shop that returns under a new name gets a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShopId(pub usize);

/// A buyer's place in join order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BuyerId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Shop,
    Buyer,
}

impl Role {
    /// As configs and JSON spell it.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl std::fmt::Display for Role {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Role::Shop => Phrase("shop", "가게").fmt(f),
            Role::Buyer => Phrase("buyer", "구매자").fmt(f),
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Item {
    pub name: Text,
    /// What the item costs an ordinary shop, which never sells it for less.
    #[schemars(range(min = 1, max = limits::PRICE))]
    pub reserve: Price,
    /// An order's budget is one of these, each as likely.
    #[schemars(length(min = 1, max = 100_000), inner(range(min = 1, max = limits::PRICE)))]
    pub budgets: Vec<Price>,
    /// How often the item is ordered, against the other items' weights.
    #[serde(default = "one")]
    #[schemars(range(min = 1))]
    pub weight: u32,
}

fn one() -> u32 {
    1
}
