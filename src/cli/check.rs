use std::path::PathBuf;

use anyhow::ensure;
use serde_json::{Value, json};

use super::{Finding, folders};
use crate::agent_kit::check::{Failure, Test, check_folder};
use crate::lang::{Message, Phrase, msg};
use crate::system::terminal;

const HOMEWORK: Phrase = Phrase(
    "This is a rehearsal: homework still needs the report of the course's own test.",
    "이것은 연습입니다. 과제에는 수업에서 주는 테스트의 보고서가 필요합니다.",
);

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds agent.json
    /// ko: agent.json이 든 폴더
    folder: PathBuf,
    /// Print the results as JSON
    /// ko: 결과를 JSON으로 출력합니다
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    folders: folders::Flags,
}

pub fn run(args: Args) -> anyhow::Result<Finding> {
    let folder = &args.folder;
    ensure!(
        folder.join("agent.json").is_file(),
        msg!(
            "there is no agent.json in {}; `trustmarket new NAME --agent` writes a whole folder",
            "{} 폴더에 agent.json이 없습니다. `trustmarket new NAME --agent`로 폴더 전체를 만들 수 있습니다",
            folder.display()
        )
    );
    let session = args.folders.session()?;
    let mut shown = Vec::new();
    let tests = check_folder(folder, &session, |test| {
        if !args.json {
            show(test, &mut shown);
        }
    })?;
    let passed: usize = tests.iter().map(Test::passed).sum();
    let total: usize = tests.iter().map(|test| test.runs.len()).sum();
    let notes: Vec<Message> = session.notes().into_iter().map(|note| note.text).collect();
    if args.json {
        let tests: Value = tests.iter().map(as_json).collect();
        let summary = json!({"passed": passed, "total": total, "tests": tests, "notes": notes, "homework": Message::of(HOMEWORK)});
        terminal::say_json(&summary);
    } else {
        terminal::say(msg!("\n{passed} of {total} passed.", "\n{total}개 중 {passed}개 통과."));
        notes.iter().for_each(|note| terminal::say(msg!("Note: {note}", "참고: {note}")));
        terminal::say(HOMEWORK);
    }
    Ok(Finding::unless(passed < total))
}

/// One cause often fails many runs, so each is spelled out once.
fn show(test: &Test, shown: &mut Vec<Message>) {
    let passed = test.passed();
    let runs = test.runs.len();
    let shown_before = shown.len();
    terminal::say(msg!(
        "{}  {:<22} {passed} of {runs}",
        "{}  {:<22} {runs}번 중 {passed}번",
        if passed == runs { Phrase("pass", "통과") } else { Phrase("FAIL", "실패") },
        test.name
    ));
    for Failure { what, fix, output } in failures(test) {
        if !shown.contains(what) {
            shown.push(what.clone());
            terminal::say(format_args!("      {what}"));
            output.lines().for_each(|line| terminal::say(format!("      | {line}")));
            terminal::say(msg!("      fix: {fix}", "      해결: {fix}"));
        }
    }
    if passed < runs && shown.len() == shown_before {
        terminal::say(Phrase("      for a reason above", "      이유는 위와 같습니다"));
    }
}

fn failures(test: &Test) -> impl Iterator<Item = &Failure> {
    test.runs.iter().filter_map(|run| run.as_ref().err())
}

fn as_json(test: &Test) -> Value {
    let failures: Vec<&Failure> = failures(test).collect();
    json!({"name": test.name, "runs": test.runs.len(), "passed": test.passed(), "failures": failures})
}
