//! Two students who buy from each other. A student's buyer and shop are known by having one name.

use foldhash::HashMap;

use super::{Evidence, Kind, Suspect};
use crate::domain::{Role, Text};

const FEWEST_ORDERS: usize = 10;

pub fn find(evidence: &Evidence) -> Vec<Suspect> {
    let mut choices: Vec<HashMap<&Text, Vec<u64>>> = vec![HashMap::default(); evidence.buyers.len()];
    for shop in &evidence.shops {
        for visit in shop.visits.iter().filter(|visit| visit.was_chosen) {
            choices[visit.buyer].entry(&shop.name).or_default().push(visit.seq);
        }
    }
    // By buyer: the shop that got over two thirds of its orders.
    let mut favourites = HashMap::default();
    for (buyer, by_shop) in evidence.buyers.iter().zip(&choices) {
        let orders: usize = by_shop.values().map(Vec::len).sum();
        let favourite =
            by_shop.iter().find(|(_, entries)| entries.len() >= FEWEST_ORDERS && 3 * entries.len() > 2 * orders);
        favourites.extend(favourite.map(|(shop, entries)| (buyer, (*shop, entries, orders))));
    }
    let of_buyer = |name: &Text| {
        let (partner, entries, out_of) = *favourites.get(name)?;
        let is_returned = partner != name && favourites.get(partner)?.0 == name;
        let (name, partner) = (name.clone(), Some(partner.clone()));
        is_returned.then(|| Suspect {
            name,
            role: Role::Buyer,
            kind: Kind::Collusion,
            entries: entries.clone(),
            out_of,
            partner,
        })
    };
    evidence.buyers.iter().filter_map(of_buyer).collect()
}
