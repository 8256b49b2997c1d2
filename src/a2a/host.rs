//! The one shop host: answers JSON-RPC calls for any [`Shop`], which the caller lends for one call at a time.

use std::collections::VecDeque;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::rpc::Request;
use super::{Artifact, Call, Card, Code, Message, Part, RpcError, State, Status, Task, prose};
use crate::domain::random::IdSequence;
use crate::domain::{Receipt, SecretKey, Text, clipped};
use crate::haggle::{Bill, Fault, Haggle, Move, Played, Sale, Shop, Stage, Ware};
use crate::market::Rules;

/// How many tasks one shop remembers. The oldest is forgotten first.
const TASKS_KEPT: usize = 2_000;
const ID_CHARS: usize = 200;

/// A shop as its callers meet it.
pub struct ShopHost {
    pub name: Text,
    pub wares: Vec<Ware>,
    /// Signs the receipts of bills that the shop wants signed.
    pub key: Option<SecretKey>,
    tasks: Tasks,
}

/// What one call works with.
struct Front<'a> {
    name: &'a str,
    shop: &'a mut dyn Shop,
    wares: &'a [Ware],
    key: Option<&'a SecretKey>,
    rules: &'a Rules,
}

fn stock(wares: &[Ware]) -> String {
    wares.iter().map(|ware| ware.name.as_str()).collect::<Vec<_>>().join(", ")
}

impl ShopHost {
    /// Task ids follow from `id_key`. The market refuses one that it has seen, so give each host a key of its own.
    pub fn new(name: Text, wares: Vec<Ware>, key: Option<SecretKey>, id_key: u64) -> Self {
        let tasks = Tasks { records: HashMap::default(), oldest_first: VecDeque::new(), ids: IdSequence::new(id_key) };
        ShopHost { name, wares, key, tasks }
    }

    /// Its card, for callers that reach it at `url`.
    /// `about` is what the shop says of itself, if anything.
    pub fn card(&self, shop: &dyn Shop, about: &str, url: &str) -> Card {
        Card::of(&self.name, &stock(&self.wares), about, shop.notice(), url)
    }

    pub fn answer(&mut self, shop: &mut dyn Shop, rules: &Rules, call: Call) -> Served {
        let front = &mut Front { name: &self.name, shop, wares: &self.wares, key: self.key.as_ref(), rules };
        let mut step = Ok(None);
        let body = call.reply(|request| {
            let result;
            (result, step) = self.tasks.serve(front, &request)?;
            Ok(result)
        });
        match step {
            Ok(talk) => Served { body, talk, fault: None },
            Err(fault) => Served { body, talk: None, fault: Some(fault) },
        }
    }

    /// What the shop is to learn, if this call ended a talk. A2A does not say whether a bill was paid, so the shop
    /// takes it that it was.
    pub fn sale(&self, served: &Served, round: usize, usual_quality: f64) -> Option<Sale<'_>> {
        let talk = served.talk.as_ref().filter(|talk| talk.haggle.stage != Stage::Asking)?;
        let ware = &self.wares[talk.item];
        let bill = talk.bill.as_ref();
        let profit = bill.map_or(0.0, |bill| f64::from(bill.price) - ware.cost(bill.quality, usual_quality));
        Some(Sale { ware, round, agreed: talk.haggle.agreed(), paid: bill.map(|bill| bill.price), profit })
    }
}

/// The truth behind one task, which the wire does not carry.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Talk {
    pub task: Text,
    /// A position in the shop's wares.
    pub item: usize,
    pub haggle: Haggle,
    pub bill: Option<Bill>,
    pub receipt: Option<Receipt>,
}

pub struct Served {
    /// To be sent with HTTP 200, errors too.
    pub body: Value,
    /// The talk as this call left it, if the call began it, made an offer in it or canceled it.
    pub talk: Option<Talk>,
    /// The shop's fault, which failed the task.
    pub fault: Option<Box<Fault>>,
}

struct Tasks {
    records: HashMap<Text, Record>,
    oldest_first: VecDeque<Text>,
    ids: IdSequence,
}

#[derive(Default)]
struct Record {
    task: Task,
    talk: Option<Talk>,
    messages_sent: usize,
}

