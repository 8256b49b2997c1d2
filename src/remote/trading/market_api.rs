//! The market's public pages, for a folder that reads its `MARKET_URL`.

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::domain::{Item, ShopId, Text};
use crate::haggle::Listing;
use crate::market::api::{ListedShop, ShopList, ledger_page};
use crate::market::{Chain, Effect, Entry, Event, Market};
use crate::metrics::{Tally, stats::stats};
use crate::remote::folder::{Request, Response};
use crate::system::locked;

pub struct MarketPages(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    round: usize,
    tally: Tally,
    chain: Chain,
    ledger: Vec<Vec<u8>>,
    /// The open shops, as of this tick.
    shops: Vec<(u64, ListedShop)>,
    /// The number of each shop that has been listed.
    numbers: HashMap<ShopId, u64>,
    /// By the address that the ledger has.
    ids: HashMap<Text, ShopId>,
}

/// Where the folder whose market is at `market_url` reaches the shop with this number.
pub fn local_url(market_url: &str, number: u64) -> String {
    format!("{market_url}/shops/{number}")
}

impl MarketPages {
    pub fn new(catalog: &[Item]) -> Self {
        MarketPages(Mutex::new(Contents { tally: Tally::new(catalog), ..Contents::default() }))
    }

    pub fn record(&self, market: &Market, entry: &Entry, effect: Effect) {
        let pages = &mut *locked(&self.0);
        let mut line = Vec::new();
        pages.round = market.round();
        pages.tally.record(market, entry, effect);
        pages.chain.seal(entry, &mut line);
        pages.ledger.push(line);
        if let Event::Join(join) = &entry.event {
            pages.ids.extend(join.url.iter().filter_map(|url| Some((url.clone(), market.registry().shop_at(url)?))));
        }
    }

    pub fn list(&self, market: &Market, shops: &[Listing]) {
        let line = |shop: &Listing| {
            (
                shop.number,
                ListedShop::new(shop.name, shop.url.clone(), market.registry().shop_key(shop.url), &shop.reputation),
            )
        };
        let pages = &mut *locked(&self.0);
        pages.shops = shops.iter().map(line).collect();
        pages.numbers.extend(shops.iter().map(|shop| (shop.id, shop.number)));
    }

    /// `address` gives a shop's address as this folder knows it, and none for a shop that it must not see.
    pub fn answer(&self, request: &Request, address: impl Fn(u64) -> Option<String>) -> Response {
        let pages = locked(&self.0);
        let mut page = match (request.method.as_str(), request.uri.path().trim_end_matches('/')) {
            ("GET", "/api/shops") => {
                let shown = pages.shops.iter().filter(|(number, _)| address(*number).is_some());
                json!(ShopList { round: pages.round, shops: shown.map(|(_, shop)| shop.clone()).collect() })
            }
            ("GET", "/api/stats") => stats(&pages.tally, pages.round),
            ("GET", "/api/ledger") => pages.ledger_page(request.uri.query().unwrap_or_default()),
            _ => return Response::not_found(),
        };
        readdress(&mut page, &|url| address(*pages.numbers.get(pages.ids.get(url)?)?));
        Response::ok(page)
    }
}

impl Contents {
    fn ledger_page(&self, query: &str) -> Value {
        let after = query.split('&').find_map(|pair| pair.strip_prefix("after=")?.parse().ok()).unwrap_or(0);
        let places = ledger_page(after, self.ledger.len() as u64);
        places.filter_map(|place| serde_json::from_slice::<Value>(&self.ledger[place as usize]).ok()).collect()
    }
}

fn readdress(page: &mut Value, local: &impl Fn(&str) -> Option<String>) {
    match page {
        Value::String(text) => {
            if let Some(url) = local(text) {
                *text = url;
            }
        }
        Value::Array(members) => members.iter_mut().for_each(|member| readdress(member, local)),
        Value::Object(fields) => fields.values_mut().for_each(|value| readdress(value, local)),
        _ => {}
    }
}
