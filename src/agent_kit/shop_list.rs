//! Shops as the class lists them, in `.market/shops.json` and at `/api/shops`.

use std::path::Path;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::domain::{Stars, Text, clipped, limits};
use crate::market::Review;
use crate::system::read_text;

pub const LIST_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ListedShop {
    pub name: Text,
    pub url: Text,
    #[serde(default, skip_serializing)]
    pub pubkey: Option<Text>,
    /// Newest first.
    #[serde(default)]
    pub reviews: Vec<Value>,
}

pub fn read_shop_list(path: &Path) -> anyhow::Result<Vec<ListedShop>> {
    let shops: Vec<ListedShop> = serde_json::from_str(&read_text(path, LIST_BYTES as u64)?)
        .with_context(|| format!("{} is no list of {{name, url, reviews}}", path.display()))?;
    ensure!(shops.len() <= limits::AGENTS, "{} lists over {} shops", path.display(), limits::AGENTS);
    Ok(shops)
}

impl ListedShop {
    /// Its reviews that have stars, oldest first.
    pub fn record(&self) -> Vec<Review> {
        let read = |review: &Value| {
            let stars = review["stars"].as_u64().filter(|stars| (1..=5).contains(stars))? as Stars;
            let text = clipped(review["review"].as_str().unwrap_or_default(), limits::REVIEW_CHARS);
            Some(Review::anonymous(stars, text.into(), review["round"].as_u64().unwrap_or(1) as usize))
        };
        self.reviews.iter().rev().filter_map(read).collect()
    }
}
