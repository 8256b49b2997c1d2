use serde_json::json;

use super::flags::{Changes, Output};
use super::{Finding, folders};
use crate::config::{CLASS, Config, Scenario};
use crate::domain::{Role, Scheme};
use crate::metrics::stats::stats;
use crate::remote::folder::Session;
use crate::report::run_folder::{self, Written};
use crate::report::tables::{self, Table};
use crate::report::tr;
use crate::sim::Options;
use crate::system::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A config file, or the name of an embedded one
    #[arg(default_value = CLASS)]
    config: String,
    #[command(flatten)]
    cast: Additions,
    /// Write a folder to hand to students: neutral names, a fresh secret seed, and no hidden truth
    #[arg(long)]
    blind: bool,
    /// Play a blind run again from its secret seed, with the roles and the truth
    #[arg(long, value_name = "SEED", conflicts_with = "blind")]
    unblind: Option<u64>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    folders: folders::Flags,
}

/// What the command line adds to a config or changes in it.
#[derive(clap::Args)]
pub struct Additions {
    /// Add a buyer: a built-in name, a .py file or a student's folder
    #[arg(long, value_name = "STRATEGY")]
    buyer: Vec<String>,
    /// Add a shop
    #[arg(long, value_name = "STRATEGY")]
    shop: Vec<String>,
    #[command(flatten)]
    changes: Changes,
}

impl Additions {
    pub fn config(&self, name_or_path: &str) -> anyhow::Result<Config> {
        let mut config = Config::open(name_or_path)?;
        let buyers = self.buyer.iter().map(|strategy| (Role::Buyer, strategy));
        for (role, strategy) in self.shop.iter().map(|strategy| (Role::Shop, strategy)).chain(buyers) {
            config.add(role, strategy, None)?;
        }
        self.changes.apply(&mut config)?;
        Ok(config)
    }

    /// The same, at a size and with cheats that suit any students' folders in it.
    pub fn config_for_folders(&self, name_or_path: &str, session: &Session) -> anyhow::Result<Config> {
        let mut config = self.config(name_or_path)?;
        folders::suit(&mut config, &self.changes, session)?;
        Ok(config)
    }
}

/// One broken strategy does not cost a class its whole run.
pub fn options(scenario: &Scenario) -> Options<'static> {
    Options { stop_at_fault: false, ..Options::new(scenario.seed, Scheme::Ed25519) }
}

pub fn run(Args { config, cast, blind, unblind, output, folders }: Args) -> anyhow::Result<Finding> {
    let session = folders.session()?;
    let scenario = cast.config_for_folders(&config, &session)?.scenario()?;
    // Keys and orders follow from the seed, so a seed that students could guess would give the roles away.
    let secret = if blind { Some(getrandom::u64()? >> 11) } else { unblind };
    let out = output.open(
        "run",
        &format!("{}{}", scenario.name, if blind { "-blind" } else { unblind.map_or("", |_| "-unblind") }),
    )?;
    let options = Options {
        seed: secret.unwrap_or(scenario.seed),
        blind: secret.is_some(),
        folders: Some(&session),
        ..options(&scenario)
    };
    let Written { tally, roles, faults, mut record } = run_folder::write(&scenario, options, blind, output.lang, &out)?;
    let (lang, report) = (output.lang, out.path().join("report.html"));
    out.publish()?;

    let mut text = tables::summary(&tally, lang).text();
    if blind {
        let key = tally
            .shops
            .iter()
            .zip(&roles)
            .filter(|(_, role)| role.cheats)
            .map(|(shop, role)| vec![shop.name.to_string(), role.label.clone()]);
        let (key, seed) = (Table::new(tr!(lang, "Shop|Role", "가게|역할"), key).text(), options.seed);
        text += &tr!(
            lang,
            "\n\nFor the instructor only. The secret seed is {seed}; --unblind {seed} in place of --blind gives the truth.\n{key}",
            "\n\n강사만 보십시오. 비밀 seed는 {seed}입니다. --blind 대신 --unblind {seed} 옵션을 주면 정답이 나옵니다.\n{key}"
        );
    }
    record["seed"] = options.seed.into();
    record["report"] = json!(report.to_string_lossy());
    record["rounds"] = stats(&tally, 0)["rounds"].take();
    output.summarise(&record, tr!(lang, "{text}\n\nOpen {}", "{text}\n\n보고서: {}", report.display()));
    folders::tell(&session);
    faults.iter().for_each(|fault| terminal::warn(format!("error: {fault}")));
    Ok(Finding::unless(!faults.is_empty()))
}
