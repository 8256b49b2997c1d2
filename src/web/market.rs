//! The market that is being rehearsed, and all that can be asked of it.

use std::io::Write;

use anyhow::ensure;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::python::PageFiles;
use super::{Canvases, Page, canvases, host};
use crate::config::{CLASS, Config, Document, Scenario, parse_changes, stamp_of};
use crate::domain::{Role, Scheme, limits};
use crate::engine::{AgentFault, Observer, Options, Truth, simulate};
use crate::lab::batch::seeds;
use crate::lab::compare::Figures;
use crate::lab::plan::{MOST_MINUTES, MOST_STUDENTS, Plan};
use crate::lab::repeat::comes_out_the_same;
use crate::lang::{Lang, Message, msg, tr};
use crate::market::{Effect, Entry, Event, Market};
use crate::report::batch_page::BatchPage;
use crate::report::compare_page::Comparison;
use crate::report::viewer::{ClassCharts, Update};
use crate::report::{json_file, page, plan_page};
use crate::results::record;
use crate::results::recorder::{MEMORY_FILE, Recorded, Recorder};
use crate::results::watched::{EntryName, Watched, first_lines};
use crate::results::writer::{Folder, Pending, RunWriter};

/// A change whose key starts so adds an entry, as `--shop` and `--buyer` do.
pub const ADD: &str = "add.";

#[derive(Deserialize)]
pub struct MarketFile {
    /// With none, it is the default class.
    toml: Option<String>,
    /// As `--set` takes them.
    changes: Vec<(String, String)>,
    /// The editor's strategies that join it.
    joined: Vec<(Role, String)>,
}

/// A market that is ready to play.
struct Opened {
    config: Config,
    scenario: Scenario,
    followed: Vec<EntryName>,
    stamp: String,
}

#[derive(Serialize)]
pub struct Rehearsal {
    update: Update,
    stamp: String,
    /// With their tracebacks.
    faults: Vec<String>,
}

/// Tells the page how far a run has come.
struct Counting<'a> {
    watched: Watched<'a>,
    orders: u32,
    total: u32,
}

impl Observer for Counting<'_> {
    fn record(&mut self, market: &Market, entry: Entry, effect: Effect, truth: Truth) {
        self.orders += u32::from(matches!(entry.event, Event::Order(_)));
        self.watched.note(market, &entry, effect, &truth);
    }

    fn flush(&mut self) -> anyhow::Result<()> {
        host::progress("", self.orders, self.total);
        Ok(())
    }
}

/// The files of a result folder, each of which goes to the worker as it is written.
struct Download;

struct DownloadFile(String);

impl Folder for Download {
    type File = std::io::BufWriter<DownloadFile>;

    fn create(&self, name: &str) -> anyhow::Result<Self::File> {
        host::file(name, &[]);
        Ok(std::io::BufWriter::with_capacity(1 << 20, DownloadFile(name.to_owned())))
    }

    fn cannot_write(&self, name: &str) -> Message {
        msg!("cannot write {name}", "쓸 수 없습니다: {name}")
    }
}

