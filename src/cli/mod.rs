//! The command line: flags to options, one file per command.

mod arms;
mod attack;
mod buy;
mod check;
mod explain;
mod fit;
mod flags;
mod folders;
mod language;
mod list;
mod models;
mod new;
mod plan;
mod probe;
mod report;
mod resume;
mod run;
mod score;
mod serve;
mod shop;
mod study;
mod sweep;
mod tournament;
mod trial;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::engine::is_fault;
use crate::lang::Lang;
use crate::market::audit::BadEntry;
use crate::results::record::WrongLedger;

use crate::system::{interrupt, terminal};

/// Rehearse a classroom agent market: seeded shops and buyers, real signatures, and charts of every round.
/// ko: 수업의 에이전트 시장을 미리 돌려 봅니다. 시드로 정해지는 가게와 구매자, 진짜 서명, 라운드별 차트를 갖췄습니다
#[derive(Parser)]
#[command(name = "trustmarket", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Use this many cores [default: all]. The outputs do not depend on it
    /// ko: 쓸 코어 수 [기본값: 전부]. 결과는 달라지지 않습니다
    #[arg(long, global = true, value_name = "N", value_parser = flags::threads, display_order = 100)]
    threads: Option<usize>,
    /// The language of messages, help, charts and reports: en or ko. TRUSTMARKET_LANG sets it too
    /// ko: 메시지, 도움말, 차트, 보고서의 언어: en 또는 ko. TRUSTMARKET_LANG으로도 정할 수 있습니다
    #[arg(long, global = true, value_parser = language::parse, display_order = 101)]
    lang: Option<Lang>,
}

#[derive(Subcommand)]
enum Command {
    /// Play one class, every round: charts, report and ledger
    /// ko: 한 수업의 모든 라운드를 돌려 차트, 보고서, 원장을 만듭니다
    Run(run::Args),
    /// Find how long each round must be for a class of your size to show the lessons
    /// ko: 우리 반 크기에서 교훈이 드러나려면 라운드마다 얼마나 걸리는지 찾습니다
    Plan(plan::Args),
    /// Make a config that plays like a past class
    /// ko: 지난 수업처럼 움직이는 설정을 만듭니다
    Fit(fit::Args),
    /// Audit a ledger: the chain, every signature and every verdict
    /// ko: 원장의 해시 사슬, 모든 서명, 모든 판정을 검사합니다
    Verify(verify::Args),
    /// Chart any ledger, a real class's too
    /// ko: 원장을 차트로 그립니다. 실제 수업의 원장도 됩니다
    Report(report::Args),
    /// Tell one order's story
    /// ko: 주문 하나에 무슨 일이 있었는지 보여 줍니다
    Explain(explain::Args),
    /// Show what can be named in a config
    /// ko: 설정에 쓸 수 있는 이름을 보여 줍니다
    List(list::Args),
    /// Write a working strategy, config, study or agent folder to edit
    /// ko: 고쳐 쓸 전략, 설정, 연구, 에이전트 폴더를 만듭니다
    New(new::Args),
    /// Try one buyer or shop against baselines, in class and under attack, and say what to change
    /// ko: 구매자나 가게 하나를 수업과 공격 상황에서 기준 전략과 비교하고, 고칠 점을 알려 줍니다
    Score(score::Args),
    /// Search for the market that hurts a buyer most
    /// ko: 구매자에게 가장 해로운 시장을 찾습니다
    Attack(attack::Args),
    /// Test how a buyer chooses, on about a hundred shop lists with a known right answer
    /// ko: 정답이 정해진 가게 목록 백여 개로 구매자가 어떻게 고르는지 시험합니다
    Probe(probe::Args),
    /// Rank many strategies at once
    /// ko: 여러 전략의 순위를 한 번에 매깁니다
    Tournament(tournament::Args),
    /// Play a grid of runs, and chart them with intervals
    /// ko: 설정값의 모든 조합을 돌려 신뢰구간과 함께 그립니다
    Sweep(sweep::Args),
    /// Plot the evidence for a discussion question, and judge its claims
    /// ko: 토론 질문의 근거를 그리고, 주장마다 판정합니다
    Study(study::Args),
    /// Run the class's market tests on a student's folder, offline
    /// ko: 학생 폴더에 수업의 시장 테스트를 오프라인으로 돌립니다
    Check(check::Args),
    /// Serve the market over HTTP, for the course's own kit
    /// ko: 수업 키트가 접속할 시장을 HTTP로 엽니다
    Serve(serve::Args),
    /// Serve a strategy as a class `seller`
    /// ko: 전략을 수업의 `seller`로 엽니다
    Shop(shop::Args),
    /// Play one order as a class `market_buyer` or `buyer`
    /// ko: 수업의 `market_buyer`나 `buyer`로 주문 하나를 처리합니다
    Buy(buy::Args),
    /// Print a completion script for a shell
    /// ko: 셸의 자동 완성 스크립트를 출력합니다
    Completions { shell: clap_complete::Shell },
}

/// Whether the thing that a command examined held up. An error means that it could not be examined.
#[derive(Clone, Copy, PartialEq)]
pub enum Finding {
    Sound,
    Failed,
}

impl Finding {
    fn unless(failed: bool) -> Self {
        if failed { Finding::Failed } else { Finding::Sound }
    }
}

impl Command {
    fn run(self) -> anyhow::Result<Finding> {
        match self {
            Command::Run(args) => run::run(args),
            Command::Plan(args) => plan::run(args),
            Command::Fit(args) => fit::run(args),
            Command::Verify(args) => verify::run(args),
            Command::Report(args) => report::run(args),
            Command::Explain(args) => explain::run(args),
            Command::List(args) => list::run(args),
            Command::New(args) => new::run(args),
            Command::Score(args) => score::run(args),
            Command::Attack(args) => attack::run(args),
            Command::Probe(args) => probe::run(args),
            Command::Tournament(args) => tournament::run(args),
            Command::Sweep(args) => sweep::run(args),
            Command::Study(args) => study::run(args),
            Command::Check(args) => check::run(args),
            Command::Serve(args) => serve::run(args),
            Command::Shop(args) => shop::run(args),
            Command::Buy(args) => buy::run(args),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                let mut command = language::in_language(Cli::command(), terminal::lang());
                clap_complete::generate(shell, &mut command, "trustmarket", &mut script);
                terminal::say(String::from_utf8(script)?);
                Ok(Finding::Sound)
            }
        }
    }
}

/// Whether the error is about the thing examined, and not about how it was asked for.
fn is_finding(error: &anyhow::Error) -> bool {
    error.is::<BadEntry>() || error.is::<WrongLedger>() || is_fault(error)
}

pub fn main() -> ExitCode {
    if let Some(status) = crate::remote::model::answer_as_model() {
        return status;
    }
    let cli: Cli = match language::parse_command_line() {
        Ok(cli) => cli,
        Err(status) => return status,
    };
    let run = || {
        crate::remote::chosen_timeout()?;
        interrupt::install()?;
        rayon::ThreadPoolBuilder::new().num_threads(cli.threads.unwrap_or(0)).stack_size(8 << 20).build_global()?;
        // On a pool thread, handing a tick's signatures to the pool needs no sleep and wake-up.
        rayon::scope(|_| cli.command.run())
    };
    match run() {
        Ok(Finding::Sound) => ExitCode::SUCCESS,
        Ok(Finding::Failed) => ExitCode::from(1),
        Err(error) => {
            terminal::error(&error);
            ExitCode::from(if is_finding(&error) { 1 } else { 2 })
        }
    }
}
