//! Writes the ledger file. Entries that arrive during one flush share the next, so many callers pay for one `fsync`.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex};

use tokio::sync::watch;

use super::locks::held;
use crate::lang::{Message, msg};
use crate::market::{Chain, Entry};
use crate::system::interrupt::Cleanup;

pub struct Journal {
    queue: Arc<Queue>,
    progress: watch::Receiver<Progress>,
    _finish_the_line: Cleanup,
}

struct Queue {
    waiting: Mutex<Waiting>,
    has_lines: Condvar,
}

struct Waiting {
    chain: Chain,
    lines: Vec<u8>,
}

/// How much of the ledger is on disk.
#[derive(Clone, Default)]
pub struct Progress {
    pub seq: u64,
    pub bytes: u64,
    /// Why nothing more will be.
    pub failure: Option<Message>,
}

impl Journal {
    /// `chain` is the end of what the file holds.
    pub fn open(path: &Path, chain: Chain) -> io::Result<Self> {
        let mut file = File::options().write(true).open(path)?;
        let bytes = io::Seek::seek(&mut file, io::SeekFrom::End(0))?;
        // What a killed server wrote but never flushed is about to be shown as fact.
        file.sync_data()?;
        let (report, progress) = watch::channel(Progress { seq: chain.seq, bytes, failure: None });
        let waiting = Mutex::new(Waiting { chain, lines: Vec::new() });
        let queue = Arc::new(Queue { waiting, has_lines: Condvar::new() });
        let file = Arc::new(Mutex::new(Some(file)));
        let writers_queue = queue.clone();
        let writers_file = file.clone();
        // An interrupt waits for the write under way, and lets no other begin.
        let close_file = move || drop(held(file.lock()).take());
        let ((), _finish_the_line) = Cleanup::after(|| io::Result::Ok(((), close_file)))?;
        std::thread::Builder::new().spawn(move || keep_writing(&writers_queue, &writers_file, &report))?;
        Ok(Journal { queue, progress, _finish_the_line })
    }

    /// Queues `entry`, and gives the ledger's new end.
    pub fn append(&self, entry: &Entry) -> Chain {
        let Waiting { chain, lines } = &mut *held(self.queue.waiting.lock());
        chain.seal(entry, lines);
        self.queue.has_lines.notify_one();
        chain.clone()
    }

    pub fn progress(&self) -> Progress {
        self.progress.borrow().clone()
    }

    /// Waits until everything queued so far is on disk, or says why it never will be.
    pub async fn flushed(&self) -> Result<(), Message> {
        let due = held(self.queue.waiting.lock()).chain.seq;
        self.reached(due).await
    }

    /// Waits for a write to fail.
    pub async fn failure(&self) -> Message {
        self.reached(u64::MAX).await.err().unwrap_or_default()
    }

    async fn reached(&self, seq: u64) -> Result<(), Message> {
        let mut progress = self.progress.clone();
        match progress.wait_for(|now| now.seq >= seq || now.failure.is_some()).await.as_deref() {
            Ok(now) if now.seq >= seq => Ok(()),
            Ok(Progress { failure: Some(why), .. }) => Err(why.clone()),
            _ => Err(msg!("the server is stopping", "서버를 끄는 중입니다")),
        }
    }
}

fn keep_writing(queue: &Queue, file: &Mutex<Option<File>>, report: &watch::Sender<Progress>) {
    let mut batch = Vec::new();
    loop {
        let mut waiting =
            held(queue.has_lines.wait_while(held(queue.waiting.lock()), |waiting| waiting.lines.is_empty()));
        std::mem::swap(&mut batch, &mut waiting.lines);
        let seq = waiting.chain.seq;
        drop(waiting);
        let Some(file) = &mut *held(file.lock()) else { return };
        if let Err(error) = file.write_all(&batch).and_then(|()| file.sync_data()) {
            // Nobody was told of this batch. If it cannot be cut off now, the next start mends the last line.
            let _ = file.set_len(report.borrow().bytes);
            let why = msg!("cannot write the ledger: {error}", "원장에 쓸 수 없습니다: {error}");
            return report.send_modify(|progress| progress.failure = Some(why));
        }
        report.send_modify(|progress| {
            progress.seq = seq;
            progress.bytes += batch.len() as u64;
        });
        batch.clear();
    }
}
