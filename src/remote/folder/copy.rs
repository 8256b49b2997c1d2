//! The copy that a folder runs in. It holds no secret of the student's and no way back to the original.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, ensure};
use regex::Regex;
use walkdir::{DirEntry, WalkDir};

use crate::domain::{SecretKey, sha256_hex};
use crate::haggle::Fault;
use crate::lang::msg;
use crate::remote::session::{Notebook, Settings, listed};
use crate::system::interrupt::Cleanup;

const MOST_BYTES: u64 = 200 << 20;
const MOST_FILES: usize = 20_000;
const KEY_FILES: [&str; 2] = ["shop_key.pem", "buyer_key.pem"];
/// The kit's own folder holds the student's market token, and the models' folders may hold a login.
const NEVER_COPIED: [&str; 6] = [".git", ".market", ".claude", ".codex", "__pycache__", "__MACOSX"];

pub struct WorkingCopy {
    original: PathBuf,
    root: PathBuf,
    /// The hash of each file as the agent first saw it.
    before: BTreeMap<String, String>,
    _cleanup: Cleanup,
}

impl WorkingCopy {
    pub fn make(original: &Path, key: &SecretKey, settings: &Settings, notes: &Notebook) -> anyhow::Result<Self> {
        let (root, _cleanup) = Cleanup::after(|| {
            let scratch = tempfile::Builder::new()
                .prefix("trustmarket-")
                .tempdir()
                .context(msg!("cannot make a copy", "사본을 만들 수 없습니다"))?;
            anyhow::Ok((dunce::canonicalize(scratch.path())?, move || drop(scratch)))
        })?;
        let copy = WorkingCopy { original: dunce::canonicalize(original)?, root, before: BTreeMap::new(), _cleanup };
        copy.fill(&key.to_pem()?, settings, notes).map_err(Fault::new)?;
        Ok(copy)
    }

    pub fn original(&self) -> &Path {
        &self.original
    }

    /// A place beside the copy, which goes when it goes.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn folder(&self) -> PathBuf {
        self.beside("agent")
    }

    pub fn market_dir(&self) -> PathBuf {
        self.folder().join(".market")
    }

    fn fill(&self, pem: &str, settings: &Settings, notes: &Notebook) -> anyhow::Result<()> {
        let mut withheld = BTreeSet::new();
        let mut forgotten = BTreeSet::new();
        let mut bytes = 0;
        let mut walk = WalkDir::new(&self.original).follow_links(true).into_iter();
        for count in 0.. {
            let entry = match walk.next() {
                None => break,
                Some(Ok(entry)) => entry,
                // A dead link, a loop of links, or a folder that we may not read.
                Some(Err(error)) => {
                    withheld.extend(error.path().map(|path| name_within(&self.original, path)));
                    continue;
                }
            };
            let name = name_within(&self.original, entry.path());
            let target = self.folder().join(&name);
            let is_folder = entry.file_type().is_dir();
            let is_unsafe = entry.depth() > 0 && !is_clutter(&entry) && self.is_unsafe(&entry);
            if is_unsafe || is_clutter(&entry) {
                withheld.extend(is_unsafe.then_some(name));
                if is_folder {
                    walk.skip_current_dir();
                }
            } else if is_folder {
                fs::create_dir_all(target)?;
            } else if is_key(entry.file_name()) {
                fs::write(target, pem)?;
            } else if settings.fresh_memory.as_ref().is_some_and(|named| is_memory(&name, named)) {
                forgotten.insert(name);
            } else if entry.file_type().is_file() {
                bytes += entry.metadata()?.len();
                let megabytes = MOST_BYTES >> 20;
                let is_small = bytes <= MOST_BYTES && count <= MOST_FILES;
                ensure!(
                    is_small,
                    msg!(
                        "is over the limit of {megabytes} MB or {MOST_FILES} files, at {name}",
                        "{name} 파일에서 한도({megabytes} MB, 파일 {MOST_FILES}개)를 넘었습니다"
                    )
                );
                copy_file(entry.path(), &target)
                    .with_context(|| msg!("cannot copy {name}", "복사할 수 없습니다: {name}"))?;
            }
        }
        if !withheld.is_empty() {
            notes.add(msg!(
                "not copied, as secrets or links that lead outside: {}",
                "비밀 파일이거나 밖으로 나가는 링크라서 복사하지 않았습니다: {}",
                listed(&withheld)
            ));
        }
        match settings.fresh_memory {
            None => {}
            Some(_) if forgotten.is_empty() => notes.add(msg!(
                "no memory file was found; name it with --fresh-memory=FILE",
                "기억 파일을 찾지 못했습니다. --fresh-memory=FILE로 알려 주세요"
            )),
            Some(_) => notes.add(msg!(
                "started with fresh memory, without {}",
                "기억 없이 시작했습니다. 뺀 파일: {}",
                listed(&forgotten)
            )),
        }
        fs::create_dir_all(self.market_dir())?;
        Ok(KEY_FILES.iter().try_for_each(|name| fs::write(self.folder().join(name), pem))?)
    }

    /// A secret, or a link to one or to anything outside the folder.
    fn is_unsafe(&self, entry: &DirEntry) -> bool {
        let is_harmless = |target: PathBuf| {
            let is_private = |part: &OsStr| is_secret(part) || is_key(part) || is_among(part, &NEVER_COPIED);
            target.strip_prefix(&self.original).is_ok_and(|inside| !inside.iter().any(is_private))
        };
        is_secret(entry.file_name())
            || entry.path_is_symlink() && !dunce::canonicalize(entry.path()).is_ok_and(is_harmless)
    }

    /// The text of each shell script, by its path in the copy.
    pub fn scripts(&self) -> Vec<(PathBuf, String)> {
        let is_script = |path: &PathBuf| path.extension().is_some_and(|end| is_among(end, &["sh", "bat", "cmd"]));
        let with_text = |path: PathBuf| fs::read_to_string(&path).ok().map(|text| (path, text));
        self.files().filter(is_script).filter_map(with_text).collect()
    }

    /// The last step in making the copy: what changes after it is the agent's doing.
    pub fn adapt_scripts(&mut self, adapt: impl Fn(&str) -> String) -> anyhow::Result<()> {
        for (path, text) in self.scripts() {
            let text = text.trim_start_matches('\u{feff}');
            let is_for_sh = path.extension().is_some_and(|end| end == "sh");
            fs::write(&path, adapt(&if is_for_sh { text.replace("\r\n", "\n") } else { text.to_owned() }))?;
        }
        self.before = self.hashes();
        Ok(())
    }

    /// The files that the agent has made, changed or removed.
    pub fn changes(&self) -> BTreeSet<String> {
        let now = self.hashes();
        now.keys().chain(self.before.keys()).filter(|name| now.get(*name) != self.before.get(*name)).cloned().collect()
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        let walk = WalkDir::new(self.folder()).sort_by_file_name().into_iter();
        let entries = walk.filter_entry(|entry| entry.file_name() != "__pycache__").flatten();
        entries.filter(|entry| entry.file_type().is_file()).map(DirEntry::into_path)
    }

    fn hashes(&self) -> BTreeMap<String, String> {
        let hashed = |path: PathBuf| Some((name_within(&self.folder(), &path), sha256_hex(&fs::read(&path).ok()?)));
        let is_ours = |name: &str| matches!(name, ".market/shops.json" | ".market/order.json");
        self.files().filter_map(hashed).filter(|(name, _)| !is_ours(name)).collect()
    }
}

