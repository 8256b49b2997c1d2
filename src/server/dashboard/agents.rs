//! The instructor's list of students' agents, each with a button that removes it or lets it back in.

use maud::{Markup, html};
use serde_json::json;

use crate::domain::{Role, printable};
use crate::lang::{Lang, tr};
use crate::server::live_market::State;
use crate::server::records::Agent;

pub const TAB: &str = "agents";

pub fn heading(lang: Lang) -> String {
    tr!(lang, "Agents", "에이전트 관리")
}

fn row(agent: &Agent, is_removed: bool, lang: Lang) -> Markup {
    let name = printable(&agent.name);
    let role = lang.show(agent.role);
    let (label, question) = if is_removed {
        (
            tr!(lang, "Let back in", "다시 받기"),
            tr!(lang, "Let the {role} {name} back in?", "{role} {name}: 다시 받을까요?"),
        )
    } else {
        (tr!(lang, "Remove", "내보내기"), tr!(lang, "Remove the {role} {name}?", "{role} {name}: 내보낼까요?"))
    };
    let body = json!({"name": agent.name, "role": agent.role, "undo": is_removed});
    html! {
        tr {
            td { (name) @if is_removed { span.tag.bad { (tr!(lang, "removed", "내보냄")) } } }
            td { (role) }
            td { button data-call="remove" data-body=(body.to_string()) data-ask=(question) data-does={ (label) " · " (name) } { (label) } }
        }
    }
}

pub fn panel(State { market, records, .. }: &State, lang: Lang) -> Markup {
    let registry = market.registry();
    let shops = registry.shops().iter().map(|shop| Agent { role: Role::Shop, name: shop.name.clone() });
    let buyers = registry.buyers().iter().map(|buyer| Agent { role: Role::Buyer, name: buyer.name.clone() });
    let students = shops.chain(buyers).filter(|agent| !records.roles.contains_key(agent));
    html! {
        h2 { (heading(lang)) }
        p.faint { (tr!(
            lang,
            "A removed agent can no longer trade, and its entries stay in the ledger. The house's own are not listed.",
            "내보낸 에이전트는 더 거래할 수 없고, 그 기록은 원장에 남습니다. 하우스의 에이전트는 여기 나오지 않습니다."
        )) }
        div.scroll { table { tbody { @for agent in students { (row(&agent, records.removed().contains(&agent), lang)) } } } }
    }
}
