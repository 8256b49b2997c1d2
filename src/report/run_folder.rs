//! Plays a scenario into a result folder.

use std::sync::mpsc::{SyncSender, sync_channel};

use anyhow::Context;
use serde_json::{Value, json};

use super::class_page::{ClassPage, ShopRole};
use super::numbers::{count, decimal};
use super::scribe::{Pending, Scribe};
use super::tables::Table;
use super::{Lang, page, tr};
use crate::config::{Memory, Scenario};
use crate::domain::{Role, Text};
use crate::haggle::Listing;
use crate::market::{Effect, Entry, Event, Market};
use crate::metrics::Tally;
use crate::sim::{self, AgentFault, Ending, Member, Observer, Options, Truth};
use crate::system::out_dir::OutDir;

/// The version of the folder's layout, in `run.json`.
const FORMAT: u32 = 1;
const TICKS_IN_FLIGHT: usize = 8;

/// What a run left in its folder.
pub struct Written {
    pub tally: Tally,
    pub roles: Vec<ShopRole>,
    pub faults: Vec<AgentFault>,
    /// The contents of `run.json`.
    pub record: Value,
}

/// Plays `scenario` into `out`. With `hides_truth`, no file holds the seed, the config, a role or anything hidden.
pub fn write(
    scenario: &Scenario,
    options: Options,
    hides_truth: bool,
    lang: Lang,
    out: &OutDir,
) -> anyhow::Result<Written> {
    let logs = out.staged("logs")?;
    let (scribe, (to_scribe, ticks)) = (Scribe::new(scenario, hides_truth, out)?, sync_channel(TICKS_IN_FLIGHT));
    // The scribe's own thread gets its work done in the moments when a core waits for the tick's last signature.
    let (played, chain) = std::thread::scope(|scope| {
        let writing = scope.spawn(move || scribe.write_all(ticks));
        let (tally, totals) = (Tally::new(&scenario.items), vec![Totals::default(); scenario.shops.len()]);
        let (roles, listed, list_is_news, memory, pending) = Default::default();
        let mut recorder =
            Recorder { scenario, lang, tally, roles, totals, listed, list_is_news, memory, pending, to_scribe };
        let faults = sim::run(scenario, &Options { logs: (!hides_truth).then_some(&logs), ..options }, &mut recorder);
        let Recorder { tally, roles, totals, memory, to_scribe, .. } = recorder;
        drop(to_scribe);
        (faults.map(|faults| (faults, tally, roles, totals, memory)), writing.join())
    });
    // A failed write stops the run, so it is the cause to report.
    let chain = chain.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    let (faults, tally, roles, totals, memory) = played?;
    memory.iter().filter(|_| !hides_truth).try_for_each(|memory| out.write_json("memory.json", memory))?;

    let mut record = json!({"format": FORMAT, "version": env!("CARGO_PKG_VERSION"), "head": chain.head, "entries": chain.seq, "signatures": options.scheme, "blind": hides_truth});
    let (mut source, mut notes) = (tr!(lang, "blind run", "블라인드 실행"), Vec::new());
    if !hides_truth {
        notes.extend(faults.iter().map(|fault| fault.to_string().lines().next().unwrap_or_default().to_owned()));
        (record["seed"], record["name"]) = (options.seed.into(), scenario.name.clone().into());
        (record["config"], record["faults"]) = (scenario.resolved.clone(), notes.clone().into());
        source = format!("{} · seed {}", scenario.name, options.seed);
    }
    record["reproducible"] = scenario.repeats_itself().into();
    if let Some(session) = options.folders.filter(|_| scenario.has_folders()) {
        // The notes name students' folders and say how the cheats cheat.
        if !hides_truth {
            session.describe(&mut record);
            notes.extend(session.paragraphs());
        }
        source.extend(session.harness_used().map(|harness| format!(" · {}", harness.label())));
    }
    out.write_json("run.json", &record)?;
    let (truth, shown_roles) =
        if hides_truth { (None, &[][..]) } else { (Some(truth_table(scenario, &totals, lang)), &roles[..]) };
    let page =
        ClassPage { tally: &tally, lang, stamp: &page::stamp(&source), roles: shown_roles, truth, notes: &notes };
    page.write(out, tally.rounds.keys().last().copied().unwrap_or_default())?;
    Ok(Written { tally, roles, faults, record })
}

