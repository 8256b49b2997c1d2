//! A conversation with one strategy: a JSON line out, and one back.

use std::path::PathBuf;

use anyhow::ensure;
use rand::RngExt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::agents::Setup;
use crate::config::Scenario;
use crate::domain::{Role, Text};
use crate::haggle::{Fault, Played};
use crate::lang::{Message, msg};
use crate::market::View;
use crate::model::{Ask, Model, Pending, reading};

const VERSION: u32 = 1;
/// How many prompts a strategy may send for one answer. Waiting for a model has no other limit.
const MOST_PROMPTS: usize = 100;
/// The parameter that tells a strategy where to keep its state.
const STATE_FILE_PARAM: &str = "_memory";

/// Gives the house's answer, should the strategy want to hear it first.
pub type House<'a> = &'a mut dyn FnMut() -> Played<Value>;

/// Carries the lines, and answers what a strategy asks in the middle of a call.
pub trait Link: Send {
    /// Names the order that the next prompts are about.
    fn works_on(&self, _order: &str) {}

    /// Sends a line, and goes as far as the strategy's answer or its next prompt.
    fn send(&mut self, line: &[u8], house: House) -> Played<Begun>;
}

/// What it takes to start one agent.
pub struct Launch<'a> {
    pub channel: Channel,
    /// Its file's name.
    pub label: String,
    pub setup: Setup<'a>,
    pub scenario: &'a Scenario,
    pub state_file: Option<PathBuf>,
}

/// A strategy's first line.
#[derive(Deserialize)]
struct Hello {
    protocol: u32,
    role: Role,
    methods: Vec<String>,
    #[serde(default)]
    view: View,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PluginReply {
    pub value: Value,
    pub reason: Text,
    /// What a shop says beside its ask.
    pub words: Option<Text>,
    // These four are in a shop's answer to `start`.
    pub notice: Option<Text>,
    pub about: Option<Text>,
    pub sybils: usize,
    pub reads_ledger: bool,
    /// It asks what the house would do, and will answer after that.
    pub house: bool,
    /// The same for its model.
    pub model: Option<Prompt>,
    pub side_effects: bool,
    error: Option<String>,
    error_ko: Option<String>,
    traceback: String,
}

#[derive(Deserialize)]
pub struct Prompt {
    prompt: String,
    #[serde(default)]
    choices: Vec<String>,
}

/// A prompt that a model has been sent.
pub struct Asked {
    answer: Box<dyn Pending>,
    choices: Vec<String>,
}

/// A call that has been made.
pub enum Begun {
    Answered(Played<PluginReply>),
    /// The strategy waits for its model.
    Waiting(Asked),
    /// It asked its model, and its link could not stop there. It takes its turn as if it had waited, so that every
    /// link gives the same ledger.
    HasWaited(Played<PluginReply>),
}

impl Begun {
    pub fn is_waiting(&self) -> bool {
        !matches!(self, Begun::Answered(_))
    }

