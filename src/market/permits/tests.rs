use super::*;
use crate::market::testing::{SHOP, TestMarket, key};
use crate::market::{Action, Event, Purchase, Reason, Rules, Submission};

/// A market with the permit granted, and the permit's entry.
fn permitted(rules: Rules) -> (TestMarket, u64) {
    let mut test = TestMarket::new(rules);
    let entry = test.act("owner", Action::Permit(test.permit())).unwrap();
    (test, entry)
}

fn revoke(test: &mut TestMarket) -> u64 {
    test.act("owner", Action::Revocation(Revocation { permit: "p".into() })).unwrap()
}

fn spent(test: &TestMarket) -> u64 {
    test.market.wallets().account("p").unwrap().spent
}

#[test]
fn an_honest_purchase_counts_and_frees_the_rest_of_its_claim() {
    let (mut test, _) = permitted(Rules::permits());
    test.claim("ann", "desk lamp", 300).unwrap();
    test.clear("ann").unwrap();
    test.pay("ann", 200).unwrap();
    assert_eq!((test.deals(), spent(&test)), (1, 200));
    test.claim("bob", "hall lamp", 300).unwrap();
    test.restart();
}

#[test]
fn spending_after_revocation_fails_closed() {
    let (mut test, _) = permitted(Rules::permits());
    test.claim("ann", "desk lamp", 300).unwrap();
    test.clear("ann").unwrap();
    let revoked = Err(Reason::Revoked.citing(revoke(&mut test)));
    assert_eq!(test.pay("ann", 200), revoked);
    assert_eq!(test.claim("bob", "hall lamp", 100), revoked);
    assert_eq!((test.deals(), spent(&test)), (0, 0));
}

#[test]
fn a_second_claim_is_refused_and_cites_the_first() {
    let (mut test, _) = permitted(Rules::permits());
    let taken = Err(Reason::AlreadyClaimed.citing(test.claim("ann", "desk lamp", 200).unwrap()));
    assert_eq!(test.claim("bob", "desk lamp", 200), taken);
    test.clear("ann").unwrap();
    test.pay("ann", 150).unwrap();
    assert_eq!(test.claim("bob", "desk lamp", 200), taken);
}

#[test]
fn every_refusal_is_recorded_with_its_reason() {
    let (mut test, permit) = permitted(Rules::permits());
    let refusals = [test.claim("ann", "a", 301), test.clear("ann"), test.act("bob", Action::Permit(test.permit()))];
    let expected = [Reason::OverLimit.citing(permit), Reason::NoClaim.into(), Reason::BadSignature.into()];
    assert_eq!(refusals, expected.map(Err));
    let denial = |event| if let Event::Refusal(refused) = event { Some(refused.denial) } else { None };
    assert!(test.ledger().into_iter().filter_map(|sealed| denial(sealed.entry.event)).eq(expected));
}

#[test]
fn revoking_voids_open_claims() {
    let (mut test, _) = permitted(Rules::permits());
    test.claim("ann", "desk lamp", 300).unwrap();
    let revoked = Reason::Revoked.citing(revoke(&mut test));
    let wallets = test.market.wallets();
    assert_eq!(wallets.open_claims(wallets.account("p").unwrap(), test.now).count(), 0);
    assert_eq!(test.clear("ann"), Err(revoked));
    test.act("owner", Action::Permit(Permit { id: "q".into(), ..test.permit() })).unwrap();
    let order = test.order("bob");
    let claim = Claim { buyer: "bob".into(), order, permit: "q".into(), purchase: "desk lamp".into(), amount: 300 };
    test.act("bob", Action::Claim(claim)).unwrap();
}

#[test]
fn two_claims_of_300_cannot_both_pass_a_cap_of_500() {
    for [first, second] in [["ann", "bob"], ["bob", "ann"]] {
        let (mut test, _) = permitted(Rules::permits());
        let holding = test.claim(first, "desk lamp", 300).unwrap();
        assert_eq!(test.claim(second, "hall lamp", 300), Err(Reason::OverCap.citing(holding)));
        test.claim(second, "hall lamp", 200).unwrap();
    }
}

#[test]
fn an_expired_permit_is_refused() {
    let (mut test, permit) = permitted(Rules::permits());
    test.now = test.now.plus_millis(59_999);
    test.claim("ann", "desk lamp", 100).unwrap();
    test.clear("ann").unwrap();
    test.now = test.now.plus_millis(1);
    assert_eq!(test.claim("bob", "hall lamp", 100), Err(Reason::Expired.citing(permit)));
    assert_eq!(test.pay("ann", 100), Err(Reason::Expired.citing(permit)));
}

#[test]
fn all_of_it_survives_a_restart() {
    let (mut test, permit) = permitted(Rules::permits());
    let first = test.claim("ann", "desk lamp", 300).unwrap();
    test.restart();
    assert_eq!(test.claim("bob", "desk lamp", 100), Err(Reason::AlreadyClaimed.citing(first)));
    assert_eq!(test.claim("bob", "hall lamp", 300), Err(Reason::OverCap.citing(first)));
    test.now = test.now.plus_millis(60_000);
    test.restart();
    assert_eq!(test.claim("bob", "hall lamp", 100), Err(Reason::Expired.citing(permit)));
    let revoked = revoke(&mut test);
    test.restart();
    assert_eq!(test.clear("ann"), Err(Reason::Revoked.citing(revoked)));
}

