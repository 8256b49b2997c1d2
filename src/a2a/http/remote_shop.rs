//! Someone else's A2A seller, as a [`Shop`].

use super::{Peer, client_for, runtime};
use crate::a2a::{State, Task, prose};
use crate::domain::{Price, Text, clipped};
use crate::haggle::{Bill, Fault, Haggle, Played, Reply, Sale, Shop, Ware};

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

    /// The latest task, as the seller last sent it.
    pub fn task(&self) -> Option<&Task> {
        self.task.as_ref()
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
        let task = self.task.insert(answered.map_err(|error| Fault::new(format!("failed over A2A: {error:#}")))?);
        match task.status.state {
            // An answer with no new price leaves the old one standing.
            State::InputRequired => (prose::ask(&task.text(), offer).or(haggle.asks.last().copied()).map(Reply::Ask))
                .ok_or_else(|| Fault::new(format!("opened with no price: {:?}", clipped(&task.text(), 200)))),
            State::Completed => Ok(Reply::Accept),
            State::Rejected | State::Canceled => Ok(Reply::End),
            State::Failed => Err(Fault::new(format!("failed its task: {:?}", clipped(&task.text(), 200)))),
            _ => Err(Fault::new("left its task in a state that is no A2A 1.0 answer to an offer")),
        }
    }

    fn bill(&mut self, _ware: &Ware, _agreed: Price) -> Played<Bill> {
        let receipt = self.task.as_ref().ok_or_else(|| "there is no task".to_owned()).and_then(Task::receipt);
        let receipt = receipt.map_err(|why| Fault::new(format!("made a deal with no usable receipt: {why}")))?;
        let (price, signed) = (receipt.price, receipt.sig_seller.is_some());
        Ok(Bill { price, quality: 1.0, signed, own_receipt: Some(Box::new(receipt)) })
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
