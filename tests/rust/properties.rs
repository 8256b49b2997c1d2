//! Random configs and random market calls, against the invariants. The seeds are fixed.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use trustmarket::agents::buyers::{BUYERS, HAGGLERS, REVIEWERS};
use trustmarket::agents::shops::SHOPS;
use trustmarket::domain::{BuyerId, Receipt, Role, Scheme, SecretKey, ShopId, Time};
use trustmarket::market::audit::{Depth, Replay};
use trustmarket::market::{
    Entry, Issue, Join, Market, Need, OpenReview, RULE_SETS, Reviews, Rules, Sealed, Settings, Submission,
};
use trustmarket::metrics::Tally;

use crate::{Played, config, play};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn names<T>(catalog: &'static [T], name: fn(&T) -> &'static str) -> impl Strategy<Value = &'static str> {
    select(catalog.iter().map(name).collect::<Vec<_>>())
}

prop_compose! {
    fn round()(rules in names(RULE_SETS, |set| set.name), orders in 0..60, on in any::<[bool; 7]>()) -> Value {
        let switches = json!({
            "view": "full", "signed_quote": on[0], "final_offer": on[1], "public_offer_limit": on[2], "deposit": 150 * u32::from(on[3]),
            "starting_cap": 200 * u32::from(on[4]), "cap_per_turnover": 0.3, "newcomer_slot": 0.3 * f64::from(on[5]), "entry_fee": 50 * u32::from(on[6]),
        });
        json!({"rules": rules, "orders": orders, "switches": switches})
    }
}

prop_compose! {
    fn shop()(strategy in names(SHOPS, |shop| shop.spec.name), count in 1..3, joins in select(vec![0.0, 0.0, 0.7]), cost in 0.5..1.3) -> Value {
        json!({"strategy": strategy, "count": count, "joins": joins, "cost": cost})
    }
}

prop_compose! {
    fn buyer()(
        strategy in names(BUYERS, |buyer| buyer.spec.name),
        haggle in names(HAGGLERS, |spec| spec.name),
        review in names(REVIEWERS, |spec| spec.name),
        leaves in 0.5..5.0,
    ) -> Value {
        json!({"strategy": strategy, "haggle": haggle, "review": review, "count": 2, "leaves": leaves})
    }
}

fn numbered(mut entries: Vec<Value>) -> Vec<Value> {
    entries.iter_mut().enumerate().for_each(|(index, entry)| entry["name"] = format!("n{index}").into());
    entries
}

/// Audits the ledger of `entries`, checks the invariants that need no hidden truth, and gives the replayed market.
fn audit(entries: Vec<Entry>, settings: Settings) -> Market {
    let sealed: Vec<Sealed> =
        Played { entries, ..Played::default() }.ledger().lines().map(|line| Sealed::read(line).unwrap()).collect();
    let mut replay = Replay::new(settings, Depth::Verdicts);
    let mut tally = Tally::new(&[]);
    let mut verified = vec![0; 5_000];
    let replayed = replay.feed(&sealed, |market, sealed, effect| {
        tally.record(market, &sealed.entry, effect);
        if let (trustmarket::market::Event::Result(verdict), Some(shop)) = (&sealed.entry.event, effect.shop) {
            verified[shop.0] += u64::from(verdict.verified && effect.review_accepted);
        }
        if market.rules().reviews == Reviews::Verified {
            (0..market.registry().shops().len())
                .for_each(|shop| assert_eq!(market.reputation(ShopId(shop)).posted, verified[shop]));
        }
    });
    assert_eq!(replayed, Ok(()));
    for round in tally.rounds.values().filter(|round| round.deals > 0) {
        assert!(((0..round.shops.len()).map(|row| round.share(row)).sum::<f64>() - 1.0).abs() < 1e-9);
    }
    replay.market
}

