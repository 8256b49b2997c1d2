//! Frozen criteria. A hash beside the criteria catches an edit, but not an edit whose hash was updated too. So each
//! verdict keeps its criteria whole, and the next run compares with those.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::file::StudyFile;
use crate::domain::{canon, sha256_hex};
use crate::lang::{Message, msg};

pub struct Criteria {
    pub whole: Value,
    pub sha256: String,
    /// What differs from the earlier verdict's criteria or from the study's own pin, such as `claims.pays`.
    pub changes: Vec<Message>,
    /// The hashes that earlier verdicts in this folder were judged by. Running again does not clear them.
    pub earlier: BTreeSet<String>,
}

impl Criteria {
    pub fn of(file: &StudyFile, earlier_verdict: Option<&Value>) -> Self {
        let mut whole = json!({
            "base": file.base,
            "scenario": file.scenario,
            "controls": file.controls,
            "measures": file.measures,
            "arms": file.arms.iter().map(|arm| (&arm.name, json!(arm))).collect::<Value>(),
            "claims": file.claims.iter().map(|claim| (&claim.id, json!(claim))).collect::<Value>(),
        });
        // Left out when empty, so that a study which has neither keeps its hash.
        if !file.cases.is_empty() {
            whole["cases"] = json!(file.cases);
        }
        if !file.depends.is_empty() {
            whole["depends"] = json!(file.depends);
        }
        let mut criteria =
            Criteria { sha256: sha256_hex(canon(&whole)), whole, changes: Vec::new(), earlier: BTreeSet::new() };
        if file.criteria_sha256.as_ref().is_some_and(|pinned| !pinned.eq_ignore_ascii_case(&criteria.sha256)) {
            criteria.changes.push(msg!("the study file's criteria_sha256", "연구 파일의 criteria_sha256"));
        }
        if let Some(verdict) = earlier_verdict {
            criteria.compare(verdict);
        }
        criteria
    }

    fn compare(&mut self, verdict: &Value) {
        let before = &verdict["criteria"];
        let their_hash = sha256_hex(canon(before));
        let still_earlier = verdict["earlier_criteria"].as_array().into_iter().flatten();
        self.earlier.extend(still_earlier.filter_map(Value::as_str).map(str::to_owned));
        if verdict["criteria_sha256"] != their_hash {
            self.changes.push(msg!(
                "the hash in the earlier verdict.json, which does not match its own criteria",
                "이전 verdict.json의 해시(그 파일의 기준과 맞지 않음)"
            ));
        }
        let parts = [&self.whole, before].into_iter().filter_map(Value::as_object).flat_map(|parts| parts.keys());
        for part in BTreeSet::from_iter(parts) {
            let now = &self.whole[part];
            let then = &before[part];
            let tables = [now, then].into_iter().filter_map(Value::as_object);
            let keys: BTreeSet<&String> = tables.flat_map(|table| table.keys()).collect();
            if keys.is_empty() && now != then {
                self.changes.push(Message::of(part));
            }
            let changed = keys.into_iter().filter(|key| now[*key] != then[*key]);
            self.changes.extend(changed.map(|key| Message::of(format_args!("{part}.{key}"))));
        }
        if their_hash != self.sha256 {
            self.earlier.insert(their_hash);
        }
    }
}
