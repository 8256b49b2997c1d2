//! The canonical form of JSON text, for hashing an entry exactly as it was stored.
//!
//! Unlike `serde_json::Value`, this keeps whole numbers of any size, as Python does. It also refuses a repeated key:
//! two readers could take different values from one, under the same hash.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Error as _, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Error, Result};

use crate::domain::{limits, write_presorted};

/// Appends the canonical JSON of an object, without one of its keys.
pub fn write_without(object: &str, left_out: &str, bytes: &mut Vec<u8>) -> Result<()> {
    let Fields(mut fields) = serde_json::from_str(object)?;
    fields.retain(|(key, _)| key.0 != left_out);
    write_fields(&fields, limits::JSON_DEPTH, bytes)
}

fn write_value(json: &str, depth_left: usize, bytes: &mut Vec<u8>) -> Result<()> {
    let too_deep = || Error::custom(format!("it nests deeper than {} levels", limits::JSON_DEPTH));
    let depth_left = depth_left.checked_sub(1).ok_or_else(too_deep)?;
    match json.as_bytes()[0] {
        b'{' => write_fields(&serde_json::from_str::<Fields>(json)?.0, depth_left, bytes)?,
        b'[' => {
            bytes.push(b'[');
            for (index, item) in serde_json::from_str::<Vec<&RawValue>>(json)?.into_iter().enumerate() {
                if index > 0 {
                    bytes.push(b',');
                }
                write_value(item.get(), depth_left, bytes)?;
            }
            bytes.push(b']');
        }
        b'"' if json.contains('\\') => write_presorted(&serde_json::from_str::<String>(json)?, bytes),
        b'-' | b'0'..=b'9' if json.contains(['.', 'e', 'E']) => {
            write_presorted(&serde_json::from_str::<f64>(json)?, bytes);
        }
        _ => bytes.extend(json.as_bytes()),
    }
    Ok(())
}

fn write_fields(fields: &[(Key, &RawValue)], depth_left: usize, bytes: &mut Vec<u8>) -> Result<()> {
    bytes.push(b'{');
    for (index, (key, value)) in fields.iter().enumerate() {
        if index > 0 {
            bytes.push(b',');
        }
        write_presorted(&key.0, bytes);
        bytes.push(b':');
        write_value(value.get(), depth_left, bytes)?;
    }
    bytes.push(b'}');
    Ok(())
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's fields, sorted by key.
struct Fields<'a>(Vec<(Key<'a>, &'a RawValue)>);

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Fields(Vec::with_capacity(12)))
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> std::result::Result<Self, A::Error> {
        while let Some(field) = entries.next_entry()? {
            self.0.push(field);
        }
        self.0.sort_by(|(one, _), (other, _)| one.0.cmp(&other.0));
        match self.0.windows(2).find(|pair| pair[0].0.0 == pair[1].0.0) {
            Some([(key, _), ..]) => Err(A::Error::custom(format!("the key `{}` appears twice", key.0))),
            _ => Ok(self),
        }
    }
}