/// One call, made of small numbers so that names, orders and tasks often collide.
fn call(market: &Market, now: Time, [kind, who, shop, a, b, c]: [u8; 6]) -> Option<Entry> {
    let key = |n: u8| SecretKey::from_seed(Scheme::Ed25519, [n % 4; 32]);
    let name = format!("agent {}", who % 3);
    let url = format!("https://{}.example", shop % 4);
    let buyer = market.registry().buyer_named(&name.as_str().into());
    match kind % 12 {
        0 => Some(market.decide_round(now, usize::from(a % 3), Rules::of_class_round(usize::from(b % 3))?)),
        1 | 2 => {
            let (role, url) = if kind % 12 == 1 { (Role::Shop, Some(url.into())) } else { (Role::Buyer, None) };
            market.decide_join(now, Join { name: name.into(), pubkey: key(who % 3).public(), role, url }).ok()?
        }
        3 => market
            .decide_review(
                now,
                OpenReview {
                    author: buyer.map(|_| name)?.into(),
                    review: "<b>\n".into(),
                    shop: url.into(),
                    stars: a % 7,
                },
            )
            .ok(),
        4..=7 => {
            let need = || Need { id: format!("o-{a:08x}").into(), nonce: "0".into(), item: "lamp".into(), budget: 120 };
            market
                .decide_order(now, buyer?, need)
                .ok()
                .and_then(|issue| if let Issue::Fresh(entry) = issue { Some(entry) } else { None })
        }
        _ => {
            let order = market
                .desk()
                .open_order(if a % 4 == 0 { BuyerId(0) } else { buyer? }, now)
                .map(|order| order.id.clone());
            let mut receipt = Receipt {
                item: "lamp".into(),
                price: 100 + u32::from(b % 25),
                task: c.to_string().into(),
                ..Receipt::default()
            };
            let seller = market
                .registry()
                .shop_at(&url.as_str().into())
                .map(|shop| market.registry().shops()[shop.0].name.as_bytes()[6] - b'0');
            receipt.sig_seller =
                Some(key(if b % 5 > 0 { seller.unwrap_or(3) } else { 3 }).sign(&receipt.seller_terms()));
            let sig_buyer = Some(key(who % 3).sign(&receipt.buyer_terms(order.as_deref())));
            let buyer = buyer.map(|_| name)?.into();
            let receipt = (c % 6 > 0).then_some(receipt);
            let submission = Submission {
                buyer,
                order,
                shop: url.into(),
                receipt,
                sig_buyer,
                stars: Some(1 + a % 5),
                ..Submission::default()
            };
            let signatures = market.check_signatures(&submission);
            Some(market.decide_result(now, submission, signatures))
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_config_plays_fairly_and_audits(
        seed in 0..1000_u32,
        rounds in prop::collection::vec(round(), 1..4),
        shops in prop::collection::vec(shop(), 1..5),
        buyers in prop::collection::vec(buyer(), 1..4),
    ) {
        let buyers = numbered([buyers, vec![json!({"strategy": "review-bot"})]].concat());
        let config = config(json!({"seed": seed, "rounds": rounds, "shops": numbered(shops), "buyers": buyers}));
        let played = play(&config, Scheme::Ed25519);
        let tagged = play(&config, Scheme::Tag);
        for trade in played.trades() {
            prop_assert!(trade.haggle.offers.iter().all(|offer| *offer <= trade.budget));
            prop_assert!(trade.haggle.agreed().is_none_or(|agreed| agreed >= trade.reserve));
        }
        let verdicts = |played: &Played| Vec::from_iter(played.results.iter().map(|(.., verdict, effect)| (verdict.checks.clone(), *effect)));
        prop_assert_eq!(verdicts(&played), verdicts(&tagged));
        audit(played.entries, config.scenario().unwrap().market_settings());
    }

    #[test]
    fn any_calls_replay_to_the_same_state(calls in prop::collection::vec(any::<[u8; 6]>(), 0..200)) {
        let mut market = Market::default();
        let mut entries = vec![market.decide_round(Time(0), 0, Rules::open())];
        market.apply(&entries[0]);
        for (step, numbers) in calls.into_iter().enumerate() {
            if let Some(entry) = call(&market, Time(step as u64 * 7_777), numbers) {
                market.apply(&entry);
                entries.push(entry);
            }
        }
        prop_assert!(audit(entries, Settings::default()) == market);
    }
}
