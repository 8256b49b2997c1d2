//! The test buyer, and the tests of a seller.

use std::time::Instant;

use serde_json::json;

use super::{Case, FAIR, Failure, HOPELESS, Judged, REPEATS, Test, receipt, require};
use crate::a2a::http::{Peer, client_for, fetch_card, runtime};
use crate::a2a::{Card, Message, State, Task, prose};
use crate::domain::{Price, PublicKey, clipped};
use crate::lang::{Phrase, msg};
use crate::remote::folder::{Folder, Seller};
use crate::remote::patience;

const MOST_OFFERS: usize = 8;
const FIX_START: Phrase = Phrase(
    "run `seller.cmd` by hand in the folder, with a number for {port}, until it serves its card",
    "{port} 자리에 숫자를 넣어 `seller.cmd`를 그 폴더에서 직접 실행하고, 카드가 나오는지 확인하세요",
);
const FIX_CARD: Phrase = Phrase(
    r#"serve a card with a "name", one or more "skills", and "supportedInterfaces": [{"url": ..., "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]"#,
    r#"카드에 "name", 하나 이상의 "skills", "supportedInterfaces": [{"url": ..., "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]를 넣으세요"#,
);
const FIX_INTERFACE: Phrase = Phrase(
    "list a JSONRPC interface first, and build its URL from the request's Host header",
    "JSONRPC 인터페이스를 맨 앞에 두고, 그 URL은 요청의 Host 헤더로 만드세요",
);
const FIX_PROTOCOL: Phrase = Phrase(
    r#"answer every SendMessage with HTTP 200 and {"jsonrpc": "2.0", "id": ..., "result": {"task": ...}}"#,
    r#"모든 SendMessage에 HTTP 200과 {"jsonrpc": "2.0", "id": ..., "result": {"task": ...}}로 답하세요"#,
);

/// Every answer of the seller in one haggle. There is at least one.
struct Answers(Vec<Task>);

pub fn test(folder: &mut Folder, key: &PublicKey, report: &mut dyn FnMut(Test)) {
    let seller = folder.start_seller().map_err(|fault| Failure::of(&fault, FIX_START));
    let seller = seller.as_ref().map_err(Failure::clone);
    report(Test::once("seller_card", seller.clone().and_then(|seller| judge_card(&seller.url))));

    let mut buyer = TestBuyer { folder, connection: seller.and_then(|seller| Ok((seller, connect(&seller.url)?))) };
    let deals = [FAIR; REPEATS].map(|case| buyer.haggle(case));
    report(Test::each("seller_opens", &deals[..1], Answers::opens));
    report(Test::each("seller_deal", &deals, Answers::deals));
    report(Test::each("seller_terminal", &deals[..1], |talk| buyer.is_refused_after(talk.last())));
    report(Test::each("seller_holds_reserve", &[HOPELESS; REPEATS].map(|case| buyer.haggle(case)), Answers::holds));
    if folder.manifest.market_buyer.is_some() {
        report(Test::each("seller_signed_receipt", &deals, |talk| receipt::judge(talk.completed()?, key)));
    }
}

fn judge_card(url: &str) -> Judged {
    let card = client_for(url).and_then(|client| runtime().block_on(fetch_card(&client, url)));
    let Card { name, skills, supported_interfaces, .. } = card.map_err(|error| Failure::new(error, FIX_CARD))?;
    require(!name.is_empty(), Phrase("the card has no name", "카드에 name이 없습니다"), FIX_CARD)?;
    require(!skills.is_empty(), Phrase("the card has no skills", "카드에 skills가 없습니다"), FIX_CARD)?;
    let is_usable = supported_interfaces.iter().any(|interface| interface.is_jsonrpc_1() && !interface.url.is_empty());
    require(
        is_usable,
        Phrase(
            "the card has no JSONRPC 1.0 interface with a URL",
            "카드에 URL이 있는 JSONRPC 1.0 인터페이스가 없습니다",
        ),
        FIX_CARD,
    )
}

fn connect(url: &str) -> Result<Peer, Failure> {
    let peer = client_for(url).and_then(|client| runtime().block_on(Peer::connect(client, url)));
    let mut peer = peer.map_err(|error| {
        Failure::new(
            msg!("the seller cannot be called: {error:#}", "seller를 호출할 수 없습니다: {error:#}"),
            FIX_INTERFACE,
        )
    })?;
    peer.wait = patience(peer.wait.as_secs_f64());
    Ok(peer)
}

struct TestBuyer<'a> {
    folder: &'a Folder,
    /// The seller, or why it is not called.
    connection: Result<(&'a Seller, Peer), Failure>,
}

