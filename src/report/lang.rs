#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lang {
    #[default]
    En,
    Ko,
}

impl Lang {
    pub fn code(self) -> &'static str {
        match self {
            Lang::En => "en",
            Lang::Ko => "ko",
        }
    }
}

/// Formats the English or the Korean text. They stand side by side, so neither can be changed and the other missed.
macro_rules! tr {
    ($lang:expr, $en:literal, $ko:literal $(, $argument:expr)* $(,)?) => {
        match $lang {
            $crate::report::Lang::En => format!($en $(, $argument)*),
            $crate::report::Lang::Ko => format!($ko $(, $argument)*),
        }
    };
}

pub(crate) use tr;
