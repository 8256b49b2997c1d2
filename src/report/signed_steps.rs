//! An order's signed actions and refusals, each refusal with the entry that caused it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::domain::{Text, printable};
use crate::lang::{Lang, tr};
use crate::market::{Action, Denial, Entry, Event};

/// The steps of one order beyond the class's, in ledger order.
#[derive(Default)]
pub struct Steps {
    steps: Vec<(u64, Event, Option<Denial>)>,
    causes: BTreeMap<u64, Event>,
}

impl Steps {
    /// Keeps the entry if it is about `order`.
    pub fn note(&mut self, order: &str, seq: u64, entry: &Entry) {
        let (about, denial) = match &entry.event {
            Event::Action(signed) => (signed.action.order(), None),
            Event::Refusal(refused) => (refused.action.order(), Some(refused.denial)),
            Event::Result(verdict) if verdict.denial.is_some() => {
                (verdict.order.as_ref(), verdict.denial.as_deref().copied())
            }
            _ => return,
        };
        if about.is_some_and(|id| id == order) {
            self.steps.push((seq, entry.event.clone(), denial));
        }
    }

    pub fn has_causes(&self) -> bool {
        self.steps.iter().any(|(.., denial)| denial.is_some_and(|denial| denial.cause.is_some()))
    }

    /// Keeps the entry if a refusal names it. A cause comes before its refusal, so it takes a second reading to find.
    pub fn note_cause(&mut self, seq: u64, entry: &Entry) {
        if self.steps.iter().any(|(.., denial)| denial.is_some_and(|denial| denial.cause == Some(seq))) {
            self.causes.insert(seq, entry.event.clone());
        }
    }

    fn cause(&self, denial: Option<Denial>) -> Option<(&u64, &Event)> {
        self.causes.get_key_value(&denial?.cause?)
    }

    pub fn json(&self) -> Value {
        let entry = |seq: &u64, event: &Event| {
            let mut data = Vec::new();
            event.write_data(&mut data);
            json!({"entry": seq, "kind": event.kind(), "data": serde_json::from_slice::<Value>(&data).ok()})
        };
        let step = |(seq, event, denial): &(u64, Event, Option<Denial>)| {
            let mut step = entry(seq, event);
            step["cause"] = self.cause(*denial).map(|(seq, event)| entry(seq, event)).into();
            step
        };
        self.steps.iter().map(step).collect()
    }

    pub fn text(&self, lang: Lang) -> Option<String> {
        let mut lines = vec![tr!(lang, "Signed actions", "서명된 요청")];
        for (seq, event, denial) in &self.steps {
            lines.push(tr!(lang, "  Entry {seq}: {}", "  원장 {seq}번: {}", told(event, lang)));
            lines.extend(
                denial.map(|denial| tr!(lang, "    Refused: {}.", "    거절: {}.", Denial::from(denial.reason))),
            );
            lines.extend(self.cause(*denial).map(|(seq, cause)| {
                tr!(lang, "    Because of entry {seq}: {}", "    원인은 원장 {seq}번: {}", told(cause, lang))
            }));
        }
        (!self.steps.is_empty()).then(|| lines.join("\n"))
    }
}

pub(super) fn told(event: &Event, lang: Lang) -> String {
    let result = |buyer: &Text, stars: Option<u8>| {
        let stars = stars.map_or(String::new(), |stars| tr!(lang, ", with {stars} of 5 stars", ", 별 {stars}개"));
        tr!(lang, "a result in the name of {buyer}{stars}", "{buyer} 이름의 결과{stars}")
    };
    let action = match event {
        Event::Action(signed) => &signed.action,
        Event::Refusal(refused) => &refused.action,
        Event::Result(verdict) => return printable(&result(&verdict.buyer, verdict.stars)),
        other => return printable(other.kind()),
    };
    printable(&match action {
        Action::Claim(claim) => tr!(
            lang,
            "{} claims purchase {} for up to {}, under permit {}",
            "{}의 claim: 구매 {}, 최대 {}, permit {}",
            claim.buyer,
            claim.purchase,
            claim.amount,
            claim.permit
        ),
        Action::Purchase(purchase) => {
            tr!(lang, "{} asks to buy from {}", "{}의 구매 요청: {}", purchase.buyer, purchase.shop)
        }
        Action::Permit(permit) => tr!(
            lang,
            "{} grants permit {}: {}, up to {} each and {} in all, until {}",
            "{}의 permit {}: 품목 {}, 건당 {}, 총 {}, 만료 {}",
            permit.principal,
            permit.id,
            permit.scope.join("/"),
            permit.per_purchase,
            permit.cap,
            permit.expires
        ),
        Action::Revocation(revocation) => tr!(lang, "permit {} is revoked", "permit {} 철회", revocation.permit),
        Action::Manifest(manifest) => tr!(
            lang,
            "the manifest of {}, revision {}: {}, tier {}",
            "{}의 manifest {}판: {}, 등급 {}",
            manifest.name,
            manifest.revision,
            json!(manifest.state).as_str().unwrap_or_default(),
            manifest.tier
        ),
        Action::Result(summary) => result(&summary.buyer, summary.stars),
        Action::Profile(_) => tr!(lang, "an agent publishes its profile", "에이전트가 프로필을 올립니다"),
        Action::Genesis(_) => tr!(lang, "a shop applies to the registry", "가게가 등록소에 등록을 신청합니다"),
        Action::Registrar(key) => tr!(lang, "the key of the registry {} is let in", "등록소 {}의 키 등록", key.name),
        Action::Principal(key) => {
            tr!(lang, "the key of the principal {} is let in", "위임자(principal) {}의 키 등록", key.name)
        }
    })
}
