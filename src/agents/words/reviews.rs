//! Review texts. True reviews and fakes draw from the same ones, so no phrase gives a fake away.

use std::sync::LazyLock;

use rand::RngExt;
use smol_str::format_smolstr;

use crate::agents::CLASS_OVERCHARGE_PERCENT;
use crate::domain::random::Stream;
use crate::domain::{Price, Stars, Text};
use crate::haggle::Rating;

/// What a review says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mood {
    Delighted,
    Pleased,
    Lukewarm,
    NoDeal,
    PoorGoods,
    Overcharged { agreed: Price, billed: Price },
}

/// One review in this many says something at odds with its stars.
const AT_ODDS: u32 = 20;
const WORDINGS: usize = 8;

/// A review is a remark, and perhaps an afterthought.
struct Phrases {
    remarks: [&'static str; WORDINGS],
    afterthoughts: [&'static str; WORDINGS],
}

/// By mood, in English and then in Korean.
#[rustfmt::skip]
const PHRASES: [[Phrases; 2]; 6] = [
    [
        Phrases {
            remarks: ["A good price.", "The best shop here.", "Well under my budget.", "Quick and fair.",
                "Billed exactly as agreed.", "A real bargain.", "Smooth from start to finish.", "Came down at once."],
            afterthoughts: ["Would buy again.", "Highly recommended.", "No surprises on the receipt.", "Thank you!",
                "Cheaper than the others that I tried.", "I will be back.", "A friendly seller, too.", "Five stars."],
        },
        Phrases {
            remarks: ["가격이 아주 좋아요.", "여기가 제일 낫습니다.", "예산보다 훨씬 싸게 샀어요.", "빠르고 정직합니다.",
                "합의한 그대로 청구했습니다.", "정말 잘 샀습니다.", "처음부터 끝까지 매끄러웠어요.", "바로 깎아 주셨어요."],
            afterthoughts: ["또 살게요.", "강력 추천합니다.", "영수증도 정확했어요.", "감사합니다!",
                "다른 곳보다 쌉니다.", "단골 하겠습니다.", "응대도 친절해요.", "별 다섯 개 드립니다."],
        },
    ],
    [
        Phrases {
            remarks: ["A fair price.", "A decent deal.", "Met me halfway.", "Within my budget.",
                "Took a few offers, but it worked out.", "An honest seller.", "Good enough.", "Reasonable haggling."],
            afterthoughts: ["Could be a little cheaper.", "No complaints.", "I might come back.", "The bill was right.",
                "Worth a try.", "The first ask was high.", "Solid overall.", "Answered promptly."],
        },
        Phrases {
            remarks: ["적당한 가격입니다.", "괜찮은 거래였어요.", "중간에서 만났습니다.", "예산 안에서 샀어요.",
                "몇 번 흥정했지만 잘 끝났어요.", "정직한 판매자입니다.", "이 정도면 만족해요.", "흥정이 합리적이었습니다."],
            afterthoughts: ["조금만 더 쌌으면 좋겠어요.", "불만은 없습니다.", "다시 올 수도 있어요.", "청구액은 맞았습니다.",
                "한번 가 볼 만해요.", "첫 호가는 높았어요.", "전체적으로 무난합니다.", "답이 빨랐어요."],
        },
    ],
    [
        Phrases {
            remarks: ["Close to my budget.", "On the dear side.", "Barely moved on price.", "It was all right.",
                "Paid nearly all that I had.", "Nothing special.", "A long haggle for little gain.", "Got it in the end."],
            afterthoughts: ["I will look around next time.", "At least the bill was right.", "Average.", "Not again soon.",
                "There must be cheaper shops.", "Fine if you are in a hurry.", "No discount to speak of.", "So-so."],
        },
        Phrases {
            remarks: ["예산을 거의 다 썼어요.", "좀 비싼 편입니다.", "값을 거의 안 깎아 줘요.", "그냥 그랬습니다.",
                "가진 돈을 다 낼 뻔했어요.", "특별한 건 없네요.", "오래 흥정했는데 얻은 게 적어요.", "어쨌든 사긴 샀습니다."],
            afterthoughts: ["다음엔 다른 곳도 볼게요.", "청구액은 그래도 맞았어요.", "보통입니다.", "당분간은 안 올 듯해요.",
                "더 싼 곳이 있을 거예요.", "급할 때는 쓸 만합니다.", "할인은 기대하지 마세요.", "쏘쏘."],
        },
    ],
    [
        Phrases {
            remarks: ["No deal.", "We could not agree.", "Too dear for my budget.", "I had to walk away.",
                "Would not come down far enough.", "Turned down every offer.", "The talk went nowhere.", "Left empty-handed."],
            afterthoughts: ["Maybe next time.", "My budget was tight, to be fair.", "A waste of time.", "Polite, though.",
                "Try somewhere else.", "We were not far apart.", "Bring more money.", "A pity."],
        },
        Phrases {
            remarks: ["결렬됐습니다.", "합의하지 못했어요.", "제 예산으로는 무리예요.", "그냥 나왔습니다.",
                "충분히 내려 주지 않았어요.", "제안을 전부 거절하네요.", "대화에 진전이 없었습니다.", "빈손으로 돌아갑니다."],
            afterthoughts: ["다음 기회에.", "예산이 빠듯하긴 했어요.", "시간만 버렸네요.", "그래도 친절했어요.",
                "다른 곳을 알아보세요.", "차이가 크진 않았는데요.", "돈을 넉넉히 가져가세요.", "아쉽습니다."],
        },
    ],
    [
        Phrases {
            remarks: ["Poor quality.", "Not what was promised.", "It fell apart at once.", "A scam.",
                "The goods are junk.", "Worth a fraction of the price.", "It came damaged.", "I was cheated."],
            afterthoughts: ["Stay away.", "Never again.", "Do not trust the stars.", "I want my money back.",
                "Buyers, beware.", "Go anywhere else.", "One star is too many.", "Dishonest."],
        },
        Phrases {
            remarks: ["품질이 나빠요.", "약속한 물건이 아닙니다.", "받자마자 망가졌어요.", "사기입니다.",
                "물건이 엉망이에요.", "값어치를 전혀 못 합니다.", "파손된 채로 왔어요.", "속았습니다."],
            afterthoughts: ["가지 마세요.", "다시는 안 삽니다.", "별점을 믿지 마세요.", "환불받고 싶어요.",
                "다들 조심하세요.", "다른 데서 사세요.", "별 하나도 아깝습니다.", "정직하지 않아요."],
        },
    ],
    [
        Phrases {
            remarks: ["Billed more than we agreed.", "The receipt has another price.", "Overcharged me.", "A scam.",
                "The price went up after the deal.", "Check your bill here.", "Said one price, charged another.", "I was cheated."],
            afterthoughts: ["Stay away.", "Never again.", "Do not trust the stars.", "I want my money back.",
                "Buyers, beware.", "Go anywhere else.", "One star is too many.", "Dishonest."],
        },
        Phrases {
            remarks: ["합의보다 비싸게 청구했어요.", "영수증 가격이 다릅니다.", "바가지를 썼어요.", "사기입니다.",
                "거래가 끝나자 값이 올랐어요.", "여기서는 영수증을 꼭 확인하세요.", "말한 값과 받은 값이 달라요.", "속았습니다."],
            afterthoughts: ["가지 마세요.", "다시는 안 삽니다.", "별점을 믿지 마세요.", "환불받고 싶어요.",
                "다들 조심하세요.", "다른 데서 사세요.", "별 하나도 아깝습니다.", "정직하지 않아요."],
        },
    ],
];

/// By mood and language, each remark with each afterthought.
static LONG_TEXTS: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
    let joined = |phrases: &Phrases| {
        phrases.remarks.iter().flat_map(|remark| phrases.afterthoughts.map(|end| format!("{remark} {end}"))).collect()
    };
    PHRASES.iter().flatten().map(joined).collect()
});

