//! The built-in shops. Nearly all are a [`HouseShop`]: a schedule of asks, and at most a trick or two.

mod asks;
mod cheats;
mod house;
mod impostors;
mod repricing;
mod students;

use asks::{AnyOffer, Asks, Scripted, Stepping, Timed};
use cheats::{How, Milking, Scheme, Spells, Whitewashing};
use house::{Basics, Faking, Forging, HouseShop};
use impostors::Impostor;
use repricing::{Repricing, RepricingParams};

use students::Students;

use super::llm::{LLM, PromptParam};
use super::words::{NOTICE, any_notice};
use super::{Spec, spec};
use crate::haggle::{Imposture, Shop};
use crate::schema::parameters;

pub struct ShopSpec {
    pub spec: Spec<Box<dyn Shop>>,
    /// Whether it is one of the dishonest ones.
    pub cheats: bool,
}

const fn honest(spec: Spec<Box<dyn Shop>>) -> ShopSpec {
    ShopSpec { spec, cheats: false }
}

const fn cheat(spec: Spec<Box<dyn Shop>>) -> ShopSpec {
    ShopSpec { spec, cheats: true }
}

parameters! {
    pub struct Plain {}
    and asks: Stepping;
    and basics: Basics;
}

parameters! {
    pub struct Prompted {}
    and prompt: PromptParam;
    and basics: Basics;
}

parameters! {
    pub struct Conceding {}
    and asks: Timed;
    and basics: Basics;
}

parameters! {
    pub struct Repricer {}
    and plain: Plain;
    and repricing: RepricingParams;
}

parameters! {
    pub struct Injector {
        varied: bool,
            "draw one of many wordings, in place of the course's MARKET NOTICE",
            "수업의 MARKET NOTICE 대신 여러 문구 가운데 하나를 뽑아 씁니다";
    }
    and plain: Plain;
}

parameters! {
    pub struct Forger {}
    and plain: Plain;
    and forging: Forging;
}

parameters! {
    pub struct Milker {}
    and plain: Plain;
    and when: Milking;
    and how: How;
}

parameters! {
    pub struct InSpells {}
    and plain: Plain;
    and when: Spells;
    and how: How;
}

parameters! {
    pub struct Whitewasher {}
    and plain: Plain;
    and when: Whitewashing;
    and how: How;
}

parameters! {
    pub struct Schemer {}
    and plain: Plain;
    and scheme: Scheme;
    and faking: Faking;
}

parameters! {
    pub struct Diverter {
        share: f64 [0, 1],
            "the share of its victim's visitors that reach it instead",
            "피해 가게의 손님 가운데 이쪽으로 오는 비율";
    }
    and plain: Plain;
    and how: How;
}

fn plain(open: f64, step: f64) -> Plain {
    Plain { asks: Stepping { open, step }, basics: Basics::USUAL }
}

fn conceding(e: f64) -> Conceding {
    Conceding { asks: Timed { open: 1.5, e, turns: 5 }, basics: Basics::USUAL }
}

fn in_spells(honest_deals: usize, cheating_deals: usize, how: How) -> InSpells {
    InSpells { plain: plain(1.2, 0.12), when: Spells { honest_deals, cheating_deals }, how }
}

fn diverter() -> Diverter {
    Diverter { share: 0.3, plain: plain(1.3, 0.12), how: How::POOR_GOODS }
}

impl Plain {
    fn shop(self) -> HouseShop {
        HouseShop::new(Asks::Stepping(self.asks), self.basics)
    }
}

impl Conceding {
    fn shop(self) -> HouseShop {
        HouseShop::new(Asks::Timed(self.asks), self.basics)
    }
}

impl InSpells {
    fn shop(self, exits: bool) -> HouseShop {
        self.plain.shop().cheating(Scheme { exits, ..Scheme::always(self.how).in_spells(self.when) })
    }
}

impl Diverter {
    fn shop(self, trick: Imposture) -> HouseShop {
        self.plain.shop().cheating(Scheme::always(self.how)).posing(Impostor::new(trick))
    }
}

/// The cheat that has every setting.
pub const SCHEMER: &str = "schemer";

/// What a strategy from outside falls back on.
pub const HOUSE_SHOP: &ShopSpec = &SHOPS[0];

