use serde_json::{Map, Value, json};

use super::Finding;
use crate::agents::buyers::{BOTS, BUYERS, HAGGLERS, REVIEWERS};
use crate::agents::shops::SHOPS;
use crate::agents::{Param, Spec};
use crate::config::{ATTACK_PREFIX, Shelf};
use crate::domain::unknown_name;
use crate::market::{RULE_SETS, SWITCHES, View};
use crate::system::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A section or a name, to see its parameters explained
    name: Option<String>,
    /// Print the catalog as JSON
    #[arg(long)]
    json: bool,
}

struct Line {
    name: String,
    about: String,
    params: Vec<Param>,
}

fn plain(name: &str, about: &str) -> Line {
    Line { name: name.to_owned(), about: about.to_owned(), params: Vec::new() }
}

fn line<T>(spec: &Spec<T>) -> Line {
    Line { params: (spec.params)(), ..plain(spec.name, spec.about) }
}

fn shelf(shelf: Shelf, prefix: &str) -> Vec<Line> {
    let line = |(name, text): (&str, &str)| {
        let file =
            text.parse::<toml::Table>().ok().and_then(|table| serde_json::to_value(table).ok()).unwrap_or_default();
        plain(
            &format!("{prefix}{name}"),
            file["about"].as_str().or(file["question"]["en"].as_str()).unwrap_or_default(),
        )
    };
    shelf.files().into_iter().map(line).collect()
}

fn sections() -> Vec<(&'static str, &'static str, Vec<Line>)> {
    let buyers = BUYERS.iter().map(|buyer| {
        let view =
            if buyer.view == View::Class { String::new() } else { format!(" (needs the {} view)", buyer.view.name()) };
        Line { about: format!("{}{view}", buyer.spec.about), ..line(&buyer.spec) }
    });
    vec![
        ("shops", "`strategy` in [[shops]]", SHOPS.iter().map(|shop| line(&shop.spec)).collect()),
        ("buyers", "`strategy` in [[buyers]]", buyers.chain(BOTS.iter().map(line)).collect()),
        ("haggles", "`haggle` in [[buyers]]", HAGGLERS.iter().map(line).collect()),
        ("reviews", "`review` in [[buyers]]", REVIEWERS.iter().map(line).collect()),
        ("rules", "`rules` in [[rounds]]", RULE_SETS.iter().map(|set| plain(set.name, set.about)).collect()),
        (
            "switches",
            "`switches`, for one round or all",
            SWITCHES.iter().map(|(name, about)| plain(name, about)).collect(),
        ),
        ("configs", "for `run`, `sweep` and `serve`", shelf(Shelf::Configs, "")),
        ("attacks", "the markets that `score` plays; each is a config too", shelf(Shelf::Attacks, ATTACK_PREFIX)),
        ("studies", "for `study`", shelf(Shelf::Studies, "")),
    ]
}

impl Line {
    fn json(&self) -> Value {
        let params = self
            .params
            .iter()
            .map(|param| (param.name.to_owned(), json!({"default": param.default, "about": param.about})));
        json!({"name": self.name, "about": self.about, "params": params.collect::<Map<_, _>>()})
    }

    fn text(&self, explains_params: bool) -> String {
        let setting = |param: &Param| format!("{}={}", param.name, param.default);
        let params: Vec<String> = match explains_params {
            true => self.params.iter().map(|param| format!("{:<22} {}", setting(param), param.about)).collect(),
            false => {
                self.params.chunks(6).map(|params| params.iter().map(setting).collect::<Vec<_>>().join("  ")).collect()
            }
        };
        params
            .iter()
            .fold(format!("  {:<20} {}", self.name, self.about), |text, line| format!("{text}\n{:25}{line}", ""))
    }
}

pub fn run(Args { name, json }: Args) -> anyhow::Result<Finding> {
    let mut shown = sections();
    if let Some(name) = &name {
        for (section, _, lines) in &mut shown {
            lines.retain(|line| section.eq_ignore_ascii_case(name) || line.name.eq_ignore_ascii_case(name));
        }
        shown.retain(|(.., lines)| !lines.is_empty());
        let all = sections();
        let names =
            all.iter().flat_map(|(section, _, lines)| lines.iter().map(|line| line.name.as_str()).chain([*section]));
        anyhow::ensure!(!shown.is_empty(), unknown_name("name", name, names));
    }
    if json {
        terminal::say_json(
            &shown
                .iter()
                .map(|(section, _, lines)| (*section, Value::from_iter(lines.iter().map(Line::json))))
                .collect(),
        );
        return Ok(Finding::Sound);
    }
    for (section, use_, lines) in shown {
        terminal::say(
            lines
                .iter()
                .fold(format!("{section}: {use_}"), |text, line| format!("{text}\n{}", line.text(name.is_some())))
                + "\n",
        );
    }
    if name.is_none() {
        terminal::say("`trustmarket list NAME` explains the parameters of one.");
    }
    Ok(Finding::Sound)
}
