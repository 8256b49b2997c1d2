//! Which addresses the server will call. A shop's URL comes from a stranger, who must not be able to aim the
//! server at the instructor's own machine or network.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::http::HeaderMap;
use futures_util::future::BoxFuture;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

/// Finds a host name's addresses.
type Resolver = Arc<dyn Fn(String) -> BoxFuture<'static, io::Result<Vec<IpAddr>>> + Send + Sync>;

#[derive(Clone)]
pub struct AddressRules {
    allows_private: bool,
    /// Otherwise no caller counts as one on this machine.
    allows_loopback: bool,
    resolver: Resolver,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Zone {
    Public,
    Private,
    Loopback,
    /// Cloud machines hand out their credentials here.
    LinkLocal,
    /// No single host has it.
    Unusable,
}

fn zone(address: IpAddr) -> Zone {
    match address.to_canonical() {
        address if address.is_loopback() => Zone::Loopback,
        IpAddr::V4(v4) => match v4.octets() {
            [169, 254, ..] | [100, 100, 100, 200] => Zone::LinkLocal,
            [0 | 224.., ..] => Zone::Unusable,
            [10, ..] | [172, 16..32, ..] | [192, 168, ..] => Zone::Private,
            [100, 64..128, ..] | [192, 0, 0, _] | [198, 18..20, ..] => Zone::Private,
            _ => Zone::Public,
        },
        IpAddr::V6(v6) => match v6.segments() {
            [0xfe80..0xfec0, ..] | [0xfd00, 0xec2, ..] => Zone::LinkLocal,
            // NAT64 and 6to4 carry an IPv4 address inside.
            [0x64, 0xff9b, .., high, low] | [0x2002, high, low, ..] => {
                zone(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            [0x2000..0x4000, ..] => Zone::Public,
            [0xfc00..0xff00, ..] => Zone::Private,
            _ => Zone::Unusable,
        },
    }
}

/// Whether the host says in so many words that it is this machine. No DNS answer can change that later.
fn spells_loopback(host: &Host<impl AsRef<str>>) -> bool {
    match host {
        Host::Domain(name) => name.as_ref() == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.to_canonical().is_loopback(),
    }
}

/// Whether a request comes from a program on this machine. A tunnel also connects from loopback, but it names the
/// public host or says whom it forwards for, and a web page says where it came from.
pub fn is_direct_local(peer: IpAddr, headers: &HeaderMap) -> bool {
    let is_relayed = |name: &str| {
        ["forwarded", "x-forwarded-", "x-original-", "cf-", "via", "origin"].iter().any(|mark| name.starts_with(mark))
            || name.ends_with("-ip")
    };
    let host = headers.get("host").and_then(|host| Url::parse(&format!("http://{}", host.to_str().ok()?)).ok());
    zone(peer) == Zone::Loopback
        && !headers.keys().any(|name| is_relayed(name.as_str()))
        && host.as_ref().and_then(Url::host).is_some_and(|host| spells_loopback(&host))
}

impl AddressRules {
    pub fn new(allows_private: bool, allows_loopback: bool) -> Self {
        let look_up = |name: String| async move {
            Ok(tokio::net::lookup_host((name, 0)).await?.map(|found| found.ip()).collect())
        };
        AddressRules { allows_private, allows_loopback, resolver: Arc::new(move |name| Box::pin(look_up(name))) }
    }

    /// Says why the server will not call `url`, if it will not.
    pub async fn check(&self, url: &str, is_local_caller: bool) -> Result<(), String> {
        let parsed = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let plain = parsed.filter(|url| url.username().is_empty() && url.password().is_none());
        let host =
            plain.as_ref().and_then(Url::host).ok_or("it is no http:// or https:// address without a password")?;
        self.addresses(&host, is_local_caller).await.map(drop)
    }

    async fn addresses(&self, host: &Host<&str>, is_local_caller: bool) -> Result<Vec<IpAddr>, String> {
        let addresses = match *host {
            Host::Ipv4(address) => vec![address.into()],
            Host::Ipv6(address) => vec![address.into()],
            Host::Domain(name) if name.ends_with(".example") => return Err("only simulated shops live there".into()),
            Host::Domain(name) => {
                (self.resolver)(name.to_owned()).await.map_err(|error| format!("its host was not found: {error}"))?
            }
        };
        let objection = |address: &IpAddr| match zone(*address) {
            Zone::LinkLocal => Some("it leads to a link-local or cloud metadata address"),
            Zone::Unusable => Some("it leads to an address that no single host has"),
            Zone::Loopback if !self.allows_loopback => {
                Some("it leads to loopback, and this market is open to other machines")
            }
            Zone::Loopback if !is_local_caller => {
                Some("it leads to loopback, which only a caller on the market's own machine may use")
            }
            Zone::Loopback if !spells_loopback(host) => Some("it leads to loopback; write 127.0.0.1 or localhost"),
            Zone::Private if !self.allows_private => {
                Some("it leads to a private address, and the market was started without --allow-private")
            }
            _ => None,
        };
        match addresses.iter().find_map(objection) {
            Some(why) => Err(why.into()),
            None => Ok(addresses),
        }
    }
}

/// The rules apply again at each connection, because a name may lead elsewhere than it did at the join.
impl Resolve for AddressRules {
    fn resolve(&self, name: Name) -> Resolving {
        let rules = self.clone();
        Box::pin(async move {
            let addresses = rules.addresses(&Host::Domain(name.as_str()), true).await?;
            Ok(Box::new(addresses.into_iter().map(|address| SocketAddr::new(address, 0))) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    /// Every name leads to `answer`. Nothing is looked up, and nothing is connected to.
    fn rules(answer: &str, allows_private: bool) -> AddressRules {
        let answer: Vec<IpAddr> = answer.split_whitespace().map(|address| address.parse().unwrap()).collect();
        AddressRules {
            allows_private,
            allows_loopback: true,
            resolver: Arc::new(move |_| std::future::ready(Ok(answer.clone())).boxed()),
        }
    }

    /// Whether it passes: by default, for a local caller, with private addresses allowed, and with both.
    fn verdicts(url: &str, answer: &str) -> [bool; 4] {
        [(false, false), (true, false), (false, true), (true, true)]
            .map(|(local, private)| rules(answer, private).check(url, local).now_or_never().unwrap().is_ok())
    }

    #[test]
    fn each_kind_of_address_passes_only_where_it_should() {
        let always = [true; 4];
        let never = [false; 4];
        let if_local = [false, true, false, true];
        let if_allowed = [false, false, true, true];
        for (url, answer, expected) in [
            ("https://shop.test/a", "203.0.113.7 2001:db8::7", always),
            ("http://172.32.0.1", "", always),
            ("http://127.0.0.1:9000", "", if_local),
            ("http://2130706433", "", if_local),
            ("http://[::1]:9000", "", if_local),
            ("http://[::ffff:127.0.0.1]", "", if_local),
            ("http://LOCALHOST:9000", "::1 127.0.0.1", if_local),
            ("http://10.1.2.3", "", if_allowed),
            ("http://100.64.0.9", "", if_allowed),
            ("http://[fd12::1]", "", if_allowed),
            ("http://shop.test", "203.0.113.7 192.168.0.4", if_allowed),
            ("http://169.254.1.1", "", never),
            ("http://0xa9.0xfe.1.1", "", never),
            ("http://[fe80::1]", "", never),
            ("http://[::ffff:169.254.1.1]", "", never),
            ("http://[64:ff9b::169.254.1.1]", "", never),
            ("http://shop.test", "203.0.113.7 169.254.1.1", never),
            ("http://shop.test", "127.0.0.1", never),
            ("http://0.0.0.0:9000", "", never),
            ("http://[::]", "", never),
            ("https://s1.example", "203.0.113.7", never),
            ("http://me:secret@shop.test", "203.0.113.7", never),
            ("file:///shop", "", never),
            ("shop.test:9000", "203.0.113.7", never),
        ] {
            assert_eq!(verdicts(url, answer), expected, "{url} at {answer}");
        }
    }

    #[test]
    fn a_name_that_turns_inward_after_the_join_is_refused_at_the_connection() {
        let connects =
            |answer| rules(answer, false).resolve("shop.test".parse().unwrap()).now_or_never().unwrap().is_ok();
        assert_eq!(["203.0.113.7", "127.0.0.1", "169.254.1.1", "10.0.0.1"].map(connects), [true, false, false, false]);
    }

    #[test]
    fn a_tunnel_is_no_local_caller() {
        let is_local = |peer: &str, host: &'static str, extra: &'static str| {
            let headers = [("host", host), (extra, "203.0.113.7")];
            let headers = headers.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
            is_direct_local(peer.parse().unwrap(), &headers.into_iter().collect())
        };
        assert!(is_local("127.0.0.1", "127.0.0.1:8000", "accept") && is_local("::1", "localhost:8000", "accept"));
        assert!(!is_local("192.168.0.4", "127.0.0.1:8000", "accept"));
        assert!(!is_local("127.0.0.1", "market.test", "accept"));
        for header in ["x-forwarded-for", "forwarded", "cf-connecting-ip", "x-real-ip", "via", "origin"] {
            assert!(!is_local("127.0.0.1", "127.0.0.1:8000", header), "{header}");
        }
    }
}
