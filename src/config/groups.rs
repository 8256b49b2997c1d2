//! Checks `[[shops]]` and `[[buyers]]`.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;

use super::file::GroupFile;
use super::strategy::{RUST, WAY_TO_HAGGLE, WAY_TO_REVIEW, find_part};
use super::{BuyerGroup, BuyerRecipe, BuyerSource, External, Group, Location, ShopGroup, ShopSource, prompt};
use crate::agents::buyers::{HAGGLERS, REVIEWERS};
use crate::agents::shops::HOUSE_SHOP;
use crate::agents::{ALLY, PARTNER, Params};
use crate::domain::{Role, clipped, is_valid_name, limits, printable, unknown_name};
use crate::lang::{Message, Phrase, msg};
use crate::schema::{Parameter, Problem};

pub fn default_strategy(role: Role) -> &'static str {
    if role == Role::Shop { "honest" } else { "house" }
}

/// What an entry with no `name` is called: its strategy, less folders and ending.
pub fn default_name(strategy: &str) -> String {
    let file = strategy.trim().trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or_default();
    let stem = printable(&Path::new(file).file_stem().unwrap_or_default().to_string_lossy());
    clipped(&stem, limits::NAME_CHARS - 6).to_owned()
}

pub(super) fn bad_name(name: &str) -> Message {
    let most = limits::NAME_CHARS;
    msg!("`{name}` must be 1 to {most} printable characters", "이름은 보이는 글자 1~{most}자여야 합니다: `{name}`")
}

/// The names given so far in one role, in lower case.
#[derive(Default)]
struct TakenNames {
    entries: HashSet<String>,
    agents: HashSet<String>,
}

impl TakenNames {
    /// Takes the names of the entry and of its agents, or none of them.
    fn take<S>(&mut self, group: &Group<S>) -> Result<(), Message> {
        let agents: Vec<String> = (0..group.count).map(|member| group.member_name(member).into()).collect();
        let entry = group.name.to_string();
        if let Some(name) = agents.iter().chain([&entry]).find(|name| !is_valid_name(name)) {
            return Err(bad_name(name));
        }
        let taken = agents.iter().find(|name| self.agents.contains(&name.to_lowercase()));
        if let Some(name) = taken.or(self.entries.contains(&entry.to_lowercase()).then_some(&entry)) {
            return Err(msg!(
                "two agents of one role are named `{name}`",
                "역할이 같은 두 에이전트의 이름이 겹칩니다: `{name}`"
            ));
        }
        self.agents.extend(agents.iter().map(|name| name.to_lowercase()));
        self.entries.insert(entry.to_lowercase());
        Ok(())
    }
}

pub fn check_shops(entries: &mut [GroupFile], from: &Location) -> Result<Vec<ShopGroup>, Problem> {
    let mut names = TakenNames::default();
    let groups = Problem::each("shops", entries, |entry| {
        entry.refuse(
            &["haggle", "review", "borrow", "lab1"],
            Phrase("only buyers have this key", "구매자에게만 있는 키입니다"),
        )?;
        prompt::expand(entry);
        let typed = entry.strategy.get_or_insert_with(|| default_strategy(Role::Shop).into());
        let source = ShopSource::find(typed, from).map_err(|why| Problem::at("strategy", why))?;
        if source.external().is_some_and(is_or_holds_folder) {
            entry.refuse(&["params", "lab2", "down"], FOLDER_DECIDES)?;
        }
        let (label, declared) = match &source {
            ShopSource::BuiltIn(shop) => (shop.spec.name.to_owned(), (shop.spec.params)()),
            ShopSource::External(external) => (external.label(), (HOUSE_SHOP.spec.params)()),
            ShopSource::Custom(_) => (RUST.to_owned(), Vec::new()),
        };
        let is_built_in = matches!(source, ShopSource::BuiltIn(_));
        let mut params = check_params(entry, &declared, !is_built_in)?;
        if is_built_in {
            prompt::load(Role::Shop, &label, entry, &mut params, from)?;
        }
        let common = check_common(entry, label, source, &mut names)?;
        Ok(Group {
            cost: entry.cost.unwrap_or(1.0),
            down: entry.down.unwrap_or(0.0),
            params,
            lab: entry.lab2,
            ..common
        })
    })?;
    with_submissions(groups, &mut names, ShopSource::external, |_, student| ShopSource::External(student))
        .map_err(|why| Problem::at("shops", why))
}

