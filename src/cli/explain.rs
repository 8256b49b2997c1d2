use std::path::Path;

use super::Finding;
use super::run::{Additions, options};
use crate::config::Config;
use crate::ledger;
use crate::report::story::Story;
use crate::report::{Lang, run_folder};
use crate::system::out_dir::OutDir;
use crate::system::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A result folder or a ledger; or a config, which is then played again
    #[arg(value_name = "DIR")]
    source: String,
    /// An order's id, such as o-92276658
    order: String,
    #[command(flatten)]
    cast: Additions,
    #[arg(long, value_enum, ignore_case = true, default_value = "en")]
    lang: Lang,
    /// Print the story as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Args { source, order, cast, lang, json }: Args) -> anyhow::Result<Finding> {
    let path = Path::new(&source);
    let is_toml = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
    let is_config = is_toml || (!path.join(ledger::FILE_NAME).exists() && Config::open(&source).is_ok());
    let story = if !is_config && (path.exists() || source.contains(['/', '\\'])) {
        Story::read(path, &order)?
    } else {
        let (scenario, scratch) = (cast.config(&source)?.scenario()?, tempfile::tempdir()?);
        let out = OutDir::open(scratch.path(), "run")?;
        run_folder::write(&scenario, options(&scenario), false, lang, &out)?;
        out.publish()?;
        Story::read(scratch.path(), &order)?
    };
    if json {
        terminal::say_json(&story.json())
    } else {
        terminal::say(story.text(lang))
    }
    Ok(Finding::Sound)
}
