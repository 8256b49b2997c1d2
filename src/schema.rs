//! Typed settings. A config, a strategy's parameters and the switches are each a struct with a JSON Schema, from which
//! come the output of `list` and the errors for a value that does not fit.

mod check;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use check::Problem;

use crate::domain::text_of;
use crate::lang::Message;

/// Declares such a struct. A field has a type, perhaps a range, and what it means in English and in Korean. A range
/// on a list is that of its length. Fields after `and` are other such structs, whose fields it shares.
macro_rules! parameters {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident {
            $($field:ident: $kind:ty $([$low:expr, $high:expr])?, $english:literal, $korean:literal;)*
        }
        $(and $part:ident: $part_kind:ty;)*
    ) => {
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $(#[$attribute])*
        pub struct $name {
            $(
                #[schemars(description = $english, extend("description_ko" = $korean))]
                $(#[schemars(transform = $crate::schema::within($low as f64, $high as f64))])?
                pub $field: $kind,
            )*
            $(
                #[serde(flatten)]
                pub $part: $part_kind,
            )*
        }
    };
}

pub(crate) use parameters;

/// Bounds a number, or the length of a list.
pub fn within(low: f64, high: f64) -> impl FnMut(&mut schemars::Schema) {
    move |schema| {
        let is_list = schema.get("items").is_some();
        let keys = if is_list { ["minItems", "maxItems"] } else { ["minimum", "maximum"] };
        for (key, bound) in keys.into_iter().zip([low, high]) {
            let bound = if bound.fract() == 0.0 { Value::from(bound as i64) } else { Value::from(bound) };
            schema.insert(key.to_owned(), bound);
        }
    }
}

fn schema_of<T: JsonSchema>(settings: SchemaSettings) -> Value {
    let settings = settings.with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// Reads `tree` as a `T`, or names the key that does not fit.
pub fn read<T: JsonSchema + DeserializeOwned>(tree: &Value) -> Result<T, Problem> {
    let fitted = check::fitted(&schema_of::<T>(SchemaSettings::default()), tree)?;
    let read = || serde_path_to_error::deserialize::<_, T>(&fitted);
    read().map_err(|error| {
        let path = error.path().iter().map(|step| step.to_string().trim_matches(['[', ']']).to_owned()).collect();
        // A type with a syntax of its own refused it. Serde keeps only a text, so it is asked once in each language.
        let why = std::fmt::from_fn(|f| read().err().map_or(Ok(()), |error| write!(f, "{}", error.inner())));
        Problem { path, message: Message::of(why), is_unknown_key: false }
    })
}

/// One field of a typed struct.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    /// Its JSON Schema, with its `default`.
    pub schema: Value,
}

/// The fields of `T` in their order, each with its value in `defaults`.
pub fn fields_of<T: JsonSchema + Serialize>(defaults: &T) -> Vec<Parameter> {
    let schema = schema_of::<T>(SchemaSettings::default().for_serialize());
    let defaults = serde_json::json!(defaults);
    // `properties` is sorted by name, and `required` is in the order of declaration.
    let names = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let field = |name: &str| {
        let mut schema = schema["properties"][name].clone();
        schema["default"] = defaults[name].clone();
        Parameter { name: name.to_owned(), schema }
    };
    names.map(field).collect()
}

impl Parameter {
    pub fn default(&self) -> &Value {
        &self.schema["default"]
    }

    pub fn about(&self) -> Message {
        let [english, korean] = ["description", "description_ko"].map(|key| text_of(&self.schema[key]).into());
        Message::new(english, korean)
    }

    /// `value` as its struct will read it, or what is wrong with it.
    pub fn check(&self, value: &Value) -> Result<Value, Problem> {
        check::fitted(&self.schema, value).map_err(|problem| problem.under(&self.name))
    }
}
