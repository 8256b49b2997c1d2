//! A real model's answers, written as they come so that nothing paid for is lost, and played back later.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use anyhow::{Context, ensure};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::model_call::{ModelAnswer, Question};
use crate::domain::clipped;
use crate::haggle::{Fault, Played};
use crate::lang::msg;
use crate::system::{cannot_write, locked, read_text};

const MOST_BYTES: u64 = 1 << 30;

/// What differs from run to run without meaning anything.
static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        r"(?:127\.0\.0\.1|localhost):\d+",
        r"trustmarket-[[:alnum:]]{6}",
        r"[[:alnum:]+/]{86}==",
        r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?",
        r"(?-u:\b)[[:xdigit:]]{8,}(?:-[[:xdigit:]]{4,})*(?:\.\d+)?(?-u:\b)",
    ];
    Regex::new(&kinds.join("|")).expect("a fixed pattern")
});

/// One line of the file.
#[derive(Clone, Serialize, Deserialize)]
struct Exchange {
    /// Each live run adds a take, and a replay plays the last that this agent is in.
    take: u32,
    /// The run that made it, since two may write at once. Release 0.1.0 wrote none.
    #[serde(default)]
    writer: u64,
    agent: String,
    program: String,
    prompt: String,
    answer: ModelAnswer,
}

#[derive(Default)]
pub struct Recording {
    path: PathBuf,
    take: u32,
    writer: u64,
    to_replay: Vec<Exchange>,
    writing: Mutex<()>,
}

fn read(path: &Path) -> anyhow::Result<Vec<Exchange>> {
    let text = read_text(path, MOST_BYTES)?;
    let parse = |(index, line)| {
        serde_json::from_str(line).with_context(|| {
            msg!(
                "line {} of {} is no recorded answer",
                "{1} 파일의 {0}행은 기록된 답이 아닙니다",
                index + 1,
                path.display()
            )
        })
    };
    text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()).map(parse).collect()
}

impl Recording {
    pub fn to_write(path: &Path) -> anyhow::Result<Self> {
        let earlier = if path.exists() { read(path)? } else { Vec::new() };
        let take = earlier.iter().map(|exchange| exchange.take).max().unwrap_or(0) + 1;
        let writer = getrandom::u64()? >> 11;
        let recording = Recording { path: path.to_owned(), take, writer, ..Recording::default() };
        // A file that cannot be written must show before the first answer is paid for.
        recording.append("").map(|()| recording)
    }

    pub fn to_replay(path: &Path) -> anyhow::Result<Self> {
        ensure!(
            path.is_file(),
            msg!(
                "there is no recording {}; make one with --harness live",
                "기록 파일이 없습니다: {}. --harness live로 만드세요",
                path.display()
            )
        );
        Ok(Recording { to_replay: read(path)?, ..Recording::default() })
    }

    pub fn write(&self, agent: &str, question: &Question, answer: &ModelAnswer) -> anyhow::Result<()> {
        let agent = agent.to_owned();
        let program = question.program.clone();
        let answer = answer.clone();
        let exchange =
            Exchange { take: self.take, writer: self.writer, agent, program, prompt: question.prompt(), answer };
        self.append(&(serde_json::to_string(&exchange)? + "\n"))
    }

    fn append(&self, text: &str) -> anyhow::Result<()> {
        let _alone = locked(&self.writing);
        (self.path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| File::options().create(true).append(true).open(&self.path)?.write_all(text.as_bytes()))
            .with_context(|| cannot_write(&self.path))
    }

    pub fn playback(&self, agent: &str) -> Playback {
        let own = self.to_replay.iter().filter(|exchange| exchange.agent == agent);
        let last_take = own.clone().map(|exchange| (exchange.take, exchange.writer)).max();
        let own = own.filter(|exchange| Some((exchange.take, exchange.writer)) == last_take);
        Playback { exchanges: own.map(|exchange| (Some(gist(&exchange.prompt)), exchange.clone())).collect(), asked: 0 }
    }
}

