//! The prompt of an `llm` entry.

use std::sync::Arc;

use super::Location;
use super::file::GroupFile;
use super::groups::default_name;
use crate::agents::Params;
use crate::agents::llm::{LLM, PROMPT};
use crate::domain::{Role, composed};
use crate::lang::{Message, msg};
use crate::model::prompts::{self, Decision, Prompts, is_prompt_file};
use crate::schema::Problem;

/// `strategy = "mine.txt"` is short for an `llm` with that prompt.
pub fn expand(entry: &mut GroupFile) {
    if let Some(file) = entry.strategy.take_if(|typed| is_prompt_file(typed)) {
        entry.name.get_or_insert_with(|| default_name(&file));
        entry.params.insert(PROMPT.to_owned(), file.into());
        entry.strategy = Some(LLM.to_owned());
    }
}

fn read(role: Role, typed: &str, from: &Location) -> Result<Prompts, Message> {
    if let Some(text) = prompts::shipped(role, typed) {
        return Prompts::parse(typed.trim(), role, text);
    }
    let path = from.join(typed);
    let text = from.files.read_text(&path, prompts::MOST_BYTES).map_err(|why| Message::of(format_args!("{why:#}")))?;
    let name = composed(&path.file_name().unwrap_or_default().to_string_lossy()).into_owned();
    Prompts::parse(&name, role, &text).map_err(|why| msg!("{name}: {why}", "{name}: {why}"))
}

/// Reads the prompt into `params`, if `strategy` has one.
pub fn load(
    role: Role,
    strategy: &str,
    entry: &mut GroupFile,
    params: &mut Params,
    from: &Location,
) -> Result<(), Problem> {
    if strategy != LLM {
        return Ok(());
    }
    let typed = params.values[PROMPT].as_str().unwrap_or_default();
    let mut prompts = read(role, typed, from).map_err(|why| Problem::at(PROMPT, why).under("params"))?;
    for decision in [Decision::Choose, Decision::Haggle, Decision::Review] {
        if params.values.get(&decision.to_string()).is_some_and(|is_asked| is_asked == false) {
            prompts.leave_to_rule(decision);
        }
    }
    // A path's folders belong to one machine.
    entry.params.insert(PROMPT.to_owned(), prompts.name.clone().into());
    params.prompts = Some(Arc::new(prompts));
    Ok(())
}
