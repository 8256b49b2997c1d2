//! A student's folder, run as the course's kit would run it, but on a copy and with nothing to bill or to leak.

mod copy;
mod environment;
pub mod fitting;
mod harness;
mod manifest;
mod process;
mod recording;
mod script;
mod session;
mod stand_in;
mod switchboard;

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use rand::RngExt;
use serde_json::{Map, Value};

use copy::WorkingCopy;
pub use harness::answer_as_model;
pub use manifest::Manifest;
use process::{Log, Process};
use script::Python;
pub use session::{Harness, Note, Session, Settings, locked};
use switchboard::Switchboard;
pub use switchboard::{Request, Response};

use super::patience;
use crate::domain::random::{Stream, stream};
use crate::domain::{Price, SecretKey};
use crate::haggle::{Fault, Played};

/// The kit's own limits.
const CARD_SECONDS: f64 = 60.0;
const ORDER_SECONDS: f64 = 300.0;

/// The part that one copy of a folder plays.
pub struct Part<'a> {
    /// Tells this agent in this run from every other in a recording, and seeds Python's `random`.
    pub id: String,
    /// Goes into `shop_key.pem` and `buyer_key.pem`. It must be an Ed25519 key.
    pub key: &'a SecretKey,
    /// The file for all that it prints.
    pub log: Option<PathBuf>,
}

/// A running copy of a folder. Dropping it removes the copy and tells the session what changed.
pub struct Folder {
    pub manifest: Manifest,
    python: Python,
    switchboard: Switchboard,
    log: Arc<Log>,
    seeds: Stream,
    notes: session::Notebook,
    copy: WorkingCopy,
}

/// What one buyer command is to buy, and where.
pub enum Job<'a> {
    /// `buyer.cmd`, at the shop that the kit picked.
    At { url: &'a str },
    /// `market_buyer.cmd`, with the contents of `shops.json` and of the order's file.
    Among { shops: &'a Value, order: &'a Value },
}

/// A buyer command that ended by itself.
pub struct Finished {
    pub status: ExitStatus,
    /// Its stdout and stderr, merged.
    pub output: String,
}

/// A seller that has served its card. Dropping it ends the process and its children.
pub struct Seller {
    pub url: String,
    process: Process,
}

impl Folder {
    /// An error is a `Box<Fault>` if the folder is to blame.
    pub fn open(path: &Path, session: &Session, part: Part) -> anyhow::Result<Self> {
        let (manifest, notes, home) = (Manifest::read(path)?, session.notebook(path), manifest::home(path));
        if let Ok(inside) = home.strip_prefix(path)
            && home != path
        {
            notes.add(format!("its agent.json was found in {}", inside.display()));
        }
        let mut copy = WorkingCopy::make(&home, part.key, session.settings(), &notes)?;
        let python = Python::find(&manifest, &copy, &notes)?;
        copy.adapt_scripts(|script| python.adapt(script))?;
        environment::furnish(&copy)?;
        let model = harness::Model::new(session, &part.id, script::harness_command(&manifest), notes.clone());
        Ok(Folder {
            manifest,
            python,
            switchboard: Switchboard::start(model, notes.clone())?,
            log: Arc::new(Log::new(part.log)),
            seeds: stream(0, "python", &part.id),
            notes,
            copy,
        })
    }

    /// The folder's `MARKET_URL`, on loopback.
    pub fn market_url(&self) -> String {
        self.switchboard.url()
    }

    /// Answers what the folder asks of [`Folder::market_url`] from now on. Until then, everything is a 404.
    pub fn host(&self, answer: impl Fn(Request) -> Response + Send + Sync + 'static) {
        self.switchboard.host(Arc::new(answer));
    }

    /// Adds to what the user is told about this folder.
    pub fn note(&self, text: impl Into<String>) {
        self.notes.add(text);
    }