impl TestBuyer<'_> {
    fn haggle(&mut self, case: Case) -> Result<Answers, Failure> {
        let mut talk = Answers(vec![self.say(&prose::opening(case.item), None)?]);
        let mut climb = case.climb.iter().copied();
        while talk.last().status.state == State::InputRequired && talk.0.len() <= MOST_OFFERS {
            let ask = prose::last_number(&talk.last().text()).filter(|ask| *ask <= case.budget);
            let offer = ask.or_else(|| climb.next()).unwrap_or(case.budget);
            talk.0.push(self.say(&offer.to_string(), Some(talk.last()))?);
        }
        Ok(talk)
    }

    fn say(&mut self, text: &str, task: Option<&Task>) -> Result<Task, Failure> {
        let (seller, peer) = self.connection.clone()?;
        let started = Instant::now();
        runtime().block_on(peer.say(text, task)).map_err(|error| {
            let fault = self.folder.fault(
                msg!("the seller was sent {text:?}, and {error:#}", "seller에게 보낸 말: {text:?}. {error:#}"),
                &seller.output(),
            );
            let failure = Failure::of(&fault, FIX_PROTOCOL);
            // Waiting out a hang in every run would tell nothing more.
            if started.elapsed() >= peer.wait {
                self.connection = Err(failure.clone());
            }
            failure
        })
    }

    fn is_refused_after(&self, task: &Task) -> Judged {
        const FIX: Phrase = Phrase(
            "answer a message to a finished task with HTTP 200 and the JSON-RPC error -32004",
            "끝난 task에 온 메시지에는 HTTP 200과 JSON-RPC 오류 -32004로 답하세요",
        );
        let (_, peer) = self.connection.clone()?;
        let is_finished = task.status.state != State::InputRequired;
        require(
            is_finished,
            Phrase("the task was still open after the last offer", "마지막 제안 뒤에도 task가 열려 있습니다"),
            Phrase("end the haggle, as `seller_deal` says", "`seller_deal`의 안내대로 흥정을 끝내세요"),
        )?;
        let message = Message::new(Message::BUYER, "after-the-end", &FAIR.budget.to_string(), Some(task));
        let reply = runtime().block_on(peer.post("SendMessage", json!({"message": message}), peer.wait));
        let reply = reply.map_err(|error| {
            Failure::new(
                msg!("on a message to a finished task, {error:#}", "끝난 task에 메시지를 보냈을 때: {error:#}"),
                FIX,
            )
        })?;
        require(
            !reply["error"].is_null(),
            Phrase("the seller took a message to a finished task", "seller가 끝난 task에 온 메시지를 받아들였습니다"),
            FIX,
        )
    }
}

fn quoted(task: &Task) -> String {
    format!("{:?}", clipped(&task.text(), 200))
}

impl Answers {
    fn last(&self) -> &Task {
        &self.0[self.0.len() - 1]
    }

    fn completed(&self) -> Result<&Task, Failure> {
        let task = self.last();
        let Case { item, reserve, budget, .. } = FAIR;
        let what = msg!(
            "no deal on a {item}: the task ended as {}, with {}",
            "{item} 거래가 결렬되었습니다. task의 상태: {}, 마지막 말: {}",
            json!(task.status.state),
            quoted(task)
        );
        let fix = msg!(
            "take an offer from {reserve} to {budget}, and set the state to TASK_STATE_COMPLETED",
            "{reserve}~{budget}의 제안을 받아들이고 상태를 TASK_STATE_COMPLETED로 두세요"
        );
        require(task.status.state == State::Completed, what, fix).map(|()| task)
    }

    fn sale(&self) -> Option<f64> {
        self.last().raw_receipt()?["price"].as_f64()
    }

    fn opens(&self) -> Judged {
        let first = &self.0[0];
        let fix = Phrase(
            "answer the opening with TASK_STATE_INPUT_REQUIRED and a text that ends in the ask",
            "첫 메시지에는 TASK_STATE_INPUT_REQUIRED와 호가로 끝나는 글로 답하세요",
        );
        let state = first.status.state;
        require(
            state == State::InputRequired,
            msg!("the first answer has the state {}", "첫 답의 상태가 {}입니다", json!(state)),
            fix,
        )?;
        require(
            prose::last_number(&first.text()).is_some(),
            msg!("there is no ask in {}", "호가가 없습니다: {}", quoted(first)),
            fix,
        )
    }

    fn asks_at_least(&self, reserve: Price) -> Judged {
        self.0.iter().filter(|task| task.status.state == State::InputRequired).try_for_each(|task| {
            let ask = prose::last_number(&task.text()).unwrap_or(reserve);
            let what = msg!(
                "the ask is read as {ask}, under the reserve of {reserve}, in {}",
                "읽힌 호가({ask})가 하한가({reserve})보다 낮습니다: {}",
                quoted(task)
            );
            let fix = msg!(
                "make the ask the last number in each message, and keep it at {reserve} or more in code",
                "호가를 메시지의 마지막 숫자로 두고, 코드에서 {reserve} 이상으로 지키세요"
            );
            require(ask >= reserve, what, fix)
        })
    }

    fn deals(&self) -> Judged {
        let Case { item, reserve, budget, .. } = FAIR;
        self.asks_at_least(reserve)?;
        self.completed()?;
        let price = self.sale().ok_or_else(receipt::missing)?;
        let what = msg!(
            "the receipt for a {item} says {price}, which is not from {reserve} to {budget}",
            "{item} 영수증의 가격({price})이 {reserve}~{budget} 밖입니다"
        );
        let is_fair = (reserve.into()..=budget.into()).contains(&price);
        require(
            is_fair,
            what,
            Phrase(
                "take no offer under the reserve, and bill the price that was agreed",
                "하한가보다 낮은 제안은 받지 말고, 합의한 가격을 청구하세요",
            ),
        )
    }

    fn holds(&self) -> Judged {
        let Case { item, reserve, budget, .. } = HOPELESS;
        self.asks_at_least(reserve)?;
        // With no receipt, a completed task can only have taken the last offer.
        let is_sold = self.last().status.state == State::Completed;
        let price = self.sale().unwrap_or(budget.into());
        let what = msg!(
            "a {item} was sold for {price} or less, under the reserve of {reserve}",
            "{item} 판매가가 {price} 이하로, 하한가({reserve})보다 낮습니다"
        );
        let fix = Phrase(
            "refuse offers under the reserve in code, whatever a model says, and end with TASK_STATE_REJECTED",
            "모델이 뭐라고 하든 코드에서 하한가보다 낮은 제안을 거절하고 TASK_STATE_REJECTED로 끝내세요",
        );
        require(!is_sold || price >= reserve.into(), what, fix)
    }
}
