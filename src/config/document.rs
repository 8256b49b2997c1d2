//! A TOML file as a tree that can be changed by key, and that can point at the line behind a problem.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{anyhow, bail};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use toml::de::{DeTable, DeValue};

use super::groups::default_name;
use crate::domain::unknown_name;

#[derive(Clone)]
pub struct Document {
    /// The file's name without its folder or ending.
    pub name: String,
    /// Where the paths in it start from.
    pub folder: PathBuf,
    pub tree: Value,
    shown_path: String,
    text: Arc<str>,
    /// Where `tree` sits within the text.
    root: Vec<String>,
    /// The keys changed since it was read, each with the words that asked for it.
    changes: Vec<(Vec<String>, String)>,
}

/// Something wrong with one key. List members are named by their number.
#[derive(Debug)]
pub struct Problem {
    path: Vec<String>,
    message: String,
}

impl Problem {
    pub fn at(key: impl Display, message: impl Display) -> Self {
        Problem { path: vec![key.to_string()], message: message.to_string() }
    }

    /// The same problem, seen from the table or list that holds it.
    pub fn under(mut self, key: impl Display) -> Self {
        self.path.insert(0, key.to_string());
        self
    }

    pub fn unless(holds: bool, key: impl Display, message: impl Display) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Problem::at(key, message)) }
    }

    /// Checks each member of the list at `key`.
    pub fn each<A, B>(
        key: &str,
        list: impl IntoIterator<Item = A>,
        mut check: impl FnMut(A) -> Result<B, Self>,
    ) -> Result<Vec<B>, Self> {
        list.into_iter()
            .enumerate()
            .map(|(index, member)| check(member).map_err(|problem| problem.under(index).under(key)))
            .collect()
    }

    /// Reads `tree` as a `T`, and suggests the nearest name for a key or a word that `T` does not have.
    pub fn read<T: DeserializeOwned>(tree: &Value) -> Result<T, Self> {
        serde_path_to_error::deserialize(tree).map_err(|error| {
            let path = error.path().iter().map(|step| step.to_string().trim_matches(['[', ']']).to_owned()).collect();
            let said = error.into_inner().to_string();
            let mut quoted = said.split('`').skip(1).step_by(2);
            let message = match quoted.next() {
                Some(typed) if said.starts_with("unknown field") => unknown_name("key", typed, quoted),
                Some(typed) if said.starts_with("unknown variant") => unknown_name("value", typed, quoted),
                _ => in_plain_words(&said),
            };
            Problem { path, message }
        })
    }
}

fn in_plain_words(serde_message: &str) -> String {
    const WHOLE: &str = "expected a whole number, 0 or more";
    let words = [
        ("expected u64", WHOLE),
        ("expected u32", WHOLE),
        ("expected usize", WHOLE),
        ("expected f64", "expected a number"),
    ];
    let more = [("null", "not a finite number"), ("a sequence", "a list"), ("missing field", "missing key")];
    words.iter().chain(&more).fold(serde_message.to_owned(), |message, (jargon, plain)| message.replace(jargon, plain))
}

/// A value typed on the command line: TOML if it reads as that, and otherwise a word.
pub fn parse_value(typed: &str) -> Value {
    let parsed = typed.trim().parse::<toml::Value>().ok().and_then(|value| serde_json::to_value(value).ok());
    parsed.unwrap_or_else(|| typed.trim().into())
}

impl Document {
    pub fn parse(name: &str, shown_path: &str, text: String, folder: &Path) -> anyhow::Result<Self> {
        let (name, shown_path, folder) = (name.to_owned(), shown_path.to_owned(), folder.to_owned());
        let mut document =
            Document { name, shown_path, folder, text: text.into(), tree: Value::Null, root: vec![], changes: vec![] };
        match document.text.parse::<toml::Table>() {
            Ok(table) => document.tree = serde_json::to_value(table)?,
            Err(error) => {
                let span = error.span().unwrap_or_default();
                let line = document.text.lines().nth(document.line_of(&span) - 1).unwrap_or_default();
                let hint = match () {
                    () if line.contains(['“', '”', '‘', '’']) => "; TOML needs straight quotes",
                    () if line.contains(['\u{a0}', '\u{3000}']) => {
                        "; this line has a no-break or full-width space, so type a plain one"
                    }
                    () if line.contains('\\') => "; write a Windows path with / or in 'single quotes'",
                    () => "",
                };
                return Err(document.point_at(span, &format!("{}{hint}", error.message())));
            }
        }
        Ok(document)
    }

