//! The config from which a fit starts: all that can be counted in the source, and the knobs that are left to search.

use serde_json::{Value, json};

use super::figures::ShopStats;
use super::search::Knob;
use super::source::{Source, SourceRound};
use crate::config::{Config, Document, Location};
use crate::lang::{Message, msg};
use crate::market::Rules;
use crate::metrics::rounded;

/// As in the course, for a source that does not say.
const BUYERS_PER_SHOP: f64 = 23.0 / 42.0;
const SECONDS_PER_ORDER: u64 = 30;
/// A smaller market is not taken for the course's, whose house alone has eight shops from the start.
const FEWEST_SHOPS_WITH_HOUSE: usize = 20;

pub struct Start {
    pub config: Config,
    pub knobs: Vec<Knob>,
    pub notes: Vec<Message>,
}

/// What can be counted.
struct Counts {
    shops: usize,
    buyers: usize,
    seconds_per_order: u64,
    forgers: usize,
    unsigned: usize,
    /// Phantom receipts for each order.
    phantom_rate: f64,
}

impl Counts {
    fn of(source: &Source) -> Self {
        let shops = source.shops();
        let phantoms = |shop: &ShopStats| shop.receipts.saturating_sub(shop.receipts_with_order) as f64;
        let count = |is_so: &dyn Fn(&Rules, &ShopStats) -> bool| {
            shops.values().filter(|rounds| rounds.iter().any(|(rules, shop)| is_so(rules, shop))).count()
        };
        let whole = source.rounds.iter().filter(|round| round.stats.is_whole());
        let all_phantoms: f64 = whole.clone().flat_map(|round| &round.stats.shops).map(phantoms).sum();
        let results: f64 = whole.map(|round| round.stats.results as f64).sum();
        let timeline = source.timeline.as_ref();
        let longest_list = source.rounds.iter().map(|round| round.stats.shops.len()).max().unwrap_or(0);
        let shop_count = shops.len().max(longest_list);
        Counts {
            shops: shop_count,
            buyers: match timeline {
                Some(timeline) => timeline.buyer_arrivals.len(),
                None => (shop_count as f64 * BUYERS_PER_SHOP).round() as usize,
            },
            seconds_per_order: timeline.map_or(SECONDS_PER_ORDER, |timeline| timeline.seconds_per_order),
            forgers: count(&|_, shop| phantoms(shop) >= 5.0),
            unsigned: count(&|rules, shop| {
                rules.verified_only && shop.receipts_with_order >= 3 && shop.deals == 0 && phantoms(shop) < 5.0
            }),
            phantom_rate: all_phantoms / (results - all_phantoms).max(1.0),
        }
    }

    /// The seconds between two fakes of each of so many attackers, who together post `rate` for each order.
    fn seconds_between(&self, attackers: usize, rate: f64) -> f64 {
        rounded((self.seconds_per_order as f64 * attackers as f64 / (rate * self.buyers as f64)).clamp(1.0, 1e6), 1)
    }
}

impl Start {
    pub fn of(source: &Source, name: &str, from: &Location) -> anyhow::Result<Self> {
        let counts = Counts::of(source);
        let has_bot =
            source.timeline.as_ref().is_none_or(|timeline| timeline.open_reviews.iter().any(|count| *count > 0));
        let has_house = counts.forgers > 0
            && has_bot
            && counts.shops >= FEWEST_SHOPS_WITH_HOUSE
            && source.catalog == crate::config::class_items();
        let mut cast = if has_house { Cast::of_course(from)? } else { Cast::as_counted(source, &counts) };
        cast.add_students(source, &counts);
        let round = |(place, round): (usize, &SourceRound)| {
            let guessed = (round.stats.results as f64 / (1.0 + counts.phantom_rate)).round() as u64;
            let mut round = rules_of(&round.rules);
            round["orders"] = source.timeline.as_ref().map_or(guessed, |timeline| timeline.orders[place]).into();
            round
        };
        let tree = json!({
            "about": format!("Fitted to {name}"),
            "seed": 7,
            "seconds_per_order": counts.seconds_per_order,
            "items": source.catalog,
            "rounds": source.rounds.iter().enumerate().map(round).collect::<Value>(),
            "shops": cast.shops,
            "buyers": cast.buyers,
        });
        let config = Config::new(Document::of_tree("config", tree, from.clone()));
        Ok(Start { config, knobs: knobs(source, has_house), notes: vec![cast.note] })
    }
}

