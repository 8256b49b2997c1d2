//! `list`: every name that a config can use, with the parameters that each takes.

use serde_json::{Map, Value, json};

use super::Finding;
use crate::agents::Spec;
use crate::agents::buyers::{BOTS, BUYERS, HAGGLERS, REVIEWERS};
use crate::agents::shops::SHOPS;
use crate::config::{ATTACK_PREFIX, Shelf};
use crate::domain::{text_of, unknown_name};
use crate::lang::{Message, Phrase, msg};
use crate::market::{RULE_SETS, Rules, View};
use crate::schema::{Parameter, fields_of};
use crate::system::terminal;

const SETTINGS_PER_LINE: usize = 6;

#[derive(clap::Args)]
pub struct Args {
    /// A section or a name, to see its parameters explained
    /// ko: 매개변수 설명을 볼 분류나 이름
    name: Option<String>,
    /// Print the catalog as JSON
    /// ko: 목록을 JSON으로 출력합니다
    #[arg(long)]
    json: bool,
}

struct Section {
    name: &'static str,
    used_in: Phrase,
    entries: Vec<Entry>,
}

struct Entry {
    name: String,
    about: Message,
    params: Vec<Parameter>,
}

impl Entry {
    fn new(name: &str, about: Message) -> Self {
        Entry { name: name.to_owned(), about, params: Vec::new() }
    }

    fn of_strategy<T>(spec: &Spec<T>) -> Self {
        Entry { params: (spec.params)(), ..Entry::new(spec.name, Message::of(spec.about)) }
    }

    fn json(&self) -> Value {
        let described = |param: &Parameter| {
            let fields = json!({"default": param.default(), "about": param.about(), "schema": param.schema});
            (param.name.clone(), fields)
        };
        let params: Map<_, _> = self.params.iter().map(described).collect();
        json!({"name": self.name, "about": self.about, "params": params})
    }

    fn print(&self, explains_params: bool) {
        terminal::say(format_args!("  {:<20} {}", self.name, self.about));
        let setting = |param: &Parameter| format!("{}={}", param.name, param.default());
        if explains_params {
            for param in &self.params {
                terminal::say(format_args!("{:25}{:<22} {}", "", setting(param), param.about()));
            }
        } else {
            for params in self.params.chunks(SETTINGS_PER_LINE) {
                let settings: Vec<String> = params.iter().map(setting).collect();
                terminal::say(format_args!("{:25}{}", "", settings.join("  ")));
            }
        }
    }
}

fn embedded_files(shelf: Shelf, prefix: &str) -> Vec<Entry> {
    let entry = |(name, text): (&str, &str)| {
        let file: Value = toml::from_str(text).expect("embedded files parse");
        let texts = match shelf {
            Shelf::Studies => [&file["question"]["en"], &file["question"]["ko"]],
            Shelf::Configs | Shelf::Attacks => [&file["about"], &file["about_ko"]],
        };
        let [english, korean] = texts.map(|text| text_of(text).into());
        Entry::new(&format!("{prefix}{name}"), Message::new(english, korean))
    };
    shelf.files().into_iter().map(entry).collect()
}

fn buyers() -> Vec<Entry> {
    let mut entries = Vec::new();
    for buyer in BUYERS {
        let mut entry = Entry::of_strategy(&buyer.spec);
        if buyer.view != View::Class {
            entry.about = msg!("{} (needs the {} view)", "{} (view = {} 필요)", entry.about, buyer.view.name());
        }
        entries.push(entry);
    }
    entries.extend(BOTS.iter().map(Entry::of_strategy));
    entries
}

fn sections() -> Vec<Section> {
    let section = |name, used_in, entries| Section { name, used_in, entries };
    let shops = SHOPS.iter().map(|shop| Entry::of_strategy(&shop.spec));
    let hagglers = HAGGLERS.iter().map(Entry::of_strategy);
    let reviewers = REVIEWERS.iter().map(Entry::of_strategy);
    let rule_sets = RULE_SETS.iter().map(|set| Entry::new(set.name, Message::of(set.about)));
    let switches = fields_of(&Rules::default()).into_iter().map(|switch| Entry::new(&switch.name, switch.about()));
    vec![
        section("shops", Phrase("`strategy` in [[shops]]", "[[shops]]의 `strategy`"), shops.collect()),
        section("buyers", Phrase("`strategy` in [[buyers]]", "[[buyers]]의 `strategy`"), buyers()),
        section("haggles", Phrase("`haggle` in [[buyers]]", "[[buyers]]의 `haggle`"), hagglers.collect()),
        section("reviews", Phrase("`review` in [[buyers]]", "[[buyers]]의 `review`"), reviewers.collect()),
        section("rules", Phrase("`rules` in [[rounds]]", "[[rounds]]의 `rules`"), rule_sets.collect()),
        section(
            "switches",
            Phrase("`switches`, for one round or all", "한 라운드나 모든 라운드의 `switches`"),
            switches.collect(),
        ),
        section(
            "configs",
            Phrase("for `run`, `sweep` and `serve`", "`run`, `sweep`, `serve`에 쓰는 설정"),
            embedded_files(Shelf::Configs, ""),
        ),
        section(
            "attacks",
            Phrase(
                "the markets that `score` plays; each is a config too",
                "`score`가 돌리는 시장. 설정으로도 쓸 수 있습니다",
            ),
            embedded_files(Shelf::Attacks, ATTACK_PREFIX),
        ),
        section("studies", Phrase("for `study`", "`study`에 쓰는 연구"), embedded_files(Shelf::Studies, "")),
    ]
}

/// The section called `name`, and the entries called so in the others.
fn named(name: &str) -> Result<Vec<Section>, Message> {
    let mut found = sections();
    for section in found.iter_mut().filter(|section| !section.name.eq_ignore_ascii_case(name)) {
        section.entries.retain(|entry| entry.name.eq_ignore_ascii_case(name));
    }
    found.retain(|section| !section.entries.is_empty());
    if found.is_empty() {
        let all = sections();
        let entries = all.iter().flat_map(|section| &section.entries).map(|entry| entry.name.as_str());
        return Err(unknown_name(Phrase("name", "이름"), name, entries.chain(all.iter().map(|section| section.name))));
    }
    Ok(found)
}

pub fn run(Args { name, json }: Args) -> anyhow::Result<Finding> {
    let shown = match &name {
        Some(name) => named(name)?,
        None => sections(),
    };
    if json {
        let listed = |section: &Section| (section.name, Value::from_iter(section.entries.iter().map(Entry::json)));
        terminal::say_json(&shown.iter().map(listed).collect());
        return Ok(Finding::Sound);
    }
    for section in shown {
        terminal::say(format_args!("{}: {}", section.name, section.used_in));
        for entry in &section.entries {
            entry.print(name.is_some());
        }
        terminal::say("");
    }
    if name.is_none() {
        terminal::say(Phrase(
            "`trustmarket list NAME` explains the parameters of one.",
            "`trustmarket list 이름`으로 매개변수 설명을 볼 수 있습니다.",
        ));
    }
    Ok(Finding::Sound)
}
