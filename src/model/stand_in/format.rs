//! Fills in the JSON that a prompt shows.

use serde_json::{Map, Value};

use super::request::Request;

/// A value, and the words that a key for it may have.
pub type Field<'a> = (&'a [&'a str], Value);

/// A key that no field fits gets `remark`. A null value is left out. With no shape shown, the first words are the keys.
pub fn object(request: &Request, fields: &[Field], remark: &str) -> String {
    let value_for = |key: &String| {
        let field = fields.iter().find(|(words, _)| key.split('_').any(|part| words.contains(&part)));
        (key.clone(), field.map_or(remark.into(), |(_, value)| value.clone()))
    };
    let mut object: Map<String, Value> = if request.keys.is_empty() {
        fields.iter().take(2).map(|(words, value)| (words[0].to_owned(), value.clone())).collect()
    } else {
        request.keys.iter().map(value_for).collect()
    };
    object.retain(|_, value| !value.is_null());
    Value::from(object).to_string()
}

pub fn wants_json(request: &Request) -> bool {
    !request.keys.is_empty() || request.says(&["json"])
}
