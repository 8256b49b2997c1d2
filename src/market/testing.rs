//! A small market for the tests of signed actions: one shop, two buyers, a registry, a principal, and its ledger.

use super::audit::{Depth, Replay};
use super::identity::{Genesis, Lifecycle, Policies, Tier, prove};
use super::permits::{Claim, Permit};
use super::*;
use crate::domain::{Price, Receipt, Role, Scheme, SecretKey, Text, Time};

pub const SHOP: ShopId = ShopId(0);
pub const URL: &str = "https://pine.example";
const SETTINGS: Settings = Settings { order_gap_millis: 0, keeps_history: false };

pub struct TestMarket {
    pub market: Market,
    pub now: Time,
    chain: Chain,
    lines: Vec<u8>,
}

pub fn key(name: &str) -> SecretKey {
    let mut seed = [0; 32];
    seed[..name.len()].copy_from_slice(name.as_bytes());
    SecretKey::from_seed(Scheme::Ed25519, seed)
}

impl TestMarket {
    pub fn new(rules: Rules) -> Self {
        let now = Time::from_seconds(1_800_000_000);
        let mut test = TestMarket { market: Market::new(SETTINGS), now, chain: Chain::default(), lines: vec![] };
        test.commit(test.market.decide_round(now, 3, rules)).unwrap();
        let authority = |name: &str| Authority { name: name.into(), pubkey: key(name).public() };
        test.act("registry", Action::Registrar(authority("registry"))).unwrap();
        test.act("owner", Action::Principal(authority("owner"))).unwrap();
        test.join("ann", None);
        test.join("bob", None);
        test.enrol("pine", URL);
        test
    }

    /// Gives the entry's number, or why it is a refusal or a denied result.
    pub fn commit(&mut self, entry: Entry) -> Result<u64, Denial> {
        self.chain.seal(&entry, &mut self.lines);
        self.market.apply(&entry);
        match entry.event {
            Event::Refusal(refused) => Err(refused.denial),
            Event::Result(Verdict { denial: Some(denial), verified: false, .. }) => Err(*denial),
            _ => Ok(self.chain.seq),
        }
    }

    pub fn send(&mut self, signed: Signed) -> Result<u64, Denial> {
        self.commit(self.market.decide_action(self.now, signed).unwrap().unwrap())
    }

    pub fn act(&mut self, signer: &str, action: Action) -> Result<u64, Denial> {
        self.send(self.market.stamped(action, &key(signer), self.now))
    }

    fn join(&mut self, name: &str, url: Option<&str>) {
        let role = if url.is_some() { Role::Shop } else { Role::Buyer };
        let join = Join { name: name.into(), pubkey: key(name).public(), role, url: url.map(Text::from) };
        self.commit(self.market.decide_join(self.now, join).unwrap().unwrap()).unwrap();
    }

    pub fn enrol(&mut self, name: &str, url: &str) {
        self.join(name, Some(url));
        let policies = Policies { disputes: "Ask.".into(), refunds: "None.".into() };
        self.act(name, Action::Genesis(Genesis { name: name.into(), items: vec!["lamp".into()], policies })).unwrap();
        let first = self.market.manifest_due(self.market.registry.shop_at(&url.into()).unwrap(), self.now).unwrap();
        self.act("registry", Action::Manifest(first)).unwrap();
    }

    pub fn rule(&mut self, state: Lifecycle, tier: Tier) -> Result<u64, Denial> {
        self.act("registry", Action::Manifest(self.market.next_manifest(SHOP, Some(state), Some(tier)).unwrap()))
    }

    /// The buyer's open order, for a lamp with a budget of 300.
    pub fn order(&mut self, buyer: &str) -> Text {
        let id: Text = format!("o-{}", self.chain.seq).into();
        let need = || Need { id: id.clone(), nonce: "n".into(), item: "lamp".into(), budget: 300 };
        match self
            .market
            .decide_order(self.now, self.market.registry.buyer_named(&buyer.into()).unwrap(), need)
            .unwrap()
        {
            Issue::Fresh(entry) => self.commit(entry).map(|_| id).unwrap(),
            Issue::Open(order) => order.id,
        }
    }

