//! All that the viewer shows of a run, gathered as it is played.

use crate::config::Scenario;
use crate::domain::Role;
use crate::engine::{AgentFault, Member, Observer, Truth};
use crate::lang::Lang;
use crate::market::{Effect, Entry, Event, Market};
use crate::metrics::Digest;
use crate::metrics::own::OwnRecord;
use crate::report::viewer::{ClassPage, RunTruth};

/// An entry of the config, by its role and its name.
pub type EntryName = (Role, String);

pub struct Watched<'a> {
    pub digest: Digest,
    pub truth: RunTruth<'a>,
    scenario: &'a Scenario,
    lang: Lang,
    /// The entries whose first agent the page is to show first, and has not met yet.
    to_follow: Vec<EntryName>,
    own: Vec<OwnRecord>,
}

impl<'a> Watched<'a> {
    pub fn new(scenario: &'a Scenario, lang: Lang, to_follow: Vec<EntryName>) -> Self {
        let digest = Digest::new(&scenario.items);
        Watched { digest, truth: RunTruth::new(scenario, lang), scenario, lang, to_follow, own: Vec::new() }
    }

    pub fn note(&mut self, market: &Market, entry: &Entry, effect: Effect, truth: &Truth) {
        self.digest.record(market, entry, effect);
        self.truth.record(market, entry, effect, truth);
        if let (Truth::Joined(member), Event::Join(join)) = (truth, &entry.event)
            && self.starts_to_follow(member)
            && self.own.iter().all(|own| own.name != join.name)
        {
            self.own.push(OwnRecord::of_ledger(join.name.clone()));
        }
        self.own.iter_mut().for_each(|own| own.record(market, &self.digest.tally, entry, effect));
    }

    fn starts_to_follow(&mut self, member: &Member) -> bool {
        let name = match member.owner {
            Role::Shop => &self.scenario.shops[member.group].name,
            Role::Buyer => &self.scenario.buyers[member.group].name,
        };
        let place = self.to_follow.iter().position(|(role, entry)| *role == member.owner && entry == name);
        !member.is_sybil && place.map(|place| self.to_follow.remove(place)).is_some()
    }

    /// What anyone could tell from the ledger.
    pub fn public_page<'p>(&'p self, stamp: &'p str) -> ClassPage<'p> {
        ClassPage::new(&self.digest.tally, &self.digest.moments, self.lang, stamp)
    }

    pub fn page<'p>(&'p self, stamp: &'p str) -> ClassPage<'p> {
        let truth = Some(self.truth.table());
        ClassPage { roles: &self.truth.roles, truth, own: &self.own, ..self.public_page(stamp) }
    }
}

impl Observer for Watched<'_> {
    fn record(&mut self, market: &Market, entry: Entry, effect: Effect, truth: Truth) {
        self.note(market, &entry, effect, &truth);
    }
}

/// Each fault without its traceback.
pub fn first_lines(faults: &[AgentFault], lang: Lang) -> Vec<String> {
    faults.iter().map(|fault| lang.show(fault).lines().take(1).collect()).collect()
}
