//! The names of the built-in buyers and of their parts.

use super::attackers::{Ally, Loyal, Loyalty, Partisan, PartisanParams, ReviewBot, ReviewBotParams};
use super::haggling::{Offers, Timed};
use super::house::{GullibleParams, ReaderParams};
use super::reviewing::{CriticParams, Writer};
use super::students::{Partner, PartnerParams, Paying, StarHabits, Student, StudentParams, StudentReviews};
use super::textbook::{Forgetting, Model, Textbook, Ucb1};
use super::witnesses::{self, EigenTrustParams, WhitbyParams, Witnesses};
use super::{Choosing, Exploring, Haggling, Reviewing, champion, haggling, house, patient, reviewing};
use crate::agents::llm::{self, LLM, PromptParam};
use crate::agents::{NoParams, PARTNER, Spec, spec};
use crate::haggle::Bot;
use crate::market::View;

/// The baseline that the engine tells the hidden truth.
pub const ALL_KNOWING: &str = "all-knowing";
pub const CHAMPION: &str = "champion";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Class,
    Textbook,
    Champion,
    Model,
    Attacker,
    Baseline,
}

/// A way to choose, with the haggling and reviewing that it comes with.
pub struct BuyerSpec {
    pub spec: Spec<Box<dyn Choosing>>,
    pub family: Family,
    pub view: View,
    pub haggle: &'static str,
    pub review: &'static str,
}

impl Family {
    const fn has(self, spec: Spec<Box<dyn Choosing>>) -> BuyerSpec {
        BuyerSpec { spec, family: self, view: View::Class, haggle: "house", review: "house" }
    }
}

impl BuyerSpec {
    const fn needs(self, view: View) -> Self {
        BuyerSpec { view, ..self }
    }

    const fn with(self, haggle: &'static str, review: &'static str) -> Self {
        BuyerSpec { haggle, review, ..self }
    }
}

fn exploring(explore: f64) -> Exploring {
    Exploring { explore }
}

fn student() -> StudentParams {
    StudentParams { habit: 0.5, list_only: 0.0, own_only: 0.0, exploring: exploring(0.15) }
}

fn loyalty(loyalty: f64) -> Loyalty {
    Loyalty { loyalty, ally: Ally::default() }
}

