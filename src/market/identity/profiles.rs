//! An agent's profile. A change names the revision that it expects, so that sending it twice does no harm.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::domain::{Role, Text, limits};
use crate::market::{Action, Denial, Join, Market, Reason, Signed};

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub name: Text,
    pub role: Role,
    /// Joining makes revision 0.
    pub expected_revision: u64,
    pub about: Text,
    /// A shop's new address.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<Text>,
}

/// Each agent's last change, and its entry.
#[derive(Debug, Default, PartialEq)]
pub struct Profiles(HashMap<(Role, Text), (Profile, u64)>);

impl Profile {
    /// The revision that this change makes.
    pub fn revision(&self) -> u64 {
        self.expected_revision.saturating_add(1)
    }
}

impl Market {
    /// An agent's last profile change, and its entry.
    pub fn profile(&self, name: &Text, role: Role) -> Option<&(Profile, u64)> {
        self.records.profiles.0.get(&(role, name.clone()))
    }

    pub(in crate::market) fn is_profile_retry(&self, Signed { action, stamp }: &Signed) -> bool {
        let Action::Profile(change) = action else { return false };
        self.profile(&change.name, change.role).is_some_and(|(last, _)| last == change)
            && self.registry.holder(&change.name, change.role).is_some_and(|key| stamp.is_by(key, action))
    }

    pub(in crate::market) fn judge_profile(&self, change: &Profile) -> Result<(), Denial> {
        let last = self.profile(&change.name, change.role);
        let outdated = Denial { cause: last.map(|(_, entry)| *entry), reason: Reason::WrongRevision };
        outdated.unless(change.expected_revision == last.map_or(0, |(last, _)| last.revision()))?;
        let may_move = change.role == Role::Shop || change.url.is_none();
        Reason::Malformed.unless(may_move && change.about.chars().count() <= limits::REVIEW_CHARS)?;
        // Unlike a join, a signed move cannot take an address that another shop once had: a manifest may still name it.
        let last_holder = change.url.as_ref().and_then(|url| self.registry.shop_at(url));
        Reason::Taken.unless(last_holder.is_none() || last_holder == self.registry.shop_named(&change.name))?;
        match self.move_of(change).map(|join| self.registry.is_news(&join)) {
            Some(Err(_)) => Err(Reason::Malformed.into()),
            _ => Ok(()),
        }
    }

    pub(in crate::market) fn apply_profile(&mut self, change: &Profile) {
        if let Some(join) = self.move_of(change) {
            self.registry.add(&join);
        }
        self.records.profiles.0.insert((change.role, change.name.clone()), (change.clone(), self.entries));
    }

    fn move_of(&self, Profile { name, role, url, .. }: &Profile) -> Option<Join> {
        let pubkey = self.registry.holder(name, *role)?.clone();
        Some(Join { name: name.clone(), pubkey, role: *role, url: Some(url.clone()?) })
    }
}
