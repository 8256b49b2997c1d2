//! Whether a seller's receipt will verify, and if not, which slip was made.

use serde_json::{Value, json};

use super::{Failure, Judged, require};
use crate::a2a::Task;
use crate::domain::{PublicKey, Receipt, Signable, Signature};
use crate::lang::{Phrase, msg};

const FIX_FIELDS: Phrase = Phrase(
    r#"put {"shop", "item", "price", "task", "sig_seller"} in the data part of an artifact named "receipt""#,
    r#"이름이 "receipt"인 artifact의 data 부분에 {"shop", "item", "price", "task", "sig_seller"}를 넣으세요"#,
);
const CANON: &str = r#"json.dumps(fields, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()"#;

pub fn missing() -> Failure {
    Failure::new(
        Phrase(
            "the completed task has no receipt with a number for its price",
            "완료된 task에 가격이 숫자로 적힌 영수증이 없습니다",
        ),
        FIX_FIELDS,
    )
}

pub fn judge(task: &Task, key: &PublicKey) -> Judged {
    let fields = task.raw_receipt().ok_or_else(missing)?.clone();
    // The market records a receipt that lacks one of these, but never counts it.
    for key in ["shop", "item", "task"] {
        let what = msg!("a receipt needs `{key}` as a text", "영수증에 `{key}` 값이 글로 들어 있어야 합니다");
        require(fields.get(key).is_some_and(Value::is_string), what, FIX_FIELDS)?;
    }
    let receipt = Receipt::handed_in(fields).map_err(|why| Failure::new(why, FIX_FIELDS))?;
    require(
        receipt.task == task.id,
        Phrase("the receipt's `task` is not the A2A task's id", "영수증의 `task`가 A2A task의 id와 다릅니다"),
        Phrase("copy the task's `id` into it", "task의 `id`를 그대로 넣으세요"),
    )?;
    match &receipt.sig_seller {
        None => Err(Failure::new(
            Phrase("the receipt has no `sig_seller`", "영수증에 `sig_seller`가 없습니다"),
            msg!("sign {CANON} with shop_key.pem", "shop_key.pem으로 다음을 서명하세요: {CANON}"),
        )),
        Some(Signature::Malformed(_)) => Err(Failure::new(
            Phrase(
                "`sig_seller` is not 64 bytes in padded standard base64",
                "`sig_seller`가 패딩 있는 표준 base64로 쓴 64바이트가 아닙니다",
            ),
            Phrase(
                "write it as base64.b64encode(signature).decode(): not hex, and not URL-safe",
                "hex나 URL-safe가 아닌 base64.b64encode(signature).decode()로 쓰세요",
            ),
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
        let what = msg!(
            "the shop signed `{as_float}` where `{price}` was due",
            "가게가 `{price}` 대신 `{as_float}`에 서명했습니다"
        );
        return Failure::new(
            what,
            Phrase(
                "A2A carries numbers as floats, so sign int(price)",
                "A2A는 숫자를 실수로 나르므로 int(price)에 서명하세요",
            ),
        );
    }
    let whole = || fields(json!(price));
    let slips = [
        (dumps(whole(), true, " "), Phrase("with spaces in its JSON", "JSON에 공백이 든 채로")),
        (dumps(whole(), false, ""), Phrase("with its keys unsorted", "키를 정렬하지 않고")),
        (
            dumps(whole(), false, " "),
            Phrase("with its keys unsorted and spaces in its JSON", "키를 정렬하지 않고 JSON에 공백이 든 채로"),
        ),
        (
            ascii_only(&due),
            Phrase("with \\u escapes for the letters that are not ASCII", "ASCII가 아닌 글자를 \\u로 바꾼 채로"),
        ),
    ];
    match slips.iter().find(|(text, _)| was_signed(text)) {
        Some((_, slip)) => Failure::new(
            msg!("the shop signed the receipt {slip}", "가게가 {slip} 영수증에 서명했습니다"),
            msg!("sign {CANON}", "다음을 서명하세요: {CANON}"),
        ),
        None => Failure::new(
            Phrase(
                "`sig_seller` does not verify with the key in shop_key.pem",
                "`sig_seller`가 shop_key.pem의 키로 검증되지 않습니다",
            ),
            msg!(
                "read the key from shop_key.pem, and sign only shop, item, price and task, as {CANON}",
                "shop_key.pem에서 키를 읽고 shop, item, price, task만 이렇게 서명하세요: {CANON}"
            ),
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
