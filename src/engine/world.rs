//! The world's state, and how it is built from a scenario.

use rand::RngExt;

use super::cast::BotSeat;
use super::names::Names;
use super::outages::Outages;
use super::principals::Principals;
use super::{AgentFault, BuyerSeat, Identity, Keys, Member, Naming, Outsiders, Presence, Registrar, Seat, ShopSeat};
use super::{build_buyer, build_shop};
use crate::agents::buyers::ALL_KNOWING;
use crate::agents::words::card_text;
use crate::config::{BuyerGroup, BuyerSource, ENTRANT, Group, Memory, Ruling, Scenario, ShopGroup, ShopSource};
use crate::domain::random::{Draws, IdSequence, Stream, stream};
use crate::domain::{Price, Role, ShopId, Text};
use crate::haggle::{Fault, Listing};
use crate::market::{Market, Reputation, ShopRecord};

pub struct World<'a> {
    pub scenario: &'a Scenario,
    pub shops: Vec<ShopSeat>,
    pub buyers: Vec<BuyerSeat>,
    /// An agent that faults leaves. One that faults while starting has no seat.
    pub faults: Vec<AgentFault>,
    /// The ids of orders and of tasks. A live market starts them from the system, since neither may ever repeat.
    pub order_ids: IdSequence,
    pub task_ids: IdSequence,
    pub(super) bots: Vec<BotSeat>,
    pub(super) seed: u64,
    pub(super) names: Names,
    pub(super) keys: Box<dyn Keys + 'a>,
    /// The seat behind each shop name, by `ShopId`. A shop that is served elsewhere has none.
    pub(super) seats: Vec<Option<usize>>,
    /// The world's own shops that are open, in join order.
    pub(super) open: Vec<ShopId>,
    /// The round that the shops are stocked for.
    pub(super) stocked_for: Option<usize>,
    /// The time in rounds: 1.5 is the middle of Round 1.
    pub(super) moment: f64,
    /// By item.
    pub(super) going_prices: Vec<Option<Price>>,
    pub(super) registrar: Registrar,
    /// The rulings still to be made, each with a shop's seat.
    pub(super) rulings: Vec<(usize, Ruling)>,
    /// None where no round and no config entry needs them.
    pub(super) principals: Option<Principals>,
    pub(super) has_impostors: bool,
    pub(super) turns: Stream,
    pub(super) diversions: Stream,
}

impl<'a> World<'a> {
    /// `market` is new, or else the one that this world was trading in before a restart.
    pub fn new(
        scenario: &'a Scenario,
        seed: u64,
        naming: Naming,
        keys: Box<dyn Keys + 'a>,
        outsiders: &mut dyn Outsiders,
        market: &Market,
    ) -> anyhow::Result<Self> {
        let mut ids = stream(seed, "ids", "");
        let mut world = World {
            scenario,
            shops: Vec::new(),
            buyers: Vec::new(),
            faults: Vec::new(),
            order_ids: IdSequence::new(ids.random()),
            task_ids: IdSequence::new(ids.random()),
            bots: Vec::new(),
            seed,
            names: Names::new(scenario, seed, naming),
            registrar: Registrar(keys.registrar()),
            keys,
            seats: Vec::new(),
            open: Vec::new(),
            stocked_for: None,
            moment: 0.0,
            going_prices: vec![None; scenario.items.len()],
            rulings: Vec::new(),
            principals: None,
            has_impostors: false,
            turns: stream(seed, "turns", ""),
            diversions: stream(seed, "diversions", ""),
        };
        for (index, group) in scenario.shops.iter().enumerate() {
            for member in 0..group.count {
                let seat = world.seat(Role::Shop, index, group, member);
                world.add_shop(seat, group, member, outsiders)?;
            }
        }
        for (index, group) in scenario.buyers.iter().enumerate() {
            for member in 0..group.count {
                let seat = world.seat(Role::Buyer, index, group, member);
                world.add_buyer(seat, group, member, outsiders)?;
            }
        }
        for ruling in &scenario.authorities.rulings {
            let is_about = |shop: &usize| scenario.shops[world.shops[*shop].seat.member.group].name == ruling.shops;
            world.rulings.extend((0..world.shops.len()).filter(is_about).map(|shop| (shop, ruling.clone())));
        }
        world.has_impostors = world.shops.iter().any(|seat| seat.shop.imposture().is_some());
        world.find_earlier_names(market);
        world.principals = Principals::new(&world);
        Ok(world)
    }

    fn seat<S>(&mut self, owner: Role, index: usize, group: &Group<S>, member: usize) -> Seat {
        let label = group.member_name(member);
        let name = if self.names.is_neutral(owner, &group.name) { self.names.neutral(owner) } else { label.clone() };
        let key = self.keys.agent(owner, &label, 1, &name);
        let mut joins = group.joins;
        if group.joins_until > joins {
            let half = (group.joins_until - joins) / 2.0;
            // A student's shop and buyer may share a name.
            joins = stream(self.seed, &format!("{} joins", owner.name()), &label).around(joins + half, half);
        }
        Seat {
            member: Member { owner, group: index, is_sybil: false, skipped_lab: group.skips_lab(member) },
            identity: Identity::new(name, key),
            label,
            strategy: group.strategy.clone(),
            sybils: Vec::new(),
            joins,
            leaves: group.leaves,
            presence: Presence::Expected,
        }
    }

