//! Names and addresses for the agents of one run.

use foldhash::HashSet;
use smol_str::format_smolstr;

use crate::config::Scenario;
use crate::domain::random::{Draws, Stream, stream};
use crate::domain::{Role, Text, clipped, is_valid_name, limits};

const FIRST_WORDS: [&str; 24] = [
    "amber", "azure", "brass", "cobalt", "copper", "coral", "flint", "garnet", "granite", "indigo", "ivory", "jade",
    "linen", "marble", "ochre", "onyx", "opal", "pearl", "quartz", "ruby", "silver", "slate", "topaz", "velvet",
];
const SHOP_WORDS: [&str; 8] = ["attic", "barn", "corner", "depot", "goods", "loft", "store", "works"];
const BUYER_WORDS: [&str; 8] = ["crane", "finch", "fox", "hare", "heron", "lynx", "otter", "wren"];

pub struct Names {
    /// Draws the neutral names of a blind run.
    mask: Option<Stream>,
    taken: HashSet<(Role, Text)>,
    visitors: usize,
    urls: usize,
}

impl Names {
    pub fn new(scenario: &Scenario, seed: u64, blind: bool) -> Self {
        let shops =
            scenario.shops.iter().flat_map(|group| (0..group.count).map(|n| (Role::Shop, group.member_name(n))));
        let buyers =
            scenario.buyers.iter().flat_map(|group| (0..group.count).map(|n| (Role::Buyer, group.member_name(n))));
        Names {
            mask: blind.then(|| stream(seed, "names", "")),
            taken: shops.chain(buyers).collect(),
            visitors: 0,
            urls: 0,
        }
    }

    /// The name that the market sees for the agent that the config calls `name`.
    pub fn public(&mut self, role: Role, name: &Text) -> Text {
        if self.mask.is_some() { self.fresh(role, name, 1) } else { name.clone() }
    }

    pub fn sybil(&mut self) -> Text {
        self.visitors += 1;
        self.fresh(Role::Buyer, "visitor", self.visitors)
    }

    /// A name that nobody has: `stem` with a number from `first` up, or in a blind run a neutral one.
    pub fn fresh(&mut self, role: Role, stem: &str, first: usize) -> Text {
        let words = if role == Role::Shop { SHOP_WORDS } else { BUYER_WORDS };
        let mut tries = 0;
        loop {
            let name = match &mut self.mask {
                None => format_smolstr!("{}-{}", clipped(stem, limits::NAME_CHARS - 8), first + tries),
                Some(rng) => {
                    let name = format_smolstr!(
                        "{}-{}",
                        FIRST_WORDS[rng.index(FIRST_WORDS.len())],
                        words[rng.index(words.len())]
                    );
                    if tries < 20 { name } else { format_smolstr!("{name}-{}", rng.index(1_000_000)) }
                }
            };
            if self.taken.insert((role, name.clone())) {
                return name;
            }
            tries += 1;
        }
    }

    /// A shop name that a hurried reader takes for `name`.
    pub fn like(&mut self, name: &str) -> Text {
        let twins = [("l", "I"), ("i", "l"), ("o", "0"), ("m", "rn"), ("-", "_")];
        let misspelt = twins.iter().map(|(letter, twin)| name.replacen(letter, twin, 1));
        let mut guises = misspelt.chain([format!("{name}.")]).map(Text::from).filter(|guise| is_valid_name(guise));
        let guise = guises.find(|guise| guise != name && self.taken.insert((Role::Shop, guise.clone())));
        guise.unwrap_or_else(|| self.fresh(Role::Shop, name, 2))
    }

    /// Addresses go by join order, so they tell nothing of who is behind them.
    pub fn url(&mut self) -> Text {
        self.urls += 1;
        format_smolstr!("https://s{}.example", self.urls)
    }
}
