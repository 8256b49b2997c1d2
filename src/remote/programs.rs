//! The factory that starts outside strategies as programs on this machine.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::bail;

use super::folder::Manifest;
use super::log::{self, Log};
use super::model::{AgentModel, Asker};
use super::pipe;
use super::session::Session;
use super::trading::Folders;
use crate::agents::Setup;
use crate::agents::buyers::Assembled;
use crate::config::{External, Scenario};
use crate::domain::Role;
use crate::engine::{BuyerSeat, Factory, OrderInFlight, OutsideShop, Outsiders, ShopSeat, Tick};
use crate::haggle::Buyer;
use crate::lang::msg;
use crate::market::{Effect, Entry, Market};
use crate::model::Model;
use crate::plugin::{Launch, PluginBuyer, PluginShop};

#[derive(Clone, Default)]
pub struct Programs {
    /// How folders are run and who answers prompts, and the notes on both.
    pub session: Session,
    /// The folder for what strategies print. With none, only the end is kept, for a fault's report.
    pub logs: Option<PathBuf>,
    pub state: StateFiles,
    saw_side_effects: Arc<AtomicBool>,
}

/// Where a plug-in keeps its state from one start to the next.
#[derive(Clone, Default)]
pub enum StateFiles {
    /// Every run starts afresh.
    #[default]
    None,
    /// For a single agent.
    At(PathBuf),
    /// A file for each agent.
    In(PathBuf),
}

impl Programs {
    pub fn new(session: Session) -> Self {
        Programs { session, ..Programs::default() }
    }

    /// For a run that only checks another, and leaves no notes.
    pub fn checking(&self) -> Self {
        Programs { session: self.session.without_notes(), ..self.clone() }
    }

    pub fn logging_to(self, folder: PathBuf) -> Self {
        Programs { logs: Some(folder), ..self }
    }

    pub fn keeping(self, state: StateFiles) -> Self {
        Programs { state, ..self }
    }

    /// Starts single plug-ins, and none of the folders that `scenario` may have.
    pub fn plugins<'a>(&'a self, scenario: &'a Scenario) -> Box<dyn Outsiders + 'a> {
        Box::new(Run { programs: self, scenario, folders: None })
    }
}

impl Factory for Programs {
    fn roles(&self, external: &External) -> anyhow::Result<Vec<Role>> {
        Ok(match external {
            External::Plugin(path) => {
                // What it asks while it loads is not worth paying for.
                let asker = Asker::alone("", path);
                let model = AgentModel::new(&Session::default(), &asker, None);
                vec![pipe::open(path, Log::default(), model, Arc::default())?.role()]
            }
            External::Folder(path) | External::Submissions(path, _) => Manifest::read(path)?.roles(),
        })
    }

    fn outsiders<'a>(&'a self, scenario: &'a Scenario, seed: u64) -> Box<dyn Outsiders + 'a> {
        let folders =
            scenario.has_folders().then(|| Folders::start(scenario, seed, &self.session, self.logs.as_deref()));
        Box::new(Run { programs: self, scenario, folders })
    }

    fn saw_side_effects(&self) -> bool {
        self.saw_side_effects.load(Relaxed)
    }

    fn has_real_model(&self) -> bool {
        self.session.has_real_model()
    }

    fn expect_prompts(&self, count: u64) {
        self.session.expect_prompts(count);
    }

    fn check(&self) -> anyhow::Result<()> {
        self.session.live().map_or(Ok(()), |live| live.check())
    }
}

struct Run<'a> {
    programs: &'a Programs,
    scenario: &'a Scenario,
    folders: Option<Folders<'a>>,
}

impl Run<'_> {
    fn model_of(&self, role: Role, strategy: &Path, setup: &Setup) -> AgentModel {
        let Programs { session, logs, .. } = self.programs;
        let asker = Asker::in_run(role, setup.name, strategy, (&self.scenario.name, setup.seed), logs.as_deref());
        AgentModel::new(session, &asker, None)
    }

    fn launch<'a>(&'a self, role: Role, path: &Path, setup: &Setup<'a>) -> anyhow::Result<Launch<'a>> {
        let Programs { logs, state, saw_side_effects, .. } = self.programs;
        let state_file = match state {
            StateFiles::None => None,
            StateFiles::At(file) => Some(file.clone()),
            StateFiles::In(folder) => Some(folder.join(log::file_name(role, setup.name, "state"))),
        };
        let log = Log::new(logs.as_ref().map(|logs| logs.join(log::file_name(role, setup.name, "log"))));
        let channel = pipe::open(path, log, self.model_of(role, path, setup), saw_side_effects.clone())?;
        let label = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Launch { channel, label, setup: *setup, scenario: self.scenario, state_file })
    }
}

fn not_one_strategy<T>(external: &External) -> anyhow::Result<T> {
    bail!(msg!("{} is no single strategy", "전략 하나가 아닙니다: {}", external.path().display()))
}

impl Outsiders for Run<'_> {
    fn shop(&mut self, external: &External, setup: &Setup) -> anyhow::Result<OutsideShop> {
        match (external, &mut self.folders) {
            (External::Plugin(path), _) => {
                let shop = PluginShop::start(self.launch(Role::Shop, path, setup)?)?;
                Ok(OutsideShop { shop: Box::new(shop), key: None })
            }
            (External::Folder(_), Some(folders)) => folders.seller(setup.name),
            _ => not_one_strategy(external),
        }
    }

    fn buyer(&mut self, external: &External, house: Assembled, setup: &Setup) -> anyhow::Result<Box<dyn Buyer>> {
        match (external, &mut self.folders) {
            (External::Plugin(path), _) => {
                Ok(Box::new(PluginBuyer::start(house, self.launch(Role::Buyer, path, setup)?)?))
            }
            // The folder shops by itself, so the house is never asked.
            (External::Folder(path), Some(folders)) => {
                folders.add_buyer(path, setup.name).map(|()| Box::new(house) as _)
            }
            _ => not_one_strategy(external),
        }
    }

    fn model(&mut self, role: Role, setup: &Setup) -> Box<dyn Model> {
        let prompt = setup.params.prompts.as_ref().map_or("", |prompts| &prompts.name);
        Box::new(self.model_of(role, Path::new(prompt), setup))
    }

    fn record(&mut self, market: &Market, entry: &Entry, effect: Effect) {
        if let Some(folders) = &self.folders {
            folders.pages.record(market, entry, effect);
        }
    }

    fn send_out(
        &mut self,
        market: &Market,
        tick: &Tick,
        (shops, buyers): (&mut [ShopSeat], &mut [BuyerSeat]),
        orders: &mut [OrderInFlight],
    ) {
        if let Some(folders) = &mut self.folders {
            folders.pages.list(market, tick.listed);
            folders.send_out(tick, shops, buyers, orders);
        }
    }
}
