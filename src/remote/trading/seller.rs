//! A folder's seller, as one of the run's shops.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::market_api::{MarketPages, local_url};
use crate::a2a::http::{Peer, RemoteShop};
use crate::domain::{Price, SecretKey, Text};
use crate::haggle::{Act, Bill, Haggle, Listing, Played, Reply, Sale, Scene, Shop, Ware};
use crate::lang::{Phrase, msg};
use crate::remote::folder::{Folder, Seller};
use crate::remote::patience;

/// How long a seller may think over one offer.
const ANSWER_SECONDS: f64 = 120.0;

/// The running seller. Folder buyers talk to it directly, several at a time.
pub struct RunningSeller {
    pub(super) path: PathBuf,
    pub(super) peer: Peer,
    /// The key in its `shop_key.pem`.
    pub key: SecretKey,
    process: Seller,
    folder: Folder,
}

/// The same seller as our own buyers meet it, one haggle at a time.
pub struct FolderShop {
    pub seller: Arc<RunningSeller>,
    remote: RemoteShop,
    number: Arc<OnceLock<u64>>,
}

impl FolderShop {
    pub(super) fn start(
        path: &Path,
        mut folder: Folder,
        key: SecretKey,
        pages: &Arc<MarketPages>,
    ) -> anyhow::Result<Self> {
        let number = Arc::new(OnceLock::new());
        let own_url = Arc::new(OnceLock::<String>::new());
        let pages = pages.clone();
        let market_url = folder.market_url();
        let me = number.clone();
        let mine = own_url.clone();
        // A seller finds its own reviews by its own address.
        folder.host(move |request| {
            let own = |shop| if me.get() == Some(&shop) { mine.get().cloned() } else { None };
            pages.answer(&request, |shop| own(shop).or_else(|| Some(local_url(&market_url, shop))))
        });
        let seller = folder.start_seller()?;
        let mut remote = RemoteShop::connect(own_url.get_or_init(|| seller.url.clone())).map_err(|error| {
            folder
                .fault(msg!("its card cannot be used: {error:#}", "카드를 쓸 수 없습니다: {error:#}"), &seller.output())
        })?;
        remote.peer.wait = patience(ANSWER_SECONDS).min(Duration::from_secs(86_400));
        let seller = RunningSeller { path: path.to_owned(), peer: remote.peer.clone(), key, process: seller, folder };
        Ok(FolderShop { seller: Arc::new(seller), remote, number })
    }
}

impl RunningSeller {
    /// Adds what the seller printed to a fault. A failure of its model comes first, since that is the cause.
    pub(super) fn explain<T>(&self, played: Played<T>) -> Played<T> {
        self.folder.check_model()?;
        played.map_err(|fault| {
            let what = match self.process.status() {
                Some(status) => {
                    msg!("{}; its seller has ended ({status})", "{}. seller가 끝나 있습니다({status})", fault.what)
                }
                None => fault.what,
            };
            self.folder.fault(what, &self.process.output())
        })
    }

    /// Tells the user why the market will not count this receipt.
    pub(super) fn inspect(&self, bill: &Bill) {
        let Some(receipt) = &bill.own_receipt else { return };
        let problem = match &receipt.sig_seller {
            None => Phrase("are not signed", "서명이 없어"),
            Some(signature) if self.key.public().verifies(&receipt.seller_terms(), signature) => return,
            Some(_) => Phrase("have a signature that fails with shop_key.pem", "서명이 shop_key.pem과 맞지 않아"),
        };
        self.folder.note(msg!(
            "its receipts {problem}, so Round 2 counts none; `trustmarket check` says more",
            "영수증의 {problem} 라운드 2에서 하나도 인정되지 않습니다. `trustmarket check`로 확인하세요"
        ));
    }
}

impl Shop for FolderShop {
    fn answer(&mut self, ware: &Ware, haggle: &Haggle) -> Played<Reply> {
        self.seller.explain(self.remote.answer(ware, haggle))
    }

    fn bill(&mut self, ware: &Ware, agreed: Price) -> Played<Bill> {
        self.seller.explain(self.remote.bill(ware, agreed)).inspect(|bill| self.seller.inspect(bill))
    }

    fn learn(&mut self, sale: &Sale) {
        self.remote.learn(sale);
    }

    fn upkeep(&mut self, me: &Listing, _scene: &Scene, _acts: &mut Vec<Act>) {
        self.number.get_or_init(|| me.number);
    }

    fn notice(&self) -> Option<Text> {
        self.remote.notice()
    }

    fn words(&self) -> Option<Text> {
        self.remote.words()
    }
}
