use std::path::{Path, PathBuf};

use serde_json::json;

use super::flags::{Changes, Output, publish, with_report};
use super::{Finding, arms, folders};
use crate::config::{CLASS, Config, Scenario, set_flags};
use crate::domain::{Role, Scheme, quoted};
use crate::engine::Options;
use crate::lang::{Lang, msg, tr};
use crate::metrics::stats::stats;
use crate::output::handout::{self, Handouts};
use crate::output::run_folder::{Played, Run};
use crate::remote::session::Session;
use crate::report::tables::{self, Table};
use crate::results::watched::EntryName;
use crate::system::out_dir::OutDir;
use crate::system::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A config file, the name of an embedded one, or a study
    /// ko: 설정 파일, 내장 설정의 이름, 또는 연구
    #[arg(default_value = CLASS)]
    config: String,
    #[command(flatten)]
    cast: Additions,
    /// Write a folder to hand to students: neutral names, a fresh secret seed, and no hidden truth
    /// ko: 학생에게 나눠 줄 폴더를 만듭니다. 이름은 중립적이고, 시드는 비밀이며, 정답은 들어 있지 않습니다
    #[arg(long)]
    blind: bool,
    /// Play a blind run again from its secret seed, with the roles and the truth
    /// ko: 블라인드 실행을 비밀 시드로 다시 돌려 역할과 정답을 보여 줍니다
    #[arg(long, value_name = "SEED", conflicts_with = "blind")]
    unblind: Option<u64>,
    /// The hand-out that --unblind must match [default: any here, in results/ or beside --out]
    /// ko: --unblind의 결과와 맞춰 볼 배포본 [기본값: 현재 폴더, results/, --out 옆에 있는 것]
    #[arg(long, value_name = "DIR", requires = "unblind")]
    handout: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    folders: folders::Flags,
}

/// What the command line adds to a config or changes in it.
#[derive(clap::Args)]
pub struct Additions {
    /// Add a buyer: a built-in name, a .py file or a student's folder
    /// ko: 구매자를 더합니다: 내장 전략의 이름, .py 파일, 또는 학생 폴더
    #[arg(long, value_name = "STRATEGY")]
    buyer: Vec<String>,
    /// Add a shop
    /// ko: 가게를 더합니다
    #[arg(long, value_name = "STRATEGY")]
    shop: Vec<String>,
    /// For a study in place of a config: the arm to play
    /// ko: 설정 대신 연구를 주었을 때 돌릴 조건
    #[arg(long, value_name = "ARM")]
    arm: Option<String>,
    #[command(flatten)]
    pub changes: Changes,
}

impl Additions {
    fn agents(&self) -> impl Iterator<Item = (Role, &String)> {
        let shops = self.shop.iter().map(|strategy| (Role::Shop, strategy));
        shops.chain(self.buyer.iter().map(|strategy| (Role::Buyer, strategy)))
    }

    pub fn is_empty(&self) -> bool {
        self.agents().next().is_none() && self.changes.set.is_empty() && self.changes.seed.is_none()
    }

    pub fn config(&self, name_or_path: &str) -> anyhow::Result<Config> {
        let is_arm = self.arm.is_some() || arms::is_study(name_or_path);
        let mut config = if is_arm {
            arms::open(name_or_path, self.arm.as_deref(), &self.changes)?
        } else {
            Config::open(name_or_path)?
        };
        for (role, strategy) in self.agents() {
            config.add(role, strategy, None)?;
        }
        if !is_arm {
            self.changes.apply(&mut config)?;
        }
        Ok(config)
    }

    /// The same, at a size and with cheats that suit any students' folders in it.
    pub fn config_for_folders(&self, name_or_path: &str, session: &Session) -> anyhow::Result<Config> {
        let mut config = self.config(name_or_path)?;
        folders::suit(&mut config, &self.changes, session)?;
        Ok(config)
    }

    /// The entries that it added to `config`, which are the last of their lists.
    fn added(&self, config: &Config) -> Vec<EntryName> {
        let last = |role: Role, count: usize| {
            let entries = config.document().entries(&format!("{}s", role.name())).iter().rev().take(count).rev();
            entries.map(move |entry| (role, entry["name"].as_str().unwrap_or_default().to_owned()))
        };
        last(Role::Shop, self.shop.len()).chain(last(Role::Buyer, self.buyer.len())).collect()
    }

    /// What pages and charts are stamped with. A path's folders belong to one machine, and are left out.
    pub fn stamp(&self) -> String {
        let added = self.agents().map(|(role, strategy)| {
            format!(" · + {} {}", role.name(), Path::new(strategy).file_name().unwrap_or_default().display())
        });
        added.collect::<String>() + &self.changes.stamp()
    }

