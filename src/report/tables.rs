//! Tables, for the terminal, a page and Markdown alike, and the class dashboard's own.

use comfy_table::{CellAlignment, presets};
use maud::{Markup, html};

use super::numbers::{count, decimal, or_none, percent};
use crate::domain::printable;
use crate::lang::{Lang, tr};
use crate::market::Rules;
use crate::metrics::{Measure, RoundTally, Tally};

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
        self.html_with(|_| html! {})
    }

    /// `after_name` adds to the first cell of the row with that number.
    pub fn html_with(&self, after_name: impl Fn(usize) -> Markup) -> Markup {
        let numeric: Vec<bool> = (0..self.header.len()).map(|column| self.is_numeric(column)).collect();
        html! {
            div.scroll { table {
                thead { tr { @for (cell, numeric) in self.header.iter().zip(&numeric) { th.figure[*numeric] { (printable(cell)) } } } }
                tbody { @for (index, row) in self.rows.iter().enumerate() { tr {
                    @for (column, (cell, numeric)) in row.iter().zip(&numeric).enumerate() {
                        td.figure[*numeric].command[self.commands == Some(column)] { (cell_html(cell, *numeric)) @if column == 0 { (after_name(index)) } }
                    }
                } } }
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
    rules.name().map_or_else(|| tr!(lang, "custom", "맞춤 규칙"), str::to_owned)
}

pub fn round_title(lang: Lang, number: usize, rules: &Rules) -> String {
    format!("Round {number} ({})", rules_name(lang, rules))
}

/// A row for each round.
pub fn summary(tally: &Tally, lang: Lang) -> Table {
    let items: Vec<_> = tally.catalog.iter().take(4).collect();
    let rows = tally.rounds.iter().map(|(number, round)| {
        let leader = or_none(round.leader(), |row| tally.shops[row].name.to_string());
        let walkaways = or_none(Measure::WalkawayRate.of_round(round), percent);
        let means = items.iter().map(|item| or_none(round.items.get(&item.name), |prices| decimal(prices.mean(), 1)));
        let title = format!("{number} {}", rules_name(lang, &round.rules));
        let top_share = or_none(round.top_share(), percent);
        [format!("R{title}"), count(round.results), count(round.deals), walkaways, leader, top_share]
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

/// In the order of [`RoundTally::ranking`].
pub fn share_by_shop(tally: &Tally, round: &RoundTally, lang: Lang) -> Table {
    let rows = round.ranking().into_iter().map(|row| {
        let shop = round.counts(row);
        let counts = [shop.deals, shop.receipts, shop.receipts_with_order, shop.reviews].map(count);
        let stars = or_none(shop.mean_stars(), |stars| decimal(stars, 2));
        [tally.shops[row].name.to_string(), percent(round.share(row))]
            .into_iter()
            .chain(counts)
            .chain([stars])
            .collect()
    });
    Table::new(
        tr!(lang, "Shop|Share|Deals|Receipts|With order|Reviews|Stars", "가게|점유율|거래|영수증|주문 있음|후기|별점"),
        rows,
    )
}

pub fn price_by_item(tally: &Tally, round: &RoundTally, lang: Lang) -> Table {
    let mut items: Vec<_> = round.items.iter().collect();
    items.sort_by_key(|(name, _)| tally.catalog.iter().position(|item| item.name == **name).unwrap_or(usize::MAX));
    let rows = items.into_iter().take(100).map(|(item, prices)| {
        let [min, max, spread, half] =
            [prices.min(), prices.max(), prices.spread(), prices.middle_half()].map(|price| count(price.into()));
        let sound = or_none(prices.sound_range, |(lowest, highest)| count((highest - lowest).into()));
        vec![item.to_string(), count(prices.n), min, decimal(prices.mean(), 1), max, spread, half, sound]
    });
    Table::new(
        tr!(
            lang,
            "Item|N|Min|Mean|Max|Spread|Middle half|Spread within budgets",
            "품목|건수|최저|평균|최고|최고−최저|가운데 절반의 폭|예산 안 거래의 최고−최저"
        ),
        rows,
    )
}

/// The dashboard's four counters, each a label and a figure.
pub fn counters(round: &RoundTally, lang: Lang) -> Vec<(String, String)> {
    let counter = |measure: Measure| (lang.show(measure.label()), or_none(measure.of_round(round), |n| decimal(n, 0)));
    let mut counters = Vec::from([Measure::Results, Measure::CountedDeals, Measure::Walkaways].map(counter));
    counters.push((tr!(lang, "Shops", "가게"), count(round.shops.len() as u64)));
    counters
}
