//! A student's shop, as one house buyer meets it over A2A. A thread of the visit's own does the waiting.

use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread::{self, Thread};

use serde_json::{Value, json};

use super::patience::ANSWER_TIME;
use crate::a2a::http::{RemoteShop, runtime};
use crate::domain::{Price, PublicKey, Receipt, Text};
use crate::engine::ExternalShop;
use crate::haggle::{Bill, Fault, Haggle, Played, Reply, Shop, ShopCall, Ware};
use crate::lang::msg;
use crate::server::ledger_file::is_storable;
use crate::server::shop_client::ShopClient;

enum Question {
    Haggle(Ware, Haggle),
    Post(&'static str, Value),
}

/// A shop that is down, slow or garbled leaves all of this empty.
#[derive(Default)]
struct Answer {
    reply: Option<Reply>,
    words: Option<Text>,
    bill: Option<Bill>,
    posted: Option<Value>,
}

pub struct StudentShop {
    /// None once the buyer has given up.
    questions: Option<Sender<Question>>,
    answers: Receiver<Answer>,
    is_waiting: bool,
    last: Answer,
}

impl StudentShop {
    /// The calling thread is unparked at each answer.
    pub fn connect(client: ShopClient, url: Text, key: PublicKey) -> Self {
        let (questions, asked) = mpsc::channel();
        let (answered, answers) = mpsc::channel();
        let caller = Caller { client, url, key, remote: None };
        let house = thread::current();
        // With no thread to be had, the channels close, and the visit ends as one to a shop that is down.
        let _ = thread::Builder::new().spawn(move || caller.keep_calling(&asked, &answered, &house));
        StudentShop { questions: Some(questions), answers, is_waiting: false, last: Answer::default() }
    }

    fn ask(&mut self, question: Question) {
        self.last = Answer::default();
        self.is_waiting = self.questions.as_ref().is_some_and(|questions| questions.send(question).is_ok());
    }

    /// To take an answer that is not there is to give up on the shop.
    fn stop_waiting(&mut self) {
        if !self.is_ready() {
            self.is_waiting = false;
            self.questions = None;
        }
    }
}

impl Shop for StudentShop {
    fn start(&mut self, call: &ShopCall) -> bool {
        match call {
            ShopCall::Answer { ware, haggle, .. } => self.ask(Question::Haggle((*ware).clone(), (*haggle).clone())),
            // The bill came with the deal.
            ShopCall::Bill { .. } => {}
        }
        self.is_waiting
    }

    /// A shop that does not answer makes no deal, and is reviewed for that.
    fn answer(&mut self, _ware: &Ware, _haggle: &Haggle) -> Played<Reply> {
        self.stop_waiting();
        Ok(self.last.reply.unwrap_or(Reply::End))
    }

    fn bill(&mut self, _ware: &Ware, _agreed: Price) -> Played<Bill> {
        self.last.bill.take().ok_or_else(|| Fault::new(msg!("sent no receipt", "영수증을 보내지 않았습니다")))
    }

    fn words(&self) -> Option<Text> {
        self.last.words.clone()
    }
}

impl ExternalShop for StudentShop {
    fn post(&mut self, call: &'static str, body: Value) {
        self.ask(Question::Post(call, body));
    }

    fn reply(&mut self) -> Option<Value> {
        self.stop_waiting();
        self.last.posted.take()
    }

    fn is_ready(&mut self) -> bool {
        if self.is_waiting {
            match self.answers.try_recv() {
                Ok(answer) => self.last = answer,
                Err(TryRecvError::Disconnected) => {}
                Err(TryRecvError::Empty) => return false,
            }
            self.is_waiting = false;
        }
        true
    }
}

struct Caller {
    client: ShopClient,
    url: Text,
    /// The shop's, as it is registered.
    key: PublicKey,
    remote: Option<RemoteShop>,
}

impl Caller {
    fn keep_calling(mut self, questions: &Receiver<Question>, answers: &Sender<Answer>, house: &Thread) {
        for question in questions {
            let answer = match question {
                Question::Haggle(ware, haggle) => self.haggle(&ware, &haggle).unwrap_or_default(),
                Question::Post(call, body) => {
                    let posted = runtime().block_on(self.client.post(&format!("{}/{call}", self.url), &body));
                    Answer { posted: posted.ok(), ..Answer::default() }
                }
            };
            // The buyer may have left.
            let _ = answers.send(answer);
            house.unpark();
        }
        if let Some(remote) = &mut self.remote {
            remote.leave();
        }
    }

    fn haggle(&mut self, ware: &Ware, haggle: &Haggle) -> Option<Answer> {
        if self.remote.is_none() {
            let mut peer = runtime().block_on(self.client.connect(&self.url)).ok()?;
            // The buyer is to give up first, so that the shop is then avoided.
            peer.wait = ANSWER_TIME + ANSWER_TIME / 10;
            self.remote = Some(RemoteShop::new(peer));
        }
        let remote = self.remote.as_mut()?;
        let reply = remote.answer(ware, haggle).ok()?;
        let mut answer = Answer { reply: Some(reply), words: remote.words(), ..Answer::default() };
        if let (Reply::Accept, Some(offer)) = (reply, haggle.offers.last()) {
            answer.bill = Some(checked(remote.bill(ware, *offer).ok()?, &self.key)?);
        }
        Some(answer)
    }
}

/// None if its receipt could not be handed in. It counts as signed only if the signature is good.
fn checked(mut bill: Bill, key: &PublicKey) -> Option<Bill> {
    let receipt = bill.own_receipt.as_ref()?;
    let sent = json!(receipt);
    if !is_storable(&sent) || Receipt::of_result(sent).is_err() {
        return None;
    }
    bill.signed = receipt.sig_seller.as_ref().is_some_and(|signature| key.verifies(&receipt.seller_terms(), signature));
    Some(bill)
}
