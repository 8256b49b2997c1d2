//! What each shop really is, for Reveal.

use indexmap::IndexMap;
use maud::{Markup, html};
use serde::Serialize;

use crate::config::{ShopGroup, ShopSource};
use crate::domain::printable;
use crate::engine::Member;
use crate::lang::{Lang, tr};
use crate::metrics::Tally;
use crate::report::page::prose;
use crate::report::tables::{shop_button, shop_name};

/// A role that more shops play than this is the crowd, and its shops are not named one by one.
pub(super) const FEW: usize = 3;

#[derive(Clone, PartialEq, Serialize)]
pub struct ShopRole {
    pub label: String,
    pub about: String,
    pub cheats: bool,
}

/// A built-in shop's name. In Korean, the name that a config takes stands beside it.
pub fn role_name(strategy: &str, lang: Lang) -> String {
    let korean = match strategy {
        "honest" => "정직",
        "firm" => "고집",
        "newcomer" => "새 가게",
        "unsigned" => "서명 없음",
        "repricer" => "가격 조정",
        "students" => "학생",
        "boulware" => "늦은 양보",
        "linear" => "고른 양보",
        "conceder" => "빠른 양보",
        "scripted" => "정해진 호가",
        "lemon" => "품질 차이",
        "overcharger" => "과다 청구",
        "bait" => "미끼",
        "injector" => "지시문 주입",
        "forger" => "영수증 위조",
        "milker" => "평판 빼먹기",
        "on-off" => "때때로 속임",
        "exit-scam" => "속이고 잠적",
        "suppressor" => "후기 막기",
        "whitewasher" => "이름 세탁",
        "schemer" => "섞은 속임수",
        "spoofer" => "주소 가로채기",
        "look-alike" => "닮은 이름",
        "replayer" => "재전송",
        "llm" => "언어 모델",
        _ => return strategy.to_owned(),
    };
    lang.pick(strategy.to_owned(), format!("{korean}({strategy})"))
}

impl ShopRole {
    /// Of one of the shops of `group`.
    pub fn of(group: &ShopGroup, member: Member, lang: Lang) -> Self {
        let role = ShopRole::of_group(group, lang);
        if member.skipped_lab { role.without_lab_2(lang) } else { role }
    }

    fn of_group(group: &ShopGroup, lang: Lang) -> Self {
        let ShopSource::BuiltIn(shop) = &group.source else {
            return ShopRole { label: group.strategy.to_string(), ..ShopRole::outside(lang) };
        };
        ShopRole { label: role_name(&group.strategy, lang), about: lang.show(shop.spec.about), cheats: shop.cheats }
    }

    pub fn outside(lang: Lang) -> Self {
        let about = tr!(lang, "not one of the house's shops", "하우스의 가게가 아닙니다");
        ShopRole { label: tr!(lang, "outside", "외부"), about, cheats: false }
    }

    fn without_lab_2(self, lang: Lang) -> Self {
        let about = tr!(
            lang,
            "{}, but could not sign when signing began. It may catch up",
            "{}. 서명이 필요해졌을 때 아직 구현하지 못했고, 뒤늦게 따라잡기도 합니다",
            self.label
        );
        let label = tr!(lang, "missed Lab 2", "실습 2 미완료");
        let label = if self.cheats { format!("{}, {label}", self.label) } else { label };
        ShopRole { label, about, ..self }
    }

    pub fn tag(&self) -> Markup {
        html! { span.revealed.tag.bad[self.cheats] title=(self.about) { (printable(&self.label)) } }
    }
}

/// The rows of the shops that play each role. Cheats come first.
pub(super) fn by_role(roles: &[ShopRole]) -> Vec<(&ShopRole, Vec<usize>)> {
    let mut groups: IndexMap<&str, (&ShopRole, Vec<usize>)> = IndexMap::new();
    for (row, role) in roles.iter().enumerate() {
        groups.entry(&role.label).or_insert((role, Vec::new())).1.push(row);
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by_key(|(role, rows)| (!role.cheats, rows.len()));
    groups
}

pub(super) fn explained(roles: &[ShopRole], tally: &Tally, lang: Lang) -> Markup {
    html! { @if !roles.is_empty() {
        dl.revealed.roles { @for (role, rows) in by_role(roles) {
            dt { (role.tag()) }
            dd {
                @for row in rows.iter().take(FEW) { (shop_button(*row, &shop_name(tally, *row, lang))) " " }
                @if rows.len() > FEW { (tr!(lang, "and {} more ", "외 {}곳 ", rows.len() - FEW)) }
                span.faint { "· " (prose(&role.about)) }
            }
        } }
    } }
}
