//! A real model's answers, written as they come so that nothing paid for is lost, and played back later.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};

use anyhow::{Context, ensure};
use include_dir::{Dir, include_dir};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::question::{ModelAnswer, Question};
use crate::domain::clipped;
use crate::haggle::Fault;
use crate::lang::msg;
use crate::system::{cannot_write, locked, read_text};

const MOST_BYTES: u64 = 1 << 30;

static SHIPPED: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/recordings");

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
    /// Each live command adds a take.
    take: u32,
    /// The command that made it, since two may write at once. Release 0.1.0 wrote none.
    #[serde(default)]
    writer: u64,
    /// Releases before 0.3.0 wrote none, and began each take afresh. Each of those stands for a model of its own.
    model: Option<String>,
    agent: String,
    program: String,
    prompt: String,
    /// How often the agent had sent this prompt before. With none, the lines are in that order.
    repeat: Option<usize>,
    answer: ModelAnswer,
}

/// Finds an answer by its prompt and not by its turn, since a seller's customers may come in another order.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    agent: String,
    model: String,
    gist: String,
    repeat: usize,
}

/// Locked while its answer is fetched, so that two runs with one prompt pay once, and get one answer.
type Slot = Arc<Mutex<Option<Exchange>>>;

#[derive(Default)]
pub struct Recording {
    path: PathBuf,
    take: u32,
    writer: u64,
    slots: Mutex<HashMap<Key, Slot>>,
    /// By agent, the key and the program of each line that was there before.
    earlier: HashMap<String, Vec<(Key, String)>>,
    /// By agent, the model of its last line, which is the one that a replay plays.
    last_models: Mutex<HashMap<String, String>>,
}

fn gist(prompt: &str) -> String {
    INCIDENTAL.replace_all(prompt, "…").into_owned()
}

/// Less a last line that a stopped command left half written.
fn whole_lines(text: &str) -> &str {
    let last = text.rfind('\n').map_or(0, |end| end + 1);
    let is_torn = text[last..].starts_with("{\"take\"") && serde_json::from_str::<Exchange>(&text[last..]).is_err();
    if is_torn { &text[..last] } else { text }
}

fn shipped(path: &Path) -> Option<&'static str> {
    SHIPPED.get_file(path.with_added_extension("jsonl"))?.contents_utf8()
}

impl Recording {
    fn parse(path: &Path, text: &str) -> anyhow::Result<Self> {
        let mut recording = Recording { path: path.to_owned(), ..Recording::default() };
        let mut exchanges = Vec::new();
        for (line, number) in whole_lines(text).lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            let path = path.display();
            let unfit = || {
                msg!("line {number} of {path} is no recorded answer", "{path} 파일의 {number}행은 기록된 답이 아닙니다")
            };
            exchanges.push(serde_json::from_str::<Exchange>(line).with_context(unfit)?);
        }
        exchanges.sort_by_key(|exchange| (exchange.take, exchange.writer));
        let mut repeats: HashMap<Key, usize> = HashMap::new();
        for exchange in exchanges {
            let Exchange { take, writer, agent, .. } = &exchange;
            let model = exchange.model.clone().unwrap_or_else(|| format!("take {take} of {writer}"));
            let first = Key { agent: agent.clone(), model: model.clone(), gist: gist(&exchange.prompt), repeat: 0 };
            let seen = repeats.entry(first.clone()).and_modify(|seen| *seen += 1).or_default();
            let key = Key { repeat: exchange.repeat.unwrap_or(*seen), ..first };
            recording.take = take + 1;
            locked(&recording.last_models).insert(agent.clone(), model);
            recording.earlier.entry(agent.clone()).or_default().push((key.clone(), exchange.program.clone()));
            locked(&recording.slots).insert(key, Arc::new(Some(exchange).into()));
        }
        Ok(recording)
    }

    pub fn to_write(path: &Path) -> anyhow::Result<Self> {
        let text = if path.exists() { read_text(path, MOST_BYTES)? } else { String::new() };
        let earlier = Recording::parse(path, &text)?;
        let recording = Recording { take: earlier.take.max(1), writer: getrandom::u64()? >> 11, ..earlier };
        if !text.is_empty() && !text.ends_with('\n') {
            let mended = format!("{}\n", whole_lines(&text).trim_end());
            crate::system::write_whole(path, mended.as_bytes())?;
        }
        // A file that cannot be written must show before the first answer is paid for.
        recording.append("").map(|()| recording)
    }

    /// A file, or the name of a recording that is shipped.
    pub fn to_replay(path: &Path) -> anyhow::Result<Self> {
        if let Some(text) = shipped(path).filter(|_| !path.is_file()) {
            return Recording::parse(path, text);
        }
        ensure!(
            path.is_file(),
            msg!(
                "there is no recording {}; make one with --harness live",
                "기록 파일이 없습니다: {}. --harness live로 만드세요",
                path.display()
            )
        );
        Recording::parse(path, &read_text(path, MOST_BYTES)?)
    }

    fn append(&self, text: &str) -> anyhow::Result<()> {
        (self.path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| File::options().create(true).append(true).open(&self.path)?.write_all(text.as_bytes()))
            .with_context(|| cannot_write(&self.path))
    }

    /// With no `model`, it is the last one that answered this agent.
    pub fn playback(&self, agent: String, model: Option<String>) -> Playback {
        let model = model.or_else(|| locked(&self.last_models).get(&agent).cloned()).unwrap_or_default();
        let own = self.earlier.get(&agent).into_iter().flatten().filter(|(key, _)| key.model == model);
        Playback { recorded: own.cloned().collect(), agent, model, repeats: HashMap::new(), asked: 0 }
    }

    fn slot(&self, key: &Key) -> Slot {
        locked(&self.slots).entry(key.clone()).or_default().clone()
    }

    pub(super) fn answer(&self, key: &Key, question: &Question) -> Option<ModelAnswer> {
        locked(&self.slot(key)).as_ref().map(|recorded| recorded.answer_to(question))
    }

    /// The recorded answer, or else the one that `ask` gets, which it records. A program's failure is asked anew.
    pub(super) fn answer_or(
        &self,
        key: &Key,
        question: &Question,
        ask: impl FnOnce() -> anyhow::Result<ModelAnswer>,
    ) -> anyhow::Result<ModelAnswer> {
        let slot = self.slot(key);
        let slot = &mut *locked(&slot);
        let holds = |old: &&Exchange| old.answer.status == 0 || old.answer.unusable.is_some() || old.take == self.take;
        let known = slot.as_ref().filter(holds).map(|recorded| recorded.answer_to(question));
        let is_known = known.is_some();
        let answer = known.map_or_else(ask, Ok)?;
        let last_models = &mut *locked(&self.last_models);
        let was_last = last_models.insert(key.agent.clone(), key.model.clone()).as_ref() == Some(&key.model);
        if !is_known || !was_last {
            let exchange = slot.insert(Exchange {
                take: self.take,
                writer: self.writer,
                model: Some(key.model.clone()),
                agent: key.agent.clone(),
                program: question.program.clone(),
                prompt: question.prompt(),
                repeat: Some(key.repeat),
                answer: answer.clone(),
            });
            self.append(&(serde_json::to_string(exchange)? + "\n"))?;
        }
        Ok(answer)
    }
}

