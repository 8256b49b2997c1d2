use std::path::PathBuf;

use anyhow::Context;
use serde_json::{Map, Value, json};

use super::flags::{Changes, Output, Runs, note_dropped, publish, with_report};
use super::{Finding, models};
use crate::config::Shelf;
use crate::lab::study::Study;
use crate::lab::study::criteria::Criteria;
use crate::lang::msg;
use crate::output::record::read_json;
use crate::remote::Programs;
use crate::report::study::{StudyPage, VERDICT_FILE};
use crate::system::out_dir::{OutDir, beside};
use crate::system::{disk, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Study files, or the names of embedded ones [default: all of those]
    /// ko: 연구 파일 또는 내장 연구의 이름 [기본값: 내장 연구 전부]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    runs: Runs,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    models: models::Flags,
}

/// A study as it was asked for, and without the `--set`s if there are any.
struct Asked<'a> {
    source: &'a str,
    study: Study,
    default: Option<Study>,
}

impl<'a> Asked<'a> {
    fn open(source: &'a str, args: &Args) -> anyhow::Result<Self> {
        let open = |seed, changes| Study::open(&disk::here(), source, seed, args.runs.seeds, changes);
        let study = open(args.changes.seed, args.changes.parsed()?)?;
        note_dropped(&study.base.dropped);
        let is_what_if = study.changes.iter().any(|(key, _)| key != "seed");
        let default = is_what_if.then(|| open(Some(study.seeds.start), Vec::new())).transpose()?;
        Ok(Asked { source, study, default })
    }

    /// A what-if never takes the place of the default's result.
    fn folder(&self, output: &Output) -> anyhow::Result<PathBuf> {
        let folder = output.path("studies").join(&self.study.name);
        let there = read_json(&folder.join(VERDICT_FILE)).unwrap_or_default();
        let holds_default = there.is_some_and(|verdict| verdict["set"].as_array().is_none_or(Vec::is_empty));
        if self.default.is_some() && holds_default { beside(&folder, "-what-if") } else { Ok(folder) }
    }
}

/// Gives its verdict, and whether its criteria and its controls held.
fn play(asked: &Asked, args: &Args) -> anyhow::Result<(Value, Finding)> {
    let study = &asked.study;
    let out = OutDir::open(&asked.folder(&args.output)?, "study")?;
    let earlier = read_json(&out.path().join(VERDICT_FILE)).with_context(|| {
        msg!(
            "the criteria cannot be compared; move the earlier verdict away",
            "판정 기준을 비교할 수 없습니다. 이전 판정 파일을 치우세요"
        )
    })?;
    let criteria = Criteria::of(&study.file, earlier.as_ref());
    let recording = study.file.recording.as_ref().map(|typed| study.base.document().location.join(typed));
    let programs = Programs::new(args.models.session_replaying(recording)?);
    let mut batch = args.runs.batch(&programs);
    let findings = study.play(&mut batch)?;

    let default = asked.default.as_ref().map(|default| default.play_once(&mut batch)).transpose()?;

    let study_page =
        StudyPage::new(&findings, &criteria, terminal::lang()).what_if(&args.changes.set, default.as_ref());
    let mut page = study_page.page(&batch, asked.source);
    page.add_to_stamps(&args.changes.stamp());
    page.notes.extend(programs.session.notes().iter().map(|note| terminal::lang().show(note)));
    let (files, mut verdict) = study_page.files(&page, &batch)?;
    out.write_all(files)?;
    let report = publish(out, json!([page.stamp, criteria.sha256, study.cells[0].scenario.resolved]))?;
    verdict["report"] = report.to_string_lossy().into();
    if !args.output.json {
        terminal::say(format_args!("{}\n", with_report(&study_page.text(&page), &report)));
    }
    study_page.alarms().iter().for_each(|alarm| terminal::warn(format!("!!! {}: {alarm}\n", study.name)));
    Ok((verdict, Finding::unless(!criteria.changes.is_empty() || !findings.is_clean())))
}

pub fn run(mut args: Args) -> anyhow::Result<Finding> {
    if args.names.is_empty() {
        args.names = Shelf::Studies.files().into_iter().map(|(name, _)| name.to_owned()).collect();
    }
    let studies = args.names.iter().map(|name| Asked::open(name, &args)).collect::<anyhow::Result<Vec<_>>>()?;
    let mut verdicts = Map::new();
    let mut has_failed = false;
    for asked in &studies {
        let (verdict, finding) = play(asked, &args)?;
        verdicts.insert(asked.study.name.clone(), verdict);
        has_failed |= finding == Finding::Failed;
    }
    if args.output.json {
        terminal::say_json(&verdicts.into());
    }
    Ok(Finding::unless(has_failed))
}
