//! Everything that the tick loop does beyond the class's rules. A run that needs none of it has no overseer.

use super::counter::decide;
use super::household::{Household, households, seeded_key};
use super::{Clock, Counter, Registrar, enrol, impostors, paperwork};
use crate::config::{Memory, Ruling, Scenario};
use crate::domain::random::{Stream, stream};
use crate::domain::{Order, ShopId, Text, Time};
use crate::market::identity::{Lifecycle, prove};
use crate::market::{Denial, Entry, Market, Need, Notes, SignatureChecks, Submission};
use crate::sim::cast::{BuyerSeat, Cast, Presence};
use crate::sim::visit::{Blamed, Errand, Floor};
use crate::sim::{Options, Trade, kit};

pub struct Overseer {
    registrar: Registrar,
    households: Vec<Household>,
    /// By buyer's seat: its household, and the id of the need that it has set out on.
    errands: Vec<(usize, Text)>,
    /// The rulings still to be made, each with a shop's seat.
    rulings: Vec<(usize, Ruling)>,
    pub memory: Memory,
    round: Option<usize>,
    clock: Clock,
    /// Purchases that were decided during the visits, while the market stood still.
    purchases: Vec<Entry>,
    diversions: Stream,
}

/// A result that is ready for the market.
pub type Filed = (Submission, SignatureChecks, Trade);

impl Overseer {
    pub fn new(scenario: &Scenario, options: &Options, cast: &Cast) -> Option<Box<Self>> {
        let has_rules =
            scenario.rounds.iter().any(|round| round.rules.takes_actions() || round.rules.notes != Notes::None);
        let has_impostors = cast.shops.iter().any(|seat| seat.shop.imposture().is_some());
        (has_rules || has_impostors || !scenario.authorities.principals.is_empty()).then(|| {
            let (households, places) = households(scenario, options, &cast.buyers);
            let seats = cast.shops.iter().map(|shop| &scenario.shops[shop.seat.member.group].name).enumerate();
            let rulings = scenario.authorities.rulings.iter().flat_map(|ruling| {
                seats.clone().filter(|(_, group)| **group == ruling.shops).map(|(seat, _)| (seat, ruling.clone()))
            });
            Box::new(Overseer {
                registrar: Registrar(seeded_key(options, "registrar", "")),
                households,
                errands: places.into_iter().map(|place| (place, Text::default())).collect(),
                rulings: rulings.collect(),
                memory: scenario.authorities.memory.clone(),
                round: None,
                clock: Clock { round_started: Time::default(), moment: 0.0 },
                purchases: Vec::new(),
                diversions: stream(options.seed, "diversions", ""),
            })
        })
    }

    /// Before each tick. `seats` has the seat behind each shop name.
    pub fn upkeep(
        &mut self,
        counter: &mut impl Counter,
        scenario: &Scenario,
        (cast, seats): (&Cast, &[usize]),
        moment: f64,
    ) {
        if self.round.replace(counter.market().round()) != self.round {
            self.clock.round_started = counter.now();
        }
        self.clock.moment = moment;
        self.households.iter_mut().for_each(|household| household.start_tick(self.clock.round_started, counter.now()));
        if !counter.market().rules().manifests {
            return;
        }
        for (id, shop) in seats.iter().map(|seat| &cast.shops[*seat]).enumerate() {
            if shop.seat.presence != Presence::Here(id) {
                self.registrar.rule(counter, ShopId(id), Some(Lifecycle::Revoked), None);
            } else if shop.can_sign && shop.shop.signs() {
                enrol(counter, ShopId(id), &shop.seat.identity, &scenario.items);
            }
        }
        self.registrar.upkeep(counter);
        self.rulings.retain(|(seat, Ruling { at, state, tier, .. })| match cast.shops[*seat].seat.presence {
            Presence::Here(id) if moment >= *at => !self.registrar.rule(counter, ShopId(id), *state, *tier),
            _ => true,
        });
    }

    /// May swap the need that the buyer drew for another of its principal's.
    pub fn assign(&mut self, buyer: usize, item: &mut usize, need: &mut Need) {
        let (household, purchase) = &mut self.errands[buyer];
        *purchase = self.households[*household].assign(item, need);
    }

