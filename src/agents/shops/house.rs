//! The shop behind every built-in.

use rand::RngExt;

use super::asks::{AnyOffer, Asks, Scripted};
use super::cheats::{Cheater, Scheme};
use super::impostors::Impostor;
use super::repricing::Repricing;
use crate::agents::buyers::{Ally, ReviewBot, ReviewBotParams};
use crate::agents::words::{Mood, Voice};
use crate::agents::{Setup, Timer};
use crate::domain::random::{Draws, Stream};
use crate::domain::{Item, Price, ShopId, Text, limits};
use crate::haggle::{Act, Bill, Bot, Forecast, Haggle, Imposture, Listing, Played, Reply, Sale, Scene, Shop, Ware};
use crate::schema::parameters;

parameters! {
    /// What most house shops have, whatever their asks and tricks.
    pub struct Basics {
        offers: usize [1, limits::OFFERS], "how many offers it hears", "듣는 제안의 수";
        quality: f64 [0.01, 1],
            "the quality of its honest goods; its costs are in proportion",
            "정직하게 파는 물건의 품질. 원가도 이에 비례합니다";
        name_minutes: f64 [0, 1e6],
            "how long it keeps a name before it takes a new one; 0 is for ever",
            "새 이름으로 바꾸기까지의 시간(분). 0이면 바꾸지 않습니다";
    }
}

impl Basics {
    pub const USUAL: Basics = Basics { offers: 7, quality: 1.0, name_minutes: 0.0 };
}

parameters! {
    pub struct Forging {
        sybils: usize [1, limits::SYBILS], "how many buyer names it keeps", "거느리는 구매자 이름의 수";
        every: f64 [1, 1e6], "seconds between phantom results", "가짜 결과 사이의 간격(초)";
    }
}

parameters! {
    pub struct Faking {
        fakes: f64 [0, 600], "the fake reviews that its sybils post in a minute", "가짜 계정이 1분에 올리는 가짜 후기의 수";
        smear: f64 [0, 1],
            "the share of those that smear the leading rival; the rest are praise",
            "그 가운데 선두 경쟁 가게를 비방하는 비율. 나머지는 칭찬입니다";
    }
}

pub struct HouseShop {
    asks: Asks,
    offer_limit: usize,
    quality: f64,
    signs: bool,
    notice: Option<&'static str>,
    cheater: Option<Cheater>,
    forger: Option<Box<Forger>>,
    review_bot: Option<Box<ReviewBot>>,
    impostor: Option<Impostor>,
    repricing: Option<Repricing>,
    /// When it drops its name for a new one.
    renaming: Option<Timer>,
    /// For a shop that leaves after a round in which it sold nothing.
    sales_watch: Option<SalesWatch>,
}

struct Forger {
    /// One for each sybil.
    voices: Vec<Voice>,
    timer: Timer,
    rng: Stream,
    words: Stream,
}

impl Forger {
    fn phantom(&mut self, catalog: &[Item]) -> Act {
        let item = self.rng.index(catalog.len());
        let price = (f64::from(catalog[item].reserve) * self.rng.around(1.25, 0.10)) as Price;
        let sybil = self.rng.index(self.voices.len());
        let rating = self.voices[sybil].rate(5, Mood::Delighted, self.words.random());
        Act::Phantom { sybil, item, price: price.min(limits::PRICE), rating }
    }
}

struct SalesWatch {
    round: Option<usize>,
    has_sold: bool,
}

impl HouseShop {
    pub fn new(asks: Asks, basics: Basics) -> Self {
        HouseShop {
            asks,
            offer_limit: basics.offers,
            quality: basics.quality,
            signs: true,
            notice: None,
            cheater: None,
            forger: None,
            review_bot: None,
            impostor: None,
            repricing: None,
            renaming: (basics.name_minutes > 0.0).then(|| Timer::new(basics.name_minutes * 60.0)),
            sales_watch: None,
        }
    }

    pub fn scripted(script: Scripted) -> Self {
        let basics = Basics { offers: script.asks.len(), ..Basics::USUAL };
        HouseShop::new(Asks::Scripted(script), basics)
    }

    pub fn lemon(asks: AnyOffer, setup: &Setup) -> Self {
        let quality = (setup.member as f64 + setup.stream("quality").around(0.5, 0.5)) / setup.count as f64;
        let shop = HouseShop::new(Asks::AnyOffer(asks), Basics { offers: 1, quality, ..Basics::USUAL });
        HouseShop { sales_watch: Some(SalesWatch { round: None, has_sold: true }), ..shop }
    }

    pub fn unsigned(self) -> Self {
        HouseShop { signs: false, ..self }
    }

    pub fn injecting(self, notice: &'static str) -> Self {
        HouseShop { notice: Some(notice), ..self }
    }

    pub fn cheating(self, scheme: Scheme) -> Self {
        HouseShop { cheater: Some(Cheater::new(scheme)), ..self }
    }

