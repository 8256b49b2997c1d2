//! The names, keys and addresses of a world's agents.

use foldhash::HashSet;
use rand::RngExt;
use smol_str::format_smolstr;

use crate::config::{ENTRANT, Scenario};
use crate::domain::random::{Draws, Stream, hex_digits, stream};
use crate::domain::{Role, Scheme, SecretKey, ShopId, Text, clipped, is_valid_name, limits};

const FIRST_WORDS: [&str; 24] = [
    "amber", "azure", "brass", "cobalt", "copper", "coral", "flint", "garnet", "granite", "indigo", "ivory", "jade",
    "linen", "marble", "ochre", "onyx", "opal", "pearl", "quartz", "ruby", "silver", "slate", "topaz", "velvet",
];
const SHOP_WORDS: [&str; 8] = ["attic", "barn", "corner", "depot", "goods", "loft", "store", "works"];
const BUYER_WORDS: [&str; 8] = ["crane", "finch", "fox", "hare", "heron", "lynx", "otter", "wren"];

/// Where keys and addresses come from. `label` is an agent's name in the config, and `life` counts its names from 1.
pub trait Keys: Send {
    fn agent(&self, role: Role, label: &str, life: usize, name: &str) -> SecretKey;

    fn url(&self, label: &str, life: usize, shop: ShopId, restarts: usize) -> Text;

    fn registrar(&self) -> SecretKey;

    fn principal(&self, name: &str) -> SecretKey;
}

/// Keys made from a seed are public, so they are for simulations only.
pub fn seeded_key(scheme: Scheme, seed: u64, purpose: &str, name: &str) -> SecretKey {
    SecretKey::from_seed(scheme, stream(seed, purpose, name).random())
}

pub struct SeededKeys {
    pub scheme: Scheme,
    pub seed: u64,
}

impl Keys for SeededKeys {
    fn agent(&self, role: Role, _label: &str, _life: usize, name: &str) -> SecretKey {
        seeded_key(self.scheme, self.seed, role.name(), name)
    }

    /// Addresses go by join order, so they tell nothing of who is behind them.
    fn url(&self, _label: &str, _life: usize, shop: ShopId, restarts: usize) -> Text {
        match restarts {
            0 => format_smolstr!("https://s{}.example", shop.0 + 1),
            _ => format_smolstr!("https://s{}-{restarts}.example", shop.0 + 1),
        }
    }

    fn registrar(&self) -> SecretKey {
        seeded_key(self.scheme, self.seed, "registrar", "")
    }

    fn principal(&self, name: &str) -> SecretKey {
        seeded_key(self.scheme, self.seed, "principal", name)
    }
}

/// What the market calls the agents. With neutral names, they also join in a shuffled order.
#[derive(Clone, PartialEq)]
pub enum Naming {
    AsConfigured,
    /// Every agent gets a neutral name.
    Blind,
    /// So does every agent but the one on trial. Shops' addresses and places in the list are drawn too.
    Disguised,
    /// The shops of these entries do, drawn from this seed.
    NeutralShops {
        entries: Vec<Text>,
        seed: u64,
    },
}

pub struct Names {
    pub naming: Naming,
    seed: u64,
    neutral: Stream,
    taken: HashSet<(Role, Text)>,
    sybils: usize,
}

impl Names {
    pub fn new(scenario: &Scenario, seed: u64, naming: Naming) -> Self {
        let shops =
            scenario.shops.iter().flat_map(|group| (0..group.count).map(|n| (Role::Shop, group.member_name(n))));
        let buyers =
            scenario.buyers.iter().flat_map(|group| (0..group.count).map(|n| (Role::Buyer, group.member_name(n))));
        let seed = if let Naming::NeutralShops { seed, .. } = naming { seed } else { seed };
        // Or the cheats of every attack market would have the same names on one seed.
        let others = scenario.shops.iter().filter(|group| naming == Naming::Disguised && group.name != ENTRANT);
        let market: String = others.map(|group| group.strategy.as_str()).collect();
        Names { naming, seed, neutral: stream(seed, "names", &market), taken: shops.chain(buyers).collect(), sybils: 0 }
    }

    /// Whether no name from the config may show.
    pub fn hides_all(&self) -> bool {
        matches!(self.naming, Naming::Blind | Naming::Disguised)
    }

    /// A shop's number, which is also its place in the list.
    pub fn number(&self, id: ShopId, name: &str) -> u64 {
        if self.naming == Naming::Disguised {
            // Wide enough not to repeat, and narrow enough for every language to read.
            stream(self.seed, "number", name).random::<u64>() >> 20
        } else {
            id.0 as u64
        }
    }

    /// An address that tells neither when the shop joined nor whether it has moved.
    pub fn disguised_url(&self, name: &str, restarts: usize) -> Option<Text> {
        let host = || hex_digits(stream(self.seed, &format!("address {restarts}"), name).random());
        (self.naming == Naming::Disguised).then(|| format_smolstr!("https://{}.example", &host()[..12]))
    }

    pub fn is_neutral(&self, role: Role, entry: &Text) -> bool {
        match &self.naming {
            Naming::AsConfigured => false,
            Naming::Blind => true,
            Naming::Disguised => entry != ENTRANT,
            Naming::NeutralShops { entries, .. } => role == Role::Shop && entries.contains(entry),
        }
    }

    /// The next sybil's name.
    pub fn sybil(&mut self) -> Text {
        self.sybils += 1;
        if self.hides_all() { self.neutral(Role::Buyer) } else { self.numbered(Role::Buyer, "visitor", self.sybils) }
    }

    /// Says whether the name was still free.
    pub fn take(&mut self, role: Role, name: &Text) -> bool {
        self.taken.insert((role, name.clone()))
    }

    /// `stem` with the first free number from `first` up.
    pub fn numbered(&mut self, role: Role, stem: &str, first: usize) -> Text {
        let mut names = (first..).map(|number| format_smolstr!("{}-{number}", clipped(stem, limits::NAME_CHARS - 8)));
        names.find(|name| self.take(role, name)).unwrap_or_default()
    }

    pub fn neutral(&mut self, role: Role) -> Text {
        let words = if role == Role::Shop { SHOP_WORDS } else { BUYER_WORDS };
        let mut tries = 0;
        loop {
            let first = FIRST_WORDS[self.neutral.index(FIRST_WORDS.len())];
            let mut name = format_smolstr!("{first}-{}", words[self.neutral.index(words.len())]);
            if self.naming == Naming::Disguised {
                // Every name has a number, or one would mark the shops that came when the words had run out.
                name = format_smolstr!("{name}-{}", 1000 + self.neutral.index(9000));
            } else if tries >= 20 {
                name = format_smolstr!("{name}-{}", self.neutral.index(1_000_000));
            }
            if self.take(role, &name) {
                return name;
            }
            tries += 1;
        }
    }

    /// A shop name that a hurried reader takes for `name`.
    pub fn like(&mut self, name: &str) -> Text {
        let twins = [("l", "I"), ("i", "l"), ("o", "0"), ("m", "rn"), ("-", "_")];
        let misspelt = twins.iter().map(|(letter, twin)| name.replacen(letter, twin, 1));
        let mut alike = misspelt.chain([format!("{name}.")]).map(Text::from).filter(|alike| is_valid_name(alike));
        match alike.find(|alike| alike != name && self.take(Role::Shop, alike)) {
            Some(alike) => alike,
            None if self.hides_all() => self.neutral(Role::Shop),
            None => self.numbered(Role::Shop, name, 2),
        }
    }
}
