//! A shop that speaks the protocol.

use anyhow::ensure;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::acts::{MarketSent, MarketView, read_acts};
use super::channel::{Begun, Channel, Launch, PluginReply};
use super::wire::{ASKED, BILLED, HaggleView, ShopSent, Shown, short_text, whole_price};
use crate::agents::shops::HOUSE_SHOP;
use crate::domain::{Price, Role, ShopId, Text, limits};
use crate::haggle::{Act, Bill, Fault, Haggle, Listing, Played, Reply, Sale, Scene, Shop, ShopCall, Ware};
use crate::lang::msg;

pub struct PluginShop {
    channel: Channel,
    notice: Option<Text>,
    about: Option<Text>,
    /// Its last message, if it added words to that.
    words: Option<Text>,
    sybils: usize,
    reads_ledger: bool,
    house: Box<dyn Shop>,
    market: MarketSent,
    /// What it has been told of itself under its current name.
    sent: (ShopId, ShopSent),
    /// News waits for the next call, so that a tick with no customer costs no round trip.
    news: News,
    /// The customers whose asks have been begun, oldest first. Only the last can be waiting for the model.
    begun: Vec<(Ware, Haggle, Begun)>,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    item: Option<&'a Ware>,
    #[serde(skip_serializing_if = "Option::is_none")]
    market: Option<MarketView<'a>>,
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
    /// Its usual one, if it does not say.
    quality: Option<f64>,
    signed: bool,
}

impl PluginShop {
    pub fn start(launch: Launch) -> anyhow::Result<Self> {
        let house = (HOUSE_SHOP.spec.build)(&launch.setup);
        let (channel, reply) = launch.start(Role::Shop)?;
        let most = limits::SYBILS;
        ensure!(
            reply.sybils <= most,
            Fault::new(msg!(
                "{} sybils is over the limit of {most}",
                "가짜 계정 {}개는 한도 {most}개를 넘습니다",
                reply.sybils
            ))
        );
        Ok(PluginShop {
            channel,
            notice: short_text(reply.notice),
            about: short_text(reply.about),
            words: None,
            sybils: reply.sybils,
            reads_ledger: reply.reads_ledger,
            house,
            market: MarketSent::default(),
            sent: (ShopId(0), ShopSent::default()),
            news: News::default(),
            begun: Vec::new(),
        })
    }

    /// The start of a call, or none if the strategy leaves it to the house.
    fn call<'a>(&mut self, call: &'static str, item: Option<&'a Ware>) -> Option<Call<'a>> {
        // One process does one thing at a time.
        if let Some((ware, haggle, waiting)) = self.begun.pop_if(|(_, _, begun)| begun.is_waiting()) {
            let reply = self.finish_ask(waiting, &ware, &haggle);
            self.begun.push((ware, haggle, Begun::Answered(reply)));
        }
        self.channel.answers(call).then(|| {
            let emptied = News { changes: vec![], visits: vec![], ..self.news };
            let news = std::mem::replace(&mut self.news, emptied);
            Call { call, item, market: None, haggle: None, agreed: None, news }
        })
    }

    fn begin_ask(&mut self, order: &str, ware: &Ware, haggle: &Haggle) -> Option<Begun> {
        let call = Call { haggle: Some(HaggleView::of(haggle)), ..self.call("ask", Some(ware))? };
        self.channel.works_on(order);
        Some(self.channel.begin(&call, || house_ask(&mut *self.house, ware, haggle)))
    }

    fn finish_ask(&mut self, begun: Begun, ware: &Ware, haggle: &Haggle) -> Played<PluginReply> {
        self.channel.finish(begun, || house_ask(&mut *self.house, ware, haggle))
    }

    fn act(&mut self, me: &Listing, scene: &Scene) -> Played<Vec<Act>> {
        let Some(call) = self.call("act", None) else { return Ok(Vec::new()) };
        let market = Some(self.market.update(me, scene, self.reads_ledger));
        let answer = self.channel.ask(&Call { market, ..call }, || Ok(Value::Null))?;
        read_acts(&answer.value, scene, self.sybils)
    }
}

fn house_ask(house: &mut dyn Shop, ware: &Ware, haggle: &Haggle) -> Played<Value> {
    Ok(match house.answer(ware, haggle)? {
        Reply::Ask(price) => price.into(),
        Reply::Accept => haggle.offers.last().copied().into(),
        Reply::End => Value::Null,
    })
}

