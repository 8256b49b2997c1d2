//! Keys and signatures: Ed25519, or a cheap keyed tag that stands in for it in batches.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use anyhow::{Context, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use ed25519_dalek::pkcs8::{DecodePrivateKey, EncodePrivateKey, KeypairBytes, spki::der::pem::LineEnding};
use ed25519_dalek::{Signer, SigningKey, VerifyingKey};
use foldhash::quality::FixedState;
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::Value;

use super::random::hex_digits;
use super::{Text, canon, sha256_hex};
use crate::lang::msg;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scheme {
    Ed25519,
    /// A keyed hash. It fails on a wrong key or an altered message as a signature does, and proves nothing.
    Tag,
}

impl Scheme {
    /// Hex SHA-256, or what stands in for it beside the tag.
    pub fn digest(self, document: &impl Signable) -> Text {
        match self {
            Scheme::Ed25519 => sha256_hex(document.signed_bytes()).into(),
            Scheme::Tag => hex_digits(tag(0, document)),
        }
    }
}

/// Something that can be signed. The tag hashes its fields, and so spares a batch the JSON.
pub trait Signable: Hash {
    fn signed_bytes(&self) -> Vec<u8>;
}

impl Signable for Value {
    fn signed_bytes(&self) -> Vec<u8> {
        canon(self)
    }
}

impl Signable for str {
    fn signed_bytes(&self) -> Vec<u8> {
        self.as_bytes().to_vec()
    }
}

/// A document behind a line that says what it is, so that a signature on one kind cannot pass for another's.
#[derive(Hash)]
pub struct Labelled<'a, T>(pub &'static str, pub &'a T);

impl<T: Hash + Serialize> Signable for Labelled<'_, T> {
    fn signed_bytes(&self) -> Vec<u8> {
        [format!("trustmarket:{}:v1\n", self.0).into_bytes(), canon(self.1)].concat()
    }
}

#[derive(Clone)]
pub enum SecretKey {
    Ed25519(Arc<SigningKey>),
    Tag(u64),
}

impl SecretKey {
    pub fn from_seed(scheme: Scheme, seed: [u8; 32]) -> Self {
        match scheme {
            Scheme::Ed25519 => SecretKey::Ed25519(Arc::new(SigningKey::from_bytes(&seed))),
            Scheme::Tag => SecretKey::Tag(FixedState::default().hash_one(seed)),
        }
    }

    pub fn from_pem(pem: &str) -> anyhow::Result<Self> {
        let key = SigningKey::from_pkcs8_pem(pem.trim()).with_context(|| {
            msg!(
                "not an unencrypted Ed25519 key in PKCS#8 PEM",
                "암호화하지 않은 PKCS#8 PEM 형식의 Ed25519 키가 아닙니다"
            )
        })?;
        Ok(SecretKey::Ed25519(Arc::new(key)))
    }

    /// PKCS#8 v1, without the public key: older versions of Python's `cryptography` refuse v2.
    pub fn to_pem(&self) -> anyhow::Result<String> {
        let SecretKey::Ed25519(key) = self else { bail!("a tag key has no file format") };
        Ok(KeypairBytes { secret_key: key.to_bytes(), public_key: None }.to_pkcs8_pem(LineEnding::LF)?.to_string())
    }

    pub fn public(&self) -> PublicKey {
        match self {
            SecretKey::Ed25519(key) => PublicKey::Ed25519(Arc::new(key.verifying_key())),
            SecretKey::Tag(key) => PublicKey::Tag(*key),
        }
    }

    pub fn sign(&self, message: &(impl Signable + ?Sized)) -> Signature {
        match self {
            SecretKey::Ed25519(key) => Signature::Ed25519(Box::new(key.sign(&message.signed_bytes()).to_bytes())),
            SecretKey::Tag(key) => Signature::Tag(tag(*key, message)),
        }
    }
}

/// A signature that this process has just made, with all that it takes to verify it.
///
/// Many verify together about three times as fast as one by one. A crafted signature can pass in a batch and fail
/// alone, so nothing from outside can become one of these.
pub struct OwnSignature {
    key: VerifyingKey,
    message: Vec<u8>,
    signature: ed25519_dalek::Signature,
}

impl OwnSignature {
    /// Signs as [`SecretKey::sign`] does. A tag is not worth a batch, and gives none.
    pub fn make(key: &SecretKey, message: &impl Signable) -> (Signature, Option<OwnSignature>) {
        let SecretKey::Ed25519(key) = key else { return (key.sign(message), None) };
        let message = message.signed_bytes();
        let signature = key.sign(&message);
        let own = OwnSignature { key: key.verifying_key(), message, signature };
        (Signature::Ed25519(Box::new(signature.to_bytes())), Some(own))
    }

    /// The message of the first that does not verify, if any.
    pub fn first_failure(batch: &[OwnSignature]) -> Option<&[u8]> {
        let messages: Vec<&[u8]> = batch.iter().map(|own| &own.message[..]).collect();
        let signatures: Vec<_> = batch.iter().map(|own| own.signature).collect();
        let keys: Vec<_> = batch.iter().map(|own| own.key).collect();
        if ed25519_dalek::verify_batch(&messages, &signatures, &keys).is_ok() {
            return None;
        }
        let failed = batch.iter().find(|own| own.key.verify_strict(&own.message, &own.signature).is_err());
        failed.map(|own| &own.message[..])
    }

    pub fn is_by(&self, key: &PublicKey) -> bool {
        matches!(key, PublicKey::Ed25519(key) if **key == self.key)
    }
}

