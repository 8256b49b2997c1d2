//! The command line: flags to options, one file per command.

mod buy;
mod check;
mod explain;
mod flags;
mod folders;
mod list;
mod new;
mod report;
mod run;
mod score;
mod serve;
mod shop;
mod study;
mod sweep;
mod tournament;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::haggle::Fault;
use crate::market::audit::BadEntry;
use crate::sim::AgentFault;
use crate::system::{interrupt, terminal};

/// Rehearse a classroom agent market: seeded shops and buyers, real signatures, and charts of every round.
#[derive(Parser)]
#[command(name = "trustmarket", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Use this many cores [default: all]. The outputs do not depend on it
    #[arg(long, global = true, value_name = "N", value_parser = flags::threads)]
    threads: Option<usize>,
}

#[derive(Subcommand)]
enum Command {
    /// Play one class, every round: charts, report and ledger
    Run(run::Args),
    /// Audit a ledger: the chain, every signature and every verdict
    Verify(verify::Args),
    /// Chart any ledger, a real class's too
    Report(report::Args),
    /// Tell one order's story
    Explain(explain::Args),
    /// Show what can be named in a config
    List(list::Args),
    /// Write a working strategy, config, study or agent folder to edit
    New(new::Args),
    /// Try one buyer or shop against baselines, under each attack, on paired seeds
    Score(score::Args),
    /// Rank many strategies at once
    Tournament(tournament::Args),
    /// Play a grid of runs, and chart them with intervals
    Sweep(sweep::Args),
    /// Plot the evidence for a discussion question, and judge its claims
    Study(study::Args),
    /// Run the class's market tests on a student's folder, offline
    Check(check::Args),
    /// Serve the market over HTTP, for the course's own kit
    Serve(serve::Args),
    /// Serve a strategy as a class `seller`
    Shop(shop::Args),
    /// Play one order as a class `market_buyer` or `buyer`
    Buy(buy::Args),
    /// Print a completion script for a shell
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
            Command::Verify(args) => verify::run(args),
            Command::Report(args) => report::run(args),
            Command::Explain(args) => explain::run(args),
            Command::List(args) => list::run(args),
            Command::New(args) => new::run(args),
            Command::Score(args) => score::run(args),
            Command::Tournament(args) => tournament::run(args),
            Command::Sweep(args) => sweep::run(args),
            Command::Study(args) => study::run(args),
            Command::Check(args) => check::run(args),
            Command::Serve(args) => serve::run(args),
            Command::Shop(args) => shop::run(args),
            Command::Buy(args) => buy::run(args),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(
                    shell,
                    &mut <Cli as clap::CommandFactory>::command(),
                    "trustmarket",
                    &mut script,
                );
                terminal::say(String::from_utf8(script)?);
                Ok(Finding::Sound)
            }
        }
    }
}

/// Whether the error is about the thing examined, and not about how it was asked for.
fn is_finding(error: &anyhow::Error) -> bool {
    error.is::<BadEntry>() || error.is::<AgentFault>() || error.is::<Box<Fault>>()
}

pub fn main() -> ExitCode {
    if let Some(status) = crate::remote::folder::answer_as_model() {
        return status;
    }
    let cli = Cli::parse();
    let run = || {
        interrupt::install()?;
        rayon::ThreadPoolBuilder::new().num_threads(cli.threads.unwrap_or(0)).stack_size(8 << 20).build_global()?;
        // On a pool thread, handing a tick's signatures to the pool needs no sleep and wake-up.
        rayon::scope(|_| cli.command.run())
    };
    match run() {
        Ok(Finding::Sound) => ExitCode::SUCCESS,
        Ok(Finding::Failed) => ExitCode::from(1),
        Err(error) => {
            terminal::warn(format!("error: {error:#}"));
            ExitCode::from(if is_finding(&error) { 1 } else { 2 })
        }
    }
}
