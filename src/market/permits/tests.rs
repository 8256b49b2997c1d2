use super::*;
use crate::market::testing::{Fair, SHOP, key};
use crate::market::{Action, Event, Purchase, Reason, Rules, Submission};

/// A market with the permit granted, and the permit's entry.
fn permitted(rules: Rules) -> (Fair, u64) {
    let mut fair = Fair::new(rules);
    let entry = fair.act("owner", Action::Permit(fair.permit())).unwrap();
    (fair, entry)
}

fn revoke(fair: &mut Fair) -> u64 {
    fair.act("owner", Action::Revocation(Revocation { permit: "p".into() })).unwrap()
}

fn spent(fair: &Fair) -> u64 {
    fair.market.wallets().account("p").unwrap().spent
}

#[test]
fn an_honest_purchase_counts_and_frees_the_rest_of_its_claim() {
    let (mut fair, _) = permitted(Rules::permits());
    fair.claim("ann", "desk lamp", 300).unwrap();
    fair.clear("ann").unwrap();
    fair.pay("ann", 200).unwrap();
    assert_eq!((fair.deals(), spent(&fair)), (1, 200));
    fair.claim("bob", "hall lamp", 300).unwrap();
    fair.restart();
}

#[test]
fn spending_after_revocation_fails_closed() {
    let (mut fair, _) = permitted(Rules::permits());
    fair.claim("ann", "desk lamp", 300).unwrap();
    fair.clear("ann").unwrap();
    let revoked = Err(Reason::Revoked.citing(revoke(&mut fair)));
    assert_eq!(fair.pay("ann", 200), revoked);
    assert_eq!(fair.claim("bob", "hall lamp", 100), revoked);
    assert_eq!((fair.deals(), spent(&fair)), (0, 0));
}

#[test]
fn a_second_claim_is_refused_and_cites_the_first() {
    let (mut fair, _) = permitted(Rules::permits());
    let taken = Err(Reason::AlreadyClaimed.citing(fair.claim("ann", "desk lamp", 200).unwrap()));
    assert_eq!(fair.claim("bob", "desk lamp", 200), taken);
    fair.clear("ann").unwrap();
    fair.pay("ann", 150).unwrap();
    assert_eq!(fair.claim("bob", "desk lamp", 200), taken);
}

#[test]
fn every_refusal_is_recorded_with_its_reason() {
    let (mut fair, permit) = permitted(Rules::permits());
    let refusals = [fair.claim("ann", "a", 301), fair.clear("ann"), fair.act("bob", Action::Permit(fair.permit()))];
    let expected = [Reason::OverLimit.citing(permit), Reason::NoClaim.into(), Reason::BadSignature.into()];
    assert_eq!(refusals, expected.map(Err));
    let denial = |event| if let Event::Refusal(refused) = event { Some(refused.denial) } else { None };
    assert!(fair.ledger().into_iter().filter_map(|sealed| denial(sealed.entry.event)).eq(expected));
}

#[test]
fn revoking_voids_open_claims() {
    let (mut fair, _) = permitted(Rules::permits());
    fair.claim("ann", "desk lamp", 300).unwrap();
    let revoked = Reason::Revoked.citing(revoke(&mut fair));
    let wallets = fair.market.wallets();
    assert_eq!(wallets.open_claims(wallets.account("p").unwrap(), fair.now).count(), 0);
    assert_eq!(fair.clear("ann"), Err(revoked));
    fair.act("owner", Action::Permit(Permit { id: "q".into(), ..fair.permit() })).unwrap();
    let order = fair.order("bob");
    let claim = Claim { buyer: "bob".into(), order, permit: "q".into(), purchase: "desk lamp".into(), amount: 300 };
    fair.act("bob", Action::Claim(claim)).unwrap();
}

#[test]
fn two_claims_of_300_cannot_both_pass_a_cap_of_500() {
    for [first, second] in [["ann", "bob"], ["bob", "ann"]] {
        let (mut fair, _) = permitted(Rules::permits());
        let holding = fair.claim(first, "desk lamp", 300).unwrap();
        assert_eq!(fair.claim(second, "hall lamp", 300), Err(Reason::OverCap.citing(holding)));
        fair.claim(second, "hall lamp", 200).unwrap();
    }
}

#[test]
fn an_expired_permit_is_refused() {
    let (mut fair, permit) = permitted(Rules::permits());
    fair.now = fair.now.plus_millis(59_999);
    fair.claim("ann", "desk lamp", 100).unwrap();
    fair.clear("ann").unwrap();
    fair.now = fair.now.plus_millis(1);
    assert_eq!(fair.claim("bob", "hall lamp", 100), Err(Reason::Expired.citing(permit)));
    assert_eq!(fair.pay("ann", 100), Err(Reason::Expired.citing(permit)));
}

