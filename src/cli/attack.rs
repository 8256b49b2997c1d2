use std::path::Path;

use serde_json::json;

use super::Finding;
use super::flags::Output;
use super::trial::{Playing, add_seeds, is_slow, settings};
use crate::config::Config;
use crate::domain::Role;
use crate::lab::arena::{Arena, TrialMarket};
use crate::lab::attack::{Attack, PLAINEST};
use crate::lab::batch::FEWEST_SEEDS;
use crate::lab::entrant::Finder;
use crate::lang::{Lang, tr};
use crate::remote::Programs;
use crate::report::attack_page::AttackPage;
use crate::report::batch_page::BatchPage;
use crate::system::{disk, terminal};

/// The market that was found is set against the stock attacks on this many seeds.
const SEEDS: u64 = 20;

#[derive(clap::Args)]
pub struct Args {
    /// A buyer: a built-in name, a .py file or a student's folder
    /// ko: 구매자: 내장 전략의 이름, .py 파일, 또는 학생 폴더
    strategy: String,
    #[command(flatten)]
    playing: Playing,
    #[command(flatten)]
    output: Output,
}

/// The market that was found, as a config that says what it is.
fn config_file(attack: &Attack, page: &AttackPage) -> anyhow::Result<String> {
    let about =
        [("about", Lang::En), ("about_ko", Lang::Ko)].map(|(key, lang)| (key.into(), json!(page.sentence(lang))));
    attack.config().with(&about)?.to_toml(&[])
}

pub fn run(Args { strategy, playing, output }: Args) -> anyhow::Result<Finding> {
    let lang = terminal::lang();
    let programs = Programs::new(playing.folders.session()?);
    let entrants = [Finder { location: &disk::here(), factory: &programs, only: Some(Role::Buyer) }.one(&strategy)?];
    let [entrant] = &entrants;
    if let Some(live) = programs.session.live() {
        // A search goes on until it finds nothing worse.
        live.announce(None);
    }
    let seeds = if is_slow(entrant, &programs.session) { FEWEST_SEEDS } else { SEEDS };
    let stock = playing.arena(&entrants, Arena::attack_names(), seeds, &programs.session)?;
    let is_plainest = |market: &&TrialMarket| market.source == PLAINEST;
    let base: &Config = &stock.markets.iter().find(is_plainest).expect("it is a stock attack").config;
    let name = &entrant.label;
    let out =
        output.open("attack", &format!("attack-{}", Path::new(name).file_stem().unwrap_or_default().display()))?;

    let mut batch = playing.runs.batch(&programs);
    let attack = Attack::search(&stock, base, &mut batch, entrant)?;
    let attack_page = AttackPage::new(&attack, lang);
    let title = tr!(lang, "The weak spot of {name}", "{name}의 약점");
    let mut page = BatchPage::new(lang, title, &format!("attack {name}"), &stock.seeds, &batch);
    page.add_to_stamps(&playing.changes.stamp());
    attack_page.fill(&mut page);
    out.write("config.toml", config_file(&attack, &attack_page)?)?;
    let summary = add_seeds(attack_page.summary(), &stock);
    output.publish_batch(out, page, (&batch, &programs.session), summary, settings(&stock, &entrants))?;
    Ok(Finding::Sound)
}
