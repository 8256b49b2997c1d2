use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

use super::{Price, Signable, Signature, Text, limits, write_presorted};

/// What a shop says that it sold.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub struct Receipt {
    pub shop: Text,
    pub item: Text,
    pub price: Price,
    pub task: Text,
    pub sig_seller: Option<Signature>,
    /// Keys that the shop added. They are kept, and nobody signs them.
    pub extra: Map<String, Value>,
}

/// The signed part of a receipt. The buyer's signature also covers the order. Fields are in canon order.
#[derive(Hash, Serialize)]
pub struct Terms<'a> {
    item: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<Option<&'a str>>,
    price: Price,
    shop: &'a str,
    task: &'a str,
}

impl Signable for Terms<'_> {
    fn signed_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(128);
        write_presorted(self, &mut bytes);
        bytes
    }
}

impl Receipt {
    /// What `sig_seller` signs.
    pub fn seller_terms(&self) -> Terms<'_> {
        Terms { item: &self.item, order: None, price: self.price, shop: &self.shop, task: &self.task }
    }

    /// What `sig_buyer` signs.
    pub fn buyer_terms<'a>(&'a self, order: Option<&'a str>) -> Terms<'a> {
        Terms { order: Some(order), ..self.seller_terms() }
    }
}

impl TryFrom<Map<String, Value>> for Receipt {
    type Error = String;

    fn try_from(mut fields: Map<String, Value>) -> Result<Self, String> {
        let mut text = |key: &str| match fields.remove(key) {
            Some(Value::String(text)) if text.chars().count() <= limits::RECEIPT_FIELD_CHARS => Ok(Text::from(text)),
            _ => Err(format!(
                "a receipt needs `{key}` as a string of at most {} characters",
                limits::RECEIPT_FIELD_CHARS
            )),
        };
        let (shop, item, task) = (text("shop")?, text("item")?, text("task")?);
        // A2A carries 120 as 120.0.
        let price = (fields.remove("price").as_ref().and_then(Value::as_f64))
            .filter(|price| price.fract() == 0.0 && (0.0..=f64::from(limits::PRICE)).contains(price))
            .ok_or_else(|| format!("a receipt needs `price` as a whole number from 0 to {}", limits::PRICE))?;
        let sig_seller = fields.remove("sig_seller").map(Signature::from);
        Ok(Receipt { shop, item, price: price as Price, task, sig_seller, extra: fields })
    }
}

impl Serialize for Receipt {
    /// Gives the keys in sorted order, the shop's extra ones among them.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        let mut extra = self.extra.iter().peekable();
        for key in ["item", "price", "shop", "sig_seller", "task"] {
            while let Some((name, value)) = extra.next_if(|(name, _)| name.as_str() < key) {
                map.serialize_entry(name, value)?;
            }
            match key {
                "item" => map.serialize_entry(key, &self.item)?,
                "price" => map.serialize_entry(key, &self.price)?,
                "shop" => map.serialize_entry(key, &self.shop)?,
                "task" => map.serialize_entry(key, &self.task)?,
                _ => self.sig_seller.iter().try_for_each(|signature| map.serialize_entry(key, signature))?,
            }
        }
        extra.try_for_each(|(name, value)| map.serialize_entry(name, value))?;
        map.end()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::domain::canon;

    fn priced(price: Value) -> Result<Receipt, serde_json::Error> {
        serde_json::from_value(
            json!({"shop": "s", "item": "lamp", "task": "t", "price": price, "a": 1, "q": 1e-7, "z": []}),
        )
    }

    #[test]
    fn whole_floats_become_integers_and_the_rest_is_refused() {
        assert_eq!(priced(json!(120.0)).unwrap().price, 120);
        for bad in [json!(120.5), json!("120"), json!(-1), json!(1_000_000_001), json!(true), json!(null)] {
            assert!(priced(bad).unwrap_err().to_string().contains("`price`"));
        }
    }

    #[test]
    fn extra_keys_are_kept_in_canon_order() {
        let receipt = priced(json!(120)).unwrap();
        let mut bytes = Vec::new();
        write_presorted(&receipt, &mut bytes);
        assert_eq!(bytes, canon(&receipt));
        assert_eq!(bytes, br#"{"a":1,"item":"lamp","price":120,"q":1e-07,"shop":"s","task":"t","z":[]}"#);
    }
}