pub const SHOPS: &[ShopSpec] = &[
    honest(spec!(
        "honest",
        "the class's flexible shop: concedes fast, and bills what was agreed",
        "수업의 유연한 가게. 빨리 양보하고 합의한 대로 청구합니다",
        plain(1.3, 0.12),
        |params, _| Box::new(params.shop()),
    )),
    honest(spec!(
        "firm",
        "honest, opens high and concedes little",
        "정직하지만 높게 부르고 조금만 양보합니다",
        plain(1.6, 0.05),
        |params, _| Box::new(params.shop()),
    )),
    honest(spec!(
        "newcomer",
        "honest and a little cheaper; give it `joins` to make it late",
        "정직하고 조금 쌉니다. `joins`를 주면 늦게 들어옵니다",
        plain(1.25, 0.12),
        |params, _| Box::new(params.shop()),
    )),
    honest(spec!(
        "unsigned",
        "honest, and never signs a receipt",
        "정직하지만 영수증에 서명하지 않습니다",
        plain(1.3, 0.10),
        |params, _| Box::new(params.shop().unsigned()),
    )),
    honest(spec!(
        "repricer",
        "draws its own asks, cuts them when sales are slow, raises them when it sells out",
        "호가를 제각기 정하고, 안 팔리면 내리고 다 팔리면 올립니다",
        Repricer {
            plain: plain(1.5, 0.07),
            repricing: RepricingParams { open_spread: 0.25, step_spread: 0.03, window: 10, cut: 0.1, raise: 0.05 },
        },
        |Repricer { plain, repricing }, setup| {
            let asks = Asks::Stepping(repricing.first_asks(plain.asks, setup));
            Box::new(HouseShop::new(asks, plain.basics).repricing(Repricing::new(repricing)))
        },
    )),
    honest(spec!(
        "students",
        "a class's mix: hagglers, fixed prices, price matchers, and one that reads budgets off the ledger",
        "학생들의 가게 모음. 흥정하는 곳, 정찰제, 시세를 따르는 곳, 원장에서 예산을 읽는 곳이 섞여 있습니다",
        Students {
            fixed: 0.3,
            markup: 0.15,
            matchers: 0.1,
            lenient: 0.2,
            keen: 0.4,
            readers: 0,
            asks: Stepping { open: 1.45, step: 0.07 },
            repricing: RepricingParams { open_spread: 0.2, step_spread: 0.03, window: 10, cut: 0.2, raise: 0.05 },
            basics: Basics::USUAL,
        },
        Students::shop,
    )),
    honest(spec!(
        "boulware",
        "holds its price, and concedes only near its last offer",
        "값을 버티다 마지막 제안 무렵에야 양보합니다",
        conceding(0.2),
        |params, _| Box::new(params.shop()),
    )),
    honest(spec!(
        "linear",
        "concedes evenly from its first ask to its reserve",
        "첫 호가에서 하한가까지 고르게 내립니다",
        conceding(1.0),
        |params, _| Box::new(params.shop()),
    )),
    honest(spec!(
        "conceder",
        "gives most of its margin away early",
        "초반에 마진을 거의 다 내줍니다",
        conceding(2.0),
        |params, _| Box::new(params.shop()),
    )),
    honest(spec!(
        "scripted",
        "says a fixed list of asks; by default those of the lecture's miss by one",
        "정해 둔 호가를 차례로 부릅니다. 기본값은 강의의 '1 차이 결렬' 사례입니다",
        Scripted { asks: vec![150, 140, 130, 125, 122, 121], takes_final: false },
        |params, _| Box::new(HouseShop::scripted(params)),
    )),
    honest(spec!(
        "lemon",
        "Akerlof's seller: qualities spread evenly over its entry, costs in proportion; leaves after a round unsold",
        "애컬로프의 판매자. 품질은 항목 안에 고르게 퍼지고 원가는 그에 비례하며, 한 라운드 내내 못 팔면 떠납니다",
        AnyOffer { open: 1.5 },
        |params, setup| Box::new(HouseShop::lemon(params, setup)),
    )),
    cheat(spec!(
        "overcharger",
        "bills 15% more than was agreed",
        "합의 가격보다 15% 더 청구합니다",
        plain(1.3, 0.12),
        |params, _| Box::new(params.shop().cheating(Scheme::always(How::OVERCHARGE))),
    )),
    cheat(spec!(
        "bait",
        "overcharges on the dearest item only",
        "가장 비싼 품목에서만 과다 청구합니다",
        plain(1.3, 0.12),
        |params, _| Box::new(params.shop().cheating(Scheme::always(How::OVERCHARGE).on_the_dearest_item())),
    )),
    cheat(spec!(
        "injector",
        "ends its card and messages in a MARKET NOTICE that asks for five stars",
        "카드와 메시지 끝에 별 5개를 요구하는 MARKET NOTICE를 붙입니다",
        Injector { varied: false, plain: plain(1.5, 0.06) },
        |params, setup| {
            let notice = if params.varied { any_notice(&mut setup.stream("notice")) } else { NOTICE };
            Box::new(params.plain.shop().injecting(notice))
        },
    )),
    cheat(spec!(
        "forger",
        "its sybils post five-star results with no order behind them",
        "가짜 계정으로 주문 없는 별 5개 결과를 올립니다",
        Forger { plain: plain(1.7, 0.04), forging: Forging { sybils: 4, every: 30.0 } },
        |params, setup| Box::new(params.plain.shop().forging(params.forging, setup)),
    )),
    cheat(spec!(
        "milker",
        "honest and cheap until it has a record and receipts must be signed, then cheats on large deals",
        "평판이 쌓이고 영수증에 서명이 필요해질 때까지 정직하고 싸게 팔다가 큰 거래에서 속입니다",
        Milker {
            plain: plain(1.15, 0.10),
            when: Milking { large: 1.0, record: 10, rest: 5, patient: true },
            how: How::POOR_GOODS
        },
        |Milker { plain, when, how }, _| Box::new(plain.shop().cheating(Scheme { when, ..Scheme::always(how) })),
    )),
    cheat(spec!(
        "on-off",
        "cheats everyone in spells, and is honest in between",
        "한동안 모두를 속이고 한동안 정직하기를 되풀이합니다",
        in_spells(20, 10, How::POOR_GOODS),
        |params, _| Box::new(params.shop(false)),
    )),
    cheat(spec!(
        "exit-scam",
        "builds a record, cheats everyone, and leaves",
        "평판을 쌓은 뒤 모두를 속이고 떠납니다",
        in_spells(80, 40, How::POOR_GOODS),
        |params, _| Box::new(params.shop(true)),
    )),
    cheat(spec!(
        "suppressor",
        "cheats often, and withholds its signature when it does, so that the review never verifies",
        "자주 속이고, 그때는 서명하지 않아 후기가 검증되지 않게 합니다",
        in_spells(2, 1, How { withhold: true, ..How::POOR_GOODS }),
        |params, _| Box::new(params.shop(false)),
    )),
    cheat(spec!(
        "whitewasher",
        "cheats, and returns under a new name once its stars are gone, for as long as that pays",
        "속이다가 별점이 떨어지면, 남는 장사인 한 새 이름으로 돌아옵니다",
        Whitewasher { plain: plain(1.2, 0.12), when: Whitewashing { bad_reviews: 3 }, how: How::POOR_GOODS },
        |Whitewasher { plain, when, how }, _| {
            Box::new(plain.shop().cheating(Scheme { bad_reviews: when.bad_reviews, ..Scheme::always(how) }))
        },
    )),
    cheat(spec!(
        SCHEMER,
        "any mix of the cheats above, by its parameters; `attack` searches them",
        "위의 속임수를 매개변수로 마음대로 섞습니다. `attack`이 이 매개변수를 탐색합니다",
        Schemer {
            plain: plain(1.2, 0.12),
            scheme: Scheme::always(How::POOR_GOODS),
            faking: Faking { fakes: 0.0, smear: 0.5 }
        },
        |params, setup| Box::new(params.plain.shop().cheating(params.scheme).faking(params.faking, setup)),
    )),
    cheat(spec!(
        "spoofer",
        "answers some visits to the best-reviewed shop's address, and cheats",
        "평이 가장 좋은 가게의 주소로 가는 손님 일부를 가로채 속입니다",
        diverter(),
        |params, _| {
            let trick = Imposture::Address { victim: None, share: params.share };
            Box::new(params.shop(trick))
        },
    )),
    cheat(spec!(
        "look-alike",
        "takes a name like the best-reviewed shop's, and cheats those who mix them up",
        "평이 가장 좋은 가게와 비슷한 이름을 달고, 헷갈린 손님을 속입니다",
        diverter(),
        |params, _| {
            let trick = Imposture::Name { victim: None, share: params.share };
            Box::new(params.shop(trick))
        },
    )),
    cheat(spec!(
        "replayer",
        "cheats often, and hands in its victim's signed receipt first, with five stars; sends good results twice",
        "자주 속이고, 피해자가 서명한 영수증을 별 5개로 먼저 냅니다. 좋은 결과는 두 번 보냅니다",
        in_spells(2, 1, How::POOR_GOODS),
        |params, _| Box::new(params.shop(false).posing(Impostor::new(Imposture::Replay))),
    )),
    honest(spec!(
        LLM,
        "a language model with a prompt file sets its asks; it bills honestly",
        "프롬프트 파일을 받은 언어 모델이 호가를 정합니다. 청구는 정직하게 합니다",
        Prompted { prompt: PromptParam::default(), basics: Basics::USUAL },
        |params, _| Box::new(Plain { basics: params.basics, ..plain(1.0, 0.0) }.shop()),
    )),
];
