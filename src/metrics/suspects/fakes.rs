//! Receipts and reviews that no order stands behind.

use std::collections::BTreeMap;

use super::{Evidence, Kind, Post, ShopRecord, Suspect};
use crate::domain::{Role, Text};

/// Fewer may be someone's test.
const FEWEST: usize = 5;

pub fn find(evidence: &Evidence) -> Vec<Suspect> {
    let mut suspects = Vec::new();
    let mut by_sybil: BTreeMap<&Text, Vec<u64>> = BTreeMap::new();
    let is_sybils = |post: &Post| !evidence.customers.contains(&post.author);
    for shop in &evidence.shops {
        let receipts = shop.deals().count();
        let reviews = shop.visits.iter().filter(|visit| visit.stars.is_some()).count();
        let is_praise = |post: &Post| !post.is_signed && post.stars >= Some(4);
        suspects.extend(unbacked(shop, Kind::Forgery, |post| post.is_signed, is_sybils, receipts));
        suspects.extend(unbacked(shop, Kind::FakeReviews, is_praise, is_sybils, reviews));
        for post in shop.posts.iter().filter(|post| is_sybils(post)) {
            by_sybil.entry(&post.author).or_default().push(post.seq);
        }
    }
    for (name, mut entries) in by_sybil.into_iter().filter(|(_, entries)| entries.len() >= FEWEST) {
        entries.sort_unstable();
        let out_of = entries.len();
        suspects.push(Suspect {
            name: name.clone(),
            role: Role::Buyer,
            kind: Kind::FakeReviews,
            entries,
            out_of,
            partner: None,
        });
    }
    suspects
}

/// A real customer may try a shop without an order now and then, so such posts must outnumber the `backed` ones.
fn unbacked(
    shop: &ShopRecord,
    kind: Kind,
    counts: impl Fn(&Post) -> bool,
    is_sybils: impl Fn(&Post) -> bool,
    backed: usize,
) -> Option<Suspect> {
    let posts = Vec::from_iter(shop.posts.iter().filter(|post| counts(post)));
    let by_sybils = posts.iter().filter(|post| is_sybils(post)).count();
    let is_enough = by_sybils >= FEWEST || posts.len() > backed.max(2 * FEWEST);
    is_enough.then(|| shop.suspect(kind, posts.iter().map(|post| post.seq).collect(), posts.len() + backed))
}
