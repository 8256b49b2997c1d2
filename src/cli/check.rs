use std::path::PathBuf;

use anyhow::ensure;
use serde_json::{Value, json};

use super::{Finding, folders};
use crate::agent_kit::check::{Failure, Test, check_folder};
use crate::system::terminal;

const HOMEWORK: &str = "This is a rehearsal: homework still needs the report of the course's own test.";

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds agent.json
    folder: PathBuf,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    folders: folders::Flags,
}

pub fn run(args: Args) -> anyhow::Result<Finding> {
    let folder = &args.folder;
    ensure!(
        folder.join("agent.json").is_file(),
        "there is no agent.json in {}; `trustmarket new NAME --agent` writes a whole folder",
        folder.display()
    );
    let (session, mut shown) = (args.folders.session()?, Vec::new());
    let tests = check_folder(folder, &session, |test| {
        if !args.json {
            show(test, &mut shown);
        }
    })?;
    let passed: usize = tests.iter().map(Test::passed).sum();
    let total: usize = tests.iter().map(|test| test.runs.len()).sum();
    let notes: Vec<String> = session.notes().into_iter().map(|note| note.text).collect();
    if args.json {
        let tests: Value = tests.iter().map(as_json).collect();
        let summary = json!({"passed": passed, "total": total, "tests": tests, "notes": notes, "homework": HOMEWORK});
        terminal::say_json(&summary);
    } else {
        terminal::say(format!("\n{passed} of {total} passed."));
        notes.iter().for_each(|note| terminal::say(format!("Note: {note}")));
        terminal::say(HOMEWORK);
    }
    Ok(Finding::unless(passed < total))
}

/// One cause often fails many runs, so each is spelled out once.
fn show(test: &Test, shown: &mut Vec<String>) {
    let (passed, runs, shown_before) = (test.passed(), test.runs.len(), shown.len());
    terminal::say(format!("{}  {:<22} {passed} of {runs}", if passed == runs { "pass" } else { "FAIL" }, test.name));
    for Failure { what, fix, output } in failures(test) {
        if !shown.contains(what) {
            shown.push(what.clone());
            terminal::say(format!("      {what}"));
            output.lines().for_each(|line| terminal::say(format!("      | {line}")));
            terminal::say(format!("      fix: {fix}"));
        }
    }
    if passed < runs && shown.len() == shown_before {
        terminal::say("      for a reason above");
    }
}

fn failures(test: &Test) -> impl Iterator<Item = &Failure> {
    test.runs.iter().filter_map(|run| run.as_ref().err())
}

fn as_json(test: &Test) -> Value {
    let failures: Vec<&Failure> = failures(test).collect();
    json!({"name": test.name, "runs": test.runs.len(), "passed": test.passed(), "failures": failures})
}
