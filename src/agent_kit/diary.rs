//! A buyer's past. The kit starts a new process for each order, so a built-in strategy is shown its past again
//! before each. A Python strategy is not: that would repeat its side effects, and its host keeps its state.

use std::collections::{BTreeMap, VecDeque};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::memory::VISITS_KEPT;
use crate::agents::Setup;
use crate::agents::buyers::Assembled;
use crate::config::BuyerRecipe;
use crate::domain::{Order, ShopId, Stars, Text};
use crate::engine::history::{Cheat, PastVisit};
use crate::haggle::{Buyer, Listing};
use crate::market::api::ListedShop;
use crate::market::{Reputation, Review, Rules, count_new};
use crate::metrics::own::{OwnVisit, Wrong};

/// The reviews that it has read are most of a diary's size. Past this many, the oldest entries lose their shop lists.
const REVIEWS_KEPT: usize = 50_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Diary {
    pub seed: Option<u64>,
    /// A shop's id is its place here. It goes by name, since a student's URL changes with each tunnel.
    names: IndexSet<Text>,
    written: u64,
    /// What it had seen of each shop before the first entry that still has its list.
    #[serde(default)]
    before: Seen,
    entries: VecDeque<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    order: Order,
    /// The shops that it chose from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    listed: Vec<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    changes: Vec<Change>,
    /// Release 0.1.0 kept each listed shop's stars in place of the two above.
    #[serde(default, skip_serializing)]
    list: Vec<(usize, Vec<Stars>)>,
    /// None if the chosen shop did not answer.
    visit: Option<PastVisit>,
}

/// How one shop's reviews differ from when it was last listed.
#[derive(Serialize, Deserialize)]
struct Change {
    shop: usize,
    /// How many of its newest reviews are still there.
    kept: usize,
    new: Vec<StoredReview>,
}

#[derive(Clone, Serialize, Deserialize)]
struct StoredReview(Stars, Text, usize);

/// Each shop's listed reviews, oldest first, and how many it has been seen to get in all.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "StoredSeen", into = "StoredSeen")]
pub struct Seen(BTreeMap<usize, (Vec<Review>, u64)>);

type StoredSeen = Vec<(usize, Vec<StoredReview>, u64)>;

impl StoredReview {
    fn of(review: &Review) -> Self {
        StoredReview(review.stars, review.text.clone(), review.round)
    }

    fn read(&self) -> Review {
        Review::anonymous(self.0, self.1.clone(), self.2)
    }
}

impl From<StoredSeen> for Seen {
    fn from(stored: StoredSeen) -> Self {
        let read = |(shop, reviews, posted): (_, Vec<_>, _)| {
            (shop, (reviews.iter().map(StoredReview::read).collect(), posted))
        };
        Seen(stored.into_iter().map(read).collect())
    }
}

impl From<Seen> for StoredSeen {
    fn from(seen: Seen) -> Self {
        seen.0
            .into_iter()
            .map(|(shop, (reviews, posted))| (shop, reviews.iter().map(StoredReview::of).collect(), posted))
            .collect()
    }
}

impl Seen {
    fn apply(&mut self, changes: &[Change]) {
        for Change { shop, kept, new } in changes {
            let (reviews, posted) = self.0.entry(*shop).or_default();
            reviews.drain(..reviews.len().saturating_sub(*kept));
            reviews.extend(new.iter().map(StoredReview::read));
            // Strategies notice a change by this count, so it also rises for a list that only lost reviews.
            *posted += new.len().max(1) as u64;
        }
    }

    /// Takes in these lists of reviews, and gives what changed.
    fn look(&mut self, lists: impl IntoIterator<Item = (usize, Vec<Review>)>) -> Vec<Change> {
        let change = |(shop, now): (usize, Vec<Review>)| {
            let before = self.reputation(shop).reviews;
            let kept = now.len() - count_new(before, &now);
            (before != now).then(|| Change { shop, kept, new: now[kept..].iter().map(StoredReview::of).collect() })
        };
        let changes: Vec<Change> = lists.into_iter().filter_map(change).collect();
        self.apply(&changes);
        changes
    }

    pub fn reputation(&self, shop: usize) -> Reputation<'_> {
        self.0.get(&shop).map(|(reviews, posted)| Reputation::from_list(reviews, *posted)).unwrap_or_default()
    }
}

/// Today's shop list, set against those before it.
pub struct Look {
    /// In the order of the list.
    pub ids: Vec<ShopId>,
    pub seen: Seen,
    pub news: News,
}

/// What the next entry has to record.
#[derive(Default)]
pub struct News(Vec<Change>);

