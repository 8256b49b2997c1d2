//! What a score's page ends in: the changes that would gain most, each with its measured gain.

use super::batch_page::{AdviceList, signed};
use super::numbers::{Unit, or_none, percent};
use super::score_page::Score;
use crate::agents::buyers::Skill;
use crate::lab::advice::{Advice, Method};
use crate::lab::arena::Ground;
use crate::lab::score::{Over, Scorecard};
use crate::lang::{Phrase, tr};
use crate::metrics::{Estimate, Measure};

fn how_the_champion_does(skill: Skill) -> Phrase {
    match skill {
        Skill::Choosing => Phrase(
            "Choose better (`choose`): remember each shop's lowest price, go back to the cheapest, and drop one that cheats.",
            "더 잘 고르세요(`choose`). 가게마다 최저가를 기억해 가장 싼 곳에 다시 가고, 속인 곳은 빼세요.",
        ),
        Skill::Haggling => Phrase(
            "Haggle better (`offer`): hold a low offer until the asks stop falling, and never pay more than a shop's goods were worth.",
            "더 잘 흥정하세요(`offer`). 호가가 더 내려가지 않을 때까지 낮은 값으로 버티고, 그 가게 물건의 값어치보다 더 치르지 마세요.",
        ),
        Skill::Accepting => Phrase(
            "Check the bill (`accept`): refuse one that is above the agreed price.",
            "청구서를 확인하세요(`accept`). 합의한 값보다 비싸면 거절하세요.",
        ),
    }
}

impl Score<'_> {
    pub(super) fn advice_list(&self) -> AdviceList {
        let lang = self.board.lang;
        let (steps, mut footnotes) = match self.advice {
            Some(advice) => (self.buyer_steps(advice), self.buyer_footnotes(advice)),
            None => (self.shop_steps(), Vec::new()),
        };
        if steps.is_empty() {
            let none = tr!(
                lang,
                "No change that was tried gains more than noise.",
                "시험해 본 변경 가운데 우연 이상의 이득은 없습니다."
            );
            footnotes.insert(0, none);
        }
        AdviceList { heading: tr!(lang, "What to change next", "다음에 고칠 것"), steps, footnotes }
    }

    /// Such as `+1.20 [0.80, 1.60] in class`, for each of these.
    fn gains(&self, gains: impl Iterator<Item = (Estimate, String)>) -> String {
        let lang = self.board.lang;
        let gain = |(found, place): (Estimate, String)| {
            let figure = signed(found, Unit::Number);
            let noise = if found.sign().is_eq() { tr!(lang, " (noise)", "(우연 수준)") } else { String::new() };
            tr!(lang, "{figure}{noise} {place}", "{place} {figure}{noise}")
        };
        Vec::from_iter(gains.map(gain)).join("; ")
    }

    fn buyer_steps(&self, advice: &Advice) -> Vec<String> {
        let lang = self.board.lang;
        let place = |market: &usize| {
            let market = &self.board.arena.markets[*market];
            match market.ground {
                Ground::InClass => tr!(lang, "in class", "수업에서"),
                Ground::UnderAttack => tr!(lang, "under the {} attack", "{} 공격에서", market.label),
                Ground::Chosen => tr!(lang, "in {}", "{} 시장에서", market.label),
            }
        };
        let step = |(skill, gains): &(Skill, Vec<Estimate>)| {
            let gains = self.gains(gains.iter().copied().zip(advice.markets.iter().map(place)));
            tr!(lang, "{} Surplus per order: {gains}.", "{} 주문당 잉여: {gains}.", how_the_champion_does(*skill))
        };
        advice.gains.iter().filter(|(_, gains)| gains.iter().any(|gain| gain.sign().is_gt())).map(step).collect()
    }

    fn buyer_footnotes(&self, advice: &Advice) -> Vec<String> {
        let lang = self.board.lang;
        let method = match advice.method {
            Method::Replay => tr!(
                lang,
                "Each gain is from playing your buyer again, with that one part taken from `champion`, in the markets where it is furthest behind.",
                "각 이득은 가장 뒤처진 시장에서 그 부분만 `champion`의 것으로 바꿔 다시 돌려 잰 값입니다."
            ),
            Method::PlayBack => tr!(
                lang,
                "To spare it more runs, your buyer's choices were played back. It then got `champion`'s haggling, accepting and choosing in turn, and each gain is on top of those before.",
                "실행을 아끼려고 구매자의 선택을 그대로 재생했습니다. 여기에 `champion`의 흥정, 청구 확인, 고르기를 차례로 더했고, 각 이득은 앞의 것에 더해진 값입니다."
            ),
        };
        let failure = |(skill, why): &(Skill, _)| {
            let why: String = lang.show(why).lines().take(1).collect();
            let skill = match skill {
                Skill::Choosing => "choose",
                Skill::Haggling => "offer",
                Skill::Accepting => "accept",
            };
            tr!(
                lang,
                "The champion's `{skill}` could not be tried in your buyer: {why}",
                "champion의 `{skill}` 부분은 이 구매자에 넣어 볼 수 없었습니다: {why}"
            )
        };
        [method].into_iter().chain(advice.failures.iter().map(failure)).collect()
    }

    /// Each baseline that earns more and harms nobody, the best first.
    fn shop_steps(&self) -> Vec<String> {
        let lang = self.board.lang;
        let grounds = self.board.arena.grounds();
        let is_a_model = |rival: &&Scorecard| {
            rival.estimate(Measure::Harm, Over::All).estimate == Some(0.0)
                && grounds.iter().any(|ground| rival.beats(self.card, Over::Ground(*ground)))
        };
        let mut models: Vec<&Scorecard> = self.rivals.iter().filter(is_a_model).collect();
        models.sort_by(|a, b| b.score(Over::All).total_cmp(&a.score(Over::All)));
        let markup = |card: &Scorecard| or_none(card.estimate(Measure::Markup, Over::All).estimate, percent);
        let step = |rival: &Scorecard| {
            let gain = |ground: &Ground| {
                let found = rival.minus(self.card, Measure::CountedProfit, Over::Ground(*ground));
                (found, lang.show(ground.label()).to_lowercase())
            };
            tr!(
                lang,
                "Price as `{}` does: it sells at {} over the reserve, and yours at {}. Profit: {}.",
                "`{}`처럼 값을 매기세요. 그 가게는 하한가보다 {} 높게 팔고, 이 가게는 {} 높게 팝니다. 이익: {}.",
                rival.entrant.label,
                markup(rival),
                markup(self.card),
                self.gains(grounds.iter().map(gain))
            )
        };
        models.into_iter().take(3).map(step).collect()
    }
}
