//! The shop that a buyer is tested at. It notes all that it hears.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rand::RngExt;
use serde_json::Value;

use crate::a2a::http::{Address, Host, Listener, router};
use crate::a2a::{Call, Card, Front, Tasks, VERSION, Visit};
use crate::config::class_items;
use crate::domain::random::{IdSequence, stream};
use crate::domain::{Price, Scheme, SecretKey, Text};
use crate::haggle::{Haggle, Played, Reply, Shop, Stage, Ware};
use crate::market::Rules;

const LOW_OFFERS: usize = 5;

/// Meets a low offer half way.
#[derive(Default)]
struct Midpoint {
    words: Option<Text>,
}

impl Shop for Midpoint {
    fn answer(&mut self, ware: &Ware, haggle: &Haggle) -> Played<Reply> {
        self.words = None;
        Ok(match haggle.offers.last() {
            None => Reply::Ask((ware.reserve * 13).div_ceil(10)),
            Some(&offer) if offer >= ware.reserve => Reply::Accept,
            Some(_) if haggle.offers.len() >= LOW_OFFERS => Reply::End,
            Some(&offer) => {
                let ask = Price::midpoint(haggle.ask(), offer).max(ware.reserve);
                self.words = Some(format!("{offer} is too low. Counteroffer: {ask}.").into());
                Reply::Ask(ask)
            }
        })
    }

    fn words(&self) -> Option<Text> {
        self.words.clone()
    }
}

/// What the buyer did at the shop.
#[derive(Default)]
pub struct Heard {
    pub posts: usize,
    pub without_version: usize,
    /// Messages with no `taskId`, sent while a task was open.
    pub without_task: usize,
    /// The first error that the shop answered with.
    pub error: Option<String>,
    /// Each task as it ended.
    pub visits: Vec<Visit>,
}

pub struct TestShop {
    pub name: &'static str,
    listener: Listener,
    counter: Arc<Counter>,
}

struct Counter {
    name: &'static str,
    key: SecretKey,
    wares: Vec<Ware>,
    state: Mutex<(Tasks, IdSequence, Heard)>,
}

impl TestShop {
    pub fn open(name: &'static str) -> anyhow::Result<Self> {
        let (catalog, mut rng) = (class_items(), stream(0, "check", name));
        let counter = Arc::new(Counter {
            name,
            key: SecretKey::from_seed(Scheme::Ed25519, rng.random()),
            wares: catalog.iter().map(|item| Ware::new(item, &catalog, 1.0)).collect(),
            state: Mutex::new((Tasks::default(), IdSequence::new(rng.random()), Heard::default())),
        });
        let listener = Listener::start(SocketAddr::from((Ipv4Addr::LOCALHOST, 0)), router("", counter.clone()))?;
        Ok(TestShop { name, listener, counter })
    }

    pub fn url(&self) -> String {
        self.listener.url()
    }

    /// What it has heard since it was last asked.
    pub fn heard(&self) -> Heard {
        std::mem::take(&mut self.counter.state().2)
    }
}

impl Counter {
    fn state(&self) -> MutexGuard<'_, (Tasks, IdSequence, Heard)> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with_front<T>(&self, work: impl FnOnce(&mut Front) -> T) -> T {
        let (shop, rules) = (&mut Midpoint::default(), &Rules::open());
        work(&mut Front { name: self.name, shop, wares: &self.wares, key: Some(&self.key), rules })
    }
}

impl Host for Counter {
    fn card(&self, address: &Address) -> Option<Card> {
        Some(self.with_front(|front| Card::of(front, &address.url)))
    }

    fn call(&self, _address: &Address, call: Call) -> Option<Value> {
        let (tasks, ids, heard) = &mut *self.state();
        let was_open = heard.visits.last().is_some_and(|visit| visit.haggle.stage == Stage::Asking);
        heard.posts += 1;
        heard.without_version += usize::from(call.version != Some(VERSION));
        // The header has a test of its own, so its absence does not fail the others.
        let call = Call { version: Some(VERSION), ..call };
        let answer = self.with_front(|front| {
            tasks.answer(front, call, || {
                heard.without_task += usize::from(was_open);
                ids.next_task()
            })
        });
        heard.error = heard.error.take().or_else(|| answer.body["error"]["message"].as_str().map(str::to_owned));
        if let Some(visit) = answer.visit {
            heard.visits.retain(|earlier| earlier.task != visit.task);
            heard.visits.push(visit);
        }
        Some(answer.body)
    }
}
