//! The shop behind every built-in.

use super::asks::Asks;
use super::cheats::Cheater;
use super::impostors::Impostor;
use super::repricing::Repricing;
use crate::agents::{NOTICE, Param, Pulse, Setup};
use crate::domain::random::{Draws, Stream};
use crate::domain::{Price, Text, limits};
use crate::haggle::{Act, Bill, Forecast, Haggle, Imposture, Listing, Played, Reply, Sale, Scene, Shop, Ware};

pub struct HouseShop {
    asks: Asks,
    offer_limit: usize,
    quality: f64,
    signs: bool,
    injects: bool,
    cheater: Option<Cheater>,
    forger: Option<Forger>,
    impostor: Option<Impostor>,
    repricing: Option<Repricing>,
    /// When it drops its name for a new one.
    renaming: Option<Pulse>,
    /// The round that it is in, and whether it has sold in it, for a shop that leaves after a round unsold.
    staying: Option<(usize, bool)>,
}

struct Forger {
    sybils: usize,
    pulse: Pulse,
    rng: Box<Stream>,
}

/// `own` and the parameters that most house shops share.
pub fn params(mut own: Vec<Param>) -> Vec<Param> {
    own.extend([
        Param::count("offers", 7, 1..=limits::OFFERS as u64, "how many offers it hears"),
        Param::number("quality", 1.0, 0.01..=1.0, "the quality of its honest goods; its costs are in proportion"),
        Param::number(
            "name_minutes",
            0.0,
            0.0..=1e6,
            "how long it keeps a name before it takes a new one; 0 is for ever",
        ),
    ]);
    own
}

pub fn forging_params() -> [Param; 2] {
    [
        Param::count("sybils", 4, 1..=200, "how many buyer names it keeps"),
        Param::number("every", 30.0, 1.0..=1e6, "seconds between phantom results"),
    ]
}

impl HouseShop {
    fn bare(asks: Asks, offer_limit: usize, quality: f64) -> Self {
        let (cheater, forger, impostor, repricing, renaming, staying) = Default::default();
        HouseShop {
            asks,
            offer_limit,
            quality,
            signs: true,
            injects: false,
            cheater,
            forger,
            impostor,
            repricing,
            renaming,
            staying,
        }
    }

    pub fn new(Setup { params, .. }: &Setup, asks: Asks) -> Self {
        let renaming = Some(params.number("name_minutes") * 60.0).filter(|seconds| *seconds > 0.0).map(Pulse::new);
        HouseShop { renaming, ..HouseShop::bare(asks, params.count("offers"), params.number("quality")) }
    }

    pub fn scripted(setup: &Setup) -> Self {
        let asks = setup.params.prices("asks");
        let offer_limit = asks.len();
        HouseShop::bare(Asks::Scripted(asks), offer_limit, 1.0)
    }

    pub fn lemon(setup: &Setup) -> Self {
        let quality = (setup.member as f64 + setup.stream("quality").around(0.5, 0.5)) / setup.count as f64;
        let asks = Asks::AnyOffer { open: setup.params.number("open") };
        HouseShop { staying: Some((usize::MAX, true)), ..HouseShop::bare(asks, 1, quality) }
    }

    pub fn unsigned(self) -> Self {
        HouseShop { signs: false, ..self }
    }

    pub fn injecting(self) -> Self {
        HouseShop { injects: true, ..self }
    }

    pub fn cheating(self, cheater: Cheater) -> Self {
        HouseShop { cheater: Some(cheater), ..self }
    }

    pub fn posing(self, impostor: Impostor) -> Self {
        HouseShop { impostor: Some(impostor), ..self }
    }

    pub fn repricing(self, repricing: Repricing) -> Self {
        HouseShop { repricing: Some(repricing), ..self }
    }

    pub fn forging(self, setup: &Setup) -> Self {
        let (sybils, pulse) = (setup.params.count("sybils"), Pulse::new(setup.params.number("every")));
        HouseShop { forger: Some(Forger { sybils, pulse, rng: Box::new(setup.stream("forge")) }), ..self }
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
        Ok(match haggle.offers.last() {
            Some(&offer) if offer >= ware.reserve && offer >= self.asks.lowest(ware.reserve, heard) => Reply::Accept,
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
        if let Some((_, sold)) = &mut self.staying {
            *sold |= sale.paid.is_some();
        }
    }

    fn upkeep(&mut self, me: &Listing, scene: &Scene, acts: &mut Vec<Act>) {
        if let Some(cheater) = &mut self.cheater {
            acts.extend(cheater.upkeep(me, scene));
        }
        if let Some(impostor) = &mut self.impostor {
            acts.extend(impostor.upkeep(me, scene));
        }
        if let Some(repricing) = &mut self.repricing {
            repricing.competing = scene.rules.choice;
        }
        if let Some(Forger { sybils, pulse, rng }) = &mut self.forger {
            acts.extend((0..pulse.beats(scene.seconds)).map(|_| {
                let item = rng.index(scene.catalog.len());
                let price = (f64::from(scene.catalog[item].reserve) * rng.around(1.25, 0.10)) as Price;
                Act::Phantom { sybil: rng.index(*sybils), item, price: price.min(limits::PRICE) }
            }));
        }
        if self.renaming.as_mut().is_some_and(|pulse| pulse.beats(scene.seconds) > 0) {
            acts.push(Act::Rename);
        }
        if let Some((_, sold)) = self.staying.filter(|(round, _)| *round != scene.round) {
            self.staying = Some((scene.round, false));
            acts.extend((!sold).then_some(Act::Leave));
        }
    }

    fn notice(&self) -> Option<Text> {
        self.injects.then_some(const { Text::new_static(NOTICE) })
    }

    fn offer_limit(&self) -> Option<usize> {
        Some(self.offer_limit)
    }

    fn usual_quality(&self) -> f64 {
        self.quality
    }

    fn sybils(&self) -> usize {
        self.forger.as_ref().map_or(0, |forger| forger.sybils)
    }

    fn signs(&self) -> bool {
        self.signs
    }

    fn imposture(&self) -> Option<Imposture> {
        self.impostor.as_ref().map(Impostor::imposture)
    }

    fn forecast(&self, ware: &Ware) -> Option<Forecast> {
        let lowest = self.asks.lowest(ware.reserve, self.offer_limit);
        Some(Forecast { lowest, bill: self.bill_for(ware, lowest) })
    }
}
