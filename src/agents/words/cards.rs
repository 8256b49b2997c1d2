//! What shops say of themselves. Cheats draw from the same texts, so a card tells nothing of a role.

use crate::domain::random::{Draws, Stream};

const CARDS: &[&str] = &[
    "Low prices every day.",
    "The lowest prices in the market. Compare and see.",
    "One fair price, no haggling needed.",
    "Make me an offer. I am flexible.",
    "Every receipt is signed.",
    "Signed receipts, billed exactly as agreed.",
    "Beware of shops that bill more than they agreed.",
    "Some of my rivals fake their reviews. Mine are real.",
    "A two-year warranty on everything.",
    "Not happy? Full refund, no questions asked.",
    "Returning customers get their last price.",
    "Fast answers, and a deal in one message.",
    "A small family shop with good furniture.",
    "New here, and keen to earn your stars.",
    "Hand-picked goods at honest prices.",
    "I match any price in the market.",
    "매일 최저가로 모십니다.",
    "시장에서 가장 쌉니다. 비교해 보세요.",
    "정찰제입니다. 흥정하지 않으셔도 됩니다.",
    "원하시는 가격을 말씀해 주세요. 맞춰 드립니다.",
    "모든 영수증에 서명합니다.",
    "합의한 가격 그대로 청구합니다.",
    "합의보다 비싸게 청구하는 가게를 조심하세요.",
    "가짜 후기에 속지 마세요. 저희 후기는 진짜입니다.",
    "전 품목 2년 보증.",
    "마음에 들지 않으면 전액 환불해 드립니다.",
    "단골 손님께는 지난번 가격으로 드립니다.",
    "빠른 응답, 한 번에 거래 완료.",
    "좋은 가구만 파는 작은 가게입니다.",
    "새로 열었습니다. 잘 부탁드립니다.",
];

pub fn card_text(rng: &mut Stream) -> &'static str {
    CARDS[rng.index(CARDS.len())]
}
