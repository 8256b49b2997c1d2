//! Each WATCH answer of the default class, against the hidden truth.

use std::collections::{BTreeMap, BTreeSet};

use trustmarket::config::{Config, Scenario};
use trustmarket::domain::Scheme;
use trustmarket::engine::{Ending, Member};
use trustmarket::market::{Effect, Entry, Event, Market};
use trustmarket::metrics::watch::{Fall, Watch};
use trustmarket::metrics::{Prices, Tally};
use trustmarket::sim::{self, Observer, Options, Truth};

/// What really happened at one shop in one round.
#[derive(Clone, Copy, Default)]
struct Real {
    sales: u64,
    unsigned_sales: u64,
    phantoms: u64,
}

#[derive(Default)]
struct Known {
    tally: Tally,
    /// By row.
    members: Vec<Member>,
    real: BTreeMap<(usize, usize), Real>,
    /// By round and item.
    paid: BTreeMap<(usize, usize), Prices>,
    counted_deals: u64,
    /// The counted deals when each row joined, and before its first paid sale.
    joined_at: Vec<u64>,
    first_sale_at: BTreeMap<usize, u64>,
}

impl Observer for Known {
    fn record(&mut self, market: &Market, entry: Entry, effect: Effect, truth: Truth) {
        self.tally.record(market, &entry, effect);
        match (truth, &entry.event, effect.shop) {
            (Truth::Joined(member), ..) if member.shop().is_some() => {
                self.members.push(member);
                self.joined_at.push(self.counted_deals);
            }
            (Truth::Trade(trade), Event::Result(_), Some(shop)) => {
                let real = self.real.entry((entry.round, shop.0)).or_default();
                real.phantoms += u64::from(trade.ending == Ending::Phantom);
                if let Some(price) = trade.paid() {
                    real.sales += 1;
                    real.unsigned_sales += u64::from(trade.signed == Some(false));
                    self.paid.entry((entry.round, trade.item)).or_default().add(price);
                    self.first_sale_at.entry(shop.0).or_insert(self.counted_deals);
                }
                self.counted_deals += u64::from(effect.counted);
            }
            _ => {}
        }
    }
}

impl Known {
    fn real(&self, round: usize, row: usize) -> Real {
        self.real.get(&(round, row)).copied().unwrap_or_default()
    }

    fn real_share(&self, round: usize, row: usize) -> f64 {
        let all: u64 = (0..self.members.len()).map(|row| self.real(round, row).sales).sum();
        self.real(round, row).sales as f64 / all as f64
    }

    /// Whether each answer is right.
    fn check(&self, scenario: &Scenario) -> [(&'static str, bool); 9] {
        let [open, reviews, signed] = [0, 1, 2].map(|round| Watch::new(&self.tally, round).unwrap());
        let group = |row: usize| &scenario.shops[self.members[row].group];
        let cheats = |row: &usize| group(*row).source.cheats();
        let rows = || 0..self.members.len();
        let playing = |strategy: &str| rows().find(|row| group(*row).strategy == strategy).unwrap();
        let paid = |round: usize| (0..scenario.items.len()).map(move |item| &self.paid[&(round, item)]);

        let really_scatter = paid(0).any(|prices| 20 * prices.middle_half() > prices.quantile(0.5));
        let leader = open.round.leader().unwrap();
        let has_true_range =
            |((_, shown), real): ((&str, &Prices), &Prices)| shown.sound_range == Some((real.min(), real.max()));
        let really_moved = |(row, before, now): &(usize, f64, f64)| {
            (now > before) == (self.real_share(1, *row) > self.real_share(0, *row)) || self.real(1, *row).phantoms > 0
        };
        let praised = reviews.praised();
        let newcomer = playing("newcomer");
        let true_wait = self.first_sale_at.get(&newcomer).map(|deals| deals - self.joined_at[newcomer]);
        let forgers =
            Vec::from_iter(signed.falls().into_iter().filter(|(_, why)| *why == Fall::Unbacked).map(|(row, _)| row));
        let cannot_sign = |row: &usize| {
            let real = self.real(2, *row);
            !cheats(row) && real.sales > 0 && real.unsigned_sales == real.sales
        };
        let named_unsigned =
            BTreeSet::from_iter(signed.unsigned().into_iter().filter(|row| !signed.has_a_bad_record(*row)));
        let narrowed = |(then, now): (&Prices, &Prices)| now.middle_half() < then.middle_half();
        let shown_narrowed = signed.prices_then_and_now().into_iter().map(|(_, then, now)| narrowed((then, now)));
        [
            ("scatter", open.prices_scatter() == really_scatter),
            ("top-share", open.round.counts(leader).unbacked_receipts() == self.real(0, leader).phantoms),
            ("gap", open.items().zip(paid(0)).all(has_true_range)),
            ("movers", reviews.large_moves().iter().all(really_moved)),
            (
                "mismatch",
                praised.iter().all(cheats) && praised[0] == playing("forger") && !reviews.smeared().iter().any(cheats),
            ),
            (
                "newcomer",
                reviews.newcomers() == [newcomer] && self.tally.shops[newcomer].first_customer_after == true_wait,
            ),
            ("fallers", forgers == [playing("forger")]),
            ("unsigned", named_unsigned == rows().filter(cannot_sign).collect()),
            ("tighter", shown_narrowed.eq(paid(0).zip(paid(2)).map(narrowed))),
        ]
    }
}

/// `cargo test watch -- --nocapture` prints the counts.
#[test]
fn each_watch_answer_is_right_on_nearly_every_seed() {
    let scenario = Config::open("class").unwrap().scenario().unwrap();
    let mut right = BTreeMap::<&str, u32>::new();
    for seed in 1001..=1100 {
        let mut known = Known { tally: Tally::new(&scenario.items), ..Known::default() };
        sim::run(&scenario, &Options::new(seed, Scheme::Tag), &mut known).unwrap();
        for (question, is_right) in known.check(&scenario) {
            *right.entry(question).or_default() += u32::from(is_right);
        }
    }
    println!("{right:?}");
    assert!(right.values().all(|seeds| *seeds >= 95), "{right:?}");
}
