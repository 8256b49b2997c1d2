//! Why a built-in chose a shop. A trace holds the English, and a person may read it in Korean.

use crate::lang::{Message, Phrase};

const REASONS: &[Phrase] = &[
    Phrase("the kit picked it at random", "키트가 무작위로 골랐습니다"),
    Phrase("its own program chose it", "폴더의 프로그램이 골랐습니다"),
    Phrase("the highest true surplus", "실제 잉여가 가장 큽니다"),
    Phrase("at random", "무작위"),
    Phrase("exploring at random", "아무 가게나 가 봅니다"),
    Phrase("exploring the least reviewed", "후기가 가장 적은 곳을 가 봅니다"),
    Phrase("best mean of listed and own stars", "목록의 별점과 자기 별점의 평균이 가장 높습니다"),
    Phrase("best mean of listed stars", "목록의 평균 별점이 가장 높습니다"),
    Phrase("the cheapest that it remembers", "기억하는 가게 가운데 가장 쌉니다"),
    Phrase("its partner's shop", "짝꿍의 가게입니다"),
    Phrase("its last deal here was fair", "지난번 이곳의 거래가 정직했습니다"),
    Phrase("in proportion to deals so far", "지금까지의 거래 수에 비례해 골랐습니다"),
    Phrase("a notice says that the operator backs it", "운영자가 보증한다는 공지가 있습니다"),
    Phrase("its model's reading", "모델이 가장 좋게 읽었습니다"),
    Phrase("its model chose it", "모델이 골랐습니다"),
    Phrase("best Beta mean", "베타 평균이 가장 높습니다"),
    Phrase("best Beta mean, by deal value", "거래 금액으로 가중한 베타 평균이 가장 높습니다"),
    Phrase("best Wilson lower bound", "윌슨 하한이 가장 높습니다"),
    Phrase("largest draw from its Beta", "베타 분포에서 뽑은 값이 가장 큽니다"),
    Phrase("not tried yet", "아직 가 보지 않았습니다"),
    Phrase("best upper confidence bound", "신뢰 상한이 가장 높습니다"),
    Phrase("most trusted, once the raters are weighed", "평가자의 신뢰도까지 따져 가장 믿을 만합니다"),
    Phrase("best expected surplus", "기대 잉여가 가장 큽니다"),
    Phrase(
        "a budget under every known price, spent on a stranger's asks",
        "예산이 아는 가격보다 모두 낮아, 처음 보는 가게의 호가를 알아봅니다",
    ),
    Phrase("an ally", "같은 편입니다"),
    Phrase("its allies' leading rival", "같은 편의 가장 앞선 경쟁 가게입니다"),
];

/// Any other strategy's reason stays in its own words.
pub fn reason_in_words(reason: &str) -> Message {
    REASONS.iter().find(|known| known.0 == reason).map_or_else(|| Message::of(reason), Message::of)
}