pub fn check_buyers(
    entries: &mut [GroupFile],
    from: &Location,
    shops: &[ShopGroup],
) -> Result<Vec<BuyerGroup>, Problem> {
    let mut names = TakenNames::default();
    let groups = Problem::each("buyers", entries, |entry| {
        entry.refuse(&["cost", "lab2", "down"], Phrase("only shops have this key", "가게에만 있는 키입니다"))?;
        let recipe = recipe_of(entry, from)?;
        let label = match &recipe.player {
            BuyerSource::Bot(bot) => bot.name.to_owned(),
            BuyerSource::External(external) => external.label(),
            BuyerSource::Custom(_) => RUST.to_owned(),
            BuyerSource::BuiltIn => recipe.choosing.spec.name.to_owned(),
        };
        let declared = recipe.params();
        let takes_any = matches!(recipe.player, BuyerSource::External(_) | BuyerSource::Custom(_));
        let mut params = check_params(entry, &declared, takes_any)?;
        prompt::load(Role::Buyer, recipe.choosing.spec.name, entry, &mut params, from)?;
        let mut allies = Vec::new();
        if declared.iter().any(|param| param.name == ALLY) {
            let ally = params.values[ALLY].as_str().unwrap_or_default();
            allies = allies_named(ally, shops).map_err(|why| Problem::at(ALLY, why).under("params"))?;
        }
        let is_partner = recipe.choosing.spec.name == PARTNER;
        let common = check_common(entry, label, recipe, &mut names)?;
        // There may be none: the class's buyers also play among a config's own shops.
        if is_partner {
            allies.extend(shops.iter().position(|shop| shop.name == common.name));
        }
        Ok(Group { allies, params, lab: entry.lab1, ..common })
    })?;
    let of_student =
        |shared: &BuyerRecipe, student| BuyerRecipe { player: BuyerSource::External(student), ..shared.clone() };
    with_submissions(groups, &mut names, BuyerRecipe::external, of_student).map_err(|why| Problem::at("buyers", why))
}

/// The parameters that an entry's strategy takes. None if it takes any, or is not known.
pub(super) fn known_params(role: Role, entry: &Value, from: &Location) -> Option<Vec<Parameter>> {
    let named = |key: &str| entry[key].as_str().map(str::to_owned);
    if role == Role::Shop {
        let ShopSource::BuiltIn(shop) = ShopSource::find(&named("strategy")?, from).ok()? else { return None };
        return Some((shop.spec.params)());
    }
    let mut parts = GroupFile {
        strategy: named("strategy"),
        haggle: named("haggle"),
        review: named("review"),
        ..GroupFile::default()
    };
    let recipe = recipe_of(&mut parts, from).ok()?;
    matches!(recipe.player, BuyerSource::BuiltIn | BuyerSource::Bot(_)).then(|| recipe.params())
}

const FOLDER_DECIDES: Phrase =
    Phrase("a student's folder decides this by itself", "학생 폴더는 이것을 스스로 정하므로 쓸 수 없는 키입니다");

fn is_or_holds_folder(external: &External) -> bool {
    match external {
        External::Submissions(_, students) => students.iter().any(External::is_folder),
        single => single.is_folder(),
    }
}

fn recipe_of(entry: &mut GroupFile, from: &Location) -> Result<BuyerRecipe, Problem> {
    prompt::expand(entry);
    let typed = entry.strategy.get_or_insert_with(|| default_strategy(Role::Buyer).into());
    let mut recipe = BuyerRecipe::find(typed, from).map_err(|why| Problem::at("strategy", why))?;
    match &recipe.player {
        BuyerSource::Bot(_) => entry.refuse(
            &["haggle", "review", "borrow", "lab1"],
            Phrase("a bot takes no orders, so it has no such key", "봇은 주문을 받지 않으므로 쓸 수 없는 키입니다"),
        )?,
        BuyerSource::Custom(_) => entry.refuse(
            &["haggle", "review"],
            Phrase("a Rust strategy decides this by itself", "Rust 전략은 이것을 스스로 정하므로 쓸 수 없는 키입니다"),
        )?,
        BuyerSource::External(external) if is_or_holds_folder(external) => {
            entry.refuse(&["params", "haggle", "review", "borrow"], FOLDER_DECIDES)?;
        }
        _ => {}
    }
    recipe.borrows = entry.borrow;
    if let Some(typed) = &entry.haggle {
        recipe.haggling = find_part(WAY_TO_HAGGLE, typed, HAGGLERS).map_err(|why| Problem::at("haggle", why))?;
    }
    if let Some(typed) = &entry.review {
        recipe.reviewing = find_part(WAY_TO_REVIEW, typed, REVIEWERS).map_err(|why| Problem::at("review", why))?;
    }
    Ok(recipe)
}

