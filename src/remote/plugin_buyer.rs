//! A buyer in another process.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::channel::{Channel, Launch};
use super::wire::{HaggleView, ListSent, OFFERED, ShopChange, Shown, whole_price};
use crate::agents::buyers::Assembled;
use crate::domain::{Order, Price, Stars, Text, clipped, limits};
use crate::haggle::{Buyer, Choice, Fault, Haggle, Listing, Move, Outcome, Played, Rating};
use crate::lang::msg;

pub struct PluginBuyer {
    channel: Channel,
    house: Assembled,
    shown: Shown,
    /// The order that the strategy last heard of.
    order: Text,
    sent: ListSent,
}

#[derive(Serialize)]
struct OrderView<'a> {
    id: &'a str,
    item: &'a str,
    budget: Price,
    round: usize,
}

#[derive(Default, Serialize)]
struct Call<'a> {
    call: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<OrderView<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changes: Vec<ShopChange<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    listed: Option<Vec<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shop: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    haggle: Option<HaggleView<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<OutcomeView>,
}

#[derive(Serialize)]
struct OutcomeView {
    deal: bool,
    agreed: Option<Price>,
    billed: Option<Price>,
    quality: Option<f64>,
    signed: Option<bool>,
}

impl PluginBuyer {
    pub fn start(path: &Path, house: Assembled, launch: Launch) -> anyhow::Result<Self> {
        let shown = if launch.scenario.class_protocol { Shown::ClassList } else { Shown::All };
        let (channel, _) = Channel::start(path, launch)?;
        Ok(PluginBuyer { channel, house, shown, order: Text::default(), sent: ListSent::default() })
    }

    /// The start of a call, or none if the strategy leaves it to the house.
    fn call<'a>(&mut self, call: &'static str, order: &'a Order, shops: &'a [Listing]) -> Option<Call<'a>> {
        self.channel.answers(call).then(|| {
            let is_new = std::mem::replace(&mut self.order, order.id.clone()) != order.id;
            let changes = self.sent.changes(shops, order.round, self.shown);
            let order = is_new.then_some(OrderView {
                id: &order.id,
                item: &order.item,
                budget: order.budget,
                round: order.round,
            });
            Call { call, order, changes, ..Call::default() }
        })
    }
}

impl Buyer for PluginBuyer {
    fn choose(&mut self, order: &Order, shops: &[Listing]) -> Played<Choice> {
        let Some(mut call) = self.call("choose", order, shops) else { return self.house.choose(order, shops) };
        call.listed = self.sent.listed(shops);
        let answer = self.channel.ask(&call, || Ok(shops[self.house.choose(order, shops)?.index].number.into()))?;
        let index = shops.iter().position(|shop| answer.value == shop.number);
        let index = index.ok_or_else(Choice::not_listed)?;
        Ok(Choice { index, reason: clipped(&answer.reason, limits::REVIEW_CHARS).into(), score: None })
    }

    fn offer(&mut self, order: &Order, shop: &Listing, haggle: &Haggle) -> Played<Move> {
        let Some(call) = self.call("offer", order, std::slice::from_ref(shop)) else {
            return self.house.offer(order, shop, haggle);
        };
        let call = Call { shop: Some(shop.number), haggle: Some(HaggleView::of(haggle)), ..call };
        let house = || match self.house.offer(order, shop, haggle)? {
            Move::Offer(price) => Ok(price.into()),
            Move::Final(price) => Ok(json!({"final": price})),
            Move::Walk => Ok(Value::Null),
        };
        match self.channel.ask(&call, house)?.value {
            Value::Null => Ok(Move::Walk),
            Value::Object(fields) if fields.contains_key("final") => {
                whole_price(&fields["final"], OFFERED).map(Move::Final)
            }
            price => whole_price(&price, OFFERED).map(Move::Offer),
        }
    }

    fn accept(&mut self, order: &Order, agreed: Price, billed: Price) -> Played<bool> {
        let Some(call) = self.call("accept", order, &[]) else { return self.house.accept(order, agreed, billed) };
        let call = Call {
            outcome: Some(OutcomeView {
                deal: false,
                agreed: Some(agreed),
                billed: Some(billed),
                quality: None,
                signed: None,
            }),
            ..call
        };
        let answer = self.channel.ask(&call, || self.house.accept(order, agreed, billed).map(Value::from))?.value;
        answer.as_bool().ok_or_else(|| {
            Fault::new(msg!(
                "answered a receipt with {answer}, and not with true or false",
                "영수증에는 true나 false로 답해야 합니다. 받은 답: {answer}"
            ))
        })
    }

    fn review(&mut self, order: &Order, outcome: &Outcome) -> Played<Option<Rating>> {
        let Some(call) = self.call("review", order, std::slice::from_ref(outcome.shop)) else {
            return self.house.review(order, outcome);
        };
        let Outcome { shop, haggle, deal, agreed, billed, quality, signed, .. } = *outcome;
        let view = OutcomeView { deal, agreed, billed, quality, signed };
        let call = Call { shop: Some(shop.number), haggle: Some(HaggleView::of(haggle)), outcome: Some(view), ..call };
        let house = || Ok(json!(self.house.review(order, outcome)?.map(|rating| (rating.stars, rating.text))));
        let answer = self.channel.ask(&call, house)?.value;
        match Option::<(Stars, Text)>::deserialize(&answer) {
            Ok(rating) => {
                Ok(rating.map(|(stars, text)| Rating { stars, text: clipped(&text, limits::REVIEW_CHARS).into() }))
            }
            Err(_) => Err(Fault::new(msg!(
                "reviewed with {answer}; a review is whole stars from 1 to 5 and a text",
                "후기는 1~5의 정수 별점과 글이어야 합니다. 받은 답: {answer}"
            ))),
        }
    }

    fn learn(&mut self, order: &Order, outcome: &Outcome, stars: Option<Stars>) {
        self.house.learn(order, outcome, stars);
    }
}
