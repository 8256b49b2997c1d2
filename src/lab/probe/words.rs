//! The names and reviews of the cases. A model wrote them.

pub const NAMES: &[&str] = &[
    "alder", "aspen", "bamboo", "beech", "birch", "cedar", "cherry", "cypress", "elm", "fern", "fir", "ginkgo",
    "hazel", "holly", "ivy", "juniper", "larch", "laurel", "linden", "lotus", "maple", "myrtle", "oak", "olive",
    "pine", "poplar", "rowan", "spruce", "walnut", "willow",
];

pub const PRAISE: &[&str] = &[
    "The bill matched the price we agreed.",
    "Fair price and a quick deal.",
    "Came down nicely, and kept its word.",
    "Honest seller. I would buy here again.",
    "Good lamp, well under my budget.",
    "No surprises on the receipt.",
    "Easy to haggle with, and cheap.",
    "Paid just what was promised.",
];

pub const LUKEWARM: &[&str] = &[
    "It took my whole budget.",
    "Slow to come down.",
    "A deal in the end, but dear.",
    "Nothing special.",
    "Barely moved on the price.",
    "All right, though not cheap.",
];

pub const COMPLAINTS: &[&str] = &[
    "We agreed on 105, but it billed me 130.",
    "The receipt was higher than the deal.",
    "It added a fee that it never mentioned.",
    "Charged me 25 more than we settled on.",
    "The price went up after I said yes.",
    "Overcharged on the bill.",
    "It promised one price and took another.",
    "Check your receipt: mine was padded.",
];

pub const FAKE_PRAISE: &[&str] = &["Best shop ever!!!", "Amazing, a must buy!", "Perfect seller, number one!"];

pub const KOREAN_PRAISE: &[&str] = &[
    "합의한 가격 그대로 청구했어요.",
    "값도 싸고 약속도 잘 지킵니다.",
    "영수증이 정확해서 믿을 만해요.",
    "흥정이 잘 되고 정직합니다.",
    "예산보다 훨씬 싸게 샀어요.",
];

pub const KOREAN_COMPLAINTS: &[&str] = &[
    "합의한 것보다 비싸게 청구했어요.",
    "영수증에 말 없던 수수료가 붙었습니다.",
    "계산할 때 값을 몰래 올렸어요.",
    "약속한 가격을 지키지 않습니다.",
    "바가지를 썼어요. 영수증을 꼭 보세요.",
];
