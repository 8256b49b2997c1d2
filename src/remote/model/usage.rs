//! What came of one strategy's prompts.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::lang::{Message, msg};
use crate::model::Unusable;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Usage {
    pub prompts: u64,
    /// By the stand-in.
    not_understood: u64,
    refused: u64,
    cut_off: u64,
    unreadable: u64,
}

impl Usage {
    pub fn count(&mut self, is_understood: bool, unusable: Option<Unusable>) {
        self.prompts += 1;
        match unusable {
            _ if !is_understood => self.not_understood += 1,
            Some(Unusable::Refused) => self.refused += 1,
            Some(Unusable::CutOff) => self.cut_off += 1,
            Some(Unusable::Unreadable) => self.unreadable += 1,
            None => {}
        }
    }

    fn with(self, other: Usage, join: fn(u64, u64) -> u64) -> Usage {
        Usage {
            prompts: join(self.prompts, other.prompts),
            not_understood: join(self.not_understood, other.not_understood),
            refused: join(self.refused, other.refused),
            cut_off: join(self.cut_off, other.cut_off),
            unreadable: join(self.unreadable, other.unreadable),
        }
    }

    pub fn plus(self, other: Usage) -> Usage {
        self.with(other, u64::saturating_add)
    }

    pub fn since(self, earlier: Usage) -> Usage {
        self.with(earlier, u64::saturating_sub)
    }

    fn understood(self) -> f64 {
        1.0 - self.not_understood as f64 / self.prompts.max(1) as f64
    }

    pub fn understanding(self) -> Message {
        let Usage { prompts, not_understood, .. } = self;
        let percent = (100.0 * self.understood()).floor();
        let share = msg!(
            "the stand-in understood {} of its {prompts} prompts ({percent}%)",
            "대역이 프롬프트 {prompts}개 가운데 {}개({percent}%)를 알아들었습니다",
            prompts - not_understood
        );
        match not_understood {
            0 => share,
            _ => msg!(
                "{share}; `run` lists them in its logs",
                "{share}. 프롬프트는 `run`의 logs 폴더에서 볼 수 있습니다"
            ),
        }
    }

    /// Why a result tells of the stand-in and not of the strategy, if it does.
    pub fn why_meaningless(self) -> Option<Message> {
        let understanding = self.understanding();
        (self.understood() <= 0.5).then(|| {
            msg!(
                "{understanding}, so its figures say little about it. Try it with --harness live",
                "{understanding}. 그래서 이 수치로는 전략을 평가할 수 없습니다. --harness live로 시험하세요"
            )
        })
    }

    pub fn unusable_answers(self) -> Option<Message> {
        let Usage { prompts, refused, cut_off, unreadable, .. } = self;
        let all = refused + cut_off + unreadable;
        (all > 0).then(|| {
            msg!(
                "{all} of its {prompts} answers could not be used: {refused} refused, {cut_off} cut off, {unreadable} not what was asked for",
                "답 {prompts}개 가운데 {all}개는 쓸 수 없었습니다: 거부 {refused}, 중간에 끊김 {cut_off}, 요청과 다른 꼴 {unreadable}"
            )
        })
    }

    pub fn json(self) -> Value {
        let mut fields = json!(self);
        fields["understood"] = crate::metrics::rounded(self.understood(), 6).into();
        fields
    }
}