fn tag(key: u64, message: &(impl Signable + ?Sized)) -> u64 {
    FixedState::with_seed(key).hash_one(message)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PublicKey {
    Ed25519(Arc<VerifyingKey>),
    Tag(u64),
    /// Some other kind of key, as real ledgers have after Round 2. It verifies nothing.
    Foreign(Text),
}

impl PublicKey {
    /// Reads padded standard base64 of the raw 32 bytes.
    pub fn from_text(text: &str) -> Self {
        let key = decode(text).and_then(|bytes| VerifyingKey::from_bytes(&bytes).ok());
        key.map_or_else(|| PublicKey::Foreign(text.into()), |key| PublicKey::Ed25519(Arc::new(key)))
    }

    pub fn scheme(&self) -> Scheme {
        if matches!(self, PublicKey::Tag(_)) { Scheme::Tag } else { Scheme::Ed25519 }
    }

    /// `agent_` and the first 16 hex digits of SHA-256 of the key in hex.
    pub fn agent_id(&self) -> Text {
        let digits = match self {
            PublicKey::Ed25519(key) => sha256_hex(const_hex::encode(key.as_bytes()))[..16].into(),
            PublicKey::Foreign(text) => sha256_hex(text.as_bytes())[..16].into(),
            PublicKey::Tag(key) => hex_digits(*key),
        };
        smol_str::format_smolstr!("agent_{digits}")
    }

    pub fn verifies(&self, message: &(impl Signable + ?Sized), signature: &Signature) -> bool {
        match (self, signature) {
            (PublicKey::Ed25519(key), Signature::Ed25519(bytes)) => {
                key.verify_strict(&message.signed_bytes(), &ed25519_dalek::Signature::from_bytes(bytes)).is_ok()
            }
            (PublicKey::Tag(key), Signature::Tag(given)) => tag(*key, message) == *given,
            _ => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Signature {
    Ed25519(Box<[u8; 64]>),
    Tag(u64),
    /// Whatever was sent in a signature's place. It is recorded as it came, and fails its check.
    Malformed(Box<Value>),
}

impl Signature {
    pub fn scheme(&self) -> Scheme {
        if matches!(self, Signature::Tag(_)) { Scheme::Tag } else { Scheme::Ed25519 }
    }
}

impl From<Value> for Signature {
    fn from(value: Value) -> Self {
        match value.as_str().and_then(decode) {
            Some(bytes) => Signature::Ed25519(Box::new(bytes)),
            None => Signature::Malformed(Box::new(value)),
        }
    }
}

fn decode<const N: usize>(base64: &str) -> Option<[u8; N]> {
    BASE64_STANDARD.decode(base64).ok()?.try_into().ok()
}

const TAGS_STAY_IN_MEMORY: &str = "the cheap tag is never written out";

impl Serialize for PublicKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            PublicKey::Ed25519(key) => serializer.serialize_str(&BASE64_STANDARD.encode(key.as_bytes())),
            PublicKey::Foreign(text) => serializer.serialize_str(text),
            PublicKey::Tag(_) => Err(ser::Error::custom(TAGS_STAY_IN_MEMORY)),
        }
    }
}

impl<'de> Deserialize<'de> for PublicKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(PublicKey::from_text(&Text::deserialize(deserializer)?))
    }
}

impl Serialize for Signature {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Signature::Ed25519(bytes) => serializer.serialize_str(&BASE64_STANDARD.encode(**bytes)),
            Signature::Malformed(value) => value.serialize(serializer),
            Signature::Tag(_) => Err(ser::Error::custom(TAGS_STAY_IN_MEMORY)),
        }
    }
}

impl<'de> Deserialize<'de> for Signature {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Signature::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_schemes_pass_and_fail_alike() {
        for scheme in [Scheme::Ed25519, Scheme::Tag] {
            let key = SecretKey::from_seed(scheme, [1; 32]);
            let stranger = SecretKey::from_seed(scheme, [2; 32]);
            assert!(key.public().verifies("lamp at 120", &key.sign("lamp at 120")));
            assert!(!key.public().verifies("lamp at 200", &key.sign("lamp at 120")));
            assert!(!key.public().verifies("lamp at 120", &stranger.sign("lamp at 120")));
            assert!(!key.public().verifies("lamp at 120", &Value::from("junk").into()));
        }
    }

    #[test]
    fn a_batch_names_the_signature_that_fails() {
        let key = SecretKey::from_seed(Scheme::Ed25519, [1; 32]);
        let mut batch: Vec<_> = (0..40).filter_map(|price| OwnSignature::make(&key, &Value::from(price)).1).collect();
        assert_eq!(OwnSignature::first_failure(&batch), None);
        batch[17].message = b"altered".to_vec();
        assert_eq!(OwnSignature::first_failure(&batch), Some(&b"altered"[..]));
    }

    #[test]
    fn tags_cannot_be_written() {
        let key = SecretKey::from_seed(Scheme::Tag, [1; 32]);
        assert!(serde_json::to_string(&key.public()).is_err());
        assert!(serde_json::to_string(&key.sign("lamp")).is_err());
    }

    #[test]
    fn a_key_survives_its_pem_file() {
        let key = SecretKey::from_seed(Scheme::Ed25519, [3; 32]);
        let with_crlf = key.to_pem().unwrap().replace('\n', "\r\n");
        assert_eq!(SecretKey::from_pem(&with_crlf).unwrap().public(), key.public());
    }
}
