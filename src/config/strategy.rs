//! What a `strategy` key can name: a built-in, a file or a folder.

use std::path::Path;
use std::sync::Arc;

use super::{External, Location};
use crate::agents::buyers::{Assembled, BOTS, BUYERS, BuyerSpec, HAGGLERS, Haggling, REVIEWERS, Reviewing, Skill};
use crate::agents::shops::{SHOPS, ShopSpec};
use crate::agents::{Setup, Spec};
use crate::domain::{Role, unknown_name};
use crate::haggle::{Bot, Buyer, Shop};
use crate::lang::{Message, Phrase, msg};
use crate::schema::Parameter;

pub(super) const RUST: &str = "rust";

type Build<T> = dyn Fn(&Setup) -> Box<T> + Send + Sync;

/// Makes a strategy that is written in Rust, once a program has supplied it.
pub struct Builder<T: ?Sized>(pub(super) Option<Arc<Build<T>>>);

impl<T: ?Sized> Clone for Builder<T> {
    fn clone(&self) -> Self {
        Builder(self.0.clone())
    }
}

impl<T: ?Sized> Builder<T> {
    pub fn build(&self, setup: &Setup) -> anyhow::Result<Box<T>> {
        let missing = || {
            msg!(
                "`{}` has the strategy `{RUST}`, which only a Rust program can supply",
                "`{}`의 전략 `{RUST}`는 Rust 프로그램만 넣어 줄 수 있습니다",
                setup.name
            )
        };
        Ok(self.0.as_ref().ok_or_else(missing)?(setup))
    }
}

#[derive(Clone)]
pub enum ShopSource {
    BuiltIn(&'static ShopSpec),
    External(External),
    /// Written in Rust. A config names it `rust`, and the program then supplies it.
    Custom(Builder<dyn Shop>),
}

#[derive(Clone)]
pub enum BuyerSource {
    /// The recipe's three parts.
    BuiltIn,
    Bot(&'static Spec<Box<dyn Bot>>),
    External(External),
    /// Written in Rust. A config names it `rust`, and the program then supplies it.
    Custom(Builder<dyn Buyer>),
}

/// Who plays a buyer, and the built-in parts that it is, or that it falls back on.
#[derive(Clone)]
pub struct BuyerRecipe {
    pub player: BuyerSource,
    pub choosing: &'static BuyerSpec,
    pub haggling: &'static Spec<Box<dyn Haggling>>,
    pub reviewing: &'static Spec<Box<dyn Reviewing>>,
    /// What the champion does in its place.
    pub borrows: Option<Skill>,
    /// It leaves each shop as soon as it has chosen it.
    pub only_chooses: bool,
}

/// The line of `catalog` that `typed` names, in any letter case.
fn find<T>(typed: &str, catalog: &'static [T], name: fn(&T) -> &'static str) -> Option<&'static T> {
    catalog.iter().find(|line| name(line).eq_ignore_ascii_case(typed.trim()))
}

pub(super) fn find_part<T>(what: Phrase, typed: &str, parts: &'static [Spec<T>]) -> Result<&'static Spec<T>, Message> {
    find(typed, parts, |part| part.name).ok_or_else(|| unknown_name(what, typed, parts.iter().map(|part| part.name)))
}

pub(super) const WAY_TO_HAGGLE: Phrase = Phrase("way to haggle", "흥정 방식");
pub(super) const WAY_TO_REVIEW: Phrase = Phrase("way to review", "후기 방식");

fn built_in_names(role: Role) -> Vec<&'static str> {
    match role {
        Role::Shop => SHOPS.iter().map(|shop| shop.spec.name).collect(),
        Role::Buyer => BUYERS.iter().map(|buyer| buyer.spec.name).chain(BOTS.iter().map(|bot| bot.name)).collect(),
    }
}

pub fn is_built_in(role: Role, typed: &str) -> bool {
    built_in_names(role).iter().any(|name| name.eq_ignore_ascii_case(typed.trim()))
}

/// Finds `typed`, which is no built-in of these `roles`.
pub fn find_external(roles: &[Role], typed: &str, from: &Location) -> Result<External, Message> {
    let path = from.join(typed);
    // An empty path would be the config's own folder.
    if !typed.trim().is_empty()
        && let Some(external) = from.files.strategy(&path)?
    {
        return Ok(external);
    }
    if from.files.is_file(&path.with_extension("py")) {
        let meant = Path::new(typed).with_extension("py");
        return Err(msg!(
            "there is no `{typed}`; did you mean `{}`?",
            "`{typed}` 파일이 없습니다. `{}` 아닌가요?",
            meant.display()
        ));
    }
    if typed.contains(['.', '/', '\\']) {
        return Err(msg!("there is no file {}", "파일이 없습니다: {}", path.display()));
    }
    let what = match roles {
        [Role::Shop] => Phrase("shop strategy", "가게 전략"),
        [Role::Buyer] => Phrase("buyer strategy", "구매자 전략"),
        _ => Phrase("strategy", "전략"),
    };
    Err(unknown_name(what, typed, roles.iter().flat_map(|role| built_in_names(*role))))
}

impl ShopSource {
    pub fn find(typed: &str, from: &Location) -> Result<Self, Message> {
        if typed == RUST {
            return Ok(ShopSource::Custom(Builder(None)));
        }
        match find(typed, SHOPS, |shop| shop.spec.name) {
            Some(shop) => Ok(ShopSource::BuiltIn(shop)),
            None => find_external(&[Role::Shop], typed, from).map(ShopSource::External),
        }
    }

