//! Printing. Users' text cannot steer the terminal, and a closed pipe is no error.

use std::fmt::Display;
use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};
use indicatif::{ProgressBar, ProgressStyle};

use crate::domain::printable;

fn write_lines(mut to: impl Write, text: impl Display) {
    let lines: Vec<String> = text.to_string().split('\n').map(printable).collect();
    // The reader may have left, as `| head` does. The files are the result, so the work goes on.
    let _ = writeln!(to, "{}", lines.join("\n"));
}

pub fn say(text: impl Display) {
    write_lines(io::stdout().lock(), text);
}

pub fn warn(text: impl Display) {
    write_lines(io::stderr().lock(), text);
}

pub fn table(header: &[String], rows: &[Vec<String>], is_numeric: impl Fn(usize) -> bool) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.iter().map(|cell| printable(cell)));
    table.add_rows(rows.iter().map(|row| row.iter().map(|cell| printable(cell))));
    for (_, column) in table.column_iter_mut().enumerate().filter(|(index, _)| is_numeric(*index)) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table.trim_fmt()
}

/// A bar on stderr, drawn only on a terminal.
pub fn progress(total: u64, unit: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {msg}, {eta} left").expect("a fixed template");
    ProgressBar::new(total)
        .with_style(style)
        .with_message(unit.to_owned())
        .with_finish(indicatif::ProgressFinish::AndClear)
}

/// JSON escapes control characters itself, and must reach a program as it is.
pub fn say_json(value: &serde_json::Value) {
    let _ = writeln!(io::stdout().lock(), "{value}");
}
