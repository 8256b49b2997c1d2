//! A blind run's folder for students, and the answer key beside it.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use crate::lang::msg;
use crate::results::record::Record;
use crate::system::cannot_write;
use crate::system::out_dir::beside;

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn record_of(folder: &Path) -> Option<Record> {
    Record::read(folder).ok().flatten().filter(|record| record.is_blind)
}

pub fn key_path(folder: &Path) -> anyhow::Result<PathBuf> {
    beside(folder, "-answer-key.txt")
}

/// `folder`, or if that has been used, the first of `folder-2`, `folder-3` and so on that has not.
pub fn unused(folder: &Path) -> anyhow::Result<PathBuf> {
    let mut candidate = folder.to_owned();
    let mut number = 1;
    while record_of(&candidate).is_some() || key_path(&candidate)?.exists() {
        number += 1;
        candidate = beside(folder, &format!("-{number}"))?;
    }
    Ok(candidate)
}

/// Nothing may replace a hand-out, or put the truth into it.
pub fn refuse_within(folder: &Path) -> anyhow::Result<()> {
    let whole = dunce::canonicalize(folder).or_else(|_| std::path::absolute(folder))?;
    match whole.ancestors().find(|above| record_of(above).is_some()) {
        Some(handout) => bail!(msg!(
            "{} is a blind hand-out; give another folder with --out, or delete it and its answer key",
            "{} 폴더는 블라인드 배포본입니다. --out으로 다른 폴더를 지정하거나, 배포본과 정답 파일을 지우세요",
            handout.display()
        )),
        None => Ok(()),
    }
}

pub fn refuse_used_key(folder: &Path) -> anyhow::Result<()> {
    let key = key_path(folder)?;
    ensure!(
        !key.exists(),
        msg!(
            "{} is the answer key of an earlier hand-out; give another folder with --out, or delete it",
            "{} 파일은 이전 배포본의 정답입니다. --out으로 다른 폴더를 지정하거나 이 파일을 지우세요",
            key.display()
        )
    );
    Ok(())
}

/// Never replaces one, so of two blind runs into one folder only one gets to publish.
pub fn write_key(folder: &Path, text: &str) -> anyhow::Result<PathBuf> {
    let path = key_path(folder)?;
    let write = || File::create_new(&path)?.write_all(text.as_bytes());
    write().with_context(|| cannot_write(&path))?;
    Ok(path)
}

/// The hand-outs that a secret seed may belong to.
pub struct Handouts(Vec<(PathBuf, Record)>);

impl Handouts {
    /// The one at `named`, or else all that lie directly in the `places`.
    pub fn find(named: Option<&Path>, places: &[&Path]) -> anyhow::Result<Self> {
        let folders: Vec<PathBuf> = match named {
            Some(folder) => vec![folder.to_owned()],
            None => places.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path()).collect(),
        };
        let found =
            Vec::from_iter(folders.into_iter().filter_map(|folder| record_of(&folder).map(|record| (folder, record))));
        ensure!(
            !found.is_empty(),
            msg!(
                "found no blind hand-out to check the seed against; name its folder with --handout",
                "시드를 맞춰 볼 블라인드 배포본을 찾지 못했습니다. --handout으로 그 폴더를 알려 주세요"
            )
        );
        Ok(Handouts(found))
    }

    /// Refuses a ledger that is none of theirs.
    pub fn check(&self, head: &str) -> anyhow::Result<()> {
        if self.0.iter().any(|(_, record)| record.head == head) {
            return Ok(());
        }
        let mut why = msg!(
            "this seed, config and flags give another market than the hand-out's; its answer key has the right command",
            "이 시드, 설정, 옵션으로는 배포본과 다른 시장이 나옵니다. 올바른 명령은 정답 파일에 있습니다"
        );
        if let Some((folder, Record { version, .. })) = self.0.iter().find(|(_, record)| record.version != VERSION) {
            why = msg!(
                "{why}. {} was made by trustmarket {version}, whose markets may differ from this version's: reveal it with that version",
                "{why}. {} 배포본은 trustmarket {version} 버전으로 만들었고, 그 버전의 시장은 지금과 다를 수 있습니다. 그 버전으로 공개하세요",
                folder.display()
            );
        }
        bail!(why)
    }
}
