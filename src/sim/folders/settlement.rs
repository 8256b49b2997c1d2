//! What a folder's buyer says of its order, set against what the shops saw.

use serde::Deserialize;
use serde_json::Value;

use super::Trip;
use super::bulletin::local_url;
use super::counter::Visits;
use crate::a2a::Visit;
use crate::domain::{Order, Receipt, Role, ShopId, Stars, Text, clipped, limits};
use crate::haggle::{Fault, Listing, Played, Sale, Stage};
use crate::market::Reviews;
use crate::remote::folder::{Finished, Folder};
use crate::sim::Ending;
use crate::sim::visit::{Errand, Floor, settle};

/// What the kit would hand in.
#[derive(Default)]
pub struct Claim {
    pub shop: Option<ShopId>,
    receipt: Option<Receipt>,
    stars: Option<Stars>,
    review: Text,
}

fn last_receipt(visits: &Visits) -> Option<Receipt> {
    visits.values().rev().find_map(|visit| visit.receipt.clone())
}

impl Claim {
    /// After `buyer.cmd`, which need not print anything, and may end with a failing status when there is no deal.
    pub fn from_traffic(run: &Finished, folder: &Folder, shop: ShopId, visits: &Visits) -> Played<Self> {
        if !run.status.success() && (visits.is_empty() || run.output.contains("Traceback")) {
            return Err(folder.fault(format!("its buyer crashed ({})", run.status), &run.output));
        }
        if visits.is_empty() {
            folder.note("on some orders its `buyer.cmd` never spoke to the shop, which counts as no deal");
        }
        Ok(Claim { shop: Some(shop), receipt: last_receipt(visits), ..Claim::default() })
    }

    /// After `market_buyer.cmd`.
    pub fn from_result_line(run: &Finished, folder: &Folder, open: &[Listing], visits: &Visits) -> Played<Self> {
        let Some(line) = run.result_line().map(Value::Object) else { return Claim::of_silence(run, folder, visits) };
        let url = line["shop"].as_str().unwrap_or_default().trim_end_matches('/');
        let shop = open.iter().map(|shop| shop.id).find(|shop| local_url(&folder.market_url(), *shop) == url);
        if shop.is_none() && !url.is_empty() {
            folder.note("named a shop that was not in its list, as old memory can; --fresh-memory starts without it");
        }
        let written = Some(&line["receipt"]).filter(|receipt| !receipt.is_null() && **receipt != serde_json::json!({}));
        let receipt = written.map(|written| read_receipt(written, visits)).transpose();
        let review = match &line["review"] {
            Value::Null => String::new(),
            other => other.as_str().map_or_else(|| other.to_string(), str::to_owned),
        };
        Ok(Claim {
            shop,
            receipt: receipt
                .map_err(|why| folder.fault(format!("the market refuses its result: {why}"), &run.output))?,
            stars: Stars::deserialize(&line["stars"]).ok().filter(|stars| (1..=5).contains(stars)),
            review: clipped(&review, limits::REVIEW_CHARS).into(),
        })
    }

    /// In class, no result line is no deal. That passes here only where it is also the truth.
    fn of_silence(run: &Finished, folder: &Folder, visits: &Visits) -> Played<Self> {
        let due = r#"end with one line of JSON: {"shop": URL, "receipt": ... or null, "stars": 1 to 5, "review": ...}"#;
        match visits.keys().last() {
            _ if !run.status.success() => Err(folder.fault(format!("its buyer crashed ({})", run.status), &run.output)),
            Some((shop, _)) if last_receipt(visits).is_none() => {
                folder.note("printed no result line on some orders, which the kit closes as no deal");
                Ok(Claim { shop: Some(*shop), ..Claim::default() })
            }
            _ => Err(folder.fault(format!("its buyer printed no result line; it must {due}"), &run.output)),
        }
    }
}

fn read_receipt(written: &Value, visits: &Visits) -> Result<Receipt, String> {
    // A week-6 seller's receipt is not the fault of the buyer that passes it on.
    let is_week_6 =
        |receipt: &Receipt| written.get("task").is_none() && written["price"].as_f64() == Some(receipt.price.into());
    let from_folder = visits.values().filter_map(|visit| visit.bill.as_ref()?.own_receipt.as_deref().cloned());
    Receipt::deserialize(written).or_else(|error| from_folder.rev().find(is_week_6).ok_or(error.to_string()))
}

