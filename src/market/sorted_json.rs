//! Any JSON with its keys sorted, for hashing an entry exactly as it was stored.
//!
//! Unlike `serde_json::Value` it borrows its strings, and it refuses a repeated key: two readers could take
//! different values from one, under the same hash.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

pub enum SortedJson<'a> {
    Scalar(Value),
    Text(Cow<'a, str>),
    Array(Vec<SortedJson<'a>>),
    Object(Vec<(Cow<'a, str>, SortedJson<'a>)>),
}

impl SortedJson<'_> {
    pub fn without(mut self, key: &str) -> Self {
        if let SortedJson::Object(fields) = &mut self {
            fields.retain(|(name, _)| name != key);
        }
        self
    }
}

impl Serialize for SortedJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            SortedJson::Scalar(value) => value.serialize(serializer),
            SortedJson::Text(text) => serializer.serialize_str(text),
            SortedJson::Array(items) => serializer.collect_seq(items),
            SortedJson::Object(fields) => serializer.collect_map(fields.iter().map(|(key, value)| (key, value))),
        }
    }
}

impl<'de> Deserialize<'de> for SortedJson<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Reader)
    }
}

struct Reader;

impl<'de> Visitor<'de> for Reader {
    type Value = SortedJson<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(SortedJson::Scalar(Value::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Self::Value, E> {
        Ok(SortedJson::Scalar(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Self::Value, E> {
        Ok(SortedJson::Scalar(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Self::Value, E> {
        Ok(SortedJson::Scalar(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Self::Value, E> {
        Ok(SortedJson::Scalar(value.into()))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(SortedJson::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(SortedJson::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(SortedJson::Array)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::with_capacity(12);
        while let Some((SortedJson::Text(key), value)) = entries.next_entry()? {
            fields.push((key, value));
        }
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        match fields.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(de::Error::custom(format!("the key `{}` appears twice", pair[0].0))),
            None => Ok(SortedJson::Object(fields)),
        }
    }
}