impl Write for DownloadFile {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        host::file(&self.0, bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl Opened {
    fn options(&self, scheme: Scheme) -> Options {
        Options { stop_at_fault: false, ..Options::new(self.scenario.seed, scheme) }
    }

    /// With the cheap tag, which gives the same figures as Ed25519 in a fiftieth of the time.
    fn preview(&self, files: &PageFiles, lang: Lang) -> anyhow::Result<(Watched<'_>, Vec<AgentFault>)> {
        let watched = Watched::new(&self.scenario, lang, self.followed.clone());
        let mut counting = Counting { watched, orders: 0, total: self.scenario.orders() as u32 };
        let faults = simulate(&self.scenario, &self.options(Scheme::Tag), files, &mut counting)?;
        Ok((counting.watched, faults))
    }
}

impl MarketFile {
    /// Without the editor's strategies.
    pub fn config(&self, files: &PageFiles) -> anyhow::Result<Config> {
        let mut config = match &self.toml {
            None => Config::open_from(&files.location(), CLASS)?,
            Some(text) => {
                let most = limits::CONFIG_BYTES;
                ensure!(
                    text.len() as u64 <= most,
                    msg!("a config has at most {most} bytes", "설정은 {most}바이트까지입니다")
                );
                Config::new(Document::parse("config", "config.toml", text.clone(), files.location())?)
            }
        };
        for (key, value) in parse_changes(&self.changes)? {
            match key.strip_prefix(ADD).and_then(|added| added.split_once('.')) {
                Some((list, strategy)) => {
                    config.add(if list == "shops" { Role::Shop } else { Role::Buyer }, strategy, None)?;
                }
                None => config.set(&key, value)?,
            }
        }
        Ok(config)
    }

    /// The reader's own text, unless a control has changed it since.
    pub fn text(&self, config: &Config) -> anyhow::Result<String> {
        self.toml.clone().filter(|_| self.changes.is_empty()).map_or_else(|| config.to_toml(&[]), Ok)
    }

    fn open(&self, files: &PageFiles, lang: Lang) -> anyhow::Result<Opened> {
        let mut config = self.config(files)?;
        let mut followed = Vec::new();
        let mut added = String::new();
        for (role, file) in &self.joined {
            followed.push((*role, config.add(*role, file, None)?));
            added += &format!(" · + {file}");
        }
        let scenario = config.scenario()?;
        host::check_size(&scenario)?;
        let changes = Vec::from_iter(self.changes.iter().filter(|(key, _)| key != "seed").cloned());
        let stamp =
            page::stamp(&(page::run_source(&scenario.name, scenario.seed, lang) + &added + &stamp_of(&changes)));
        Ok(Opened { config, scenario, followed, stamp })
    }

    pub fn rehearse(&self, files: &PageFiles, lang: Lang) -> anyhow::Result<Rehearsal> {
        let opened = self.open(files, lang)?;
        let (watched, faults) = opened.preview(files, lang)?;
        let update = watched.page(&opened.stamp).update(&watched.digest.excerpt);
        Ok(Rehearsal {
            update,
            stamp: opened.stamp.clone(),
            faults: faults.iter().map(|fault| lang.show(fault)).collect(),
        })
    }

    pub fn charts(&self, files: &PageFiles, lang: Lang) -> anyhow::Result<Canvases> {
        let opened = self.open(files, lang)?;
        let (watched, _) = opened.preview(files, lang)?;
        Ok(canvases(&watched.page(&opened.stamp).charts_shown()))
    }

    pub fn compare(&self, pinned: &MarketFile, count: u64, files: &PageFiles, lang: Lang) -> anyhow::Result<Page> {
        let now = self.open(files, lang)?;
        let mut pinned = pinned.open(files, lang)?;
        pinned.scenario.seed = now.scenario.seed;
        let seeds = seeds(now.scenario.seed, count)?;
        let mut batch = host::batch(files);
        let comparison = Comparison {
            pinned: Figures::of(&pinned.config, &mut batch, seeds.clone())?,
            now: Figures::of(&now.config, &mut batch, seeds.clone())?,
            seeds: count,
        };
        let shares = |market: &Opened| {
            let (watched, _) = market.preview(files, lang)?;
            anyhow::Ok(ClassCharts::new(&watched.public_page("")).rise_and_fall())
        };
        let title = tr!(lang, "Beside the pinned market", "고정한 시장과 비교");
        let mut page = BatchPage::new(lang, title, &now.scenario.name, &seeds, &batch);
        comparison.fill(&mut page, [shares(&pinned)?, shares(&now)?]);
        page.add_to_stamps(&stamp_of(&self.changes));
        Ok(Page::of(page))
    }

    pub fn plan(&self, students: u16, minutes: u32, files: &PageFiles, lang: Lang) -> anyhow::Result<Value> {
        ensure!(
            (1..=MOST_STUDENTS).contains(&students) && (1..=MOST_MINUTES).contains(&minutes),
            msg!(
                "a plan has 1 to {MOST_STUDENTS} students, and 1 to {MOST_MINUTES} minutes",
                "학생은 1~{MOST_STUDENTS}명, 시간은 1~{MOST_MINUTES}분이어야 합니다"
            )
        );
        let config = self.config(files)?;
        host::check_size(&config.scenario()?)?;
        let mut batch = host::batch(files);
        let plan = Plan::search(config, students.into(), minutes, &mut batch, 1, None)?;
        let page = Page::of(plan_page::page(&plan, students.into(), &batch, lang));
        Ok(json!({"page": page, "toml": plan.config.to_toml(&[])?, "serve": plan.house_only()?.to_toml(&[])?}))
    }

    /// Plays it with Ed25519, as `run` does, and gives the ledger's head.
    pub fn folder(&self, files: &PageFiles, lang: Lang) -> anyhow::Result<String> {
        let opened = self.open(files, lang)?;
        let scenario = &opened.scenario;
        let options = opened.options(Scheme::Ed25519);
        let mut writer = RunWriter::new(scenario, false, &Download)?;
        let mut orders = 0;
        let write = |tick: Vec<Pending>| {
            orders += tick.iter().filter(|pending| matches!(pending.entry.event, Event::Order(_))).count() as u32;
            host::progress("Ed25519", orders, scenario.orders() as u32);
            writer.write(tick)
        };
        let mut recorder = Recorder::new(scenario, Watched::new(scenario, lang, opened.followed.clone()), write);
        let faults = simulate(scenario, &options, files, &mut recorder)?;
        let Recorded { watched, fingerprint, memory } = recorder.finish();
        let chain = writer.finish()?;

        let repeats = |fingerprint| faults.is_empty() && comes_out_the_same(scenario, &options, files, &fingerprint);
        let truth = Some((scenario, first_lines(&faults, Lang::En)));
        let record = record::of_run(&chain, &options, fingerprint.is_none_or(repeats), truth);
        let last_round = scenario.rounds.len() - 1;
        let mut others =
            watched.page(&opened.stamp).files(&watched.digest.excerpt, &first_lines(&faults, lang), last_round)?;
        others.insert(record::FILE_NAME.into(), json_file(&record));
        others.extend(memory.map(|memory| (MEMORY_FILE.into(), json_file(&memory))));
        others.iter().for_each(|(name, bytes)| host::file(name, bytes));
        Ok(chain.head)
    }
}
