//! Students' folders in a run. A folder haggles by itself, so its seam is coarser than a `Buyer`'s: an order and a
//! shop list go in, and an outcome comes out. We play the kit, and every shop answers over A2A on loopback.

mod bulletin;
mod counter;
mod seller;
mod settlement;
mod trip;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;

use rand::RngExt;

pub use bulletin::Bulletin;
pub use seller::{FolderShop, Stall};
pub use trip::{Shopper, Trip, go_shopping};

use super::Options;
use crate::config::{External, Scenario, ShopSource};
use crate::domain::random::stream;
use crate::domain::{Role, Scheme, SecretKey, Text};
use crate::remote::folder::{Folder, Part, locked};

/// Folders mostly wait, for a model or for a shop, so more of them can run than there are cores.
const AT_ONCE: usize = 16;

/// What it takes to put a folder into one run.
#[derive(Clone, Copy)]
pub struct Stage<'a> {
    pub scenario: &'a Scenario,
    pub options: &'a Options<'a>,
    pub bulletin: &'a Arc<Bulletin>,
}

impl Stage<'_> {
    fn open(&self, path: &Path, role: Role, label: &str) -> anyhow::Result<(Folder, SecretKey)> {
        let Options { seed, logs, folders, .. } = self.options;
        let folder = path.file_name().unwrap_or_default().display();
        let id = format!("{} {label} ({folder}) in {}, seed {seed}", role.name(), self.scenario.name);
        let key = SecretKey::from_seed(Scheme::Ed25519, stream(*seed, role.name(), label).random());
        let log = logs.map(|logs| logs.join(crate::remote::log_name(role, label)));
        Ok((Folder::open(path, &folders.cloned().unwrap_or_default(), Part { id, key: &key, log })?, key))
    }

    /// Starts every folder's seller, by its name in the config. One that never comes up holds up no other.
    pub fn open_shops(&self) -> HashMap<Text, anyhow::Result<FolderShop>> {
        let mut sellers = Vec::new();
        for group in &self.scenario.shops {
            if let ShopSource::External(External::Folder(path)) = &group.source {
                sellers.extend((0..group.count).map(|member| (group.member_name(member), path)));
            }
        }
        side_by_side(sellers, |(label, path)| (label.clone(), FolderShop::start(path, &label, self)))
            .into_iter()
            .collect()
    }
}

/// Gives the results in the order of `jobs`.
fn side_by_side<J: Send, R: Send>(jobs: Vec<J>, work: impl Fn(J) -> R + Sync) -> Vec<R> {
    let workers = jobs.len().min(AT_ONCE);
    let (waiting, done) = (Mutex::new(jobs.into_iter().enumerate()), Mutex::new(Vec::new()));
    let next = || locked(&waiting).next();
    thread::scope(|scope| {
        for _ in 0..workers {
            scope.spawn(|| {
                while let Some((index, job)) = next() {
                    let result = work(job);
                    locked(&done).push((index, result));
                }
            });
        }
    });
    let mut done = std::mem::take(&mut *locked(&done));
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
