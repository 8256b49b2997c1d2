//! How long house buyers wait at students' shops, so that shops which hang cannot collect them all.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use crate::domain::ShopId;

/// A seller may be waiting for a language model.
pub const ANSWER_TIME: Duration = Duration::from_secs(120);
/// The class's kit gives a buyer this long for an order.
const VISIT_TIME: Duration = Duration::from_secs(300);
/// How long a shop is avoided after a buyer gave up on it.
const AVOID_TIME: Duration = Duration::from_secs(120);
/// However fast the pace, an answer is not late before this.
const LEAST_WAIT: Duration = Duration::from_secs(2);

/// A house buyer at a student's shop.
#[derive(Clone, Copy)]
pub struct Wait {
    pub buyer: usize,
    pub shop: ShopId,
    pub arrived: Instant,
    /// When it asked for the answer that it is waiting for.
    pub asked: Instant,
}

pub struct Patience {
    /// An answer is late once it has cost the buyer its next order.
    late_after: Duration,
    /// How many buyers may be waiting for late answers at once.
    most_late: usize,
    avoided_until: HashMap<ShopId, Instant>,
}

impl Patience {
    pub fn new(tick_length: Duration, buyers: usize) -> Self {
        Patience {
            late_after: tick_length.max(LEAST_WAIT),
            most_late: (buyers / 2).max(1),
            avoided_until: HashMap::new(),
        }
    }

    fn is_late(&self, wait: &Wait, now: Instant) -> bool {
        now - wait.asked >= self.late_after
    }

    /// The shops that are late with an answer, or that a buyer has lately given up on.
    pub fn shops_to_avoid(&self, waits: impl Iterator<Item = Wait>, now: Instant) -> Vec<ShopId> {
        let late = waits.filter(|wait| self.is_late(wait, now)).map(|wait| wait.shop);
        let avoided = self.avoided_until.iter().filter(|(_, until)| now < **until).map(|(shop, _)| *shop);
        late.chain(avoided).collect()
    }

    /// The buyers that are to stop waiting: those whose time is up, and the longest waiting if too many are.
    pub fn give_up(&mut self, waits: impl Iterator<Item = Wait>, now: Instant) -> HashSet<usize> {
        let is_over = |wait: &Wait| now - wait.asked >= ANSWER_TIME || now - wait.arrived >= VISIT_TIME;
        let (mut leaving, mut late): (Vec<Wait>, Vec<Wait>) = waits.partition(is_over);
        late.retain(|wait| self.is_late(wait, now));
        late.sort_by_key(|wait| wait.asked);
        leaving.extend(late.iter().take(late.len().saturating_sub(self.most_late)));
        self.avoided_until.extend(leaving.iter().map(|wait| (wait.shop, now + AVOID_TIME)));
        leaving.iter().map(|wait| wait.buyer).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_the_buyers_wait_out_a_late_answer_and_the_shop_gets_another_chance() {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let wait = |buyer: usize| Wait { buyer, shop: ShopId(buyer), arrived: start, asked: at(buyer as u64) };
        let mut patience = Patience::new(Duration::from_secs(30), 3);
        assert!(patience.give_up((0..3).map(wait), at(29)).is_empty());
        assert!(patience.shops_to_avoid((0..3).map(wait), at(29)).is_empty());
        assert_eq!(patience.shops_to_avoid((0..3).map(wait), at(30)), [ShopId(0)]);
        assert_eq!(patience.give_up((0..3).map(wait), at(32)), HashSet::from([0, 1]));
        assert!(patience.give_up((2..3).map(wait), at(121)).is_empty());
        assert_eq!(patience.give_up((2..3).map(wait), at(122)), HashSet::from([2]));
        assert_eq!(patience.shops_to_avoid(std::iter::empty(), at(151)).len(), 3);
        assert_eq!(patience.shops_to_avoid(std::iter::empty(), at(152)), [ShopId(2)]);
    }
}
