//! What real deals show. A buyer may overpay, pay its whole budget or give one star out of habit, so a deal counts
//! against a shop only if its buyer seldom does the same elsewhere.

use std::collections::BTreeSet;

use super::{Evidence, Kind, ShopRecord, Suspect, Visit};

const FEWEST_BILLS: usize = 2;
const FEWEST_COMPLAINTS: usize = 3;
const FEWEST_AT_BUDGET: usize = 5;
/// The deals without a complaint that make a record worth milking. Fitted: the stock milkers strike after as few as eight.
const CLEAN_RECORD: usize = 5;

/// Something that can be true of a deal, and at how many shops it has been for each buyer.
struct Sign {
    holds: fn(&Visit) -> bool,
    /// By buyer: the shops at which it held, and those at which the buyer dealt.
    shops: Vec<[usize; 2]>,
}

impl Sign {
    fn new(evidence: &Evidence, holds: fn(&Visit) -> bool) -> Self {
        let mut shops = vec![[0, 0]; evidence.buyers.len()];
        for shop in &evidence.shops {
            let buyers = |only_if_held: bool| {
                BTreeSet::from_iter(shop.deals().filter(|deal| !only_if_held || holds(deal)).map(|deal| deal.buyer))
            };
            buyers(true).into_iter().for_each(|buyer| shops[buyer][0] += 1);
            buyers(false).into_iter().for_each(|buyer| shops[buyer][1] += 1);
        }
        Sign { holds, shops }
    }

    /// The shop's deals with buyers for whom it held at no more than this share of their other shops.
    fn telling<'a>(&self, shop: &'a ShopRecord, most: f64) -> Vec<&'a Visit> {
        let is_rare = |[held, dealt]: [usize; 2]| held.saturating_sub(1) as f64 <= most * (dealt - 1) as f64;
        shop.deals().filter(|deal| is_rare(self.shops[deal.buyer])).collect()
    }

    fn entries(&self, deals: &[&Visit]) -> Vec<u64> {
        deals.iter().filter(|deal| (self.holds)(deal)).map(|deal| deal.seq).collect()
    }
}

fn is_over_budget(deal: &Visit) -> bool {
    deal.price > Some(deal.budget)
}

pub fn find(evidence: &Evidence) -> Vec<Suspect> {
    let over_budget = Sign::new(evidence, is_over_budget);
    let complaint = Sign::new(evidence, |deal| deal.stars == Some(1) || is_over_budget(deal));
    let at_budget = Sign::new(evidence, |deal| deal.price == Some(deal.budget));
    let of_shop =
        |shop| [overcharging(shop, &over_budget), milking(shop, &complaint), pricing_at_budget(shop, &at_budget)];
    evidence.shops.iter().flat_map(of_shop).flatten().collect()
}

/// No buyer offers more than its budget, so a dear shop's bill is never above it.
fn overcharging(shop: &ShopRecord, over_budget: &Sign) -> Option<Suspect> {
    let entries = over_budget.entries(&over_budget.telling(shop, 0.5));
    (entries.len() >= FEWEST_BILLS).then(|| shop.suspect(Kind::Overcharge, entries, shop.deals().count()))
}

/// A clean record, and then complaints from several buyers about deals that are larger than its usual ones.
fn milking(shop: &ShopRecord, complaint: &Sign) -> Option<Suspect> {
    let deals = complaint.telling(shop, 0.25);
    let (bad, fair): (Vec<&Visit>, Vec<&Visit>) = deals.iter().partition(|deal| (complaint.holds)(deal));
    let mean_budget =
        |deals: &[&Visit]| deals.iter().map(|deal| f64::from(deal.budget)).sum::<f64>() / deals.len() as f64;
    let clean = deals.iter().take_while(|deal| !(complaint.holds)(deal)).count();
    let buyers = BTreeSet::from_iter(bad.iter().map(|deal| deal.buyer)).len();
    let is_milking =
        clean >= CLEAN_RECORD && buyers >= FEWEST_COMPLAINTS && mean_budget(&bad) > 1.2 * mean_budget(&fair);
    is_milking.then(|| shop.suspect(Kind::Milking, complaint.entries(&deals), shop.deals().count()))
}

/// A fixed price meets only one budget of each item, so the budgets must be several.
fn pricing_at_budget(shop: &ShopRecord, at_budget: &Sign) -> Option<Suspect> {
    let deals = at_budget.telling(shop, 0.25);
    let entries = at_budget.entries(&deals);
    let budgets = BTreeSet::from_iter(deals.iter().filter(|deal| (at_budget.holds)(deal)).map(|deal| deal.budget));
    let is_usual = budgets.len() >= FEWEST_AT_BUDGET && 3 * entries.len() >= 2 * deals.len();
    is_usual.then(|| shop.suspect(Kind::BudgetPricing, entries, shop.deals().count()))
}
