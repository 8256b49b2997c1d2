//! Plays a scenario into a result folder.

use std::sync::mpsc::{SyncSender, sync_channel};

use anyhow::Context;
use serde_json::{Value, json};

use super::record;
use super::run_writer::{Pending, RunWriter};
use crate::config::{Memory, Scenario};
use crate::domain::Text;
use crate::engine::{AgentFault, Observer, Options, Truth, simulate};
use crate::haggle::Listing;
use crate::lab::repeat::{Fingerprint, comes_out_the_same};
use crate::lang::{Lang, tr};
use crate::market::{Chain, Effect, Entry, Market};
use crate::metrics::Tally;
use crate::remote::Programs;
use crate::remote::session::Session;
use crate::report::class_page::ClassPage;
use crate::report::truth::RunTruth;
use crate::report::{json_file, page};
use crate::system::out_dir::OutDir;

/// The version of the folder's layout, in `run.json`.
const FORMAT: u32 = 1;
const TICKS_IN_FLIGHT: usize = 8;

pub struct Run<'a> {
    pub scenario: &'a Scenario,
    pub options: Options,
    pub session: &'a Session,
    pub lang: Lang,
    /// No file then holds the seed, the config, a role or anything hidden.
    pub hides_truth: bool,
}

pub struct Played<'a> {
    pub tally: Tally,
    pub truth: RunTruth<'a>,
    pub faults: Vec<AgentFault>,
    pub chain: Chain,
    /// Whether the same seed is known to give the same ledger again.
    pub is_reproducible: bool,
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
        let mut recorder = Recorder {
            tally: Tally::new(&scenario.items),
            truth: RunTruth::new(scenario, self.lang),
            fingerprint: scenario.has_externals().then(Fingerprint::default),
            listed: Vec::new(),
            has_list_changed: false,
            memory: None,
            pending: Vec::new(),
            to_writer: Some(to_writer),
        };
        // The writer's own thread gets its work done in the moments when a core waits for the tick's last signature.
        let (faults, chain) = std::thread::scope(|scope| {
            let writing = scope.spawn(move || writer.write_all(ticks));
            let faults = simulate(scenario, &options, &logging, &mut recorder);
            recorder.to_writer = None;
            (faults, writing.join())
        });
        // A failed write stops the run, so it is the cause to report.
        let chain = chain.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        let faults = faults?;
        let Recorder { tally, truth, fingerprint, memory, .. } = recorder;
        if let Some(memory) = memory
            && !hides_truth
        {
            out.write("memory.json", json_file(&memory))?;
        }
        // The second play's prompts must not be counted with the first's.
        let again = programs.checking();
        let is_live = self.session.live().is_some() && scenario.may_ask_a_model();
        let is_reproducible = !is_live
            && fingerprint.is_none_or(|fingerprint| {
                faults.is_empty() && comes_out_the_same(scenario, &options, &again, &fingerprint)
            });
        Ok(Played { tally, truth, faults, chain, is_reproducible })
    }

    /// Writes `run.json`, the page and its charts, and gives the first. `changes` is added to every stamp.
    pub fn report(&self, played: &Played, changes: &str, out: &OutDir) -> anyhow::Result<Value> {
        let Run { scenario, options, session, lang, hides_truth } = *self;
        let mut record = json!({
            "format": FORMAT,
            "version": env!("CARGO_PKG_VERSION"),
            "head": played.chain.head,
            "entries": played.chain.seq,
            "signatures": options.scheme,
            "blind": hides_truth,
            "reproducible": played.is_reproducible,
        });
        let mut source = tr!(lang, "blind run", "블라인드 실행");
        let mut notes = Vec::new();
        if !hides_truth {
            let first_lines = |lang: Lang| -> Vec<String> {
                played.faults.iter().map(|fault| lang.show(fault).lines().take(1).collect()).collect()
            };
            source = format!("{} · seed {}{changes}", scenario.name, options.seed);
            notes = first_lines(lang);
            record["seed"] = options.seed.into();
            record["name"] = scenario.name.clone().into();
            record["config"] = scenario.resolved.clone();
            record["faults"] = first_lines(Lang::En).into();
            if !session.notes().is_empty() {
                session.describe(&mut record);
                notes.extend(session.paragraphs().iter().map(|paragraph| lang.show(paragraph)));
            }
        }
        if let Some(harness) = session.harness_used() {
            source += &lang.show(format_args!(" · {}", harness.label()));
        }
        let page = ClassPage {
            tally: &played.tally,
            lang,
            stamp: &page::stamp(&source),
            roles: if hides_truth { &[] } else { &played.truth.roles },
            truth: (!hides_truth).then(|| played.truth.table()),
            notes: &notes,
            suspects: None,
        };
        out.write(record::FILE_NAME, json_file(&record))?;
        out.write_all(page.files(played.tally.rounds.keys().last().copied().unwrap_or_default())?)?;
        Ok(record)
    }
}

struct Recorder<'a> {
    tally: Tally,
    truth: RunTruth<'a>,
    /// Built-ins always repeat themselves, so a run of only those needs none.
    fingerprint: Option<Fingerprint>,
    listed: Vec<Text>,
    /// Since the trace last had it.
    has_list_changed: bool,
    memory: Option<Memory>,
    /// This tick's entries.
    pending: Vec<Pending>,
    to_writer: Option<SyncSender<Vec<Pending>>>,
}

impl Observer for Recorder<'_> {
    fn record(&mut self, market: &Market, entry: Entry, effect: Effect, truth: Truth) {
        self.tally.record(market, &entry, effect);
        self.truth.record(market, &entry, effect, &truth);
        if let Some(fingerprint) = &mut self.fingerprint {
            fingerprint.add(&entry, effect, &truth);
        }
        let mut pending = Pending { entry, effect, trade: None, listed: None };
        if let Truth::Trade(trade) = truth {
            if trade.buyer_group.is_some() && std::mem::take(&mut self.has_list_changed) {
                pending.listed = Some(self.listed.clone());
            }
            let shop = effect.shop.map(|shop| market.registry().shops()[shop.0].name.clone());
            pending.trade = Some((trade, shop.unwrap_or_default()));
        }
        self.pending.push(pending);
    }

    fn listed(&mut self, shops: &[Listing]) {
        if !shops.iter().map(|shop| shop.name).eq(&self.listed) {
            self.listed = shops.iter().map(|shop| shop.name.clone()).collect();
            self.has_list_changed = true;
        }
    }

    fn remember(&mut self, memory: Memory) {
        self.memory = Some(memory);
    }

    fn flush(&mut self) -> anyhow::Result<()> {
        let fresh = Vec::with_capacity(self.pending.len());
        let tick = std::mem::replace(&mut self.pending, fresh);
        self.to_writer.as_ref().and_then(|writer| writer.send(tick).ok()).context("the writer has stopped")
    }
}
