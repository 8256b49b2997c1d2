//! Printing, in the user's language. Users' text cannot steer the terminal, and a closed pipe is no error.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::OnceLock;

use indicatif::{ProgressBar, ProgressStyle};

use crate::domain::printable;
use crate::lang::Lang;

static LANG: OnceLock<Lang> = OnceLock::new();

/// Once, at the start. Until then it is English.
pub fn set_lang(lang: Lang) {
    let _ = LANG.set(lang);
}

pub fn lang() -> Lang {
    LANG.get().copied().unwrap_or_default()
}

fn write_lines(mut to: impl Write, text: impl Display) {
    let lines: Vec<String> = lang().show(format_args!("{text:#}")).split('\n').map(printable).collect();
    // The reader may have left, as `| head` does. The files are the result, so the work goes on.
    let _ = writeln!(to, "{}", lines.join("\n"));
}

pub fn say(text: impl Display) {
    write_lines(io::stdout().lock(), text);
}

pub fn warn(text: impl Display) {
    write_lines(io::stderr().lock(), text);
}

pub fn note(text: impl Display) {
    warn(format_args!("{}: {text:#}", lang().pick("note", "참고")));
}

pub fn error(text: impl Display) {
    warn(format_args!("{}: {text:#}", lang().pick("error", "오류")));
}

/// A bar on stderr, drawn only on a terminal.
pub fn progress(total: u64, what: impl Display) -> ProgressBar {
    let left = lang().pick("{eta} left", "남은 시간 {eta_precise}");
    let template = format!("{{wide_bar}} {{human_pos}}/{{human_len}} {{msg}}, {left}");
    ProgressBar::new(total)
        .with_style(ProgressStyle::with_template(&template).expect("a fixed template"))
        .with_message(printable(&lang().show(what)))
        .with_finish(indicatif::ProgressFinish::AndClear)
}

/// JSON escapes control characters itself, and must reach a program as it is.
pub fn say_json(value: &serde_json::Value) {
    let _ = writeln!(io::stdout().lock(), "{value}");
}
