//! The flags that `score` and `tournament` share.

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use super::flags::{Changes, Runs};
use super::folders;
use crate::config::{CLASS, Change, Config, fitting};
use crate::domain::Role;
use crate::lab::arena::{Arena, ENTRANT};
use crate::lab::batch::seeds;
use crate::lab::entrant::Entrant;
use crate::lang::msg;
use crate::remote::folder::{Harness, Session};

/// Where and how strategies are tried. `--set buyers.you.params.KEY=VALUE` reaches the strategy itself.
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
    #[command(flatten)]
    pub runs: Runs,
    #[command(flatten)]
    pub changes: Changes,
    #[command(flatten)]
    pub folders: folders::Flags,
    /// With a folder on trial, a round's orders for each buyer [default: 12, or 5 with a real model]
    /// ko: 폴더를 시험할 때 라운드마다 구매자 하나가 받는 주문 수 [기본값: 12, 실제 모델이면 5]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    folder_orders: Option<u64>,
}

impl Trial {
    pub fn role(&self) -> Option<Role> {
        self.role.as_ref().map(|role| if role.eq_ignore_ascii_case("shop") { Role::Shop } else { Role::Buyer })
    }

    /// A folder among `entrants` makes it smaller, and smaller still if its prompts are paid for.
    pub fn arena(&self, entrants: &[Entrant], session: &Session) -> anyhow::Result<Arena> {
        let folder_roles: Vec<_> =
            entrants.iter().filter(|entrant| entrant.is_folder).map(|entrant| entrant.role).collect();
        let is_paid = !folder_roles.is_empty() && session.settings().harness != Harness::StandIn;
        let usual_seeds = if folder_roles.is_empty() { 10 } else { folders::SEEDS };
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
            markets: self.markets(is_paid, &shared)?,
            seeds: seeds(self.changes.seed.unwrap_or(1), self.runs.seeds.unwrap_or(usual_seeds))?,
            own_changes,
            folder_roles,
            folder_orders: self.folder_orders.unwrap_or(if is_paid { 5 } else { 12 }),
        };
        note_fitting(&arena, session);
        Ok(arena)
    }

    fn markets(&self, is_paid: bool, changes: &[Change]) -> anyhow::Result<Vec<(String, Config)>> {
        let usual = if is_paid { vec![CLASS.to_owned()] } else { Arena::market_names() };
        let open = |name: String| {
            let mut config = Config::open(&name)?;
            config.change(changes).with_context(|| msg!("in the market `{name}`", "`{name}` 시장"))?;
            Ok((name, config))
        };
        if self.market.is_empty() { usual } else { self.market.clone() }.into_iter().map(open).collect()
    }

    /// What pages and charts are stamped with.
    pub fn stamp(&self) -> String {
        let named =
            |market: &String| format!(" · {}", std::path::Path::new(market).file_name().unwrap_or_default().display());
        self.market.iter().map(named).collect::<String>() + &self.changes.stamp()
    }
}

/// All that a trial's result depends on, less the strategies' code.
pub fn settings(arena: &Arena, entrants: &[Entrant]) -> Value {
    let markets = Vec::from_iter(arena.markets.iter().map(|(_, config)| &config.document().tree));
    let entrants = Vec::from_iter(entrants.iter().map(|entrant| (entrant.role, entrant.label())));
    json!([markets, entrants, arena.folder_orders])
}

fn note_fitting(Arena { folder_roles, folder_orders, .. }: &Arena, session: &Session) {
    if folder_roles.is_empty() {
        return;
    }
    session.note(msg!(
        "a folder is slow, so every strategy was tried on about {folder_orders} orders for each buyer in a round; \
         --folder-orders, --seeds and --market change the size",
        "폴더는 느리므로 모든 전략을 라운드마다 구매자당 주문 약 {folder_orders}건으로 시험했습니다. \
         --folder-orders, --seeds, --market으로 크기를 바꿀 수 있습니다"
    ));
    if folder_roles.contains(&Role::Buyer) {
        session.note(fitting::WHY_OVERCHARGES);
    }
    folders::note_why_unrepeatable(folder_roles.contains(&Role::Shop), session);
}
