//! What the worker does for the engine. `web/workbench/worker/worker.ts` provides these.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use anyhow::ensure;
use wasm_bindgen::prelude::*;

use crate::config::Scenario;
use crate::domain::Scheme;
use crate::engine::Factory;
use crate::lab::batch::Batch;
use crate::lang::msg;
use crate::report::numbers::count;

/// A browser has one core for this, and keeps a run's files in memory.
const MOST_ORDERS: u64 = 100_000;
const MOST_SHOPS: usize = 500;

#[wasm_bindgen(js_namespace = host)]
extern "C" {
    pub fn progress(label: &str, done: u32, total: u32);

    /// Adds a file to the job's reply.
    pub fn file(name: &str, bytes: &[u8]);

    /// Loads a strategy under a number, and gives its greeting.
    pub fn open(key: u32, name: &str, source: &str) -> String;

    /// Gives the strategy's answer to a line. `answer` takes its questions meanwhile.
    pub fn call(key: u32, line: &str, answer: &mut dyn FnMut(String) -> String) -> String;

    pub fn close(key: u32);
}

fn count_runs(label: &str, total: u64) -> Box<dyn Fn() + Sync> {
    let label = label.to_owned();
    let done = AtomicU32::new(0);
    progress(&label, 0, total as u32);
    Box::new(move || progress(&label, done.fetch_add(1, Relaxed) + 1, total as u32))
}

pub fn batch(factory: &dyn Factory) -> Batch<'_> {
    Batch::new(Scheme::Tag, factory, &count_runs)
}

pub fn check_size(scenario: &Scenario) -> anyhow::Result<()> {
    let shops: usize = scenario.shops.iter().map(|group| group.count).sum();
    let [orders, most] = [scenario.size(), MOST_ORDERS].map(count);
    ensure!(
        scenario.size() <= MOST_ORDERS && shops <= MOST_SHOPS,
        msg!(
            "This market has {orders} orders and {shops} shops, and a browser plays up to {most} and {MOST_SHOPS}. \
             Download the config, and use the command line: trustmarket run config.toml",
            "주문 {orders}건, 가게 {shops}곳인 시장입니다. 브라우저에서는 {most}건, {MOST_SHOPS}곳까지 돌립니다. \
             설정을 내려받아 명령줄에서 실행하세요: trustmarket run config.toml"
        )
    );
    Ok(())
}
