use std::path::Path;

use anyhow::Context;
use serde_json::{Map, Value};

use super::Finding;
use super::flags::{Changes, Output, Runs};
use crate::config::Shelf;
use crate::domain::limits;
use crate::lab::study::Study;
use crate::lab::study::criteria::Criteria;
use crate::report::study_page::{StudyPage, VERDICT_FILE};
use crate::report::tr;
use crate::system::out_dir::OutDir;
use crate::system::{read_text, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Study files, or the names of embedded ones [default: all of those]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    runs: Runs,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    output: Output,
}

fn earlier_verdict(folder: &Path) -> anyhow::Result<Option<Value>> {
    let path = folder.join(VERDICT_FILE);
    let damaged = || format!("{} is damaged, so the criteria cannot be compared; move it away", path.display());
    path.exists()
        .then(|| serde_json::from_str(&read_text(&path, 64 * limits::CONFIG_BYTES)?).with_context(damaged))
        .transpose()
}

pub fn run(Args { mut names, runs, changes, output }: Args) -> anyhow::Result<Finding> {
    if names.is_empty() {
        names = Shelf::Studies.files().into_iter().map(|(name, _)| name.to_owned()).collect();
    }
    let open = |name: &String| Study::open(name, changes.seed, runs.seeds, |config| changes.apply(config));
    let studies = names.iter().map(open).collect::<anyhow::Result<Vec<_>>>()?;
    let (mut verdicts, mut failed) = (Map::new(), false);
    for study in &studies {
        let (out, mut batch) = (OutDir::open(&output.path("studies").join(&study.name), "study")?, runs.batch());
        let (criteria, findings) =
            (Criteria::of(study, earlier_verdict(out.path())?.as_ref()), study.play(&mut batch)?);
        let (report, study_page) = (out.path().join("report.html"), StudyPage::new(&findings, &criteria, output.lang));
        let page = study_page.page(&batch);
        let mut verdict = study_page.write(&page, &batch, &changes.set, &out)?;
        verdict["report"] = report.to_string_lossy().into();
        verdicts.insert(study.name.clone(), verdict);
        out.publish()?;
        if !output.json {
            terminal::say(tr!(
                output.lang,
                "{}: {}\n\n{}\nOpen {}\n",
                "{}: {}\n\n{}\n보고서: {}\n",
                study.name,
                page.title,
                page.text(),
                report.display()
            ));
        }
        study_page.alarms().iter().for_each(|alarm| terminal::warn(format!("!!! {}: {alarm}\n", study.name)));
        failed |= !criteria.changes.is_empty() || !findings.is_clean();
    }
    if output.json {
        terminal::say_json(&verdicts.into());
    }
    Ok(Finding::unless(failed))
}
