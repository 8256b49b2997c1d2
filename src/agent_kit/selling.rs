//! A strategy as a class seller.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::Context;
use reqwest::Client;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::memory::{Memory, VISITS_KEPT};
use super::{Agent, LIST_BYTES};
use crate::a2a::http::{Address, HostedShops, read_json, runtime};
use crate::a2a::{Call, Card, ShopHost};
use crate::domain::{PublicKey, Scheme, SecretKey, ShopId, limits};
use crate::engine::history::{PastSale, show_own_record};
use crate::haggle::{Listing, Sale, Shop};
use crate::lang::{Message, msg};
use crate::market::api::{ListedShop, ShopList};
use crate::market::{Reputation, Rules, count_new};
use crate::metrics::own::OwnShop;
use crate::system::{cannot_write, locked, read_text, terminal, written_beside};

const MARKET_WAIT: Duration = Duration::from_secs(10);

/// Reads the key that the kit registers, or makes it if the kit has not yet.
pub fn open_key(path: &Path) -> anyhow::Result<SecretKey> {
    if !path.exists() {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed)?;
        let pem = SecretKey::from_seed(Scheme::Ed25519, seed).to_pem()?;
        match written_beside(path, pem.as_bytes()).and_then(|file| Ok(file.persist_noclobber(path)?)) {
            Ok(_) => terminal::warn(msg!("made a new key in {}", "새 키를 만들었습니다: {}", path.display())),
            // Another command made one meanwhile, and both use that.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error).context(cannot_write(path)),
        }
    }
    SecretKey::from_pem(&read_text(path, limits::CONFIG_BYTES)?).with_context(|| path.display().to_string())
}

/// What a shop keeps over a restart.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct ShopMemory {
    seed: Option<u64>,
    round: Option<usize>,
    deals: u64,
    /// How many reviews it has seen, and its line in the market's list when it last looked.
    posted: u64,
    listed: ListedShop,
    visits: VecDeque<PastSale>,
}

impl ShopMemory {
    pub fn sales(&self) -> OwnShop {
        let mut shop = OwnShop::from(1, self.visits.front().map_or(0, |visit| visit.round), 0);
        for (visit, number) in self.visits.iter().zip(1..) {
            shop.add(number, visit.round, number, visit.paid.map(|paid| (&visit.item, paid)));
        }
        shop
    }
    /// A shop that is told of no market takes its buyers to have a choice, as they do from Round 1 on.
    fn round(&self) -> usize {
        self.round.unwrap_or(1)
    }

    fn rules(&self) -> Rules {
        Rules::of_class_round(self.round()).unwrap_or_else(Rules::signed)
    }

    fn show_to(&self, shop: &mut dyn Shop, agent: &Agent) {
        let record = self.listed.record();
        let mut reputation = Reputation::from_list(&record, self.posted);
        reputation.deals = self.deals;
        let me = Listing::new(ShopId(0), &agent.name, &self.listed.url, reputation);
        show_own_record(shop, me, self.round(), &self.rules(), &agent.scenario.items);
    }

    fn open_shop(&self, agent: &Agent) -> anyhow::Result<Box<dyn Shop>> {
        let mut shop = agent.shop(self.seed.unwrap_or_default())?;
        let wares = agent.wares(&*shop);
        self.show_to(&mut *shop, agent);
        self.visits.iter().for_each(|visit| visit.teach(&mut *shop, &wares));
        Ok(shop)
    }

    fn add(&mut self, sale: &Sale) {
        self.deals += u64::from(sale.paid.is_some());
        self.visits.push_back(PastSale::new(sale));
        self.visits.drain(..self.visits.len().saturating_sub(VISITS_KEPT));
    }
}

pub struct ClassSeller {
    agent: Agent,
    key: PublicKey,
    state: Mutex<State>,
}

struct State {
    shop: Box<dyn Shop>,
    host: ShopHost,
    memory: Memory<ShopMemory>,
}

impl ClassSeller {
    pub fn open(agent: Agent, key: SecretKey) -> anyhow::Result<Self> {
        let mut memory = Memory::<ShopMemory>::open(&agent)?;
        memory.kept.seed = Some(agent.seed_or(memory.kept.seed)?);
        let shop = memory.kept.open_shop(&agent)?;
        // Never from the seed: the market refuses a task id that it has seen, from before a restart too.
        let host = ShopHost::new(agent.name.clone(), agent.wares(&*shop), Some(key.clone()), getrandom::u64()?);
        Ok(ClassSeller { agent, key: key.public(), state: Mutex::new(State { shop, host, memory }) })
    }

    /// Reads the round and this shop's reviews. Gives a line that says what it found.
    pub fn read_market(&self, client: &Client, market: &str) -> anyhow::Result<Message> {
        let request = client.get(format!("{}/api/shops", market.trim_end_matches('/')));
        let ShopList { round, shops } = runtime().block_on(read_json(request, MARKET_WAIT, LIST_BYTES))?;
        let memory = &mut locked(&self.state).memory.kept;
        memory.round = Some(round);
        let Some(listed) = shops.into_iter().find(|shop| shop.pubkey.as_ref() == Some(&self.key)) else {
            return Ok(msg!(
                "Round {round}: no shop with this key is listed",
                "라운드 {round}: 이 키를 쓰는 가게가 목록에 없습니다"
            ));
        };
        let before = memory.listed.record();
        let now = listed.record();
        // A list that only lost reviews has changed too, and strategies notice a change by this count.
        memory.posted += count_new(&before, &now).max(usize::from(before != now)) as u64;
        memory.listed = listed;
        Ok(msg!(
            "Round {round}: listed as {}, with {} reviews",
            "라운드 {round}: 목록의 이름 {}, 후기 {}개",
            memory.listed.name,
            now.len()
        ))
    }
}

impl HostedShops for ClassSeller {
    fn card(&self, address: &Address) -> Option<Card> {
        let state = locked(&self.state);
        Some(state.host.card(&*state.shop, "", &address.url))
    }

    fn call(&self, _address: &Address, call: Call) -> Option<Value> {
        let State { shop, host, memory } = &mut *locked(&self.state);
        memory.kept.show_to(&mut **shop, &self.agent);
        let served = host.answer(&mut **shop, &memory.kept.rules(), call);
        if let Some((sale, talk)) =
            host.sale(&served, memory.kept.round(), shop.usual_quality()).zip(served.talk.as_ref())
        {
            shop.learn(&sale);
            memory.kept.add(&sale);
            memory.save();
            let ending = sale.paid.map_or(msg!("no deal", "결렬"), |billed| msg!("billed {billed}", "청구 {billed}"));
            let haggle = &talk.haggle;
            terminal::warn(msg!(
                "{}: asks {:?}, offers {:?}, {ending}",
                "{}: 호가 {:?}, 제안 {:?}, {ending}",
                haggle.item,
                haggle.asks,
                haggle.offers
            ));
        }
        // One bad answer costs one customer, and not the rest of the class.
        if let Some(fault) = &served.fault {
            terminal::warn(msg!(
                "the strategy {fault}\nstarting it again",
                "전략 오류: {fault}\n전략을 다시 시작합니다"
            ));
            match memory.kept.open_shop(&self.agent) {
                Ok(fresh) => *shop = fresh,
                Err(error) => terminal::warn(msg!("it did not start: {error:#}", "시작하지 못했습니다: {error:#}")),
            }
        }
        Some(served.body)
    }
}
