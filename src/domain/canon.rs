//! The bytes that get hashed and signed: what Python's
//! `json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)` prints.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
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
    /// Rust's `Debug` picks the same digits and switches to an exponent at the same sizes as Python's `repr`.
    fn write_f64<W: ?Sized + Write>(&mut self, writer: &mut W, value: f64) -> io::Result<()> {
        let text = smol_str::format_smolstr!("{value:?}");
        match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
            Some((digits, exponent)) => write!(writer, "{digits}e{exponent:+03}"),
            None => writer.write_all(text.as_bytes()),
        }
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
    }
}
