//! A strategy as a class seller.

use std::collections::VecDeque;
use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Context;
use reqwest::Client;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::memory::{Memory, VISITS_KEPT};
use super::shop_list::LIST_BYTES;
use super::{Agent, ListedShop};
use crate::a2a::http::{Address, Host, read_json, runtime};
use crate::a2a::{Call, Card, Front, Tasks, Visit};
use crate::domain::random::IdSequence;
use crate::domain::{Price, PublicKey, Scheme, SecretKey, ShopId, Text, limits};
use crate::haggle::{Listing, Sale, Scene, Shop, Ware};
use crate::market::{Reputation, Review, Rules};
use crate::system::{read_text, terminal};

const MARKET_WAIT: Duration = Duration::from_secs(10);

/// Reads the key that the kit registers, or makes it if the kit has not yet.
pub fn open_key(path: &Path) -> anyhow::Result<SecretKey> {
    if !path.exists() {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed)?;
        let pem = SecretKey::from_seed(Scheme::Ed25519, seed).to_pem()?;
        let write = || {
            // A temporary file is private from the start.
            let mut file = tempfile::NamedTempFile::new_in(std::path::absolute(path)?.with_file_name(""))?;
            file.write_all(pem.as_bytes())?;
            file.as_file().sync_all()?;
            anyhow::Ok(file.persist_noclobber(path)?)
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
        terminal::warn(format!("made a new key in {}", path.display()));
    }
    SecretKey::from_pem(&read_text(path, limits::CONFIG_BYTES)?).with_context(|| path.display().to_string())
}

/// What a shop keeps over a restart.
#[derive(Default, Serialize, Deserialize)]
struct Books {
    seed: Option<u64>,
    round: Option<usize>,
    deals: u64,
    /// How many reviews it has seen, and its line in the market's list when it last looked.
    posted: u64,
    listed: ListedShop,
    visits: VecDeque<PastVisit>,
}

#[derive(Serialize, Deserialize)]
struct PastVisit {
    item: Text,
    round: usize,
    agreed: Option<Price>,
    billed: Option<Price>,
}

impl PastVisit {
    fn teach(&self, shop: &mut dyn Shop, wares: &[Ware]) {
        if let Some(ware) = wares.iter().find(|ware| ware.name == self.item) {
            let profit = self.billed.map_or(0.0, |billed| f64::from(billed) - f64::from(ware.reserve));
            shop.learn(&Sale { ware, round: self.round, agreed: self.agreed, paid: self.billed, profit });
        }
    }
}

impl Books {
    /// A shop that is told of no market takes its buyers to have a choice, as they do from Round 1 on.
    fn round(&self) -> usize {
        self.round.unwrap_or(1)
    }

    fn rules(&self) -> Rules {
        Rules::of_class_round(self.round()).unwrap_or_else(Rules::signed)
    }

    /// Shows the shop its own record. What it would do outside an order, such as forge results, is left undone.
    fn brief(&self, shop: &mut dyn Shop, agent: &Agent) {
        let record = self.listed.record();
        let mut reputation = Reputation::from_list(&record);
        (reputation.posted, reputation.deals) = (self.posted, self.deals);
        let shops = &[Listing::new(ShopId(0), &agent.name, &self.listed.url, reputation)];
        let (round, rules, catalog) = (self.round(), &self.rules(), &agent.scenario.items);
        shop.upkeep(&shops[0], &Scene { round, rules, seconds: 0.0, shops, catalog }, &mut Vec::new());
    }

    fn open_shop(&self, agent: &Agent) -> anyhow::Result<Box<dyn Shop>> {
        let mut shop = agent.shop(self.seed.unwrap_or_default())?;
        let wares = agent.wares(&*shop);
        self.brief(&mut *shop, agent);
        self.visits.iter().for_each(|visit| visit.teach(&mut *shop, &wares));
        Ok(shop)
    }
}

/// How many of `now` came after `before`. The list has no ids, so they are told apart by content.
fn count_new(before: &[Review], now: &[Review]) -> usize {
    (0..now.len()).find(|new| before.ends_with(&now[..now.len() - new])).unwrap_or(now.len())
}

pub struct Stall {
    agent: Agent,
    key: SecretKey,
    wares: Vec<Ware>,
    trade: Mutex<Trade>,
}

struct Trade {
    shop: Box<dyn Shop>,
    books: Memory<Books>,
    tasks: Tasks,
    task_ids: IdSequence,
}

#[derive(Deserialize)]
struct MarketList {
    round: usize,
    shops: Vec<ListedShop>,
}

