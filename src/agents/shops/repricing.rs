//! A shop that draws its own asks, and changes them as it sells.

use super::asks::{Asks, Stepping};
use crate::agents::Setup;
use crate::domain::random::Draws;
use crate::haggle::Sale;
use crate::schema::parameters;

/// The most that a shop's raises can bring its first ask to, in reserves.
const HIGHEST_OPEN: f64 = 10.0;

parameters! {
    pub struct RepricingParams {
        open_spread: f64 [0, 9],
            "each shop draws its first ask this far around `open`",
            "가게마다 `open` 둘레 이 범위에서 첫 호가를 뽑습니다";
        step_spread: f64 [0, 10],
            "each shop draws its step this far around `step`",
            "가게마다 `step` 둘레 이 범위에서 내림 폭을 뽑습니다";
        window: usize [1, 1e6], "the visits between two looks at its sales", "판매 실적을 돌아보는 간격(방문 수)";
        cut: f64 [0, 1],
            "the share of its margin that it gives up after a window with a lost sale",
            "놓친 판매가 있을 때 깎는 마진의 비율";
        raise: f64 [0, 1], "the share that it adds after a window with none", "놓친 판매가 없을 때 올리는 마진의 비율";
    }
}

impl RepricingParams {
    pub fn first_asks(&self, around: Stepping, setup: &Setup) -> Stepping {
        let mut rng = setup.stream("asks");
        let open = rng.around(around.open, self.open_spread).max(1.0);
        let step = rng.around(around.step, self.step_spread).max(0.0);
        Stepping { open, step }
    }
}

pub struct Repricing {
    /// While the kit picks shops at random, a lower price wins no customer.
    pub competing: bool,
    params: RepricingParams,
    visits: usize,
    sales: usize,
}

impl Repricing {
    pub fn new(params: RepricingParams) -> Self {
        Repricing { competing: false, params, visits: 0, sales: 0 }
    }

    pub fn learn(&mut self, sale: &Sale, asks: &mut Asks) {
        let Asks::Stepping(Stepping { open, .. }) = asks else { return };
        if !self.competing {
            return;
        }
        self.visits += 1;
        self.sales += usize::from(sale.paid.is_some());
        if self.visits == self.params.window {
            let change = if self.sales == self.visits { self.params.raise } else { -self.params.cut };
            *open = (1.0 + (*open - 1.0) * (1.0 + change)).min(HIGHEST_OPEN);
            self.visits = 0;
            self.sales = 0;
        }
    }
}