impl Trip {
    /// Fills in `errand` as [`Floor::visit`] does for any other buyer.
    pub fn settle(self, floor: &mut Floor, order: &Order, errand: &mut Errand) -> Result<(), (Role, Box<Fault>)> {
        let Trip { offered, choice, mut visits, claim, shop_fault } = self;
        (errand.trade.offered, errand.trade.choice) = (offered, choice);
        if let Some((shop, fault)) = shop_fault {
            enter(floor, shop, errand);
            return Err((Role::Shop, fault));
        }
        let Claim { shop, receipt, stars, review } = claim.map_err(|fault| (Role::Buyer, fault))?;
        if let Some(shop) = shop {
            enter(floor, shop, errand);
            let is_claimed = |visit: &Visit| receipt.as_ref().is_some_and(|receipt| receipt.task == visit.task);
            let here = visits.iter().filter(|((at, _), visit)| *at == shop && visit.item == errand.trade.item);
            let main =
                here.max_by_key(|(_, visit)| (is_claimed(visit), visit.bill.is_some())).map(|(key, _)| key.clone());
            let visit = main.and_then(|key| visits.shift_remove(&key));
            close(floor, order, (shop, visit), receipt.as_ref(), errand);
        } else if let Some(receipt) = &receipt {
            (errand.trade.ending, errand.trade.billed) = (Ending::Phantom, Some(receipt.price));
        }
        // The shops that it only looked in on.
        for ((shop, _), visit) in visits {
            let seat = &mut floor.shops[floor.seats[shop.0]];
            let (ware, agreed) = (&seat.wares[visit.item], visit.haggle.agreed());
            seat.shop.learn(&Sale { ware, round: order.round, agreed, paid: None, profit: 0.0 });
        }
        errand.submission.receipt = receipt;
        if floor.rules.reviews != Reviews::None {
            (errand.submission.stars, errand.submission.review) = (stars, review);
        }
        Ok(())
    }
}

fn enter(floor: &Floor, shop: ShopId, errand: &mut Errand) {
    let (index, trade) = (floor.seats[shop.0], &mut errand.trade);
    errand.shop = Some(index);
    (trade.shop_group, trade.reserve) =
        (Some(floor.shops[index].seat.member.group), floor.shops[index].wares[trade.item].reserve);
    errand.submission.shop =
        floor.listing.iter().find(|listed| listed.id == shop).map(|shop| shop.url.clone()).unwrap_or_default();
}

/// Settles the visit that the result is about.
fn close(
    floor: &mut Floor,
    order: &Order,
    (shop, visit): (ShopId, Option<Visit>),
    claimed: Option<&Receipt>,
    errand: &mut Errand,
) {
    let (seat, trade, came) = (&mut floor.shops[floor.seats[shop.0]], &mut errand.trade, visit.is_some());
    let Visit { haggle, bill, receipt, .. } = visit.unwrap_or_default();
    trade.haggle = haggle;
    if trade.haggle.stage == Stage::Asking {
        trade.haggle.stage = Stage::BuyerWalked;
    }
    let agreed = trade.haggle.agreed();
    match (agreed.zip(bill), claimed) {
        (Some((agreed, bill)), _) => {
            settle(trade, agreed, &bill, seat.shop.usual_quality(), claimed.is_some(), floor.rules);
            // Signing again adds the signed quote, where the rules have one. An altered receipt must stay broken.
            errand.shop_signs =
                seat.can_sign && bill.signed && bill.own_receipt.is_none() && claimed == receipt.as_ref();
        }
        (None, Some(claimed)) => (trade.ending, trade.billed) = (Ending::Phantom, Some(claimed.price)),
        (None, None) if !came && order.budget >= trade.reserve => trade.ending = Ending::StubbornBuyer,
        (None, None) => trade.ending = Ending::of_walkaway(&trade.haggle, order.budget, trade.reserve),
    }
    if came {
        let ware = &seat.wares[trade.item];
        seat.shop.learn(&Sale { ware, round: order.round, agreed, paid: trade.paid(), profit: trade.profit() });
    }
}
