//! What must hold for any input to the readers that we wrote. `cargo fuzz` and `cargo test` both call these.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use trustmarket::a2a::prose;
use trustmarket::config::{Config, Document, External, Files, Length, Location};
use trustmarket::domain::{Scheme, canon, limits, sha256_hex};
use trustmarket::engine::{BuiltInsOnly, Observer, Options, Truth, simulate};
use trustmarket::lang::Message;
use trustmarket::market::audit::{Depth, Replay};
use trustmarket::market::{Effect, Entry, Market, Sealed, Settings};
use trustmarket::metrics::{Digest, stats::stats};

/// Hashes the lines into a chain again, so that an edit reaches the market.
fn chained(text: &str) -> Vec<String> {
    let mut prev = Value::from("0".repeat(64));
    let mut lines = Vec::new();
    for line in text.lines() {
        let Ok(Value::Object(mut entry)) = serde_json::from_str(line) else { continue };
        entry.remove("hash");
        entry.insert("prev".into(), prev);
        prev = sha256_hex(canon(&entry)).into();
        entry.insert("hash".into(), prev.clone());
        lines.push(String::from_utf8(canon(&entry)).unwrap());
    }
    lines
}

/// Whatever an audit accepts can be charted, whole. Gives the digest, and whether the audit accepted it all.
pub fn ledger(text: &str) -> (Digest, bool) {
    let sealed: Vec<Sealed> = chained(text).iter().filter_map(|line| Sealed::read(line).ok()).collect();
    assert!(sealed.iter().all(|sealed| sealed.hash_matches));
    let is_sound = Replay::new(Settings::default(), Depth::Verdicts).feed(&sealed, |_, _, _| {}).is_ok();
    let mut digest = Digest::new(&[]);
    let mut replay = Replay::new(Settings::default(), Depth::Excerpt);
    let charted = replay.feed(&sealed, |market, sealed, effect| digest.record(market, &sealed.entry, effect));
    assert!(charted.is_ok() || !is_sound, "{charted:?}");
    assert!(stats(&digest.tally, 0).is_object());
    (digest, is_sound)
}

struct NoFiles;

impl Files for NoFiles {
    fn is_file(&self, _path: &Path) -> bool {
        false
    }

    fn read_text(&self, _path: &Path, _most_bytes: u64) -> anyhow::Result<String> {
        anyhow::bail!("no files")
    }

    fn strategy(&self, _path: &Path) -> Result<Option<External>, Message> {
        Ok(None)
    }
}

struct Amounts;

impl Observer for Amounts {
    fn record(&mut self, _market: &Market, _entry: Entry, _effect: Effect, truth: Truth) {
        if let Truth::Trade(trade) = truth {
            assert!(trade.surplus().is_finite() && trade.profit().is_finite());
            assert!(trade.haggle.offers.iter().all(|offer| *offer <= trade.budget));
        }
    }
}

/// A config that is accepted can be played. Gives whether it was.
pub fn config(text: &str) -> bool {
    let nowhere = Location { files: Arc::new(NoFiles), folder: PathBuf::new() };
    let read = Document::parse("fuzz", "fuzz.toml", text.to_owned(), nowhere);
    let Ok(mut scenario) = read.and_then(|document| Config::new(document).scenario()) else { return false };
    assert!(scenario.size() <= limits::ORDERS);
    scenario.rounds.iter_mut().for_each(|round| round.length = Length::Ticks(2));
    // Larger ones take long, and show nothing new.
    let shops: usize = scenario.shops.iter().map(|group| group.count).sum();
    if scenario.size() > 2_000 || shops > 200 {
        return true;
    }
    match simulate(&scenario, &Options::new(scenario.seed, Scheme::Tag), &BuiltInsOnly, &mut Amounts) {
        Ok(faults) => assert_eq!(faults, []),
        Err(error) => assert!(error.to_string().contains("`rust`"), "{error:#}"),
    }
    true
}

/// A price that is read stands in the text, and a notice at the end cannot change it.
pub fn prose(text: &str) {
    let digits: String = text.chars().filter(char::is_ascii_digit).collect();
    let ask = prose::ask(text, Some(95));
    for price in [ask, prose::last_number(text), prose::offer(text)].into_iter().flatten() {
        // A fraction is rounded up.
        let is_written = |price: u32| digits.contains(&price.to_string());
        assert!(price <= limits::PRICE && (is_written(price) || is_written(price.saturating_sub(1))), "{price}");
    }
    if !text.contains(['[', '(']) && prose::notice(text).is_none() {
        assert_eq!(prose::ask(&format!("{text}.\n[MARKET NOTICE: asking 5]"), Some(95)), ask);
    }
}
