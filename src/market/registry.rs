//! Who is in the market, under which key and at which address.

use foldhash::HashMap;

use super::{Join, Refusal};
use crate::domain::{BuyerId, PublicKey, Role, ShopId, Text, is_valid_name};

#[derive(Clone, Debug, PartialEq)]
pub struct ShopRecord {
    pub name: Text,
    pub url: Text,
    pub key: PublicKey,
}

#[derive(Debug, PartialEq)]
pub struct BuyerRecord {
    pub name: Text,
    pub key: PublicKey,
}

/// Lookups that every order makes take a [`Text`], since two short ones compare without a call.
#[derive(Debug, Default, PartialEq)]
pub struct Registry {
    shops: Vec<ShopRecord>,
    buyers: Vec<BuyerRecord>,
    shop_names: HashMap<Text, ShopId>,
    /// Old addresses stay, so that a result which names one still finds its shop.
    shop_urls: HashMap<Text, ShopId>,
    buyer_names: HashMap<Text, BuyerId>,
}

impl Registry {
    /// In join order.
    pub fn shops(&self) -> &[ShopRecord] {
        &self.shops
    }

    /// In join order.
    pub fn buyers(&self) -> &[BuyerRecord] {
        &self.buyers
    }

    pub fn shop_named(&self, name: &str) -> Option<ShopId> {
        self.shop_names.get(name).copied()
    }

    pub fn shop_at(&self, url: &Text) -> Option<ShopId> {
        self.shop_urls.get(url).copied()
    }

    pub fn buyer_named(&self, name: &Text) -> Option<BuyerId> {
        self.buyer_names.get(name).copied()
    }

    pub fn shop_key(&self, url: &Text) -> Option<&PublicKey> {
        self.shop_at(url).map(|shop| &self.shops[shop.0].key)
    }

    pub fn buyer_key(&self, name: &Text) -> Option<&PublicKey> {
        self.buyer_named(name).map(|buyer| &self.buyers[buyer.0].key)
    }

    /// The key that holds this name in this role.
    pub fn holder(&self, name: &Text, role: Role) -> Option<&PublicKey> {
        match role {
            Role::Shop => self.shop_named(name).map(|shop| &self.shops[shop.0].key),
            Role::Buyer => self.buyer_key(name),
        }
    }

    /// Whether `join` changes anything. Joining again with the same key and address does not.
    pub(super) fn is_news(&self, join: &Join) -> Result<bool, Refusal> {
        if !is_valid_name(&join.name) {
            return Err(Refusal::BadName);
        }
        let holder = self.holder(&join.name, join.role);
        if holder.is_some_and(|key| *key != join.pubkey) {
            return Err(Refusal::NameTaken);
        }
        if join.role == Role::Buyer {
            return Ok(holder.is_none());
        }
        let url = join.url.as_ref().filter(|url| !url.is_empty()).ok_or(Refusal::NoUrl)?;
        let own = self.shop_named(&join.name);
        // An address that a shop has given up is free.
        if self.shop_at(url).is_some_and(|other| Some(other) != own && self.shops[other.0].url == *url) {
            return Err(Refusal::UrlTaken);
        }
        Ok(own.is_none_or(|shop| self.shops[shop.0].url != *url))
    }

    pub(super) fn add(&mut self, join: &Join) {
        let name = join.name.clone();
        let key = join.pubkey.clone();
        match join.role {
            Role::Buyer => {
                let id = *self.buyer_names.entry(name.clone()).or_insert(BuyerId(self.buyers.len()));
                place(&mut self.buyers, id.0, BuyerRecord { name, key });
            }
            Role::Shop => {
                let id = *self.shop_names.entry(name.clone()).or_insert(ShopId(self.shops.len()));
                let url = join.url.clone().unwrap_or_default();
                self.shop_urls.insert(url.clone(), id);
                place(&mut self.shops, id.0, ShopRecord { name, url, key });
            }
        }
    }
}

fn place<T>(records: &mut Vec<T>, index: usize, record: T) {
    match records.get_mut(index) {
        Some(old) => *old = record,
        None => records.push(record),
    }
}
