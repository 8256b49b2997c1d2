//! Tables, for the terminal, a page and Markdown alike, and the names of rounds.

use comfy_table::{CellAlignment, presets};
use maud::{Markup, html};

use super::numbers::{count, decimal, or_none, percent};
use crate::domain::{clipped, limits, printable};
use crate::lang::{Lang, tr};
use crate::market::Rules;
use crate::metrics::{Measure, Tally};

#[derive(Clone, Default)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// The column that holds commands to copy.
    pub commands: Option<usize>,
    /// Its names and terms, each with what it means. A page has them under the table.
    pub legend: Vec<(String, String)>,
}

impl Table {
    /// `header` has its columns split by `|`.
    pub fn new(header: String, rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Table::with_columns(header.split('|').map(str::to_owned), rows)
    }

    pub fn with_columns(header: impl IntoIterator<Item = String>, rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Table { header: header.into_iter().collect(), rows: rows.into_iter().collect(), ..Table::default() }
    }

    fn is_numeric(&self, column: usize) -> bool {
        let is_figure =
            |cell: &String| cell.is_empty() || cell.starts_with(|c: char| c.is_ascii_digit() || "+-–".contains(c));
        self.rows.iter().all(|row| row.get(column).is_none_or(is_figure))
    }

    pub fn text(&self) -> String {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).set_header(self.header.iter().map(|cell| printable(cell)));
        table.add_rows(self.rows.iter().map(|row| row.iter().map(|cell| printable(cell))));
        for (index, column) in table.column_iter_mut().enumerate() {
            if self.is_numeric(index) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        table.trim_fmt()
    }

    pub fn html(&self) -> Markup {
        self.html_of_shops(&[], |_| html! {})
    }

    /// Each row is about the shop in `shops`, whose name opens it. `after_name` adds to a shop's name.
    pub fn html_of_shops(&self, shops: &[usize], after_name: impl Fn(usize) -> Markup) -> Markup {
        let numeric: Vec<bool> = (0..self.header.len()).map(|column| self.is_numeric(column)).collect();
        let cell = |row: usize, column: usize, text: &str| match shops.get(row) {
            Some(shop) if column == 0 => html! { td { (shop_button(*shop, text)) (after_name(*shop)) } },
            _ => {
                let is_command = self.commands == Some(column);
                html! { td.figure[numeric[column]].command[is_command] { (cell_html(text, numeric[column])) } }
            }
        };
        html! {
            div.scroll { table.sortable {
                thead { tr { @for (text, numeric) in self.header.iter().zip(&numeric) {
                    th.figure[*numeric] { @if !text.is_empty() { button { (printable(text)) } } }
                } } }
                tbody { @for (index, row) in self.rows.iter().enumerate() {
                    tr data-shop=[shops.get(index)] {
                        @for (column, text) in row.iter().enumerate().take(numeric.len()) { (cell(index, column, text)) }
                    }
                } }
            } }
            (Table::legend_html(&self.legend))
        }
    }

    pub fn legend_html(terms: &[(String, String)]) -> Markup {
        html! { @if !terms.is_empty() {
            dl.legend { @for (term, meaning) in terms { dt { (printable(term)) } dd { (printable(meaning)) } } }
        } }
    }

    pub fn markdown(&self) -> String {
        let escaped = |(column, cell): (usize, &String)| {
            if self.commands == Some(column) { markdown_code(cell) } else { markdown_text(cell) }
        };
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let rule = (0..self.header.len())
            .map(|column| if self.is_numeric(column) { "--:" } else { "---" }.to_owned())
            .collect();
        let rows = self.rows.iter().map(|row| line(row.iter().enumerate().map(escaped).collect()));
        [line(self.header.iter().map(|cell| markdown_text(cell)).collect()), line(rule)]
            .into_iter()
            .chain(rows)
            .collect()
    }
}

/// A shop's name, which opens the shop in the viewer.
pub fn shop_button(row: usize, name: &str) -> Markup {
    html! { button.name data-shop=(row) { (printable(name)) } }
}

/// An interval goes under its figure, which keeps a table narrow.
fn cell_html(cell: &str, is_numeric: bool) -> Markup {
    let cell = printable(cell);
    match cell.find(" [") {
        Some(split) if is_numeric => html! { (cell[..split]) span.interval { (cell[split..]) } },
        _ => html! { (cell) },
    }
}

/// Users' text, escaped so that Markdown shows it as it is. A bracket makes a link only before a parenthesis.
pub fn markdown_text(text: &str) -> String {
    let escape = |c: char| "\\|<>*_`&".contains(c).then_some('\\').into_iter().chain([c]);
    printable(text).chars().flat_map(escape).collect::<String>().replace("](", "]\\(")
}

/// A command that can be copied from the Markdown's source as well as from its rendering.
fn markdown_code(command: &str) -> String {
    if command.contains(['`', '|']) { markdown_text(command) } else { format!("`{}`", printable(command)) }
}

pub fn rules_name(lang: Lang, rules: &Rules) -> String {
    let Some(name) = rules.name() else { return tr!(lang, "custom", "맞춤 규칙") };
    let korean = match name {
        "open" => "무작위 선택",
        "reviews" => "공개 후기",
        "signed" => "서명한 영수증",
        "identity" => "신원 증명",
        "permits" => "지출 허가",
        other => other,
    };
    lang.pick(name, korean).to_owned()
}

pub fn round_name(lang: Lang, number: usize) -> String {
    tr!(lang, "Round {number}", "라운드 {number}")
}

pub fn round_title(lang: Lang, number: usize, rules: &Rules) -> String {
    format!("{} ({})", round_name(lang, number), rules_name(lang, rules))
}

/// An address that no shop has may look like a shop's name.
pub fn shop_name(tally: &Tally, row: usize, lang: Lang) -> String {
    let shop = &tally.shops[row];
    let name = clipped(&shop.name, limits::RECEIPT_FIELD_CHARS);
    if shop.is_registered {
        name.to_owned()
    } else {
        tr!(lang, "{name} (unknown shop)", "{name} (등록되지 않은 가게)")
    }
}

/// A row for each round.
pub fn summary(tally: &Tally, lang: Lang) -> Table {
    let items: Vec<_> = tally.catalog.iter().take(4).collect();
    let rows = tally.rounds.iter().map(|(number, round)| {
        let leader = or_none(round.leader(), |row| shop_name(tally, row, lang));
        let walkaways = or_none(Measure::WalkawayRate.of_round(round), percent);
        let means = items.iter().map(|item| or_none(round.items.get(&item.name), |prices| decimal(prices.mean(), 1)));
        let title = format!("{number} {}", rules_name(lang, &round.rules));
        let top_share = or_none(round.top_share(), percent);
        [
            lang.pick("R", "라운드 ").to_owned() + &title,
            count(round.results),
            count(round.deals),
            walkaways,
            leader,
            top_share,
        ]
        .into_iter()
        .chain(means)
        .collect()
    });
    let mut table = Table::new(
        tr!(lang, "Round|Results|Deals|Walk-aways|Top shop|Its share", "라운드|결과|거래|결렬|1위 가게|점유율"),
        rows,
    );
    table.header.extend(items.iter().map(|item| tr!(lang, "Mean {}", "{} 평균", item.name)));
    table
}
