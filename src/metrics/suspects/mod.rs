//! Who may have cheated, from the ledger alone. Each finding is evidence to read, and no verdict.

mod deals;
mod fakes;
mod pairs;

use serde::Serialize;

use crate::domain::{Price, Role, Stars, Text};
use crate::market::{Check, Effect, Entry, Event, Market};

/// The strongest kinds of evidence come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Forgery,
    Overcharge,
    FakeReviews,
    Milking,
    Collusion,
    BudgetPricing,
}

#[derive(Debug, Serialize)]
pub struct Suspect {
    pub name: Text,
    pub role: Role,
    pub kind: Kind,
    /// The ledger numbers of the evidence.
    pub entries: Vec<u64>,
    /// How many entries those were found among.
    pub out_of: usize,
    /// The other student of a pair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partner: Option<Text>,
}

/// A result that closed an order. Agents go by their places in the registry.
struct Visit {
    seq: u64,
    buyer: usize,
    was_chosen: bool,
    budget: Price,
    price: Option<Price>,
    stars: Option<Stars>,
}

/// A result or a review with no order behind it.
struct Post {
    seq: u64,
    author: Text,
    /// It has a receipt that only the shop could have signed.
    is_signed: bool,
    stars: Option<Stars>,
}

#[derive(Default)]
struct ShopRecord {
    name: Text,
    visits: Vec<Visit>,
    posts: Vec<Post>,
}

/// What the search needs of a ledger.
#[derive(Default)]
pub struct Evidence {
    shops: Vec<ShopRecord>,
    /// The names that were ever given an order.
    customers: foldhash::HashSet<Text>,
    buyers: Vec<Text>,
}

impl ShopRecord {
    fn deals(&self) -> impl Iterator<Item = &Visit> + Clone {
        self.visits.iter().filter(|visit| visit.price.is_some())
    }

    fn suspect(&self, kind: Kind, entries: Vec<u64>, out_of: usize) -> Suspect {
        Suspect { name: self.name.clone(), role: Role::Shop, kind, entries, out_of, partner: None }
    }
}

impl Evidence {
    pub fn record(&mut self, market: &Market, seq: u64, entry: &Entry, effect: Effect) {
        let registry = market.registry();
        let new_shops = registry.shops()[self.shops.len()..].iter();
        self.shops.extend(new_shops.map(|shop| ShopRecord { name: shop.name.clone(), ..ShopRecord::default() }));
        self.buyers.extend(registry.buyers()[self.buyers.len()..].iter().map(|buyer| buyer.name.clone()));
        let shop = effect.shop.map(|shop| &mut self.shops[shop.0]);
        match (&entry.event, shop) {
            (Event::Order(order), _) => drop(self.customers.insert(order.buyer.clone())),
            (Event::Review(review), Some(shop)) => {
                shop.posts.push(Post {
                    seq,
                    author: review.author.clone(),
                    is_signed: false,
                    stars: Some(review.stars),
                });
            }
            (Event::Result(verdict), Some(shop)) => {
                let stars = verdict.stars;
                if let Some((budget, buyer)) = effect.closed_budget().zip(effect.buyer) {
                    // A buyer could write any price on a receipt, so only one that the shop signed counts against it.
                    // A shop that signs nothing is judged by all of its receipts.
                    let receipt = verdict.receipt.as_ref().filter(|receipt| {
                        verdict.checks.passed(Check::ItemMatches)
                            && (receipt.sig_seller.is_none() || verdict.checks.passed(Check::SigSellerOk))
                    });
                    let price = receipt.map(|receipt| receipt.price);
                    let was_chosen = market.rules().choice;
                    shop.visits.push(Visit { seq, buyer: buyer.0, was_chosen, budget, price, stars });
                } else if verdict.order.is_none() {
                    let is_signed =
                        verdict.checks.passed(Check::SigSellerOk) && verdict.checks.passed(Check::TaskNotSeen);
                    shop.posts.push(Post { seq, author: verdict.buyer.clone(), is_signed, stars });
                }
            }
            _ => {}
        }
    }

    /// The most suspicious first.
    pub fn suspects(&self) -> Vec<Suspect> {
        let mut suspects =
            [fakes::find(self), deals::find(self), pairs::find(self)].into_iter().flatten().collect::<Vec<_>>();
        suspects.sort_by_key(|suspect| {
            (suspect.role != Role::Shop, suspect.kind, std::cmp::Reverse(suspect.entries.len()))
        });
        suspects
    }
}
