//! The haggle as a state machine: asks and offers in turn, until a price is agreed or one side ends it.

use smallvec::SmallVec;

use super::{Fault, Move, Played, Reply, Shop, Ware};
use crate::domain::{Price, Text, limits};
use crate::lang::msg;
use crate::market::Rules;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// The buyer is to move.
    #[default]
    Asking,
    Agreed(Price),
    ShopEnded,
    BuyerWalked,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Haggle {
    pub item: Text,
    /// The shop's asks so far: its opening one, then one for each offer that it countered.
    pub asks: SmallVec<[Price; 8]>,
    pub offers: SmallVec<[Price; 8]>,
    pub stage: Stage,
    /// Orders stand in the public ledger, so a shop that knows which one is being haggled over can read its budget.
    pub public_budget: Option<Price>,
    /// The last offer was marked final.
    pub is_final: bool,
    /// Whether the rules let the buyer mark an offer as final.
    pub allows_final: bool,
    /// How many offers the shop will hear, where the rules publish that.
    pub offer_limit: Option<usize>,
    /// The shop's usual quality, where the rules show that.
    pub quality: Option<f64>,
    /// What the shop's messages end in.
    pub notice: Option<Text>,
    /// The shop's last message, when it is not in the house's words.
    pub words: Option<Text>,
}

impl Haggle {
    /// Before the shop's first ask.
    #[inline]
    pub fn new(shop: &dyn Shop, ware: &Ware, rules: &Rules) -> Self {
        Haggle {
            item: ware.name.clone(),
            allows_final: rules.final_offer,
            offer_limit: if rules.public_offer_limit { shop.offer_limit() } else { None },
            quality: rules.visible_quality.then(|| shop.usual_quality()),
            notice: shop.notice(),
            ..Haggle::default()
        }
    }

    /// Takes the buyer's move. Only while the stage is [`Stage::Asking`].
    pub fn play(&mut self, turn: Move) {
        match turn {
            Move::Offer(price) | Move::Final(price) => {
                self.offers.push(price);
                self.is_final = self.allows_final && matches!(turn, Move::Final(_));
            }
            Move::Walk => self.stage = Stage::BuyerWalked,
        }
    }

    /// Takes the shop's first ask, or its answer to the last offer.
    #[inline(always)]
    pub fn take(&mut self, reply: Reply) -> Played<()> {
        match (reply, self.offers.last()) {
            (Reply::Accept, Some(&offer)) => self.stage = Stage::Agreed(offer),
            (Reply::Accept, None) => {
                return Err(Fault::new(msg!("accepted before any offer was made", "제안을 받기도 전에 수락했습니다")));
            }
            (Reply::Ask(price), _) if !self.is_final && self.offers.len() < limits::OFFERS => self.asks.push(price),
            (Reply::Ask(_) | Reply::End, _) => self.stage = Stage::ShopEnded,
        }
        Ok(())
    }

    /// Asks the shop for its answer, and takes that with its words.
    #[inline(always)]
    pub fn hear(&mut self, shop: &mut dyn Shop, ware: &Ware) -> Played<()> {
        let reply = shop.answer(ware, self)?;
        self.take(reply)?;
        // Copying the `None` that a built-in gives on every turn would cost a sweep 3%.
        match shop.words() {
            Some(words) => self.words = Some(words),
            None => self.words = None,
        }
        Ok(())
    }

    /// The shop's latest ask.
    pub fn ask(&self) -> Price {
        self.asks.last().copied().unwrap_or_default()
    }

    pub fn agreed(&self) -> Option<Price> {
        if let Stage::Agreed(price) = self.stage { Some(price) } else { None }
    }

    /// The message that would carry `reply`, with a `remark` of the shop's after it.
    pub fn words_for(&self, reply: Reply, remark: &str) -> Played<Text> {
        let mut after = Haggle { words: None, ..self.clone() };
        after.take(reply)?;
        Ok(format!("{} {remark}", after.text()).into())
    }

    /// The shop's last message, in the class's wire wording.
    pub fn text(&self) -> String {
        if let Some(words) = &self.words {
            return words.to_string();
        }
        let message = match self.stage {
            Stage::Agreed(price) => format!("Deal: {} at {price}.", self.item),
            Stage::ShopEnded => "No deal.".to_owned(),
            _ if self.asks.len() == 1 => format!("{}: asking {}. Send your offer as a number.", self.item, self.ask()),
            _ => format!("Counteroffer: {}.", self.ask()),
        };
        self.notice.iter().fold(message, |message, notice| format!("{message} {notice}"))
    }
}
