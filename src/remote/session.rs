//! What all the outside strategies and models of one command share: how they are run, and what the user is told about them afterwards.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::model::{Limits, Live, Recording, RelayServer, Usage};
use crate::domain::composed;
use crate::lang::{Lang, Message, Phrase, msg};
use crate::model::Unusable;
use crate::system::locked;

/// Who answers when a strategy asks a language model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Harness {
    #[default]
    StandIn,
    Live,
    Replay,
}

impl Harness {
    /// What every chart of such a run is stamped with.
    pub fn label(self) -> Phrase {
        match self {
            Harness::StandIn => Phrase("stand-in model", "모델 대역"),
            Harness::Live => Phrase("live model", "실제 모델"),
            Harness::Replay => Phrase("replayed model", "기록된 모델"),
        }
    }
}

#[derive(Clone, Default, Serialize)]
pub struct Settings {
    pub harness: Harness,
    /// Where a live run writes its answers, and a replay reads them.
    pub recording: PathBuf,
    #[serde(skip)]
    pub limits: Limits,
    /// Start without the memory files: those listed, or if none is, those whose names suggest memory.
    pub fresh_memory: Option<Vec<String>>,
}

/// Something that the user should know about how a folder was run.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Note {
    /// Empty in a note on the whole run.
    pub folder: String,
    pub text: Message,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.folder.is_empty() { self.text.fmt(f) } else { write!(f, "{}: {}", self.folder, self.text) }
    }
}

#[derive(Clone, Default)]
pub struct Session {
    shared: Arc<Shared>,
    pages: Arc<Mutex<BTreeMap<String, StrategyNotes>>>,
}

#[derive(Default)]
struct Shared {
    settings: Settings,
    recording: Recording,
    live: Option<Live>,
    relay_server: Mutex<Option<Arc<RelayServer>>>,
}

/// Sets, because many runs of one folder have the same things to say.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct StrategyNotes {
    /// Each in English and in Korean.
    notes: BTreeSet<[String; 2]>,
    changed: BTreeSet<String>,
    usage: Usage,
}

/// One folder's page of the session's notes.
#[derive(Clone)]
pub(in crate::remote) struct Notebook {
    session: Session,
    folder: String,
}

/// The first few of `names`, and how many more there are.
pub(in crate::remote) fn listed(names: &BTreeSet<String>) -> Message {
    const SHOWN: usize = 8;
    let shown = names.iter().take(SHOWN).cloned().collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN {
        msg!("{shown} and {} more", "{shown} 외 {}개", names.len() - SHOWN)
    } else {
        Message::of(shown)
    }
}

impl Session {
    pub fn new(settings: Settings) -> anyhow::Result<Self> {
        let live = (settings.harness == Harness::Live).then(|| Live::new(settings.limits)).transpose()?;
        let recording = match settings.harness {
            Harness::StandIn => Recording::default(),
            Harness::Live => Recording::to_write(&settings.recording)?,
            Harness::Replay => Recording::to_replay(&settings.recording)?,
        };
        let shared = Arc::new(Shared { settings, recording, live, ..Shared::default() });
        Ok(Session { shared, pages: Arc::default() })
    }

    pub(super) fn without_notes(&self) -> Self {
        Session { pages: Arc::default(), ..self.clone() }
    }

    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    /// Whether prompts go to a real model, or to a recording of one.
    pub fn has_real_model(&self) -> bool {
        self.settings().harness != Harness::StandIn
    }

    pub fn live(&self) -> Option<&Live> {
        self.shared.live.as_ref()
    }

    /// Tells the user about how many calls a live command will make.
    pub fn expect_prompts(&self, count: u64) {
        if let Some(live) = self.live().filter(|_| count > 0) {
            live.announce(Some(count));
        }
    }

    /// Of all strategies so far.
    pub fn usage(&self) -> Usage {
        locked(&self.pages).values().fold(Usage::default(), |all, page| all.plus(page.usage))
    }

    /// Who answered, if any strategy asked a model.
    pub fn harness_used(&self) -> Option<Harness> {
        (self.usage().prompts > 0).then_some(self.settings().harness)
    }

