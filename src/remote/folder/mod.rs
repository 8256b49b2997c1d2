//! A student's folder, run as the course's kit would run it, but on a copy and with nothing to bill or to leak.

mod copy;
pub(super) mod environment;
mod interpreter;
mod loopback_proxy;
mod manifest;
mod process;

use std::fmt::Display;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use rand::RngExt;
use serde_json::{Map, Value};

use super::log::{Log, tail};
use super::model::{AgentModel, Asker, Patience, Relayed};
use super::session::{Notebook, Session};
use super::{patience, shell};
use crate::a2a::CARD_PATH;
use crate::a2a::http::{client_for, runtime};
use crate::domain::random::{Stream, stream};
use crate::domain::{Price, SecretKey};
use crate::haggle::{Fault, Played};
use crate::lang::{Message, msg};
use copy::WorkingCopy;
pub use copy::contents_digest;
use interpreter::Python;
use loopback_proxy::LoopbackProxy;
pub use loopback_proxy::{Request, Response};
pub use manifest::Manifest;
use process::Process;

/// The kit's own limits.
const CARD_SECONDS: f64 = 60.0;
const ORDER_SECONDS: f64 = 300.0;

/// The part that one copy of a folder plays.
pub struct Part<'a> {
    /// Its id also seeds Python's `random`.
    pub asker: Asker<'a>,
    /// Goes into `shop_key.pem` and `buyer_key.pem`. It must be an Ed25519 key.
    pub key: &'a SecretKey,
    /// The file for all that it prints.
    pub log: Option<PathBuf>,
}

