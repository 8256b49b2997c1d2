//! Agents that join and leave, and what changes for them with each round.

use foldhash::HashMap;
use rand::seq::SliceRandom;

use super::registrar::enrol;
use super::{Commit, Identity, Member, Naming, Presence, Seat, Truth, World};
use crate::domain::random::stream;
use crate::domain::{PublicKey, Role, ShopId, Text, limits};
use crate::haggle::Ware;
use crate::market::identity::{Lifecycle, Profile};
use crate::market::{Action, Join, Market, Refusal};

/// A seat, by its place in the world's list of its kind.
#[derive(Clone, Copy)]
pub enum Agent {
    Shop(usize),
    Buyer(usize),
    Bot(usize),
}

/// An agent under its own name, or one of its sybils.
#[derive(Clone, Copy)]
struct Arrival {
    agent: Agent,
    sybil: Option<usize>,
}

impl World<'_> {
    pub(super) fn seat_mut(&mut self, agent: Agent) -> &mut Seat {
        match agent {
            Agent::Shop(index) => &mut self.shops[index].seat,
            Agent::Buyer(index) => &mut self.buyers[index].seat,
            Agent::Bot(index) => &mut self.bots[index].seat,
        }
    }

    fn agents(&self) -> impl Iterator<Item = Agent> + use<> {
        let shops = (0..self.shops.len()).map(Agent::Shop);
        shops.chain((0..self.buyers.len()).map(Agent::Buyer)).chain((0..self.bots.len()).map(Agent::Bot))
    }

    /// Brings the world up to `moment`, which is in rounds: restocks the shops for a new round, lets in those whose
    /// time has come, lets go those whose time is up, and keeps the registry's manifests current.
    pub fn come_and_go(&mut self, ledger: &mut impl Commit, moment: f64) -> Result<(), Refusal> {
        self.moment = moment;
        self.restock(ledger.market().round());
        let mut arrivals = Vec::new();
        for agent in self.agents() {
            let seat = self.seat_mut(agent);
            if moment >= seat.leaves {
                seat.presence = Presence::Gone;
            } else if moment >= seat.joins && seat.presence == Presence::Expected {
                if matches!(agent, Agent::Bot(_)) {
                    seat.presence = Presence::Here(0);
                } else {
                    arrivals.push(Arrival { agent, sybil: None });
                }
                arrivals.extend((0..seat.sybils.len()).map(|sybil| Arrival { agent, sybil: Some(sybil) }));
            }
        }
        match self.names.naming {
            Naming::AsConfigured => {}
            Naming::Blind => arrivals.shuffle(&mut self.turns),
            Naming::Disguised if arrivals.len() < 2 => {}
            // With a stream of its own, the buyers' turns do not depend on how many sybils a shop brings.
            Naming::Disguised => arrivals.shuffle(&mut stream(self.seed, "arrivals", &moment.to_string())),
            Naming::NeutralShops { seed, .. } => arrivals.shuffle(&mut stream(seed, "turns", "")),
        }
        for arrival in arrivals {
            self.join(ledger, arrival)?;
        }
        self.drop_closed_shops();
        if ledger.market().rules().manifests {
            self.update_manifests(ledger);
        }
        Ok(())
    }

    fn drop_closed_shops(&mut self) {
        let is_open =
            |id: &ShopId| self.seats[id.0].is_some_and(|seat| self.shops[seat].seat.presence == Presence::Here(id.0));
        self.open.retain(is_open);
    }

    /// Sets each shop's costs for this round, and lets it sign if Lab 2 has been.
    pub fn restock(&mut self, round: usize) {
        if self.stocked_for.replace(round) == Some(round) {
            return;
        }
        let catalog = &self.scenario.items;
        let rounds = &self.scenario.rounds;
        let has_had_lab = rounds[..=round].iter().any(|round| round.rules.asks_for_signatures());
        for shop in &mut self.shops {
            let own = self.scenario.shops[shop.seat.member.group].cost * shop.shop.usual_quality();
            let costs = catalog.iter().zip(&rounds[round].costs);
            shop.wares = costs.map(|(item, factor)| Ware::new(item, catalog, own * factor)).collect();
            shop.can_sign |= has_had_lab && !shop.seat.member.skipped_lab;
        }
    }

    fn update_manifests(&mut self, ledger: &mut impl Commit) {
        for (place, seat) in self.seats.iter().enumerate() {
            let Some(shop) = seat.map(|seat| &self.shops[seat]) else { continue };
            if shop.seat.presence == Presence::Down {
                continue;
            } else if shop.seat.presence != Presence::Here(place) {
                self.registrar.rule(ledger, ShopId(place), Some(Lifecycle::Revoked), None);
            } else if shop.can_sign && shop.shop.signs() {
                enrol(ledger, ShopId(place), &shop.seat.identity, &self.scenario.items);
            }
        }
        self.registrar.upkeep(ledger);
        self.rulings.retain(|(seat, ruling)| match self.shops[*seat].seat.presence {
            Presence::Here(place) if self.moment >= ruling.at => {
                !self.registrar.rule(ledger, ShopId(place), ruling.state, ruling.tier)
            }
            _ => true,
        });
    }

    pub(super) fn join_as_shop(&mut self, ledger: &mut impl Commit, shop: usize) -> Result<(), Refusal> {
        self.join(ledger, Arrival { agent: Agent::Shop(shop), sybil: None })
    }

    fn join(&mut self, ledger: &mut impl Commit, Arrival { agent, sybil }: Arrival) -> Result<(), Refusal> {
        let role = if matches!(agent, Agent::Shop(_)) && sybil.is_none() { Role::Shop } else { Role::Buyer };
        let identity = self.with_free_name(ledger.market(), Arrival { agent, sybil }, role);
        let member = Member { is_sybil: sybil.is_some(), ..self.seat_mut(agent).member };
        let registry = ledger.market().registry();
        let is_back = registry.holder(&identity.name, role).is_some();
        let mut url = None;
        match (agent, sybil) {
            (Agent::Shop(index), None) => {
                let id = registry.shop_named(&identity.name).unwrap_or(ShopId(registry.shops().len()));
                let shop = &mut self.shops[index];
                shop.seat.presence = Presence::Here(id.0);
                let disguised = self.names.disguised_url(&identity.name, shop.restarts);
                url = disguised.or_else(|| Some(self.keys.url(&shop.seat.label, shop.life, id, shop.restarts)));
                self.give_name_to_seat(id, index);
                if let Err(place) = self.open.binary_search(&id) {
                    self.open.insert(place, id);
                }
            }
            (Agent::Buyer(index), None) => {
                let place = registry.buyer_named(&identity.name).map_or(registry.buyers().len(), |id| id.0);
                self.buyers[index].seat.presence = Presence::Here(place);
            }
            _ => {}
        }
        let join = Join { name: identity.name.clone(), pubkey: identity.public.clone(), role, url: url.clone() };
        match ledger.market().decide_join(ledger.now(), join) {
            Ok(Some(entry)) => ledger.commit(entry, if is_back { Truth::None } else { Truth::Joined(member) }),
            Ok(None) => {}
            // A live market has started again at another address.
            Err(Refusal::MoveByProfile) => {
                let last = ledger.market().profile(&identity.name, role);
                let expected_revision = last.map_or(0, |(last, _)| last.revision());
                let profile = Profile { name: identity.name, role, expected_revision, about: Text::default(), url };
                ledger.announce(Action::Profile(profile), &identity.key);
            }
            Err(refusal) => return Err(refusal),
        }
        Ok(())
    }

    /// In a live market, a student may have taken the agent's name. It then takes a numbered one.
    fn with_free_name(&mut self, market: &Market, arrival: Arrival, role: Role) -> Identity {
        let mut identity = self.identity_mut(arrival).clone();
        let stem = identity.name.clone();
        while market.registry().holder(&identity.name, role).is_some_and(|holder| *holder != identity.public) {
            identity.name = self.names.numbered(role, &stem, 2);
        }
        self.identity_mut(arrival).name = identity.name.clone();
        if let (Some(principals), Agent::Buyer(buyer), None) = (&mut self.principals, arrival.agent, arrival.sybil) {
            principals.rename(buyer, &stem, &identity.name);
        }
        identity
    }

    fn identity_mut(&mut self, Arrival { agent, sybil }: Arrival) -> &mut Identity {
        let seat = self.seat_mut(agent);
        match sybil {
            Some(sybil) => &mut seat.sybils[sybil],
            None => &mut seat.identity,
        }
    }

    /// Those who work for the shop are told its name. Nobody else learns who is behind it.
    fn give_name_to_seat(&mut self, id: ShopId, seat: usize) {
        if self.seats.len() <= id.0 {
            self.seats.resize(id.0 + 1, None);
        }
        self.seats[id.0] = Some(seat);
        self.shops[seat].number = self.names.number(id, &self.shops[seat].seat.identity.name);
        let group = self.shops[seat].seat.member.group;
        let works_for_it = |seat: &Seat| self.scenario.buyers[seat.member.group].allies.contains(&group);
        for buyer in self.buyers.iter_mut().filter(|buyer| works_for_it(&buyer.seat)) {
            buyer.buyer.meet_ally(id);
        }
        for bot in self.bots.iter_mut().filter(|bot| works_for_it(&bot.seat)) {
            bot.bot.meet_ally(id);
        }
        if self.scenario.shops[group].source.cheats() {
            for shop in self.shops.iter_mut().filter(|shop| shop.seat.member.group == group) {
                shop.shop.meet_ally(id);
            }
        }
    }

    /// After a restart, each agent finds itself in the registry by its key. A shop goes on under its last name.
    pub(super) fn find_earlier_names(&mut self, market: &Market) {
        let registry = market.registry();
        let shops: HashMap<&PublicKey, usize> = registry.shops().iter().map(|shop| &shop.key).zip(0..).collect();
        let buyers: HashMap<&PublicKey, &Text> =
            registry.buyers().iter().map(|buyer| (&buyer.key, &buyer.name)).collect();
        if shops.is_empty() && buyers.is_empty() {
            return;
        }
        for index in 0..self.shops.len() {
            for life in 1..=limits::NAMES_PER_SHOP {
                let shop = &mut self.shops[index];
                let key = self.keys.agent(Role::Shop, &shop.seat.label, life, &shop.seat.identity.name);
                let Some(&place) = shops.get(&key.public()) else { break };
                shop.seat.identity = Identity::new(registry.shops()[place].name.clone(), key);
                shop.seat.joins = 0.0;
                shop.life = life;
                self.give_name_to_seat(ShopId(place), index);
            }
        }
        for agent in self.agents() {
            let seat = self.seat_mut(agent);
            for identity in seat.sybils.iter_mut().chain([&mut seat.identity]) {
                if let Some(name) = buyers.get(&identity.public) {
                    identity.name = (*name).clone();
                }
            }
        }
    }
}
