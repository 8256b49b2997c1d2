//! Each shop's share and listed stars over time, for the page to plot when the shop is opened.

use maud::{Markup, html};
use serde_json::json;

use super::ClassPage;

/// Over all shops and rounds. Past it, only the busiest shops are followed.
const MOST_POINTS: usize = 60_000;

/// A part for each round. Shares are in thousandths, and stars in hundredths.
pub fn by_round(page: &ClassPage) -> Vec<Markup> {
    let tally = page.tally;
    let rounds = Vec::from_iter(tally.rounds.keys().map(|number| (number, page.moments.of_round(*number, tally))));
    let points_each: usize = rounds.iter().map(|(_, moments)| moments.len()).sum();
    let mut rows = Vec::from_iter(0..tally.shops.len());
    let deals = |row: &usize| tally.rounds.values().map(|round| round.counts(*row).deals).sum::<u64>();
    rows.sort_by_cached_key(|row| std::cmp::Reverse(deals(row)));
    rows.truncate(MOST_POINTS / points_each.max(1));
    rows.sort_unstable();
    let mut parts = Vec::new();
    for (number, moments) in rounds {
        let of_shop = |&row: &usize| {
            let shares =
                moments.iter().map(|moment| (moment.deals > 0).then(|| (1000.0 * moment.share(row)).round() as u32));
            let stars = moments.iter().map(|moment| moment.stars(row).map(|stars| (100.0 * stars).round() as u32));
            (row, Vec::from_iter(shares), Vec::from_iter(stars))
        };
        let entries = Vec::from_iter(moments.iter().map(|moment| moment.entry));
        let series = json!([number, entries, Vec::from_iter(rows.iter().map(of_shop))]);
        parts.push(html! { div data-series=(series.to_string()) {} });
    }
    parts
}
