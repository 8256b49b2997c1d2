//! Which shops the charts name, and in which colours.

use foldhash::HashMap;
use indexmap::IndexSet;

use super::roles::{FEW, ShopRole, by_role};
use crate::metrics::Tally;
use crate::report::chart::{Colour, GREY, PALETTE};

/// Under Reveal, cheats are warm and the others cool.
const CHEATS: [Colour; 6] = [0xd55e00, 0xe69f00, 0xcc79a7, 0x8c2d04, 0xc2185b, 0xa07800];
const OTHERS: [Colour; 5] = [0x0072b2, 0x009e73, 0x56b4e9, 0x222222, 0x5e3c99];
const MOST_REVEALED: usize = 12;

#[derive(Clone, Default)]
pub struct Featured {
    pub(super) rows: Vec<usize>,
    /// Of every shop that was ever featured, so that none changes colour on a live page.
    colours: HashMap<usize, Colour>,
}

impl Featured {
    pub fn of(tally: &Tally) -> Self {
        let mut featured = Featured::default();
        featured.follow(tally);
        featured
    }

    /// Takes each round's leader first, then each round's second, and so on.
    pub fn follow(&mut self, tally: &Tally) {
        let mut by_rank = Vec::new();
        for round in tally.rounds.values() {
            let sellers = round.ranking().into_iter().filter(|row| round.counts(*row).deals > 0);
            by_rank.extend(sellers.take(PALETTE.len()).enumerate());
        }
        by_rank.sort_by_key(|(rank, _)| *rank);
        let rows = IndexSet::<usize>::from_iter(by_rank.into_iter().map(|(_, row)| row));
        self.rows = rows.into_iter().take(PALETTE.len()).collect();
        for row in &self.rows {
            let uses = |colour: &Colour| self.rows.iter().filter(|row| self.colours.get(row) == Some(colour)).count();
            let rarest = PALETTE.into_iter().min_by_key(uses).unwrap_or(GREY);
            self.colours.entry(*row).or_insert(rarest);
        }
    }

    /// The cheats, and the shops that are the only few of their kind.
    pub(super) fn by_role(roles: &[ShopRole]) -> Self {
        let mut featured = Featured::default();
        let mut cheats = CHEATS.into_iter().cycle();
        let mut others = OTHERS.into_iter().cycle();
        for (role, rows) in by_role(roles).into_iter().filter(|(role, rows)| role.cheats || rows.len() <= FEW) {
            let colour = if role.cheats { cheats.next() } else { others.next() }.unwrap_or(GREY);
            featured.colours.extend(rows.iter().map(|row| (*row, colour)));
            featured.rows.extend(rows.iter().take(FEW));
        }
        featured.rows.truncate(MOST_REVEALED);
        featured
    }

    pub(super) fn colour_of(&self, row: usize) -> Colour {
        if self.rows.contains(&row) { self.colours[&row] } else { GREY }
    }
}
