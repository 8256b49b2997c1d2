//! The flags that `score`, `tournament` and `attack` share.

use std::time::Duration;

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use super::flags::{Changes, Runs};
use super::folders;
use crate::config::{CLASS, Change, Config, ENTRANT, fitting};
use crate::domain::Role;
use crate::lab::arena::{Arena, QUICK_ATTACK, SEEDS, TrialMarket};
use crate::lab::batch::{FEWEST_SEEDS, seeds};
use crate::lab::entrant::Entrant;
use crate::lang::msg;
use crate::remote::session::Session;

const QUICK_SEEDS: u64 = 8;
/// The orders for each buyer in a round, where prompts are paid for.
const PAID_ORDERS: u64 = 5;

/// Which strategies are tried, and where.
#[derive(clap::Args)]
pub struct Trial {
    /// The role to try, for a folder that has both
    /// ko: 두 역할이 다 있는 폴더에서 시험할 역할
    #[arg(long, ignore_case = true, value_parser = ["buyer", "shop"])]
    role: Option<String>,
    /// Play only this market, such as class or attack:milking, or a config file [default: the class and each attack]
    /// ko: 이 시장만 돌립니다. 예: class, attack:milking, 설정 파일 [기본값: 수업 시장과 모든 공격]
    #[arg(long, value_name = "CONFIG")]
    market: Vec<String>,
    /// Give a folder or a real model every attack and 10 seeds, in place of a quick first verdict
    /// ko: 폴더나 실제 모델을 빠른 첫 판정 대신 모든 공격과 시드 10개로 시험합니다
    #[arg(long)]
    thorough: bool,
    #[command(flatten)]
    pub playing: Playing,
}

/// How strategies are tried. `--set buyers.you.params.KEY=VALUE` reaches the strategy itself.
#[derive(clap::Args)]
pub struct Playing {
    #[command(flatten)]
    pub runs: Runs,
    #[command(flatten)]
    pub changes: Changes,

    /// With a folder on trial, a round's orders for each buyer [default: 8, 15 for a shop, or 5 with a real model]
    /// ko: 폴더를 시험할 때 라운드마다 구매자 하나가 받는 주문 수 [기본값: 8, 가게는 15, 실제 모델이면 5]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    folder_orders: Option<u64>,
    #[command(flatten)]
    pub folders: folders::Flags,
}

fn is_paid(entrants: &[Entrant], session: &Session) -> bool {
    session.has_real_model() && entrants.iter().any(Entrant::may_ask_a_model)
}

/// A folder, or a strategy whose prompts are paid for.
pub fn is_slow(entrant: &Entrant, session: &Session) -> bool {
    entrant.is_folder || is_paid(std::slice::from_ref(entrant), session)
}

impl Trial {
    pub fn role(&self) -> Option<Role> {
        self.role.as_ref().map(|role| if role.eq_ignore_ascii_case("shop") { Role::Shop } else { Role::Buyer })
    }

    fn is_quick(&self, entrants: &[Entrant], session: &Session) -> bool {
        !self.thorough && entrants.iter().any(|entrant| is_slow(entrant, session))
    }

    /// A folder among `entrants` makes it smaller, and smaller still if its prompts are paid for.
    pub fn arena(&self, entrants: &[Entrant], session: &Session) -> anyhow::Result<Arena> {
        let is_quick = self.is_quick(entrants, session);
        let mut markets = vec![CLASS.to_owned()];
        if !self.market.is_empty() {
            markets.clone_from(&self.market);
        } else if !is_quick {
            markets.extend(Arena::attack_names());
        } else if !is_paid(entrants, session) {
            markets.push(QUICK_ATTACK.to_owned());
        }
        let seeds = match (is_quick, is_paid(entrants, session)) {
            (false, _) => SEEDS,
            (true, false) => QUICK_SEEDS,
            (true, true) => FEWEST_SEEDS,
        };
        self.playing.arena(entrants, markets, seeds, session)
    }

    /// Says how long `--thorough` would take, from how long the quick trial of `entrants` took.
    pub fn offer_thorough(&self, arena: &Arena, entrants: &[Entrant], took: Duration, session: &Session) {
        let markets = if self.market.is_empty() { 1 + Arena::attack_names().len() } else { self.market.len() };
        let runs = markets as u64 * self.playing.runs.seeds.unwrap_or(SEEDS);
        let factor = runs as f64 / (arena.markets.len() as u64 * arena.seed_count()) as f64;
        if self.is_quick(entrants, session) && factor > 1.0 && !session.has_real_model() {
            let minutes = (took.as_secs_f64() * factor / 60.0).ceil();
            session.note(msg!(
                "this is a first verdict. A firmer one, with --thorough, takes about {minutes} min on this computer",
                "첫 판정입니다. --thorough로 더 확실한 판정을 받을 수 있고, 이 컴퓨터에서 {minutes}분쯤 걸립니다"
            ));
        }
    }

