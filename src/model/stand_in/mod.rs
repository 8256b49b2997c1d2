//! The script that answers in a language model's place. It finds what a prompt asks for, and in which format.

mod choosing;
mod format;
mod moving;
mod request;
mod reviewing;
mod shop_list;
#[cfg(test)]
mod tests;

use request::{Request, Task};

use super::{ONE_OF, reading};

/// None if it cannot tell what is asked, or lacks what an answer needs.
pub fn answer(prompt: &str) -> Option<String> {
    let (prompt, choices) = split_choices(prompt);
    if let Some(shop) = choosing::among(prompt, &choices) {
        return Some(shop);
    }
    let words = format!("{prompt}\n{}", choices.join(", "));
    let request = Request::of(if choices.is_empty() { prompt } else { &words })?;
    let answer = match request.task {
        Task::Choose => choosing::answer(prompt, &request),
        Task::Move => moving::answer(prompt, &request),
        Task::Review => reviewing::answer(prompt, &request),
    }?;
    if choices.is_empty() { Some(answer) } else { reading::choice(&answer, &choices).map(|at| choices[at].clone()) }
}

/// A prompt, and the answers that its last line allows.
fn split_choices(prompt: &str) -> (&str, Vec<String>) {
    let split = prompt.rsplit_once(ONE_OF).and_then(|(rest, list)| Some((rest, serde_json::from_str(list).ok()?)));
    split.unwrap_or((prompt, Vec::new()))
}

/// The number in the last group that took part in a match.
fn number_in<T: std::str::FromStr>(found: &regex::Captures) -> Option<T> {
    found.iter().flatten().last()?.as_str().replace(',', "").parse().ok()
}
