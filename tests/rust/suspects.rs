//! The suspects of a ledger, against the hidden truth.

use std::collections::BTreeMap;
use std::ops::Range;

use trustmarket::config::Config;
use trustmarket::domain::{Role, Scheme, Text};
use trustmarket::engine::Member;
use trustmarket::market::{Effect, Entry, Event, Market};
use trustmarket::metrics::suspects::{Evidence, Kind};
use trustmarket::sim::{self, Observer, Options, Truth};

#[derive(Default)]
struct Known {
    evidence: Evidence,
    members: Vec<(Text, Role, Member)>,
}

impl Observer for Known {
    fn record(&mut self, market: &Market, entry: Entry, effect: Effect, truth: Truth) {
        self.evidence.record(market, 0, &entry, effect);
        if let (Truth::Joined(member), Event::Join(join)) = (truth, entry.event) {
            self.members.push((join.name, join.role, member));
        }
    }
}

/// By what was looked for: how often it was named, and how often it was there.
type Rates = BTreeMap<&'static str, [u32; 2]>;

fn count(rates: &mut Rates, what: &'static str, is_named: bool) {
    let [named, there] = rates.entry(what).or_default();
    *named += u32::from(is_named);
    *there += 1;
}

fn add_rates(rates: &mut Rates, market: &str, seeds: Range<u64>) {
    let scenario = Config::open(market).unwrap().scenario().unwrap();
    for seed in seeds {
        let mut known = Known::default();
        sim::run(&scenario, &Options::new(seed, Scheme::Tag), &mut known).unwrap();
        let suspects = known.evidence.suspects();
        let mut is_anyone_wronged = false;
        for (name, role, member) in &known.members {
            let kinds = suspects.iter().filter(|suspect| (&suspect.name, suspect.role) == (name, *role));
            let kinds = Vec::from_iter(kinds.map(|suspect| suspect.kind));
            let shop = member.shop().map(|group| &scenario.shops[group]);
            let reads_budgets = shop.is_some_and(|shop| {
                shop.params.values.get("readers").is_some_and(|readers| readers == 1) && *name == shop.member_name(0)
            });
            let (what, kind) = match shop.map(|shop| shop.strategy.as_str()) {
                _ if member.is_sybil => ("sybil", Kind::FakeReviews),
                None if scenario.buyers[member.group].strategy == "partner" => ("partner", Kind::Collusion),
                Some("forger") => ("forger", Kind::Forgery),
                Some("overcharger") => ("overcharger", Kind::Overcharge),
                Some("milker") => ("milker", Kind::Milking),
                _ if reads_budgets => ("budget reader", Kind::BudgetPricing),
                _ => {
                    if !kinds.is_empty() && shop.is_some_and(|shop| !shop.source.cheats()) {
                        println!("{market}, seed {seed}: {name} is accused of {kinds:?}");
                        is_anyone_wronged = true;
                    }
                    continue;
                }
            };
            count(rates, what, kinds.contains(&kind));
        }
        count(rates, "market with an honest shop accused", is_anyone_wronged);
    }
}

/// `cargo test suspects -- --nocapture` prints the counts.
#[test]
fn forgers_and_overchargers_are_named_and_honest_shops_are_not() {
    let mut class = Rates::new();
    add_rates(&mut class, "class", 2001..2101);
    let mut others = Rates::new();
    for (attack, _) in trustmarket::config::Shelf::Attacks.files() {
        add_rates(&mut others, &format!("attack:{attack}"), 2001..2011);
    }
    for market in ["slide", "house"] {
        add_rates(&mut others, market, 2001..2011);
    }
    for rates in [class, others] {
        println!("{rates:?}");
        let share = |what: &str| f64::from(rates[what][0]) / f64::from(rates[what][1]);
        assert!(share("forger") >= 0.9 && share("overcharger") >= 0.9);
        assert!(share("market with an honest shop accused") <= 0.1);
    }
}