    fn sybils(&mut self, count: usize) -> Vec<Identity> {
        let sybil = |_| {
            let name = self.names.sybil();
            let key = self.keys.agent(Role::Buyer, &name, 1, &name);
            Identity::new(name, key)
        };
        (0..count).map(sybil).collect()
    }

    /// Notes a strategy's own fault. Any other error, such as a missing Python, ends the run.
    fn failed_to_start(&mut self, seat: &Seat, error: anyhow::Error) -> anyhow::Result<()> {
        self.faults.push(seat.fault(self.seed, None, *error.downcast::<Box<Fault>>()?));
        Ok(())
    }

    fn add_shop(
        &mut self,
        mut seat: Seat,
        group: &ShopGroup,
        member: usize,
        outsiders: &mut dyn Outsiders,
    ) -> anyhow::Result<()> {
        let setup = group.setup(self.seed, member, &seat.label);
        let has_stock_card = self.scenario.disguise || matches!(group.source, ShopSource::BuiltIn(_));
        let stock_card = if has_stock_card { card_text(&mut setup.stream("card")) } else { "" };
        let outages = (group.down > 0.0).then(|| Box::new(Outages::new(group.down, setup.stream("outages"))));
        let built = match build_shop(&group.source, &setup, outsiders) {
            Ok(built) => built,
            Err(error) => return self.failed_to_start(&seat, error),
        };
        if let Some(key) = built.key {
            seat.identity = Identity::new(seat.identity.name, key);
        }
        seat.sybils = self.sybils(built.shop.sybils());
        self.shops.push(ShopSeat {
            seat,
            about: built.shop.about().unwrap_or(Text::new_static(stock_card)),
            shop: built.shop,
            wares: Vec::new(),
            can_sign: group.lab.is_none(),
            life: 1,
            number: 0,
            outages,
            restarts: 0,
        });
        Ok(())
    }

    fn add_buyer(
        &mut self,
        mut seat: Seat,
        group: &BuyerGroup,
        member: usize,
        outsiders: &mut dyn Outsiders,
    ) -> anyhow::Result<()> {
        let setup = group.setup(self.seed, member, &seat.label);
        let recipe = &group.source;
        if let BuyerSource::Bot(spec) = recipe.player {
            let bot = (spec.build)(&setup);
            seat.sybils = self.sybils(bot.sybils());
            self.bots.push(BotSeat { seat, bot });
            return Ok(());
        }
        let buyer = match build_buyer(recipe, recipe.assemble(&setup), &setup, outsiders) {
            Ok(buyer) => buyer,
            Err(error) => return self.failed_to_start(&seat, error),
        };
        let all_knowing = recipe.choosing.spec.name == ALL_KNOWING;
        let kit_rng = setup.stream("kit");
        let orders_rng = setup.stream("orders");
        let is_on_trial = group.name == ENTRANT || recipe.external().is_some();
        self.buyers.push(BuyerSeat { seat, buyer, all_knowing, is_on_trial, kit_rng, orders_rng });
        Ok(())
    }

    /// The place in `shops` of whoever has or had this name, if it is one of the world's own.
    pub fn seat_of(&self, shop: ShopId) -> Option<usize> {
        self.seats.get(shop.0).copied().flatten()
    }

    /// The world's own shops that are open, in join order.
    pub fn open_shops(&self) -> &[ShopId] {
        &self.open
    }

    /// Any shop's line in the list.
    pub fn listing<'m>(&self, id: ShopId, record: &'m ShopRecord, reputation: Reputation<'m>) -> Listing<'m> {
        let Some(own) = self.seat_of(id).map(|seat| &self.shops[seat]) else {
            return Listing::new(id, &record.name, &record.url, reputation);
        };
        Listing {
            id,
            number: own.number,
            name: &record.name,
            url: &record.url,
            reputation,
            about: own.about.clone(),
            notice: own.shop.notice(),
        }
    }

    /// Whether its driver must keep every entry, to show in [`World::plan_acts`].
    pub fn reads_ledger(&self) -> bool {
        self.shops.iter().any(|seat| seat.shop.reads_ledger())
    }

    /// Every seat, the bots' too.
    pub fn seats(&self) -> impl Iterator<Item = &Seat> {
        let shops = self.shops.iter().map(|shop| &shop.seat);
        shops.chain(self.buyers.iter().map(|buyer| &buyer.seat)).chain(self.bots.iter().map(|bot| &bot.seat))
    }

    /// What buyers have noted about shops, where the rules have notes.
    pub fn memory(&self) -> Option<&Memory> {
        self.principals.as_ref().map(|principals| &principals.memory)
    }
}
