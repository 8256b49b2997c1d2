//! Sends the folder buyers of one tick out, side by side. No shop learns of a visit until all are back, so the
//! order in which they happen to arrive changes nothing.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use rand::RngExt;
use serde_json::{Value, json};

use super::bulletin::{local_url, newest_reviews};
use super::counter::{Counter, Street, Visits};
use super::settlement::Claim;
use super::{Bulletin, Stage, side_by_side};
use crate::domain::random::{Draws, IdSequence, Stream, stream};
use crate::domain::{Order, Role, ShopId, Text};
use crate::haggle::{Choice, Fault, Listing, Played};
use crate::remote::folder::{Finished, Folder, Job, Request, Response, locked};
use crate::sim::cast::BuyerSeat;
use crate::sim::kit;
use crate::sim::visit::{Errand, Floor};

/// A folder's buyer.
pub struct Shopper {
    path: PathBuf,
    folder: Folder,
    bulletin: Arc<Bulletin>,
    task_ids: IdSequence,
}

/// One order of a folder's, as it came back.
pub struct Trip {
    /// The names shown to it, if some shops were left out.
    pub(super) offered: Option<Vec<Text>>,
    pub(super) choice: Choice,
    pub(super) visits: Visits,
    pub(super) claim: Played<Claim>,
    pub(super) shop_fault: Option<(ShopId, Box<Fault>)>,
}

/// Gives each errand of a folder's buyer its trip.
pub fn go_shopping(floor: &mut Floor, buyers: &mut [BuyerSeat], errands: &mut [Errand]) {
    let mut shoppers: Vec<_> = buyers.iter_mut().map(Some).collect();
    let mut jobs = Vec::new();
    for Errand { order, trip, barred, .. } in errands {
        if let Some((order, index)) = order
            && let Some(BuyerSeat { shopper: Some(shopper), kit_rng, seat, .. }) = shoppers[*index].take()
        {
            jobs.push((trip, (&*order, &barred[..]), shopper, kit_rng, floor.rules.choice && !seat.member.skipped_lab));
        }
    }
    let street =
        Street { rules: floor.rules, shops: floor.shops.iter_mut().map(Mutex::new).collect(), seats: floor.seats };
    side_by_side(jobs, |(trip, order, shopper, kit_rng, may_choose)| {
        *trip = Some(Box::new(shopper.go(order, may_choose, floor.listing, &street, kit_rng)));
    });
}

impl Shopper {
    pub fn start(path: &Path, label: &str, stage: &Stage) -> anyhow::Result<Self> {
        let (folder, _) = stage.open(path, Role::Buyer, label)?;
        let buys = folder.manifest.roles().contains(&Role::Buyer);
        anyhow::ensure!(buys, Fault::new("its agent.json has no `buyer.cmd` or `market_buyer.cmd`"));
        if folder.manifest.market_buyer.is_none() {
            folder.note("has no `market_buyer`, so the kit picked its shop in every round, and it wrote no reviews");
        }
        let task_ids = IdSequence::new(stream(stage.options.seed, "tasks", label).random());
        Ok(Shopper { path: path.to_owned(), folder, bulletin: stage.bulletin.clone(), task_ids })
    }

    fn go(
        &mut self,
        (order, barred): (&Order, &[ShopId]),
        may_choose: bool,
        listing: &[Listing],
        street: &Street,
        rng: &mut Stream,
    ) -> Trip {
        let is_own = |shop: &&Listing| {
            locked(&street.shops[street.seats[shop.id.0]]).stall.as_ref().is_some_and(|stall| stall.path == self.path)
        };
        let (own, others): (Vec<&Listing>, Vec<_>) = listing.iter().partition(is_own);
        let others: Vec<_> = others.into_iter().filter(|shop| !barred.contains(&shop.id)).cloned().collect();
        let shown = kit::narrowed(&others, order, street.rules, rng).unwrap_or(others);
        let mut trip = Trip {
            offered: (shown.len() < listing.len()).then(|| shown.iter().map(|shop| shop.name.clone()).collect()),
            choice: Choice::new(0, "its own program chose it"),
            visits: Visits::default(),
            claim: Ok(Claim::default()),
            shop_fault: None,
        };
        if shown.is_empty() {
            return trip;
        }
        let chooses = may_choose && self.folder.manifest.market_buyer.is_some();
        let picked = (!chooses).then(|| rng.index(shown.len()));
        let open = picked.map_or(&shown[..], |index| &shown[index..=index]);
        let market_url = self.folder.market_url();
        let mut counter = Counter::new(street, open, market_url.clone(), &mut self.task_ids);
        let address = |shop| own.iter().all(|own| own.id != shop).then(|| local_url(&market_url, shop));
        let answer =
            |request: Request| counter.answer(&request).unwrap_or_else(|| self.bulletin.answer(&request, address));
        let uses_list = chooses || self.folder.manifest.buyer.is_none();
        let finished = run_buyer(&mut self.folder, order, open, uses_list, answer);
        (trip.visits, trip.shop_fault) = (counter.visits, counter.shop_fault);
        trip.claim = finished.and_then(|finished| match uses_list {
            true => Claim::from_result_line(&finished, &self.folder, open, &trip.visits),
            false => Claim::from_traffic(&finished, &self.folder, open[0].id, &trip.visits),
        });
        let chosen =
            trip.claim.as_ref().ok().and_then(|claim| shown.iter().position(|shop| Some(shop.id) == claim.shop));
        match picked {
            Some(index) => trip.choice = Choice::new(index, "the kit picked it at random"),
            None => trip.choice.index = chosen.unwrap_or_default(),
        }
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
    let url = |shop: &Listing| local_url(&folder.market_url(), shop.id);
    let line = |shop: &Listing| json!({"name": shop.name, "url": url(shop), "reviews": newest_reviews(shop)});
    let (list, first_url): (Value, _) = (shops.iter().map(line).collect(), url(&shops[0]));
    let mut public_order = json!(order);
    public_order.as_object_mut().map(|fields| fields.remove("nonce"));
    let job = if uses_list { Job::Among { shops: &list, order: &public_order } } else { Job::At { url: &first_url } };

    let (ring, calls) = mpsc::channel();
    let hang_up = ring.clone();
    folder.host(move |request| {
        let (reply, replied) = mpsc::channel();
        ring.send(Some((request, reply))).ok().and_then(|()| replied.recv().ok()).unwrap_or_else(Response::not_found)
    });
    thread::scope(|scope| {
        let buying = scope.spawn(|| (folder.buy(&job, &order.item, order.budget), hang_up.send(None)).0);
        for (request, reply) in calls.into_iter().map_while(|call| call) {
            // The buyer may have given up waiting.
            let _ = reply.send(answer(request));
        }
        buying.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
