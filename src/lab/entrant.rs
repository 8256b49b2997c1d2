//! A strategy on trial, found from what was typed.

use std::path::Path;

use anyhow::{bail, ensure};

use crate::agents::buyers::BUYERS;
use crate::agents::llm::LLM;
use crate::agents::shops::SHOPS;
use crate::config::{External, Location, find_external, is_built_in};
use crate::domain::{Role, composed};
use crate::engine::Factory;
use crate::haggle::Fault;
use crate::lang::{Phrase, msg};
use crate::model::prompts;

const ROLES: [Role; 2] = [Role::Buyer, Role::Shop];

#[derive(Clone, Debug, PartialEq)]
pub struct Entrant {
    pub role: Role,
    /// As it was typed: a built-in's name, or a path.
    pub strategy: String,
    pub is_folder: bool,
    /// Its name in tables.
    pub label: String,
}

/// One strategy's name, and an entrant for each role that it plays.
pub type Entries = (String, anyhow::Result<Vec<Entrant>>);

/// Looks strategies up.
pub struct Finder<'a> {
    pub location: &'a Location,
    pub factory: &'a dyn Factory,
    /// The one role to try.
    pub only: Option<Role>,
}

impl Entrant {
    pub fn built_in(role: Role, name: &str) -> Self {
        Entrant::new(role, &name.trim().to_lowercase(), false)
    }

    /// Its label leaves out the folders of a whole path, which belong to one machine.
    fn new(role: Role, strategy: &str, is_folder: bool) -> Self {
        let label = last_parts(strategy, if Path::new(strategy).is_absolute() { 1 } else { usize::MAX });
        Entrant { role, strategy: strategy.to_owned(), is_folder, label }
    }

    /// Whether it is anything but a built-in rule.
    pub fn may_ask_a_model(&self) -> bool {
        self.strategy == LLM || !is_built_in(self.role, &self.strategy)
    }

    /// What it does, if it is a built-in.
    pub fn about(&self) -> Option<Phrase> {
        match self.role {
            Role::Buyer => BUYERS.iter().find(|known| known.spec.name == self.strategy).map(|known| known.spec.about),
            Role::Shop => SHOPS.iter().find(|known| known.spec.name == self.strategy).map(|known| known.spec.about),
        }
    }
}

fn last_parts(path: &str, count: usize) -> String {
    let parts: Vec<&str> = path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).take(count).collect();
    composed(&Vec::from_iter(parts.into_iter().rev()).join("/")).into_owned()
}

/// Where different strategies of one role have one label, gives each as much of its path as tells them apart.
pub fn tell_apart(entrants: &mut [Entrant]) {
    let deepest = entrants.iter().map(|entrant| entrant.strategy.split(['/', '\\']).count()).max().unwrap_or(0);
    for count in 2..=deepest {
        let clashes = |one: &Entrant| {
            entrants.iter().any(|other| (other.role, &other.label) == (one.role, &one.label) && other != one)
        };
        let clashing: Vec<bool> = entrants.iter().map(clashes).collect();
        for (entrant, _) in entrants.iter_mut().zip(clashing).filter(|(_, clashes)| *clashes) {
            entrant.label = last_parts(&entrant.strategy, count);
        }
    }
}

impl Finder<'_> {
    /// The strategy `typed`, in the first role that it can play.
    pub fn one(&self, typed: &str) -> anyhow::Result<Entrant> {
        let mut found = self.all(typed)?;
        let count = found.len();
        ensure!(
            count == 1,
            msg!(
                "`{typed}` holds {count} strategies; name one of them, or rank them all with `tournament`",
                "`{typed}` 안에 전략이 {count}개 있습니다. 하나를 고르거나 `tournament`로 순위를 매기세요"
            )
        );
        Ok(found.swap_remove(0).1?.swap_remove(0))
    }

    /// The strategy `typed`, or each student's in that directory. What is wrong with a student's is its own fault.
    pub fn all(&self, typed: &str) -> anyhow::Result<Vec<Entries>> {
        let cannot_play = |name: &str| {
            let role = self.only.unwrap_or(Role::Buyer);
            msg!("`{name}` cannot play a {role}", "`{name}`: {role} 역할을 맡을 수 없습니다")
        };
        let built_in = ROLES.into_iter().filter(|role| is_built_in(*role, typed));
        let built_in: Vec<_> = built_in.map(|role| Entrant::built_in(role, typed)).collect();
        let found = if prompts::is_prompt_file(typed) {
            let text = self.location.files.read_text(&self.location.join(typed), prompts::MOST_BYTES)?;
            Ok(vec![Entrant::new(prompts::role_of(&text), typed, false)])
        } else if built_in.is_empty() {
            match find_external(&ROLES, typed, self.location)? {
                External::Submissions(_, students) => {
                    let enter = |student: &External| {
                        let found = self.in_role(self.roles_of(student, &student.path().to_string_lossy())?);
                        ensure!(!found.is_empty(), Fault::new(cannot_play(&student.label())));
                        Ok(found)
                    };
                    return Ok(students.iter().map(|student| (student.label(), enter(student))).collect());
                }
                external => self.roles_of(&external, typed),
            }
        } else {
            Ok(built_in)
        };
        let found = found.map(|found| self.in_role(found));
        if found.as_ref().is_ok_and(Vec::is_empty) {
            bail!(cannot_play(typed));
        }
        Ok(vec![(typed.to_owned(), found)])
    }

    fn roles_of(&self, external: &External, strategy: &str) -> anyhow::Result<Vec<Entrant>> {
        let entrant = |role| Entrant::new(role, strategy, external.is_folder());
        Ok(self.factory.roles(external)?.into_iter().map(entrant).collect())
    }

    fn in_role(&self, mut found: Vec<Entrant>) -> Vec<Entrant> {
        found.retain(|entrant| self.only.is_none_or(|only| only == entrant.role));
        found
    }
}