    /// By folder. The files that a folder changed are known once it has been dropped.
    pub fn notes(&self) -> Vec<Note> {
        let spent = self.live().map(|live| Note { folder: String::new(), text: live.spent().in_words() });
        let mut notes = Vec::from_iter(spent);
        for (folder, page) in locked(&self.pages).iter() {
            let model = (page.usage.prompts > 0).then(|| match self.settings().harness {
                Harness::StandIn => msg!(
                    "made with the stand-in, a script in place of its language model; {}",
                    "언어 모델 대신 스크립트(대역)가 답한 결과입니다. {}",
                    page.usage.understanding()
                ),
                Harness::Live => msg!(
                    "made with its real model, whose answers were recorded",
                    "실제 모델이 답한 결과이며, 답은 기록해 두었습니다"
                ),
                Harness::Replay => {
                    msg!("made with the recorded answers of its model", "기록해 둔 모델의 답으로 만든 결과입니다")
                }
            });
            let changed = (!page.changed.is_empty()).then(|| {
                msg!(
                    "changed {} in its copy; the folder itself is untouched",
                    "사본에서 바뀐 파일: {}. 원래 폴더는 그대로입니다",
                    listed(&page.changed)
                )
            });
            let others = page.notes.iter().cloned().map(|[english, korean]| Message::new(english, korean));
            let texts = model.into_iter().chain(page.usage.unusable_answers()).chain(others).chain(changed);
            notes.extend(texts.map(|text| Note { folder: folder.clone(), text }));
        }
        notes
    }

    /// The notes for the top of a report: a paragraph for each of a few folders, and no more however many there are.
    pub fn paragraphs(&self) -> Vec<Message> {
        const SHOWN: usize = 4;
        let notes = self.notes();
        let joined = |notes: &[Note]| {
            notes[1..]
                .iter()
                .fold(Message::of(&notes[0]), |text, note| Message::of(format_args!("{text} · {}", note.text)))
        };
        let mut paragraphs: Vec<_> = notes.chunk_by(|one, next| one.folder == next.folder).map(joined).collect();
        if paragraphs.len() > SHOWN {
            let more = paragraphs.split_off(SHOWN).len();
            paragraphs.push(msg!(
                "The terminal and the JSON record have the notes on {more} more folders.",
                "나머지 폴더 {more}개의 참고 사항은 터미널과 JSON 기록에 있습니다."
            ));
        }
        paragraphs
    }

    pub fn notes_on(&self, folder: &Path) -> StrategyNotes {
        locked(&self.pages).get(&self.notebook(folder).folder).cloned().unwrap_or_default()
    }

    /// Takes back what an earlier command noted of a folder.
    pub fn restore(&self, folder: &Path, earlier: StrategyNotes) {
        self.notebook(folder).write(|page| {
            page.notes.extend(earlier.notes);
            page.changed.extend(earlier.changed);
            page.usage = earlier.usage;
        });
    }

    /// Adds a note on the whole run.
    pub fn note(&self, text: impl fmt::Display) {
        Notebook { session: self.clone(), folder: String::new() }.add(text);
    }

    /// Adds `harness`, `models`, `spent` and `notes` to a command's JSON record.
    pub fn describe(&self, record: &mut Value) {
        record["harness"] = json!(self.harness_used());
        record["notes"] = json!(self.notes());
        record["spent"] = json!(self.live().map(Live::spent));
        let pages = locked(&self.pages);
        let asked = pages.iter().filter(|(_, page)| page.usage.prompts > 0);
        record["models"] = asked.map(|(name, page)| (name, page.usage.json())).collect();
    }

    pub(super) fn relay_server(&self) -> anyhow::Result<Arc<RelayServer>> {
        let started = &mut *locked(&self.shared.relay_server);
        Ok(match started {
            Some(server) => server.clone(),
            None => started.insert(Arc::new(RelayServer::start()?)).clone(),
        })
    }

    pub(in crate::remote) fn recording(&self) -> &Recording {
        &self.shared.recording
    }

    pub(in crate::remote) fn notebook(&self, folder: &Path) -> Notebook {
        let folder = dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
        Notebook {
            session: self.clone(),
            folder: composed(&folder.file_name().unwrap_or_default().to_string_lossy()).into(),
        }
    }
}

impl Notebook {
    /// A folder that has something new to say on every order must not bury the results.
    const MOST_NOTES: usize = 20;

    fn write(&self, change: impl FnOnce(&mut StrategyNotes)) {
        change(locked(&self.session.pages).entry(self.folder.clone()).or_default());
    }

    pub fn add(&self, text: impl fmt::Display) {
        let both = [Lang::En, Lang::Ko].map(|lang| lang.show(format_args!("{text:#}")));
        self.write(|page| page.notes.extend((page.notes.len() < Self::MOST_NOTES).then_some(both)));
    }

    pub fn changed(&self, file: String) {
        self.write(|page| page.changed.extend([file]));
    }

    pub fn count(&self, is_understood: bool, unusable: Option<Unusable>) {
        self.write(|page| page.usage.count(is_understood, unusable));
    }
}
