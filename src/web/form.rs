//! The controls of a market, made from its config and from the schemas of its parameters.

use maud::{Markup, html};
use serde_json::{Value, json};

use super::market::{ADD, MarketFile};
use super::python::PageFiles;
use crate::agents::buyers::{BOTS, BUYERS};
use crate::agents::shops::SHOPS;
use crate::config::{Config, DEFAULT_ORDERS, DEFAULT_SEED, Document, default_rules, default_strategy};
use crate::domain::{Role, printable};
use crate::lab::sweep::label;
use crate::lang::{Lang, Phrase, tr};
use crate::market::{RULE_SETS, Rules};
use crate::report::page::prose;
use crate::report::tables::{round_name, rules_name};
use crate::report::viewer::role_name;
use crate::schema::{Parameter, fields_of};

/// The switches that the discussion's remedies are, the first of which stand in the open.
const REMEDIES: [(&str, Phrase); 11] = [
    ("deposit", Phrase("Deposit", "보증금")),
    ("signed_quote", Phrase("Signed quote", "서명한 견적")),
    ("view", Phrase("Reviews shown", "보이는 후기")),
    ("newcomer_slot", Phrase("Orders for newcomers", "새 가게 몫의 주문")),
    ("victim_reviews", Phrase("Victims' reviews", "피해자 후기")),
    ("starting_cap", Phrase("Starting cap", "처음 한도")),
    ("cap_per_turnover", Phrase("Growth of the cap", "한도 증가")),
    ("entry_fee", Phrase("Entry fee", "가입비")),
    ("public_offer_limit", Phrase("Public offer limit", "제안 횟수 공개")),
    ("final_offer", Phrase("Final offer", "마지막 제안")),
    ("visible_quality", Phrase("Visible quality", "품질 공개")),
];
const FIRST_REMEDIES: usize = 4;

/// One `[[shops]]` or `[[buyers]]` entry.
struct Group<'a> {
    role: Role,
    name: String,
    entry: &'a Value,
}

impl Group<'_> {
    fn key(&self, field: &str) -> String {
        format!("{}s.{}.{field}", self.role.name(), self.name)
    }

    fn count(&self) -> u64 {
        self.entry["count"].as_u64().unwrap_or(1)
    }

    fn strategy(&self) -> &str {
        self.entry["strategy"].as_str().unwrap_or(default_strategy(self.role))
    }

    fn cheats(&self) -> bool {
        match self.role {
            Role::Shop => SHOPS.iter().any(|shop| shop.cheats && shop.spec.name == self.strategy()),
            Role::Buyer => BOTS.iter().any(|bot| bot.name == self.strategy()),
        }
    }
}

/// A value, its label, and what it means.
type Choice = (String, String, String);

struct Form<'a> {
    config: &'a Config,
    lang: Lang,
}

fn slider(key: &str, text: &str, value: f64, (least, most, step): (f64, f64, f64)) -> Markup {
    let text = printable(text);
    html! {
        div.field.slider {
            label { span { (text) } input type="number" data-key=(key) value=(value) min=(least) step=(step); }
            input type="range" data-key=(key) value=(value) min=(least) max=(most) step=(step) aria-label=(text);
        }
    }
}

fn select(key: &str, text: &str, value: &str, choices: &[Choice]) -> Markup {
    let chosen = choices.iter().find(|(own, ..)| own == value);
    html! {
        div.field {
            label { span { (printable(text)) } select data-key=(key) data-value=(value) {
                @if chosen.is_none() { option value=(value) { (printable(value)) } }
                @for (own, shown, _) in choices { option value=(own) { (shown) } }
            } }
            @if let Some((_, _, about)) = chosen { small { (prose(about)) } }
        }
    }
}

/// The words that a parameter can be, if it is one of a few.
fn words_of(schema: &Value) -> Vec<Choice> {
    let variants = schema["oneOf"].as_array().into_iter().flatten().chain([schema]);
    let words =
        variants.flat_map(|variant| variant["enum"].as_array().into_iter().flatten().chain([&variant["const"]]));
    words.filter_map(Value::as_str).map(|word| (word.to_owned(), word.to_owned(), String::new())).collect()
}

