use super::*;
use crate::domain::{Role, ShopId};
use crate::market::testing::{SHOP, TestMarket, key};
use crate::market::{Action, FRESH_MILLIS, Join, Purchase, Reason, Refusal, Rules, Submission};

fn moving(expected_revision: u64, url: &str) -> Action {
    let name = "pine".into();
    let about = "Lamps.".into();
    Action::Profile(Profile { name, role: Role::Shop, expected_revision, about, url: Some(url.into()) })
}

#[test]
fn a_profile_change_is_safe_to_retry_and_cannot_undo_a_later_one() {
    let mut test = TestMarket::new(Rules::identity());
    let first = test.market.stamped(moving(0, "https://one.example"), &key("pine"), test.now);
    test.send(first.clone()).unwrap();
    assert_eq!(test.market.decide_action(test.now, first.clone()), Ok(None));
    let second = test.act("pine", moving(1, "https://two.example")).unwrap();
    assert_eq!(test.send(first), Err(Reason::Replayed.citing(second)));
    assert_eq!(test.act("pine", moving(0, "https://one.example")), Err(Reason::WrongRevision.citing(second)));
    assert_eq!(test.act("ann", moving(2, "https://ann.example")), Err(Reason::BadSignature.into()));
    assert_eq!(test.market.manifest_due(SHOP, test.now).unwrap().url, "https://two.example");
    let url = Some("https://three.example".into());
    let rejoin = Join { name: "pine".into(), pubkey: key("pine").public(), role: Role::Shop, url };
    assert_eq!(test.market.decide_join(test.now, rejoin), Err(Refusal::MoveByProfile));
    test.restart();
}

#[test]
fn an_action_is_fresh_for_five_minutes() {
    for (age, is_fresh) in [(FRESH_MILLIS, true), (FRESH_MILLIS + 1, false)] {
        let mut test = TestMarket::new(Rules::identity());
        let signed = test.market.stamped(moving(0, "https://one.example"), &key("pine"), test.now);
        test.now = test.now.plus_millis(age);
        assert_eq!(test.send(signed).err(), (!is_fresh).then(|| Reason::Stale.into()));
    }
}

#[test]
fn a_result_cannot_be_altered_or_replayed() {
    let mut test = TestMarket::new(Rules::identity());
    test.clear("ann").unwrap();
    let honest = test.submission("ann", 120);
    assert_eq!(test.submit(Submission { stars: Some(5), ..honest.clone() }), Err(Reason::BadSignature.into()));
    assert_eq!(test.submit(Submission { papers: None, ..honest.clone() }), Err(Reason::BadSignature.into()));
    let first = test.submit(honest.clone()).unwrap();
    assert_eq!(test.submit(honest), Err(Reason::Replayed.citing(first)));
    assert_eq!(test.deals(), 1);
    test.restart();
}

#[test]
fn only_the_shop_of_the_current_manifest_is_cleared() {
    let mut test = TestMarket::new(Rules::identity());
    let outdated = test.purchase("ann");
    let manifest = test.rule(Lifecycle::Active, 2).unwrap();
    assert_eq!(test.act("ann", Action::Purchase(outdated)), Err(Reason::FingerprintMismatch.citing(manifest)));
    let honest = test.purchase("ann");
    let proof = Some(prove(&key("spoofer"), honest.fingerprint.as_ref().unwrap(), &honest.order));
    let spoofed = test.act("ann", Action::Purchase(Purchase { proof, ..honest })).unwrap_err();
    assert_eq!((spoofed, spoofed.reason.status()), (Reason::KeyNotProven.citing(manifest), 458));
    assert_eq!(test.pay("ann", 120), Err(Reason::NoPurchase.into()));
    assert_eq!(test.deals(), 0);
}

#[test]
fn a_shop_must_be_active_and_of_a_fit_tier_and_revocation_is_final() {
    let mut test = TestMarket::new(Rules::identity());
    let demoted = test.rule(Lifecycle::Active, 1).unwrap();
    assert_eq!(test.clear("ann"), Err(Reason::TierTooLow.citing(demoted)));
    test.rule(Lifecycle::Active, 2).unwrap();
    test.clear("ann").unwrap();
    let suspended = Err(Reason::NotActive.citing(test.rule(Lifecycle::Suspended, 2).unwrap()));
    assert_eq!((test.pay("ann", 120), test.clear("bob")), (suspended, suspended));
    let revoked = test.rule(Lifecycle::Revoked, 2).unwrap();
    assert_eq!(test.rule(Lifecycle::Active, 2), Err(Reason::NotActive.citing(revoked)));
    test.restart();
}

#[test]
fn a_newcomer_starts_at_tier_1_and_a_search_goes_by_item_and_tier() {
    let mut test = TestMarket::new(Rules::identity());
    test.clear("ann").and(test.pay("ann", 120)).unwrap();
    test.enrol("late", "https://late.example");
    let found = |item: &str, tier| {
        let shops =
            test.market.search((0..2).map(ShopId), (item.into(), tier), &key("registry"), test.now).search.shops;
        shops.iter().map(|shop| format!("{} {}", shop.name, shop.tier)).collect::<Vec<_>>().join(", ")
    };
    assert_eq!([found("lamp", 1), found("lamp", 2), found("chair", 1)], ["pine 3, late 1", "pine 3", ""]);
    assert_eq!(test.market.manifest_due(ShopId(1), test.now), None);
    assert_eq!(test.market.manifest_due(ShopId(1), test.now.plus_millis(3_600_000)).unwrap().tier, 2);
}