impl Exchange {
    /// An answer that names a shop's address or a task must name this run's.
    fn answer_to(&self, question: &Question) -> ModelAnswer {
        let prompt = question.prompt();
        let renamed: Vec<_> = INCIDENTAL.find_iter(&self.prompt).zip(INCIDENTAL.find_iter(&prompt)).collect();
        let update = |text: &str| {
            let today = |found: &regex::Captures| {
                let pair = renamed.iter().find(|(then, _)| then.as_str() == &found[0]);
                pair.map_or(&found[0], |(_, now)| now.as_str()).to_owned()
            };
            INCIDENTAL.replace_all(text, today).into_owned()
        };
        let answer = &self.answer;
        ModelAnswer { stdout: update(&answer.stdout), file: answer.file.as_deref().map(update), ..answer.clone() }
    }
}

/// How far one agent has come in one run.
pub struct Playback {
    agent: String,
    model: String,
    recorded: Vec<(Key, String)>,
    /// By gist, how often it has sent that prompt.
    repeats: HashMap<String, usize>,
    asked: usize,
}

impl Playback {
    pub fn went_through(&self, program: &str) -> bool {
        self.recorded.iter().any(|(_, own)| own == program)
    }

    pub(super) fn next_key(&mut self, question: &Question) -> Key {
        let gist = gist(&question.prompt());
        let repeat = *self.repeats.entry(gist.clone()).and_modify(|repeat| *repeat += 1).or_default();
        self.asked += 1;
        Key { agent: self.agent.clone(), model: self.model.clone(), gist, repeat }
    }

    /// Sets a prompt that was not recorded against the first recorded one that has not been sent.
    pub fn difference(&self, missing: &Key) -> Box<Fault> {
        let asked = missing.gist.as_str();
        let is_unsent = |key: &&Key| self.repeats.get(&key.gist) < Some(&key.repeat);
        let Some(expected) = self.recorded.iter().map(|(key, _)| key).find(is_unsent).map(|key| &*key.gist) else {
            let number = self.asked;
            let count = self.recorded.len();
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
        for (model, stdout) in [("one", "another model"), ("two", "go to http://127.0.0.1:4001/s2")] {
            let recording = Recording::to_write(&path).unwrap();
            let mut playback = recording.playback("a".into(), Some(model.into()));
            for asked in ["http://127.0.0.1:4001/s2 task 128a5f1a", "Hello.\nThe budget is 120."].map(question) {
                let answer = || Ok(ModelAnswer { stdout: stdout.into(), ..ModelAnswer::default() });
                recording.answer_or(&playback.next_key(&asked), &asked, answer).unwrap();
            }
        }
        let recording = Recording::to_replay(&path).unwrap();
        let mut playback = recording.playback("a".into(), None);
        let asked = question("http://127.0.0.1:977/s2 task 0badcafe");
        let answer = recording.answer(&playback.next_key(&asked), &asked).unwrap();
        assert_eq!(answer.stdout, "go to http://127.0.0.1:977/s2");
        let changed = playback.next_key(&question("Hello.\nThe budget is 125."));
        let fault = playback.difference(&changed);
        assert_eq!(fault.what.english(), "prompt 2 differs from the recording, at line 2");
        assert!(fault.detail.contains("is 120.") && fault.detail.contains("is 125."));
    }
}
