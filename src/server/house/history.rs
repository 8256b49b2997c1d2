//! What the house agents have lived through, which the ledger does not hold. A restart shows it to them again.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;

use anyhow::Context;
use serde::{Deserialize, Serialize};

use crate::domain::{Order, Role, ShopId, Stars, Text};
use crate::engine::history::{PastSale, PastVisit, show_own_record};
use crate::engine::{AgentFault, OrderInFlight, Presence, ShopSeat, Tick, World};
use crate::haggle::{Imposture, Listing, Scene};
use crate::lang::msg;
use crate::market::{LISTED_REVIEWS, Market, Reputation, Review};
use crate::server::live_market::LiveMarket;
use crate::server::records::ShopStatus;
use crate::system::{cannot_read, cannot_write, terminal};

const FILE_NAME: &str = "history.jsonl";

/// One line of the file. Agents go by their names in the config, and shops in the market by their place in join order.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Line {
    Opened { place: usize },
    Record { shop: Text, record: OwnRecord },
    Sale { shop: Text, sale: PastSale },
    Visit { buyer: Text, order: Order, visit: PastVisit },
    Left { shop: Text },
}

/// What a built-in shop acts on when it looks at the list.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct OwnRecord {
    place: usize,
    round: usize,
    posted: u64,
    /// Of the listed reviews, oldest first.
    stars: Vec<Stars>,
    /// The shop whose name it copies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    copies: Option<usize>,
}

pub struct History {
    path: PathBuf,
    /// None once a write has failed.
    file: Option<File>,
    /// What has been written, so that only changes are.
    records: HashMap<Text, OwnRecord>,
    opened: HashSet<usize>,
    gone: HashSet<Text>,
}

impl History {
    /// Shows `world` its past.
    pub fn open(live: &LiveMarket, world: &mut World) -> anyhow::Result<Self> {
        let path = live.folder.path.join(FILE_NAME);
        let mut file =
            File::options().create(true).read(true).append(true).open(&path).with_context(|| cannot_write(&path))?;
        let state = &mut *live.writer().state;
        if state.market.entries() == 0 {
            // It is the past of a ledger that has been deleted.
            File::create(&path).with_context(|| cannot_write(&path))?;
        }
        let mut history =
            History { path, file: None, records: HashMap::new(), opened: HashSet::new(), gone: HashSet::new() };
        world.restock(state.market.round());
        let mut reader = BufReader::new(&file);
        let mut bytes = Vec::new();
        let mut is_torn = false;
        while reader.read_until(b'\n', &mut bytes).with_context(|| cannot_read(&history.path))? > 0 {
            // A crash may have left a line unfinished.
            if let Ok(line) = serde_json::from_slice(&bytes) {
                history.recall(line, world, &state.market);
            }
            is_torn = !bytes.ends_with(b"\n");
            bytes.clear();
        }
        if is_torn {
            file.write_all(b"\n").with_context(|| cannot_write(&history.path))?;
        }
        history.recall_copied_names(world, &state.market);
        // A changed config may have dropped some of them.
        for place in &history.opened {
            state.records.statuses[*place] = ShopStatus::House { is_open: false };
        }
        history.file = Some(file);
        Ok(history)
    }

    /// Passes over a line about an agent that the config has dropped, or a shop whose join a crash took back.
    fn recall(&mut self, line: Line, world: &mut World, market: &Market) -> Option<()> {
        let scenario = world.scenario;
        let shops = market.registry().shops();
        match line {
            Line::Opened { place } => {
                shops.get(place)?;
                self.opened.insert(place);
            }
            Line::Record { shop, record } => {
                let listed = shops.get(record.place)?;
                let rules = &scenario.rounds.get(record.round)?.rules;
                let review = |stars: &Stars| Review::anonymous(*stars, Text::default(), record.round);
                let reviews: Vec<Review> = record.stars.iter().map(review).collect();
                let reputation = Reputation::from_list(&reviews, record.posted);
                let me = Listing::new(ShopId(record.place), &listed.name, &listed.url, reputation);
                show_own_record(&mut *labelled(world, &shop)?.shop, me, record.round, rules, &scenario.items);
                self.records.insert(shop, record);
            }
            Line::Sale { shop, sale } => {
                let ShopSeat { shop, wares, .. } = labelled(world, &shop)?;
                sale.teach(&mut **shop, wares);
            }
            Line::Visit { buyer, order, visit } => {
                let buyer = world.buyers.iter().position(|seat| seat.seat.label == buyer)?;
                world.recall_visit(buyer, &order, &shops.get(visit.shop)?.name, &visit);
            }
            Line::Left { shop } => {
                labelled(world, &shop)?.seat.presence = Presence::Gone;
                self.gone.insert(shop);
            }
        }
        Some(())
    }