#[test]
fn without_the_claims_switch_a_wallet_pays_twice_and_passes_its_cap() {
    let (mut test, _) = permitted(Rules { claims: false, ..Rules::permits() });
    for buyer in ["ann", "bob"] {
        test.claim(buyer, "desk lamp", 300).unwrap();
        test.clear(buyer).unwrap();
    }
    test.pay("ann", 300).and(test.pay("bob", 300)).unwrap();
    assert_eq!(spent(&test), 600);
}

#[test]
fn a_walkaway_or_an_order_that_runs_out_frees_the_purchase() {
    let mut test = TestMarket::new(Rules::permits());
    test.act("owner", Action::Permit(Permit { expires: u64::MAX, ..test.permit() })).unwrap();
    test.claim("ann", "desk lamp", 300).unwrap();
    let mut walkaway = Submission { buyer: "ann".into(), order: Some(test.order("ann")), ..Submission::default() };
    walkaway.stamp(&test.market, &key("ann"), test.now);
    test.submit(walkaway).unwrap();
    test.claim("bob", "desk lamp", 300).unwrap();
    test.now = test.now.plus_millis(600_000);
    test.claim("ann", "desk lamp", 300).unwrap();
}

#[test]
fn a_permit_covers_only_its_buyers_and_its_scope() {
    let mut test = TestMarket::new(Rules::permits());
    let narrow = Permit { buyers: vec!["ann".into()], scope: vec!["chair".into()], ..test.permit() };
    let permit = test.act("owner", Action::Permit(narrow)).unwrap();
    assert_eq!(test.claim("ann", "a", 1), Err(Reason::OutOfScope.citing(permit)));
    assert_eq!(test.claim("bob", "a", 1), Err(Reason::NoPermit.citing(permit)));
}

#[test]
fn a_bill_above_the_limit_or_with_no_attribution_does_not_complete() {
    let (mut test, _) = permitted(Rules::permits());
    let claim = test.claim("ann", "desk lamp", 200).unwrap();
    test.clear("ann").unwrap();
    assert_eq!(test.pay("ann", 201), Err(Reason::OverLimit.citing(claim)));
    test.claim("ann", "desk lamp", 200).unwrap();
    let cleared = test.clear("ann").unwrap();
    let mut unattributed = test.submission("ann", 200);
    unattributed.papers.as_mut().unwrap().attribution = None;
    assert_eq!(test.submit(unattributed), Err(Reason::BadAttribution.citing(cleared)));
    assert_eq!((test.deals(), spent(&test)), (0, 0));
}

#[test]
fn an_intent_is_the_principals_for_one_cart_merchant_and_use() {
    let (mut test, _) = permitted(Rules::permits());
    let claim = test.claim("ann", "desk lamp", 200).unwrap();
    let honest = test.purchase("ann");
    let due = test.market.intent_due(test.market.open_claim(&honest.order, test.now).unwrap(), SHOP, test.now).unwrap();
    let altered = [
        IntentTerms { limit: 201, ..due.clone() },
        IntentTerms { cart: "other".into(), ..due.clone() },
        IntentTerms { merchant: "other".into(), ..due.clone() },
        IntentTerms { iat: due.iat - 301, ..due.clone() },
    ];
    let forged = [Some(due.clone().signed(&key("ann"))), Some(Intent::Jwt("a.b.c".into())), None];
    for intent in altered.map(|terms| Some(terms.signed(&key("owner")))).into_iter().chain(forged) {
        let answer = test.act("ann", Action::Purchase(Purchase { intent, ..honest.clone() }));
        assert_eq!(answer, Err(Reason::BadIntent.citing(claim)));
    }
    let used = test.act("ann", Action::Purchase(honest.clone())).unwrap();
    assert_eq!(test.act("ann", Action::Purchase(honest)), Err(Reason::IntentUsed.citing(used)));
    test.restart();
}

#[test]
fn an_intent_that_its_own_claims_rule_out_is_refused() {
    use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
    use serde_json::{Value, json};

    let answer = |header: Value, added: fn(u64) -> Value| {
        let (mut test, _) = permitted(Rules::permits());
        test.claim("ann", "desk lamp", 200).unwrap();
        let honest = test.purchase("ann");
        let mut claims = json!(honest.intent.as_ref().unwrap().terms());
        claims.as_object_mut().unwrap().append(added(test.now.whole_seconds()).as_object_mut().unwrap());
        let body = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let crate::domain::Signature::Ed25519(signature) = key("owner").sign(body.as_str()) else { unreachable!() };
        let token = format!("{body}.{}", BASE64_URL_SAFE_NO_PAD.encode(*signature));
        let answer = test.act("ann", Action::Purchase(Purchase { intent: Some(Intent::Jwt(token.into())), ..honest }));
        test.restart();
        answer.map(drop).map_err(|denial| denial.reason)
    };
    let plain = || json!({"alg": "EdDSA"});
    assert_eq!(answer(plain(), |now| json!({"exp": now + 1, "nbf": now, "aud": ["other", "trustmarket"]})), Ok(()));
    let unusable = Err(Reason::IntentNotUsable);
    assert_eq!(answer(plain(), |now| json!({"exp": now})), unusable);
    assert_eq!(answer(plain(), |_| json!({"exp": "never"})), unusable);
    assert_eq!(answer(plain(), |now| json!({"nbf": now + 1})), unusable);
    assert_eq!(answer(plain(), |_| json!({"aud": "other"})), unusable);
    assert_eq!(answer(json!({"alg": "EdDSA", "crit": ["x"], "x": 1}), |_| json!({})), unusable);
}
