//! The flags for students' folders, and what the user is told about them.

use std::path::PathBuf;

use super::flags::Changes;
use crate::config::{Config, Length, Scenario};
use crate::domain::Role;
use crate::remote::folder::{Harness, Session, Settings, fitting};
use crate::system::terminal;

/// A round of the class's own length, which nobody chose for a folder.
const USUAL_ORDERS: u64 = 2_500;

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

/// The scenario, changed where the user left it open so that it suits the folders in it. Each change is noted.
pub fn suited(mut config: Config, changes: &Changes, session: &Session) -> anyhow::Result<Scenario> {
    let scenario = config.scenario()?;
    if !scenario.has_folders() {
        return Ok(scenario);
    }
    shorten(&mut config, &scenario, changes, session)?;
    for (key, value) in fitting::visible_cheats(&scenario).into_iter().filter(|_| scenario.folders(Role::Buyer) > 0) {
        config.set(&key, value)?;
        session.note(fitting::WHY_OVERCHARGES);
    }
    note_why_unrepeatable(scenario.folders(Role::Shop) > 0, session);
    config.scenario()
}

fn shorten(config: &mut Config, scenario: &Scenario, changes: &Changes, session: &Session) -> anyhow::Result<()> {
    // A replay must be as long as the live run was, and a live run is paid for by the prompt.
    let each = if session.settings().harness == Harness::StandIn { 20 } else { 5 };
    // A seller meets only its share of the orders.
    let each = if scenario.folders(Role::Buyer) == 0 { 2 * each } else { each };
    let orders = each * scenario.shoppers() as u64;
    for (number, round) in scenario.rounds.iter().enumerate() {
        let key = format!("rounds.{number}.orders");
        let is_chosen = round.length != Length::Orders(USUAL_ORDERS) || changes.set.iter().any(|(set, _)| *set == key);
        if !is_chosen && orders < USUAL_ORDERS {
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