impl Stall {
    pub fn open(agent: Agent, key: SecretKey) -> anyhow::Result<Self> {
        let mut books = Memory::<Books>::open(&agent)?;
        books.kept.seed = Some(agent.seed.or(books.kept.seed).map_or_else(getrandom::u64, Ok)?);
        let shop = books.kept.open_shop(&agent)?;
        // Never from the seed: the market refuses a task id that it has seen, from before a restart too.
        let task_ids = IdSequence::new(getrandom::u64()?);
        let wares = agent.wares(&*shop);
        Ok(Stall { agent, key, wares, trade: Mutex::new(Trade { shop, books, tasks: Tasks::default(), task_ids }) })
    }

    fn trade(&self) -> MutexGuard<'_, Trade> {
        self.trade.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reads the round and this shop's reviews. Gives a line that says what it found.
    pub fn read_market(&self, client: &Client, market: &str) -> anyhow::Result<String> {
        let request = client.get(format!("{}/api/shops", market.trim_end_matches('/')));
        let MarketList { round, shops } = runtime().block_on(read_json(request, MARKET_WAIT, LIST_BYTES))?;
        let is_us = |shop: &ListedShop| shop.pubkey.as_deref().map(PublicKey::from_text) == Some(self.key.public());
        let books = &mut self.trade().books.kept;
        books.round = Some(round);
        let Some(listed) = shops.into_iter().find(is_us) else {
            return Ok(format!("Round {round}: no shop with this key is listed"));
        };
        let (before, now) = (books.listed.record(), listed.record());
        // A list that only lost reviews has changed too, and strategies notice a change by this count.
        books.posted += count_new(&before, &now).max(usize::from(before != now)) as u64;
        books.listed = listed;
        Ok(format!("Round {round}: listed as {}, with {} reviews", books.listed.name, now.len()))
    }

    fn front<'a>(&'a self, shop: &'a mut dyn Shop, rules: &'a Rules) -> Front<'a> {
        Front { name: &self.agent.name, shop, wares: &self.wares, key: Some(&self.key), rules }
    }

    fn book(&self, trade: &mut Trade, visit: &Visit) {
        let (books, haggle) = (&mut trade.books.kept, &visit.haggle);
        let (agreed, billed) = (haggle.agreed(), visit.bill.as_ref().map(|bill| bill.price));
        let past = PastVisit { item: haggle.item.clone(), round: books.round(), agreed, billed };
        past.teach(&mut *trade.shop, &self.wares);
        books.deals += u64::from(billed.is_some());
        books.visits.push_back(past);
        books.visits.drain(..books.visits.len().saturating_sub(VISITS_KEPT));
        trade.books.save();
        let ending = billed.map_or("no deal".to_owned(), |billed| format!("billed {billed}"));
        terminal::warn(format!("{}: asks {:?}, offers {:?}, {ending}", haggle.item, haggle.asks, haggle.offers));
    }
}

impl Host for Stall {
    fn card(&self, address: &Address) -> Option<Card> {
        Some(Card::of(&self.front(&mut *self.trade().shop, &Rules::open()), &address.url))
    }

    fn call(&self, _address: &Address, call: Call) -> Option<Value> {
        let trade = &mut *self.trade();
        trade.books.kept.brief(&mut *trade.shop, &self.agent);
        let rules = trade.books.kept.rules();
        let answer = trade.tasks.answer(&mut self.front(&mut *trade.shop, &rules), call, || trade.task_ids.next_task());
        answer.ended().inspect(|visit| self.book(trade, visit));
        // One bad answer costs one customer, and not the rest of the class.
        if let Some(fault) = &answer.fault {
            terminal::warn(format!("the strategy {fault}\nstarting it again"));
            match trade.books.kept.open_shop(&self.agent) {
                Ok(shop) => trade.shop = shop,
                Err(error) => terminal::warn(format!("it did not start: {error:#}")),
            }
        }
        Some(answer.body)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_reviews_are_counted_as_the_list_slides() {
        let list = |stars: &[u8]| stars.iter().map(|stars| Review::anonymous(*stars, "".into(), 1)).collect::<Vec<_>>();
        assert_eq!(count_new(&list(&[1, 2, 3]), &list(&[1, 2, 3])), 0);
        assert_eq!(count_new(&list(&[1, 2, 3]), &list(&[3, 4, 5])), 2);
        assert_eq!(count_new(&list(&[]), &list(&[3, 4])), 2);
    }
}