    /// What pages and charts are stamped with.
    pub fn stamp(&self) -> String {
        let named =
            |market: &String| format!(" · {}", std::path::Path::new(market).file_name().unwrap_or_default().display());
        self.market.iter().map(named).collect::<String>() + &self.playing.changes.stamp()
    }
}

impl Playing {
    pub fn arena(
        &self,
        entrants: &[Entrant],
        markets: Vec<String>,
        usual_seeds: u64,
        session: &Session,
    ) -> anyhow::Result<Arena> {
        let (own_changes, shared): (Vec<Change>, _) =
            self.changes.parsed()?.into_iter().partition(|(key, _)| key.split('.').nth(1) == Some(ENTRANT));
        for (key, _) in &own_changes {
            let takes_it =
                |entrant: &Entrant| !entrant.is_folder && key.starts_with(&format!("{}s.", entrant.role.name()));
            ensure!(
                entrants.iter().any(takes_it),
                msg!(
                    "--set {key}: no built-in or file on trial has that role",
                    "--set {key}: 시험하는 내장 전략이나 파일 가운데 그 역할이 없습니다"
                )
            );
        }
        ensure!(
            shared.iter().all(|(key, _)| key != "seed"),
            msg!(
                "--set seed: use --seed and --seeds to choose the seeds",
                "--set seed: 시드는 --seed와 --seeds로 정하세요"
            )
        );
        let arena = Arena {
            markets: open_markets(markets, &shared)?,
            seeds: seeds(self.changes.seed.unwrap_or(1), self.runs.seeds.unwrap_or(usual_seeds))?,
            own_changes,
            folder_roles: entrants
                .iter()
                .filter(|entrant| is_slow(entrant, session))
                .map(|entrant| entrant.role)
                .collect(),
            folder_orders: self.folder_orders.or(is_paid(entrants, session).then_some(PAID_ORDERS)),
        };
        note_fitting(&arena, entrants, session);
        Ok(arena)
    }
}

fn open_markets(sources: Vec<String>, changes: &[Change]) -> anyhow::Result<Vec<TrialMarket>> {
    let mut markets: Vec<TrialMarket> = Vec::new();
    for source in indexmap::IndexSet::<_>::from_iter(sources) {
        let mut config = Config::open(&source)?;
        config.change(changes).with_context(|| msg!("in the market `{source}`", "`{source}` 시장"))?;
        let mut market = TrialMarket::new(source, config);
        if markets.iter().any(|earlier| earlier.label == market.label) {
            market.label.clone_from(&market.source);
        }
        markets.push(market);
    }
    Ok(markets)
}

/// All that a trial's result depends on, less the strategies' code.
pub fn settings(arena: &Arena, entrants: &[Entrant]) -> Value {
    let markets = Vec::from_iter(arena.markets.iter().map(|market| &market.config.document().tree));
    let entrants = Vec::from_iter(entrants.iter().map(|entrant| (entrant.role, &entrant.label)));
    json!([markets, entrants, arena.folder_orders])
}

pub fn add_seeds(mut summary: Value, arena: &Arena) -> Value {
    summary["seed"] = arena.seeds.start.into();
    summary["seeds"] = arena.seed_count().into();
    summary["too_few_seeds"] = arena.has_too_few_seeds().into();
    summary
}

fn note_fitting(Arena { folder_roles, folder_orders, .. }: &Arena, entrants: &[Entrant], session: &Session) {
    for role in folder_roles {
        let orders = folder_orders.unwrap_or(fitting::usual_orders(*role));
        session.note(msg!(
            "a folder or a real model is slow, so every {role} was tried on about {orders} orders for each buyer in a round; \
             --folder-orders, --seeds and --market change the size",
            "폴더나 실제 모델은 느리므로 모든 {role} 전략을 라운드마다 구매자당 주문 약 {orders}건으로 시험했습니다. \
             --folder-orders, --seeds, --market으로 크기를 바꿀 수 있습니다"
        ));
    }
    if folder_roles.contains(&Role::Buyer) {
        session.note(fitting::WHY_OVERCHARGES);
    }
    if entrants.iter().any(|entrant| entrant.is_folder) {
        folders::note_why_unrepeatable(folder_roles.contains(&Role::Shop), session);
    }
}
