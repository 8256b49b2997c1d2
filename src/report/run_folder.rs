//! Writes a result folder as the run goes, so that memory does not grow with the outputs.

use std::fs::File;
use std::io::{BufWriter, Write};

use anyhow::Context;
use indicatif::ProgressBar;
use serde_json::{Value, json};

use super::class_page::{ClassPage, ShopRole};
use super::numbers::{count, decimal};
use super::tables::Table;
use super::trace::{self, Trace, cents};
use super::{Lang, csv, page, tr};
use crate::config::{Memory, Scenario};
use crate::domain::{Role, Text};
use crate::haggle::Listing;
use crate::ledger;
use crate::market::{Chain, Effect, Entry, Event, Market, Verdict};
use crate::metrics::Tally;
use crate::sim::{self, AgentFault, Ending, Member, Observer, Options, Trade, Truth};
use crate::system::out_dir::OutDir;
use crate::system::terminal;

/// The version of the folder's layout, in `run.json`.
const FORMAT: u32 = 1;
const TRADES: &str = "trades.csv";
const TRADE_COLUMNS: &str = "result,round,ts,order,buyer,buyer_strategy,shop,shop_role,item,budget,reserve,ending,offers,\
agreed,billed,quality,surplus,profit,cheated,stars,verified,counted,review_shown";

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
    let mut recorder = Recorder::new(scenario, hides_truth, lang, out)?;
    let faults = sim::run(scenario, &Options { logs: (!hides_truth).then_some(&logs), ..options }, &mut recorder)?;
    recorder.finish()?;
    let Recorder { tally, roles, totals, chain, .. } = recorder;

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
        session.describe(&mut record);
        notes.extend(session.paragraphs());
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

struct Pending {
    entry: Entry,
    effect: Effect,
    /// The trade, and the name of its shop.
    trade: Option<(Trade, Text)>,
    listed: Option<Vec<Text>>,
}

struct Recorder<'a> {
    scenario: &'a Scenario,
    lang: Lang,
    out: &'a OutDir,
    tally: Tally,
    roles: Vec<ShopRole>,
    totals: Vec<Totals>,
    /// Entries wait here for the time beside the next tick's signatures.
    pending: Vec<Pending>,
    listed: Vec<Text>,
    list_is_news: bool,
    chain: Chain,
    memory: Option<Memory>,
    line: Vec<u8>,
    ledger: BufWriter<File>,
    /// The trades and the trace, which a blind run leaves out.
    truth: Option<(csv::Writer, BufWriter<File>)>,
    progress: ProgressBar,
}

impl<'a> Recorder<'a> {
    fn new(scenario: &'a Scenario, hides_truth: bool, lang: Lang, out: &'a OutDir) -> anyhow::Result<Self> {
        let open_truth =
            || anyhow::Ok((csv::create(out, TRADES, TRADE_COLUMNS.split(','))?, out.create(trace::FILE_NAME)?));
        Ok(Recorder {
            scenario,
            lang,
            out,
            tally: Tally::new(&scenario.items),
            roles: Vec::new(),
            totals: vec![Totals::default(); scenario.shops.len()],
            pending: Vec::new(),
            listed: Vec::new(),
            list_is_news: false,
            chain: Chain::default(),
            memory: None,
            line: Vec::new(),
            ledger: out.create(ledger::FILE_NAME)?,
            truth: (!hides_truth).then(open_truth).transpose()?,
            progress: terminal::progress(scenario.orders(), "orders"),
        })
    }

    fn role_of(&self, member: Member) -> ShopRole {
        let group = &self.scenario.shops[member.group];
        let lab = if member.skipped_lab { tr!(self.lang, ", never signs", ", 서명 못 함") } else { String::new() };
        ShopRole { label: format!("{}{lab}", group.strategy), cheats: group.source.cheats() }
    }

    fn write_truth(&mut self, Pending { entry, effect, trade, listed }: Pending) -> anyhow::Result<()> {
        let (Some((trades, trace)), Event::Result(verdict), Some((trade, shop))) =
            (&mut self.truth, entry.event, trade)
        else {
            return Ok(());
        };
        let Verdict { id, order, buyer, stars, verified, .. } = verdict;
        let buyer_strategy = trade.buyer_group.map_or("sybil", |group| &self.scenario.buyers[group].strategy);
        let shop_role = trade.shop_group.map_or("", |group| &self.scenario.shops[group].strategy);
        let names = [&buyer, buyer_strategy, &shop, shop_role, &self.scenario.items[trade.item].name].map(csv::text);
        let haggle = (
            order.is_some().then_some(trade.budget),
            trade.reserve,
            trade.ending,
            trade.haggle.offers.len(),
            trade.haggle.agreed(),
        );
        let goods = (trade.billed, trade.quality, cents(trade.surplus()), cents(trade.profit()), trade.cheated);
        let row = (
            (id, entry.round, entry.ts, &order),
            names,
            haggle,
            goods,
            (stars, verified, effect.counted, effect.review_accepted),
        );
        trades.serialize(row).with_context(|| self.out.cannot_write(TRADES))?;
        if let Some(order) = order {
            self.line.clear();
            serde_json::to_writer(&mut self.line, &Trace::new(order, listed, trade))?;
            self.line.push(b'\n');
            trace.write_all(&self.line).with_context(|| self.out.cannot_write(trace::FILE_NAME))?;
        }
        Ok(())
    }

    fn finish(&mut self) -> anyhow::Result<()> {
        self.ledger.flush().with_context(|| self.out.cannot_write(ledger::FILE_NAME))?;
        if let Some((trades, trace)) = &mut self.truth {
            trades.flush().with_context(|| self.out.cannot_write(TRADES))?;
            trace.flush().with_context(|| self.out.cannot_write(trace::FILE_NAME))?;
            self.memory.iter().try_for_each(|memory| self.out.write_json("memory.json", memory))?;
        }
        self.progress.finish_and_clear();
        Ok(())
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
        let mut batch = std::mem::take(&mut self.pending);
        self.progress.inc(batch.iter().filter(|pending| matches!(pending.entry.event, Event::Order(_))).count() as u64);
        for pending in batch.drain(..) {
            self.line.clear();
            self.chain.seal(&pending.entry, &mut self.line);
            self.ledger.write_all(&self.line).with_context(|| self.out.cannot_write(ledger::FILE_NAME))?;
            self.write_truth(pending)?;
        }
        self.pending = batch;
        Ok(())
    }
}
