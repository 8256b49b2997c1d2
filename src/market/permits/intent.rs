//! A principal's word for one purchase, as a JSON Web Token signed with EdDSA (RFC 7519, RFC 8037).

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Held;
use super::wallets::is_id;
use crate::domain::{Labelled, Price, PublicKey, Scheme, SecretKey, ShopId, Signable, Signature, Text, Time, canon};
use crate::market::{Denial, FRESH_MILLIS, Market, Reason};

/// The token's payload. It has no `exp` or `aud`: it is evidence, which must verify years later from the key alone.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct IntentTerms {
    /// The agent ids of the principal and of the buyer.
    pub iss: Text,
    pub sub: Text,
    /// Whole Unix seconds.
    pub iat: u64,
    pub jti: Text,
    pub cart: Text,
    pub limit: Price,
    pub merchant: Text,
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Intent {
    Jwt(Text),
    /// What stands in for the token under the cheap tag.
    #[serde(skip)]
    Tagged(Box<IntentTerms>, Signature),
}

#[derive(Hash, Serialize)]
struct Cart<'a> {
    item: &'a str,
    purchase: &'a str,
}

impl Signable for Cart<'_> {
    fn signed_bytes(&self) -> Vec<u8> {
        canon(self)
    }
}

const HEADER: &str = r#"{"alg":"EdDSA","typ":"JWT"}"#;
const TAGGED: &str = "intent";
/// What a token's `aud` may name, beside the merchant.
const AUDIENCE: &str = "trustmarket";

impl IntentTerms {
    pub fn signed(self, principal: &SecretKey) -> Intent {
        if principal.public().scheme() == Scheme::Tag {
            let tag = principal.sign(&Labelled(TAGGED, &self));
            return Intent::Tagged(Box::new(self), tag);
        }
        let encode = |bytes: &[u8]| BASE64_URL_SAFE_NO_PAD.encode(bytes);
        let body = format!("{}.{}", encode(HEADER.as_bytes()), encode(&canon(&self)));
        let Signature::Ed25519(signature) = principal.sign(body.as_str()) else { unreachable!("the key is Ed25519") };
        Intent::Jwt(format!("{body}.{}", encode(&*signature)).into())
    }
}

fn json_part<T: serde::de::DeserializeOwned>(token: &str, index: usize) -> Option<T> {
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(index)?).ok()?).ok()
}

fn verify_jwt(token: &str, key: &PublicKey) -> Option<bool> {
    let (body, signature) = token.rsplit_once('.').filter(|(body, _)| body.matches('.').count() == 1)?;
    let signature = Signature::Ed25519(Box::new(BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?.try_into().ok()?));
    Some(json_part::<Value>(token, 0)?["alg"] == "EdDSA" && key.verifies(body, &signature))
}

/// Whether a token may be used here and now, by what its signer has added to the terms (RFC 7519 4.1, RFC 7515 4.1.11).
fn is_usable(token: &str, merchant: &str, now: Time) -> Option<bool> {
    let header: Value = json_part(token, 0)?;
    let claims: Value = json_part(token, 1)?;
    let holds = |name: &str, test: &dyn Fn(&Value) -> bool| claims.get(name).is_none_or(test);
    let is_ours = |audience: &Value| audience == AUDIENCE || audience == merchant;
    Some(
        // We understand no extension, so any that is marked critical is unknown.
        header.get("crit").is_none()
            && holds("exp", &|time| time.as_f64().is_some_and(|time| now.seconds() < time))
            && holds("nbf", &|time| time.as_f64().is_some_and(|time| now.seconds() >= time))
            && holds("aud", &|aud| is_ours(aud) || aud.as_array().is_some_and(|list| list.iter().any(is_ours))),
    )
}

impl Intent {
    /// What it says, whoever signed it.
    pub fn terms(&self) -> Option<IntentTerms> {
        match self {
            Intent::Jwt(token) => json_part(token, 1),
            Intent::Tagged(terms, _) => Some((**terms).clone()),
        }
    }

    pub fn is_by(&self, key: &PublicKey) -> bool {
        match self {
            Intent::Jwt(token) => verify_jwt(token, key) == Some(true),
            Intent::Tagged(terms, tag) => key.verifies(&Labelled(TAGGED, &**terms), tag),
        }
    }
}

impl Market {
    /// The intent that backs this claim at this shop, with the order's id as its own.
    pub fn intent_due(&self, held: &Held, shop: ShopId, now: Time) -> Option<IntentTerms> {
        let claim = &held.claim;
        let principal = self.principal_of(held)?;
        let cart = Cart { item: self.desk.item_of(self.desk.order(&claim.order)?), purchase: &claim.purchase };
        // Without manifests a shop has no genesis, and its key is all that names it.
        let merchant = if self.rules.manifests { self.merchants().of(shop) } else { None };
        let merchant = merchant.map(|merchant| merchant.id.clone());
        Some(IntentTerms {
            iss: principal.agent_id(),
            sub: self.registry.buyer_key(&claim.buyer)?.agent_id(),
            iat: now.whole_seconds(),
            jti: claim.order.clone(),
            cart: principal.scheme().digest(&cart),
            limit: claim.amount,
            merchant: merchant.unwrap_or_else(|| self.registry.shops()[shop.0].key.agent_id()),
        })
    }

    fn principal_of(&self, held: &Held) -> Option<&PublicKey> {
        self.wallets().principal_key(&self.wallets().account(&held.claim.permit)?.permit.principal)
    }

    /// The principal chooses the id and the time, and may set a limit under the claim's.
    pub(in crate::market) fn judge_intent(
        &self,
        now: Time,
        intent: Option<&Intent>,
        held: &Held,
        shop: ShopId,
    ) -> Result<(), Denial> {
        let bad = Reason::BadIntent.citing(held.entry);
        let by_principal = intent.filter(|intent| self.principal_of(held).is_some_and(|key| intent.is_by(key)));
        let (given, due) = by_principal.and_then(Intent::terms).zip(self.intent_due(held, shop, now)).ok_or(bad)?;
        if let Some(entry) = self.wallets().intents.get(&(given.iss.clone(), given.jti.clone())) {
            return Err(Reason::IntentUsed.citing(*entry));
        }
        let is_fresh = given.iat.abs_diff(due.iat) <= FRESH_MILLIS / 1000;
        let due = IntentTerms { iat: given.iat, jti: given.jti.clone(), limit: given.limit.min(due.limit), ..due };
        bad.unless(is_fresh && is_id(&given.jti) && given == due)?;
        match intent {
            Some(Intent::Jwt(token)) if is_usable(token, &due.merchant, now) != Some(true) => {
                Err(Reason::IntentNotUsable.citing(held.entry))
            }
            _ => Ok(()),
        }
    }
}
