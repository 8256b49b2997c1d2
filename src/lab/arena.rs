//! Where a strategy is tried: in class, and under each attack. It always has the same name, so every strategy gets
//! the same orders. Everything else is disguised, so that only what a shop does can tell what it is.

use std::ops::Range;

use anyhow::ensure;

use super::batch::{Batch, FEWEST_SEEDS, Grid};
use super::entrant::Entrant;
use super::score::{Over, Scorecard, headline};
use super::score_probe::{Figures, ScoreProbe};
use crate::config::{ATTACK_PREFIX, CLASS, Change, Config, ENTRANT, Scenario, Shelf, fitting};
use crate::domain::Role;
use crate::lang::{Phrase, msg};

pub const SEEDS: u64 = 10;
/// A first verdict has the class and this attack. More seeds tell it more than more markets would.
pub const QUICK_ATTACK: &str = "attack:sybils";

/// The markets of one headline result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ground {
    InClass,
    UnderAttack,
    /// Any that the user named.
    Chosen,
}

impl Ground {
    pub const ALL: [Ground; 3] = [Ground::InClass, Ground::UnderAttack, Ground::Chosen];

    pub fn key(self) -> &'static str {
        match self {
            Ground::InClass => "in_class",
            Ground::UnderAttack => "under_attack",
            Ground::Chosen => "in_chosen_markets",
        }
    }

    pub fn label(self) -> Phrase {
        match self {
            Ground::InClass => Phrase("In class", "수업에서"),
            Ground::UnderAttack => Phrase("Under attack", "공격받을 때"),
            Ground::Chosen => Phrase("In your markets", "지정한 시장에서"),
        }
    }
}

#[derive(Clone)]
pub struct TrialMarket {
    /// As `run` takes it.
    pub source: String,
    /// Its name in tables.
    pub label: String,
    pub ground: Ground,
    pub config: Config,
}

impl TrialMarket {
    pub fn new(source: String, config: Config) -> Self {
        let ground = if source.eq_ignore_ascii_case(CLASS) {
            Ground::InClass
        } else if source.starts_with(ATTACK_PREFIX) {
            Ground::UnderAttack
        } else {
            Ground::Chosen
        };
        TrialMarket { source, label: config.name().to_owned(), ground, config }
    }
}

#[derive(Clone)]
pub struct Arena {
    pub markets: Vec<TrialMarket>,
    pub seeds: Range<u64>,
    /// What `--set` says of the entrant itself. Baselines keep their defaults.
    pub own_changes: Vec<Change>,
    /// The roles in which a student's folder or a real model is tried. All who play such a role meet the same lighter markets.
    pub folder_roles: Vec<Role>,
    /// How many orders a round then has for each buyer.
    pub folder_orders: Option<u64>,
}

/// Why a strategy is played.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    OnTrial,
    Baseline,
}

impl Arena {
    pub fn attack_names() -> Vec<String> {
        Shelf::Attacks.files().into_iter().map(|(name, _)| format!("{ATTACK_PREFIX}{name}")).collect()
    }

    pub fn grounds(&self) -> Vec<Ground> {
        Ground::ALL.into_iter().filter(|ground| self.markets.iter().any(|market| market.ground == *ground)).collect()
    }

    pub fn seed_count(&self) -> u64 {
        self.seeds.end - self.seeds.start
    }

    pub fn has_too_few_seeds(&self) -> bool {
        self.seed_count() < FEWEST_SEEDS
    }

    /// The same trial in only some of its markets.
    pub fn only(&self, markets: &[usize]) -> Arena {
        Arena { markets: markets.iter().map(|market| self.markets[*market].clone()).collect(), ..self.clone() }
    }

    /// What the trial changes in a market, for an entrant in `role`. A key that the config or the user has set stands.
    pub fn changes(&self, market: &TrialMarket, role: Role) -> anyhow::Result<Vec<Change>> {
        let has_folders = self.folder_roles.contains(&role);
        let wanted = [
            ("disguise", true),
            ("redraw", market.ground != Ground::Chosen),
            ("class_protocol", market.ground == Ground::InClass || (has_folders && role == Role::Buyer)),
        ];
        let is_open = |(key, is_wanted): &(&str, bool)| *is_wanted && market.config.document().tree[key].is_null();
        let mut changes: Vec<Change> =
            wanted.into_iter().filter(is_open).map(|(key, _)| (key.to_owned(), true.into())).collect();
        if has_folders {
            changes.extend(fitting::lighter(&market.config.scenario()?, role, self.folder_orders));
        }
        Ok(changes)
    }

    /// `market` with the entrant in it.
    pub fn config(&self, market: &TrialMarket, entrant: &Entrant, part: Part) -> anyhow::Result<Config> {
        let mut config = market.config.clone();
        let changes = self.changes(market, entrant.role)?;
        config.add(entrant.role, &entrant.strategy, Some(ENTRANT))?;
        config.set_all(changes)?;
        if part == Part::OnTrial && !entrant.is_folder {
            let own = self.own_changes.iter().filter(|(key, _)| key.starts_with(entrant.role.name()));
            config.set_all(own.cloned())?;
        }
        Ok(config)
    }

    pub fn scenarios(&self, entrant: &Entrant, part: Part) -> anyhow::Result<Vec<Scenario>> {
        self.markets.iter().map(|market| self.config(market, entrant, part)?.scenario()).collect()
    }

    /// About how many prompts the trials of `entrants` have.
    pub fn prompts(&self, entrants: &[Entrant]) -> anyhow::Result<u64> {
        let mut prompts = 0;
        for entrant in entrants {
            prompts += self.scenarios(entrant, Part::OnTrial)?.iter().map(Scenario::prompts).sum::<u64>();
        }
        Ok(prompts.saturating_mul(self.seed_count()))
    }

    pub fn play(&self, batch: &mut Batch, entrant: &Entrant, part: Part) -> anyhow::Result<Scorecard> {
        self.play_scenarios(batch, entrant, &self.scenarios(entrant, part)?)
    }

    pub fn play_baseline(&self, batch: &mut Batch, role: Role, name: &str) -> anyhow::Result<Scorecard> {
        self.play(batch, &Entrant::built_in(role, name), Part::Baseline)
    }

    pub fn card(&self, entrant: &Entrant, runs: Vec<Vec<Figures>>) -> Scorecard {
        Scorecard { entrant: entrant.clone(), grounds: self.markets.iter().map(|market| market.ground).collect(), runs }
    }

    /// `scenarios` are the markets', in their order.
    pub fn play_scenarios(
        &self,
        batch: &mut Batch,
        entrant: &Entrant,
        scenarios: &[Scenario],
    ) -> anyhow::Result<Scorecard> {
        let label = &entrant.label;
        let grid = Grid { label, cells: &Vec::from_iter(scenarios), seeds: self.seeds.clone() };
        let runs = batch.collect(&grid, |market| ScoreProbe::new(&scenarios[market], entrant.role))?;
        let card = self.card(entrant, runs);
        ensure!(
            card.estimate(headline(entrant.role), Over::All).estimate.is_some(),
            msg!(
                "{label} got no order in a round in which buyers choose, so there is nothing to score",
                "{label}: 구매자가 가게를 고르는 라운드에서 받은 주문이 없어 점수를 낼 수 없습니다"
            )
        );
        Ok(card)
    }
}