    /// The flags that ask for all this again, less the seed.
    fn flags(&self) -> String {
        let agents = self.agents().map(|(role, strategy)| format!(" --{} {}", role.name(), quoted(strategy)));
        let flags: String = self.arm.iter().map(|arm| format!(" --arm {}", quoted(arm))).chain(agents).collect();
        flags + &set_flags(&self.changes.set)
    }
}

/// One broken strategy does not cost a class its whole run.
pub fn options(scenario: &Scenario) -> Options {
    Options { stop_at_fault: false, ..Options::new(scenario.seed, Scheme::Ed25519) }
}

impl Args {
    fn folder(&self, name: &str) -> anyhow::Result<PathBuf> {
        let folder = if self.blind && self.output.out.is_none() {
            handout::unused(&self.output.path(&format!("{name}-blind")))?
        } else if self.unblind.is_some() {
            self.output.path(&format!("{name}-unblind"))
        } else {
            self.output.path(name)
        };
        handout::refuse_within(&folder)?;
        if self.blind {
            handout::refuse_used_key(&folder)?;
        }
        Ok(folder)
    }

    fn handouts(&self, folder: &Path) -> anyhow::Result<Option<Handouts>> {
        let places = [Path::new("."), Path::new("results"), folder.parent().unwrap_or(folder)];
        self.unblind.is_some().then(|| Handouts::find(self.handout.as_deref(), &places)).transpose()
    }

    fn answer_key(&self, played: &Played, seed: u64, folder: &Path, lang: Lang) -> String {
        let cheats =
            played.watched.digest.tally.shops.iter().zip(&played.watched.truth.roles).filter(|(_, role)| role.cheats);
        let rows = cheats.map(|(shop, role)| vec![shop.name.to_string(), role.label.clone()]);
        let cheats = Table::new(tr!(lang, "Shop|Role", "가게|역할"), rows).text();
        let config = quoted(&self.config);
        let handout = quoted(&folder.to_string_lossy());
        let command = format!("trustmarket run {config}{} --unblind {seed} --handout {handout}", self.cast.flags());
        let version = env!("CARGO_PKG_VERSION");
        tr!(
            lang,
            "For the instructor only. The secret seed is {seed}.\n{cheats}\nWith trustmarket {version}, this gives the whole truth:\n{command}\n",
            "강사만 보세요. 비밀 시드는 {seed}입니다.\n{cheats}\ntrustmarket {version}에서 아래 명령을 실행하면 정답이 모두 나옵니다.\n{command}\n"
        )
    }
}

pub fn run(args: Args) -> anyhow::Result<Finding> {
    let lang = terminal::lang();
    let session = args.folders.session()?;
    let config = args.cast.config_for_folders(&args.config, &session)?;
    let scenario = config.scenario()?;
    let folder = args.folder(&scenario.name)?;
    let handouts = args.handouts(&folder)?;
    // Keys and orders follow from the seed, so a seed that students could guess would give the roles away.
    let secret = if args.blind { Some(getrandom::u64()? >> 11) } else { args.unblind };
    if secret.is_some() && args.cast.changes.seed.is_some() {
        terminal::note(msg!(
            "a blind run has a secret seed, so --seed is not used",
            "블라인드 실행은 비밀 시드를 쓰므로 --seed는 쓰이지 않습니다"
        ));
    }
    let seed = secret.unwrap_or(scenario.seed);
    let options = Options { seed, blind: secret.is_some(), ..options(&scenario) };
    let followed = &args.cast.added(&config);
    let run = Run { scenario: &scenario, options, session: &session, lang, hides_truth: args.blind, followed };

    let out = OutDir::open(&folder, "run")?;
    let played = run.play(&out)?;
    handouts.iter().try_for_each(|handouts| handouts.check(&played.chain.head))?;
    if !played.is_reproducible && played.faults.is_empty() && !scenario.has_folders() && session.live().is_none() {
        session.note(folders::MAY_NOT_REPEAT);
    }
    let mut record = run.report(&played, &args.cast.stamp(), &out)?;
    let mut text = tables::summary(&played.watched.digest.tally, lang).text();
    if args.blind {
        let key = args.answer_key(&played, seed, &folder, lang);
        let path = handout::write_key(&folder, &key)?;
        text += &lang.show(msg!("\n\n{key}This is saved in {}", "\n\n{key}정답 파일: {}", path.display()));
        record["answer_key"] = json!(path.to_string_lossy());
    }
    // A hand-out's index must say nothing of its seed or its config.
    let settings =
        if args.blind { json!(played.chain.head) } else { json!([record["version"], seed, scenario.resolved]) };
    let report = publish(out, settings)?;

    record["seed"] = seed.into();
    record["report"] = json!(report.to_string_lossy());
    record["rounds"] = stats(&played.watched.digest.tally, 0)["rounds"].take();
    args.output.summarise(&record, with_report(&text, &report));
    folders::tell(&session);
    played.faults.iter().for_each(terminal::error);
    Ok(Finding::unless(!played.faults.is_empty()))
}