    pub fn is_ready(&self) -> bool {
        !matches!(self, Begun::Waiting(asked) if !asked.answer.is_ready())
    }
}

impl PluginReply {
    pub fn checked(self) -> Played<Self> {
        let Some(english) = &self.error else { return Ok(self) };
        let what = Message::new(english.clone(), self.error_ko.unwrap_or_else(|| english.clone()));
        Err(Fault::with_detail(what, self.traceback))
    }
}

impl Prompt {
    pub fn ask(self, model: &dyn Model, order: &str) -> Asked {
        Asked { answer: model.start(Ask::new(order, self.prompt, self.choices.clone())), choices: self.choices }
    }
}

pub fn house_line(house: House) -> Played<String> {
    Ok(json!({"house": house()?}).to_string())
}

/// Waits for the model, and gives the line that tells the strategy. `earlier` prompts came before it in this call.
pub fn model_line(Asked { answer, choices }: Asked, earlier: usize) -> Played<String> {
    if earlier >= MOST_PROMPTS {
        return Err(Fault::new(msg!(
            "sent over {MOST_PROMPTS} prompts for one answer",
            "답 하나에 프롬프트를 {MOST_PROMPTS}개 넘게 보냈습니다"
        )));
    }
    let read = |text: &str| {
        if choices.is_empty() {
            return Some(text.to_owned());
        }
        reading::choice(text, &choices).map(|place| choices[place].clone())
    };
    let line = match answer.read(read)? {
        Ok(text) => json!({"model": text}),
        Err(why) => json!({"model": null, "why": why, "says": why.label().0}),
    };
    Ok(line.to_string())
}

pub struct Channel {
    hello: Hello,
    link: Box<dyn Link>,
    line: Vec<u8>,
}

impl Channel {
    /// `greeting` is the first line that came over `link`.
    pub fn new(link: Box<dyn Link>, greeting: &Value) -> Played<Self> {
        PluginReply::deserialize(greeting).unwrap_or_default().checked()?;
        let hello = Hello::deserialize(greeting).map_err(|error| {
            Fault::new(msg!("its first line is no greeting: {error}", "첫 줄이 프로토콜의 인사가 아닙니다: {error}"))
        })?;
        if hello.protocol != VERSION {
            return Err(Fault::new(msg!(
                "it speaks protocol {}, and this is {VERSION}",
                "프로토콜 {}판을 쓰는데 여기는 {VERSION}판입니다",
                hello.protocol
            )));
        }
        Ok(Channel { hello, link, line: Vec::new() })
    }

    pub fn role(&self) -> Role {
        self.hello.role
    }

    /// Whether it answers this call. The house answers the others.
    pub(super) fn answers(&self, call: &str) -> bool {
        self.hello.methods.iter().any(|method| method == call)
    }

    pub(super) fn answers_any(&self) -> bool {
        !self.hello.methods.is_empty()
    }

    pub(super) fn works_on(&self, order: &str) {
        self.link.works_on(order);
    }

    /// Makes one call.
    pub(super) fn ask(
        &mut self,
        call: &impl Serialize,
        mut house: impl FnMut() -> Played<Value>,
    ) -> Played<PluginReply> {
        let begun = self.begin(call, &mut house);
        self.finish(begun, house)
    }

    /// Makes a call as far as the strategy's first prompt. No other call may come before [`Channel::finish`].
    pub(super) fn begin(&mut self, call: &impl Serialize, mut house: impl FnMut() -> Played<Value>) -> Begun {
        self.line.clear();
        serde_json::to_writer(&mut self.line, call).expect("calls are plain data");
        self.link.send(&self.line, &mut house).unwrap_or_else(|fault| Begun::Answered(Err(fault)))
    }

    pub(super) fn finish(&mut self, mut begun: Begun, mut house: impl FnMut() -> Played<Value>) -> Played<PluginReply> {
        let mut prompts = 0;
        loop {
            match begun {
                Begun::Answered(reply) | Begun::HasWaited(reply) => return reply,
                Begun::Waiting(asked) => begun = self.link.send(model_line(asked, prompts)?.as_bytes(), &mut house)?,
            }
            prompts += 1;
        }
    }
}

impl Launch<'_> {
    /// Starts the strategy for one run, and gives its answer to that.
    pub(super) fn start(self, role: Role) -> anyhow::Result<(Channel, PluginReply)> {
        let Launch { mut channel, label, setup, scenario, state_file } = self;
        ensure!(
            channel.role() == role,
            msg!(
                "{label} is a {}, and cannot play a {role}",
                "{label} 파일은 {} 전략이라 {role} 역할을 맡을 수 없습니다",
                channel.role()
            )
        );
        scenario.require_view(&label, channel.hello.view)?;
        // 53 bits, so that every language reads the same number.
        let seed = setup.stream(role.name()).random::<u64>() >> 11;
        let mut params = setup.params.given.clone();
        if let Some(file) = state_file {
            params.insert(STATE_FILE_PARAM.to_owned(), file.to_string_lossy().into());
        }
        let call = json!({"call": "start", "name": setup.name, "seed": seed, "params": params});
        let reply = channel.ask(&call, || Ok(Value::Null))?;
        Ok((channel, reply))
    }
}
