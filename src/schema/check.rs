//! Holds a value to its schema, and says in plain words what does not fit.

use std::fmt::Display;

use serde_json::{Map, Value};

use crate::domain::{clipped, text_of, unknown_name};
use crate::lang::{Message, Phrase, msg};

/// Something wrong with one key. List members are named by their number.
#[derive(Debug)]
pub struct Problem {
    pub path: Vec<String>,
    pub message: Message,
    pub is_unknown_key: bool,
}

impl Problem {
    pub fn here(message: Message) -> Self {
        Problem { path: Vec::new(), message, is_unknown_key: false }
    }

    pub fn at(key: impl Display, message: impl Display) -> Self {
        Problem::here(Message::of(message)).under(key)
    }

    /// The same problem, seen from the table or list that holds it.
    pub fn under(mut self, key: impl Display) -> Self {
        self.path.insert(0, key.to_string());
        self
    }

    pub fn unless(holds: bool, key: impl Display, message: Message) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Problem::at(key, message)) }
    }

    /// Checks each member of the list at `key`.
    pub fn each<A, B>(
        key: &str,
        list: impl IntoIterator<Item = A>,
        mut check: impl FnMut(A) -> Result<B, Self>,
    ) -> Result<Vec<B>, Self> {
        let numbered = list.into_iter().enumerate();
        numbered.map(|(index, member)| check(member).map_err(|problem| problem.under(index).under(key))).collect()
    }
}

/// `value` as its type reads it: a word may be in any letter case, and `4.0` is a whole number.
pub fn fitted(schema: &Value, value: &Value) -> Result<Value, Problem> {
    let forms = forms_of(schema);
    let words: Vec<&str> = forms.iter().flat_map(|form| words_of(form)).collect();
    if !words.is_empty() && !value.is_null() {
        let typed = text_of(value).to_lowercase();
        if !words.contains(&typed.as_str()) {
            return Err(Problem::here(unknown_name(Phrase("value", "값"), &typed, words)));
        }
        return Ok(typed.into());
    }
    let unfit = || {
        let found = value.to_string();
        let found = clipped(&found, 80);
        Problem::here(msg!("expected {}, found {found}", "필요한 값은 {}입니다. 받은 값: {found}", expected(forms[0])))
    };
    let form = forms.iter().find(|form| allows_type(form, value)).ok_or_else(unfit)?;
    let (low, high) = bounds(form);
    match value {
        Value::Object(fields) => fitted_fields(form, fields),
        Value::Array(items) if (low..=high).contains(&(items.len() as f64)) => {
            let item = |(index, item)| fitted(&form["items"], item).map_err(|problem| problem.under(index));
            items.iter().enumerate().map(item).collect()
        }
        Value::Array(_) => Err(unfit()),
        Value::Number(number) => match number.as_f64() {
            Some(number) if !(low..=high).contains(&number) => Err(unfit()),
            Some(whole) if number.is_f64() && has_type(form, "integer") => Ok((whole as u64).into()),
            _ => Ok(value.clone()),
        },
        _ => Ok(value.clone()),
    }
}

/// A value may take any one of these.
fn forms_of(schema: &Value) -> Vec<&Value> {
    match schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        Some(forms) => forms.iter().flat_map(forms_of).collect(),
        None => vec![schema],
    }
}

fn words_of(form: &Value) -> impl Iterator<Item = &str> {
    form["enum"].as_array().into_iter().flatten().chain([&form["const"]]).filter_map(Value::as_str)
}

fn has_type(form: &Value, name: &str) -> bool {
    form["type"] == name || form["type"].as_array().is_some_and(|names| names.iter().any(|other| other == name))
}

fn allows_type(form: &Value, value: &Value) -> bool {
    let is_whole = value.as_f64().is_some_and(|number| number.fract() == 0.0);
    let name = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) if is_whole && has_type(form, "integer") => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    form["type"].is_null() || has_type(form, name)
}

/// Of a number, or of the length of a list.
fn bounds(form: &Value) -> (f64, f64) {
    let widest = match form["format"].as_str() {
        Some("uint32") => u32::MAX.into(),
        Some("uint" | "uint64") => u64::MAX as f64,
        _ => f64::MAX,
    };
    let low = form["minimum"].as_f64().or(form["minItems"].as_f64()).unwrap_or(f64::MIN);
    let high = form["maximum"].as_f64().or(form["maxItems"].as_f64()).unwrap_or(widest);
    (low, high)
}

fn fitted_fields(form: &Value, fields: &Map<String, Value>) -> Result<Value, Problem> {
    let mut checked = Map::new();
    for (key, value) in fields {
        let schema = form["properties"].get(key).unwrap_or(&form["additionalProperties"]);
        if schema == false {
            let known = form["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
            return Err(Problem {
                is_unknown_key: true,
                ..Problem::at(key, unknown_name(Phrase("key", "키"), key, known))
            });
        }
        checked.insert(key.clone(), fitted(schema, value).map_err(|problem| problem.under(key))?);
    }
    let mut required = form["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    match required.find(|key| !fields.contains_key(*key)) {
        Some(key) => Err(Problem::here(msg!("missing key `{key}`", "`{key}` 키가 없습니다"))),
        None => Ok(checked.into()),
    }
}

fn expected(form: &Value) -> Message {
    let (low, high) = bounds(form);
    if has_type(form, "boolean") {
        msg!("true or false", "true 또는 false")
    } else if has_type(form, "integer") && high >= u64::MAX as f64 {
        msg!("a whole number, {low} or more", "{low} 이상의 정수")
    } else if has_type(form, "integer") {
        msg!("a whole number from {low} to {high}", "{low}~{high}의 정수")
    } else if has_type(form, "number") && high < f64::MAX {
        msg!("a number from {low} to {high}", "{low}~{high}의 수")
    } else if has_type(form, "number") {
        msg!("a number", "수")
    } else if has_type(form, "array") && high < f64::MAX {
        msg!("a list of {low} to {high} values", "값 {low}~{high}개의 목록")
    } else if has_type(form, "array") {
        msg!("a list", "목록")
    } else if has_type(form, "object") {
        msg!("a table", "테이블")
    } else {
        msg!("a text", "문자열")
    }
}
