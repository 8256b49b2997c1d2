//! One agent's model in one run.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, RwLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::question::{COMMAND, ModelAnswer, Question};
use super::recording::{Key, Playback};
use super::transcript::{self, Exchange};
use crate::domain::{Role, Text};
use crate::haggle::{Fault, Played};
use crate::model::{Ask, Fits, Model, Pending, Unusable, stand_in};
use crate::remote::log::{self, Log};
use crate::remote::session::{Harness, Notebook, Session};
use crate::system::locked;

/// Who asks.
pub struct Asker<'a> {
    /// Tells it from every other agent and run in a recording.
    pub id: String,
    pub name: &'a str,
    /// Its folder, its file or its prompt.
    pub strategy: &'a Path,
    /// The file for its prompts and their answers.
    pub transcript: Option<PathBuf>,
}

impl<'a> Asker<'a> {
    pub fn alone(id: &'a str, strategy: &'a Path) -> Self {
        Asker { id: id.to_owned(), name: id, strategy, transcript: None }
    }

    pub fn in_run(
        role: Role,
        name: &'a str,
        strategy: &'a Path,
        (scenario, seed): (&str, u64),
        logs: Option<&Path>,
    ) -> Self {
        let file = strategy.file_name().unwrap_or_default().display();
        Asker {
            id: format!("{} {name} ({file}) in {scenario}, seed {seed}", role.name()),
            name,
            strategy,
            transcript: logs.map(|logs| logs.join(log::file_name(role, name, transcript::ENDING))),
        }
    }
}

#[derive(Clone)]
pub struct AgentModel(Arc<Shared>);

struct Shared {
    session: Session,
    name: Text,
    /// The real `HARNESS_CMD`.
    command: Option<String>,
    playback: Mutex<Playback>,
    /// For prompts that come from a program, which names no order.
    order: Mutex<Text>,
    failure: OnceLock<Box<Fault>>,
    is_over: AtomicBool,
    /// Read while a real model is asked.
    thinking: RwLock<()>,
    notes: Notebook,
    transcript: Log,
}

/// An answer, unless the stand-in did not understand the prompt.
type Reply = Played<Option<ModelAnswer>>;

impl AgentModel {
    /// `command` takes the place of the user's `HARNESS_CMD`.
    pub fn new(session: &Session, asker: &Asker, command: Option<String>) -> Self {
        let command = command.or_else(|| std::env::var("HARNESS_CMD").ok()).filter(|line| !line.trim().is_empty());
        let model_name = session.live().map(|live| live.model_name(command.as_deref()));
        AgentModel(Arc::new(Shared {
            session: session.clone(),

            name: asker.name.into(),
            playback: session.recording().playback(asker.id.clone(), model_name).into(),
            command,
            order: Mutex::default(),
            failure: OnceLock::new(),
            is_over: AtomicBool::new(false),
            thinking: RwLock::default(),
            notes: session.notebook(asker.strategy),
            transcript: Log::new(asker.transcript.clone()),
        }))
    }

    pub(super) fn session(&self) -> &Session {
        &self.0.session
    }

    pub fn works_on(&self, order: &str) {
        *locked(&self.0.order) = order.into();
    }

    pub fn order(&self) -> Text {
        locked(&self.0.order).clone()
    }

    /// Whether to set `HARNESS_CMD`. With no real one behind it, a live strategy must fall back on its own default.
    pub(super) fn has_command(&self) -> bool {
        match self.session().live() {
            Some(live) => self.0.command.is_some() || live.has_endpoint(),
            None if self.session().settings().harness == Harness::StandIn => true,
            None => locked(&self.0.playback).went_through(COMMAND),
        }
    }

