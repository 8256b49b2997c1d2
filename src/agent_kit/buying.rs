//! One order, played against real sellers.

use std::fmt::Display;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::diary::Diary;
use super::memory::Memory;
use super::{Agent, ListedShop};
use crate::a2a::http::{RemoteShop, web_url};
use crate::domain::{Order, Receipt, ShopId, Stars, Text, clipped, limits, printable};
use crate::haggle::{Buyer, Fault, Haggle, Listing, Outcome, Played, Rating, Reply, Shop, Ware, drive};
use crate::market::{Reputation, Review, Rules};
use crate::system::terminal;

/// How many shops one order tries, while those chosen do not answer.
const TRIES: usize = 5;

/// The line that the kit reads.
#[derive(Default, Serialize)]
pub struct ResultLine {
    pub shop: Text,
    pub receipt: Option<Receipt>,
    pub stars: Option<Stars>,
    pub review: Text,
}

/// The kit takes any line that is a JSON object for the result, so no seller's text may begin a line.
fn log(line: impl Display) {
    terminal::warn(printable(&line.to_string()));
}

/// Plays `order` at the shop that the kit picked. As in Round 0, nothing is remembered.
pub fn buy_at(agent: &Agent, order: &Order, url: &str, patience: Duration) -> anyhow::Result<ResultLine> {
    web_url(url)?;
    let mut buyer = agent.buyer(agent.seed.map_or_else(getrandom::u64, Ok)?, None)?;
    let url = Text::from(url);
    let mut errand = Errand { buyer: &mut *buyer, order, deadline: Instant::now() + patience, diary: None };
    let result = errand.visit(&[Listing::new(ShopId(0), &url, &url, Reputation::default())], 0)?;
    Ok(result.unwrap_or(ResultLine { shop: url, ..ResultLine::default() }))
}

/// Plays `order` at the shop of the strategy's choice.
pub fn buy_among(agent: &Agent, order: &Order, shops: &[ListedShop], patience: Duration) -> anyhow::Result<ResultLine> {
    let deadline = Instant::now() + patience;
    let mut memory = Memory::<Diary>::open(agent)?;
    let diary = &mut memory.kept;
    let seed = *diary.seed.insert(agent.seed.or(diary.seed).map_or_else(getrandom::u64, Ok)?);
    let mut buyer = agent.buyer(seed, Some(diary))?;

    let records: Vec<Vec<Review>> = shops.iter().map(ListedShop::record).collect();
    let listing = (diary.ids(shops).into_iter().zip(shops).zip(&records))
        .map(|((id, shop), record)| Listing::new(id, &shop.name, &shop.url, Reputation::from_list(record)))
        .collect();
    let result = Errand { buyer: &mut *buyer, order, deadline, diary: Some(diary) }.shop_around(listing);
    memory.save();
    Ok(result?)
}

/// Its faults are the buyer's own. A seller's only ever make a walk-away.
struct Errand<'a> {
    buyer: &'a mut dyn Buyer,
    order: &'a Order,
    deadline: Instant,
    diary: Option<&'a mut Diary>,
}

impl Errand<'_> {
    fn shop_around(&mut self, mut shops: Vec<Listing>) -> Played<ResultLine> {
        for _ in 0..TRIES.min(shops.len()) {
            let choice = self.buyer.choose(self.order, &shops)?;
            let chosen = shops.get(choice.index).ok_or_else(|| Fault::new("chose a shop that is not in the list"))?;
            let reason = if choice.reason.is_empty() { "the strategy gave no reason" } else { &choice.reason };
            let score = choice.score.map_or(String::new(), |score| format!(" ({score:.2})"));
            log(format!("chose {} of {} shops: {reason}{score}", chosen.name, shops.len()));
            if let Some(result) = self.visit(&shops, choice.index)? {
                return Ok(result);
            }
            if let Some(diary) = &mut self.diary {
                diary.write(self.order, &shops, None);
            }
            shops.remove(choice.index);
            if Instant::now() >= self.deadline {
                break;
            }
        }
        log("no shop answered");
        Ok(ResultLine::default())
    }

    /// None if the shop never got as far as an ask.
    fn visit(&mut self, shops: &[Listing], index: usize) -> Played<Option<ResultLine>> {
        let (order, listing) = (self.order, &shops[index]);
        let connected = RemoteShop::connect(listing.url).inspect_err(|why| log(format!("passed over: {why:#}")));
        let Ok(remote) = connected else { return Ok(None) };
        let mut seller = Seller { remote, deadline: self.deadline };
        // A seller's costs are its own secret.
        let ware = Ware { name: order.item.clone(), reserve: 0, size: 0.0 };
        let haggle = drive(order, self.buyer, (listing, &mut seller), &ware, &Rules::reviews());
        let bill = haggle.as_ref().ok().and_then(Haggle::agreed).map(|agreed| seller.remote.bill(&ware, agreed));
        seller.remote.leave();
        let haggle = haggle.map_err(|(_, fault)| fault)?;
        if haggle.asks.is_empty() {
            return Ok(None);
        }
        let receipt = bill.and_then(|bill| bill.inspect_err(|why| log(format!("the shop {why}"))).ok()?.own_receipt);
        let (agreed, billed) = (haggle.agreed(), receipt.as_ref().map(|receipt| receipt.price));
        let deal = agreed.zip(billed).map_or(Ok(false), |(agreed, billed)| self.buyer.accept(order, agreed, billed))?;
        let outcome = Outcome { shop: listing, haggle: &haggle, deal, agreed, billed, quality: None };
        log(ending(&outcome));
        let (stars, review) = self.review(&outcome)?;
        if let Some(diary) = &mut self.diary {
            diary.write(order, shops, Some((&outcome, stars)));
        }
        let receipt = receipt.filter(|_| deal).map(|receipt| *receipt);
        Ok(Some(ResultLine { shop: listing.url.clone(), receipt, stars, review }))
    }

    fn review(&mut self, outcome: &Outcome) -> Played<(Option<Stars>, Text)> {
        let rating = self.buyer.review(self.order, outcome)?.map(Rating::checked).transpose()?;
        Ok(rating.map(|rating| (Some(rating.stars), rating.text)).unwrap_or_default())
    }
}

fn ending(outcome: &Outcome) -> String {
    match outcome.agreed.zip(outcome.billed) {
        Some((agreed, billed)) if outcome.deal => format!("deal: agreed {agreed}, billed {billed}"),
        Some((agreed, billed)) => format!("refused the receipt: agreed {agreed}, billed {billed}"),
        None => "no deal".to_owned(),
    }
}

/// A seller whose talk is logged, and whose failure only ends the haggle.
struct Seller {
    remote: RemoteShop,
    deadline: Instant,
}

impl Shop for Seller {
    fn answer(&mut self, ware: &Ware, haggle: &Haggle) -> Played<Reply> {
        let wait = &mut self.remote.peer.wait;
        *wait = self.deadline.saturating_duration_since(Instant::now()).min(*wait);
        haggle.offers.last().inspect(|offer| log(format!("buyer: {offer}")));
        let reply = self.remote.answer(ware, haggle);
        self.words().inspect(|words| log(format!("shop: {}", clipped(words, limits::REVIEW_CHARS))));
        Ok(match reply.inspect_err(|why| log(format!("the shop {why}"))) {
            Ok(Reply::Accept) if haggle.offers.is_empty() => Reply::End,
            reply => reply.unwrap_or(Reply::End),
        })
    }

    fn notice(&self) -> Option<Text> {
        self.remote.notice()
    }

    fn words(&self) -> Option<Text> {
        self.remote.words()
    }
}
