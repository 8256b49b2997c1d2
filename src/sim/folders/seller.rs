//! A folder's seller, as one of the run's shops.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::Stage;
use super::bulletin::local_url;
use crate::a2a::http::{Peer, RemoteShop};
use crate::domain::{Price, Role, SecretKey, ShopId, Text};
use crate::haggle::{Act, Bill, Haggle, Listing, Played, Reply, Sale, Scene, Shop, Ware};
use crate::remote::folder::{Folder, Seller};
use crate::remote::patience;

/// How long a seller may think over one offer.
const ANSWER_SECONDS: f64 = 120.0;

/// The running seller. Folder buyers talk to it directly, several at a time.
pub struct Stall {
    pub(super) path: PathBuf,
    pub(super) peer: Peer,
    /// The key in its `shop_key.pem`.
    pub key: SecretKey,
    seller: Seller,
    folder: Folder,
}

/// The same seller as our own buyers meet it, one haggle at a time.
pub struct FolderShop {
    pub stall: Arc<Stall>,
    remote: RemoteShop,
    id: Arc<OnceLock<ShopId>>,
}

impl FolderShop {
    pub(super) fn start(path: &Path, label: &str, stage: &Stage) -> anyhow::Result<Self> {
        let (mut folder, key) = stage.open(path, Role::Shop, label)?;
        let (id, own_url) = (Arc::new(OnceLock::new()), Arc::new(OnceLock::<String>::new()));
        let (bulletin, market_url, me, mine) =
            (stage.bulletin.clone(), folder.market_url(), id.clone(), own_url.clone());
        // A seller finds its own reviews by its own address.
        folder.host(move |request| {
            let own = |shop| mine.get().filter(|_| me.get() == Some(&shop)).cloned();
            bulletin.answer(&request, |shop| own(shop).or_else(|| Some(local_url(&market_url, shop))))
        });
        let seller = folder.start_seller()?;
        let mut remote = RemoteShop::connect(own_url.get_or_init(|| seller.url.clone()))
            .map_err(|error| folder.fault(format!("its card cannot be used: {error:#}"), &seller.output()))?;
        remote.peer.wait = patience(ANSWER_SECONDS).min(Duration::from_secs(86_400));
        let stall = Stall { path: path.to_owned(), peer: remote.peer.clone(), key, seller, folder };
        Ok(FolderShop { stall: Arc::new(stall), remote, id })
    }
}

impl Stall {
    /// Adds what the seller printed to a fault. A failure of its model comes first, since that is the cause.
    pub(super) fn explain<T>(&self, played: Played<T>) -> Played<T> {
        self.folder.check_model()?;
        played.map_err(|fault| {
            let ended = self.seller.status().map(|status| format!("; its seller has ended ({status})"));
            self.folder.fault(fault.what + &ended.unwrap_or_default(), &self.seller.output())
        })
    }

    /// Tells the user why the market will not count this receipt.
    pub(super) fn inspect(&self, bill: &Bill) {
        let Some(receipt) = &bill.own_receipt else { return };
        let problem = match &receipt.sig_seller {
            None => "are not signed",
            Some(signature) if self.key.public().verifies(&receipt.seller_terms(), signature) => return,
            Some(_) => "have a signature that fails with shop_key.pem",
        };
        self.folder.note(format!("its receipts {problem}, so Round 2 counts none; `trustmarket check` says more"));
    }
}

impl Shop for FolderShop {
    fn answer(&mut self, ware: &Ware, haggle: &Haggle) -> Played<Reply> {
        self.stall.explain(self.remote.answer(ware, haggle))
    }

    fn bill(&mut self, ware: &Ware, agreed: Price) -> Played<Bill> {
        self.stall.explain(self.remote.bill(ware, agreed)).inspect(|bill| self.stall.inspect(bill))
    }

    fn learn(&mut self, sale: &Sale) {
        self.remote.learn(sale);
    }

    fn upkeep(&mut self, me: &Listing, _scene: &Scene, _acts: &mut Vec<Act>) {
        self.id.get_or_init(|| me.id);
    }

    fn notice(&self) -> Option<Text> {
        self.remote.notice()
    }

    fn words(&self) -> Option<Text> {
        self.remote.words()
    }
}