/// The hidden truth about one `[[shops]]` entry, over all rounds.
#[derive(Clone, Default)]
struct Totals {
    sales: u64,
    cheats: u64,
    verified_cheats: u64,
    phantoms: u64,
    buyers_lost: f64,
    profit: f64,
}

fn truth_table(scenario: &Scenario, totals: &[Totals], lang: Lang) -> Table {
    let rows = scenario.shops.iter().zip(totals).filter(|(group, _)| group.count > 0).map(|(group, totals)| {
        let counts =
            [group.count as u64, totals.sales, totals.cheats, totals.verified_cheats, totals.phantoms].map(count);
        let money = [totals.buyers_lost, totals.profit].map(|amount| decimal(amount, 0));
        [group.name.to_string(), group.strategy.to_string()].into_iter().chain(counts).chain(money).collect()
    });
    let header = tr!(
        lang,
        "Entry|Role|Shops|Real sales|Cheats|Cheats that verified|Phantom receipts|Buyers lost|Profit",
        "항목|역할|가게 수|실제 판매|속인 거래|검증을 통과한 속임|가짜 영수증|구매자 손실|이익"
    );
    Table::new(header, rows)
}

struct Recorder<'a> {
    scenario: &'a Scenario,
    lang: Lang,
    tally: Tally,
    roles: Vec<ShopRole>,
    totals: Vec<Totals>,
    listed: Vec<Text>,
    list_is_news: bool,
    memory: Option<Memory>,
    /// This tick's entries.
    pending: Vec<Pending>,
    to_scribe: SyncSender<Vec<Pending>>,
}

impl Recorder<'_> {
    fn role_of(&self, member: Member) -> ShopRole {
        let group = &self.scenario.shops[member.group];
        let lab = if member.skipped_lab { tr!(self.lang, ", never signs", ", 서명 못 함") } else { String::new() };
        ShopRole { label: format!("{}{lab}", group.strategy), cheats: group.source.cheats() }
    }
}

impl Observer for Recorder<'_> {
    fn record(&mut self, market: &Market, entry: Entry, effect: Effect, truth: Truth) {
        self.tally.record(market, &entry, effect);
        let mut pending = Pending { entry, effect, trade: None, listed: None };
        match truth {
            Truth::Joined(member) if member.owner == Role::Shop && !member.is_sybil => {
                self.roles.push(self.role_of(member))
            }
            Truth::Trade(trade) => {
                if let Some(totals) = trade.shop_group.map(|group| &mut self.totals[group]) {
                    let verified = matches!(&pending.entry.event, Event::Result(verdict) if verdict.verified);
                    totals.sales += u64::from(trade.ending == Ending::Deal);
                    totals.phantoms += u64::from(trade.ending == Ending::Phantom);
                    totals.cheats += u64::from(trade.cheated);
                    totals.verified_cheats += u64::from(trade.cheated && verified);
                    totals.buyers_lost += trade.loss;
                    totals.profit += trade.profit();
                }
                if trade.buyer_group.is_some() && std::mem::take(&mut self.list_is_news) {
                    pending.listed = Some(self.listed.clone());
                }
                let shop = effect.shop.map(|shop| market.registry().shops()[shop.0].name.clone());
                pending.trade = Some((trade, shop.unwrap_or_default()));
            }
            _ => {}
        }
        self.pending.push(pending);
    }

    fn listed(&mut self, shops: &[Listing]) {
        if !shops.iter().map(|shop| shop.name).eq(&self.listed) {
            (self.listed, self.list_is_news) = (shops.iter().map(|shop| shop.name.clone()).collect(), true);
        }
    }

    fn remember(&mut self, memory: Memory) {
        self.memory = Some(memory);
    }

    fn flush(&mut self) -> anyhow::Result<()> {
        let fresh = Vec::with_capacity(self.pending.len());
        self.to_scribe.send(std::mem::replace(&mut self.pending, fresh)).ok().context("the files could not be written")
    }
}
