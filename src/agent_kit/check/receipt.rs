//! Whether a seller's receipt will verify, and if not, which slip was made.

use serde_json::{Value, json};

use super::{Failure, Verdict, require};
use crate::a2a::Task;
use crate::domain::{PublicKey, Receipt, Signable, Signature};

const FIX_FIELDS: &str =
    r#"put {"shop", "item", "price", "task", "sig_seller"} in the data part of an artifact named "receipt""#;
const CANON: &str = r#"json.dumps(fields, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()"#;

pub fn missing() -> Failure {
    Failure::new("the completed task has no receipt with a number for its price", FIX_FIELDS)
}

pub fn judge(task: &Task, key: &PublicKey) -> Verdict {
    let fields = task.raw_receipt().ok_or_else(missing)?.clone();
    let receipt = Receipt::try_from(fields).map_err(|why| Failure::new(why, FIX_FIELDS))?;
    require(receipt.task == task.id, "the receipt's `task` is not the A2A task's id", "copy the task's `id` into it")?;
    match &receipt.sig_seller {
        None => Err(Failure::new("the receipt has no `sig_seller`", format!("sign {CANON} with shop_key.pem"))),
        Some(Signature::Malformed(_)) => Err(Failure::new(
            "`sig_seller` is not 64 bytes in padded standard base64",
            "write it as base64.b64encode(signature).decode(): not hex, and not URL-safe",
        )),
        Some(signature) if key.verifies(&receipt.seller_terms(), signature) => Ok(()),
        Some(signature) => Err(diagnose(&receipt, |text| key.verifies(text, signature))),
    }
}

/// Tries the signature on what students sign by mistake.
fn diagnose(receipt: &Receipt, was_signed: impl Fn(&str) -> bool) -> Failure {
    let Receipt { shop, item, price, task, .. } = receipt;
    let due = String::from_utf8_lossy(&receipt.seller_terms().signed_bytes()).into_owned();
    let fields = |price: Value| [("shop", json!(shop)), ("item", json!(item)), ("price", price), ("task", json!(task))];
    let as_float = json!(f64::from(*price));
    if was_signed(&dumps(fields(as_float.clone()), true, "")) {
        let what = format!("the shop signed `{as_float}` where `{price}` was due");
        return Failure::new(what, "A2A carries numbers as floats, so sign int(price)");
    }
    let whole = || fields(json!(price));
    let slips = [
        (dumps(whole(), true, " "), "with spaces in its JSON"),
        (dumps(whole(), false, ""), "with its keys unsorted"),
        (dumps(whole(), false, " "), "with its keys unsorted and spaces in its JSON"),
        (ascii_only(&due), "with \\u escapes for the letters that are not ASCII"),
    ];
    match slips.iter().find(|(text, _)| was_signed(text)) {
        Some((_, slip)) => Failure::new(format!("the shop signed the receipt {slip}"), format!("sign {CANON}")),
        None => Failure::new(
            "`sig_seller` does not verify with the key in shop_key.pem",
            format!("read the key from shop_key.pem, and sign only shop, item, price and task, as {CANON}"),
        ),
    }
}

/// As Python's `json.dumps`, with `gap` after each comma and colon.
fn dumps(mut fields: [(&str, Value); 4], sort_keys: bool, gap: &str) -> String {
    if sort_keys {
        fields.sort_by_key(|(key, _)| *key);
    }
    format!("{{{}}}", fields.map(|(key, value)| format!("\"{key}\":{gap}{value}")).join(&format!(",{gap}")))
}

fn ascii_only(text: &str) -> String {
    let escape = |unit: u16| if unit < 0x80 { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") };
    text.encode_utf16().map(escape).collect()
}