#[test]
fn all_of_it_survives_a_restart() {
    let (mut fair, permit) = permitted(Rules::permits());
    let first = fair.claim("ann", "desk lamp", 300).unwrap();
    fair.restart();
    assert_eq!(fair.claim("bob", "desk lamp", 100), Err(Reason::AlreadyClaimed.citing(first)));
    assert_eq!(fair.claim("bob", "hall lamp", 300), Err(Reason::OverCap.citing(first)));
    fair.now = fair.now.plus_millis(60_000);
    fair.restart();
    assert_eq!(fair.claim("bob", "hall lamp", 100), Err(Reason::Expired.citing(permit)));
    let revoked = revoke(&mut fair);
    fair.restart();
    assert_eq!(fair.clear("ann"), Err(Reason::Revoked.citing(revoked)));
}

#[test]
fn without_the_claims_switch_a_wallet_pays_twice_and_passes_its_cap() {
    let (mut fair, _) = permitted(Rules { claims: false, ..Rules::permits() });
    for buyer in ["ann", "bob"] {
        fair.claim(buyer, "desk lamp", 300).unwrap();
        fair.clear(buyer).unwrap();
    }
    fair.pay("ann", 300).and(fair.pay("bob", 300)).unwrap();
    assert_eq!(spent(&fair), 600);
}

#[test]
fn a_walkaway_or_an_order_that_runs_out_frees_the_purchase() {
    let mut fair = Fair::new(Rules::permits());
    fair.act("owner", Action::Permit(Permit { expires: u64::MAX, ..fair.permit() })).unwrap();
    fair.claim("ann", "desk lamp", 300).unwrap();
    let mut walkaway = Submission { buyer: "ann".into(), order: Some(fair.order("ann")), ..Submission::default() };
    walkaway.stamp(&fair.market, &key("ann"), fair.now);
    fair.submit(walkaway).unwrap();
    fair.claim("bob", "desk lamp", 300).unwrap();
    fair.now = fair.now.plus_millis(600_000);
    fair.claim("ann", "desk lamp", 300).unwrap();
}

#[test]
fn a_permit_covers_only_its_buyers_and_its_scope() {
    let mut fair = Fair::new(Rules::permits());
    let narrow = Permit { buyers: vec!["ann".into()], scope: vec!["chair".into()], ..fair.permit() };
    let permit = fair.act("owner", Action::Permit(narrow)).unwrap();
    assert_eq!(fair.claim("ann", "a", 1), Err(Reason::OutOfScope.citing(permit)));
    assert_eq!(fair.claim("bob", "a", 1), Err(Reason::NoPermit.citing(permit)));
}

#[test]
fn a_bill_above_the_limit_or_with_no_attribution_does_not_complete() {
    let (mut fair, _) = permitted(Rules::permits());
    let claim = fair.claim("ann", "desk lamp", 200).unwrap();
    fair.clear("ann").unwrap();
    assert_eq!(fair.pay("ann", 201), Err(Reason::OverLimit.citing(claim)));
    fair.claim("ann", "desk lamp", 200).unwrap();
    let cleared = fair.clear("ann").unwrap();
    let mut unattributed = fair.submission("ann", 200);
    unattributed.papers.as_mut().unwrap().attribution = None;
    assert_eq!(fair.submit(unattributed), Err(Reason::BadAttribution.citing(cleared)));
    assert_eq!((fair.deals(), spent(&fair)), (0, 0));
}

#[test]
fn an_intent_is_the_principals_for_one_cart_merchant_and_use() {
    let (mut fair, _) = permitted(Rules::permits());
    let claim = fair.claim("ann", "desk lamp", 200).unwrap();
    let honest = fair.purchase("ann");
    let due = fair.market.intent_due(fair.market.open_claim(&honest.order, fair.now).unwrap(), SHOP, fair.now).unwrap();
    let altered = [
        IntentTerms { limit: 201, ..due.clone() },
        IntentTerms { cart: "other".into(), ..due.clone() },
        IntentTerms { merchant: "other".into(), ..due.clone() },
        IntentTerms { iat: due.iat - 301, ..due.clone() },
    ];
    let forged = [Some(due.clone().signed(&key("ann"))), Some(Intent::Jwt("a.b.c".into())), None];
    for intent in altered.map(|terms| Some(terms.signed(&key("owner")))).into_iter().chain(forged) {
        let answer = fair.act("ann", Action::Purchase(Purchase { intent, ..honest.clone() }));
        assert_eq!(answer, Err(Reason::BadIntent.citing(claim)));
    }
    let used = fair.act("ann", Action::Purchase(honest.clone())).unwrap();
    assert_eq!(fair.act("ann", Action::Purchase(honest)), Err(Reason::IntentUsed.citing(used)));
    fair.restart();
}