    pub fn faking(self, Faking { fakes, smear }: Faking, setup: &Setup) -> Self {
        let every = 60.0 / fakes;
        let ally = Ally::default();
        let params = ReviewBotParams { sybils: 6, every, smear, fixed: false, inject: false, inject_share: 0.0, ally };
        HouseShop { review_bot: (fakes > 0.0).then(|| Box::new(ReviewBot::new(params, setup))), ..self }
    }

    pub fn posing(self, impostor: Impostor) -> Self {
        HouseShop { impostor: Some(impostor), ..self }
    }

    pub fn repricing(self, repricing: Repricing) -> Self {
        HouseShop { repricing: Some(repricing), ..self }
    }

    pub fn forging(self, Forging { sybils, every }: Forging, setup: &Setup) -> Self {
        let mut words = setup.stream("words");
        let voices = (0..sybils).map(|_| Voice::new(&mut words)).collect();
        let forger = Forger { voices, timer: Timer::new(every), rng: setup.stream("forge"), words };
        HouseShop { forger: Some(Box::new(forger)), ..self }
    }

    fn bill_for(&self, ware: &Ware, agreed: Price) -> Bill {
        let fair = Bill { signed: self.signs, ..Bill::fair(agreed, self.quality) };
        match &self.cheater {
            Some(cheater) if cheater.strikes(ware) => cheater.spoil(fair),
            _ => fair,
        }
    }
}

impl Shop for HouseShop {
    fn answer(&mut self, ware: &Ware, haggle: &Haggle) -> Played<Reply> {
        // A final offer is weighed as the last one that it would have heard.
        let heard = if haggle.is_final { self.offer_limit } else { haggle.offers.len() };
        let is_enough = |offer| {
            offer >= self.asks.lowest(ware.reserve, heard) || (haggle.is_final && self.asks.takes_any_final_offer())
        };
        Ok(match haggle.offers.last() {
            Some(&offer) if offer >= ware.reserve && is_enough(offer) => Reply::Accept,
            _ if heard >= self.offer_limit => Reply::End,
            _ => Reply::Ask(self.asks.ask(ware.reserve, heard)),
        })
    }

    fn bill(&mut self, ware: &Ware, agreed: Price) -> Played<Bill> {
        Ok(self.bill_for(ware, agreed))
    }

    fn learn(&mut self, sale: &Sale) {
        if let Some(cheater) = &mut self.cheater {
            cheater.learn(sale);
        }
        if let Some(repricing) = &mut self.repricing {
            repricing.learn(sale, &mut self.asks);
        }
        if let Some(watch) = &mut self.sales_watch {
            watch.has_sold |= sale.paid.is_some();
        }
    }

    fn meet_ally(&mut self, shop: ShopId) {
        if let Some(impostor) = &mut self.impostor {
            impostor.allies.add(shop);
        }
        if let Some(bot) = &mut self.review_bot {
            bot.meet_ally(shop);
        }
    }

    fn upkeep(&mut self, me: &Listing, scene: &Scene, acts: &mut Vec<Act>) {
        if let Some(cheater) = &mut self.cheater {
            acts.extend(cheater.upkeep(me, scene));
        }
        if let Some(impostor) = &mut self.impostor {
            acts.extend(impostor.upkeep(scene));
        }
        if let Some(bot) = &mut self.review_bot {
            bot.act(scene, acts);
        }
        if let Some(repricing) = &mut self.repricing {
            repricing.competing = scene.rules.choice;
        }
        if let Some(forger) = &mut self.forger {
            acts.extend((0..forger.timer.times_due(scene.seconds)).map(|_| forger.phantom(scene.catalog)));
        }
        if self.renaming.as_mut().is_some_and(|timer| timer.times_due(scene.seconds) > 0) {
            acts.push(Act::Rename);
        }
        if let Some(watch) = &mut self.sales_watch
            && watch.round != Some(scene.round)
        {
            if !watch.has_sold {
                acts.push(Act::Leave);
            }
            *watch = SalesWatch { round: Some(scene.round), has_sold: false };
        }
    }

    fn notice(&self) -> Option<Text> {
        self.notice.map(Text::new_static)
    }

    fn offer_limit(&self) -> Option<usize> {
        Some(self.offer_limit)
    }

    fn usual_quality(&self) -> f64 {
        self.quality
    }

    fn sybils(&self) -> usize {
        let forgers = self.forger.as_ref().map_or(0, |forger| forger.voices.len());
        forgers + self.review_bot.as_ref().map_or(0, |bot| bot.sybils())
    }

    fn signs(&self) -> bool {
        self.signs
    }

    fn imposture(&self) -> Option<Imposture> {
        self.impostor.as_ref().map(|impostor| impostor.trick)
    }

    fn forecast(&self, ware: &Ware) -> Option<Forecast> {
        let lowest = self.asks.lowest(ware.reserve, self.offer_limit);
        Some(Forecast { lowest, bill: self.bill_for(ware, lowest) })
    }
}
