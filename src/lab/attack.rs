//! Searches for the market that hurts one buyer most, and tries that beside the stock attacks on other seeds.

use serde_json::json;

use super::arena::{Arena, Part, TrialMarket};
use super::batch::{Batch, FIRST_SEARCH_SEED, Grid, seeds};
use super::best_response::{Search, cheat_axes};
use super::entrant::Entrant;
use super::score::{Over, Scorecard};
use super::score_probe::{Figures, ScoreProbe};
use crate::agents::buyers::ALL_KNOWING;
use crate::agents::shops::SCHEMER;
use crate::config::{Change, Config, Scenario, ShopGroup, is_built_in};
use crate::domain::{Item, Role};
use crate::metrics::Measure;

/// The stock market that the search starts from. It has the shops and buyers of them all, and no helpers.
pub const PLAINEST: &str = "attack:overcharge";
/// The entry of its cheats.
const CHEATS: &str = "cheat";

/// The places of two markets in [`Attack::arena`]. The stock attacks come after them.
pub const FOUND: usize = 0;
pub const NO_CHEATS: usize = 1;

pub struct Attack {
    pub arena: Arena,
    pub settings: Vec<Change>,
    /// The cheats that were found, as they were played, and the catalog.
    pub cheats: ShopGroup,
    pub items: Vec<Item>,
    /// How many markets the search tried, and on which seeds it started.
    pub tried: usize,
    pub first_search_seed: u64,
    pub card: Scorecard,
    pub all_knowing: Scorecard,
}

fn market(label: &str, base: &Config, changes: &[Change]) -> anyhow::Result<TrialMarket> {
    Ok(TrialMarket { label: label.to_owned(), ..TrialMarket::new(label.to_owned(), base.with(changes)?) })
}

fn cheats_play(strategy: &str) -> Change {
    (format!("shops.{CHEATS}.strategy"), json!(strategy))
}

impl Attack {
    /// `stock` has the stock attacks, and `base` is [`PLAINEST`].
    pub fn search(stock: &Arena, base: &Config, batch: &mut Batch, entrant: &Entrant) -> anyhow::Result<Self> {
        let family = market("found", base, &[cheats_play(SCHEMER)])?;
        let with_entrant = stock.config(&family, entrant, Part::OnTrial)?;
        // A run of a strategy from outside takes as long as twenty of a built-in's.
        let (breadth, final_seeds) = match entrant {
            Entrant { is_folder: true, .. } => (12, 4),
            _ if is_built_in(Role::Buyer, &entrant.strategy) => (150, 30),
            _ => (42, 12),
        };
        let first_search_seed = FIRST_SEARCH_SEED.max(stock.seeds.end);
        let search = Search { axes: &cheat_axes(CHEATS), breadth, final_seeds: seeds(first_search_seed, final_seeds)? };
        let mut tried = 0;
        let settings = search.best(&mut |options, seeds| {
            tried += options.len();
            let scenarios = options.iter().map(|changes| with_entrant.with(changes)?.scenario());
            let scenarios: Vec<Scenario> = scenarios.collect::<anyhow::Result<_>>()?;
            let grid = Grid { label: &entrant.label, cells: &Vec::from_iter(&scenarios), seeds };
            let played = batch.collect(&grid, |cell| ScoreProbe::new(&scenarios[cell], Role::Buyer))?;
            let hurt = |run: &Figures| Some(-run.value(Role::Buyer, Measure::Surplus)?);
            Ok(played.iter().map(|runs| runs.iter().map(hurt).collect()).collect())
        })?;

        let mut arena = stock.clone();
        let found = market("found", &family.config, &settings)?;
        arena.markets.splice(0..0, [found, market("no-cheats", base, &[cheats_play("honest")])?]);
        let card = arena.play(batch, entrant, Part::OnTrial)?;
        let all_knowing = arena.play_baseline(batch, Role::Buyer, ALL_KNOWING)?;
        let Scenario { shops, items, .. } = with_entrant.with(&settings)?.scenario()?;
        let cheats =
            shops.into_iter().find(|group| group.name == CHEATS).expect("the search has set this entry's keys");
        Ok(Attack { arena, settings, cheats, items, tried, first_search_seed, card, all_knowing })
    }

    /// The stock attacks' places, the one that hurts most first.
    pub fn stock(&self) -> Vec<usize> {
        let mut stock: Vec<usize> = (NO_CHEATS + 1..self.arena.markets.len()).collect();
        stock.sort_by(|a, b| self.card.score(Over::Market(*a)).total_cmp(&self.card.score(Over::Market(*b))));
        stock
    }

    /// The market that was found, without the buyer on trial.
    pub fn config(&self) -> &Config {
        &self.arena.markets[FOUND].config
    }
}