    /// Claims the errand's purchase, and bars the shops that it may not go to.
    pub fn prepare(&mut self, counter: &mut impl Counter, cast: &Cast, listed: &[ShopId], errand: &mut Errand) {
        let Some((order, buyer)) = &mut errand.order else { return };
        let (seat, (household, purchase)) = (&cast.buyers[*buyer].seat, &self.errands[*buyer]);
        let wallet = &mut self.households[*household].wallet;
        if counter.market().rules().has_permits() {
            match wallet.claim(counter, self.clock, (order, &seat.identity), purchase.clone()) {
                Ok(amount) => (order.budget, errand.trade.limit) = (amount, Some(amount)),
                Err(denial) => {
                    errand.trade.block(denial);
                    return errand.barred.extend(listed);
                }
            }
        }
        let notebook = wallet.notebook(counter.market().rules(), &seat.label).and_then(|name| self.memory.get(name));
        errand.barred = paperwork::barred(counter.market(), listed, order, notebook);
    }

    /// As [`Floor::visit`], with impostors on the way and the purchase to be cleared.
    pub fn visit(
        &mut self,
        (market, now): (&Market, Time),
        floor: &mut Floor,
        (buyer, seat): (usize, &mut BuyerSeat),
        order: &Order,
        errand: &mut Errand,
    ) -> Blamed<()> {
        let (key, principal) = (seat.seat.identity.key.clone(), &self.households[self.errands[buyer].0].wallet.key);
        let mut clear = |floor: &Floor, meant: ShopId, answering: ShopId| -> Result<(), Denial> {
            let shop = &floor.shops[floor.seats[answering.0]].seat.identity.key;
            let proof = paperwork::fingerprint(market, meant).map(|fingerprint| prove(shop, &fingerprint, &order.id));
            let purchase = paperwork::purchase(market, now, (order, meant), proof, principal);
            let Some((entry, answer)) = purchase.and_then(|action| decide(market, now, action, &key)) else {
                return Ok(());
            };
            self.purchases.push(entry);
            answer
        };
        if errand.trip.is_some() {
            // A student's folder has been shopping by itself, so its purchase can only be cleared afterwards.
            floor.visit(seat, order, errand)?;
            if let Some(shop) = market.registry().shop_at(&errand.submission.shop) {
                clear(floor, shop, shop).unwrap_or_default();
            }
            return Ok(());
        }
        floor.visit_through(seat, order, errand, |floor, meant| {
            let answer = impostors::answer(floor, meant, &mut self.diversions);
            clear(floor, meant, answer.behind).map(|()| answer)
        })
    }

    pub fn enter_purchases(&mut self, counter: &mut impl Counter) {
        self.purchases.drain(..).for_each(|entry| counter.enter(entry));
    }

    /// Finishes the errand's papers and its truth. Gives its result, and any replayer's copy, in the order of arrival.
    pub fn file(&mut self, (market, now): (&Market, Time), cast: &Cast, errand: Errand) -> Vec<Filed> {
        let Errand { order, mut trade, mut submission, shop, signatures, .. } = errand;
        let (shop, buyer) = (shop.map(|shop| &cast.shops[shop]), order.map(|(_, buyer)| buyer));
        if let Some(shop) = shop.filter(|_| signatures.seller) {
            paperwork::attribute(market, &mut submission, &shop.seat.identity.key);
        }
        let sybil = || shop?.seat.sybils.iter().find(|sybil| sybil.name == submission.buyer);
        let sender = buyer.map(|buyer| &cast.buyers[buyer].seat.identity).or_else(sybil);
        if let Some(sender) = sender {
            kit::stamp(market, &mut submission, sender, now);
        }
        if let Some(buyer) = buyer {
            let (household, purchase) = &self.errands[buyer];
            let household = &mut self.households[*household];
            household.pay(purchase, &mut trade);
            let notebook = household.wallet.notebook(market.rules(), &cast.buyers[buyer].seat.label);
            paperwork::take_note(&mut self.memory, notebook, market, &submission, &trade);
        }
        let copy = shop.and_then(|shop| impostors::copy(&*shop.shop, &submission, &trade));
        let mut results = vec![(submission, signatures, trade)];
        if let Some(copy) = copy {
            results.insert(usize::from(!copy.is_altered), (copy.submission, signatures, copy.trade));
        }
        results
    }
}
