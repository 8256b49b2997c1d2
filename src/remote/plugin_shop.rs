//! A shop in another process.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Launch;
use super::channel::Channel;
use super::wire::{HaggleView, ShopSent, whole_price};
use crate::agents::shops::HOUSE_SHOP;
use crate::domain::{Price, Role, Text};
use crate::haggle::{Act, Bill, Fault, Haggle, Listing, Played, Reply, Sale, Scene, Shop, Ware};

pub struct PluginShop {
    channel: Channel,
    methods: Vec<String>,
    house: Box<dyn Shop>,
    sent: ShopSent,
    /// News waits for the next call, so that a tick with no customer costs no round trip.
    news: News,
}

#[derive(Default, Serialize)]
struct News {
    round: usize,
    market_deals: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changes: Vec<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    visits: Vec<(Text, Option<Price>, usize)>,
}

#[derive(Serialize)]
struct Call<'a> {
    call: &'static str,
    item: &'a Ware,
    #[serde(skip_serializing_if = "Option::is_none")]
    haggle: Option<HaggleView<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agreed: Option<Price>,
    #[serde(flatten)]
    news: News,
}

#[derive(Deserialize)]
struct BillView {
    price: Value,
    quality: f64,
    signed: bool,
}

impl PluginShop {
    pub fn start(path: &Path, launch: &Launch) -> anyhow::Result<Self> {
        let (channel, hello) = Channel::start(path, Role::Shop, launch)?;
        let house = (HOUSE_SHOP.spec.build)(&launch.setup);
        Ok(PluginShop { channel, methods: hello.methods, house, sent: ShopSent::default(), news: News::default() })
    }

    /// The start of a call, or none if the strategy leaves it to the house.
    fn call<'a>(&mut self, call: &'static str, item: &'a Ware) -> Option<Call<'a>> {
        self.methods.iter().any(|method| method == call).then(|| {
            let emptied = News { changes: vec![], visits: vec![], ..self.news };
            Call { call, item, haggle: None, agreed: None, news: std::mem::replace(&mut self.news, emptied) }
        })
    }
}

impl Shop for PluginShop {
    fn answer(&mut self, ware: &Ware, haggle: &Haggle) -> Played<Reply> {
        let Some(call) = self.call("ask", ware) else { return self.house.answer(ware, haggle) };
        let offer = haggle.offers.last().copied();
        let house = || match self.house.answer(ware, haggle)? {
            Reply::Ask(price) => Ok(price.into()),
            Reply::Accept => Ok(offer.into()),
            Reply::End => Ok(Value::Null),
        };
        let answer = self.channel.ask(&Call { haggle: Some(HaggleView::of(haggle)), ..call }, house)?.value;
        if answer.is_null() {
            return Ok(Reply::End);
        }
        match whole_price(&answer, "asked")? {
            price if price < ware.reserve => {
                Err(Fault::new(format!("asked {price} for a {}, under its reserve of {}", ware.name, ware.reserve)))
            }
            price if Some(price) <= offer => Ok(Reply::Accept),
            price => Ok(Reply::Ask(price)),
        }
    }

    fn bill(&mut self, ware: &Ware, agreed: Price) -> Played<Bill> {
        let Some(call) = self.call("bill", ware) else { return self.house.bill(ware, agreed) };
        let fair = Bill::fair(agreed, self.house.usual_quality());
        let house = || Ok(json!({"price": fair.price, "quality": fair.quality, "signed": fair.signed}));
        let answer = self.channel.ask(&Call { agreed: Some(agreed), ..call }, house)?.value;
        match BillView::deserialize(&answer) {
            Ok(BillView { price, quality: quality @ 0.0..=1.0, signed }) => {
                Ok(Bill { price: whole_price(&price, "billed")?, quality, signed, ..fair })
            }
            _ => Err(Fault::new(format!(
                "billed {answer}; a bill has a price, a quality from 0 to 1, and whether it is signed"
            ))),
        }
    }

    fn learn(&mut self, sale: &Sale) {
        if !self.methods.is_empty() {
            self.news.visits.push((sale.ware.name.clone(), sale.paid, sale.round));
        }
    }

    fn upkeep(&mut self, me: &Listing, scene: &Scene, _acts: &mut Vec<Act>) {
        if self.methods.is_empty() {
            return;
        }
        self.news.round = scene.round;
        self.news.market_deals = scene.shops.iter().map(|shop| shop.reputation.deals).sum();
        self.news.changes.extend(self.sent.update(me, scene.round).map(|change| json!(change)));
    }

    fn usual_quality(&self) -> f64 {
        self.house.usual_quality()
    }
}
