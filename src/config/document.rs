//! A TOML file as a tree that can be changed by key, and that can point at the line behind a problem.

use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{anyhow, bail, ensure};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use toml::de::{DeTable, DeValue};

use super::Location;
use super::groups::default_name;
use crate::domain::{composed, unknown_name};
use crate::lang::{Message, Phrase, msg};
use crate::schema::{self, Problem};

const KEY_PARTS: usize = 16;

#[derive(Clone)]
pub struct Document {
    /// The file's name without its folder or ending.
    pub name: String,
    /// Where the paths in it start from.
    pub location: Location,
    pub tree: Value,
    shown_path: String,
    text: Arc<str>,
    /// Where `tree` sits within the text.
    root: Vec<String>,
    /// The keys changed since it was read, each with the words that asked for it.
    changes: Vec<(Vec<String>, String)>,
}

/// JSON has no `nan` or `inf`. They would turn into null, which reads as a key that was left out.
fn finite_json(value: toml::Value) -> Result<Value, Problem> {
    match value {
        toml::Value::Float(number) if !number.is_finite() => Err(Problem {
            path: Vec::new(),
            message: msg!("{number} is not a finite number", "유한한 수가 아닙니다: {number}"),
            is_unknown_key: false,
        }),
        toml::Value::Array(items) => {
            let item = |(index, item)| finite_json(item).map_err(|problem| problem.under(index));
            items.into_iter().enumerate().map(item).collect()
        }
        toml::Value::Table(keys) => {
            let field = |(key, value): (String, _)| {
                Ok((key.clone(), finite_json(value).map_err(|problem| problem.under(key))?))
            };
            keys.into_iter().map(field).collect()
        }
        toml::Value::Datetime(date) => Ok(date.to_string().into()),
        other => Ok(serde_json::json!(other)),
    }
}

/// A value typed on the command line for `key`: TOML if it reads as that, and otherwise a word.
pub fn parse_value(key: &str, typed: &str) -> anyhow::Result<Value> {
    match typed.trim().parse::<toml::Value>() {
        Ok(value) => finite_json(value).map_err(|problem| anyhow!(problem.message).context(format!("{key}={typed}"))),
        Err(_) => Ok(typed.trim().into()),
    }
}

/// What is likely to be wrong with a line that is not TOML.
fn hint_for(line: &str) -> Phrase {
    if line.contains(['“', '”', '‘', '’']) {
        Phrase("; TOML needs straight quotes", ". 둥근 따옴표 대신 곧은 따옴표를 쓰세요")
    } else if line.contains(['\u{a0}', '\u{3000}']) {
        Phrase(
            "; this line has a no-break or full-width space, so type a plain one",
            ". 이 줄의 전각 공백이나 특수 공백을 보통 공백으로 바꾸세요",
        )
    } else if line.contains('\\') {
        Phrase(
            "; write a Windows path with / or in 'single quotes'",
            ". Windows 경로는 /로 쓰거나 '작은따옴표'로 감싸세요",
        )
    } else {
        Phrase("", "")
    }
}

impl Document {
    pub fn parse(name: &str, shown_path: &str, text: String, location: Location) -> anyhow::Result<Self> {
        let mut document = Document {
            shown_path: shown_path.to_owned(),
            text: text.into(),
            ..Document::of_tree(name, Value::Null, location)
        };
        match document.text.parse::<toml::Table>() {
            Ok(table) => document.tree = finite_json(table.into()).map_err(|problem| document.explain(problem))?,
            Err(error) => {
                let span = error.span().unwrap_or_default();
                let hint = hint_for(document.text.lines().nth(document.line_of(&span) - 1).unwrap_or_default());
                return Err(document.point_at(span, msg!("{}{hint}", "TOML 문법 오류({}){hint}", error.message())));
            }
        }
        Ok(document)
    }

    /// One that has no text to point into.
    pub fn of_tree(name: &str, tree: Value, location: Location) -> Self {
        let name = composed(name).into_owned();
        Document {
            shown_path: name.clone(),
            name,
            location,
            tree,
            text: "".into(),
            root: Vec::new(),
            changes: Vec::new(),
        }
    }

    /// The table at `key` as a document of its own, whose problems still point into this file.
    pub fn section(&self, key: &str) -> Self {
        Document { tree: self.tree[key].clone(), root: [&self.root[..], &[key.to_owned()]].concat(), ..self.clone() }
    }

    pub fn read<T: JsonSchema + DeserializeOwned>(&self) -> Result<T, Problem> {
        schema::read(&self.tree)
    }

    pub fn name_of(member: &Value) -> Option<String> {
        member["name"].as_str().map(str::to_owned).or_else(|| member["strategy"].as_str().map(default_name))
    }

    /// The entries of a top-level list, such as `shops`.
    pub fn entries(&self, list: &str) -> &[Value] {
        self.tree[list].as_array().map_or(&[], Vec::as_slice)
    }

    pub fn is_named(member: &Value, name: &str) -> bool {
        Document::name_of(member).is_some_and(|own| own.to_lowercase() == name.to_lowercase())
    }