    /// Shows each look-alike the shop that it was copying, or it would take yet another name.
    fn recall_copied_names(&self, world: &mut World, market: &Market) {
        let catalog = &world.scenario.items;
        for seat in &mut world.shops {
            let Some(record) = self.records.get(&seat.seat.label) else { continue };
            let listing = |place: usize| {
                let shop = market.registry().shops().get(place)?;
                Some(Listing::new(ShopId(place), &shop.name, &shop.url, market.reputation(ShopId(place))))
            };
            if let (Some(me), Some(victim)) = (listing(record.place), record.copies.and_then(listing)) {
                seat.shop.upkeep(
                    &me,
                    &Scene::still(market.round(), market.rules(), &[victim], catalog),
                    &mut Vec::new(),
                );
            }
        }
    }

    /// After the shops have seen `tick`. A plug-in keeps its own state.
    pub fn note_records(&mut self, world: &World, tick: &Tick) {
        for me in tick.shops {
            let Some(ShopSeat { seat, shop, .. }) = world.seat_of(me.id).map(|seat| &world.shops[seat]) else {
                continue;
            };
            if world.scenario.shops[seat.member.group].source.external().is_some() {
                continue;
            }
            let reviews = me.reputation.reviews;
            let newest = &reviews[reviews.len().saturating_sub(LISTED_REVIEWS)..];
            let record = OwnRecord {
                place: me.id.0,
                round: tick.round,
                posted: me.reputation.posted,
                stars: newest.iter().map(|review| review.stars).collect(),
                copies: match shop.imposture() {
                    Some(Imposture::Name { victim, .. }) => victim.map(|victim| victim.0),
                    _ => None,
                },
            };
            if self.records.get(&seat.label) != Some(&record) {
                self.records.insert(seat.label.clone(), record.clone());
                self.write(&Line::Record { shop: seat.label.clone(), record });
            }
        }
    }

    pub fn note_sale(&mut self, shop: &Text, sale: PastSale) {
        self.write(&Line::Sale { shop: shop.clone(), sale });
    }

    /// For an order that is done, and not yet handed in.
    pub fn note_order(&mut self, world: &World, tick: &Tick, order: &OrderInFlight) {
        if let (Some(shop), Some(sale)) = (order.shop, world.past_sale(order)) {
            self.note_sale(&world.shops[shop].seat.label, sale);
        }
        if let (Some(buyer), Some(visit)) = (order.buyer, order.past_visit(tick)) {
            self.write(&Line::Visit {
                buyer: world.buyers[buyer].seat.label.clone(),
                order: order.order.clone(),
                visit,
            });
        }
    }

    /// A shop that faulted did not choose to leave, so a restart gives it another try.
    pub fn note_fault(&mut self, fault: &AgentFault) {
        if fault.role == Role::Shop {
            self.gone.insert(fault.agent.clone());
        }
    }

    pub fn note_arrivals_and_departures(&mut self, world: &World) {
        for seat in world.shops.iter().map(|shop| &shop.seat) {
            match seat.presence {
                Presence::Here(place) if self.opened.insert(place) => self.write(&Line::Opened { place }),
                Presence::Gone if self.gone.insert(seat.label.clone()) => {
                    self.write(&Line::Left { shop: seat.label.clone() })
                }
                _ => {}
            }
        }
    }

    /// The market can go on without this file, so a failure only gives a warning.
    fn write(&mut self, line: &Line) {
        let Some(file) = &mut self.file else { return };
        let mut bytes = serde_json::to_vec(line).expect("a line is plain data");
        bytes.push(b'\n');
        if let Err(error) = file.write_all(&bytes) {
            self.file = None;
            terminal::warn(msg!(
                "{}: {error}. A restart will forget what the house agents learn from now on",
                "{}: {error}. 하우스 에이전트가 이제부터 배우는 것은 다시 시작하면 사라집니다",
                cannot_write(&self.path)
            ));
        }
    }
}

fn labelled<'a>(world: &'a mut World, label: &Text) -> Option<&'a mut ShopSeat> {
    world.shops.iter_mut().find(|shop| shop.seat.label == *label)
}
