//! The flags for students' folders, and what the user is told about them.

use std::path::PathBuf;
use std::time::Instant;

use indicatif::HumanDuration;

use super::flags::Changes;
use crate::config::{Config, DEFAULT_ORDERS, Length, Scenario};
use crate::domain::Role;
use crate::remote::folder::{Harness, Session, Settings, fitting};
use crate::report::batch_page::BatchPage;
use crate::system::terminal;

/// A batch with a folder plays this many seeds, unless it is told otherwise.
pub const SEEDS: u64 = 3;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Students' folders")]
pub struct Flags {
    /// Who answers when a folder asks a language model
    #[arg(long, value_enum, ignore_case = true, default_value = "stand-in")]
    harness: Harness,
    /// The file that a live run adds its answers to, and a replay reads
    #[arg(long, value_name = "FILE", default_value = "results/recording.jsonl")]
    recording: PathBuf,
    /// Start without the folder's memory: the files named, or those whose names suggest it
    #[arg(long, value_name = "FILE,...", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    fresh_memory: Option<Vec<String>>,
}

impl Flags {
    pub fn session(&self) -> anyhow::Result<Session> {
        let Flags { harness, recording, fresh_memory } = self.clone();
        Session::new(Settings { harness, recording, fresh_memory })
    }
}

/// Changes what the user left open in `config`, so that it suits the folders in it. Each change is noted.
pub fn suit(config: &mut Config, changes: &Changes, session: &Session) -> anyhow::Result<()> {
    let scenario = config.scenario()?;
    if !scenario.has_folders() {
        return Ok(());
    }
    shorten(config, &scenario, changes, session)?;
    for (key, value) in fitting::visible_cheats(&scenario).into_iter().filter(|_| scenario.folders(Role::Buyer) > 0) {
        config.set(&key, value)?;
        session.note(fitting::WHY_OVERCHARGES);
    }
    note_why_unrepeatable(scenario.folders(Role::Shop) > 0, session);
    Ok(())
}

fn shorten(config: &mut Config, scenario: &Scenario, changes: &Changes, session: &Session) -> anyhow::Result<()> {
    // A replay must be as long as the live run was, and a live run is paid for by the prompt.
    let each = if session.settings().harness == Harness::StandIn { 20 } else { 5 };
    // A seller meets only its share of the orders.
    let each = if scenario.folders(Role::Buyer) == 0 { 2 * each } else { each };
    let orders = each * scenario.shoppers() as u64;
    for (number, round) in scenario.rounds.iter().enumerate() {
        let key = format!("rounds.{number}.orders");
        let is_chosen =
            round.length != Length::Orders(DEFAULT_ORDERS) || changes.set.iter().any(|(set, _)| *set == key);
        if !is_chosen && orders < DEFAULT_ORDERS {
            config.set(&key, orders.into())?;
            session.note(format!(
                "a folder is slow, so a round has {each} orders for each buyer; --set rounds.N.orders=TOTAL changes it"
            ));
        }
    }
    Ok(())
}

pub fn note_why_unrepeatable(has_seller: bool, session: &Session) {
    let why = match session.settings().harness {
        Harness::Live => "a real model answers differently each time; --harness replay repeats its answers",
        _ if has_seller => "a folder's seller makes up its own task ids, and its programs can read the clock",
        _ => "a folder's programs can read the clock, and draw numbers that we do not seed",
    };
    session.note(format!("the same seed may not reproduce this result: {why}"));
}

pub fn tell(session: &Session) {
    session.notes().iter().for_each(|note| terminal::warn(format!("note: {note}")));
}

/// Puts the notes and the model's label on a finished batch's page, charts and summary.
pub fn disclose(session: &Session, page: &mut BatchPage, summary: &mut serde_json::Value) {
    let notes = session.notes();
    if notes.is_empty() {
        return;
    }
    session.describe(summary);
    page.notes.extend(notes.iter().map(ToString::to_string));
    for stamp in page.charts.iter_mut().map(|chart| &mut chart.stamp).chain([&mut page.stamp]) {
        stamp.extend(session.harness_used().map(|harness| format!(" · {}", harness.label())));
    }
}

/// The time left for a whole class. A progress bar knows only of the folder at hand.
pub struct Countdown {
    started: Instant,
    done: usize,
    total: usize,
}

impl Countdown {
    pub fn new(total: usize) -> Self {
        Countdown { started: Instant::now(), done: 0, total }
    }

    pub fn announce(&mut self, next: &str) {
        let Countdown { started, done, total } = *self;
        let left = (done > 0).then(|| started.elapsed().mul_f64((total - done) as f64 / done as f64));
        let left = left.map(|left| format!(", about {} left in all", HumanDuration(left))).unwrap_or_default();
        terminal::warn(format!("{} of {total}: {next}{left}", done + 1));
        self.done += 1;
    }
}
