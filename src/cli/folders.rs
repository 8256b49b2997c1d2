//! The flags for students' folders, and what the user is told about them.

use std::time::Instant;

use indicatif::{FormattedDuration, HumanDuration};

use super::flags::Changes;
use crate::config::{Config, DEFAULT_ORDERS, Length, Scenario, class_length, fitting};
use crate::domain::Role;
use crate::lang::{Message, Phrase, msg};
use crate::remote::session::{Harness, Session, Settings};
use crate::report::batch_page::BatchPage;
use crate::system::terminal;

/// A batch with a folder plays this many seeds, unless it is told otherwise.
pub const SEEDS: u64 = 3;

pub const MAY_NOT_REPEAT: Phrase = Phrase(
    "the same seed may not reproduce this result: a strategy depends on something other than its seed, or it starts \
     programs, uses the network or writes files",
    "같은 시드에서도 결과가 달라질 수 있습니다: 시드 밖의 것에 기대거나, 프로그램을 실행하거나, 네트워크나 파일을 쓰는 전략이 있습니다",
);

#[derive(clap::Args, Clone)]
pub struct Flags {
    #[command(flatten)]
    pub models: super::models::Flags,
    /// Start without the folder's memory: the files named, or those whose names suggest it
    /// ko: 폴더의 기억 파일 없이 시작합니다. 파일을 적지 않으면 이름으로 짐작합니다
    #[arg(long, help_heading = "Students' folders", value_name = "FILE,...", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    fresh_memory: Option<Vec<String>>,
}

impl Flags {
    pub fn session(&self) -> anyhow::Result<Session> {
        Session::new(Settings { fresh_memory: self.fresh_memory.clone(), ..self.models.settings() })
    }
}

/// Changes what the user left open in `config`, so that it suits the folders in it. Each change is noted.
pub fn suit(config: &mut Config, changes: &Changes, session: &Session) -> anyhow::Result<()> {
    let scenario = config.scenario()?;
    if scenario.has_folders() || (session.has_real_model() && scenario.may_ask_a_model()) {
        shorten(config, &scenario, changes, session)?;
    }
    if !scenario.has_folders() {
        return Ok(());
    }
    let cheats = fitting::visible_cheats(&scenario);
    if scenario.folders(Role::Buyer) > 0 && !cheats.is_empty() {
        config.set_all(cheats)?;
        session.note(fitting::WHY_OVERCHARGES);
    }
    note_why_unrepeatable(scenario.folders(Role::Shop) > 0, session);
    Ok(())
}

fn shorten(config: &mut Config, scenario: &Scenario, changes: &Changes, session: &Session) -> anyhow::Result<()> {
    // A replay must be as long as the live run was, and a live run is paid for by the prompt.
    let each = if session.has_real_model() { 5 } else { 20 };
    // A seller meets only its share of the orders.
    let each = if scenario.has_folders() && scenario.folders(Role::Buyer) == 0 { 2 * each } else { each };
    let orders = each * scenario.shoppers() as u64;
    for (number, round) in scenario.rounds.iter().enumerate() {
        let key = format!("rounds.{number}.orders");
        let is_usual = round.length == Length::Orders(DEFAULT_ORDERS) || Some(round.length) == class_length(number);
        let is_chosen = !is_usual || changes.set.iter().any(|(set, _)| *set == key);
        if !is_chosen && orders < scenario.orders_in(round) {
            config.set(&key, orders.into())?;
            session.note(msg!(
                "a folder or a real model is slow, so a round has {each} orders for each buyer; --set rounds.N.orders=TOTAL changes it",
                "폴더나 실제 모델은 느리므로 라운드마다 구매자당 주문을 {each}건으로 줄였습니다. --set rounds.N.orders=TOTAL로 바꿀 수 있습니다"
            ));
        }
    }
    Ok(())
}

pub fn note_why_unrepeatable(has_seller: bool, session: &Session) {
    let why = match session.settings().harness {
        Harness::Live => Phrase(
            "a real model answers differently each time; --harness replay repeats its answers",
            "실제 모델은 매번 다르게 답합니다. --harness replay를 쓰면 같은 답이 나옵니다",
        ),
        _ if has_seller => Phrase(
            "a folder's seller makes up its own task ids, and its programs can read the clock",
            "폴더의 판매자는 task id를 스스로 만들고, 그 프로그램은 시계를 읽을 수 있습니다",
        ),
        _ => Phrase(
            "a folder's programs can read the clock, and draw numbers that we do not seed",
            "폴더의 프로그램은 시계를 읽거나 시드와 무관한 난수를 쓸 수 있습니다",
        ),
    };
    session.note(msg!(
        "the same seed may not reproduce this result: {why}",
        "같은 시드에서도 결과가 달라질 수 있습니다: {why}"
    ));
}

pub fn tell(session: &Session) {
    session.notes().iter().for_each(terminal::note);
}

/// Puts the notes and the model's label on a finished batch's page, charts and summary.
pub fn disclose(session: &Session, page: &mut BatchPage, summary: &mut serde_json::Value) {
    let notes = session.notes();
    if notes.is_empty() {
        return;
    }
    session.describe(summary);
    let lang = page.lang;
    page.notes.extend(notes.iter().map(|note| lang.show(note)));
    if let Some(harness) = session.harness_used() {
        page.add_to_stamps(&lang.show(format_args!(" · {}", harness.label())));
    }
}

/// The time left for a whole class. A progress bar knows only of the folder at hand.
pub struct Countdown {
    started: Instant,
    done: usize,
    /// Those of them that an earlier command had played.
    skipped: usize,
    total: usize,
}

impl Countdown {
    pub fn new(total: usize) -> Self {
        Countdown { started: Instant::now(), done: 0, skipped: 0, total }
    }

    pub fn skip(&mut self, next: impl std::fmt::Display) {
        self.done += 1;
        self.skipped += 1;
        let Countdown { done, total, .. } = *self;
        terminal::warn(msg!(
            "{done} of {total}: {next} was played before the stop, and is not played again",
            "{done}/{total}: {next}. 멈추기 전에 돌린 결과를 그대로 씁니다"
        ));
    }

    pub fn announce(&mut self, next: impl std::fmt::Display) {
        let Countdown { started, done, skipped, total } = *self;
        let left = (done > skipped).then(|| started.elapsed().mul_f64((total - done) as f64 / (done - skipped) as f64));
        let left = match left {
            Some(left) => Message::new(
                format!(", about {} left in all", HumanDuration(left)),
                format!(", 남은 시간 약 {}", FormattedDuration(left)),
            ),
            None => Message::default(),
        };
        terminal::warn(msg!("{} of {total}: {next}{left}", "{}/{total}: {next}{left}", done + 1));
        self.done += 1;
    }
}
