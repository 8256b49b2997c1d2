//! An arm of a study, as a config to play.

use anyhow::ensure;

use super::flags::{Changes, note_dropped, show_progress};
use crate::config::{Config, Shelf};
use crate::domain::Scheme;
use crate::lab::batch::Batch;
use crate::lab::study::Study;
use crate::lang::msg;
use crate::remote::Programs;
use crate::system::{disk, terminal};

/// Whether `source` names a study, and no config.
pub fn is_study(source: &str) -> bool {
    let is_embedded_config = Shelf::Configs.files().iter().any(|(name, _)| name.eq_ignore_ascii_case(source));
    !is_embedded_config && Shelf::Studies.open(source, &disk::here()).is_ok_and(|file| file.tree["arms"].is_array())
}

/// As in the study, `changes` are made to its base, and the arm's own come on top. With no `arm`, it is the first
/// that a claim is about.
pub fn open(source: &str, arm: Option<&str>, changes: &Changes) -> anyhow::Result<Config> {
    ensure!(
        is_study(source),
        msg!("--arm needs a study, and `{source}` is none", "--arm은 연구에만 씁니다. 연구가 아닙니다: `{source}`")
    );
    let study = Study::open(&disk::here(), source, None, None, changes.parsed()?)?;
    note_dropped(&study.base.dropped);
    let number = match arm.or(study.file.claims.first().map(|claim| claim.arm.as_str())) {
        Some(name) => study.cell(name)?,
        None => 0,
    };
    let name = study.cell_name(&study.cells[number]);
    if arm.is_none() {
        let all = Vec::from_iter(study.cells.iter().map(|cell| study.cell_name(cell))).join(", ");
        terminal::note(msg!(
            "this plays the arm `{name}`. --arm chooses among: {all}",
            "`{name}` 조건을 돌립니다. --arm으로 고를 수 있는 조건: {all}"
        ));
    }
    let programs = Programs::default();
    let mut config = study.cell_as_played(&mut Batch::new(Scheme::Tag, &programs, &show_progress), number)?.config;
    let plain: String = name.chars().map(|c| if c.is_alphanumeric() || "@.".contains(c) { c } else { '-' }).collect();
    config.rename(&format!("{}-{plain}", study.name));
    config.set("seed", changes.seed.unwrap_or(study.seeds.start).into())?;
    Ok(config)
}
