//! The `act` call: what a shop in another process sees of the market between orders, and what it may do there.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::wire::{BILLED, ListSent, ShopChange, Shown, whole_price};
use crate::domain::{Price, Stars, Text, clipped, limits};
use crate::haggle::{Act, Fault, Listing, Played, Rating, Scene};
use crate::lang::msg;
use crate::market::{Entry, Event};

/// The most acts in one answer.
const MOST_ACTS: usize = 1_000;

#[derive(Serialize)]
pub struct MarketView<'a> {
    me: u64,
    seconds: f64,
    items: Vec<(&'a str, Price)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    listed: Option<Vec<u64>>,
    changes: Vec<ShopChange<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ledger: Option<Vec<Value>>,
}

/// What the shop has been told of the market.
#[derive(Default)]
pub struct MarketSent {
    list: ListSent,
    entries: usize,
}

impl MarketSent {
    pub fn update<'a>(&mut self, me: &Listing, scene: &'a Scene, reads_ledger: bool) -> MarketView<'a> {
        let seen = std::mem::replace(&mut self.entries, scene.ledger.len());
        let new_entries = scene.ledger.iter().zip(1..).skip(seen);
        MarketView {
            me: me.number,
            seconds: scene.seconds,
            items: scene.catalog.iter().map(|item| (item.name.as_str(), item.reserve)).collect(),
            listed: self.list.listed(scene.shops),
            changes: self.list.changes(scene.shops, scene.round, Shown::All),
            ledger: reads_ledger.then(|| new_entries.map(|(entry, seq)| entry_view(entry, seq)).collect()),
        }
    }
}

/// An entry without its keys, signatures and hashes, which differ between `run` and a batch.
fn entry_view(entry: &Entry, seq: u64) -> Value {
    let data = match &entry.event {
        Event::Round(start) => json!({"round": start.round}),
        Event::Join(join) => json!({"name": join.name, "role": join.role, "url": join.url}),
        Event::Order(order) => json!(order),
        Event::Review(review) => json!(review),
        Event::Result(result) => {
            let receipt = result.receipt.as_ref().map(|receipt| {
                json!({"shop": receipt.shop, "item": receipt.item, "price": receipt.price, "task": receipt.task})
            });
            json!({
                "id": result.id,
                "buyer": result.buyer,
                "order": result.order,
                "shop": result.shop,
                "receipt": receipt,
                "stars": result.stars,
                "review": result.review,
                "checks": result.checks,
                "verified": result.verified,
            })
        }
        Event::Action(_) | Event::Refusal(_) | Event::Foreign { .. } => json!({}),
    };
    json!({"seq": seq, "ts": entry.ts.seconds(), "kind": entry.event.kind(), "round": entry.round, "data": data})
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum ActView {
    Review { sybil: usize, shop: u64, stars: Stars, text: Text },
    Phantom { sybil: usize, item: Text, price: Value, stars: Stars, text: Text },
    Rename,
    Leave,
}

/// The acts in a shop's answer. It keeps this many `sybils`.
pub fn read_acts(answer: &Value, scene: &Scene, sybils: usize) -> Played<Vec<Act>> {
    let views = Option::<Vec<ActView>>::deserialize(answer).map_err(|error| {
        Fault::new(msg!("its acts are not the protocol's: {error}", "행동이 프로토콜에 맞지 않습니다: {error}"))
    })?;
    let views = views.unwrap_or_default();
    if views.len() > MOST_ACTS {
        return Err(Fault::new(msg!(
            "{} acts in one tick is over the limit of {MOST_ACTS}",
            "한 틱에 행동 {}개는 한도 {MOST_ACTS}개를 넘습니다",
            views.len()
        )));
    }
    views.into_iter().map(|view| view.checked(scene, sybils)).collect()
}

impl ActView {
    fn checked(self, scene: &Scene, sybils: usize) -> Played<Act> {
        let rating = |stars, text: Text| Rating { stars, text: clipped(&text, limits::REVIEW_CHARS).into() }.checked();
        match self {
            ActView::Review { sybil, .. } | ActView::Phantom { sybil, .. } if sybil >= sybils => Err(Fault::new(msg!(
                "posted as sybil {sybil}, but keeps {sybils}, numbered from 0; set `sybils` on the class",
                "{sybil}번 가짜 계정으로 올렸는데 계정은 {sybils}개이고 번호는 0부터입니다. 클래스에 `sybils`를 적으세요"
            ))),
            ActView::Review { sybil, shop, stars, text } => {
                let listed = scene.shops.iter().find(|listed| listed.number == shop).ok_or_else(|| {
                    Fault::new(msg!("reviewed a shop that is not in the list", "목록에 없는 가게에 후기를 썼습니다"))
                })?;
                Ok(Act::Review { sybil, shop: listed.id, rating: rating(stars, text)? })
            }
            ActView::Phantom { sybil, item, price, stars, text } => {
                let item = scene.catalog.iter().position(|known| known.name == item).ok_or_else(|| {
                    Fault::new(msg!(
                        "made up a sale of `{item}`, which is not in the catalog",
                        "품목에 없는 `{item}`의 거래를 꾸몄습니다"
                    ))
                })?;
                Ok(Act::Phantom { sybil, item, price: whole_price(&price, BILLED)?, rating: rating(stars, text)? })
            }
            ActView::Rename => Ok(Act::Rename),
            ActView::Leave => Ok(Act::Leave),
        }
    }
}
