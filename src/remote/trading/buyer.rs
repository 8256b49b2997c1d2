//! A folder's buyer: one process for each order.

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread;

use serde_json::json;

use super::market_api::{MarketPages, local_url};
use super::result;
use super::talks::{OrderTalks, SharedShops};
use crate::domain::random::{Draws, Stream, stream};
use crate::domain::{Order, Role, ShopId};
use crate::engine::{BuyerSeat, Tick, Trip, TripResult, shown_shops};
use crate::haggle::{Choice, Fault, Listing, Played};
use crate::lang::{Phrase, msg};
use crate::market::api::ListedShop;
use crate::remote::folder::{Finished, Folder, Job, Request, Response};

pub struct FolderBuyer {
    path: PathBuf,
    folder: Folder,
    pages: Arc<MarketPages>,
    /// For the task ids of the shops that it talks to.
    id_keys: Stream,
}

impl FolderBuyer {
    pub fn new(path: &Path, folder: Folder, pages: &Arc<MarketPages>, seed: u64, label: &str) -> Played<Self> {
        if !folder.manifest.roles().contains(&Role::Buyer) {
            return Err(Fault::new(msg!(
                "its agent.json has no `buyer.cmd` or `market_buyer.cmd`",
                "agent.json에 `buyer.cmd`도 `market_buyer.cmd`도 없습니다"
            )));
        }
        if folder.manifest.market_buyer.is_none() {
            folder.note(Phrase(
                "has no `market_buyer`, so the kit picked its shop in every round, and it wrote no reviews",
                "`market_buyer`가 없어 모든 라운드에서 키트가 가게를 골랐고, 후기도 쓰지 않았습니다",
            ));
        }
        Ok(FolderBuyer { path: path.to_owned(), folder, pages: pages.clone(), id_keys: stream(seed, "tasks", label) })
    }

    pub fn go(
        &mut self,
        tick: &Tick,
        seat: &mut BuyerSeat,
        order: &Order,
        barred: &[ShopId],
        shops: &SharedShops,
    ) -> Trip {
        let is_own = |id: &ShopId| shops.seller(*id).is_some_and(|seller| seller.path == self.path);
        let own: Vec<ShopId> = tick.shops.iter().map(|shop| shop.id).filter(is_own).collect();
        let shown: Vec<Listing> =
            match shown_shops(tick.listed, &[barred, &own].concat(), order, tick.rules, &mut seat.kit_rng) {
                Some(ids) => ids.iter().map(|id| tick.shop(*id).clone()).collect(),
                None => tick.listed.to_vec(),
            };
        let mut trip = Trip {
            offered: (shown.len() < tick.shops.len()).then(|| shown.iter().map(|shop| shop.name.clone()).collect()),
            choice: Choice::new(0, "its own program chose it"),
            talks: Vec::new(),
            result: Ok(TripResult::default()),
            shop_fault: None,
        };
        if shown.is_empty() {
            return trip;
        }
        let chooses = tick.rules.choice && !seat.seat.member.skipped_lab && self.folder.manifest.market_buyer.is_some();
        let mut open = &shown[..];
        if !chooses {
            trip.choice = Choice::by_the_kit(seat.kit_rng.index(shown.len()));
            open = &shown[trip.choice.index..=trip.choice.index];
        }
        let market_url = self.folder.market_url();
        let mut heard = OrderTalks::new(shops, open, market_url.clone(), &mut self.id_keys);
        let is_hidden = |number| own.iter().any(|id| tick.shop(*id).number == number);
        let address = |number| (!is_hidden(number)).then(|| local_url(&market_url, number));
        let answer = |request: Request| heard.answer(&request).unwrap_or_else(|| self.pages.answer(&request, address));
        let uses_list = chooses || self.folder.manifest.buyer.is_none();
        trip.result = run_buyer(&mut self.folder, order, open, uses_list, answer).and_then(|finished| {
            if uses_list {
                result::from_result_line(&finished, &self.folder, open, &heard.talks)
            } else {
                result::from_traffic(&finished, &self.folder, open[0].id, &heard.talks)
            }
        });
        if chooses && let Ok(result) = &trip.result {
            trip.choice.index = shown.iter().position(|shop| Some(shop.id) == result.shop).unwrap_or_default();
        }
        trip.talks = heard.talks.into_iter().map(|((shop, _), talk)| (shop, talk)).collect();
        trip.shop_fault = heard.shop_fault;
        trip
    }
}

/// Runs the folder's command, and answers its calls on this thread, which may borrow the shops.
fn run_buyer(
    folder: &mut Folder,
    order: &Order,
    shops: &[Listing],
    uses_list: bool,
    mut answer: impl FnMut(Request) -> Response,
) -> Played<Finished> {
    let url = |shop: &Listing| local_url(&folder.market_url(), shop.number);
    let line = |shop: &Listing| ListedShop::new(shop.name, url(shop).into(), None, &shop.reputation);
    let list = json!(Vec::from_iter(shops.iter().map(line)));
    let first_url = url(&shops[0]);
    let mut public_order = json!(order);
    public_order.as_object_mut().map(|fields| fields.remove("nonce"));
    let job = if uses_list { Job::Among { shops: &list, order: &public_order } } else { Job::At { url: &first_url } };

    folder.works_on(&order.id);
    let (send_call, calls) = mpsc::channel();
    let send_end = send_call.clone();
    folder.host(move |request| {
        let (reply, replied) = mpsc::channel();
        // It fails once the order is over, and then no reply comes.
        let _ = send_call.send(Some((request, reply)));
        replied.recv().unwrap_or_else(|_| Response::not_found())
    });
    thread::scope(|scope| {
        let buying = scope.spawn(|| {
            let finished = folder.buy(&job, &order.item, order.budget);
            let _ = send_end.send(None);
            finished
        });
        for (request, reply) in calls.into_iter().map_while(|call| call) {
            // The buyer may have given up waiting.
            let _ = reply.send(answer(request));
        }
        buying.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