impl Diary {
    /// Turns the lists of a diary of release 0.1.0 into changes.
    pub fn migrate(&mut self) {
        let mut seen = Seen::default();
        for entry in self.entries.iter_mut().filter(|entry| !entry.list.is_empty()) {
            let review = |stars: Stars| Review::anonymous(stars, Text::default(), entry.order.round);
            entry.listed = entry.list.iter().map(|(shop, _)| *shop).collect();
            let lists = entry.list.drain(..).map(|(shop, stars)| (shop, stars.into_iter().map(review).collect()));
            entry.changes = seen.look(lists);
        }
    }

    pub fn look(&mut self, shops: &[ListedShop]) -> Look {
        let mut ids = IndexSet::new();
        for (place, shop) in shops.iter().enumerate() {
            // A list that was typed by hand may name a shop twice.
            let names = [
                shop.name.clone(),
                format!("{} at {}", shop.name, shop.url).into(),
                format!("{} #{place}", shop.name).into(),
            ];
            names.into_iter().any(|name| ids.insert(ShopId(self.names.insert_full(name).0)));
        }
        let mut seen = self.before.clone();
        self.entries.iter().for_each(|entry| seen.apply(&entry.changes));
        let changes = seen.look(ids.iter().map(|id| id.0).zip(shops.iter().map(ListedShop::record)));
        Look { ids: ids.into_iter().collect(), seen, news: News(changes) }
    }

    /// Records one choice among `shops`.
    pub fn write(&mut self, order: &Order, shops: &[Listing], News(changes): News, visit: Option<PastVisit>) {
        let listed = shops.iter().map(|shop| shop.id.0).collect();
        self.entries.push_back(Entry { order: order.clone(), listed, changes, list: Vec::new(), visit });
        self.written += 1;
        let size = |entry: &Entry| entry.changes.iter().map(|change| change.new.len()).sum::<usize>();
        let mut reviews: usize = self.entries.iter().map(size).sum();
        let dropped = self.entries.len().saturating_sub(VISITS_KEPT);
        for (index, entry) in self.entries.iter_mut().enumerate() {
            if index >= dropped && reviews <= REVIEWS_KEPT {
                break;
            }
            reviews -= size(entry);
            entry.listed.clear();
            self.before.apply(&std::mem::take(&mut entry.changes));
        }
        self.entries.drain(..dropped);
    }

    pub fn visits(&self) -> Vec<OwnVisit> {
        let own = |Entry { order, visit, .. }: &Entry| {
            let visit = visit.as_ref()?;
            Some(OwnVisit {
                entry: order.id.clone(),
                shop: self.names.get_index(visit.shop)?.clone(),
                was_chosen: Rules::of_class_round(order.round).is_none_or(|rules| rules.choice),
                saved: visit.paid().map(|paid| i64::from(order.budget) - i64::from(paid)),
                wrong: visit
                    .was_cheated()
                    .map(|way| if way == Cheat::Bill { Wrong::AboveAgreed } else { Wrong::PoorGoods }),
            })
        };
        self.entries.iter().filter_map(own).collect()
    }

    pub fn orders(&self) -> u64 {
        self.written
    }

    /// Tells a buyer of its visits, and asks it nothing.
    pub fn tell(&self, buyer: &mut dyn Buyer) {
        for Entry { order, visit, .. } in &self.entries {
            if let Some((visit, name)) =
                visit.as_ref().and_then(|visit| Some((visit, self.names.get_index(visit.shop)?)))
            {
                visit.teach(buyer, false, order, &Listing::new(ShopId(visit.shop), name, name, Reputation::default()));
            }
        }
    }

    /// The recipe's built-in buyer, as its past has left it.
    pub fn recall(&self, recipe: &BuyerRecipe, setup: Setup) -> Assembled {
        // Once choices drop out of the replay, a fixed seed would give every order the same draws.
        let replayed = self.entries.iter().filter(|entry| !entry.listed.is_empty()).count();
        let seed = setup.seed.wrapping_add(self.written.saturating_sub(replayed as u64));
        let mut buyer = recipe.assemble(&Setup { seed, ..setup });
        let mut seen = self.before.clone();
        for Entry { order, listed, changes, visit, .. } in &self.entries {
            seen.apply(changes);
            let listing = |id: usize| {
                let name = self.names.get_index(id)?;
                Some(Listing::new(ShopId(id), name, name, seen.reputation(id)))
            };
            let shops: Vec<Listing> = listed.iter().filter_map(|id| listing(*id)).collect();
            if !shops.is_empty() {
                buyer.choosing.choose(order, &shops);
            }
            if let Some((visit, shop)) = visit.as_ref().and_then(|visit| Some((visit, listing(visit.shop)?))) {
                visit.teach(&mut buyer, true, order, &shop);
            }
        }
        buyer
    }
}
