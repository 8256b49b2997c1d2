//! CSV files that open rightly in a spreadsheet.

use std::borrow::Cow;
use std::io::Write;

pub use csv::Writer;

pub fn start<W: Write>(mut file: W, header: impl IntoIterator<Item = impl AsRef<str>>) -> anyhow::Result<Writer<W>> {
    // Without this mark, Korean Excel reads UTF-8 as its own code page.
    file.write_all("\u{feff}".as_bytes())?;
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(file);
    writer.write_record(header.into_iter().map(|name| text(name.as_ref()).into_owned()))?;
    Ok(writer)
}

/// Users' text, with a quote in front if a spreadsheet would run it as a formula.
pub fn text(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    match (is_formula, cell.contains(char::is_control)) {
        (false, false) => cell.into(),
        _ => format!("{}{}", if is_formula { "'" } else { "" }, crate::domain::printable(cell)).into(),
    }
}