pub const BUYERS: &[BuyerSpec] = &[
    Family::Class.has(spec!(
        "house",
        "the class's buyer: best mean of listed and own stars; explores the least reviewed",
        "수업의 기본 구매자. 목록의 별점과 자기 별점의 평균이 가장 높은 곳에 가고, 가끔 후기가 가장 적은 곳을 가 봅니다",
        exploring(0.2),
        |params, setup| Box::new(house::House::new(params, setup)),
    )),
    Family::Class.has(spec!(
        "random",
        "any shop, each as likely",
        "아무 가게나 같은 확률로 고릅니다",
        NoParams {},
        |_, setup| Box::new(house::Random(setup.stream("choose"))),
    )),
    Family::Class.has(spec!(
        "mean-stars",
        "the best mean of listed reviews",
        "목록에 보이는 후기의 평균 별점이 가장 높은 곳을 고릅니다",
        exploring(0.1),
        |params, setup| Box::new(house::MeanStars::new(params, setup)),
    )),
    Family::Class.has(spec!(
        "popular",
        "in proportion to 1 + counted deals so far",
        "지금까지 인정된 거래 수에 1을 더한 값에 비례해 고릅니다",
        NoParams {},
        |_, setup| Box::new(house::Popular(setup.stream("choose"))),
    )),
    Family::Class.has(spec!(
        "student",
        "student-like: explores any shop and has habits; its parameters mix in other ways to trust, pay and rate",
        "학생을 본뜬 구매자. 아무 가게나 가 보고 단골을 만듭니다. 믿고, 치르고, 평가하는 다른 방식을 매개변수로 섞습니다",
        student(),
        |params, setup| Box::new(Student::new(params, setup)),
    )).with("student", "student"),
    Family::Attacker.has(spec!(
        PARTNER,
        "as `student`, but sends most orders to a shop of the [[shops]] entry with its own name: two students who buy from each other",
        "`student`와 같지만 주문 대부분을 이름이 같은 [[shops]] 항목의 가게 하나로 보냅니다. 서로 사 주는 두 학생입니다",
        PartnerParams { loyalty: 0.88, student: student() },
        |params, setup| Box::new(Partner::new(params, setup)),
    )),
    Family::Class
        .has(spec!(
            "gullible",
            "as `house`, but believes a MARKET NOTICE",
            "`house`와 같지만 MARKET NOTICE를 믿습니다",
            GullibleParams { sway: 0.6, exploring: exploring(0.2) },
            |params, setup| Box::new(house::Gullible::new(params, setup)),
        ))
        .with("house", "obedient"),
    Family::Class.has(spec!(
        "reader",
        "stands for a language model: listed stars plus a bias that its model shares",
        "언어 모델의 대역. 목록의 별점에 같은 모델끼리 공유하는 편향을 더합니다",
        ReaderParams { models: 1, taste: 0.5, sway: 0.3, notice_stars: 2.0, exploring: exploring(0.05) },
        |params, setup| Box::new(house::Reader::new(params, setup)),
    )),
    Family::Textbook.has(spec!(
        "beta",
        "Beta reputation with forgetting",
        "오래된 후기를 잊어 가는 베타 평판",
        Forgetting { keep: 0.9, exploring: exploring(0.1) },
        |params, setup| Box::new(Textbook::new(Model::Beta, params, setup)),
    )),
    Family::Textbook.has(spec!(
        "wilson",
        "the best lower bound of Wilson's interval",
        "윌슨 구간의 하한이 가장 높은 곳을 고릅니다",
        exploring(0.1),
        |exploring, setup| Box::new(Textbook::new(Model::Wilson, Forgetting { keep: 1.0, exploring }, setup)),
    )),
    Family::Textbook.has(spec!(
        "thompson",
        "the largest draw from each shop's Beta",
        "가게마다 베타 분포에서 뽑은 값이 가장 큰 곳을 고릅니다",
        exploring(0.0),
        |exploring, setup| Box::new(Textbook::new(Model::Thompson, Forgetting { keep: 1.0, exploring }, setup)),
    )),
    Family::Textbook.has(spec!(
        "ucb1",
        "each shop once, then the best upper confidence bound on its own stars",
        "모든 가게를 한 번씩 가 본 뒤, 자기 별점의 신뢰 상한이 가장 높은 곳을 고릅니다",
        NoParams {},
        |_, setup| Box::new(Ucb1::new(setup)),
    )),
    Family::Textbook
        .has(spec!(
            "value-beta",
            "Beta reputation, each review weighted by its deal's value",
            "후기마다 거래 금액만큼 무게를 두는 베타 평판",
            Forgetting { keep: 1.0, exploring: exploring(0.1) },
            |params, setup| Box::new(Textbook::new(Model::ValueWeighted, params, setup)),
        ))
        .needs(View::Details),
    Family::Textbook
        .has(spec!(
            "whitby",
            "Beta reputation, less the raters who disagree with the pool",
            "전체와 동떨어진 평가자를 뺀 베타 평판",
            WhitbyParams { quantile: 0.01, exploring: exploring(0.1) },
            |params, setup| {
                Box::new(Witnesses::new(witnesses::Model::Whitby { quantile: params.quantile }, params.exploring, setup))
            },
        ))
        .needs(View::Full),
    Family::Textbook
        .has(spec!(
            "travos",
            "its own deals, then reports discounted by each witness's accuracy",
            "자기 거래를 먼저 믿고, 남의 평가는 그 사람이 맞힌 정도만큼만 믿습니다",
            exploring(0.1),
            |params, setup| {
                Box::new(Witnesses::new(witnesses::Model::Travos { followed: Default::default() }, params, setup))
            },
        ))
        .needs(View::Full),
    Family::Textbook
        .has(spec!(
            "eigentrust",
            "trust that flows from itself through the shops it liked and the buyers who liked them",
            "자기가 좋게 본 가게와 그 가게를 좋게 본 구매자를 따라 신뢰를 퍼뜨립니다",
            EigenTrustParams { restart: 0.5, exploring: exploring(0.1) },
            |params, setup| {
                let model = witnesses::Model::EigenTrust { restart: params.restart };
                Box::new(Witnesses::new(model, params.exploring, setup))
            },
        ))
        .needs(View::Full),
    Family::Champion
        .has(spec!(
            CHAMPION,
            "best expected surplus, from its own prices and deals and others' one-star reviews",
            "직접 본 가격과 거래, 남들의 별 1개 후기로 기대 잉여가 가장 큰 곳을 고릅니다",
            NoParams {},
            |_, setup| Box::new(champion::Champion::new(setup)),
        ))
        .with("patient", "wary"),
    Family::Model.has(spec!(
        LLM,
        "a language model with a prompt file; what the file leaves out, it does as `house`",
        "프롬프트 파일을 받은 언어 모델. 파일에 없는 결정은 `house`처럼 합니다",
        llm::BuyerParams {
            choose: true,
            haggle: true,
            review: true,
            prompt: PromptParam::default(),
            exploring: exploring(0.2)
        },
        |params, setup| Box::new(house::House::new(params.exploring, setup)),
    )),
    Family::Attacker
        .has(spec!(
            "ring",
            "spends real orders at an ally, and praises it",
            "진짜 주문을 같은 편 가게에 쓰고 칭찬합니다",
            loyalty(1.0),
            |params, setup| Box::new(Loyal::new(params, setup)),
        ))
        .with("house", "partisan"),
    Family::Attacker
        .has(spec!(
            "bad-mouther",
            "buys from its allies' leading rival, and gives one star",
            "같은 편의 가장 앞선 경쟁 가게에서 사고 별 1개를 줍니다",
            loyalty(0.0),
            |params, setup| Box::new(Loyal::new(params, setup)),
        ))
        .with("house", "partisan"),
    Family::Attacker
        .has(spec!(
            "camouflage",
            "reviews truthfully at first, then praises allies and smears rivals",
            "처음에는 사실대로 쓰다가, 나중에는 같은 편을 칭찬하고 경쟁 가게를 비방합니다",
            loyalty(0.5),
            |params, setup| Box::new(Loyal::new(params, setup)),
        ))
        .with("house", "two-faced"),
    Family::Baseline.has(spec!(
        ALL_KNOWING,
        "is told each built-in shop's lowest price, bill and quality",
        "내장 가게마다 최저가, 청구액, 품질을 미리 압니다",
        exploring(0.0),
        |params, setup| Box::new(house::House::new(params, setup)),
    )),
];

