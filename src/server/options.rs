//! What the instructor decides at each start.

use std::path::PathBuf;

use crate::lang::Lang;
use crate::remote::session::Settings;

pub struct Options {
    pub host: String,
    pub port: u16,
    pub data: PathBuf,
    /// The round in which a new ledger opens.
    pub round: usize,
    pub order_gap_millis: u64,
    /// How many times faster than the config says the house agents act. At 0 they do not.
    pub pace: f64,
    /// Where others reach this server, if not at its own address.
    pub public_url: Option<String>,
    pub allows_private: bool,
    pub calls_per_second: u32,
    /// Otherwise it derives from the data folder's secret.
    pub admin_token: Option<String>,
    /// Of the dashboard.
    pub lang: Lang,
    /// Who answers the house agents' prompts.
    pub models: Settings,
}
