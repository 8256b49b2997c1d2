//! `agent.json`: the commands that a folder offers.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use crate::domain::{Role, limits};
use crate::haggle::{Fault, Played};
use crate::lang::{Message, msg};
use crate::system::read_text;

#[derive(Clone, Debug)]
pub struct Manifest {
    pub seller: Option<String>,
    pub buyer: Option<String>,
    pub market_buyer: Option<String>,
}

/// The folder with the `agent.json`: `folder`, or else the nearest below it, as unpacking a zip leaves it. Of
/// `week-06` and `week-07` it is the later.
pub(super) fn home(folder: &Path) -> PathBuf {
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let below = WalkDir::new(folder).max_depth(3).sort_by_file_name().into_iter().filter_entry(is_shown).flatten();
    let homes = below.filter(|entry| entry.file_type().is_dir() && entry.path().join("agent.json").is_file());
    homes.max_by_key(|entry| Reverse(entry.depth())).map_or(folder.to_owned(), DirEntry::into_path)
}

impl Manifest {
    pub fn read(folder: &Path) -> Played<Self> {
        let text = read_text(&home(folder).join("agent.json"), limits::CONFIG_BYTES);
        Manifest::parse(&text.map_err(Fault::new)?).map_err(Fault::new)
    }

    fn parse(text: &str) -> Result<Self, Message> {
        let tree: Value = serde_json::from_str(text)
            .map_err(|error| msg!("its agent.json is not JSON: {error}", "agent.json이 JSON이 아닙니다: {error}"))?;
        let command = |key: &str| match (&tree[key], &tree[key]["cmd"]) {
            (Value::Null, _) => Ok(None),
            (_, Value::String(line)) => Ok(Some(line.trim().to_owned()).filter(|line| !line.is_empty())),
            _ => Err(msg!(
                r#"in its agent.json, `{key}` must look like {{"cmd": "python {key}.py ..."}}"#,
                r#"agent.json의 `{key}`는 {{"cmd": "python {key}.py ..."}} 꼴이어야 합니다"#
            )),
        };
        let manifest =
            Manifest { seller: command("seller")?, buyer: command("buyer")?, market_buyer: command("market_buyer")? };
        if manifest.roles().is_empty() {
            return Err(msg!(
                "its agent.json has no `seller.cmd`, `buyer.cmd` or `market_buyer.cmd`",
                "agent.json에 `seller.cmd`, `buyer.cmd`, `market_buyer.cmd`가 하나도 없습니다"
            ));
        }
        Ok(manifest)
    }

    pub fn roles(&self) -> Vec<Role> {
        let buys = self.buyer.is_some() || self.market_buyer.is_some();
        buys.then_some(Role::Buyer).into_iter().chain(self.seller.as_ref().map(|_| Role::Shop)).collect()
    }

    pub(super) fn commands(&self) -> impl Iterator<Item = &str> {
        [&self.market_buyer, &self.buyer, &self.seller].into_iter().flatten().map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_keys_are_ignored_and_a_wrong_shape_is_named() {
        let manifest = Manifest::parse(r#"{"name": 3, "seller": {"cmd": "go {port}", "x": 1}}"#).unwrap();
        assert_eq!(manifest.roles(), [Role::Shop]);
        assert!(
            Manifest::parse(r#"{"buyer": "python buyer.py"}"#)
                .unwrap_err()
                .english()
                .contains("`buyer` must look like")
        );
        assert!(Manifest::parse("[]").unwrap_err().english().contains("has no `seller.cmd`"));
        assert!(Manifest::parse("{,}").unwrap_err().english().contains("line 1"));
    }
}