    pub fn external(&self) -> Option<&External> {
        if let ShopSource::External(external) = self { Some(external) } else { None }
    }

    pub fn cheats(&self) -> bool {
        matches!(self, ShopSource::BuiltIn(shop) if shop.cheats)
    }
}

impl BuyerRecipe {
    pub(super) fn house(player: BuyerSource) -> Self {
        let (choosing, haggling, reviewing) = (&BUYERS[0], &HAGGLERS[0], &REVIEWERS[0]);
        BuyerRecipe { player, choosing, haggling, reviewing, borrows: None, only_chooses: false }
    }

    pub fn find(typed: &str, from: &Location) -> Result<Self, Message> {
        if let Some(choosing) = find(typed, BUYERS, |buyer| buyer.spec.name) {
            let haggling = find_part(WAY_TO_HAGGLE, choosing.haggle, HAGGLERS)?;
            let reviewing = find_part(WAY_TO_REVIEW, choosing.review, REVIEWERS)?;
            return Ok(BuyerRecipe { choosing, haggling, reviewing, ..BuyerRecipe::house(BuyerSource::BuiltIn) });
        }
        let player = match find(typed, BOTS, |bot| bot.name) {
            Some(bot) => BuyerSource::Bot(bot),
            None if typed == RUST => BuyerSource::Custom(Builder(None)),
            None => BuyerSource::External(find_external(&[Role::Buyer], typed, from)?),
        };
        Ok(BuyerRecipe::house(player))
    }

    pub fn takes_orders(&self) -> bool {
        !matches!(self.player, BuyerSource::Bot(_))
    }

    pub fn external(&self) -> Option<&External> {
        if let BuyerSource::External(external) = &self.player { Some(external) } else { None }
    }

    pub fn params(&self) -> Vec<Parameter> {
        match self.player {
            BuyerSource::Bot(bot) => (bot.params)(),
            _ => [self.choosing.spec.params, self.haggling.params, self.reviewing.params]
                .iter()
                .flat_map(|params| params())
                .collect(),
        }
    }

    pub fn assemble(&self, setup: &Setup) -> Assembled {
        let choosing = (self.choosing.spec.build)(setup);
        Assembled { choosing, haggling: (self.haggling.build)(setup), reviewing: (self.reviewing.build)(setup) }
    }
}
