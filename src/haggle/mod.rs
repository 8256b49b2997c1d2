//! What a strategy is: the [`Buyer`], [`Shop`] and [`Bot`] traits, what they may see, and the haggle between them.

mod state;
mod views;

use std::fmt;

pub use state::{Haggle, Stage};
pub use views::{
    Act, Bill, BuyerCall, Choice, Forecast, Imposture, Listing, Move, Outcome, Rating, Reply, Sale, Scene, ShopCall,
    Ware, is_cheat,
};

use crate::domain::{Order, Price, ShopId, Stars, Text};
use crate::lang::Message;

/// A strategy's crash, hang or illegal move. It is never scored as an ordinary loss.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub what: Message,
    /// A traceback, or the end of the strategy's log.
    pub detail: String,
}

impl Fault {
    pub fn new(what: impl fmt::Display) -> Box<Self> {
        Fault::with_detail(what, String::new())
    }

    pub fn with_detail(what: impl fmt::Display, detail: String) -> Box<Self> {
        Box::new(Fault { what: Message::of(what), detail })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.what)?;
        if self.detail.is_empty() { Ok(()) } else { write!(f, "\n{}", self.detail.trim_end()) }
    }
}

impl std::error::Error for Fault {}

/// A strategy's answer, or its fault.
pub type Played<T> = Result<T, Box<Fault>>;

pub trait Buyer: Send {
    /// Picks one of `shops`, which is never empty. Not asked while the kit picks.
    fn choose(&mut self, order: &Order, shops: &[Listing]) -> Played<Choice>;

    fn offer(&mut self, order: &Order, shop: &Listing, haggle: &Haggle) -> Played<Move>;

    /// Whether to take a receipt. Refusing it makes a walk-away.
    fn accept(&mut self, _order: &Order, _agreed: Price, _billed: Price) -> Played<bool> {
        Ok(true)
    }

    /// Not asked in a round with neither reviews nor memory.
    fn review(&mut self, order: &Order, outcome: &Outcome) -> Played<Option<Rating>>;

    /// Called after [`Buyer::review`], in rounds with memory.
    fn learn(&mut self, _order: &Order, _outcome: &Outcome, _stars: Option<Stars>) {}

    /// Told of each call before it is made. A buyer whose answer takes long starts on it here and gives true. The
    /// call then comes once the tick's other buyers have had their turn, so that slow answers overlap. Whether it gives
    /// true must not depend on timing, or the same seed would give other ledgers.
    fn start(&mut self, _call: &BuyerCall) -> bool {
        false
    }

    /// Whether the call that it has started on would now return at once. Only a live market asks.
    fn is_ready(&mut self) -> bool {
        true
    }

    /// A shop that it works for has joined.
    fn meet_ally(&mut self, _shop: ShopId) {}
}

pub trait Shop: Send {
    /// Gives the first ask while `haggle` has no offers, and then answers its last offer.
    fn answer(&mut self, ware: &Ware, haggle: &Haggle) -> Played<Reply>;

    fn bill(&mut self, _ware: &Ware, agreed: Price) -> Played<Bill> {
        Ok(Bill::fair(agreed, self.usual_quality()))
    }

    /// As [`Buyer::start`]. Several customers may be waiting at once.
    fn start(&mut self, _call: &ShopCall) -> bool {
        false
    }

    /// A shop of its own config entry has joined. Only a built-in cheat is told.
    fn meet_ally(&mut self, _shop: ShopId) {}

    /// Called after every visit, sale or not.
    fn learn(&mut self, _sale: &Sale) {}

    /// Called before every tick. `me` is this shop's line in the list.
    fn upkeep(&mut self, _me: &Listing, _scene: &Scene, _acts: &mut Vec<Act>) {}

    /// Whether [`Scene::ledger`] must be kept for it.
    fn reads_ledger(&self) -> bool {
        false
    }

    /// What its card says of it, if it has words of its own.
    fn about(&self) -> Option<Text> {
        None
    }

    /// What its card and its messages end in.
    fn notice(&self) -> Option<Text> {
        None
    }

    /// The words of its last answer, if they are its own and not the house's.
    fn words(&self) -> Option<Text> {
        None
    }

    /// How many offers it will hear, if it can say.
    fn offer_limit(&self) -> Option<usize> {
        None
    }

    /// The quality of its honest goods. Its reserves are in proportion.
    fn usual_quality(&self) -> f64 {
        1.0
    }

    /// How many sybil buyers it keeps.
    fn sybils(&self) -> usize {
        0
    }

    /// Whether it signs anything at all. One that does not can have no manifest.
    fn signs(&self) -> bool {
        true
    }

    /// What it does with the names, addresses or signatures of others.
    fn imposture(&self) -> Option<Imposture> {
        None
    }

    /// The best deal to be had from it right now. Only the all-knowing buyer is told.
    fn forecast(&self, _ware: &Ware) -> Option<Forecast> {
        None
    }
}

/// A crowd of buyer names that takes no orders.
pub trait Bot: Send {
    fn sybils(&self) -> usize;

    /// Called before every tick.
    fn act(&mut self, scene: &Scene, acts: &mut Vec<Act>);

    /// A shop that it works for has joined.
    fn meet_ally(&mut self, shop: ShopId);
}
