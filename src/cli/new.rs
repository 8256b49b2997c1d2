use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;

use super::Finding;
use super::flags::quoted;
use crate::agent_kit::write_agent_folder;
use crate::config::Shelf;
use crate::system::terminal;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The file to write: NAME.py for a strategy, NAME.toml for a config
    name: PathBuf,
    /// Write a shop, and not a buyer
    #[arg(long, group = "kind")]
    shop: bool,
    /// Write a config
    #[arg(long, group = "kind")]
    config: bool,
    /// Write a study
    #[arg(long, group = "kind")]
    study: bool,
    /// Write a whole folder for class, with agent.json
    #[arg(long, group = "kind")]
    agent: bool,
}

pub fn run(Args { name, shop, config, study, agent }: Args) -> anyhow::Result<Finding> {
    let has_ending = |ending: &str| name.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending));
    if agent {
        write_agent_folder(&name)?;
        terminal::say(format!("Wrote {}. Next: trustmarket check {}", name.display(), quoted(&name.to_string_lossy())));
        return Ok(Finding::Sound);
    }
    let slide = Shelf::Configs.files().into_iter().find(|(name, _)| *name == "slide").context("no embedded config")?.1;
    let (ending, text, next) = match () {
        () if study => ("toml", include_str!("../../assets/templates/study.toml"), "study"),
        () if shop => ("py", include_str!("../../assets/templates/shop.py"), "score"),
        () if config || has_ending("toml") => ("toml", slide, "run"),
        () => ("py", include_str!("../../assets/templates/buyer.py"), "score"),
    };
    let path = if has_ending(ending) { name } else { name.with_added_extension(ending) };
    let cannot = || format!("cannot write a new file {}", path.display());
    path.parent().map(fs::create_dir_all).transpose().with_context(cannot)?;
    File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())).with_context(cannot)?;
    terminal::say(format!("Wrote {}. Next: trustmarket {next} {}", path.display(), quoted(&path.to_string_lossy())));
    Ok(Finding::Sound)
}
