//! What an agent knows of a language model: it sends a prompt, and later collects the answer.

pub mod prompts;
pub mod reading;
pub mod stand_in;

use serde::{Deserialize, Serialize};

use crate::domain::Text;
use crate::haggle::Played;
use crate::lang::Phrase;

/// Begins the line that lists the answers allowed.
const ONE_OF: &str = "Answer with exactly one of: ";

#[derive(Clone, Debug, Default)]
pub struct Ask {
    pub prompt: String,
    /// The answers allowed. With none, any text is.
    pub choices: Vec<String>,
    /// The order that it is about, for `explain`.
    pub order: Text,
}

impl Ask {
    pub fn new(order: &str, mut prompt: String, choices: Vec<String>) -> Self {
        if !choices.is_empty() {
            prompt = format!("{}\n\n{ONE_OF}{}", prompt.trim_end(), serde_json::json!(choices));
        }
        Ask { prompt, choices, order: order.into() }
    }
}

/// Why a model's answer decides nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unusable {
    Refused,
    CutOff,
    /// It is not what was asked for.
    Unreadable,
}

impl Unusable {
    pub fn label(self) -> Phrase {
        match self {
            Unusable::Refused => Phrase("the model refused", "모델이 답을 거부했습니다"),
            Unusable::CutOff => Phrase("the model's answer was cut off", "모델의 답이 중간에 끊겼습니다"),
            Unusable::Unreadable => {
                Phrase("the model's answer was not what was asked for", "모델의 답이 요청한 꼴이 아닙니다")
            }
        }
    }
}

/// A prompt and its answer, as `explain` shows them.
#[derive(Serialize, Deserialize)]
pub struct Exchange {
    pub order: Text,

    pub agent: Text,
    pub prompt: String,
    /// None if the stand-in did not understand the prompt.
    pub answer: Option<String>,
    pub unusable: Option<Unusable>,
}

/// Tells whether a text is the kind of answer that was asked for.
pub type Fits<'a> = &'a dyn Fn(&str) -> bool;

/// An answer on its way.
pub trait Pending: Send {
    fn is_ready(&self) -> bool;

    /// The text, if it `fits`. A fault means that the model could not be asked at all.
    fn wait(self: Box<Self>, fits: Fits) -> Played<Result<String, Unusable>>;
}

impl dyn Pending {
    /// The answer, as `read` understands it.
    pub fn read<T>(self: Box<Self>, read: impl Fn(&str) -> Option<T>) -> Played<Result<T, Unusable>> {
        let text = self.wait(&|text| read(text).is_some())?;
        Ok(text.and_then(|text| read(&text).ok_or(Unusable::Unreadable)))
    }
}

/// One agent's line to its model.
pub trait Model: Send + Sync {
    fn start(&self, ask: Ask) -> Box<dyn Pending>;
}

/// The model for where no other can be reached.
pub struct StandIn;

struct Answered(Option<String>);

impl Model for StandIn {
    fn start(&self, ask: Ask) -> Box<dyn Pending> {
        Box::new(Answered(stand_in::answer(&ask.prompt)))
    }
}

impl Pending for Answered {
    fn is_ready(&self) -> bool {
        true
    }

    fn wait(self: Box<Self>, fits: Fits) -> Played<Result<String, Unusable>> {
        Ok(self.0.filter(|text| fits(text)).ok_or(Unusable::Unreadable))
    }
}