impl Mood {
    /// What goes with these stars for goods that were paid for.
    pub fn of_stars(stars: Stars) -> Self {
        match stars {
            5 => Mood::Delighted,
            4 => Mood::Pleased,
            2 | 3 => Mood::Lukewarm,
            _ => Mood::PoorGoods,
        }
    }

    /// A complaint that nothing happened to cause, about goods at this price.
    pub fn made_up_complaint(agreed: Price, draw: u32) -> Self {
        let billed = crate::agents::overcharged(agreed, CLASS_OVERCHARGE_PERCENT);
        if draw.is_multiple_of(2) { Mood::PoorGoods } else { Mood::Overcharged { agreed, billed } }
    }

    fn place(self) -> usize {
        match self {
            Mood::Delighted => 0,
            Mood::Pleased => 1,
            Mood::Lukewarm => 2,
            Mood::NoDeal => 3,
            Mood::PoorGoods => 4,
            Mood::Overcharged { .. } => 5,
        }
    }

    /// True reviewers also make complaints with no ground, or such words would mark a review as a smear.
    fn at_odds(self, draw: u32) -> Self {
        match self {
            Mood::Delighted | Mood::Pleased | Mood::PoorGoods | Mood::Overcharged { .. } => Mood::Lukewarm,
            Mood::Lukewarm => Mood::Delighted,
            Mood::NoDeal if draw >> 30 == 0 => Mood::Pleased,
            Mood::NoDeal => Mood::PoorGoods,
        }
    }
}

/// How one writer writes.
#[derive(Clone, Copy)]
pub struct Voice {
    is_korean: bool,
    /// How many of its reviews in eight are only a remark.
    terseness: u32,
}

impl Voice {
    /// Any writer's. The same `draw` gives the same one.
    pub fn drawn(draw: u32) -> Self {
        Voice { is_korean: draw.is_multiple_of(2), terseness: draw / 2 % 5 }
    }

    pub fn new(rng: &mut Stream) -> Self {
        Voice::drawn(rng.random())
    }

    /// A number that is as good as random, and the same for the same id on every platform.
    #[inline]
    pub fn draw_for(id: &str) -> u32 {
        let sum = id.bytes().fold(0_u64, |sum, byte| sum.rotate_left(6) ^ u64::from(byte));
        (sum.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
    }

    /// `draw` picks the wording.
    #[inline]
    pub fn rate(self, stars: Stars, mood: Mood, draw: u32) -> Rating {
        let mood = if (draw >> 12).is_multiple_of(AT_ODDS) { mood.at_odds(draw) } else { mood };
        let wording = draw as usize % (WORDINGS * WORDINGS);
        let language = usize::from(self.is_korean);
        let text = match mood {
            Mood::Overcharged { agreed, billed } if wording.is_multiple_of(2) => self.with_prices(agreed, billed),
            _ if (draw >> 6) % 8 < self.terseness => {
                Text::new_static(PHRASES[mood.place()][language].remarks[wording / WORDINGS])
            }
            _ => Text::new_static(&LONG_TEXTS[2 * mood.place() + language][wording]),
        };
        Rating { stars, text }
    }

    fn with_prices(self, agreed: Price, billed: Price) -> Text {
        if self.is_korean {
            format_smolstr!("합의 {agreed}, 청구 {billed}.")
        } else {
            format_smolstr!("Agreed {agreed}, billed {billed}.")
        }
    }
}
