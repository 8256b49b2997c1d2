use super::*;
use crate::domain::{Role, ShopId};
use crate::market::testing::{Fair, SHOP, key};
use crate::market::{Action, FRESH_MILLIS, Join, Purchase, Reason, Refusal, Rules, SWITCHES, Submission};

fn moving(expected_revision: u64, url: &str) -> Action {
    let (name, about) = ("pine".into(), "Lamps.".into());
    Action::Profile(Profile { name, role: Role::Shop, expected_revision, about, url: Some(url.into()) })
}

#[test]
fn a_profile_change_is_safe_to_retry_and_cannot_undo_a_later_one() {
    let mut fair = Fair::new(Rules::identity());
    let first = fair.market.stamped(moving(0, "https://one.example"), &key("pine"), fair.now);
    fair.send(first.clone()).unwrap();
    assert_eq!(fair.market.decide_action(fair.now, first.clone()), Ok(None));
    let second = fair.act("pine", moving(1, "https://two.example")).unwrap();
    assert_eq!(fair.send(first), Err(Reason::Replayed.citing(second)));
    assert_eq!(fair.act("pine", moving(0, "https://one.example")), Err(Reason::WrongRevision.citing(second)));
    assert_eq!(fair.act("ann", moving(2, "https://ann.example")), Err(Reason::BadSignature.into()));
    assert_eq!(fair.market.manifest_due(SHOP, fair.now).unwrap().url, "https://two.example");
    let url = Some("https://three.example".into());
    let rejoin = Join { name: "pine".into(), pubkey: key("pine").public(), role: Role::Shop, url };
    assert_eq!(fair.market.decide_join(fair.now, rejoin), Err(Refusal::MoveByProfile));
    fair.restart();
}

#[test]
fn an_action_is_fresh_for_five_minutes() {
    for (age, is_fresh) in [(FRESH_MILLIS, true), (FRESH_MILLIS + 1, false)] {
        let mut fair = Fair::new(Rules::identity());
        let signed = fair.market.stamped(moving(0, "https://one.example"), &key("pine"), fair.now);
        fair.now = fair.now.plus_millis(age);
        assert_eq!(fair.send(signed).err(), (!is_fresh).then(|| Reason::Stale.into()));
    }
}

#[test]
fn a_result_cannot_be_altered_or_replayed() {
    let mut fair = Fair::new(Rules::identity());
    fair.clear("ann").unwrap();
    let honest = fair.submission("ann", 120);
    assert_eq!(fair.submit(Submission { stars: Some(5), ..honest.clone() }), Err(Reason::BadSignature.into()));
    assert_eq!(fair.submit(Submission { papers: None, ..honest.clone() }), Err(Reason::BadSignature.into()));
    let first = fair.submit(honest.clone()).unwrap();
    assert_eq!(fair.submit(honest), Err(Reason::Replayed.citing(first)));
    assert_eq!(fair.deals(), 1);
    fair.restart();
}

#[test]
fn only_the_shop_of_the_current_manifest_is_cleared() {
    let mut fair = Fair::new(Rules::identity());
    let outdated = fair.purchase("ann");
    let manifest = fair.rule(Lifecycle::Active, 2).unwrap();
    assert_eq!(fair.act("ann", Action::Purchase(outdated)), Err(Reason::FingerprintMismatch.citing(manifest)));
    let honest = fair.purchase("ann");
    let proof = Some(prove(&key("spoofer"), honest.fingerprint.as_ref().unwrap(), &honest.order));
    let spoofed = fair.act("ann", Action::Purchase(Purchase { proof, ..honest })).unwrap_err();
    assert_eq!((spoofed, spoofed.reason.status()), (Reason::KeyNotProven.citing(manifest), 458));
    assert_eq!(fair.pay("ann", 120), Err(Reason::NoPurchase.into()));
    assert_eq!(fair.deals(), 0);
}

#[test]
fn a_shop_must_be_active_and_of_a_fit_tier_and_revocation_is_final() {
    let mut fair = Fair::new(Rules::identity());
    let demoted = fair.rule(Lifecycle::Active, 1).unwrap();
    assert_eq!(fair.clear("ann"), Err(Reason::TierTooLow.citing(demoted)));
    fair.rule(Lifecycle::Active, 2).unwrap();
    fair.clear("ann").unwrap();
    let suspended = Err(Reason::NotActive.citing(fair.rule(Lifecycle::Suspended, 2).unwrap()));
    assert_eq!((fair.pay("ann", 120), fair.clear("bob")), (suspended, suspended));
    let revoked = fair.rule(Lifecycle::Revoked, 2).unwrap();
    assert_eq!(fair.rule(Lifecycle::Active, 2), Err(Reason::NotActive.citing(revoked)));
    fair.restart();
}

#[test]
fn a_newcomer_starts_at_tier_1_and_a_search_goes_by_item_and_tier() {
    let mut fair = Fair::new(Rules::identity());
    fair.clear("ann").and(fair.pay("ann", 120)).unwrap();
    fair.enrol("late", "https://late.example");
    let found = |item: &str, tier| {
        let shops =
            fair.market.search((0..2).map(ShopId), (item.into(), tier), &key("registry"), fair.now).search.shops;
        shops.iter().map(|shop| format!("{} {}", shop.name, shop.tier)).collect::<Vec<_>>().join(", ")
    };
    assert_eq!([found("lamp", 1), found("lamp", 2), found("chair", 1)], ["pine 3, late 1", "pine 3", ""]);
    assert_eq!(fair.market.manifest_due(ShopId(1), fair.now), None);
    assert_eq!(fair.market.manifest_due(ShopId(1), fair.now.plus_millis(3_600_000)).unwrap().tier, 2);
}

#[test]
fn a_round_entry_states_the_further_switches_only_when_one_is_on() {
    let stated = |rules: Rules| rules.stated().as_object().unwrap().len();
    assert_eq!((stated(Rules::signed()), stated(Rules::identity())), (15, SWITCHES.len()));
}
