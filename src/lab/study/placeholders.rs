//! The figures that an answer's words take from the run: `{CLAIM}`, `{MEASURE in ARM}` and `{MEASURE in ARM round N}`.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::file::Claim;
use super::plan::{Place, Study};
use crate::lang::Message;

static BRACES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{([^{}]+?)(?: in ([^{}]+?)(?: round (\d{1,9}))?)?\}").expect("a fixed pattern"));

pub enum Placeholder<'a> {
    Claim(&'a Claim),
    Level(Place),
}

impl Study {
    fn placeholder(&self, parts: &Captures) -> Result<Placeholder<'_>, Message> {
        let Some(arm) = parts.get(2) else { return self.claim(&parts[1]).map(Placeholder::Claim) };
        let round = parts.get(3).and_then(|round| round.as_str().parse().ok());
        self.place(&parts[1], arm.as_str(), round).map(Placeholder::Level).map_err(|problem| problem.message)
    }

    /// `text` with what `show` gives for each placeholder, or what is wrong with the first that names nothing.
    pub fn fill_in(&self, text: &str, show: impl Fn(Placeholder) -> String) -> Result<String, Message> {
        BRACES.captures_iter(text).try_for_each(|parts| self.placeholder(&parts).map(drop))?;
        Ok(BRACES
            .replace_all(text, |parts: &Captures| self.placeholder(parts).map(&show).unwrap_or_default())
            .into_owned())
    }
}
