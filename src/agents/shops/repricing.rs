//! The student-like shop's prices. `configs/class.toml` holds the values fitted to a real class.

use super::asks::{Asks, open_param, step_param};
use crate::agents::{Param, Setup};
use crate::domain::random::Draws;
use crate::haggle::Sale;

pub struct Repricing {
    /// While the kit picks shops at random, a lower price wins no customer.
    pub competing: bool,
    window: usize,
    cut: f64,
    raise: f64,
    visits: usize,
    sales: usize,
}

/// The most that a shop's raises can bring its first ask to, in reserves.
const HIGHEST_OPEN: f64 = 10.0;

impl Repricing {
    pub fn params() -> Vec<Param> {
        vec![
            open_param(1.5),
            Param::number("open_spread", 0.25, 0.0..=9.0, "each shop draws its first ask this far around `open`"),
            step_param(0.07),
            Param::number("step_spread", 0.03, 0.0..=10.0, "each shop draws its step this far around `step`"),
            Param::count("window", 10, 1..=1_000_000, "the visits between two looks at its sales"),
            Param::share("cut", 0.1, "the share of its margin that it gives up after a window with a lost sale"),
            Param::share("raise", 0.05, "the share that it adds after a window with none"),
        ]
    }

    pub fn first_asks(setup: &Setup) -> Asks {
        let (params, mut rng) = (setup.params, setup.stream("asks"));
        let open = rng.around(params.number("open"), params.number("open_spread")).max(1.0);
        Asks::Stepping { open, step: rng.around(params.number("step"), params.number("step_spread")).max(0.0) }
    }

    pub fn new(Setup { params, .. }: &Setup) -> Self {
        let (window, cut, raise) = (params.count("window"), params.number("cut"), params.number("raise"));
        Repricing { competing: false, window, cut, raise, visits: 0, sales: 0 }
    }

    pub fn learn(&mut self, sale: &Sale, asks: &mut Asks) {
        let (true, Asks::Stepping { open, .. }) = (self.competing, asks) else { return };
        self.visits += 1;
        self.sales += usize::from(sale.paid.is_some());
        if self.visits == self.window {
            let change = if self.sales == self.visits { self.raise } else { -self.cut };
            *open = (1.0 + (*open - 1.0) * (1.0 + change)).min(HIGHEST_OPEN);
            (self.visits, self.sales) = (0, 0);
        }
    }
}
