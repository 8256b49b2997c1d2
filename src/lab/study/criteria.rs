//! Frozen criteria. A hash beside the criteria catches an edit, but not an edit whose hash was updated too. So each
//! verdict keeps its criteria whole, and the next run compares with those.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Study;
use crate::domain::{canon, sha256_hex};

pub struct Criteria {
    pub whole: Value,
    pub sha256: String,
    /// What differs from the earlier verdict's criteria or from the study's own pin, such as `claims.pays`.
    pub changes: Vec<String>,
    /// The hashes that earlier verdicts in this folder were judged by. Running again does not clear them.
    pub earlier: BTreeSet<String>,
}

impl Criteria {
    pub fn of(study: &Study, earlier_verdict: Option<&Value>) -> Self {
        let file = &study.file;
        let whole = json!({
            "base": file.base,
            "scenario": file.scenario,
            "controls": file.controls,
            "measures": file.measures,
            "arms": file.arms.iter().map(|arm| (&arm.name, json!(arm))).collect::<Value>(),
            "claims": file.claims.iter().map(|claim| (&claim.id, json!(claim))).collect::<Value>(),
        });
        let mut criteria =
            Criteria { sha256: sha256_hex(canon(&whole)), whole, changes: Vec::new(), earlier: BTreeSet::new() };
        if file.criteria_sha256.as_ref().is_some_and(|pinned| !pinned.eq_ignore_ascii_case(&criteria.sha256)) {
            criteria.changes.push("the study file's criteria_sha256".to_owned());
        }
        if let Some(verdict) = earlier_verdict {
            criteria.compare(verdict);
        }
        criteria
    }

    fn compare(&mut self, verdict: &Value) {
        let (before, their_hash) = (&verdict["criteria"], sha256_hex(canon(&verdict["criteria"])));
        self.earlier.extend(
            verdict["earlier_criteria"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|hash| Some(hash.as_str()?.to_owned())),
        );
        if verdict["criteria_sha256"] != their_hash {
            self.changes.push("the hash in the earlier verdict.json, which does not match its own criteria".to_owned());
        }
        for (part, now) in self.whole.as_object().into_iter().flatten().filter(|(part, now)| before[*part] != **now) {
            let keys: BTreeSet<&String> = [now, &before[part]]
                .into_iter()
                .filter_map(Value::as_object)
                .flat_map(|members| members.keys())
                .collect();
            self.changes.extend(keys.is_empty().then(|| part.clone()));
            self.changes.extend(
                keys.into_iter().filter(|key| now[*key] != before[part][*key]).map(|key| format!("{part}.{key}")),
            );
        }
        self.earlier.extend((their_hash != self.sha256).then_some(their_hash));
    }
}
