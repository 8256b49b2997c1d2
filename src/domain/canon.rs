//! The bytes that get hashed and signed: what Python's
//! `json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)` prints.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter, Serializer};
use sha2::{Digest, Sha256};

/// The canonical JSON of any value.
pub fn canon(value: &impl Serialize) -> Vec<u8> {
    let sorted = serde_json::to_value(value).expect("market values have string keys");
    let mut bytes = Vec::new();
    write_presorted(&sorted, &mut bytes);
    bytes
}

/// Appends the canonical JSON of a value that already gives its keys in sorted order.
pub fn write_presorted(value: &impl Serialize, bytes: &mut Vec<u8>) {
    value.serialize(&mut Serializer::with_formatter(bytes, PythonFloats)).expect("market values have string keys");
}

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    const_hex::encode(Sha256::digest(bytes))
}

struct PythonFloats;

impl Formatter for PythonFloats {
    /// `serde_json` picks the same digits as Python's `repr`, which Rust's own printing does not in a tie. Only the
    /// place of the decimal point differs.
    fn write_f64<W: ?Sized + Write>(&mut self, writer: &mut W, value: f64) -> io::Result<()> {
        if value == 0.0 || (1e-4..1e15).contains(&value.abs()) {
            return CompactFormatter.write_f64(writer, value);
        }
        let text = serde_json::Value::from(value.abs()).to_string();
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        let all_digits = mantissa.replace('.', "");
        let leading_zeros = all_digits.len() - all_digits.trim_start_matches('0').len();
        let whole_digits = mantissa.find('.').unwrap_or(mantissa.len());
        let exponent = exponent.parse::<i32>().unwrap_or(0) + whole_digits as i32 - leading_zeros as i32 - 1;
        let digits = all_digits.trim_matches('0');
        let sign = if value < 0.0 { "-" } else { "" };
        if exponent == 15 {
            let padded = format!("{digits:0<17}");
            return write!(writer, "{sign}{}.{}", &padded[..16], &padded[16..]);
        }
        let point = if digits.len() > 1 { "." } else { "" };
        write!(writer, "{sign}{}{point}{}e{exponent:+03}", &digits[..1], &digits[1..])
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_lectures_receipt_has_the_lectures_hash() {
        let receipt = json!({"shop": "Lamp Shop", "item": "lamp", "price": 120, "task": "128a5f1a"});
        assert_eq!(sha256_hex(canon(&receipt)), "295e9ea3360ba865cb95095b38480aa8789da674805c680b6d0aa2791bbf9fde");
    }

    #[test]
    fn floats_and_text_print_as_in_python() {
        let value = json!([1e-7, 0.0001, 1e16, 1.5e300, 1792494316.45, 1792494316.0, "단풍\n\u{1}\u{7f}"]);
        let expected = "[1e-07,0.0001,1e+16,1.5e+300,1792494316.45,1792494316.0,\"단풍\\n\\u0001\u{7f}\"]";
        assert_eq!(String::from_utf8(canon(&value)).unwrap(), expected);
        let edges = json!([1792494316000000.2, 1e15, -0.000015, -0.0]);
        assert_eq!(canon(&edges), b"[1792494316000000.2,1000000000000000.0,-1.5e-05,-0.0]");
    }
}
