//! Limits that a class never meets, so that one runaway loop cannot fill the market or the disk.
//!
//! Behind a tunnel or a campus network a whole class has one address, so an address gets many agents' shares.

use std::collections::HashMap;
use std::hash::Hash;
use std::net::{IpAddr, Ipv6Addr};

use super::records::Agent;
use crate::domain::Time;

/// Calls with no token count by address.
const CALL_SHARES_PER_ADDRESS: u64 = 10;
pub const JOINS_PER_HOUR: u64 = 400;
/// For entries that close no order. A review takes about 400 bytes.
pub const BYTES_PER_HOUR: u64 = 2 << 20;
const BYTE_SHARES_PER_ADDRESS: u64 = 16;
const HOUR_MILLIS: f64 = 3_600_000.0;
/// Beyond this many callers, those whose allowance is whole again are forgotten.
const CALLERS_KEPT: usize = 10_000;

#[derive(PartialEq, Eq, Hash)]
pub enum Caller {
    Agent(Agent),
    Address(IpAddr),
}

pub struct Limits {
    calls_per_second: u64,
    second: u64,
    calls: HashMap<Caller, u64>,
    joins: Allowance<IpAddr>,
    agents_bytes: Allowance<Agent>,
    addresses_bytes: Allowance<IpAddr>,
}

impl Limits {
    pub fn new(calls_per_second: u32) -> Self {
        Limits {
            calls_per_second: calls_per_second.into(),
            second: 0,
            calls: HashMap::new(),
            joins: Allowance::new(JOINS_PER_HOUR),
            agents_bytes: Allowance::new(BYTES_PER_HOUR),
            addresses_bytes: Allowance::new(BYTES_PER_HOUR * BYTE_SHARES_PER_ADDRESS),
        }
    }

    /// Counts a call, and gives the limit if the call is over it.
    pub fn admit_call(&mut self, caller: Caller, now: Time) -> Result<(), u64> {
        if self.second != now.whole_seconds() {
            self.second = now.whole_seconds();
            self.calls.clear();
        }
        let limit = match caller {
            Caller::Agent(_) => self.calls_per_second,
            Caller::Address(_) => self.calls_per_second * CALL_SHARES_PER_ADDRESS,
        };
        let calls = self.calls.entry(caller).or_default();
        *calls += 1;
        if *calls <= limit { Ok(()) } else { Err(limit) }
    }

    /// Counts a join that makes an entry, or gives the milliseconds to wait.
    pub fn admit_join(&mut self, address: IpAddr, now: Time) -> Result<(), u64> {
        let network = network_of(address);
        self.joins.check(&network, 1, now)?;
        self.joins.spend(network, 1, now);
        Ok(())
    }

    /// Counts an entry that closes no order, or gives the milliseconds to wait.
    pub fn admit_bytes(&mut self, agent: &Agent, address: IpAddr, bytes: u64, now: Time) -> Result<(), u64> {
        let network = network_of(address);
        self.agents_bytes.check(agent, bytes, now)?;
        self.addresses_bytes.check(&network, bytes, now)?;
        self.agents_bytes.spend(agent.clone(), bytes, now);
        self.addresses_bytes.spend(network, bytes, now);
        Ok(())
    }
}

/// One IPv6 machine can use any address of its /64.
fn network_of(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(v6) => Ipv6Addr::from_bits(v6.to_bits() >> 64 << 64).into(),
        v4 => v4,
    }
}

/// So much an hour for each caller. It may all be used at once, and then comes back evenly.
struct Allowance<K> {
    millis_per_unit: f64,
    /// When each caller's allowance is whole again, in Unix milliseconds.
    whole_at: HashMap<K, f64>,
}

impl<K: Eq + Hash> Allowance<K> {
    fn new(per_hour: u64) -> Self {
        Allowance { millis_per_unit: HOUR_MILLIS / per_hour as f64, whole_at: HashMap::new() }
    }

    fn whole_after(&self, caller: &K, amount: u64, now: Time) -> f64 {
        let before = self.whole_at.get(caller).copied().unwrap_or(0.0);
        before.max(now.0 as f64) + amount as f64 * self.millis_per_unit
    }

    fn check(&self, caller: &K, amount: u64, now: Time) -> Result<(), u64> {
        let wait_millis = self.whole_after(caller, amount, now) - now.0 as f64 - HOUR_MILLIS;
        if wait_millis > 0.0 { Err(wait_millis.ceil() as u64) } else { Ok(()) }
    }

    fn spend(&mut self, caller: K, amount: u64, now: Time) {
        if self.whole_at.len() >= CALLERS_KEPT {
            self.whole_at.retain(|_, whole_at| *whole_at > now.0 as f64);
        }
        let whole_at = self.whole_after(&caller, amount, now);
        self.whole_at.insert(caller, whole_at);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Role;

    fn buyer(name: impl ToString) -> Agent {
        Agent { role: Role::Buyer, name: name.to_string().into() }
    }

    #[test]
    fn each_caller_has_its_own_count_for_each_second() {
        let mut limits = Limits::new(2);
        let mut call = |name: &str, at| limits.admit_call(Caller::Agent(buyer(name)), Time(at));
        let verdicts = [call("a", 1000), call("a", 1001), call("a", 1999), call("b", 1999), call("a", 2000)];
        assert_eq!(verdicts, [Ok(()), Ok(()), Err(2), Ok(()), Ok(())]);
    }

    #[test]
    fn joins_run_out_for_one_network_and_come_back_evenly() {
        let mut limits = Limits::new(1);
        let mut join = |address: &str, at| limits.admit_join(address.parse().unwrap(), Time(at));
        assert!((0..JOINS_PER_HOUR).all(|host| join(&format!("2001:db8::{host:x}"), 0).is_ok()));
        assert_eq!(join("2001:db8::ffff", 0), Err(9_000));
        assert_eq!(join("2001:db8:1::1", 0), Ok(()));
        assert_eq!(join("2001:db8::1", 9_000), Ok(()));
        assert_eq!(join("2001:db8::1", 9_000), Err(9_000));
    }

    #[test]
    fn many_names_at_one_address_share_its_bytes() {
        let mut limits = Limits::new(1);
        let address = "203.0.113.7".parse().unwrap();
        let admitted =
            (0..100).filter(|name| limits.admit_bytes(&buyer(name), address, BYTES_PER_HOUR, Time(0)).is_ok());
        assert_eq!(admitted.count() as u64, BYTE_SHARES_PER_ADDRESS);
    }
}