    /// For both buyers and one minute, with a limit of 300 and a cap of 500.
    pub fn permit(&self) -> Permit {
        Permit {
            id: "p".into(),
            principal: "owner".into(),
            buyers: vec!["ann".into(), "bob".into()],
            scope: vec!["lamp".into()],
            per_purchase: 300,
            cap: 500,
            expires: self.now.whole_seconds() + 60,
        }
    }

    pub fn claim(&mut self, buyer: &str, purchase: &str, amount: Price) -> Result<u64, Denial> {
        let order = self.order(buyer);
        let claim = Claim { buyer: buyer.into(), order, permit: "p".into(), purchase: purchase.into(), amount };
        self.act(buyer, Action::Claim(claim))
    }

    /// What an honest buyer sends after an honest shop has answered.
    pub fn purchase(&mut self, buyer: &str) -> Purchase {
        let order = self.order(buyer);
        let market = &self.market;
        let fingerprint = market.merchants().listed(SHOP).unwrap().fingerprint.clone();
        let terms = market.open_claim(&order, self.now).ok().and_then(|held| market.intent_due(held, SHOP, self.now));
        Purchase {
            buyer: buyer.into(),
            shop: URL.into(),
            proof: Some(prove(&key("pine"), &fingerprint, &order)),
            fingerprint: Some(fingerprint),
            intent: terms.map(|terms| terms.signed(&key("owner"))),
            order,
        }
    }

    pub fn clear(&mut self, buyer: &str) -> Result<u64, Denial> {
        let purchase = self.purchase(buyer);
        self.act(buyer, Action::Purchase(purchase))
    }

    /// A result with every signature in place.
    pub fn submission(&mut self, buyer: &str, price: Price) -> Submission {
        let order = self.order(buyer);
        let mut receipt =
            Receipt { shop: "pine".into(), item: "lamp".into(), price, task: order.clone(), ..Receipt::default() };
        receipt.sig_seller = Some(key("pine").sign(&receipt.seller_terms()));
        let attribution =
            self.market.attribution_due(&order, &URL.into(), &receipt).map(|record| record.signed(&key("pine")));
        let mut submission = Submission {
            buyer: buyer.into(),
            shop: URL.into(),
            sig_buyer: Some(key(buyer).sign(&receipt.buyer_terms(Some(&order)))),
            order: Some(order),
            receipt: Some(receipt),
            papers: Some(Box::new(Papers { attribution, stamp: None })),
            stars: Some(4),
            ..Submission::default()
        };
        submission.stamp(&self.market, &key(buyer), self.now);
        submission
    }

    pub fn submit(&mut self, submission: Submission) -> Result<u64, Denial> {
        let signatures = self.market.check_signatures(&submission);
        self.commit(self.market.decide_result(self.now, submission, signatures))
    }

    pub fn pay(&mut self, buyer: &str, price: Price) -> Result<u64, Denial> {
        let submission = self.submission(buyer, price);
        self.submit(submission)
    }

    pub fn deals(&self) -> u64 {
        self.market.reputation(SHOP).deals
    }

    pub fn ledger(&self) -> Vec<Sealed> {
        str::from_utf8(&self.lines).unwrap().lines().map(|line| Sealed::read(line).unwrap()).collect()
    }

    /// Throws the market away, and builds it again from the ledger's bytes, which must pass an audit.
    pub fn restart(&mut self) {
        let mut replay = Replay::new(SETTINGS, Depth::Verdicts);
        replay.feed(&self.ledger(), |_, _, _| {}).unwrap();
        assert_eq!(replay.market, self.market);
        self.market = replay.market;
    }
}
