//! Messages and tasks. Reading is lenient. Writing adds no field of ours, because older SDKs refuse unknown ones.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::domain::{Receipt, Text};
use crate::haggle::{Bill, Fault, Played};
use crate::lang::{self, msg};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    pub role: Text,
    pub message_id: Text,
    pub parts: Vec<Part>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_id: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_id: Option<Text>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Part {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Task {
    pub id: Text,
    pub context_id: Text,
    pub status: Status,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub artifacts: Vec<Artifact>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    pub state: State,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Message>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    #[serde(rename = "TASK_STATE_SUBMITTED")]
    Submitted,
    #[serde(rename = "TASK_STATE_WORKING")]
    Working,
    #[serde(rename = "TASK_STATE_INPUT_REQUIRED")]
    InputRequired,
    #[serde(rename = "TASK_STATE_COMPLETED")]
    Completed,
    #[serde(rename = "TASK_STATE_REJECTED")]
    Rejected,
    #[serde(rename = "TASK_STATE_CANCELED")]
    Canceled,
    #[serde(rename = "TASK_STATE_FAILED")]
    Failed,
    #[default]
    #[serde(other, rename = "TASK_STATE_UNSPECIFIED")]
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Artifact {
    pub artifact_id: Text,
    pub name: Text,
    pub parts: Vec<Part>,
}

impl Message {
    pub const BUYER: &str = "ROLE_USER";
    pub const SHOP: &str = "ROLE_AGENT";

    /// A message of one text part, within `task` if there is one.
    pub fn new(role: &str, id: &str, text: &str, task: Option<&Task>) -> Self {
        let named = |id: &Text| Some(id.clone()).filter(|id| !id.is_empty());
        Message {
            role: role.into(),
            message_id: id.into(),
            parts: vec![Part { text: Some(text.to_owned()), data: None }],
            task_id: task.and_then(|task| named(&task.id)),
            context_id: task.and_then(|task| named(&task.context_id)),
        }
    }

    /// Its text parts, a line each. None if it has no text part.
    pub fn text(&self) -> Option<String> {
        let lines: Vec<&str> = self.parts.iter().filter_map(|part| part.text.as_deref()).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

impl Task {
    /// The shop's latest words.
    pub fn text(&self) -> String {
        self.status.message.as_ref().and_then(Message::text).unwrap_or_default()
    }

    /// The receipt exactly as the shop wrote it: the first data part with a price.
    pub fn raw_receipt(&self) -> Option<&Map<String, Value>> {
        let parts = self.artifacts.iter().flat_map(|artifact| &artifact.parts);
        parts.filter_map(|part| part.data.as_ref()?.as_object()).find(|fields| fields.contains_key("price"))
    }

    /// The receipt as the kit reads it. A week-6 one says `seller` for `shop` and has no `task`.
    pub fn receipt(&self) -> Result<Receipt, lang::Message> {
        let missing = || {
            msg!("no artifact has a data part with a `price`", "`price`가 든 data 파트가 어느 artifact에도 없습니다")
        };
        let mut fields = self.raw_receipt().ok_or_else(missing)?.clone();
        if !fields.contains_key("shop")
            && let Some(seller) = fields.remove("seller")
        {
            fields.insert("shop".to_owned(), seller);
        }
        fields.entry("task").or_insert_with(|| self.id.as_str().into());
        Receipt::handed_in(fields)
    }

    /// The bill of a task that has ended in a deal.
    pub fn bill(&self) -> Played<Bill> {
        let unusable = |why| {
            Fault::new(msg!(
                "made a deal with no usable receipt: {why}",
                "거래는 했는데 쓸 수 있는 영수증이 없습니다: {why}"
            ))
        };
        self.receipt().map(Bill::of_receipt).map_err(unusable)
    }
}
