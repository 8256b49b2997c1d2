//! House agents' names, keys and addresses. A key derives from the secret and the agent's place in the config, so
//! after a restart each agent finds itself in the registry, and nothing else needs saving.

use smol_str::format_smolstr;

use crate::domain::{Role, Scheme, SecretKey, Text, clipped, limits};
use crate::market::identity::Profile;
use crate::market::{Action, Market, Refusal};
use crate::server::Server;
use crate::server::books::{Agent, Presence};
use crate::sim::beyond::Counter;
use crate::sim::cast::Identity;

/// One name of one house agent. A shop that returns under a new name is in its next `life`.
#[derive(Clone, Copy)]
pub struct Guise<'a> {
    pub role: Role,
    pub label: &'a str,
    pub life: usize,
}

impl Guise<'_> {
    fn derive(self, server: &Server, what: &str) -> [u8; 32] {
        server.exchange.folder.secret.derive(&[what, self.role.name(), self.label, &self.life.to_string()])
    }

    fn key(self, server: &Server) -> SecretKey {
        SecretKey::from_seed(Scheme::Ed25519, self.derive(server, "key"))
    }

    /// The last part of a shop's URL. It tells nothing of who is behind it.
    pub fn path(self, server: &Server) -> Text {
        const_hex::encode(&self.derive(server, "path")[..6]).into()
    }

    /// Its place in the registry and its name there, if it has ever joined.
    pub fn find(self, server: &Server, market: &Market) -> Option<(usize, Text)> {
        let (key, registry) = (self.key(server).public(), market.registry());
        match self.role {
            Role::Shop => registry
                .shops()
                .iter()
                .position(|shop| shop.key == key)
                .map(|at| (at, registry.shops()[at].name.clone())),
            Role::Buyer => registry
                .buyers()
                .iter()
                .position(|buyer| buyer.key == key)
                .map(|at| (at, registry.buyers()[at].name.clone())),
        }
    }

    /// Its label, or with a number if that is taken, as it may be by a student.
    fn free_name(self, market: &Market) -> Text {
        let stem = clipped(self.label, limits::NAME_CHARS - 8);
        let names = (self.life..).map(|n| if n == 1 { self.label.into() } else { format_smolstr!("{stem}-{n}") });
        names.into_iter().find(|name| market.registry().holder(name, self.role).is_none()).unwrap_or_default()
    }

    /// The name that it has, or would get now.
    pub fn name(self, server: &Server) -> Text {
        let market = &server.exchange.read().market;
        self.find(server, market).map_or_else(|| self.free_name(market), |(_, name)| name)
    }

    /// Joins, or joins again, and gives its place in the registry. `secret_role` is for the instructor's eyes.
    pub fn join(self, server: &Server, secret_role: &Text) -> Result<(usize, Identity), Refusal> {
        let mut pen = server.exchange.pen();
        let market = &pen.state.market;
        let newcomers_place = match self.role {
            Role::Shop => market.registry().shops().len(),
            Role::Buyer => market.registry().buyers().len(),
        };
        let (place, name) = self.find(server, market).unwrap_or_else(|| (newcomers_place, self.free_name(market)));
        let identity = Identity { name: name.clone(), key: self.key(server) };
        let url = (self.role == Role::Shop).then(|| format_smolstr!("{}/shops/{}", server.url, self.path(server)));
        match market.decide_join(pen.now, identity.join(url.clone())) {
            // The server has started again at another address.
            Err(Refusal::MoveByProfile) => {
                let expected_revision = market.profile(&name, self.role).map_or(0, |(last, _)| last.revision());
                let profile = Profile { name: name.clone(), role: self.role, expected_revision, about: "".into(), url };
                pen.announce(Action::Profile(profile), &identity.key);
            }
            decided => decided?.into_iter().for_each(|entry| pen.enter(entry)),
        }
        pen.state.books.roles.insert(Agent { role: self.role, name }, secret_role.clone());
        if self.role == Role::Shop {
            // It is listed once its stall is up.
            pen.state.books.presence[place] = Presence::House { is_open: false };
        }
        Ok((place, identity))
    }
}
