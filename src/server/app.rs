//! What every HTTP handler can reach.

use std::sync::{Arc, Mutex};

use super::house::House;
use super::live_market::LiveMarket;
use super::operator_keys::OperatorKeys;
use super::rate::Limits;
use super::shop_client::ShopClient;
use crate::lang::Lang;

pub struct App {
    /// With no trailing slash.
    pub url: String,
    pub admin_token: String,
    /// Of the dashboard.
    pub lang: Lang,
    pub live: Arc<LiveMarket>,
    pub keys: OperatorKeys,
    pub shop_client: ShopClient,
    pub house: Arc<House>,
    pub limits: Mutex<Limits>,
}

pub type Shared = Arc<App>;