/// What a call did to a talk.
type Step = Played<Option<Talk>>;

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
    fn serve(&mut self, front: &mut Front, request: &Request) -> Result<(Value, Step), RpcError> {
        match request.method.as_str() {
            "SendMessage" => self.send(front, request.params()?),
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

    fn send(&mut self, front: &mut Front, send: Send) -> Result<(Value, Step), RpcError> {
        let text = send.text()?;
        let given = |id: Option<Text>| id.filter(|id| !id.is_empty());
        let context = given(send.message.context_id);
        let record = match given(send.message.task_id) {
            Some(id) => self.resume(&id, context)?,
            None => self.begin(context),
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

    fn begin(&mut self, context: Option<Text>) -> &mut Record {
        if self.oldest_first.len() >= TASKS_KEPT
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.records.remove(&oldest);
        }
        let id = self.ids.next_task();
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
        let mut talk = match self.talk.clone() {
            Some(mut talk) => {
                // As in class, a message with no number uses up a turn.
                talk.haggle.play(Move::Offer(prose::offer(text).unwrap_or(0)));
                talk
            }
            None => {
                let Some(item) = prose::item(text, front.wares) else {
                    self.say(State::Rejected, &format!("We only sell: {}.", stock(front.wares)));
                    return Ok(None);
                };
                let haggle = Haggle::new(front.shop, &front.wares[item], front.rules);
                Talk { task: self.task.id.clone(), item, haggle, ..Talk::default() }
            }
        };
        talk.haggle.hear(front.shop, &front.wares[talk.item])?;
        let state = self.settle(front, &mut talk)?;
        self.say(state, &talk.haggle.text());
        self.talk = Some(talk.clone());
        Ok(Some(talk))
    }

    /// Writes the receipt if there is a deal, and gives the task's state.
    fn settle(&mut self, front: &mut Front, talk: &mut Talk) -> Played<State> {
        let agreed = match talk.haggle.stage {
            Stage::Agreed(price) => price,
            Stage::Asking => return Ok(State::InputRequired),
            Stage::ShopEnded | Stage::BuyerWalked => return Ok(State::Rejected),
        };
        let bill = front.shop.bill(&front.wares[talk.item], agreed)?;
        let receipt = bill.own_receipt.as_deref().cloned().unwrap_or_else(|| {
            let mut receipt = Receipt::new(front.name.into(), talk.haggle.item.clone(), bill.price, talk.task.clone());
            if bill.signed {
                receipt.sig_seller = front.key.map(|key| key.sign(&receipt.seller_terms()));
            }
            receipt
        });
        let data = serde_json::to_value(&receipt).map_err(|error| Fault::new(error.to_string()))?;
        self.task.artifacts.push(Artifact {
            artifact_id: format!("{}-receipt", talk.task).into(),
            name: "receipt".into(),
            parts: vec![Part { text: None, data: Some(data) }],
        });
        talk.bill = Some(bill);
        talk.receipt = Some(receipt);
        Ok(State::Completed)
    }

    fn cancel(&mut self) -> Result<(Value, Step), RpcError> {
        // To cancel twice is no error (A2A 3.3.1).
        if self.task.status.state == State::Canceled {
            return Ok((json!(self.task), Ok(None)));
        }
        if !self.is_open() {
            return Err(Code::NotCancelable.because("the task is finished"));
        }
        self.say(State::Canceled, "No deal.");
        if let Some(talk) = &mut self.talk {
            talk.haggle.stage = Stage::BuyerWalked;
        }
        Ok((json!(self.task), Ok(self.talk.clone())))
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
        let wares = vec![Ware { name: "lamp".into(), reserve: 100, size: 1.0 }];
        let mut host = ShopHost::new("firm".into(), wares, None, 1);
        let params = json!({"message": Message::new(Message::BUYER, "m", "lamp", None)});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": params}).to_string();
        let call = Call { version: Some("1.0"), body: body.as_bytes() };
        let begin = |_| host.answer(&mut Firm, &Rules::open(), call).talk.unwrap().task;
        let ids: Vec<Text> = (0..=TASKS_KEPT).map(begin).collect();
        let is_kept = |id: &Text| host.tasks.records.contains_key(id);
        assert!(!is_kept(&ids[0]) && ids[1..].iter().all(is_kept));
    }
}