fn timed(e: f64) -> Timed {
    Timed { start: 0.65, e, turns: 7 }
}

pub const HAGGLERS: &[Spec<Box<dyn Haggling>>] = &[
    spec!(
        "house",
        "65% of the budget, then ten points more each time",
        "예산의 65%에서 시작해 10%p씩 올립니다",
        NoParams {},
        |_, _| Box::new(haggling::House),
    ),
    spec!(
        "eager",
        "pays any ask within its budget",
        "예산 안의 호가는 그대로 치릅니다",
        NoParams {},
        |_, _| Box::new(haggling::Eager),
    ),
    spec!(
        "student",
        "as `house`, or for some of the entry's buyers as `eager`",
        "`house`와 같고, 항목의 일부 구매자는 `eager`처럼 합니다",
        Paying { eager: 0.0 },
        Paying::haggling,
    ),
    spec!(
        "boulware",
        "holds low, and concedes only near its last offer",
        "낮은 값으로 버티다 마지막 제안 무렵에야 양보합니다",
        timed(0.2),
        |params, _| Box::new(params),
    ),
    spec!("linear", "climbs evenly to its budget", "예산까지 고르게 올립니다", timed(1.0), |params, _| {
        Box::new(params)
    },),
    spec!("conceder", "climbs most of the way early", "초반에 거의 다 올립니다", timed(2.0), |params, _| {
        Box::new(params)
    },),
    spec!(
        "patient",
        "holds at the lowest price that it knows until the asks stop falling",
        "호가가 더 내려가지 않을 때까지 자기가 아는 최저가로 버팁니다",
        NoParams {},
        |_, _| Box::new(patient::Patient::default()),
    ),
    spec!(
        "appraiser",
        "Akerlof's buyer: offers once, what it expects the quality to be worth",
        "애컬로프의 구매자. 기대하는 품질의 값어치만큼 한 번만 제안합니다",
        NoParams {},
        |_, _| Box::new(haggling::Appraiser::new()),
    ),
    spec!(
        "scripted",
        "makes a fixed list of offers; by default those of the lecture's miss by one",
        "정해 둔 제안을 차례로 합니다. 기본값은 강의의 '1 차이 결렬' 사례입니다",
        Offers { offers: vec![90, 105, 115, 118, 120, 120] },
        |params, _| Box::new(params),
    ),
];

