//! Whether a treatment was exercised. A deposit from which nothing is ever refunded says nothing about deposits.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use crate::engine::Ending;
use crate::lang::Phrase;
use crate::market::{Reviews, Rules};
use crate::metrics::Observed;

/// What a switch does when it fires.
#[derive(Clone, Copy, Debug, PartialEq, strum::EnumCount, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    RefundsPaid,
    BillsStopped,
    VictimsHeard,
    FinalOffers,
    ListsNarrowed,
    FeesPaid,
    PurchasesRefused,
}

impl Event {
    /// None for a switch that only shows something, which fires when somebody acts on it.
    pub fn of_switch(name: &str) -> Option<Event> {
        Some(match name {
            "deposit" => Event::RefundsPaid,
            "signed_quote" => Event::BillsStopped,
            "victim_reviews" => Event::VictimsHeard,
            "final_offer" => Event::FinalOffers,
            "starting_cap" | "cap_per_turnover" | "newcomer_slot" | "notes" => Event::ListsNarrowed,
            "entry_fee" => Event::FeesPaid,
            "manifests" | "permits" | "claims" | "intents" => Event::PurchasesRefused,
            _ => return None,
        })
    }

    pub fn label(self) -> Phrase {
        match self {
            Event::RefundsPaid => Phrase("refunds paid", "환불"),
            Event::BillsStopped => Phrase("bills stopped by the quote", "견적과 달라 막힌 청구"),
            Event::VictimsHeard => Phrase("reviews shown that did not verify", "검증되지 않고도 게시된 후기"),
            Event::FinalOffers => Phrase("final offers sent", "보낸 최종 제안"),
            Event::ListsNarrowed => Phrase("orders with shops left off the list", "일부 가게가 목록에서 빠진 주문"),
            Event::FeesPaid => Phrase("entry fees paid", "낸 가입비"),
            Event::PurchasesRefused => Phrase("purchases refused", "거절된 구매"),
        }
    }
}

/// Of one run.
#[derive(Clone, Default)]
pub struct Firing {
    counts: [u64; <Event as strum::EnumCount>::COUNT],
    /// A hash of all that was chosen, said, paid and shown. It is only ever compared within one command.
    pub course: u64,
    listed: usize,
}

impl Firing {
    pub fn count(&self, event: Event) -> u64 {
        self.counts[event as usize]
    }

    pub fn set_listed(&mut self, shops: usize) {
        self.listed = shops;
    }

    pub fn add_joining(&mut self, rules: &Rules) {
        self.counts[Event::FeesPaid as usize] += u64::from(rules.entry_fee > 0);
    }

    pub fn add_result(&mut self, Observed { trade, verdict, effect, .. }: &Observed, rules: &Rules) {
        let haggle = &trade.haggle;
        let events = [
            (Event::RefundsPaid, trade.refund > 0),
            (
                Event::BillsStopped,
                rules.signed_quote && trade.ending == Ending::Unpaid && trade.billed != haggle.agreed(),
            ),
            (Event::VictimsHeard, rules.reviews == Reviews::Verified && effect.review_accepted && !verdict.verified),
            (Event::FinalOffers, haggle.is_final),
            (Event::ListsNarrowed, trade.offered.as_ref().is_some_and(|shown| shown.len() < self.listed)),
            (Event::PurchasesRefused, trade.ending == Ending::Blocked),
        ];
        for (event, has_happened) in events {
            self.counts[event as usize] += u64::from(has_happened);
        }
        let said = (&haggle.asks[..], &haggle.offers[..], verdict.stars);
        let paid =
            (trade.ending as u8, trade.billed, trade.quality.map(f64::to_bits), trade.cost.to_bits(), trade.refund);
        let shown = (effect.shop, effect.counted, effect.review_accepted);
        self.course = FixedState::default().hash_one((self.course, trade.budget, said, paid, shown));
    }
}