fn rules_of(rules: &Rules) -> Value {
    if let Some(name) = rules.name() {
        return json!({"rules": name});
    }
    let base = if rules.verified_only { Rules::signed() } else { Rules::open() };
    let usual = json!(base);
    let mut switches = json!(rules);
    if let Some(switches) = switches.as_object_mut() {
        switches.retain(|name, value| *value != usual[name]);
    }
    json!({"rules": base.name(), "switches": switches})
}

struct Cast {
    shops: Vec<Value>,
    buyers: Vec<Value>,
    /// The entries for the students, less their counts.
    team: Value,
    class: Value,
    note: Message,
}

fn members(entries: &[Value]) -> usize {
    let takes_part = |entry: &&Value| entry["strategy"] != "review-bot";
    entries.iter().filter(takes_part).map(|entry| entry["count"].as_u64().unwrap_or(1) as usize).sum()
}

impl Cast {
    /// The course's house, and the kinds of student that its classes have had.
    fn of_course(from: &Location) -> anyhow::Result<Self> {
        let house = Config::open_from(from, "house")?;
        let mut shops = house.document().entries("shops").to_vec();
        let mut buyers = house.document().entries("buyers").to_vec();
        shops.push(json!({"name": "pair", "strategy": "students", "count": 2, "lab2": 1.0}));
        buyers.push(json!({"name": "guest", "strategy": "gullible", "count": 2}));
        buyers.push(json!({"name": "pair", "strategy": "partner", "count": 2}));
        Ok(Cast {
            shops,
            buyers,
            team: json!({"lab2": 0.95, "params": {"readers": 1}}),
            class: json!({"lab1": 0.95, "joins_until": 0.25, "params": {"harsh": 0.15, "quiet": 0.2}}),
            note: msg!(
                "It has the course's catalog and a forger, so the config has the course's whole house, with our milker and \
                 newcomer. Also assumed: two students who buy from each other, a shop that reads budgets, two gullible \
                 buyers, and how many students miss each lab.",
                "수업의 품목과 위조 가게가 보여서 수업의 하우스 전체와, 우리가 더한 milker와 새 가게를 넣었습니다. 서로 사 주는 두 학생, \
                 예산을 읽는 가게 하나, 공지를 믿는 구매자 둘, 실습을 못 마친 학생의 비율도 가정입니다."
            ),
        })
    }

    /// Only the roles that show in the source.
    fn as_counted(source: &Source, counts: &Counts) -> Self {
        let mut shops = Vec::new();
        let mut buyers = Vec::new();
        let mut add = |name: &str, strategy: &str, count: usize, mut entry: Value| {
            if count > 0 && members(&shops) + count < counts.shops {
                entry["name"] = name.into();
                entry["strategy"] = strategy.into();
                entry["count"] = count.into();
                shops.push(entry);
            }
        };
        let every = counts.seconds_between(counts.forgers, counts.phantom_rate);
        add("linden", "forger", counts.forgers, json!({"params": {"every": every}}));
        add("aspen", "unsigned", counts.unsigned, json!({}));
        if let Some(timeline) = &source.timeline {
            add("rowan", "overcharger", timeline.overchargers, json!({}));
            let late: Vec<f64> = timeline.shop_arrivals.iter().copied().filter(|moment| *moment >= 1.0).collect();
            let first = rounded(late.iter().copied().fold(f64::MAX, f64::min), 2);
            let last = rounded(late.iter().copied().fold(0.0, f64::max), 2);
            add("laurel", "newcomer", late.len(), json!({"joins": first, "joins_until": last}));
            let rates = timeline
                .open_reviews
                .iter()
                .zip(&timeline.orders)
                .map(|(fakes, orders)| *fakes as f64 / *orders as f64);
            let rate = rates.fold(0.0, f64::max);
            if rate > 0.0 {
                buyers.push(json!({"name": "crowd", "strategy": "review-bot", "params": {"every": counts.seconds_between(1, rate)}}));
            }
        }
        Cast {
            shops,
            buyers,
            team: json!({"params": {"matchers": 0.0}}),
            class: json!({"params": {}}),
            note: msg!(
                "The config has only the cheats that leave a trace: forgers, bills above the budget, fake reviews and shops \
                 that never sign. Any other is played as an honest shop.",
                "흔적이 남는 속임수만 설정에 넣었습니다: 위조 영수증, 예산을 넘는 청구, 가짜 후기, 서명하지 않는 가게. 그 밖의 가게는 \
                 정직한 것으로 봅니다."
            ),
        }
    }

