//! Charts, pages and CSV files, in English and Korean.

mod lang;

pub use lang::Lang;
pub(crate) use lang::tr;