/// Changes whenever a file of the folder does, by its size or its time.
pub fn contents_digest(folder: &Path) -> String {
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| !is_clutter(entry));
    let files = walk.flatten().filter(|entry| !entry.file_type().is_dir()).take(MOST_FILES);
    let describe = |entry: DirEntry| {
        let details = fs::metadata(entry.path()).ok().map(|details| (details.len(), details.modified().ok()));
        format!("{} {details:?}\n", name_within(folder, entry.path()))
    };
    sha256_hex(files.map(describe).collect::<String>())
}

fn name_within(folder: &Path, path: &Path) -> String {
    let parts = path.strip_prefix(folder).unwrap_or(path).iter().map(OsStr::to_string_lossy);
    parts.collect::<Vec<_>>().join("/")
}

fn is_among(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|known| name.eq_ignore_ascii_case(known))
}

fn is_key(name: &OsStr) -> bool {
    is_among(name, &KEY_FILES)
}

fn is_secret(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    name.starts_with(".env") || name.ends_with(".env")
}

/// Also virtual environments, which are large and do not survive a move, and our own results.
fn is_clutter(entry: &DirEntry) -> bool {
    let holds = |name| entry.file_type().is_dir() && entry.path().join(name).is_file();
    let is_ours = entry.file_name().to_string_lossy().starts_with(".trustmarket-partial") || holds(".trustmarket");
    entry.depth() > 0 && (is_among(entry.file_name(), &NEVER_COPIED) || holds("pyvenv.cfg") || is_ours)
}

fn is_memory(name: &str, named: &[String]) -> bool {
    static LIKELY: LazyLock<Regex> = LazyLock::new(|| {
        let stems = "mem|histor|state|reputation|trust|experience|visit|notes|seen|기억|메모|기록";
        Regex::new(&format!(r"(?i)^\.trustmarket/|({stems}).*\.(jsonl?|db|sqlite3?|pkl|pickle|csv|txt)$"))
            .expect("a fixed pattern")
    });
    if named.is_empty() { LIKELY.is_match(name) } else { named.iter().any(|file| file.replace('\\', "/") == name) }
}

/// Any file may be run and written: a download or a zip loses the first right, and a hand-in system takes the second.
fn copy_file(from: &Path, to: &Path) -> std::io::Result<()> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o700);
    std::io::copy(&mut fs::File::open(from)?, &mut options.write(true).create(true).open(to)?).map(drop)
}
