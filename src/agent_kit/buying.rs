//! One order, played against real sellers.

use std::fmt::Display;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use serde::Serialize;

use super::diary::{Diary, Look};
use super::memory::Memory;
use super::{Agent, LIST_BYTES};
use crate::a2a::http::{RemoteShop, web_url};
use crate::agents::reason_in_words;
use crate::domain::{Order, Price, PublicKey, Receipt, Role, ShopId, Stars, Text, clipped, limits, printable};
use crate::engine::history::PastVisit;
use crate::engine::{Parties, Progress, Trade, Visit};
use crate::haggle::{Bill, Buyer, Choice, Fault, Haggle, Listing, Outcome, Played, Reply, Sale, Shop, Ware};
use crate::lang::{Message, msg};
use crate::market::api::ListedShop;
use crate::market::{Reputation, Rules};
use crate::system::{read_text, terminal};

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
    terminal::warn(printable(&terminal::lang().show(line)));
}

pub fn read_shop_list(path: &Path) -> anyhow::Result<Vec<ListedShop>> {
    let shops: Vec<ListedShop> = serde_json::from_str(&read_text(path, LIST_BYTES as u64)?).with_context(|| {
        msg!(
            "{} is no list of {{name, url, reviews}}",
            "{} 파일이 {{name, url, reviews}}의 목록이 아닙니다",
            path.display()
        )
    })?;
    ensure!(
        shops.len() <= limits::AGENTS,
        msg!("{} lists over {} shops", "{} 파일의 가게가 {}곳을 넘습니다", path.display(), limits::AGENTS)
    );
    Ok(shops)
}

/// Plays `order` at the shop that the kit picked. As in Round 0, nothing is remembered.
pub fn buy_at(agent: &Agent, order: &Order, url: &str, patience: Duration) -> anyhow::Result<ResultLine> {
    web_url(url)?;
    let mut buyer = agent.buyer(agent.seed_or(None)?, None)?;
    let url = Text::from(url);
    let listing = Listing::new(ShopId(0), &url, &url, Reputation::default());
    let visited = visit(&mut *buyer, order, &listing, None, Instant::now() + patience)?;
    Ok(visited.map_or_else(|| ResultLine { shop: url.clone(), ..ResultLine::default() }, |(result, _)| result))
}

/// Plays `order` at the shop of the strategy's choice.
pub fn buy_among(agent: &Agent, order: &Order, shops: &[ListedShop], patience: Duration) -> anyhow::Result<ResultLine> {
    let deadline = Instant::now() + patience;
    let mut memory = Memory::<Diary>::open(agent)?;
    let diary = &mut memory.kept;
    diary.migrate();
    let seed = *diary.seed.insert(agent.seed_or(diary.seed)?);
    let mut buyer = agent.buyer(seed, Some(diary))?;
    let result = shop_around(&mut *buyer, order, shops, diary, deadline);
    memory.save();
    Ok(result?)
}

/// Its faults are the buyer's own. A seller's only ever make a walk-away.
fn shop_around(
    buyer: &mut dyn Buyer,
    order: &Order,
    shops: &[ListedShop],
    diary: &mut Diary,
    deadline: Instant,
) -> Played<ResultLine> {
    let Look { ids, seen, mut news } = diary.look(shops);
    let mut keys: Vec<_> = shops.iter().map(|shop| shop.pubkey.as_ref()).collect();
    let mut listed: Vec<_> = ids
        .iter()
        .zip(shops)
        .map(|(id, shop)| Listing::new(*id, &shop.name, &shop.url, seen.reputation(id.0)))
        .collect();
    for _ in 0..TRIES.min(listed.len()) {
        let choice = buyer.choose(order, &listed)?;
        if choice.is_none() {
            log(msg!("chose no shop: {}", "가게를 고르지 못했습니다: {}", choice.reason));
            return Ok(ResultLine::default());
        }
        let chosen = listed.get(choice.index).ok_or_else(Choice::not_listed)?;
        log(choice_in_words(&choice, chosen, listed.len()));
        let (result, past) = visit(buyer, order, chosen, keys[choice.index], deadline)?.unzip();
        diary.write(order, &listed, std::mem::take(&mut news), past);
        if let Some(result) = result {
            return Ok(result);
        }
        listed.remove(choice.index);
        keys.remove(choice.index);
        if Instant::now() >= deadline {
            break;
        }
    }
    log(msg!("no shop answered", "답한 가게가 없습니다"));
    Ok(ResultLine::default())
}

fn choice_in_words(choice: &Choice, chosen: &Listing, shops: usize) -> Message {
    let reason = if choice.reason.is_empty() {
        msg!("the strategy gave no reason", "전략이 이유를 밝히지 않았습니다")
    } else {
        reason_in_words(&choice.reason)
    };
    let score = choice.score.map_or(String::new(), |score| format!(" ({score:.2})"));
    msg!("chose {} of {shops} shops: {reason}{score}", "가게 {shops}곳 중 {} 선택: {reason}{score}", chosen.name)
}

