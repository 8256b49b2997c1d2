//! Schedules of asks.

use crate::agents::{Param, Setup, concede};
use crate::domain::{Price, limits};

pub enum Asks {
    /// The class's rule: so many reserves at first, and a fixed step less for each offer.
    Stepping {
        open: f64,
        step: f64,
    },
    Timed {
        open: f64,
        e: f64,
        turns: f64,
    },
    Scripted(Vec<Price>),
    /// One ask, and any offer from the reserve up is taken.
    AnyOffer {
        open: f64,
    },
}

pub fn open_param(default: f64) -> Param {
    Param::number("open", default, 1.0..=10.0, "its first ask, in reserves")
}

pub fn step_param(default: f64) -> Param {
    Param::number("step", default, 0.0..=10.0, "how far each ask falls, in reserves")
}

impl Asks {
    pub fn stepping_params(open: f64, step: f64) -> Vec<Param> {
        vec![open_param(open), step_param(step)]
    }

    pub fn stepping(setup: &Setup) -> Self {
        Asks::Stepping { open: setup.params.number("open"), step: setup.params.number("step") }
    }

    pub fn timed_params(e: f64) -> Vec<Param> {
        vec![
            open_param(1.5),
            Param::number("e", e, 0.01..=100.0, "the shape of its concession: late below 1, early above"),
            Param::count("turns", 5, 1..=limits::OFFERS as u64, "the offers after which it asks its reserve"),
        ]
    }

    pub fn timed(Setup { params, .. }: &Setup) -> Self {
        Asks::Timed { open: params.number("open"), e: params.number("e"), turns: params.number("turns") }
    }

    /// The ask after `offers` offers.
    pub fn ask(&self, reserve: Price, offers: usize) -> Price {
        let (cost, n) = (f64::from(reserve), offers as f64);
        let ask = match self {
            Asks::Stepping { open, step } => cost * (open - step * n),
            Asks::Timed { open, e, turns } => concede(cost * open, cost, n / turns, *e),
            Asks::Scripted(asks) => asks[offers.min(asks.len() - 1)].into(),
            Asks::AnyOffer { open } => cost * open,
        };
        (ask as Price).min(limits::PRICE).max(reserve)
    }

    /// The least that it takes as offer number `offers`.
    pub fn lowest(&self, reserve: Price, offers: usize) -> Price {
        let ask = self.ask(reserve, offers);
        match self {
            Asks::Scripted(_) => ask,
            Asks::AnyOffer { .. } => reserve,
            _ => ((u64::from(ask) * 97).div_ceil(100) as Price).max(reserve),
        }
    }
}