    /// Runs `seller.cmd` on a free port, and waits for its card.
    pub fn start_seller(&mut self) -> Played<Seller> {
        let port = TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr()).map_err(cannot_start)?.port();
        let process = self.spawn("seller", self.manifest.seller.clone(), &[("port", &port.to_string())])?;
        let (started, patience) = (Instant::now(), patience(CARD_SECONDS));
        while !switchboard::serves_card(port) {
            if let Some(status) = process.status() {
                return Err(
                    self.fault(format!("its seller ended ({status}) before it served a card"), &process.output())
                );
            }
            if started.elapsed() > patience {
                let what = format!(
                    "its seller served no card within {patience:?}; it must answer /.well-known/agent-card.json on \
                     the port that {{port}} gives"
                );
                return Err(self.fault(what, &process.output()));
            }
            thread::sleep(Duration::from_millis(20));
        }
        Ok(Seller { url: format!("http://127.0.0.1:{port}"), process })
    }

    /// Runs one buyer command to its end. A hang or a flood is a fault; how it exits is for the caller to judge.
    pub fn buy(&mut self, job: &Job, item: &str, budget: Price) -> Played<Finished> {
        let budget = budget.to_string();
        let (item, budget) = (("item", item), ("budget", budget.as_str()));
        let process = match job {
            Job::At { url } => self.spawn("buyer", self.manifest.buyer.clone(), &[("url", url), item, budget])?,
            Job::Among { shops, order } => {
                let (shops, order) = (self.hand_over("shops.json", shops)?, self.hand_over("order.json", order)?);
                let values = [("shops", shops.as_str()), ("order", order.as_str()), item, budget];
                self.spawn("market_buyer", self.manifest.market_buyer.clone(), &values)?
            }
        };
        let ended = process.wait(patience(ORDER_SECONDS));
        let output = process.output();
        self.check_model()?;
        match ended {
            Ok(status) => Ok(Finished { status, output }),
            Err(what) => Err(self.fault(format!("its buyer {what}"), &output)),
        }
    }

    /// Fails once a replay has met a prompt that was not recorded, or the real model could not be started.
    pub fn check_model(&self) -> Played<()> {
        self.switchboard.model().check()
    }

    /// A fault that shows the end of `output`, and how to install a package that it misses.
    pub fn fault(&self, what: impl Into<String>, output: &str) -> Box<Fault> {
        let what = self.python.install_hint(output).into_iter().fold(what.into(), |what, hint| what + "; " + &hint);
        let inside_copy = format!("{}{}", self.copy.folder().display(), std::path::MAIN_SEPARATOR);
        Box::new(Fault { what, detail: process::tail(&output.replace(&inside_copy, "")) })
    }

    fn hand_over(&self, name: &str, contents: &Value) -> Played<String> {
        let path = self.copy.market_dir().join(name);
        fs::create_dir_all(self.copy.market_dir())
            .and_then(|()| fs::write(&path, contents.to_string()))
            .map_err(cannot_start)?;
        Ok(path.to_string_lossy().into_owned())
    }

    fn spawn(&mut self, key: &str, template: Option<String>, values: &[(&str, &str)]) -> Played<Process> {
        let template = template.ok_or_else(|| Fault::new(format!("its agent.json has no `{key}.cmd`")))?;
        let line = script::fill(&self.python.adapt(&template), values);
        let mut command = script::shell(&script::without_unsafe_variables(&line));
        environment::confine(&mut command, self);
        command.env(environment::SEED, self.seeds.random::<u32>().to_string());
        Process::spawn(command, self.log.clone()).map_err(cannot_start)
    }
}

fn cannot_start(error: std::io::Error) -> Box<Fault> {
    Fault::new(format!("could not be started: {error}"))
}

impl Drop for Folder {
    fn drop(&mut self) {
        for file in self.copy.changes() {
            self.notes.changed(file);
        }
    }
}

impl Finished {
    /// The last line that is a JSON object.
    pub fn result_line(&self) -> Option<Map<String, Value>> {
        self.output.lines().rev().find_map(|line| serde_json::from_str(line.trim()).ok())
    }
}

impl Seller {
    /// The end of what it has printed.
    pub fn output(&self) -> String {
        self.process.output()
    }

    /// How it ended, if it has.
    pub fn status(&self) -> Option<ExitStatus> {
        self.process.status()
    }
}
