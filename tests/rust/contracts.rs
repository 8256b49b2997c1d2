//! What every built-in must do. A new one inherits these tests by being in the catalog.

use serde_json::{Value, json};
use trustmarket::agents::buyers::{BUYERS, HAGGLERS, REVIEWERS};
use trustmarket::agents::shops::SHOPS;
use trustmarket::domain::Scheme;
use trustmarket::haggle::{Haggle, Reply, Shop, Ware};
use trustmarket::sim::{self, Ending, Options};

use crate::{Played, config, play};

/// Plays the first shop and the first buyer among ordinary others, under all three class rule sets.
#[track_caller]
fn check(shop: Value, buyer: Value) -> Played {
    let what = format!("{shop} with {buyer}");
    let market = config(json!({
        "switches": {"view": "full"},
        "rounds": [{"orders": 40}, {"orders": 80}, {"orders": 80}],
        "shops": [shop, {"name": "fair", "count": 2}, {"name": "cheat", "strategy": "overcharger"}],
        "buyers": [buyer, {"name": "others", "count": 3}],
    }));
    let played = play(&market, Scheme::Tag);
    for (_, trade, verdict, _) in &played.results {
        assert!(trade.haggle.offers.iter().all(|offer| *offer <= trade.budget), "{what} offers above its budget");
        assert!(
            trade.haggle.asks.iter().chain(&trade.haggle.agreed()).all(|price| *price >= trade.reserve),
            "{what} sells under its reserve"
        );
        assert!(verdict.stars.is_none_or(|stars| (1..=5).contains(&stars)), "{what}");
    }
    let story = |played: &Played| {
        Vec::from_iter(
            played
                .results
                .iter()
                .map(|(_, trade, verdict, effect)| (trade.haggle.clone(), verdict.checks.clone(), *effect)),
        )
    };
    assert!(story(&played) == story(&play(&market, Scheme::Ed25519)), "{what} does not repeat itself under Ed25519");
    played
}

#[test]
fn every_buyer_keeps_the_contract_and_trades() {
    let choosers = BUYERS.iter().map(|buyer| json!({"strategy": buyer.spec.name}));
    let hagglers = HAGGLERS.iter().map(|spec| json!({"haggle": spec.name}));
    for buyer in choosers.chain(hagglers).chain(REVIEWERS.iter().map(|spec| json!({"review": spec.name}))) {
        let played = check(json!({"cost": 0.4}), buyer.clone());
        assert!(
            played.trades().any(|trade| trade.buyer_group == Some(0) && trade.ending == Ending::Deal),
            "{buyer} never buys"
        );
    }
}

#[test]
fn every_shop_keeps_the_contract_and_no_honest_one_cheats() {
    for shop in SHOPS {
        let played = check(json!({"strategy": shop.spec.name}), json!({"strategy": "random"}));
        let own = played.trades().filter(|trade| trade.shop_group == Some(0));
        assert!(shop.cheats || !own.clone().any(|trade| trade.cheated), "{}", shop.spec.name);
        assert!(own.count() > 0, "{} is never visited", shop.spec.name);
    }
}

#[test]
fn every_default_parameter_is_valid() {
    let of_buyers = BUYERS.iter().map(|buyer| buyer.spec.params).chain(HAGGLERS.iter().map(|spec| spec.params));
    let all =
        of_buyers.chain(REVIEWERS.iter().map(|spec| spec.params)).chain(SHOPS.iter().map(|shop| shop.spec.params));
    for param in all.flat_map(|params| params()) {
        assert_eq!(&param.check(param.default()).unwrap(), param.default(), "{}", param.name);
        assert!(crate::has_hangul(&trustmarket::lang::Lang::Ko.show(param.about())), "{}", param.name);
    }
}

#[test]
fn the_all_knowing_buyer_is_never_beaten_by_a_cheat() {
    let played = check(json!({"strategy": "on-off"}), json!({"strategy": "all-knowing"}));
    let own: Vec<_> =
        played.results.iter().filter(|(round, trade, ..)| *round > 0 && trade.buyer_group == Some(0)).collect();
    let best = |trade: &trustmarket::sim::Trade| f64::from(trade.budget.saturating_sub([100, 180, 260][trade.item]));
    assert!(own.len() > 30 && own.iter().all(|(_, trade, ..)| trade.surplus() == best(trade)));
}

#[test]
fn a_shop_written_in_rust_takes_its_params_from_the_config() {
    #[derive(serde::Deserialize)]
    struct FixedPrice {
        price: u32,
    }
    impl Shop for FixedPrice {
        fn answer(&mut self, _ware: &Ware, haggle: &Haggle) -> trustmarket::haggle::Played<Reply> {
            Ok(if haggle.offers.last() >= Some(&self.price) { Reply::Accept } else { Reply::Ask(self.price) })
        }
    }
    let shops = json!([{"name": "mine", "strategy": "rust", "params": {"price": 104}}]);
    let mut scenario = config(json!({"rounds": [{"orders": 50}], "shops": shops, "buyers": [{"haggle": "eager"}]}))
        .scenario()
        .unwrap();
    let options = Options::new(1, Scheme::Tag);
    let mut played = Played::default();
    assert!(sim::run(&scenario, &options, &mut played).unwrap_err().to_string().contains("`rust`"));
    scenario.add_shop("mine", |setup| Box::new(setup.params.read::<FixedPrice>().unwrap()));
    sim::run(&scenario, &options, &mut played).unwrap();
    assert_eq!(played.trades().filter_map(|trade| trade.paid()).max(), Some(104));
}
