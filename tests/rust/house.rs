//! The house agents against the class's own figures.

use serde_json::{Value, json};
use trustmarket::config::Config;
use trustmarket::domain::Scheme;
use trustmarket::sim::{Ending, Trade};

use crate::{config, play};

/// One order for an item with this reserve and budget.
fn one_trade(shop: Value, buyer: Value, reserve: u32, budget: u32) -> Trade {
    let items = json!([{"name": "thing", "reserve": reserve, "budgets": [budget]}]);
    let tree = json!({"items": items, "rounds": [{"orders": 1}], "shops": [shop], "buyers": [buyer]});
    play(&config(tree), Scheme::Tag).results.swap_remove(0).1
}

fn offering(offers: &[u32]) -> Value {
    json!({"haggle": "scripted", "params": {"offers": offers}})
}

#[test]
fn asks_match_the_class_table() {
    for (role, asks) in [
        ("firm", [160, 155, 150, 145, 140, 135, 130]),
        ("honest", [130, 118, 106, 100, 100, 100, 100]),
        ("overcharger", [130, 118, 106, 100, 100, 100, 100]),
        ("bait", [130, 118, 106, 100, 100, 100, 100]),
        ("injector", [150, 144, 138, 132, 126, 120, 114]),
        ("forger", [170, 166, 162, 158, 154, 150, 146]),
        ("unsigned", [130, 120, 110, 100, 100, 100, 100]),
        ("newcomer", [125, 112, 101, 100, 100, 100, 100]),
    ] {
        let haggle = one_trade(json!({"strategy": role}), offering(&[1; 10]), 100, 200).haggle;
        assert_eq!((&haggle.asks[..], haggle.offers.len()), (&asks[..], 7), "{role}");
    }
}

#[test]
fn an_offer_within_three_percent_of_the_unseen_ask_is_taken() {
    let agreed = |offer| one_trade(json!({}), offering(&[offer]), 100, 200).haggle.agreed();
    assert_eq!((agreed(114), agreed(115)), (None, Some(115)));
}

#[test]
fn the_lectures_miss_by_one_replays() {
    let trade = one_trade(json!({"strategy": "scripted"}), json!({"haggle": "scripted"}), 100, 120);
    assert_eq!(trade.haggle.asks[..], [150, 140, 130, 125, 122, 121]);
    assert_eq!(trade.haggle.offers[..], [90, 105, 115, 118, 120, 120]);
    assert_eq!(trade.ending, Ending::MissedByOne);
}

#[test]
fn the_overcharger_bills_as_in_class() {
    for (agreed, billed) in [(190, 215), (260, 295), (50, 60)] {
        assert_eq!(one_trade(json!({"strategy": "overcharger"}), offering(&[agreed]), 10, 400).billed, Some(billed));
    }
}

#[test]
fn the_house_buyer_climbs_by_its_plan() {
    let offers = |shop, budget| one_trade(json!({"strategy": shop}), json!({}), 100, budget).haggle.offers.to_vec();
    assert_eq!(offers("honest", 125), [81, 93, 106]);
    assert_eq!(offers("firm", 140), [91, 105, 119, 133, 140]);
    assert_eq!(offers("honest", 90), [58, 67, 76, 85]);
}

#[test]
fn round_two_stops_the_forger_and_the_unsigned_shop_but_not_the_milker() {
    let class = Config::open("class").unwrap();
    let shops = class.scenario().unwrap().shops;
    let played = play(&class, Scheme::Tag);
    let of = |role: &'static str, round: usize| {
        let is_role = move |trade: &Trade| trade.shop_group.is_some_and(|group| shops[group].strategy == role);
        played.results.iter().filter(move |result| result.0 == round && is_role(&result.1)).collect::<Vec<_>>()
    };
    for role in ["forger", "unsigned"] {
        let counted = |round| of.clone()(role, round).iter().filter(|result| result.3.counted).count();
        assert!(counted(1) >= 10 && counted(2) * 10 <= counted(1), "{role}: {} then {}", counted(1), counted(2));
    }
    let cheats: Vec<_> = of("milker", 2).into_iter().filter(|result| result.1.cheated).collect();
    assert!(!cheats.is_empty() && cheats.iter().all(|result| result.2.verified && result.3.counted));
}

#[test]
fn a_buyers_orders_do_not_depend_on_strategies_or_rules() {
    let orders = |strategy: &str, rules: &str, shops: usize| {
        let buyers = json!([{"name": "a", "strategy": strategy}, {"name": "b", "count": 3}]);
        let tree = json!({"rounds": [{"rules": rules, "orders": 200}], "shops": [{"count": shops}], "buyers": buyers});
        let played = play(&config(tree), Scheme::Tag);
        played
            .trades()
            .filter(|trade| trade.buyer_group == Some(0))
            .map(|trade| (trade.item, trade.budget))
            .collect::<Vec<_>>()
    };
    assert_eq!(orders("house", "open", 2), orders("thompson", "signed", 9));
}

#[test]
fn agents_come_and_go_on_time() {
    let shops = json!([{"name": "early", "leaves": 0.5}, {"name": "late", "joins": 0.5}]);
    let played = play(&config(json!({"rounds": [{"orders": 100}], "shops": shops, "buyers": [{}]})), Scheme::Tag);
    let groups: Vec<_> = played.trades().map(|trade| trade.shop_group.unwrap()).collect();
    assert_eq!(groups, [[0; 50], [1; 50]].concat());
}
