//! English and Korean. Each text stands beside its translation, so neither can be changed and the other missed.
//!
//! A [`Message`] holds both. It displays in English, as JSON and HTTP need, except within [`Lang::show`].

use std::cell::Cell;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize, Serializer};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, strum::EnumString, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Lang {
    #[default]
    En,
    Ko,
}

thread_local! {
    /// `Display` takes no argument, and a message may lie deep inside an error or another message.
    static SHOWING: Cell<Lang> = const { Cell::new(Lang::En) };
}

impl Lang {
    pub fn code(self) -> &'static str {
        self.into()
    }

    /// `text`, with every message inside it in this language.
    pub fn show(self, text: impl Display) -> String {
        let before = SHOWING.replace(self);
        let shown = text.to_string();
        SHOWING.set(before);
        shown
    }

    pub fn pick<T>(self, english: T, korean: T) -> T {
        match self {
            Lang::En => english,
            Lang::Ko => korean,
        }
    }
}

/// A fixed text in both languages.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Phrase(pub &'static str, pub &'static str);

/// Something to tell a person, in both languages. It is an error too.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Message {
    en: String,
    ko: String,
}

impl Message {
    pub fn new(en: String, ko: String) -> Self {
        Message { en, ko }
    }

    /// What `text` displays in each language.
    pub fn of(text: impl Display) -> Self {
        Message { en: Lang::En.show(format_args!("{text:#}")), ko: Lang::Ko.show(format_args!("{text:#}")) }
    }

    pub fn english(&self) -> &str {
        &self.en
    }
}

/// A user's own text, in one language or in both.
#[derive(Clone, Deserialize, schemars::JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum Wording {
    Same(String),
    Both { en: String, ko: String },
}

impl Display for Wording {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Wording::Same(text) => f.pad(text),
            Wording::Both { en, ko } => f.pad(SHOWING.get().pick(en, ko)),
        }
    }
}

impl Display for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(SHOWING.get().pick(self.0, self.1))
    }
}

impl Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(SHOWING.get().pick(&self.en, &self.ko))
    }
}

impl std::error::Error for Message {}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.en)
    }
}

/// Formats the English or the Korean text.
macro_rules! tr {
    ($lang:expr, $en:literal, $ko:literal $(, $argument:expr)* $(,)?) => {
        match $lang {
            $crate::lang::Lang::En => $crate::lang::Lang::En.show(format_args!($en $(, $argument)*)),
            $crate::lang::Lang::Ko => $crate::lang::Lang::Ko.show(format_args!($ko $(, $argument)*)),
        }
    };
}

/// Formats both texts into a [`Message`]. The arguments are evaluated once for each.
macro_rules! msg {
    ($en:literal, $ko:literal $(, $argument:expr)* $(,)?) => {{
        // Two statements, so that a lock which an argument takes is let go in between.
        let english = $crate::lang::Lang::En.show(format_args!($en $(, $argument)*));
        let korean = $crate::lang::Lang::Ko.show(format_args!($ko $(, $argument)*));
        $crate::lang::Message::new(english, korean)
    }};
}

pub(crate) use {msg, tr};

#[cfg(test)]
mod tests {
    use anyhow::Context;

    use super::*;

    #[test]
    fn a_message_is_english_unless_it_is_shown_in_korean_however_deep_it_lies() {
        let cause = msg!("no {}", "{} 없음", Phrase("shop", "가게"));
        let error = Err::<(), _>(cause).context(msg!("cannot buy", "살 수 없음")).unwrap_err();
        assert_eq!(Lang::Ko.show(format_args!("{error:#}")), "살 수 없음: 가게 없음");
        assert_eq!(format!("{error:#}"), "cannot buy: no shop");
        assert_eq!(serde_json::json!(Message::of(error)), "cannot buy: no shop");
    }
}
