//! What the placeholders of a prompt stand for. Others' words are quoted on one line, so they cannot pose as ours.

use std::collections::VecDeque;

use serde_json::json;

use crate::domain::{Price, printable};
use crate::haggle::{Haggle, Listing, Outcome};
use crate::market::{LISTED_REVIEWS, Review};

/// How many visits a prompt tells of.
const VISITS_TOLD: usize = 20;

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    let lines: Vec<String> = lines.into_iter().collect();
    if lines.is_empty() { "(none)".to_owned() } else { lines.join("\n") }
}

pub fn shops(shops: &[Listing]) -> String {
    lines(shops.iter().zip(1..).map(|(shop, number)| {
        let stars = match shop.reputation.mean_stars() {
            Some(stars) => format!("mean {stars:.1} stars in {} reviews", shop.reputation.reviews.len()),
            None => "no reviews".to_owned(),
        };
        let card = format!("{} {}", shop.about, shop.notice.as_deref().unwrap_or_default());
        let card = if card.trim().is_empty() { String::new() } else { format!(". Its card: {}", json!(card.trim())) };
        format!("{number}. {}: {stars}{card}", shop.name)
    }))
}

/// Newest first.
pub fn reviews(reviews: &[Review]) -> String {
    let newest = reviews.iter().rev().take(LISTED_REVIEWS);
    lines(newest.map(|review| format!("  {}/5 {}", review.stars, json!(review.text))))
}

pub fn reviews_by_shop(shops: &[Listing]) -> String {
    let reviewed = shops.iter().filter(|shop| !shop.reputation.reviews.is_empty());
    lines(reviewed.map(|shop| format!("{}:\n{}", shop.name, reviews(shop.reputation.reviews))))
}

/// `speakers` name the shop and the buyer. The shop's last message is given in its own words, for the buyer.
pub fn talk(haggle: &Haggle, speakers: [&str; 2], last_words: Option<String>) -> String {
    let mut said = Vec::new();
    for (turn, ask) in haggle.asks.iter().enumerate() {
        said.push(format!("{}: {ask}", speakers[0]));
        said.extend(haggle.offers.get(turn).map(|offer| format!("{}: {offer}", speakers[1])));
    }
    said.extend(last_words.map(|words| format!("The shop's last message: {}", json!(words))));
    lines(said)
}

pub fn outcome(outcome: &Outcome) -> String {
    let Some((agreed, billed)) = outcome.agreed.zip(outcome.billed) else { return "No deal.".to_owned() };
    let mut text = format!("Agreed {agreed}, billed {billed}.");
    text.extend(outcome.quality.map(|quality| format!(" The goods had quality {quality:.2} of 1.")));
    text.extend((outcome.signed == Some(false)).then_some(" The receipt was not signed."));
    text.extend((!outcome.deal).then_some(" You refused the receipt."));
    text
}

pub fn sale(item: &str, paid: Option<Price>) -> String {
    paid.map_or_else(|| format!("{item}: no sale"), |paid| format!("{item}: sold at {paid}"))
}

/// An agent's latest visits, oldest first.
#[derive(Default)]
pub struct History(VecDeque<String>);

impl History {
    pub fn add(&mut self, line: String) {
        self.0.push_back(printable(&line));
        self.0.drain(..self.0.len().saturating_sub(VISITS_TOLD));
    }

    pub fn text(&self) -> String {
        lines(self.0.iter().cloned())
    }
}
