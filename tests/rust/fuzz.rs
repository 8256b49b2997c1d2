//! Mutates valid inputs of the parsers that we wrote. `tests/fuzz/readers.rs` says what must hold.
//! `FUZZ_CASES=200000 cargo test fuzz` searches for longer.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::Value;
use trustmarket::config::{Shelf, parse_value};
use trustmarket::domain::Scheme;
use trustmarket::engine::BuiltInsOnly;
use trustmarket::lab::batch::Batch;
use trustmarket::lab::study::Study;
use trustmarket::lab::study::criteria::Criteria;
use trustmarket::lang::Lang;
use trustmarket::report::chart::Chart;
use trustmarket::report::study::StudyPage;
use trustmarket::report::viewer::ClassPage;
use trustmarket::system::disk::here;

use crate::properties::seeded;
use crate::{config, parse, play, readers};

const AWKWARD: &[&str] = &[
    "0",
    "-1",
    "1e308",
    "0.0000001",
    "nan",
    "inf",
    "4294967295",
    "9223372036854775807",
    "18446744073709551615",
    "\"\"",
    "\"가\\u0000\"",
    "[]",
    "{}",
    "null",
    "true",
    "[[",
    "\n",
    "\u{feff}",
    "'",
    "\"",
    "=",
    "[0]",
    "1000000000",
    "0.5",
    "2",
];

/// A ledger with every kind of entry that we write.
static LEDGER: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let rounds = ["open", "reviews", "signed", "identity", "permits"]
        .map(|rules| serde_json::json!({"rules": rules, "orders": 4}));
    let tree = serde_json::json!({"rounds": rounds, "shops": [{}, {"strategy": "forger"}], "buyers": [{"count": 2}, {"strategy": "review-bot"}]});
    play(&config(tree), Scheme::Ed25519).ledger().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
});

fn edits() -> impl Strategy<Value = Vec<(Index, &'static str)>> {
    prop::collection::vec((any::<Index>(), select(AWKWARD)), 1..3)
}

/// Puts each edit's text in the place of one word or number.
fn mutated(text: &str, edits: &[(Index, &str)]) -> String {
    let values = regex::Regex::new(r#""[^"\n]*"|\b[\d._]+\b|\b[a-z_]+ ="#).unwrap();
    edits.iter().fold(text.to_owned(), |mut text, (place, new)| {
        let spans: Vec<_> = values.find_iter(&text).map(|found| found.range()).collect();
        text.replace_range(place.get(&spans).clone(), new);
        text
    })
}

fn lines(entries: &[Value]) -> String {
    entries.iter().map(|entry| format!("{entry}\n")).collect()
}

fn pointers(value: &Value, here: String, all: &mut Vec<String>) {
    value.as_object().into_iter().flatten().for_each(|(key, inner)| pointers(inner, format!("{here}/{key}"), all));
    all.extend((!here.is_empty()).then_some(here));
}

fn can_be_drawn(chart: &Chart) -> bool {
    chart.lay_out().svg().is_ok() && chart.figure().0.contains("<svg")
}

proptest! {
    #![proptest_config(seeded(std::env::var("FUZZ_CASES").map_or(300, |cases| cases.parse().unwrap())))]

    #[test]
    fn configs(file in select([Shelf::Configs.files(), Shelf::Attacks.files()].concat()), edits in edits()) {
        readers::config(&mutated(file.1, &edits));
    }

    /// A change is refused, or else it is what gets played.
    #[test]
    fn settings(key in r"(shops|buyers|rounds|items|switches|seed|)(\.(pine|class|lamp|params|open|count|0|9|view|\PC{0,3})){0,4}", typed in select(AWKWARD)) {
        let mut config = parse("").unwrap();
        if let Ok(value) = parse_value(&key, typed)
            && config.set(&key, value.clone()).is_ok()
            && config.scenario().is_ok()
        {
            prop_assert!(config.plays(&key, &value));
        }
    }

    #[test]
    fn studies(edits in edits()) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, mutated(include_str!("../../assets/templates/study.toml"), &edits)).unwrap();
        let opened = Study::open(&here(), file.path().to_str().unwrap(), None, Some(2), Vec::new());
        // Whatever is wrong with a study is found before its runs.
        if let Ok(study) = opened && study.cells.iter().all(|cell| cell.scenario.size() < 5_000) {
            let mut batch = Batch::new(Scheme::Tag, &BuiltInsOnly, &|_, _| Box::new(|| {}));
            let findings = study.play(&mut batch).unwrap();
            let page = StudyPage::new(&findings, &Criteria::of(&study.file, None), Lang::En).page(&batch, "q.toml");
            prop_assert!(page.charts.iter().all(can_be_drawn));
        }
    }

    #[test]
    fn ledgers(entry in any::<Index>(), edits in edits(), first in 0..2_usize) {
        let mut entries = LEDGER.clone();
        let victim = entry.get_mut(&mut entries);
        for (place, new) in edits {
            let mut all = Vec::new();
            pointers(victim, String::new(), &mut all);
            *victim.pointer_mut(place.get::<String>(&all)).unwrap() = serde_json::from_str(new).unwrap_or(new.into());
        }
        let (digest, _) = readers::ledger(&lines(&entries[first * 20..]));
        let page = ClassPage::new(&digest.tally, &digest.moments, Lang::En, "");
        prop_assert!(page.charts_shown().iter().all(can_be_drawn));
        prop_assert!(serde_json::to_string(&page.update(&digest.excerpt)).is_ok());
    }

    #[test]
    fn prose(text in r"([0-9]{1,22}|[\[\],.: -]|MARKET NOTICE|asking|원|\PC){0,20}") {
        readers::prose(&text);
    }
}

#[test]
fn the_inputs_are_accepted_before_they_are_mutated() {
    assert!(readers::ledger(&lines(&LEDGER)).1);
    assert!(Shelf::Configs.files().iter().all(|(_, text)| readers::config(text)));
}
