use anyhow::Context;
use serde_json::{Map, Value, json};

use super::Finding;
use super::flags::{Changes, Output, Runs, publish, with_report};
use crate::config::Shelf;
use crate::lab::study::Study;
use crate::lab::study::criteria::Criteria;
use crate::lang::msg;
use crate::output::record::read_json;
use crate::remote::Programs;
use crate::report::study_page::{StudyPage, VERDICT_FILE};
use crate::system::out_dir::OutDir;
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
}

/// Gives its verdict, and whether its criteria and its controls held.
fn play(study: &Study, args: &Args) -> anyhow::Result<(Value, Finding)> {
    let out = OutDir::open(&args.output.path("studies").join(&study.name), "study")?;
    let earlier = read_json(&out.path().join(VERDICT_FILE)).with_context(|| {
        msg!(
            "the criteria cannot be compared; move the earlier verdict away",
            "판정 기준을 비교할 수 없습니다. 이전 판정 파일을 치우세요"
        )
    })?;
    let criteria = Criteria::of(&study.file, earlier.as_ref());
    let programs = Programs::default();
    let mut batch = args.runs.batch(&programs);
    let findings = study.play(&mut batch)?;

    let study_page = StudyPage::new(&findings, &criteria, terminal::lang());
    let mut page = study_page.page(&batch);
    page.add_to_stamps(&args.changes.stamp());
    let (files, mut verdict) = study_page.files(&page, &batch, &args.changes.set)?;
    out.write_all(files)?;
    let report = publish(out, json!([page.stamp, criteria.sha256, study.cells[0].scenario.resolved]))?;
    verdict["report"] = report.to_string_lossy().into();
    if !args.output.json {
        let text = format!("{}: {}\n\n{}", study.name, page.title, page.text());
        terminal::say(format_args!("{}\n", with_report(&text, &report)));
    }
    study_page.alarms().iter().for_each(|alarm| terminal::warn(format!("!!! {}: {alarm}\n", study.name)));
    Ok((verdict, Finding::unless(!criteria.changes.is_empty() || !findings.is_clean())))
}

pub fn run(mut args: Args) -> anyhow::Result<Finding> {
    if args.names.is_empty() {
        args.names = Shelf::Studies.files().into_iter().map(|(name, _)| name.to_owned()).collect();
    }
    let open =
        |name: &String| Study::open(&disk::here(), name, args.changes.seed, args.runs.seeds, args.changes.parsed()?);
    let studies = args.names.iter().map(open).collect::<anyhow::Result<Vec<_>>>()?;
    let mut verdicts = Map::new();
    let mut has_failed = false;
    for study in &studies {
        let (verdict, finding) = play(study, &args)?;
        verdicts.insert(study.name.clone(), verdict);
        has_failed |= finding == Finding::Failed;
    }
    if args.output.json {
        terminal::say_json(&verdicts.into());
    }
    Ok(Finding::unless(has_failed))
}