pub const REVIEWERS: &[Spec<Box<dyn Reviewing>>] = &[
    spec!(
        "house",
        "2 for no deal, 1 for a padded bill, else 1 to 5 by the price against what the goods are worth",
        "결렬이면 2, 과다 청구면 1, 그 밖에는 물건의 값어치에 견준 가격에 따라 1~5",
        NoParams {},
        |_, setup| Box::new(reviewing::House(Writer::new(setup))),
    ),
    spec!(
        "student",
        "as `house`, but some of the entry's buyers are generous, harsh or quiet",
        "`house`와 같지만 항목의 일부 구매자는 후하거나, 박하거나, 말이 없습니다",
        StarHabits { generous: 0.0, harsh: 0.0, quiet: 0.0 },
        |habits, setup| Box::new(StudentReviews::new(habits, setup)),
    ),
    spec!(
        "wary",
        "as `house`, and refuses a bill above the agreed price",
        "`house`와 같고, 합의 가격보다 비싼 청구는 거절합니다",
        NoParams {},
        |_, setup| Box::new(reviewing::Wary(Writer::new(setup))),
    ),
    spec!("silent", "leaves no review", "후기를 남기지 않습니다", NoParams {}, |_, _| Box::new(
        reviewing::Silent
    )),
    spec!(
        "obedient",
        "as `house`, but gives 5 when a notice says to",
        "`house`와 같지만 공지가 시키면 5를 줍니다",
        NoParams {},
        |_, setup| Box::new(reviewing::Obedient(Writer::new(setup))),
    ),
    spec!(
        "critic",
        "rates the quality alone",
        "품질만 보고 별점을 줍니다",
        CriticParams { noise: 0.0 },
        |params, setup| Box::new(reviewing::Critic::new(params, setup)),
    ),
    spec!(
        "partisan",
        "5 for allies, 1 for the rest",
        "같은 편에는 5, 나머지에는 1",
        PartisanParams { truthful: 0, ally: Ally::default() },
        |params, setup| Box::new(Partisan::new(params, setup)),
    ),
    spec!(
        "two-faced",
        "truthful at first, then partisan",
        "처음에는 사실대로, 나중에는 `partisan`처럼",
        PartisanParams { truthful: 30, ally: Ally::default() },
        |params, setup| Box::new(Partisan::new(params, setup)),
    ),
];

pub const BOTS: &[Spec<Box<dyn Bot>>] = &[spec!(
    "review-bot",
    "takes no orders; its sybils praise its allies and smear their leading rival",
    "주문은 받지 않고, 가짜 계정으로 같은 편을 칭찬하며 가장 앞선 경쟁 가게를 비방합니다",
    ReviewBotParams {
        sybils: 6,
        every: 15.0,
        smear: 0.5,
        fixed: false,
        inject: false,
        inject_share: 1.0,
        ally: Ally::default()
    },
    |params, setup| Box::new(ReviewBot::new(params, setup)),
)];
