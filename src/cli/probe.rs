use std::path::Path;

use anyhow::ensure;
use serde_json::json;

use super::flags::{Changes, Output, show_progress};
use super::{Finding, folders};
use crate::agents::buyers::ALL_KNOWING;
use crate::config::{Change, ENTRANT};
use crate::domain::{Role, Scheme};
use crate::lab::batch::{Batch, seeds};
use crate::lab::entrant::{Entrant, Finder, tell_apart};
use crate::lab::probe::{Answers, CASES_EACH, Case, market};
use crate::lang::{msg, tr};
use crate::remote::session::Harness;
use crate::remote::{Programs, side_by_side};

use crate::report::probe_page::ProbePage;
use crate::system::{disk, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// A buyer: a built-in name, a prompt file, a .py file or a student's folder
    /// ko: 구매자: 내장 전략의 이름, 프롬프트 파일, .py 파일, 또는 학생 폴더
    strategy: String,
    /// Another version to compare it with, on the same cases
    /// ko: 같은 사례에서 비교할 다른 버전
    #[arg(long, value_name = "OTHER")]
    against: Option<String>,
    /// How many cases of each of the nine kinds
    /// ko: 아홉 종류마다 낼 사례의 수
    #[arg(long, value_name = "N", default_value_t = CASES_EACH, value_parser = clap::value_parser!(u16).range(1..=1_000))]
    cases: u16,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    folders: folders::Flags,
}

fn answers<'a>(
    entrant: &Entrant,
    cases: &'a [Case],
    changes: &[Change],
    programs: &Programs,
) -> anyhow::Result<Answers<'a>> {
    ensure!(
        entrant.strategy != ALL_KNOWING,
        msg!("`{ALL_KNOWING}` reads no reviews", "`{ALL_KNOWING}` 전략은 후기를 읽지 않습니다")
    );
    let market = market(&disk::here(), entrant, changes)?;
    // The first case alone, so that a strategy that cannot play at all fails once and at once.
    let mut answers = vec![cases[0].play(&market, programs)?];
    let step = show_progress(&entrant.label, cases.len() as u64 - 1);
    let play = |case: &Case| {
        // Cases mostly wait, so each has a thread of its own. The usual pool may have none free to sign on.
        let own_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
        own_thread.install(|| case.play(&market, programs)).inspect(|_| step())
    };
    let played = side_by_side(cases[1..].iter().collect(), play);
    answers.extend(played.into_iter().collect::<anyhow::Result<Vec<_>>>()?);
    Ok(Answers { label: entrant.label.clone(), cases, answers })
}

pub fn run(Args { strategy, against, cases: each, changes, output, folders }: Args) -> anyhow::Result<Finding> {
    let lang = terminal::lang();
    let programs = Programs::new(folders.session()?);
    let session = &programs.session;
    let finder = Finder { location: &disk::here(), factory: &programs, only: Some(Role::Buyer) };
    let mut versions =
        [strategy].iter().chain(&against).map(|typed| finder.one(typed)).collect::<anyhow::Result<Vec<_>>>()?;
    tell_apart(&mut versions);
    let own_changes = changes.parsed()?;
    ensure!(
        own_changes.iter().all(|(key, _)| key.starts_with(&format!("buyers.{ENTRANT}."))),
        msg!(
            "the cases are fixed, so --set takes only keys of buyers.{ENTRANT}",
            "사례는 고정되어 있어 --set에는 buyers.{ENTRANT}의 키만 쓸 수 있습니다"
        )
    );
    let seeds = seeds(changes.seed.unwrap_or(1), 1)?;
    let cases = Case::all(seeds.start, each.into());
    let name = &versions[0].label;
    let out = output.open("probe", &format!("probe-{}", Path::new(name).file_stem().unwrap_or_default().display()))?;

    // A folder goes on to haggle and to review.
    let prompts = |entrant: &Entrant| if entrant.is_folder { 4 } else { u64::from(entrant.may_ask_a_model()) };
    session.expect_prompts(versions.iter().map(prompts).sum::<u64>() * cases.len() as u64);
    let own = answers(&versions[0], &cases, &own_changes, &programs)?;
    let why_meaningless = session.usage().why_meaningless();
    let other = versions.get(1).map(|other| answers(other, &cases, &[], &programs)).transpose()?;

    let mut batch = Batch::new(Scheme::Tag, &programs, &show_progress);

    let probe_page = ProbePage { lang, own: &own, other: other.as_ref() };
    let mut page = probe_page.empty_page(&seeds, &mut batch);
    page.add_to_stamps(&changes.stamp());
    page.findings.extend(why_meaningless.iter().map(|why| lang.show(format_args!("{name}: {why}."))));
    if session.harness_used() == Some(Harness::StandIn) {
        page.findings.push(tr!(
            lang,
            "A script answered in the model's place, so this says nothing about a prompt's wording. For that, use --harness live.",
            "모델 대신 스크립트가 답했으므로 프롬프트의 문구가 좋은지는 알 수 없습니다. 그것을 보려면 --harness live를 쓰세요."
        ));
    }
    probe_page.fill(&mut page);
    let mut summary = probe_page.summary();
    summary["seed"] = seeds.start.into();
    let settings = json!([each, Vec::from_iter(versions.iter().map(|entrant| &entrant.label)), session.settings()]);
    output.publish_batch(out, page, (&batch, session), summary, settings)?;
    Ok(Finding::Sound)
}
