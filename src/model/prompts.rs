//! A prompt file: a section for each decision that the model makes, with placeholders.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use strum::{EnumString, VariantNames};

use crate::domain::{Role, pattern, unknown_name};
use crate::lang::{Message, Phrase, msg};

pub const MOST_BYTES: u64 = 100_000;

const SHIPPED: [(Role, &str, &str); 4] = [
    (Role::Buyer, "naive", include_str!("../../assets/prompts/buyer-naive.txt")),
    (Role::Buyer, "careful", include_str!("../../assets/prompts/buyer-careful.txt")),
    (Role::Shop, "naive", include_str!("../../assets/prompts/shop-naive.txt")),
    (Role::Shop, "careful", include_str!("../../assets/prompts/shop-careful.txt")),
];

static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^\s*\[(\w+)\]\s*$"));
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{([a-z_]+)\}"));

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumString, VariantNames, strum::Display)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Decision {
    Choose,
    Haggle,
    Review,
}

impl Decision {
    fn placeholders(self, role: Role) -> &'static [&'static str] {
        match (role, self) {
            (Role::Shop, _) => &["name", "item", "reserve", "haggle", "reviews", "history"],
            (_, Decision::Choose) => &["name", "order", "item", "budget", "round", "history", "shops", "reviews"],
            (_, Decision::Haggle) => {
                &["name", "order", "item", "budget", "round", "history", "shop", "reviews", "haggle"]
            }
            (_, Decision::Review) => {
                &["name", "order", "item", "budget", "round", "history", "shop", "reviews", "haggle", "outcome"]
            }
        }
    }

    /// About how many calls it takes in one order.
    fn calls(self) -> u64 {
        if self == Decision::Haggle { 3 } else { 1 }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Prompts {
    /// A shipped prompt's name, or the file's.
    pub name: String,
    sections: BTreeMap<Decision, String>,
}

pub fn shipped(role: Role, name: &str) -> Option<&'static str> {
    let is_it = |(own_role, own, _): &&(Role, &str, &str)| *own_role == role && own.eq_ignore_ascii_case(name.trim());
    SHIPPED.iter().find(is_it).map(|(_, _, text)| *text)
}

/// Whether a strategy that is typed like this is a prompt file.
pub fn is_prompt_file(typed: &str) -> bool {
    [".txt", ".md"].iter().any(|ending| typed.trim().to_lowercase().ends_with(ending))
}

/// Only a shop has a reserve.
pub fn role_of(text: &str) -> Role {
    if text.contains("{reserve}") { Role::Shop } else { Role::Buyer }
}

impl Prompts {
    /// Text above the first heading opens every section. With no heading, it is the role's first decision.
    pub fn parse(name: &str, role: Role, text: &str) -> Result<Self, Message> {
        let mut opening = String::new();
        let mut sections: Vec<(Decision, String)> = Vec::new();
        for line in text.replace("\r\n", "\n").split(['\n', '\r']) {
            let Some(heading) = HEADING.captures(line) else {
                *sections.last_mut().map_or(&mut opening, |(_, section)| section) += &format!("{line}\n");
                continue;
            };
            let unknown = |_| unknown_name(Phrase("section", "절"), &heading[1], Decision::VARIANTS.iter().copied());
            sections.push((heading[1].parse().map_err(unknown)?, opening.clone()));
        }
        if sections.is_empty() {
            sections.push((if role == Role::Buyer { Decision::Choose } else { Decision::Haggle }, opening));
        }
        let mut prompts = Prompts { name: name.to_owned(), sections: BTreeMap::new() };
        for (decision, section) in sections {
            check(role, decision, &section)?;
            if prompts.sections.insert(decision, section.trim().to_owned()).is_some() {
                return Err(msg!("there are two [{decision}] sections", "[{decision}] 절이 두 개 있습니다"));
            }
        }
        Ok(prompts)
    }

    pub fn has(&self, decision: Decision) -> bool {
        self.sections.contains_key(&decision)
    }

    pub fn leave_to_rule(&mut self, decision: Decision) {
        self.sections.remove(&decision);
    }

    pub fn calls_per_order(&self) -> u64 {
        self.sections.keys().map(|decision| decision.calls()).sum()
    }

    /// None if the decision is left to a rule. It takes one pass, so that no value is read as a placeholder.
    pub fn fill(&self, decision: Decision, value: impl Fn(&str) -> String) -> Option<String> {
        let section = self.sections.get(&decision)?;
        Some(PLACEHOLDER.replace_all(section, |found: &Captures| value(&found[1])).into_owned())
    }
}

fn check(role: Role, decision: Decision, section: &str) -> Result<(), Message> {
    if role == Role::Shop && decision != Decision::Haggle {
        return Err(msg!("a shop has only a [haggle] section", "가게에는 [haggle] 절만 있습니다"));
    }
    if section.trim().is_empty() {
        return Err(msg!("its [{decision}] section is empty", "[{decision}] 절이 비어 있습니다"));
    }
    let known = decision.placeholders(role);
    match PLACEHOLDER.captures_iter(section).find(|found| !known.contains(&&found[1])) {
        None => Ok(()),
        Some(found) => {
            let why = unknown_name(Phrase("placeholder", "자리표시자"), &found[1], known.iter().copied());
            Err(msg!("in [{decision}]: {why}", "[{decision}] 절: {why}"))
        }
    }
}
