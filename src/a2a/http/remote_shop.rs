//! Someone else's A2A seller, as a [`Shop`].

use super::{Peer, client_for, runtime};
use crate::a2a::{State, Task, prose};
use crate::domain::{Price, Text, clipped};
use crate::haggle::{Bill, Fault, Haggle, Played, Reply, Sale, Shop, Ware};

use crate::lang::msg;

/// How much of a seller's message a strategy is shown.
const WORDS_CHARS: usize = 2_000;

/// Its calls block, so make them from an ordinary thread or under `spawn_blocking`.
pub struct RemoteShop {
    pub peer: Peer,
    task: Option<Task>,
}

impl RemoteShop {
    pub fn new(peer: Peer) -> Self {
        RemoteShop { peer, task: None }
    }

    pub fn connect(url: &str) -> anyhow::Result<Self> {
        runtime().block_on(Peer::connect(client_for(url)?, url)).map(RemoteShop::new)
    }

    /// Ends the visit, and cancels its task if that is still open.
    pub fn leave(&mut self) {
        if let Some(task) = self.task.take().filter(|task| task.status.state == State::InputRequired) {
            runtime().block_on(self.peer.cancel(&task));
        }
    }
}

impl Shop for RemoteShop {
    fn answer(&mut self, ware: &Ware, haggle: &Haggle) -> Played<Reply> {
        let offer = haggle.offers.last().copied();
        if offer.is_none() {
            self.leave();
        }
        let text = offer.map_or_else(|| prose::opening(&ware.name), |offer| offer.to_string());
        let answered = runtime().block_on(self.peer.say(&text, self.task.take().as_ref()));
        let task =
            self.task.insert(answered.map_err(|error| {
                Fault::new(msg!("failed over A2A: {error:#}", "A2A 통신에 실패했습니다: {error:#}"))
            })?);
        match task.status.state {
            // An answer with no new price leaves the old one standing.
            State::InputRequired => (prose::ask(&task.text(), offer).or(haggle.asks.last().copied()).map(Reply::Ask))
                .ok_or_else(|| {
                    Fault::new(msg!(
                        "opened with no price: {:?}",
                        "첫 답에 가격이 없습니다: {:?}",
                        clipped(&task.text(), 200)
                    ))
                }),
            State::Completed if offer.is_none() => Ok(Reply::Accept),
            // A deal with no usable receipt is no deal.
            State::Completed => task.bill().map(|_| Reply::Accept),
            State::Rejected | State::Canceled => Ok(Reply::End),
            State::Failed => Err(Fault::new(msg!(
                "failed its task: {:?}",
                "task가 실패로 끝났습니다: {:?}",
                clipped(&task.text(), 200)
            ))),
            _ => Err(Fault::new(msg!(
                "left its task in a state that is no A2A 1.0 answer to an offer",
                "task의 상태가 제안에 대한 A2A 1.0의 답이 아닙니다"
            ))),
        }
    }

    fn bill(&mut self, _ware: &Ware, _agreed: Price) -> Played<Bill> {
        self.task.clone().unwrap_or_default().bill()
    }

    fn learn(&mut self, _sale: &Sale) {
        self.leave();
    }

    fn notice(&self) -> Option<Text> {
        prose::notice(&self.peer.card.description).map(|notice| clipped(notice, WORDS_CHARS).into())
    }

    fn words(&self) -> Option<Text> {
        self.task.as_ref().map(|task| clipped(&task.text(), WORDS_CHARS).into())
    }
}
