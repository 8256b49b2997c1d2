//! The market's public pages, for a folder that reads its `MARKET_URL`.

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::domain::{Item, ShopId};
use crate::haggle::Listing;
use crate::market::{Chain, Effect, Entry, Event, Market};
use crate::metrics::{Tally, stats::stats};
use crate::remote::folder::{Request, Response, locked};

const LEDGER_PAGE: usize = 500;

pub struct Bulletin(Mutex<Books>);

struct Books {
    round: usize,
    tally: Tally,
    chain: Chain,
    ledger: Vec<Vec<u8>>,
    /// The open shops as `/api/shops` lists them, as of this tick.
    shops: Vec<(ShopId, Value)>,
    /// By the address that the ledger has.
    ids: HashMap<String, ShopId>,
}

/// Where the folder whose market is at `market_url` reaches a shop.
pub fn local_url(market_url: &str, shop: ShopId) -> String {
    format!("{market_url}/shops/{}", shop.0)
}

impl Bulletin {
    pub fn new(catalog: &[Item]) -> Self {
        let (chain, ledger, shops, ids) = Default::default();
        Bulletin(Mutex::new(Books { round: 0, tally: Tally::new(catalog), chain, ledger, shops, ids }))
    }

    pub fn record(&self, market: &Market, entry: &Entry, effect: Effect) {
        let (books, mut line) = (&mut *locked(&self.0), Vec::new());
        books.round = market.round();
        books.tally.record(market, entry, effect);
        books.chain.seal(entry, &mut line);
        books.ledger.push(line);
        if let Event::Join(join) = &entry.event {
            books
                .ids
                .extend(join.url.iter().filter_map(|url| Some((url.to_string(), market.registry().shop_at(url)?))));
        }
    }

    pub fn list(&self, market: &Market, shops: &[Listing]) {
        let line = |shop: &Listing| {
            let (pubkey, reviews) = (market.registry().shop_key(shop.url), newest_reviews(shop));
            (shop.id, json!({"name": shop.name, "url": shop.url, "pubkey": pubkey, "reviews": reviews}))
        };
        locked(&self.0).shops = shops.iter().map(line).collect();
    }

    /// `address` gives a shop's address as this folder knows it, and none for a shop that it must not see.
    pub fn answer(&self, request: &Request, address: impl Fn(ShopId) -> Option<String>) -> Response {
        let books = locked(&self.0);
        let mut page = match (request.method.as_str(), request.uri.path().trim_end_matches('/')) {
            ("GET", "/api/shops") => {
                let shown = books.shops.iter().filter(|(id, _)| address(*id).is_some());
                json!({"round": books.round, "shops": shown.map(|(_, shop)| shop).collect::<Vec<_>>()})
            }
            ("GET", "/api/stats") => stats(&books.tally, books.round),
            ("GET", "/api/ledger") => books.ledger_page(request.uri.query().unwrap_or_default()),
            _ => return Response::not_found(),
        };
        readdress(&mut page, &|url| address(*books.ids.get(url)?));
        Response::ok(page)
    }
}

/// The reviews as the class lists them: newest first.
pub fn newest_reviews(shop: &Listing) -> Value {
    json!(shop.reputation.reviews.iter().rev().take(crate::market::LISTED_REVIEWS).collect::<Vec<_>>())
}

impl Books {
    fn ledger_page(&self, query: &str) -> Value {
        let after = query.split('&').find_map(|pair| pair.strip_prefix("after=")?.parse().ok()).unwrap_or(0_isize);
        let skipped = after.try_into().unwrap_or_else(|_| self.ledger.len().saturating_add_signed(after));
        let lines = self.ledger.iter().skip(skipped).take(LEDGER_PAGE);
        lines.filter_map(|line| serde_json::from_slice::<Value>(line).ok()).collect()
    }
}

fn readdress(page: &mut Value, local: &impl Fn(&str) -> Option<String>) {
    match page {
        Value::String(text) => local(text).into_iter().for_each(|url| *text = url),
        Value::Array(members) => members.iter_mut().for_each(|member| readdress(member, local)),
        Value::Object(fields) => fields.values_mut().for_each(|value| readdress(value, local)),
        _ => {}
    }
}