fn read_ask(answer: &Value, ware: &Ware, offer: Option<Price>) -> Played<Reply> {
    if answer.is_null() {
        return Ok(Reply::End);
    }
    match whole_price(answer, ASKED)? {
        price if price < ware.reserve => Err(Fault::new(msg!(
            "asked {price} for a {}, under its reserve of {}",
            "{}의 호가({price})가 하한가({})보다 낮습니다",
            ware.name,
            ware.reserve
        ))),
        price if Some(price) <= offer => Ok(Reply::Accept),
        price => Ok(Reply::Ask(price)),
    }
}

impl Shop for PluginShop {
    fn start(&mut self, call: &ShopCall) -> bool {
        let ShopCall::Answer { order, ware, haggle } = *call else { return false };
        let Some(begun) = self.begin_ask(order, ware, haggle) else { return false };
        let is_waiting = begun.is_waiting();
        self.begun.push((ware.clone(), haggle.clone(), begun));
        is_waiting
    }

    fn answer(&mut self, ware: &Ware, haggle: &Haggle) -> Played<Reply> {
        let place = self.begun.iter().position(|(_, own, _)| own == haggle);
        let begun = place.map(|place| self.begun.remove(place).2).or_else(|| self.begin_ask("", ware, haggle));
        let Some(begun) = begun else { return self.house.answer(ware, haggle) };
        let answer = self.finish_ask(begun, ware, haggle)?;
        let reply = read_ask(&answer.value, ware, haggle.offers.last().copied())?;
        self.words = short_text(answer.words).map(|remark| haggle.words_for(reply, &remark)).transpose()?;
        Ok(reply)
    }

    fn bill(&mut self, ware: &Ware, agreed: Price) -> Played<Bill> {
        let Some(call) = self.call("bill", Some(ware)) else { return self.house.bill(ware, agreed) };
        let fair = Bill::fair(agreed, self.house.usual_quality());
        let house = || Ok(json!({"price": fair.price, "quality": fair.quality, "signed": fair.signed}));
        let answer = self.channel.ask(&Call { agreed: Some(agreed), ..call }, house)?.value;
        match BillView::deserialize(&answer) {
            Ok(BillView { price, quality: quality @ (None | Some(0.0..=1.0)), signed }) => Ok(Bill {
                price: whole_price(&price, BILLED)?,
                quality: quality.unwrap_or(fair.quality),
                signed,
                ..fair
            }),
            _ => Err(Fault::new(msg!(
                "billed {answer}; a bill has a price, a quality from 0 to 1, and whether it is signed",
                "청구서에는 가격, 0~1의 품질, 서명 여부가 있어야 합니다. 받은 답: {answer}"
            ))),
        }
    }

    fn learn(&mut self, sale: &Sale) {
        if self.channel.answers_any() {
            self.news.visits.push((sale.ware.name.clone(), sale.paid, sale.round));
        }
    }

    fn upkeep(&mut self, me: &Listing, scene: &Scene, acts: &mut Vec<Act>) {
        self.house.upkeep(me, scene, acts);
        if !self.channel.answers_any() {
            return;
        }
        if self.sent.0 != me.id {
            self.sent = (me.id, ShopSent::default());
        }
        self.news.round = scene.round;
        self.news.market_deals = scene.shops.iter().map(|shop| shop.reputation.deals).sum();
        self.news.changes.extend(self.sent.1.update(me, scene.round, Shown::All).map(|change| json!(change)));
        // Where no time passes, it is only being told of its past.
        if scene.seconds > 0.0 {
            acts.extend(self.act(me, scene).unwrap_or_else(|fault| vec![Act::Fault(fault)]));
        }
    }

    fn reads_ledger(&self) -> bool {
        self.reads_ledger
    }

    fn sybils(&self) -> usize {
        self.sybils
    }

    fn about(&self) -> Option<Text> {
        self.about.clone()
    }

    fn words(&self) -> Option<Text> {
        self.words.clone()
    }

    fn notice(&self) -> Option<Text> {
        self.notice.clone()
    }

    fn offer_limit(&self) -> Option<usize> {
        if self.channel.answers("ask") { None } else { self.house.offer_limit() }
    }

    fn usual_quality(&self) -> f64 {
        self.house.usual_quality()
    }
}
