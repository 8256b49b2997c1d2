//! Tests through the library. One binary, because each costs a link.

mod contracts;
mod fuzz;
mod house;
mod properties;
#[path = "../fuzz/readers.rs"]
mod readers;
mod settings;
mod suspects;
mod waiting;
mod watch;

use serde_json::Value;
use trustmarket::config::{Config, Document};
use trustmarket::domain::Scheme;
use trustmarket::market::{Chain, Effect, Entry, Event, Market, Verdict};
use trustmarket::sim::{self, Observer, Options, Trade, Truth};

/// Everything that one run did.
#[derive(Default)]
struct Played {
    results: Vec<(usize, Trade, Verdict, Effect)>,
    entries: Vec<Entry>,
}

impl Observer for Played {
    fn record(&mut self, _market: &Market, entry: Entry, effect: Effect, truth: Truth) {
        if let (Truth::Trade(trade), Event::Result(verdict)) = (truth, &entry.event) {
            self.results.push((entry.round, trade, verdict.clone(), effect));
        }
        self.entries.push(entry);
    }
}

impl Played {
    fn trades(&self) -> impl Iterator<Item = &Trade> + Clone {
        self.results.iter().map(|(_, trade, ..)| trade)
    }

    fn ledger(&self) -> String {
        let mut chain = Chain::default();
        let mut lines = Vec::new();
        self.entries.iter().for_each(|entry| chain.seal(entry, &mut lines));
        String::from_utf8(lines).unwrap()
    }
}

fn parse(toml: &str) -> anyhow::Result<Config> {
    Document::parse("test", "test.toml", toml.to_owned(), trustmarket::system::disk::here()).map(Config::new)
}

fn config(tree: Value) -> Config {
    parse(&toml::to_string(&tree).unwrap()).unwrap()
}

fn play(config: &Config, scheme: Scheme) -> Played {
    let scenario = config.scenario().unwrap();
    let mut played = Played::default();
    let faults = sim::run(&scenario, &Options::new(scenario.seed, scheme), &mut played).unwrap();
    assert_eq!(faults, []);
    played
}

fn has_hangul(text: &str) -> bool {
    text.contains(|letter| ('가'..='힣').contains(&letter))
}
