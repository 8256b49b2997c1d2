//! Students' folders in a run. A folder haggles by itself, so its seam is coarser than a `Buyer`'s: an order and a
//! shop list go in, and a result comes out. We play the kit, and every shop answers over A2A on loopback.

mod buyer;
mod market_api;
mod result;
mod seller;
mod talks;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;

use anyhow::Context;

use self::buyer::FolderBuyer;
use self::market_api::MarketPages;
use self::seller::{FolderShop, RunningSeller};
use self::talks::SharedShops;
use super::folder::{Folder, Part};
use super::log;
use super::model::Asker;
use super::session::Session;
use crate::config::{External, Scenario};
use crate::domain::{Role, Scheme, SecretKey, ShopId, Text};
use crate::engine::{BuyerSeat, OrderInFlight, OutsideShop, Presence, ShopSeat, Tick, seeded_key};
use crate::system::locked;

/// Folders mostly wait, for a model or for a shop, so more of them can run than there are cores.
const AT_ONCE: usize = 16;

/// The folders of one run, by their names in the config.
pub struct Folders<'a> {
    pub pages: Arc<MarketPages>,
    run: RunDetails<'a>,
    /// Sellers that the world has not asked for yet.
    started: HashMap<Text, anyhow::Result<FolderShop>>,
    sellers: HashMap<Text, Arc<RunningSeller>>,
    buyers: HashMap<Text, FolderBuyer>,
}

struct RunDetails<'a> {
    scenario: &'a Scenario,
    seed: u64,
    session: &'a Session,
    logs: Option<&'a Path>,
}

impl RunDetails<'_> {
    fn open(&self, path: &Path, role: Role, label: &str) -> anyhow::Result<(Folder, SecretKey)> {
        let asker = Asker::in_run(role, label, path, (&self.scenario.name, self.seed), self.logs);
        let key = seeded_key(Scheme::Ed25519, self.seed, role.name(), label);
        let log = self.logs.map(|logs| logs.join(log::file_name(role, label, "log")));
        Ok((Folder::open(path, self.session, Part { asker, key: &key, log })?, key))
    }
}

impl<'a> Folders<'a> {
    /// Starts every folder's seller. One that never comes up holds up no other.
    pub fn start(scenario: &'a Scenario, seed: u64, session: &'a Session, logs: Option<&'a Path>) -> Self {
        let run = RunDetails { scenario, seed, session, logs };
        let pages = Arc::new(MarketPages::new(&scenario.items));
        let mut sellers = Vec::new();
        for group in &scenario.shops {
            if let Some(External::Folder(path)) = group.source.external() {
                sellers.extend((0..group.count).map(|member| (group.member_name(member), path)));
            }
        }
        let started = side_by_side(sellers, |(label, path)| {
            let opened = run.open(path, Role::Shop, &label);
            (label, opened.and_then(|(folder, key)| FolderShop::start(path, folder, key, &pages)))
        });
        Folders { pages, run, started: started.into_iter().collect(), sellers: HashMap::new(), buyers: HashMap::new() }
    }

    pub fn seller(&mut self, label: &str) -> anyhow::Result<OutsideShop> {
        let shop = self.started.remove(label).with_context(|| label.to_owned())??;
        self.sellers.insert(label.into(), shop.seller.clone());
        Ok(OutsideShop { key: Some(shop.seller.key.clone()), shop: Box::new(shop) })
    }

    pub fn add_buyer(&mut self, path: &Path, label: &str) -> anyhow::Result<()> {
        let (folder, _) = self.run.open(path, Role::Buyer, label)?;
        self.buyers.insert(label.into(), FolderBuyer::new(path, folder, &self.pages, self.run.seed, label)?);
        Ok(())
    }

    /// Sends the folder buyers of one tick out, side by side. No shop learns of a visit until all are back, so the
    /// order in which they happen to arrive changes nothing.
    pub fn send_out(
        &mut self,
        tick: &Tick,
        shops: &mut [ShopSeat],
        buyers: &mut [BuyerSeat],
        orders: &mut [OrderInFlight],
    ) {
        let mut shared = SharedShops::new(tick.rules);
        for seat in shops {
            if let Presence::Here(place) = seat.seat.presence {
                shared.add(ShopId(place), self.sellers.get(&seat.seat.label).cloned(), seat);
            }
        }
        let mut folders: HashMap<&Text, &mut FolderBuyer> = self.buyers.iter_mut().collect();
        let mut seats: Vec<Option<&mut BuyerSeat>> = buyers.iter_mut().map(Some).collect();
        let with_folder = |order| {
            let order: &mut OrderInFlight = order;
            let seat = seats[order.buyer?].take()?;
            Some((folders.remove(&seat.seat.label)?, seat, order))
        };
        side_by_side(orders.iter_mut().filter_map(with_folder).collect(), |(folder, seat, order)| {
            order.trip = Some(Box::new(folder.go(tick, seat, &order.order, &order.barred, &shared)));
        });
    }
}

/// Gives the results in the order of `jobs`.
pub fn side_by_side<J: Send, R: Send>(jobs: Vec<J>, work: impl Fn(J) -> R + Sync) -> Vec<R> {
    let workers = jobs.len().min(AT_ONCE);
    let waiting = Mutex::new(jobs.into_iter().enumerate());
    let done = Mutex::new(Vec::new());
    let next = || locked(&waiting).next();
    thread::scope(|scope| {
        for _ in 0..workers {
            scope.spawn(|| {
                while let Some((index, job)) = next() {
                    let result = work(job);
                    locked(&done).push((index, result));
                }
            });
        }
    });
    let mut done = std::mem::take(&mut *locked(&done));
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
