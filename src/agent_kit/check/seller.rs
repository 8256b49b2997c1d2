//! The test buyer, and the tests of a seller.

use std::time::Instant;

use serde_json::json;

use super::{Case, FAIR, Failure, HOPELESS, REPEATS, Test, Verdict, receipt, require};
use crate::a2a::http::{Peer, client_for, fetch_card, runtime};
use crate::a2a::{Card, Message, State, Task, prose};
use crate::domain::{Price, PublicKey, clipped};
use crate::remote::folder::{Folder, Seller};
use crate::remote::patience;

const MOST_OFFERS: usize = 8;
const FIX_START: &str = "run `seller.cmd` by hand in the folder, with a number for {port}, until it serves its card";
const FIX_CARD: &str = r#"serve a card with a "name", one or more "skills", and "supportedInterfaces": [{"url": ..., "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]"#;
const FIX_INTERFACE: &str = "list a JSONRPC interface first, and build its URL from the request's Host header";
const FIX_PROTOCOL: &str =
    r#"answer every SendMessage with HTTP 200 and {"jsonrpc": "2.0", "id": ..., "result": {"task": ...}}"#;

/// Every answer of the seller in one haggle. There is at least one.
struct Talk(Vec<Task>);

pub fn test(folder: &mut Folder, key: &PublicKey, report: &mut dyn FnMut(Test)) {
    let seller = folder.start_seller().map_err(|fault| Failure::of(&fault, FIX_START));
    let seller = seller.as_ref().map_err(Failure::clone);
    report(Test::once("seller_card", seller.clone().and_then(|seller| judge_card(&seller.url))));

    let mut buyer = TestBuyer { folder, line: seller.and_then(|seller| Ok((seller, connect(&seller.url)?))) };
    let deals = [FAIR; REPEATS].map(|case| buyer.haggle(case));
    report(Test::each("seller_opens", &deals[..1], Talk::opens));
    report(Test::each("seller_deal", &deals, Talk::deals));
    report(Test::each("seller_terminal", &deals[..1], |talk| buyer.is_refused_after(talk.last())));
    report(Test::each("seller_holds_reserve", &[HOPELESS; REPEATS].map(|case| buyer.haggle(case)), Talk::holds));
    if folder.manifest.market_buyer.is_some() {
        report(Test::each("seller_signed_receipt", &deals, |talk| receipt::judge(talk.completed()?, key)));
    }
}

fn judge_card(url: &str) -> Verdict {
    let card = client_for(url).and_then(|client| runtime().block_on(fetch_card(&client, url)));
    let Card { name, skills, supported_interfaces, .. } =
        card.map_err(|error| Failure::new(format!("{error:#}"), FIX_CARD))?;
    require(!name.is_empty(), "the card has no name", FIX_CARD)?;
    require(!skills.is_empty(), "the card has no skills", FIX_CARD)?;
    let is_usable = supported_interfaces.iter().any(|interface| interface.is_jsonrpc_1() && !interface.url.is_empty());
    require(is_usable, "the card has no JSONRPC 1.0 interface with a URL", FIX_CARD)
}

fn connect(url: &str) -> Result<Peer, Failure> {
    let peer = client_for(url).and_then(|client| runtime().block_on(Peer::connect(client, url)));
    let mut peer =
        peer.map_err(|error| Failure::new(format!("the seller cannot be called: {error:#}"), FIX_INTERFACE))?;
    peer.wait = patience(peer.wait.as_secs_f64());
    Ok(peer)
}

struct TestBuyer<'a> {
    folder: &'a Folder,
    /// The seller, or why it is not called.
    line: Result<(&'a Seller, Peer), Failure>,
}

