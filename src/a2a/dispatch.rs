//! Answers JSON-RPC calls for any [`Shop`]. The caller owns the shop, and lends it for one call at a time.

use std::collections::VecDeque;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::rpc::Request;
use super::{Artifact, Call, Code, Message, Part, RpcError, State, Status, Task, prose};
use crate::domain::{Receipt, SecretKey, Text, clipped};
use crate::haggle::{Bill, Fault, Haggle, Move, Played, Shop, Stage, Ware};
use crate::market::Rules;

/// How many tasks one shop remembers. The oldest is forgotten first.
const TASKS_KEPT: usize = 2_000;
const ID_CHARS: usize = 200;

/// A shop as its callers meet it.
pub struct Front<'a> {
    pub name: &'a str,
    pub shop: &'a mut dyn Shop,
    pub wares: &'a [Ware],
    /// Signs the receipts of bills that the shop wants signed.
    pub key: Option<&'a SecretKey>,
    pub rules: &'a Rules,
}

impl Front<'_> {
    pub(super) fn stock(&self) -> String {
        self.wares.iter().map(|ware| ware.name.as_str()).collect::<Vec<_>>().join(", ")
    }
}

/// The truth behind one task, which the wire does not carry.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Visit {
    pub task: Text,
    /// A position in the shop's wares.
    pub item: usize,
    pub haggle: Haggle,
    pub bill: Option<Bill>,
    pub receipt: Option<Receipt>,
}

pub struct Answer {
    /// To be sent with HTTP 200, errors too.
    pub body: Value,
    /// The visit as this call left it, if the call began it, made an offer in it or canceled it.
    pub visit: Option<Visit>,
    /// The shop's fault, which failed the task.
    pub fault: Option<Box<Fault>>,
}

impl Answer {
    /// The visit, if this call ended it. The shop's owner then owes it a [`Shop::learn`].
    pub fn ended(&self) -> Option<&Visit> {
        self.visit.as_ref().filter(|visit| visit.haggle.stage != Stage::Asking)
    }
}

/// One shop's tasks.
#[derive(Default)]
pub struct Tasks {
    records: HashMap<Text, Record>,
    oldest_first: VecDeque<Text>,
}

#[derive(Default)]
struct Record {
    task: Task,
    visit: Option<Visit>,
    messages_sent: usize,
}

/// What a call did to a visit.
type Step = Played<Option<Visit>>;

#[derive(Deserialize)]
struct Send {
    message: Message,
    #[serde(default)]
    configuration: Value,
}

#[derive(Deserialize)]
struct ById {
    id: Text,
}

impl Tasks {
    /// `new_id` is asked only when a task begins, and must never repeat.
    pub fn answer(&mut self, front: &mut Front, call: Call, new_id: impl FnOnce() -> Text) -> Answer {
        let mut step = Ok(None);
        let body = call.reply(|request| {
            let result;
            (result, step) = self.serve(front, &request, new_id)?;
            Ok(result)
        });
        match step {
            Ok(visit) => Answer { body, visit, fault: None },
            Err(fault) => Answer { body, visit: None, fault: Some(fault) },
        }
    }

    pub fn visit(&self, task: &str) -> Option<&Visit> {
        self.records.get(task)?.visit.as_ref()
    }

    fn serve(
        &mut self,
        front: &mut Front,
        request: &Request,
        new_id: impl FnOnce() -> Text,
    ) -> Result<(Value, Step), RpcError> {
        match request.method.as_str() {
            "SendMessage" => self.send(front, request.params()?, new_id),
            "GetTask" => Ok((json!(self.find(&request.params::<ById>()?.id)?.task), Ok(None))),
            "CancelTask" => self.find(&request.params::<ById>()?.id)?.cancel(),
            // A list of tasks would show each buyer the others' prices.
            method @ ("SendStreamingMessage" | "SubscribeToTask" | "ListTasks" | "GetExtendedAgentCard") => {
                Err(Code::Unsupported.because(format!("this shop does not offer {method}")))
            }
            "CreateTaskPushNotificationConfig"
            | "GetTaskPushNotificationConfig"
            | "ListTaskPushNotificationConfigs"
            | "DeleteTaskPushNotificationConfig" => Err(no_push()),
            other => Err(Code::UnknownMethod.because(format!("no method `{}`; use SendMessage", clipped(other, 80)))),
        }
    }

    fn send(
        &mut self,
        front: &mut Front,
        send: Send,
        new_id: impl FnOnce() -> Text,
    ) -> Result<(Value, Step), RpcError> {
        let text = send.text()?;
        let given = |id: Option<Text>| id.filter(|id| !id.is_empty());
        let context = given(send.message.context_id);
        let record = match given(send.message.task_id) {
            Some(id) => self.resume(&id, context)?,
            None => self.begin(new_id(), context),
        };
        let step = record.hear(front, &text).inspect_err(|_| record.say(State::Failed, "The shop has failed."));
        Ok((json!({"task": record.task}), step))
    }

    fn find(&mut self, id: &str) -> Result<&mut Record, RpcError> {
        self.records.get_mut(id).ok_or_else(|| Code::UnknownTask.because(format!("no task `{}`", clipped(id, 80))))
    }

    fn resume(&mut self, id: &str, context: Option<Text>) -> Result<&mut Record, RpcError> {
        let record = self.find(id)?;
        if context.is_some_and(|context| context != record.task.context_id) {
            return Err(Code::InvalidParams.because("the contextId is not this task's"));
        }
        if !record.is_open() {
            return Err(Code::Unsupported.because("the task is finished; leave out taskId to begin another"));
        }
        Ok(record)
    }

