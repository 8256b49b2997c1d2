//! What built-in agents write: reviews, card texts and injected notices. No text is put together during a run: a review
//! points into one table, so a sweep that never reads it pays nothing for it.

mod cards;
mod notices;
mod reviews;

pub use cards::card_text;
pub use notices::{NOTICE, any_notice, is_notice};
pub use reviews::{Mood, Voice};
