use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::{Price, Signable, Signature, Text, canon, limits, text_of, whole_price, write_presorted};
use crate::lang::{Message, msg};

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
    /// The whole receipt as it was sent, if one of the four fields is missing or is not of its usual type. The class
    /// records such a receipt all the same. The fields above are then the nearest reading of it.
    pub irregular: Option<Box<Map<String, Value>>>,
}

const TEXT_FIELDS: [&str; 3] = ["shop", "item", "task"];

/// The signed part of a receipt. The buyer's signature also covers the order. Fields are in canon order.
#[derive(Hash, Serialize)]
pub struct Terms<'a> {
    item: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<Option<&'a str>>,
    price: Price,
    shop: &'a str,
    task: &'a str,
    #[serde(skip)]
    irregular: Option<&'a Map<String, Value>>,
}

impl Signable for Terms<'_> {
    fn signed_bytes(&self) -> Vec<u8> {
        let Some(sent) = self.irregular else {
            let mut bytes = Vec::with_capacity(128);
            write_presorted(self, &mut bytes);
            return bytes;
        };
        let mut terms = json!(self);
        for key in TEXT_FIELDS.into_iter().chain(["price"]) {
            terms[key] = sent.get(key).cloned().unwrap_or_default();
        }
        canon(&terms)
    }
}

impl Receipt {
    /// One that nobody has signed yet.
    pub fn new(shop: Text, item: Text, price: Price, task: Text) -> Self {
        Receipt { shop, item, price, task, ..Receipt::default() }
    }

    /// What `sig_seller` signs.
    pub fn seller_terms(&self) -> Terms<'_> {
        let irregular = self.irregular.as_deref();
        Terms { item: &self.item, order: None, price: self.price, shop: &self.shop, task: &self.task, irregular }
    }

    /// What `sig_buyer` signs.
    pub fn buyer_terms<'a>(&'a self, order: Option<&'a str>) -> Terms<'a> {
        Terms { order: Some(order), ..self.seller_terms() }
    }

    /// Whether `price` is the price that was sent, and not only the nearest that we can hold.
    pub fn has_exact_price(&self) -> bool {
        self.irregular.as_ref().is_none_or(|sent| sent.get("price").and_then(whole_price).is_some())
    }

    /// The `receipt` of a result that is being handed in. Null and `{}` are none.
    pub fn of_result(sent: Value) -> Result<Option<Self>, Message> {
        match sent {
            Value::Null => Ok(None),
            Value::Object(fields) if fields.is_empty() => Ok(None),
            Value::Object(fields) => Receipt::handed_in(fields).map(Some),
            _ => Err(msg!("a receipt is a JSON object or null", "영수증은 JSON 객체이거나 null이어야 합니다")),
        }
    }

    /// Reads a receipt that is being handed in. It refuses only what the class's market refuses.
    pub fn handed_in(fields: Map<String, Value>) -> Result<Self, Message> {
        let most = limits::RECEIPT_FIELD_CHARS;
        for key in TEXT_FIELDS {
            if fields.get(key).is_some_and(|value| text_of(value).chars().count() > most) {
                return Err(msg!(
                    "a receipt's `{key}` has at most {most} characters",
                    "영수증의 `{key}` 값은 {most}자까지입니다"
                ));
            }
        }
        if !fields.get("price").and_then(Value::as_f64).is_some_and(|price| price.fract() == 0.0) {
            return Err(msg!("a receipt needs `price` as a whole number", "영수증의 `price`는 정수여야 합니다"));
        }
        let receipt = Receipt::stored(fields);
        if canon(&receipt).len() > limits::RECEIPT_BYTES {
            let most = limits::RECEIPT_BYTES;
            return Err(msg!("a receipt has at most {most} bytes in all", "영수증은 모두 합쳐 {most}바이트까지입니다"));
        }
        Ok(receipt)
    }

    fn stored(mut fields: Map<String, Value>) -> Self {
        let price = fields.get("price").and_then(whole_price);
        if let Some(price) = price {
            // A2A carries 120 as 120.0.
            fields["price"] = price.into();
        }
        let is_regular =
            price.is_some() && TEXT_FIELDS.iter().all(|key| fields.get(*key).is_some_and(Value::is_string));
        let irregular = (!is_regular).then(|| Box::new(fields.clone()));
        let [shop, item, task] = TEXT_FIELDS.map(|key| text_of(&fields.remove(key).unwrap_or_default()));
        let nearest = fields.remove("price").as_ref().and_then(Value::as_f64).unwrap_or(0.0);
        let price = (nearest.ceil() as Price).min(limits::PRICE + 1);
        let sig_seller = fields.remove("sig_seller").map(Signature::from);
        Receipt { shop, item, price, task, sig_seller, extra: fields, irregular }
    }
}

impl TryFrom<Map<String, Value>> for Receipt {
    type Error = &'static str;

    /// Reads a receipt that a ledger holds, whatever is in it.
    fn try_from(fields: Map<String, Value>) -> Result<Self, Self::Error> {
        if fields.is_empty() { Err("`{}` is no receipt") } else { Ok(Receipt::stored(fields)) }
    }
}

impl Serialize for Receipt {
    /// Gives the keys in sorted order, the shop's extra ones among them.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(sent) = &self.irregular {
            return sent.serialize(serializer);
        }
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
    use super::*;

    fn handed_in(fields: Value) -> Result<Receipt, Message> {
        Receipt::handed_in(serde_json::from_value(fields).unwrap())
    }

    fn priced(price: Value) -> Result<Receipt, Message> {
        handed_in(json!({"shop": "s", "item": "lamp", "task": "t", "price": price, "a": 1, "q": 1e-7, "z": []}))
    }

    #[test]
    fn whole_floats_become_integers_and_what_is_not_whole_is_refused() {
        assert_eq!(priced(json!(120.0)).unwrap().price, 120);
        for bad in [json!(120.5), json!("120"), json!(true), json!(null)] {
            assert!(priced(bad).unwrap_err().to_string().contains("`price`"));
        }
    }

    #[test]
    fn an_irregular_receipt_is_kept_and_signed_as_it_was_sent() {
        let receipt = handed_in(json!({"shop": 7, "item": "lamp", "price": 100.0})).unwrap();
        assert_eq!(canon(&receipt), br#"{"item":"lamp","price":100,"shop":7}"#);
        assert_eq!(receipt.seller_terms().signed_bytes(), br#"{"item":"lamp","price":100,"shop":7,"task":null}"#);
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