    fn begin(&mut self, id: Text, context: Option<Text>) -> &mut Record {
        if let Some(oldest) = (self.oldest_first.len() >= TASKS_KEPT).then(|| self.oldest_first.pop_front()).flatten() {
            self.records.remove(&oldest);
        }
        self.oldest_first.push_back(id.clone());
        let context_id = context.unwrap_or_else(|| format!("c-{id}").into());
        let record = Record { task: Task { id: id.clone(), context_id, ..Task::default() }, ..Record::default() };
        self.records.entry(id).insert_entry(record).into_mut()
    }
}

fn no_push() -> RpcError {
    Code::NoPush.because("this shop sends no push notifications")
}

impl Send {
    fn text(&self) -> Result<String, RpcError> {
        let Message { role, message_id, parts, context_id, .. } = &self.message;
        if role != Message::BUYER || message_id.is_empty() || parts.is_empty() {
            return Err(Code::InvalidParams.because("a message needs the role ROLE_USER, a messageId and parts"));
        }
        if context_id.as_ref().is_some_and(|id| id.chars().count() > ID_CHARS) {
            return Err(Code::InvalidParams.because(format!("a contextId has at most {ID_CHARS} characters")));
        }
        if !self.configuration["taskPushNotificationConfig"].is_null() {
            return Err(no_push());
        }
        self.message.text().ok_or_else(|| Code::MediaType.because("this shop reads only text parts"))
    }
}

impl Record {
    fn is_open(&self) -> bool {
        self.task.status.state == State::InputRequired
    }

    fn say(&mut self, state: State, text: &str) {
        self.messages_sent += 1;
        let id = format!("{}-{}", self.task.id, self.messages_sent);
        self.task.status = Status { state, message: Some(Message::new(Message::SHOP, &id, text, Some(&self.task))) };
    }

    fn hear(&mut self, front: &mut Front, text: &str) -> Step {
        let mut visit = match (self.visit.clone(), prose::offer(text)) {
            (Some(mut visit), Some(offer)) => {
                visit.haggle.play(Move::Offer(offer), front.shop, &front.wares[visit.item])?;
                visit
            }
            (Some(visit), None) => {
                let again = format!("Send your offer as a number. {}", visit.haggle.text());
                self.say(State::InputRequired, &again);
                return Ok(None);
            }
            (None, _) => {
                let Some(item) = prose::item(text, front.wares) else {
                    self.say(State::Rejected, &format!("We only sell: {}.", front.stock()));
                    return Ok(None);
                };
                let haggle = Haggle::open(front.shop, &front.wares[item], front.rules)?;
                Visit { task: self.task.id.clone(), item, haggle, ..Visit::default() }
            }
        };
        let state = self.settle(front, &mut visit)?;
        self.say(state, &visit.haggle.text());
        self.visit = Some(visit.clone());
        Ok(Some(visit))
    }

    /// Writes the receipt if there is a deal, and gives the task's state.
    fn settle(&mut self, front: &mut Front, visit: &mut Visit) -> Played<State> {
        let agreed = match visit.haggle.stage {
            Stage::Agreed(price) => price,
            Stage::Asking => return Ok(State::InputRequired),
            Stage::ShopEnded | Stage::BuyerWalked => return Ok(State::Rejected),
        };
        let bill = front.shop.bill(&front.wares[visit.item], agreed)?;
        let receipt = bill.own_receipt.as_deref().cloned().unwrap_or_else(|| {
            let (shop, item, task) = (front.name.into(), visit.haggle.item.clone(), visit.task.clone());
            let unsigned = Receipt { shop, item, price: bill.price, task, ..Receipt::default() };
            let sig_seller = front.key.filter(|_| bill.signed).map(|key| key.sign(&unsigned.seller_terms()));
            Receipt { sig_seller, ..unsigned }
        });
        let data = serde_json::to_value(&receipt).map_err(|error| Fault::new(error.to_string()))?;
        self.task.artifacts.push(Artifact {
            artifact_id: format!("{}-receipt", visit.task).into(),
            name: "receipt".into(),
            parts: vec![Part { text: None, data: Some(data) }],
        });
        (visit.bill, visit.receipt) = (Some(bill), Some(receipt));
        Ok(State::Completed)
    }

    fn cancel(&mut self) -> Result<(Value, Step), RpcError> {
        if !self.is_open() {
            return Err(Code::NotCancelable.because("the task is finished"));
        }
        self.say(State::Canceled, "No deal.");
        if let Some(visit) = &mut self.visit {
            visit.haggle.stage = Stage::BuyerWalked;
        }
        Ok((json!(self.task), Ok(self.visit.clone())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::haggle::Reply;

    struct Firm;

    impl Shop for Firm {
        fn answer(&mut self, _ware: &Ware, _haggle: &Haggle) -> Played<Reply> {
            Ok(Reply::Ask(130))
        }
    }

    #[test]
    fn only_the_newest_tasks_are_kept() {
        let wares = &[Ware { name: "lamp".into(), reserve: 100, size: 1.0 }];
        let front = &mut Front { name: "firm", shop: &mut Firm, wares, key: None, rules: &Rules::open() };
        let params = json!({"message": Message::new(Message::BUYER, "m", "lamp", None)});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": params}).to_string();
        let mut tasks = Tasks::default();
        for id in 0..=TASKS_KEPT {
            tasks.answer(front, Call { version: Some("1.0"), body: body.as_bytes() }, || id.to_string().into());
        }
        assert_eq!((tasks.records.len(), tasks.visit("0")), (TASKS_KEPT, None));
        assert_eq!(tasks.visit("1").unwrap().haggle.ask(), 130);
    }
}
