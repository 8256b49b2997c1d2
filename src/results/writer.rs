//! Writes the ledger, the trades and the trace as the run goes, so that memory does not grow with them.

use std::io::Write;

use anyhow::Context;

use super::{csv, ledger_text};
use crate::config::Scenario;
use crate::domain::Text;
use crate::engine::Trade;
use crate::lang::Message;
use crate::market::{Chain, Effect, Entry, Event, Verdict};
use crate::report::trace::{self, Trace, cents};

const TRADES: &str = "trades.csv";
const TRADE_COLUMNS: &str = "result,round,ts,order,buyer,buyer_strategy,shop,shop_role,item,budget,reserve,ending,offers,\
agreed,billed,quality,surplus,profit,cheated,stars,verified,counted,review_shown";

/// An entry that is not yet written.
pub struct Pending {
    pub entry: Entry,
    pub effect: Effect,
    /// The trade, and the name of its shop.
    pub trade: Option<(Trade, Text)>,
    pub listed: Option<Vec<Text>>,
}

/// Where the files of a run go.
pub trait Folder: Sync {
    type File: Write;

    fn create(&self, name: &str) -> anyhow::Result<Self::File>;

    fn cannot_write(&self, name: &str) -> Message;
}

pub struct RunWriter<'a, F: Folder> {
    scenario: &'a Scenario,
    out: &'a F,
    chain: Chain,
    line: Vec<u8>,
    ledger: F::File,
    /// The trades and the trace, which a blind run leaves out.
    truth: Option<(csv::Writer<F::File>, F::File)>,
}

impl<'a, F: Folder> RunWriter<'a, F> {
    pub fn new(scenario: &'a Scenario, hides_truth: bool, out: &'a F) -> anyhow::Result<Self> {
        let open_truth =
            || anyhow::Ok((csv::start(out.create(TRADES)?, TRADE_COLUMNS.split(','))?, out.create(trace::FILE_NAME)?));
        let ledger = out.create(ledger_text::FILE_NAME)?;
        let truth = (!hides_truth).then(open_truth).transpose()?;
        Ok(RunWriter { scenario, out, chain: Chain::default(), line: Vec::new(), ledger, truth })
    }

    pub fn write(&mut self, tick: Vec<Pending>) -> anyhow::Result<()> {
        for pending in tick {
            self.line.clear();
            self.chain.seal(&pending.entry, &mut self.line);
            self.ledger.write_all(&self.line).with_context(|| self.out.cannot_write(ledger_text::FILE_NAME))?;
            self.write_truth(pending)?;
        }
        Ok(())
    }

    /// Gives the end of the ledger.
    pub fn finish(mut self) -> anyhow::Result<Chain> {
        self.ledger.flush().with_context(|| self.out.cannot_write(ledger_text::FILE_NAME))?;
        if let Some((trades, trace)) = &mut self.truth {
            trades.flush().with_context(|| self.out.cannot_write(TRADES))?;
            trace.flush().with_context(|| self.out.cannot_write(trace::FILE_NAME))?;
        }
        Ok(self.chain)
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
}
