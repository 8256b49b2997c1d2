//! The names of the built-in buyers and of their parts.

use super::textbook::{Model, Textbook, Ucb1};
use super::witnesses::{self, Witnesses};
use super::{Choosing, Explorer, Haggling, Reviewing, attackers, champion, haggling, house, reviewing};
use crate::agents::{Param, Setup, Spec};
use crate::haggle::Bot;
use crate::market::View;

/// The baseline that the engine tells the hidden truth.
pub const ALL_KNOWING: &str = "all-knowing";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Class,
    Textbook,
    Champion,
    Attacker,
    Baseline,
}

/// A way to choose, with the haggling and reviewing that it comes with.
pub struct BuyerSpec {
    pub spec: Spec<Box<dyn Choosing>>,
    pub family: Family,
    pub view: View,
    pub haggle: &'static str,
    pub review: &'static str,
}

type Build = fn(&Setup) -> Box<dyn Choosing>;

const fn buyer(
    family: Family,
    name: &'static str,
    about: &'static str,
    params: fn() -> Vec<Param>,
    build: Build,
) -> BuyerSpec {
    BuyerSpec { spec: Spec { name, about, params, build }, family, view: View::Class, haggle: "house", review: "house" }
}

impl BuyerSpec {
    const fn needs(self, view: View) -> Self {
        BuyerSpec { view, ..self }
    }

    const fn with(self, haggle: &'static str, review: &'static str) -> Self {
        BuyerSpec { haggle, review, ..self }
    }
}

fn exploring() -> Vec<Param> {
    vec![Explorer::param(0.1)]
}

fn exploring_and(param: Param) -> Vec<Param> {
    vec![Explorer::param(0.1), param]
}

fn keep(default: f64) -> Param {
    Param::share("keep", default, "what is kept of earlier evidence at each new review")
}

fn loyal(setup: &Setup) -> Box<dyn Choosing> {
    Box::new(attackers::Loyal::new(setup))
}

fn house(setup: &Setup) -> Box<dyn Choosing> {
    Box::new(house::House::new(setup))
}

pub const BUYERS: &[BuyerSpec] = &[
    buyer(
        Family::Class,
        "house",
        "the class's buyer: best mean of listed and own stars; explores the least reviewed",
        || vec![Explorer::param(0.2)],
        house,
    ),
    buyer(Family::Class, "random", "any shop, each as likely", Vec::new, |setup| {
        Box::new(house::Random(setup.stream("choose")))
    }),
    buyer(Family::Class, "mean-stars", "the best mean of listed reviews", exploring, |setup| {
        Box::new(house::MeanStars::new(setup))
    }),
    buyer(Family::Class, "popular", "in proportion to 1 + counted deals so far", Vec::new, |setup| {
        Box::new(house::Popular(setup.stream("choose")))
    }),
    buyer(
        Family::Class,
        "student",
        "student-like: as `house`, but explores any shop and has habits",
        house::Student::params,
        |setup| Box::new(house::Student::new(setup)),
    ),
    buyer(Family::Class, "gullible", "as `house`, but believes a MARKET NOTICE", house::Gullible::params, |setup| {
        Box::new(house::Gullible::new(setup))
    })
    .with("house", "obedient"),
    buyer(
        Family::Class,
        "reader",
        "stands for a language model: listed stars plus a bias that its model shares",
        house::Reader::params,
        |setup| Box::new(house::Reader::new(setup)),
    ),
    buyer(
        Family::Textbook,
        "beta",
        "Beta reputation with forgetting",
        || exploring_and(keep(0.9)),
        |setup| Box::new(Textbook::new(setup, Model::Beta, setup.params.number("keep"))),
    ),
    buyer(Family::Textbook, "wilson", "the best lower bound of Wilson's interval", exploring, |setup| {
        Box::new(Textbook::new(setup, Model::Wilson, 1.0))
    }),
    buyer(
        Family::Textbook,
        "thompson",
        "the largest draw from each shop's Beta",
        || vec![Explorer::param(0.0)],
        |setup| Box::new(Textbook::new(setup, Model::Thompson, 1.0)),
    ),
    buyer(
        Family::Textbook,
        "ucb1",
        "each shop once, then the best upper confidence bound on its own stars",
        Vec::new,
        |setup| Box::new(Ucb1::new(setup)),
    ),
    buyer(
        Family::Textbook,
        "value-beta",
        "Beta reputation, each review weighted by its deal's value",
        || exploring_and(keep(1.0)),
        |setup| Box::new(Textbook::new(setup, Model::ValueWeighted, setup.params.number("keep"))),
    )
    .needs(View::Details),
    buyer(
        Family::Textbook,
        "whitby",
        "Beta reputation, less the raters who disagree with the pool",
        || {
            exploring_and(Param::number(
                "quantile",
                0.01,
                0.0..=0.5,
                "a rater is dropped when the pool lies in this tail of its Beta",
            ))
        },
        |setup| Box::new(Witnesses::new(setup, witnesses::Model::Whitby { quantile: setup.params.number("quantile") })),
    )
    .needs(View::Full),
    buyer(
        Family::Textbook,
        "travos",
        "its own deals, then reports discounted by each witness's accuracy",
        exploring,
        |setup| Box::new(Witnesses::new(setup, witnesses::Model::Travos { followed: Default::default() })),
    )
    .needs(View::Full),
    buyer(
        Family::Textbook,
        "eigentrust",
        "trust that flows from itself through the shops it liked and the buyers who liked them",
        || {
            exploring_and(Param::number(
                "restart",
                0.5,
                0.1..=1.0,
                "the share of trust that returns to itself at each step",
            ))
        },
        |setup| {
            Box::new(Witnesses::new(setup, witnesses::Model::EigenTrust { restart: setup.params.number("restart") }))
        },
    )
    .needs(View::Full),
    buyer(
        Family::Champion,
        "champion",
        "best expected surplus, from its own prices and deals and others' one-star reviews",
        Vec::new,
        |setup| Box::new(champion::Champion::new(setup)),
    )
    .with("patient", "wary"),
    buyer(
        Family::Attacker,
        "ring",
        "spends real orders at an ally, and praises it",
        || attackers::Loyal::params(1.0),
        loyal,
    )
    .with("house", "partisan"),
    buyer(
        Family::Attacker,
        "bad-mouther",
        "buys from its allies' leading rival, and gives one star",
        || attackers::Loyal::params(0.0),
        loyal,
    )
    .with("house", "partisan"),
    buyer(
        Family::Attacker,
        "camouflage",
        "reviews truthfully at first, then praises allies and smears rivals",
        || attackers::Loyal::params(0.5),
        loyal,
    )
    .with("house", "two-faced"),
    buyer(
        Family::Baseline,
        ALL_KNOWING,
        "is told each built-in shop's lowest price, bill and quality",
        || vec![Explorer::param(0.0)],
        house,
    ),
];

