use anyhow::bail;
use serde_json::json;

use super::Finding;
use super::flags::{Changes, Output, Runs};
use crate::config::{CLASS, Config, overridden};
use crate::lab::plan::{MOST_MINUTES, MOST_STUDENTS, Plan, USUAL_MINUTES};
use crate::lang::msg;
use crate::remote::Programs;

use crate::report::plan_page;
use crate::system::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A config file, such as one from `fit`, or the name of an embedded one
    /// ko: `fit`이 만든 것 같은 설정 파일, 또는 내장 설정의 이름
    #[arg(default_value = CLASS)]
    config: String,
    /// How many students there are, each with a shop and a buyer
    /// ko: 학생 수. 학생마다 가게와 구매자가 하나씩 있습니다
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=i64::from(MOST_STUDENTS)))]
    students: u16,
    /// The most minutes that the rounds may take together
    /// ko: 모든 라운드를 합쳐 쓸 수 있는 시간(분)
    #[arg(long, value_name = "M", default_value_t = USUAL_MINUTES, value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_MINUTES)))]
    minutes: u32,
    #[command(flatten)]
    runs: Runs,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    output: Output,
}

pub fn run(Args { config, students, minutes, runs, changes, output }: Args) -> anyhow::Result<Finding> {
    let lang = terminal::lang();
    let mut config = Config::open(&config)?;
    changes.apply(&mut config)?;
    let settings = json!([config.scenario()?.resolved, minutes]);
    let out = output.open("plan", "plan")?;

    let programs = Programs::default();
    let mut batch = runs.batch(&programs);
    let plan =
        Plan::search(config.clone(), students.into(), minutes, &mut batch, changes.seed.unwrap_or(1), runs.seeds)?;
    if let Some((key, value)) = overridden(&changes.parsed()?, &config, &[&plan.config]) {
        bail!(msg!(
            "--set {key}={value} would change nothing: the plan sets that for itself",
            "--set {key}={value}: 계획이 직접 정하는 값이라 달라지는 것이 없습니다"
        ));
    }

    out.write("config.toml", plan.config.to_toml(&[])?)?;
    out.write("serve.toml", plan.house_only()?.to_toml(&[])?)?;
    let mut page = plan_page::page(&plan, students.into(), &batch, lang);
    page.add_to_stamps(&changes.stamp());
    let mut summary = plan_page::summary(&plan);
    summary["students"] = students.into();
    output.publish_batch(out, page, (&batch, &programs.session), summary, settings)?;
    Ok(Finding::Sound)
}
