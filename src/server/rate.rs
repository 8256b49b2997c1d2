//! The limit on calls, so that one runaway loop cannot fill the disk or crowd out the class.

use std::collections::HashMap;
use std::net::IpAddr;

use super::books::Agent;
use crate::domain::Time;

/// Calls with no token count by address. Behind a tunnel a whole class has one address, so it gets this many shares.
const SHARES_PER_ADDRESS: u64 = 10;

#[derive(PartialEq, Eq, Hash)]
pub enum Caller {
    Agent(Agent),
    Address(IpAddr),
}

pub struct Rate {
    per_second: u64,
    second: u64,
    calls: HashMap<Caller, u64>,
}

impl Rate {
    pub fn new(per_second: u32) -> Self {
        Rate { per_second: per_second.into(), second: 0, calls: HashMap::new() }
    }

    /// Counts a call, and gives the limit if the call is over it.
    pub fn admit(&mut self, caller: Caller, now: Time) -> Result<(), u64> {
        if std::mem::replace(&mut self.second, now.whole_seconds()) != self.second {
            self.calls.clear();
        }
        let limit = self.per_second * if matches!(caller, Caller::Address(_)) { SHARES_PER_ADDRESS } else { 1 };
        let calls = self.calls.entry(caller).or_default();
        *calls += 1;
        if *calls <= limit { Ok(()) } else { Err(limit) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Role;

    #[test]
    fn each_caller_has_its_own_count_for_each_second() {
        let mut rate = Rate::new(2);
        let mut call =
            |name: &str, at| rate.admit(Caller::Agent(Agent { role: Role::Buyer, name: name.into() }), Time(at));
        let verdicts = [call("a", 1000), call("a", 1001), call("a", 1999), call("b", 1999), call("a", 2000)];
        assert_eq!(verdicts, [Ok(()), Ok(()), Err(2), Ok(()), Ok(())]);
    }
}
