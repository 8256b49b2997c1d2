use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Unix time in milliseconds. The ledger writes it as seconds with at most three decimals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub u64);

impl Time {
    pub const fn from_seconds(seconds: u64) -> Self {
        Time(seconds * 1000)
    }

    pub fn whole_seconds(self) -> u64 {
        self.0 / 1000
    }

    pub fn seconds(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    pub fn plus_millis(self, millis: u64) -> Self {
        Time(self.0 + millis)
    }

    pub fn millis_since(self, earlier: Time) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.seconds())
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match f64::deserialize(deserializer)? {
            seconds @ 0.0..1e12 => Ok(Time((seconds * 1000.0).round() as u64)),
            other => Err(de::Error::custom(format!("{other} is not a time in Unix seconds"))),
        }
    }
}