    pub(super) fn push(&mut self, list: &str, member: Value, asked: String) {
        if let Some(members) = self.tree[list].as_array_mut() {
            self.changes.push((vec![list.to_owned(), members.len().to_string()], asked));
            members.push(member);
        }
    }

    /// Sets a dotted key. It reaches a list's member by its name, or by its number if it has none.
    pub fn set(&mut self, key: &str, value: Value) -> anyhow::Result<()> {
        let asked = format!("{key}={value}");
        let steps: Vec<&str> = key.trim().split('.').collect();
        ensure!(
            steps.len() <= KEY_PARTS,
            msg!("a key has at most {KEY_PARTS} parts", "키는 {KEY_PARTS}단계까지입니다")
        );
        let mut node = &mut self.tree;
        let mut path = Vec::new();
        let mut rest = &steps[..];
        while let [step, after @ ..] = rest {
            if node.is_null() {
                *node = Map::new().into();
            }
            (node, rest) = match node {
                Value::Object(keys) => {
                    path.push((*step).to_owned());
                    (keys.entry(*step).or_insert(Value::Null), after)
                }
                Value::Array(members) => {
                    let (index, used) =
                        find_member(members, rest).map_err(|why| anyhow!(why).context(asked.clone()))?;
                    path.push(index.to_string());
                    (&mut members[index], &rest[used..])
                }
                _ => bail!(msg!(
                    "{asked}: `{}` is a single value, so it has no `{step}`",
                    "{asked}: `{}` 키는 값 하나라서 그 아래에 `{step}` 키가 없습니다",
                    path.join(".")
                )),
            };
        }
        *node = value;
        self.changes.push((path, asked));
        Ok(())
    }

    /// The problem as an error that names the file, the line and the key, or the change that caused it.
    pub fn explain(&self, Problem { path, message, is_unknown_key }: Problem) -> anyhow::Error {
        let overlaps = |changed: &[String]| {
            !path.is_empty() && (path.starts_with(changed) || (changed.starts_with(&path) && is_unknown_key))
        };
        if let Some((_, asked)) = self.changes.iter().rev().find(|(changed, _)| overlaps(changed)) {
            return anyhow!(message).context(asked.clone());
        }
        let mut node = &self.tree;
        let mut key = self.root.clone();
        for step in &path {
            node = step.parse::<usize>().ok().and_then(|index| node.get(index)).unwrap_or(&node[step]);
            key.push(step.parse::<usize>().ok().and(Document::name_of(node)).unwrap_or_else(|| step.clone()));
        }
        let message = if key.is_empty() { message } else { Message::of(format_args!("{}: {message}", key.join("."))) };
        match self.span_of(&[&self.root[..], &path].concat()) {
            Some(span) => self.point_at(span, message),
            None => anyhow!(message).context(self.shown_path.clone()),
        }
    }

    /// Where the text has the most of `path`.
    fn span_of(&self, path: &[String]) -> Option<Range<usize>> {
        let root = DeValue::Table(DeTable::parse(&self.text).ok()?.into_inner());
        let mut node = &root;
        let mut span = None;
        for step in path {
            let next = match node {
                DeValue::Table(table) => {
                    table.iter().find(|(key, _)| key.get_ref() == step).map(|(key, value)| (key.span(), value))
                }
                _ => step.parse::<usize>().ok().and_then(|index| node.get(index)).map(|member| (member.span(), member)),
            };
            let Some((found, value)) = next else { break };
            node = value.get_ref();
            span = Some(found);
        }
        span
    }

    fn line_of(&self, span: &Range<usize>) -> usize {
        self.text.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1
    }

    fn point_at(&self, span: Range<usize>, message: Message) -> anyhow::Error {
        let snippet = Snippet::source(&*self.text).annotation(AnnotationKind::Primary.span(span.clone()));
        let excerpt = Renderer::plain().render(&[annotate_snippets::Group::with_level(Level::ERROR).element(snippet)]);
        anyhow!(Message::of(format_args!("{}:{}: {message}\n{excerpt}", self.shown_path, self.line_of(&span))))
    }
}

/// The member that `steps` start with, and how many of them its name takes: a name may hold dots.
fn find_member(members: &[Value], steps: &[&str]) -> Result<(usize, usize), Message> {
    let names: Vec<String> = members.iter().filter_map(Document::name_of).collect();
    if names.is_empty() {
        let index = steps[0].parse().ok().filter(|index| *index < members.len());
        return index.map(|index| (index, 1)).ok_or_else(|| {
            msg!("`{}` is no number below {}", "`{}` 자리에는 {} 미만의 번호가 와야 합니다", steps[0], members.len())
        });
    }
    let named = |used: usize| {
        Some((members.iter().position(|member| Document::is_named(member, &steps[..used].join(".")))?, used))
    };
    (1..=steps.len())
        .rev()
        .find_map(named)
        .ok_or_else(|| unknown_name(Phrase("name", "이름"), steps[0], names.iter().map(String::as_str)))
}
