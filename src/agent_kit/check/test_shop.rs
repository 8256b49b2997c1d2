//! The shop that a buyer is tested at. It notes all that it hears.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use rand::RngExt;
use serde_json::Value;

use crate::a2a::http::{Address, HostedShops, Listener, REQUEST_BYTES, router};
use crate::a2a::{Call, Card, ShopHost, Talk, VERSION};
use crate::config::class_items;
use crate::domain::random::stream;
use crate::domain::{Price, Scheme, SecretKey, Text};
use crate::haggle::{Haggle, Played, Reply, Shop, Stage, Ware};
use crate::market::Rules;
use crate::system::locked;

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
    pub talks: Vec<Talk>,
}

pub struct TestShop {
    pub name: &'static str,
    listener: Listener,
    listening: Arc<Listening>,
}

struct Listening {
    host: Mutex<ShopHost>,
    heard: Mutex<Heard>,
}

impl TestShop {
    pub fn open(name: &'static str) -> anyhow::Result<Self> {
        let catalog = class_items();
        let mut rng = stream(0, "check", name);
        let key = SecretKey::from_seed(Scheme::Ed25519, rng.random());
        let wares = catalog.iter().map(|item| Ware::new(item, &catalog, 1.0)).collect();
        let host = Mutex::new(ShopHost::new(name.into(), wares, Some(key), rng.random()));
        let listening = Arc::new(Listening { host, heard: Mutex::default() });
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
        let listener = Listener::start(address, router("", listening.clone()), REQUEST_BYTES)?;
        Ok(TestShop { name, listener, listening })
    }

    pub fn url(&self) -> String {
        self.listener.url()
    }

    /// What it has heard since it was last asked.
    pub fn heard(&self) -> Heard {
        std::mem::take(&mut locked(&self.listening.heard))
    }
}

impl HostedShops for Listening {
    fn card(&self, address: &Address) -> Option<Card> {
        Some(locked(&self.host).card(&Midpoint::default(), "", &address.url))
    }

    fn call(&self, _address: &Address, call: Call) -> Option<Value> {
        let heard = &mut *locked(&self.heard);
        let was_open = heard.talks.last().is_some_and(|talk| talk.haggle.stage == Stage::Asking);
        heard.posts += 1;
        heard.without_version += usize::from(call.version != Some(VERSION));
        // The header has a test of its own, so its absence does not fail the others.
        let call = Call { version: Some(VERSION), ..call };
        let answer = locked(&self.host).answer(&mut Midpoint::default(), &Rules::open(), call);
        let task = answer.body["result"]["task"]["id"].as_str();
        let began_a_task = task.is_some_and(|task| heard.talks.iter().all(|earlier| earlier.task != task));
        heard.without_task += usize::from(was_open && began_a_task);
        heard.error = heard.error.take().or_else(|| answer.body["error"]["message"].as_str().map(str::to_owned));
        if let Some(talk) = answer.talk {
            heard.talks.retain(|earlier| earlier.task != talk.task);
            heard.talks.push(talk);
        }
        Some(answer.body)
    }
}