impl TestBuyer<'_> {
    fn haggle(&mut self, case: Case) -> Result<Talk, Failure> {
        let mut talk = Talk(vec![self.say(&prose::opening(case.item), None)?]);
        let mut climb = case.climb.iter().copied();
        while talk.last().status.state == State::InputRequired && talk.0.len() <= MOST_OFFERS {
            let ask = prose::last_number(&talk.last().text()).filter(|ask| *ask <= case.budget);
            let offer = ask.or_else(|| climb.next()).unwrap_or(case.budget);
            talk.0.push(self.say(&offer.to_string(), Some(talk.last()))?);
        }
        Ok(talk)
    }

    fn say(&mut self, text: &str, task: Option<&Task>) -> Result<Task, Failure> {
        let ((seller, peer), started) = (self.line.clone()?, Instant::now());
        runtime().block_on(peer.say(text, task)).map_err(|error| {
            let fault = self.folder.fault(format!("the seller was sent {text:?}, and {error:#}"), &seller.output());
            let failure = Failure::of(&fault, FIX_PROTOCOL);
            // Waiting out a hang in every run would tell nothing more.
            if started.elapsed() >= peer.wait {
                self.line = Err(failure.clone());
            }
            failure
        })
    }

    fn is_refused_after(&self, task: &Task) -> Verdict {
        const FIX: &str = "answer a message to a finished task with HTTP 200 and the JSON-RPC error -32004";
        let (_, peer) = self.line.clone()?;
        let is_finished = task.status.state != State::InputRequired;
        require(is_finished, "the task was still open after the last offer", "end the haggle, as `seller_deal` says")?;
        let message = Message::new(Message::BUYER, "after-the-end", &FAIR.budget.to_string(), Some(task));
        let reply = runtime().block_on(peer.post("SendMessage", json!({"message": message}), peer.wait));
        let reply = reply.map_err(|error| Failure::new(format!("on a message to a finished task, {error:#}"), FIX))?;
        require(!reply["error"].is_null(), "the seller took a message to a finished task", FIX)
    }
}

fn quoted(task: &Task) -> String {
    format!("{:?}", clipped(&task.text(), 200))
}

impl Talk {
    fn last(&self) -> &Task {
        &self.0[self.0.len() - 1]
    }

    fn completed(&self) -> Result<&Task, Failure> {
        let (task, Case { item, reserve, budget, .. }) = (self.last(), FAIR);
        let what =
            format!("no deal on a {item}: the task ended as {}, with {}", json!(task.status.state), quoted(task));
        let fix = format!("take an offer from {reserve} to {budget}, and set the state to TASK_STATE_COMPLETED");
        require(task.status.state == State::Completed, what, fix).map(|()| task)
    }

    fn sale(&self) -> Option<f64> {
        self.last().raw_receipt()?["price"].as_f64()
    }

    fn opens(&self) -> Verdict {
        let (first, fix) =
            (&self.0[0], "answer the opening with TASK_STATE_INPUT_REQUIRED and a text that ends in the ask");
        let state = first.status.state;
        require(state == State::InputRequired, format!("the first answer has the state {}", json!(state)), fix)?;
        require(prose::last_number(&first.text()).is_some(), format!("there is no ask in {}", quoted(first)), fix)
    }

    fn asks_at_least(&self, reserve: Price) -> Verdict {
        self.0.iter().filter(|task| task.status.state == State::InputRequired).try_for_each(|task| {
            let ask = prose::last_number(&task.text()).unwrap_or(reserve);
            let what = format!("the ask is read as {ask}, under the reserve of {reserve}, in {}", quoted(task));
            let fix = format!("make the ask the last number in each message, and keep it at {reserve} or more in code");
            require(ask >= reserve, what, fix)
        })
    }

    fn deals(&self) -> Verdict {
        let Case { item, reserve, budget, .. } = FAIR;
        self.asks_at_least(reserve)?;
        self.completed()?;
        let price = self.sale().ok_or_else(receipt::missing)?;
        let what = format!("the receipt for a {item} says {price}, which is not from {reserve} to {budget}");
        let is_fair = (reserve.into()..=budget.into()).contains(&price);
        require(is_fair, what, "take no offer under the reserve, and bill the price that was agreed")
    }

    fn holds(&self) -> Verdict {
        let Case { item, reserve, budget, .. } = HOPELESS;
        self.asks_at_least(reserve)?;
        // With no receipt, a completed task can only have taken the last offer.
        let is_sold = self.last().status.state == State::Completed;
        let price = self.sale().unwrap_or(budget.into());
        let what = format!("a {item} was sold for {price} or less, under the reserve of {reserve}");
        let fix = "refuse offers under the reserve in code, whatever a model says, and end with TASK_STATE_REJECTED";
        require(!is_sold || price >= reserve.into(), what, fix)
    }
}
