//! Plays a scenario into a result folder.

use std::fs::File;
use std::io::BufWriter;
use std::sync::mpsc::{Receiver, sync_channel};

use anyhow::Context;
use serde_json::Value;

use crate::config::Scenario;
use crate::engine::{AgentFault, Options, simulate};
use crate::lab::repeat::comes_out_the_same;
use crate::lang::{Lang, Message, Phrase, tr};
use crate::market::{Chain, Event};
use crate::remote::Programs;
use crate::remote::session::Session;
use crate::report::viewer::ClassPage;
use crate::report::{json_file, page};
use crate::results::record;
use crate::results::recorder::{MEMORY_FILE, Recorded, Recorder};
use crate::results::watched::{EntryName, Watched, first_lines};
use crate::results::writer::{Folder, Pending, RunWriter};
use crate::system::out_dir::OutDir;
use crate::system::terminal;

const TICKS_IN_FLIGHT: usize = 8;

pub struct Run<'a> {
    pub scenario: &'a Scenario,
    pub options: Options,
    pub session: &'a Session,
    pub lang: Lang,
    /// No file then holds the seed, the config, a role or anything hidden.
    pub hides_truth: bool,
    /// The entries that the report shows first.
    pub followed: &'a [EntryName],
}

pub struct Played<'a> {
    pub watched: Watched<'a>,
    pub faults: Vec<AgentFault>,
    pub chain: Chain,
    /// Whether the same seed is known to give the same ledger again.
    pub is_reproducible: bool,
}

impl Folder for OutDir {
    type File = BufWriter<File>;

    fn create(&self, name: &str) -> anyhow::Result<Self::File> {
        OutDir::create(self, name)
    }

    fn cannot_write(&self, name: &str) -> Message {
        OutDir::cannot_write(self, name)
    }
}

fn write_all(mut writer: RunWriter<OutDir>, ticks: Receiver<Vec<Pending>>, orders: u64) -> anyhow::Result<Chain> {
    let progress = terminal::progress(orders, Phrase("orders", "주문"));
    for tick in ticks {
        progress.inc(tick.iter().filter(|pending| matches!(pending.entry.event, Event::Order(_))).count() as u64);
        writer.write(tick)?;
    }
    writer.finish()
}

impl<'a> Run<'a> {
    /// Writes the ledger, and unless the truth is hidden, the trades, the trace, the logs and the principals' notes.
    pub fn play(&self, out: &OutDir) -> anyhow::Result<Played<'a>> {
        let Run { scenario, options, hides_truth, .. } = *self;
        let programs = Programs::new(self.session.clone());
        let logging = if hides_truth { programs.clone() } else { programs.clone().logging_to(out.staged("logs")?) };
        self.session.expect_prompts(scenario.prompts());
        let writer = RunWriter::new(scenario, hides_truth, out)?;
        let (to_writer, ticks) = sync_channel(TICKS_IN_FLIGHT);
        let write = move |tick| to_writer.send(tick).ok().context("the writer has stopped");
        let mut recorder = Recorder::new(scenario, Watched::new(scenario, self.lang, self.followed.to_vec()), write);
        // The writer's own thread gets its work done in the moments when a core waits for the tick's last signature.
        let (faults, recorded, chain) = std::thread::scope(|scope| {
            let writing = scope.spawn(move || write_all(writer, ticks, scenario.orders()));
            let faults = simulate(scenario, &options, &logging, &mut recorder);
            let recorded = recorder.finish();
            (faults, recorded, writing.join())
        });
        // A failed write stops the run, so it is the cause to report.
        let chain = chain.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        let faults = faults?;
        let Recorded { watched, fingerprint, memory } = recorded;
        if let Some(memory) = memory
            && !hides_truth
        {
            out.write(MEMORY_FILE, json_file(&memory))?;
        }
        // The second play's prompts must not be counted with the first's.
        let again = programs.checking();
        let is_live = self.session.live().is_some() && scenario.may_ask_a_model();
        let is_reproducible = !is_live
            && fingerprint.is_none_or(|fingerprint| {
                faults.is_empty() && comes_out_the_same(scenario, &options, &again, &fingerprint)
            });
        Ok(Played { watched, faults, chain, is_reproducible })
    }

    /// Writes `run.json`, the page and its charts, and gives the first. `changes` is added to every stamp.
    pub fn report(&self, played: &Played, changes: &str, out: &OutDir) -> anyhow::Result<Value> {
        let Run { scenario, options, session, lang, hides_truth, .. } = *self;
        let truth = (!hides_truth).then(|| (scenario, first_lines(&played.faults, Lang::En)));
        let mut record = record::of_run(&played.chain, &options, played.is_reproducible, truth);
        let mut source = tr!(lang, "blind run", "블라인드 실행");
        let mut notes = Vec::new();
        if !hides_truth {
            source = page::run_source(&scenario.name, options.seed, lang) + changes;
            notes = first_lines(&played.faults, lang);
            if !session.notes().is_empty() {
                session.describe(&mut record);
                notes.extend(session.paragraphs().iter().map(|paragraph| lang.show(paragraph)));
            }
        }
        if let Some(harness) = session.harness_used() {
            source += &lang.show(format_args!(" · {}", harness.label()));
        }
        let stamp = page::stamp(&source);
        let watched = &played.watched;
        let page = if hides_truth {
            ClassPage { is_blind: true, ..watched.public_page(&stamp) }
        } else {
            watched.page(&stamp)
        };
        let last_round = page.tally.rounds.keys().last().copied().unwrap_or_default();
        out.write(record::FILE_NAME, json_file(&record))?;
        out.write_all(page.files(&watched.digest.excerpt, &notes, last_round)?)?;
        Ok(record)
    }
}
