//! A buyer that speaks the protocol.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::channel::{Begun, Channel, Launch, PluginReply};
use super::wire::{HaggleView, ListSent, OFFERED, ShopChange, Shown, whole_price};
use crate::agents::buyers::Assembled;
use crate::domain::{Order, Price, Role, Stars, Text, clipped, limits};
use crate::haggle::{Buyer, BuyerCall, Choice, Fault, Haggle, Listing, Move, Outcome, Played, Rating};
use crate::lang::msg;

pub struct PluginBuyer {
    channel: Channel,
    house: Assembled,
    shown: Shown,
    /// The order that the strategy last heard of.
    order: Text,
    sent: ListSent,
    begun: Option<Begun>,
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
    pub fn start(house: Assembled, launch: Launch) -> anyhow::Result<Self> {
        let shown = if launch.scenario.class_protocol { Shown::ClassList } else { Shown::All };
        let (channel, _) = launch.start(Role::Buyer)?;
        Ok(PluginBuyer { channel, house, shown, order: Text::default(), sent: ListSent::default(), begun: None })
    }

    /// The start of a call, or none if the strategy leaves it to the house.
    fn call<'a>(&mut self, call: &'static str, order: &'a Order, shops: &'a [Listing]) -> Option<Call<'a>> {
        self.channel.answers(call).then(|| {
            let is_new = std::mem::replace(&mut self.order, order.id.clone()) != order.id;
            if is_new {
                self.channel.works_on(&order.id);
            }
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
    /// None if the strategy leaves the call to the house.
    fn begin(&mut self, asked: &BuyerCall) -> Option<Begun> {
        let call = match *asked {
            BuyerCall::Choose { order, shops } => {
                let call = self.call("choose", order, shops)?;
                Call { listed: self.sent.listed(shops), ..call }
            }
            BuyerCall::Offer { order, shop, haggle } => {
                let call = self.call("offer", order, std::slice::from_ref(shop))?;
                Call { shop: Some(shop.number), haggle: Some(HaggleView::of(haggle)), ..call }
            }
            BuyerCall::Accept { order, agreed, billed } => {
                let view = OutcomeView {
                    deal: false,
                    agreed: Some(agreed),
                    billed: Some(billed),
                    quality: None,
                    signed: None,
                };
                Call { outcome: Some(view), ..self.call("accept", order, &[])? }
            }
            BuyerCall::Review { order, outcome } => {
                let Outcome { shop, haggle, deal, agreed, billed, quality, signed, .. } = *outcome;
                let call = self.call("review", order, std::slice::from_ref(shop))?;
                let view = OutcomeView { deal, agreed, billed, quality, signed };
                Call { shop: Some(shop.number), haggle: Some(HaggleView::of(haggle)), outcome: Some(view), ..call }
            }
        };
        Some(self.channel.begin(&call, || house_answer(&mut self.house, asked)))
    }

    fn reply(&mut self, asked: &BuyerCall) -> Played<Option<PluginReply>> {
        let begun = self.begun.take().or_else(|| self.begin(asked));
        begun.map(|begun| self.channel.finish(begun, || house_answer(&mut self.house, asked))).transpose()
    }
}

fn house_answer(house: &mut Assembled, asked: &BuyerCall) -> Played<Value> {
    Ok(match *asked {
        BuyerCall::Choose { order, shops } => shops[house.choose(order, shops)?.index].number.into(),
        BuyerCall::Offer { order, shop, haggle } => match house.offer(order, shop, haggle)? {
            Move::Offer(price) => price.into(),
            Move::Final(price) => json!({"final": price}),
            Move::Walk => Value::Null,
        },
        BuyerCall::Accept { order, agreed, billed } => house.accept(order, agreed, billed)?.into(),
        BuyerCall::Review { order, outcome } => {
            json!(house.review(order, outcome)?.map(|rating| (rating.stars, rating.text)))
        }
    })
}

impl Buyer for PluginBuyer {
    fn start(&mut self, asked: &BuyerCall) -> bool {
        self.begun = self.begin(asked);
        self.begun.as_ref().is_some_and(Begun::is_waiting)
    }

    fn is_ready(&mut self) -> bool {
        self.begun.as_ref().is_none_or(Begun::is_ready)
    }

    fn choose(&mut self, order: &Order, shops: &[Listing]) -> Played<Choice> {
        let Some(answer) = self.reply(&BuyerCall::Choose { order, shops })? else {
            return self.house.choose(order, shops);
        };
        let index = shops.iter().position(|shop| answer.value == shop.number);
        let index = index.ok_or_else(Choice::not_listed)?;
        Ok(Choice { index, reason: clipped(&answer.reason, limits::REVIEW_CHARS).into(), score: None })
    }

    fn offer(&mut self, order: &Order, shop: &Listing, haggle: &Haggle) -> Played<Move> {
        let Some(answer) = self.reply(&BuyerCall::Offer { order, shop, haggle })? else {
            return self.house.offer(order, shop, haggle);
        };
        match answer.value {
            Value::Null => Ok(Move::Walk),
            Value::Object(fields) if fields.contains_key("final") => {
                whole_price(&fields["final"], OFFERED).map(Move::Final)
            }
            price => whole_price(&price, OFFERED).map(Move::Offer),
        }
    }

    fn accept(&mut self, order: &Order, agreed: Price, billed: Price) -> Played<bool> {
        let Some(PluginReply { value: answer, .. }) = self.reply(&BuyerCall::Accept { order, agreed, billed })? else {
            return self.house.accept(order, agreed, billed);
        };
        answer.as_bool().ok_or_else(|| {
            Fault::new(msg!(
                "answered a receipt with {answer}, and not with true or false; is a `return` missing in `accept`?",
                "`accept`는 참이나 거짓을 돌려주어야 합니다. `return`을 빠뜨렸나요? 받은 답: {answer}"
            ))
        })
    }

    fn review(&mut self, order: &Order, outcome: &Outcome) -> Played<Option<Rating>> {
        let Some(PluginReply { value: answer, .. }) = self.reply(&BuyerCall::Review { order, outcome })? else {
            return self.house.review(order, outcome);
        };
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
