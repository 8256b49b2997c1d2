use std::path::Path;

use anyhow::ensure;

use super::run::{Additions, options};
use super::{Finding, arms, folders};
use crate::config::Config;
use crate::lang::msg;
use crate::ledger;
use crate::output::run_folder::Run;
use crate::output::story;
use crate::remote::session::Session;
use crate::report::story::Story;
use crate::system::out_dir::OutDir;
use crate::system::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A result folder or a ledger; or a config, which is then played again
    /// ko: 결과 폴더나 원장. 설정을 주면 그 설정을 다시 돌립니다
    #[arg(value_name = "DIR")]
    source: String,
    /// An order's id, such as o-92276658
    /// ko: 주문의 id. 예: o-92276658
    order: String,
    #[command(flatten)]
    cast: Additions,
    /// Print the story as JSON
    /// ko: 내용을 JSON으로 출력합니다
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    folders: folders::Flags,
}

fn play_again(config: &Config, order: &str, session: &Session) -> anyhow::Result<Story> {
    let scenario = config.scenario()?;
    let scratch = tempfile::tempdir()?;
    let out = OutDir::open(scratch.path(), "run")?;

    let run = Run {
        scenario: &scenario,
        options: options(&scenario),
        session,
        lang: terminal::lang(),
        hides_truth: false,
        followed: &[],
    };
    let played = run.play(&out)?;
    if !played.is_reproducible && played.faults.is_empty() {
        terminal::note(folders::MAY_NOT_REPEAT);
    }
    out.publish("")?;
    story::read(scratch.path(), order)
}

pub fn run(Args { source, order, cast, json, folders }: Args) -> anyhow::Result<Finding> {
    let path = Path::new(&source);
    let is_toml = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
    let is_config = is_toml
        || (!path.join(ledger::FILE_NAME).exists() && (Config::open(&source).is_ok() || arms::is_study(&source)));
    let story = if !is_config && (path.exists() || source.contains(['/', '\\'])) {
        ensure!(
            cast.is_empty(),
            msg!(
                "--seed, --set, --buyer and --shop change a config, and `{source}` has already been played",
                "--seed, --set, --buyer, --shop은 설정을 바꾸는 옵션입니다. 이미 돌린 결과에는 쓸 수 없습니다: {source}"
            )
        );
        story::read(path, &order)?
    } else {
        play_again(&cast.config(&source)?, &order, &folders.session()?)?
    };
    if json {
        terminal::say_json(&story.json());
    } else {
        terminal::say(story.text(terminal::lang()));
    }
    Ok(Finding::Sound)
}
