//! The editor's strategies, played in Pyodide through the same protocol as on the command line.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use anyhow::Context;

use super::host;
use crate::agents::Setup;
use crate::agents::buyers::Assembled;
use crate::config::{External, Files, Location, Scenario};
use crate::domain::Role;
use crate::engine::{Factory, OutsideShop, Outsiders};
use crate::haggle::{Buyer, Fault, Played};
use crate::lang::{Message, msg};
use crate::model::StandIn;
use crate::plugin::{
    Begun, Channel, House, Launch, Link, PluginBuyer, PluginReply, PluginShop, house_line, model_line,
};

/// The only files that a job can reach.
#[derive(Clone)]
pub struct PageFiles {
    texts: Arc<BTreeMap<String, String>>,
    saw_side_effects: Arc<AtomicBool>,
}

impl PageFiles {
    pub fn new(files: BTreeMap<String, String>) -> Self {
        PageFiles { texts: Arc::new(files), saw_side_effects: Arc::default() }
    }

    pub fn location(&self) -> Location {
        Location { files: Arc::new(self.clone()), folder: PathBuf::new() }
    }

    fn get(&self, path: &Path) -> anyhow::Result<&String> {
        let name = path.to_string_lossy();
        self.texts.get(&*name).with_context(|| {
            msg!(
                "{name} is a file, which a browser cannot reach; use the command line",
                "브라우저에서는 파일을 읽을 수 없습니다. 명령줄을 쓰세요: {name}"
            )
        })
    }

    fn open(&self, external: &External) -> anyhow::Result<Channel> {
        static KEYS: AtomicU32 = AtomicU32::new(0);
        let key = KEYS.fetch_add(1, Relaxed);
        let greeting = host::open(key, &external.label(), self.get(external.path())?);
        let link = Pyodide { key, saw_side_effects: self.saw_side_effects.clone() };
        Ok(Channel::new(Box::new(link), &serde_json::from_str(&greeting)?)?)
    }
}

impl Files for PageFiles {
    fn is_file(&self, path: &Path) -> bool {
        self.get(path).is_ok()
    }

    fn read_text(&self, path: &Path, _most_bytes: u64) -> anyhow::Result<String> {
        self.get(path).cloned()
    }

    fn strategy(&self, path: &Path) -> Result<Option<External>, Message> {
        Ok(self.is_file(path).then(|| External::Plugin(path.to_owned())))
    }
}

impl Factory for PageFiles {
    fn roles(&self, external: &External) -> anyhow::Result<Vec<Role>> {
        Ok(vec![self.open(external)?.role()])
    }

    fn outsiders<'a>(&'a self, scenario: &'a Scenario, _seed: u64) -> Box<dyn Outsiders + 'a> {
        Box::new(Run { files: self, scenario })
    }

    fn saw_side_effects(&self) -> bool {
        self.saw_side_effects.load(Relaxed)
    }
}

struct Run<'a> {
    files: &'a PageFiles,
    scenario: &'a Scenario,
}

impl Run<'_> {
    fn launch<'a>(&'a self, external: &External, setup: &Setup<'a>) -> anyhow::Result<Launch<'a>> {
        let channel = self.files.open(external)?;
        Ok(Launch { channel, label: external.label(), setup: *setup, scenario: self.scenario, state_file: None })
    }
}

impl Outsiders for Run<'_> {
    fn shop(&mut self, external: &External, setup: &Setup) -> anyhow::Result<OutsideShop> {
        Ok(OutsideShop { shop: Box::new(PluginShop::start(self.launch(external, setup)?)?), key: None })
    }

    fn buyer(&mut self, external: &External, house: Assembled, setup: &Setup) -> anyhow::Result<Box<dyn Buyer>> {
        Ok(Box::new(PluginBuyer::start(house, self.launch(external, setup)?)?))
    }
}

struct Pyodide {
    key: u32,
    saw_side_effects: Arc<AtomicBool>,
}

fn read(line: &str) -> Played<PluginReply> {
    serde_json::from_str(line).map_err(|error| {
        Fault::new(msg!("its answer is not the protocol: {error}", "프로토콜에 맞지 않는 답을 했습니다: {error}"))
    })
}

impl Link for Pyodide {
    /// Python cannot be left in the middle of a call, so its questions are answered within it.
    fn send(&mut self, line: &[u8], house: House) -> Played<Begun> {
        let mut prompts = 0;
        let mut fault = None;
        let mut answer = |question: &str| match read(question)?.model {
            None => house_line(house),
            Some(prompt) => {
                prompts += 1;
                model_line(prompt.ask(&StandIn, ""), prompts - 1)
            }
        };
        let reply = host::call(self.key, &String::from_utf8_lossy(line), &mut |question| {
            // An empty line makes Python raise, which ends the call.
            answer(&question).map_err(|found| fault = Some(found)).unwrap_or_default()
        });
        let reply = fault.map_or_else(|| read(&reply)?.checked(), Err);
        self.saw_side_effects.fetch_or(reply.as_ref().is_ok_and(|reply| reply.side_effects), Relaxed);
        Ok(if prompts == 0 { Begun::Answered(reply) } else { Begun::HasWaited(reply) })
    }
}

impl Drop for Pyodide {
    fn drop(&mut self) {
        host::close(self.key);
    }
}