/// A running copy of a folder. Dropping it removes the copy and tells the session what changed.
pub struct Folder {
    pub manifest: Manifest,
    python: Python,
    proxy: LoopbackProxy,
    log: Log,
    seeds: Stream,
    model: Relayed,
    notes: Notebook,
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
        let manifest = Manifest::read(path)?;
        let notes = session.notebook(path);
        let home = manifest::home(path);
        if let Ok(inside) = home.strip_prefix(path)
            && home != path
        {
            notes.add(msg!("its agent.json was found in {}", "agent.json을 {} 폴더에서 찾았습니다", inside.display()));
        }
        let mut copy = WorkingCopy::make(&home, part.key, session.settings(), &notes)?;
        let python = Python::find(&manifest, &copy, &notes)?;
        copy.adapt_scripts(|script| python.adapt(script))?;
        environment::make_folders(&copy)?;
        let model = AgentModel::new(session, &part.asker, shell::harness_command(manifest.commands()));
        Ok(Folder {
            manifest,
            python,
            proxy: LoopbackProxy::start(notes.clone())?,
            model: Relayed::new(model)?,
            log: Log::new(part.log),
            seeds: stream(0, "python", &part.asker.id),
            notes,
            copy,
        })
    }

    /// The folder's `MARKET_URL`, on loopback.
    pub fn market_url(&self) -> String {
        self.proxy.url()
    }

    /// Answers what the folder asks of [`Folder::market_url`] from now on. Until then, everything is a 404.
    pub fn host(&self, answer: impl Fn(Request) -> Response + Send + Sync + 'static) {
        self.proxy.host(Arc::new(answer));
    }

    /// Names the order that its next prompts are about.
    pub fn works_on(&self, order: &str) {
        self.model.model.works_on(order);
    }

    /// Adds to what the user is told about this folder.
    pub fn note(&self, text: impl Display) {
        self.notes.add(text);
    }

    /// Runs `seller.cmd` on a free port, and waits for its card.
    pub fn start_seller(&mut self) -> Played<Seller> {
        let port = TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr()).map_err(cannot_start)?.port();
        let process = self.spawn("seller", self.manifest.seller.clone(), &[("port", &port.to_string())])?;
        let url = format!("http://127.0.0.1:{port}");
        let started = Instant::now();
        let patience = patience(CARD_SECONDS);
        while !serves_card(&url) {
            if let Some(status) = process.status() {
                return Err(self.fault(
                    msg!(
                        "its seller ended ({status}) before it served a card",
                        "seller가 카드를 내놓기 전에 끝났습니다({status})"
                    ),
                    &process.output(),
                ));
            }
            if started.elapsed() > patience {
                let what = msg!(
                    "its seller served no card within {patience:?}; it must answer {CARD_PATH} on the port that {{port}} gives",
                    "seller가 {patience:?} 안에 카드를 내놓지 않았습니다. {{port}}로 받은 포트에서 {CARD_PATH}에 답해야 합니다"
                );
                return Err(self.fault(what, &process.output()));
            }
            thread::sleep(Duration::from_millis(20));
        }
        Ok(Seller { url, process })
    }

    /// Runs one buyer command to its end. A hang or a flood is a fault; how it exits is for the caller to judge.
    pub fn buy(&mut self, job: &Job, item: &str, budget: Price) -> Played<Finished> {
        let budget = budget.to_string();
        let item = ("item", item);
        let budget = ("budget", budget.as_str());
        let process = match job {
            Job::At { url } => self.spawn("buyer", self.manifest.buyer.clone(), &[("url", url), item, budget])?,
            Job::Among { shops, order } => {
                let shops = self.hand_over("shops.json", shops)?;
                let order = self.hand_over("order.json", order)?;
                let values = [("shops", shops.as_str()), ("order", order.as_str()), item, budget];
                self.spawn("market_buyer", self.manifest.market_buyer.clone(), &values)?
            }
        };
        let ended = process.wait(Patience::new(patience(ORDER_SECONDS), Some(&self.model.model)));
        let output = process.output();
        self.check_model()?;
        match ended {
            Ok(status) => Ok(Finished { status, output }),
            Err(what) => Err(self.fault(msg!("its buyer {what}", "buyer가 {what}"), &output)),
        }
    }

    /// Fails once a replay has met a prompt that was not recorded, or the real model could not be started.
    pub fn check_model(&self) -> Played<()> {
        self.model.model.check()
    }

    /// A fault that shows the end of `output`, and how to install a package that it misses.
    pub fn fault(&self, what: impl Display, output: &str) -> Box<Fault> {
        let what = match self.python.install_hint(output) {
            Some(hint) => msg!("{what}; {hint}", "{what}. {hint}"),
            None => Message::of(what),
        };
        let inside_copy = format!("{}{}", self.copy.folder().display(), std::path::MAIN_SEPARATOR);
        Box::new(Fault { what, detail: tail(&output.replace(&inside_copy, "")) })
    }

    fn hand_over(&self, name: &str, contents: &Value) -> Played<String> {
        let path = self.copy.market_dir().join(name);
        fs::create_dir_all(self.copy.market_dir())
            .and_then(|()| fs::write(&path, contents.to_string()))
            .map_err(cannot_start)?;
        Ok(path.to_string_lossy().into_owned())
    }

    fn spawn(&mut self, key: &str, template: Option<String>, values: &[(&str, &str)]) -> Played<Process> {
        let template = template.ok_or_else(|| {
            Fault::new(msg!("its agent.json has no `{key}.cmd`", "agent.json에 `{key}.cmd`가 없습니다"))
        })?;
        let line = shell::fill(&self.python.adapt(&template), values);
        let mut command = shell::command(&shell::without_variables(&line, environment::is_guarded));
        environment::confine(
            &mut command,
            &self.copy,
            (&self.proxy, &self.model),
            self.python.path(),
            self.python.user_base.as_deref(),
        );
        command.env(environment::SEED, self.seeds.random::<u32>().to_string());
        Process::spawn(command, self.log.clone()).map_err(cannot_start)
    }
}

fn serves_card(url: &str) -> bool {
    let Ok(client) = client_for(url) else { return false };
    runtime().block_on(async {
        let Ok(reply) = client.get(format!("{url}{CARD_PATH}")).timeout(Duration::from_secs(1)).send().await else {
            return false;
        };
        let is_served = reply.status() == 200;
        // Hanging up early would put a traceback in the seller's log.
        let _ = reply.bytes().await;
        is_served
    })
}

fn cannot_start(error: std::io::Error) -> Box<Fault> {
    Fault::new(msg!("could not be started: {error}", "실행하지 못했습니다: {error}"))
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