impl Form<'_> {
    fn groups(&self, role: Role) -> Vec<Group<'_>> {
        let entries = self.config.document().entries(&format!("{}s", role.name())).iter();
        entries.filter_map(|entry| Some(Group { role, name: Document::name_of(entry)?, entry })).collect()
    }

    /// The students, in a class.
    fn largest(&self, role: Role) -> Option<Group<'_>> {
        let is_students = |group: &Group| ["team", "class"].contains(&group.name.as_str());
        self.groups(role)
            .into_iter()
            .filter(|group| !group.cheats())
            .max_by_key(|group| (is_students(group), group.count()))
    }

    fn strategies(&self, role: Role) -> Vec<Choice> {
        let lang = self.lang;
        let choice = |name: &str, about| {
            let shown = if role == Role::Shop { role_name(name, lang) } else { name.to_owned() };
            (name.to_owned(), shown, lang.show(about))
        };
        match role {
            Role::Shop => SHOPS.iter().map(|shop| choice(shop.spec.name, shop.spec.about)).collect(),
            Role::Buyer => {
                let buyers = BUYERS.iter().map(|buyer| choice(buyer.spec.name, buyer.spec.about));
                buyers.chain(BOTS.iter().map(|bot| choice(bot.name, bot.about))).collect()
            }
        }
    }

    fn parameter(&self, key: &str, name: &str, parameter: &Parameter, given: &Value) -> Markup {
        let value = if given.is_null() { parameter.default() } else { given };
        let schema = &parameter.schema;
        let words = words_of(schema);
        let control = match value {
            Value::Bool(is_on) => {
                html! { div.field { label { (name) input type="checkbox" data-key=(key) checked[*is_on]; } } }
            }
            Value::String(word) if !words.is_empty() => select(key, name, word, &words),
            Value::Number(number) if schema["minimum"] == 0 && schema["maximum"] == 1 => {
                slider(key, name, number.as_f64().unwrap_or_default(), (0.0, 1.0, 0.001))
            }
            Value::Number(number) => {
                html! { div.field { label { (name) input type="number" step="any" data-key=(key) value=(number); } } }
            }
            _ => html! { div.field { label { (name) input data-key=(key) value=(label(value)); } } },
        };
        html! { (control) small { (prose(&self.lang.show(parameter.about()))) } }
    }

    fn count(&self, group: &Group, text: &str, most: f64) -> Markup {
        slider(&group.key("count"), text, group.count() as f64, (0.0, most, 1.0))
    }

    fn class(&self) -> Markup {
        let lang = self.lang;
        let seed = self.config.document().tree["seed"].as_u64().unwrap_or(DEFAULT_SEED);
        html! {
            @if let Some(shops) = self.largest(Role::Shop) { (self.count(&shops, &tr!(lang, "Students' shops", "학생 가게 수"), 100.0)) }
            @if let Some(buyers) = self.largest(Role::Buyer) {
                (self.count(&buyers, &tr!(lang, "Students' buyers", "학생 구매자 수"), 100.0))
                (select(&buyers.key("strategy"), &tr!(lang, "How they choose", "고르는 방식"), buyers.strategy(), &self.strategies(Role::Buyer)[..BUYERS.len()]))
            }
            div.field { label { (tr!(lang, "Seed", "시드")) input type="number" min="0" data-key="seed" value=(seed); } }
        }
    }

    fn rounds(&self) -> Markup {
        let lang = self.lang;
        let rounds = self.config.document().entries("rounds");
        let rule_set = |set: &crate::market::RuleSet| {
            (set.name.to_owned(), rules_name(lang, &(set.rules)()), lang.show(set.about))
        };
        let rule_sets = Vec::from_iter(RULE_SETS.iter().map(rule_set));
        let as_toml =
            |rounds: &[Value]| toml::Value::try_from(without_nulls(json!(rounds))).map(|list| list.to_string()).ok();
        let next = RULE_SETS[rounds.len().min(RULE_SETS.len() - 1)].name;
        let longer = [rounds, &[json!({"rules": next, "orders": DEFAULT_ORDERS})]].concat();
        html! {
            @for (number, round) in rounds.iter().enumerate() {
                @let rules = round["rules"].as_str().unwrap_or(default_rules(number));
                (select(&format!("rounds.{number}.rules"), &round_name(lang, number), rules, &rule_sets))
                @if let Some(minutes) = round["minutes"].as_f64() {
                    (slider(&format!("rounds.{number}.minutes"), &tr!(lang, "Minutes", "시간(분)"), minutes, (0.0, 180.0, 1.0)))
                } @else {
                    @let orders = round["orders"].as_u64().unwrap_or(DEFAULT_ORDERS) as f64;
                    (slider(&format!("rounds.{number}.orders"), &tr!(lang, "Orders", "주문 수"), orders, (0.0, 6000.0, 1.0)))
                }
            }
            p {
                button data-key="rounds" value=[as_toml(&longer)] { (tr!(lang, "Add a round", "라운드 추가")) } " "
                @if let [earlier @ .., _] = rounds {
                    button data-key="rounds" value=[as_toml(earlier)] disabled[earlier.is_empty()] { (tr!(lang, "Drop the last", "마지막 빼기")) }
                }
            }
        }
    }

    fn adder(&self, role: Role, text: &str) -> Markup {
        html! { div.field { label { (text) select data-adds={ (ADD) (role.name()) "s." } data-value="" {
            option value="" { "…" }
            @for (name, shown, about) in self.strategies(role) { option value=(name) title=(about) { (shown) } }
        } } } }
    }

    fn cheats(&self) -> Markup {
        let lang = self.lang;
        html! {
            @for role in [Role::Shop, Role::Buyer] { @for group in self.groups(role).iter().filter(|group| group.cheats()) {
                (self.count(group, &role_name(group.strategy(), lang), 10.0))
                @for (_, _, about) in self.strategies(role).iter().filter(|choice| choice.0 == group.strategy()) { small { (prose(about)) } }
            } }
            (self.adder(Role::Shop, &tr!(lang, "Add a shop", "가게 추가")))
            (self.adder(Role::Buyer, &tr!(lang, "Add a buyer", "구매자 추가")))
        }
    }

    fn remedies(&self) -> Markup {
        let switches = fields_of(&Rules::default());
        let given = &self.config.document().tree["switches"];
        let control = |&(name, text): &(&str, Phrase)| {
            html! {
                @for switch in switches.iter().filter(|switch| switch.name == name) {
                    (self.parameter(&format!("switches.{name}"), &self.lang.show(text), switch, &given[name]))
                }
            }
        };
        html! {
            @for remedy in &REMEDIES[..FIRST_REMEDIES] { (control(remedy)) }
            details {
                summary { (tr!(self.lang, "More remedies", "다른 대책")) }
                @for remedy in &REMEDIES[FIRST_REMEDIES..] { (control(remedy)) }
            }
        }
    }

    fn entries(&self, role: Role) -> Markup {
        let lang = self.lang;
        let strategies = self.strategies(role);
        html! { @for group in self.groups(role) { details {
            summary { (printable(&group.name)) " · " (printable(group.strategy())) " × " (group.count()) }
            (select(&group.key("strategy"), &tr!(lang, "Strategy", "전략"), group.strategy(), &strategies))
            (self.count(&group, &tr!(lang, "How many", "수"), 100.0))
            @for parameter in self.config.params_of(role, group.entry) {
                @let name = &parameter.name;
                (self.parameter(&group.key(&format!("params.{name}")), name, &parameter, &group.entry["params"][name]))
            }
        } } }
    }

    fn html(&self) -> Markup {
        let lang = self.lang;
        let sections = [
            (tr!(lang, "The class", "수업"), self.class()),
            (tr!(lang, "Rounds", "라운드"), self.rounds()),
            (tr!(lang, "Cheats", "속이는 쪽"), self.cheats()),
            (tr!(lang, "Remedies, in every round", "대책(모든 라운드에 적용)"), self.remedies()),
            (tr!(lang, "Every shop", "모든 가게"), self.entries(Role::Shop)),
            (tr!(lang, "Every buyer", "모든 구매자"), self.entries(Role::Buyer)),
        ];
        html! { @for (heading, controls) in sections { details.group { summary { (heading) } (controls) } } }
    }
}

/// A key that was taken away is null, which TOML cannot say.
fn without_nulls(mut rounds: Value) -> Value {
    for round in rounds.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        round.retain(|_, value| !value.is_null());
    }
    rounds
}

/// The controls, and the config as text. It need not be valid, so that a control can undo what it did.
pub fn of(market: &MarketFile, files: &PageFiles, lang: Lang) -> anyhow::Result<Value> {
    let config = market.config(files)?;
    Ok(json!({"html": Form { config: &config, lang }.html().0, "toml": market.text(&config)?}))
}