/// Replaces each entry that names a directory of submissions with one for each student.
fn with_submissions<S: Clone>(
    groups: Vec<Group<S>>,
    names: &mut TakenNames,
    external: fn(&S) -> Option<&External>,
    source: fn(&S, External) -> S,
) -> Result<Vec<Group<S>>, Message> {
    let mut expanded = Vec::new();
    for group in groups {
        let Some(External::Submissions(_, students)) = external(&group.source) else {
            expanded.push(group);
            continue;
        };
        for student in students {
            let label = student.label();
            let name = if student.is_folder() { printable(&label) } else { default_name(&label) };
            let stem = clipped(&name, limits::NAME_CHARS - 8);
            let source = source(&group.source, student.clone());
            let mut own = Group { name: stem.into(), strategy: label.into(), source, ..group.clone() };
            let mut number = 1;
            while let Err(why) = names.take(&own) {
                number += 1;
                if number > limits::AGENTS {
                    return Err(why);
                }
                own.name = format!("{stem}.{number}").into();
            }
            check_count(names.agents.len())?;
            expanded.push(own);
        }
    }
    Ok(expanded)
}

fn check_count(agents: usize) -> Result<(), Message> {
    let most = limits::AGENTS;
    if agents > most {
        return Err(msg!(
            "{agents} agents of one role is over the limit of {most}",
            "역할이 같은 에이전트 {agents}명은 한도 {most}명을 넘습니다"
        ));
    }
    Ok(())
}

fn check_common<S>(
    entry: &mut GroupFile,
    label: String,
    source: S,
    names: &mut TakenNames,
) -> Result<Group<S>, Problem> {
    let name = entry.name.get_or_insert_with(|| default_name(&label));
    let mut group = Group::single(name, source);
    group.strategy = label.as_str().into();
    group.count = *entry.count.get_or_insert(1);
    group.joins = entry.joins.unwrap_or(group.joins);
    group.joins_until = entry.joins_until.unwrap_or(group.joins);
    group.leaves = entry.leaves.unwrap_or(group.leaves);
    entry.strategy = Some(label);
    check_count(names.agents.len().saturating_add(group.count)).map_err(|why| Problem::at("count", why))?;
    names.take(&group).map_err(|why| Problem::at("name", why))?;
    let a_round = msg!(
        "expected a round, such as 1.5 for the middle of Round 1",
        "라운드를 적으세요. 1.5는 라운드 1의 한가운데입니다"
    );
    Problem::unless(group.joins >= 0.0, "joins", a_round.clone())?;
    Problem::unless(group.joins_until >= 0.0, "joins_until", a_round)?;
    Problem::unless(
        group.leaves > group.joins,
        "leaves",
        msg!("expected a round after `joins`", "`joins`보다 뒤의 라운드여야 합니다"),
    )?;
    Ok(group)
}

/// A strategy from outside may take parameters that we do not know. Those of the same name as the house's also
/// steer the house behaviour that it falls back on, so they must fit it.
fn check_params(entry: &mut GroupFile, declared: &[Parameter], takes_any: bool) -> Result<Params, Problem> {
    let mut params = Params::defaults(declared);
    for (name, value) in &entry.params {
        let checked = match declared.iter().find(|param| param.name == *name) {
            Some(param) => param.check(value),
            None if takes_any => Ok(value.clone()),
            None => {
                let known = declared.iter().map(|param| param.name.as_str());
                Err(Problem::at(name, unknown_name(Phrase("parameter", "매개변수"), name, known)))
            }
        };
        params.values.insert(name.clone(), checked.map_err(|problem| problem.under("params"))?);
    }
    params.given = entry.params.clone();
    if !takes_any {
        entry.params = params.values.clone();
    }
    Ok(params)
}

fn allies_named(name: &str, shops: &[ShopGroup]) -> Result<Vec<usize>, Message> {
    if name.is_empty() {
        return Ok((0..shops.len()).filter(|index| shops[*index].source.cheats()).collect());
    }
    match shops.iter().position(|shop| shop.name.to_lowercase() == name.to_lowercase()) {
        Some(index) => Ok(vec![index]),
        None => Err(unknown_name(Phrase("shop", "가게"), name, shops.iter().map(|shop| shop.name.as_str()))),
    }
}