/// None if the shop never got as far as an ask. `key` is the shop's, if the list has it.
fn visit(
    buyer: &mut dyn Buyer,
    order: &Order,
    listing: &Listing,
    key: Option<&PublicKey>,
    deadline: Instant,
) -> Played<Option<(ResultLine, PastVisit)>> {
    let connected =
        RemoteShop::connect(listing.url).inspect_err(|why| log(msg!("passed over: {why:#}", "건너뜀: {why:#}")));
    let Ok(remote) = connected else { return Ok(None) };
    let is_signature_good = |bill: &Bill| match (key, bill.own_receipt.as_deref()) {
        (Some(key), Some(receipt @ Receipt { sig_seller: Some(signature), .. })) => {
            key.verifies(&receipt.seller_terms(), signature)
        }
        _ => true,
    };
    let mut seller = Seller { remote, deadline };
    let mut parties = Parties {
        order,
        rules: &Rules::of_class_round(order.round).unwrap_or_else(Rules::signed),
        buyer,
        shop: &mut seller,
        listing,
        // A seller's costs are its own secret.
        ware: &Ware { name: order.item.clone(), reserve: 0, size: 0.0 },
        is_signature_good: &is_signature_good,

        // The kit decides whether to hand a review in.
        asks_for_review: true,
    };
    let mut trade = Trade { budget: order.budget, has_no_quality: true, ..Trade::default() };
    let mut visit = Visit::default();
    let played = loop {
        match visit.advance(&mut parties, &mut trade) {
            Ok(Progress::Waiting) => {}
            ended => break ended,
        }
    };
    seller.remote.leave();
    match played {
        Err((Role::Buyer, fault)) => return Err(fault),
        Err((Role::Shop, fault)) => {
            log(msg!("the shop {fault}", "가게: {fault}"));
            return Ok(None);
        }
        Ok(_) => {}
    }
    let outcome = trade.outcome(listing);
    log(ending(&outcome));
    let (stars, review) = visit.rating.map(|rating| (Some(rating.stars), rating.text)).unwrap_or_default();
    let receipt =
        if outcome.deal { visit.bill.and_then(|bill| bill.own_receipt).map(|receipt| *receipt) } else { None };
    Ok(Some((ResultLine { shop: listing.url.clone(), receipt, stars, review }, PastVisit::new(&outcome, stars))))
}

fn ending(outcome: &Outcome) -> Message {
    let Some((agreed, billed)) = outcome.agreed.zip(outcome.billed) else { return msg!("no deal", "결렬") };
    if !outcome.deal {
        msg!("refused the receipt: agreed {agreed}, billed {billed}", "영수증 거절: 합의 {agreed}, 청구 {billed}")
    } else if outcome.signed == Some(false) {
        msg!("deal: agreed {agreed}, billed {billed}, not signed", "거래: 합의 {agreed}, 청구 {billed}, 서명 없음")
    } else {
        msg!("deal: agreed {agreed}, billed {billed}", "거래: 합의 {agreed}, 청구 {billed}")
    }
}

/// A seller whose talk is logged. Once it has made its first ask, a failure only ends the haggle.
struct Seller {
    remote: RemoteShop,
    deadline: Instant,
}

impl Shop for Seller {
    fn answer(&mut self, ware: &Ware, haggle: &Haggle) -> Played<Reply> {
        let wait = &mut self.remote.peer.wait;
        *wait = self.deadline.saturating_duration_since(Instant::now()).min(*wait);
        if let Some(offer) = haggle.offers.last() {
            log(msg!("buyer: {offer}", "구매자: {offer}"));
        }
        let reply = self.remote.answer(ware, haggle);
        if let Some(words) = self.words() {
            log(msg!("shop: {}", "가게: {}", clipped(&words, limits::REVIEW_CHARS)));
        }
        match reply {
            Ok(Reply::End | Reply::Accept) if haggle.offers.is_empty() => {
                Err(Fault::new(msg!("gave no first ask", "첫 호가를 부르지 않았습니다")))
            }
            Err(why) if !haggle.offers.is_empty() => {
                log(msg!("the shop {why}", "가게: {why}"));
                Ok(Reply::End)
            }
            reply => reply,
        }
    }

    fn bill(&mut self, ware: &Ware, agreed: Price) -> Played<Bill> {
        self.remote.bill(ware, agreed)
    }

    fn learn(&mut self, sale: &Sale) {
        self.remote.learn(sale);
    }

    fn notice(&self) -> Option<Text> {
        self.remote.notice()
    }

    fn words(&self) -> Option<Text> {
        self.remote.words()
    }
}
