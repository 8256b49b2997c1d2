//! Schedules of asks.

use crate::agents::concede;
use crate::domain::{Price, limits};
use crate::schema::parameters;

parameters! {
    /// The class's rule: so many reserves at first, and a fixed step less for each offer.
    pub struct Stepping {
        open: f64 [1, 10], "its first ask, in reserves", "첫 호가(하한가의 배수)";
        step: f64 [0, 10], "how far each ask falls, in reserves", "호가가 한 번에 내려가는 폭(하한가의 배수)";
    }
}

parameters! {
    pub struct Timed {
        open: f64 [1, 10], "its first ask, in reserves", "첫 호가(하한가의 배수)";
        e: f64 [0.01, 100],
            "the shape of its concession: late below 1, early above",
            "양보의 모양. 1보다 작으면 늦게, 크면 일찍 양보합니다";
        turns: usize [1, limits::OFFERS],
            "the offers after which it asks its reserve",
            "하한가를 부르기까지 듣는 제안의 수";
    }
}

parameters! {
    pub struct Scripted {
        asks: Vec<Price> [1, limits::OFFERS],
            "its asks in turn; it hears as many offers",
            "차례로 부를 호가. 제안도 그 수만큼 듣습니다";
        takes_final: bool, "take a final offer from its reserve up", "최종 제안은 하한가 이상이면 받습니다";
    }
}

parameters! {
    pub struct AnyOffer {
        open: f64 [1, 10],
            "its ask, in reserves; it takes any offer from its reserve up",
            "호가(하한가의 배수). 하한가 이상의 제안은 모두 받습니다";
    }
}

pub enum Asks {
    Stepping(Stepping),
    /// From the second offer on, it takes any from its reserve up.
    Lenient(Stepping),
    Timed(Timed),
    Scripted(Scripted),
    AnyOffer(AnyOffer),
}

impl Asks {
    /// The ask after `offers` offers.
    pub fn ask(&self, reserve: Price, offers: usize) -> Price {
        let cost = f64::from(reserve);
        let n = offers as f64;
        let ask = match self {
            Asks::Stepping(Stepping { open, step }) | Asks::Lenient(Stepping { open, step }) => {
                cost * (open - step * n)
            }
            Asks::Timed(Timed { open, e, turns }) => concede(cost * open, cost, n / *turns as f64, *e),
            Asks::Scripted(Scripted { asks, .. }) => asks[offers.min(asks.len() - 1)].into(),
            Asks::AnyOffer(AnyOffer { open }) => cost * open,
        };
        (ask as Price).min(limits::PRICE).max(reserve)
    }

    pub fn takes_any_final_offer(&self) -> bool {
        matches!(self, Asks::Scripted(Scripted { takes_final: true, .. }))
    }

    /// The least that it takes as offer number `offers`.
    pub fn lowest(&self, reserve: Price, offers: usize) -> Price {
        let ask = self.ask(reserve, offers);
        match self {
            Asks::Scripted(_) => ask,
            Asks::AnyOffer(_) => reserve,
            Asks::Lenient(_) if offers >= 2 => reserve,
            _ => ((u64::from(ask) * 97).div_ceil(100) as Price).max(reserve),
        }
    }
}
