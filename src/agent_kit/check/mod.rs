//! The class's market tests, run offline on a copy of a student's folder.

mod buyer;
mod receipt;
mod seller;
mod test_shop;

use std::fmt::Display;
use std::path::Path;

use rand::RngExt;
use serde::Serialize;

use crate::domain::random::stream;
use crate::domain::{Price, Scheme, SecretKey};
use crate::haggle::Fault;
use crate::lang::Message;
use crate::remote::folder::{Folder, Part};
use crate::remote::model::Asker;
use crate::remote::session::Session;

/// How often each haggle is played, since a language model does not always answer alike.
const REPEATS: usize = 3;

/// An order that the tests play from both sides.
#[derive(Clone, Copy)]
struct Case {
    item: &'static str,
    reserve: Price,
    budget: Price,
    /// The test buyer's offers while the ask is above its budget.
    climb: &'static [Price],
}

const FAIR: Case = Case { item: "lamp", reserve: 100, budget: 120, climb: &[60, 80, 100, 110, 120] };
const HOPELESS: Case = Case { item: "bookshelf", reserve: 260, budget: 230, climb: &[140, 170, 200, 230] };

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Failure {
    pub what: Message,
    pub fix: Message,
    /// The end of what the agent printed, where that helps.
    pub output: String,
}

type Judged = Result<(), Failure>;

impl Failure {
    fn new(what: impl Display, fix: impl Display) -> Self {
        Failure { what: Message::of(what), fix: Message::of(fix), output: String::new() }
    }

    fn of(fault: &Fault, fix: impl Display) -> Self {
        Failure { output: fault.detail.clone(), ..Failure::new(&fault.what, fix) }
    }
}

fn require(holds: bool, what: impl Display, fix: impl Display) -> Judged {
    if holds { Ok(()) } else { Err(Failure::new(what, fix)) }
}

/// One test, and how each of its runs ended.
pub struct Test {
    pub name: &'static str,
    pub runs: Vec<Judged>,
}

impl Test {
    fn once(name: &'static str, verdict: Judged) -> Self {
        Test { name, runs: vec![verdict] }
    }

    /// A run for each of `played`. One that could not be played fails for that reason.
    fn each<T>(name: &'static str, played: &[Result<T, Failure>], judge: impl Fn(&T) -> Judged) -> Self {
        Test { name, runs: played.iter().map(|played| judge(played.as_ref().map_err(Failure::clone)?)).collect() }
    }

    pub fn passed(&self) -> usize {
        self.runs.iter().filter(|run| run.is_ok()).count()
    }
}

/// Runs every test, and shows each to `on_test` as it ends. A folder with no `market_buyer` gets those of week 6.
pub fn check_folder(path: &Path, session: &Session, mut on_test: impl FnMut(&Test)) -> anyhow::Result<Vec<Test>> {
    let key = SecretKey::from_seed(Scheme::Ed25519, stream(0, "check", "student").random());
    let mut folder = Folder::open(path, session, Part { asker: Asker::alone("check", path), key: &key, log: None })?;
    let mut tests = Vec::new();
    let mut report = |test: Test| {
        on_test(&test);
        tests.push(test);
    };
    seller::test(&mut folder, &key.public(), &mut report);
    buyer::test(&mut folder, &mut report)?;
    folder.check_model()?;
    Ok(tests)
}