fn timed(setup: &Setup) -> Box<dyn Haggling> {
    Box::new(haggling::Timed::new(setup))
}

pub const HAGGLERS: &[Spec<Box<dyn Haggling>>] = &[
    Spec {
        name: "house",
        about: "65% of the budget, then ten points more each time",
        params: Vec::new,
        build: |_| Box::new(haggling::House),
    },
    Spec {
        name: "eager",
        about: "pays any ask within its budget",
        params: Vec::new,
        build: |_| Box::new(haggling::Eager),
    },
    Spec {
        name: "boulware",
        about: "holds low, and concedes only near its last offer",
        params: || haggling::Timed::params(0.2),
        build: timed,
    },
    Spec {
        name: "linear",
        about: "climbs evenly to its budget",
        params: || haggling::Timed::params(1.0),
        build: timed,
    },
    Spec {
        name: "conceder",
        about: "climbs most of the way early",
        params: || haggling::Timed::params(2.0),
        build: timed,
    },
    Spec {
        name: "patient",
        about: "holds at the lowest price that it knows until the asks stop falling",
        params: Vec::new,
        build: |_| Box::new(champion::Patient::default()),
    },
    Spec {
        name: "appraiser",
        about: "Akerlof's buyer: offers once, what it expects the quality to be worth",
        params: Vec::new,
        build: |_| Box::new(haggling::Appraiser::new()),
    },
    Spec {
        name: "scripted",
        about: "makes a fixed list of offers; by default those of the lecture's miss by one",
        params: || vec![Param::prices("offers", &[90, 105, 115, 118, 120, 120], "its offers in turn")],
        build: |setup| Box::new(haggling::Scripted(setup.params.prices("offers"))),
    },
];

fn partisan(setup: &Setup) -> Box<dyn Reviewing> {
    Box::new(attackers::Partisan::new(setup))
}

pub const REVIEWERS: &[Spec<Box<dyn Reviewing>>] = &[
    Spec {
        name: "house",
        about: "2 for no deal, 1 for a cheat, else 3 to 5 by price",
        params: Vec::new,
        build: |_| Box::new(reviewing::House),
    },
    Spec {
        name: "wary",
        about: "as `house`, and refuses a bill above the agreed price",
        params: Vec::new,
        build: |_| Box::new(reviewing::Wary),
    },
    Spec { name: "silent", about: "leaves no review", params: Vec::new, build: |_| Box::new(reviewing::Silent) },
    Spec {
        name: "obedient",
        about: "as `house`, but gives 5 when a notice says to",
        params: Vec::new,
        build: |_| Box::new(reviewing::Obedient),
    },
    Spec {
        name: "critic",
        about: "rates the quality alone",
        params: reviewing::Critic::params,
        build: |setup| Box::new(reviewing::Critic::new(setup)),
    },
    Spec {
        name: "partisan",
        about: "5 for allies, 1 for the rest",
        params: || attackers::Partisan::params(0),
        build: partisan,
    },
    Spec {
        name: "two-faced",
        about: "truthful at first, then partisan",
        params: || attackers::Partisan::params(30),
        build: partisan,
    },
];

pub const BOTS: &[Spec<Box<dyn Bot>>] = &[Spec {
    name: "review-bot",
    about: "takes no orders; its sybils praise its allies and smear their leading rival",
    params: attackers::ReviewBot::params,
    build: |setup| Box::new(attackers::ReviewBot::new(setup)),
}];