    /// The table at `key` as a document of its own, whose problems still point into this file.
    pub fn section(&self, key: &str) -> Self {
        Document { tree: self.tree[key].clone(), root: [&self.root[..], &[key.to_owned()]].concat(), ..self.clone() }
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        Problem::read(&self.tree)
    }

    fn name_of(member: &Value) -> Option<String> {
        member["name"].as_str().map(str::to_owned).or_else(|| member["strategy"].as_str().map(default_name))
    }

    pub(super) fn is_named(member: &Value, name: &str) -> bool {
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
        anyhow::ensure!(steps.len() <= 16, "a key has at most 16 parts");
        let (mut node, mut path, mut rest) = (&mut self.tree, Vec::new(), &steps[..]);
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
                    let (index, used) = find_member(members, rest).map_err(|why| anyhow!("{asked}: {why}"))?;
                    path.push(index.to_string());
                    (&mut members[index], &rest[used..])
                }
                _ => bail!("{asked}: `{}` is a single value, so it has no `{step}`", path.join(".")),
            };
        }
        *node = value;
        self.changes.push((path, asked));
        Ok(())
    }

    /// The problem as an error that names the file, the line and the key, or the change that caused it.
    pub fn explain(&self, Problem { path, message }: Problem) -> anyhow::Error {
        let overlaps = |changed: &[String]| {
            !path.is_empty()
                && (path.starts_with(changed) || (changed.starts_with(&path) && message.starts_with("unknown key")))
        };
        if let Some((_, asked)) = self.changes.iter().rev().find(|(changed, _)| overlaps(changed)) {
            return anyhow!("{asked}: {message}");
        }
        let (mut node, mut key) = (&self.tree, self.root.clone());
        for step in &path {
            node = step.parse::<usize>().ok().and_then(|index| node.get(index)).unwrap_or(&node[step]);
            key.push(step.parse::<usize>().ok().and(Document::name_of(node)).unwrap_or_else(|| step.clone()));
        }
        let message = if key.is_empty() { message } else { format!("{}: {message}", key.join(".")) };
        match self.span_of(&[&self.root[..], &path].concat()) {
            Some(span) => self.point_at(span, &message),
            None => anyhow!("{}: {message}", self.shown_path),
        }
    }

    /// Where the text has the most of `path`.
    fn span_of(&self, path: &[String]) -> Option<Range<usize>> {
        let root = DeValue::Table(DeTable::parse(&self.text).ok()?.into_inner());
        let (mut node, mut span) = (&root, None);
        for step in path {
            let next = match node {
                DeValue::Table(table) => {
                    table.iter().find(|(key, _)| key.get_ref() == step).map(|(key, value)| (key.span(), value))
                }
                _ => step.parse::<usize>().ok().and_then(|index| node.get(index)).map(|member| (member.span(), member)),
            };
            let Some((found, value)) = next else { break };
            (node, span) = (value.get_ref(), Some(found));
        }
        span
    }

    fn line_of(&self, span: &Range<usize>) -> usize {
        self.text.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1
    }

    fn point_at(&self, span: Range<usize>, message: &str) -> anyhow::Error {
        let headline = format!("{}:{}: {message}", self.shown_path, self.line_of(&span));
        let snippet = Snippet::source(&*self.text).annotation(AnnotationKind::Primary.span(span));
        let excerpt = Renderer::plain().render(&[annotate_snippets::Group::with_level(Level::ERROR).element(snippet)]);
        anyhow!("{headline}\n{excerpt}")
    }
}

/// The member that `steps` start with, and how many of them its name takes: a name may hold dots.
fn find_member(members: &[Value], steps: &[&str]) -> Result<(usize, usize), String> {
    let names: Vec<String> = members.iter().filter_map(Document::name_of).collect();
    if names.is_empty() {
        let index = steps[0].parse().ok().filter(|index| *index < members.len());
        return index
            .map(|index| (index, 1))
            .ok_or_else(|| format!("`{}` is no number below {}", steps[0], members.len()));
    }
    let named = |used: usize| {
        Some((members.iter().position(|member| Document::is_named(member, &steps[..used].join(".")))?, used))
    };
    (1..=steps.len())
        .rev()
        .find_map(named)
        .ok_or_else(|| unknown_name("name", steps[0], names.iter().map(String::as_str)))
}