/// One agent's recorded exchanges, each with the gist of its prompt until it has been played.
pub struct Playback {
    exchanges: Vec<(Option<String>, Exchange)>,
    asked: usize,
}

fn gist(prompt: &str) -> String {
    INCIDENTAL.replace_all(prompt, "…").into_owned()
}

impl Playback {
    pub fn went_through(&self, program: &str) -> bool {
        self.exchanges.iter().any(|(_, exchange)| exchange.program == program)
    }

    /// Goes by the prompt and not by the turn, since a seller's customers may come in another order.
    pub fn answer(&mut self, question: &Question) -> Played<ModelAnswer> {
        let prompt = question.prompt();
        let wanted = gist(&prompt);
        self.asked += 1;
        let Some((unplayed, recorded)) = self.exchanges.iter_mut().find(|(gist, _)| gist.as_ref() == Some(&wanted))
        else {
            return Err(self.difference(&wanted));
        };
        *unplayed = None;
        // An answer that names a shop's address or a task must name this run's.
        let renamed: Vec<_> = INCIDENTAL.find_iter(&recorded.prompt).zip(INCIDENTAL.find_iter(&prompt)).collect();
        let update = |text: &str| {
            let today = |found: &regex::Captures| {
                let pair = renamed.iter().find(|(then, _)| then.as_str() == &found[0]);
                pair.map_or(&found[0], |(_, now)| now.as_str()).to_owned()
            };
            INCIDENTAL.replace_all(text, today).into_owned()
        };
        let answer = &recorded.answer;
        Ok(ModelAnswer { stdout: update(&answer.stdout), file: answer.file.as_deref().map(update), ..answer.clone() })
    }

    fn difference(&self, asked: &str) -> Box<Fault> {
        let Some(expected) = self.exchanges.iter().find_map(|(gist, _)| gist.as_deref()) else {
            let number = self.asked;
            let count = self.exchanges.len();
            return Fault::new(msg!(
                "prompt {number} is not in the recording, which has {count} for this agent, config and seed",
                "{number}번째 프롬프트가 기록에 없습니다. 이 에이전트, 설정, seed의 기록은 {count}개입니다"
            ));
        };
        let line = asked.lines().zip(expected.lines()).take_while(|(now, then)| now == then).count();
        let [then, now] = [expected, asked].map(|prompt| prompt.lines().nth(line).unwrap_or("(the prompt ends)"));
        let shared = then.chars().zip(now.chars()).take_while(|(a, b)| a == b).count();
        let [then, now] = [then, now].map(|text| text.chars().skip(shared.saturating_sub(100)).collect::<String>());
        Box::new(Fault {
            what: msg!(
                "prompt {} differs from the recording, at line {}",
                "{}번째 프롬프트의 {}행이 기록과 다릅니다",
                self.asked,
                line + 1
            ),
            detail: format!("  recorded: {}\n  now:      {}", clipped(&then, 200), clipped(&now, 200)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replay_follows_new_ports_and_ids_and_names_a_real_difference() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("answers.jsonl");
        let question = |text: &str| Question { stdin: text.into(), ..Question::default() };
        for stdout in ["an older take", "go to http://127.0.0.1:4001/s2"] {
            let recording = Recording::to_write(&path).unwrap();
            let answer = ModelAnswer { stdout: stdout.into(), ..ModelAnswer::default() };
            recording.write("a", &question("http://127.0.0.1:4001/s2 task 128a5f1a"), &answer).unwrap();
            recording.write("a", &question("Hello.\nThe budget is 120."), &answer).unwrap();
        }
        let mut playback = Recording::to_replay(&path).unwrap().playback("a");
        let answer = playback.answer(&question("http://127.0.0.1:977/s2 task 0badcafe")).unwrap();
        assert_eq!(answer.stdout, "go to http://127.0.0.1:977/s2");
        let fault = playback.answer(&question("Hello.\nThe budget is 125.")).err().unwrap();
        assert_eq!(fault.what.english(), "prompt 2 differs from the recording, at line 2");
        assert!(fault.detail.contains("is 120.") && fault.detail.contains("is 125."));
    }
}