    /// A strategy may swallow its model's error and play on, which would pass for the model's own play.
    pub fn check(&self) -> Played<()> {
        self.0.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Stops any program that is still thinking.
    pub(super) fn hang_up(&self) {
        self.0.is_over.store(true, Relaxed);
        drop(self.0.thinking.write());
    }

    /// Answers a strategy that has started `claude`, `codex` or `HARNESS_CMD`.
    pub(super) fn answer_program(&self, question: Question) -> ModelAnswer {
        let reply = self.reply(&question, self.key_of(&question));
        self.note(self.order(), &question, &reply, None);
        reply.map_or_else(
            |fault| ModelAnswer::failure(&self.0.failure.get_or_init(|| fault).what),
            |answer| answer.unwrap_or_else(|| question.answered_with("{}".to_owned())),
        )
    }

    /// Taken when a prompt is sent, so that it does not depend on which answer comes first.
    fn key_of(&self, question: &Question) -> Option<Key> {
        let is_recorded = self.session().settings().harness != Harness::StandIn;
        is_recorded.then(|| locked(&self.0.playback).next_key(question))
    }

    fn reply(&self, question: &Question, key: Option<Key>) -> Reply {
        let Shared { session, command, is_over, thinking, playback, .. } = &*self.0;
        let Some(key) = key else {
            return Ok(stand_in::answer(&question.words()).map(|text| question.answered_with(text)));
        };
        let Some(live) = session.live() else {
            let recorded = session.recording().answer(&key, question);
            return recorded.map(Some).ok_or_else(|| locked(playback).difference(&key));
        };
        let _thinking = thinking.read();
        let answer = session.recording().answer_or(&key, question, || live.ask(question, command.as_deref(), is_over));
        answer.map(Some).map_err(|why| if is_over.load(Relaxed) { Fault::new(why) } else { live.stop(why) })
    }

    /// Counts an exchange and writes it down. Gives why it is of no use, if that is known.
    fn note(&self, order: Text, question: &Question, reply: &Reply, fits: Option<Fits>) -> Option<Unusable> {
        let answer = reply.as_ref().ok()?.as_ref();
        let text = answer.map_or("", |answer| answer.stdout.trim());
        let is_unfit = answer.is_some_and(|answer| answer.status != 0 || fits.is_some_and(|fits| !fits(text)));
        let unusable = answer.and_then(|answer| answer.unusable).or(is_unfit.then_some(Unusable::Unreadable));
        self.0.notes.count(answer.is_some(), unusable);
        let Shared { name, transcript, .. } = &*self.0;
        let answer = answer.map(|_| text.to_owned());
        let exchange = Exchange { order, agent: name.clone(), prompt: question.words(), answer, unusable };
        transcript.write(format!("{}\n", serde_json::json!(exchange)).as_bytes());
        unusable
    }
}

struct Asked {
    model: AgentModel,
    order: Text,
    question: Question,
    reply: Coming,
}

enum Coming {
    Here(Reply),
    Later(JoinHandle<Reply>),
}

impl Model for AgentModel {
    fn start(&self, ask: Ask) -> Box<dyn Pending> {
        let order = ask.order.clone();
        let question = Question::of(ask);
        let key = self.key_of(&question);
        let reply = if self.session().live().is_some() {
            let (model, question) = (self.clone(), question.clone());
            Coming::Later(thread::spawn(move || model.reply(&question, key)))
        } else {
            Coming::Here(self.reply(&question, key))
        };
        Box::new(Asked { model: self.clone(), order, question, reply })
    }
}

impl Pending for Asked {
    fn is_ready(&self) -> bool {
        !matches!(&self.reply, Coming::Later(thread) if !thread.is_finished())
    }

    fn wait(self: Box<Self>, fits: Fits) -> Played<Result<String, Unusable>> {
        let reply = match self.reply {
            Coming::Here(reply) => reply,
            Coming::Later(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        };
        if let Some(why) = self.model.note(self.order, &self.question, &reply, Some(fits)) {
            return Ok(Err(why));
        }
        Ok(match reply? {
            Some(answer) => Ok(answer.stdout.trim().to_owned()),
            // Python is promised an answer, so that a strategy can be tried to its end.
            None => Some(self.question.choices.into_iter().next().unwrap_or_default())
                .filter(|text| fits(text))
                .ok_or(Unusable::Unreadable),
        })
    }
}

/// A strategy's time limit, which stands still while its model thinks.
pub struct Patience {
    pub limit: Duration,
    model: Option<AgentModel>,
    used: Duration,
    last_look: Instant,
}

impl Patience {
    pub fn new(limit: Duration, model: Option<&AgentModel>) -> Self {
        Patience { limit, model: model.cloned(), used: Duration::ZERO, last_look: Instant::now() }
    }

    pub fn restart(&mut self) {
        self.used = Duration::ZERO;
        self.last_look = Instant::now();
    }

    /// Must be asked often.
    pub fn has_run_out(&mut self) -> bool {
        let passed = std::mem::replace(&mut self.last_look, Instant::now()).elapsed();
        if self.model.as_ref().is_none_or(|model| model.0.thinking.try_write().is_ok()) {
            self.used += passed;
        }
        self.used > self.limit
    }
}