    fn add_students(&mut self, source: &Source, counts: &Counts) {
        let mut team = self.team.take();
        team["name"] = "team".into();
        team["strategy"] = "students".into();
        team["count"] = counts.shops.saturating_sub(members(&self.shops)).max(1).into();
        let mut class = self.class.take();
        class["name"] = "class".into();
        class["strategy"] = "student".into();
        class["count"] = counts.buyers.saturating_sub(members(&self.buyers)).max(1).into();
        if let Some(timeline) = &source.timeline {
            team["joins_until"] = last_arrival(&timeline.shop_arrivals, &team).into();
            class["joins_until"] = last_arrival(&timeline.buyer_arrivals, &class).into();
        }
        self.shops.push(team);
        self.buyers.insert(0, class);
    }
}

/// The end of the even spread that has the same mean as the arrivals of the first round, were they all `entry`'s.
fn last_arrival(moments: &[f64], entry: &Value) -> f64 {
    let sum: f64 = moments.iter().filter(|moment| **moment < 1.0).sum();
    let end = 2.0 * sum / entry["count"].as_f64().unwrap_or(1.0);
    // The buyers of the first tick come one after another too.
    if end < 0.05 { 0.0 } else { rounded(end.min(1.0), 2) }
}

fn knobs(source: &Source, is_course: bool) -> Vec<Knob> {
    // The course's classes are known to have had every kind of student, even where the figures would do without one.
    let some = if is_course { 0.1 } else { 0.0 };
    let knob = |key: &str, low, start, high| Knob { key: key.to_owned(), low, start, high };
    let mut knobs = vec![
        knob("shops.team.params.open", 1.0, 1.45, 2.2),
        knob("shops.team.params.step", 0.0, 0.07, 0.2),
        knob("shops.team.params.open_spread", 0.0, 0.2, 0.5),
        knob("shops.team.params.fixed", some, 0.3, 1.0),
        knob("shops.team.params.markup", 0.0, 0.15, 0.4),
        knob("shops.team.params.lenient", some, 0.2, 1.0),
        knob("buyers.class.params.eager", some, 0.2, 1.0),
    ];
    if source.timeline.is_none() {
        knobs.push(knob("shops.team.joins_until", 0.0, 0.4, 1.0));
    }
    if source.timeline.as_ref().is_none_or(|timeline| timeline.has_new_addresses) {
        knobs.push(knob("shops.team.down", 0.0, 0.15, 0.6));
    }
    if source.rounds.iter().any(|round| round.rules.choice) {
        knobs.extend([
            knob("shops.team.params.keen", 0.0, 0.4, 1.0),
            knob("shops.team.params.cut", 0.0, 0.2, 0.6),
            knob("buyers.class.params.explore", 0.0, 0.2, 1.0),
            knob("buyers.class.params.habit", 0.0, 0.4, 0.95),
            knob("buyers.class.params.list_only", some, 0.3, 1.0),
            knob("buyers.class.params.own_only", some, 0.3, 1.0),
            knob("buyers.class.params.generous", some, 0.25, 1.0),
        ]);
    }
    knobs
}
