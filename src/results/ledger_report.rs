//! What can be told from a ledger alone.

use super::record::{Record, WrongLedger, check_head, check_is_whole};
use crate::config::class_items;
use crate::domain::{Text, composed, unknown_name};
use crate::lang::{Lang, Message, Phrase, msg, tr};
use crate::market::audit::Replay;
use crate::market::{Effect, Market, Sealed};
use crate::metrics::Digest;
use crate::metrics::own::OwnRecord;
use crate::metrics::suspects::Evidence;
use crate::report::numbers::count;
use crate::report::page;

pub struct LedgerReport {
    pub digest: Digest,
    /// Both only if they were asked for.
    pub evidence: Option<Evidence>,
    pub own: Option<OwnRecord>,
    /// The hash that the ledger should end in, and the entry that had it.
    head: Option<String>,
    head_at: Option<u64>,
}

impl LedgerReport {
    /// `record` gives the reserves, and if `is_its_ledger`, the head.
    pub fn new(record: Option<Record>, is_its_ledger: bool, finds_suspects: bool, me: Option<&str>) -> Self {
        let items = record.as_ref().and_then(|record| record.items.clone()).unwrap_or_else(class_items);
        LedgerReport {
            digest: Digest::new(&items),
            evidence: finds_suspects.then(Evidence::default),
            own: me.map(|name| OwnRecord::of_ledger(composed(name.trim()).into())),
            head: record.filter(|_| is_its_ledger).map(|record| record.head),
            head_at: None,
        }
    }

    pub fn record(&mut self, market: &Market, sealed: &Sealed, effect: Effect) {
        self.digest.record(market, &sealed.entry, effect);
        if let Some(evidence) = &mut self.evidence {
            evidence.record(market, sealed.seq, &sealed.entry, effect);
        }
        if let Some(own) = &mut self.own {
            own.record(market, &self.digest.tally, &sealed.entry, effect);
        }
        if self.head.as_ref() == Some(&sealed.hash) {
            self.head_at = Some(sealed.seq);
        }
    }

    /// Requires the ledger that the record describes. Gives whether there was a head to check.
    pub fn check_head(&self, replay: &Replay) -> Result<bool, WrongLedger> {
        if self.head.is_some() {
            check_is_whole(replay)?;
            check_head(replay, self.head_at)?;
        }
        Ok(self.head.is_some())
    }

    /// Every shop's and every buyer's, once. A shop whose join is missing goes by its address.
    pub fn names(&self) -> indexmap::IndexSet<&Text> {
        let tally = &self.digest.tally;
        let shops =
            tally.shops.iter().filter(|shop| shop.is_registered || shop.name.contains("://")).map(|shop| &shop.name);
        shops.chain(&tally.buyers).collect()
    }

    /// Refuses a name that no agent has.
    pub fn check_own(&self) -> Result<(), Message> {
        match &self.own {
            Some(own) if own.shop.is_none() && own.visits.is_none() => {
                Err(unknown_name(Phrase("name", "이름"), &own.name, self.names().into_iter().map(Text::as_str)))
            }
            _ => Ok(()),
        }
    }
}

pub fn stamp(replay: &Replay, lang: Lang) -> String {
    let first = replay.first_seq.unwrap_or(1);
    let last = replay.chain.seq;
    let head = &replay.chain.head[..12];
    let source = tr!(lang, "ledger {first}–{last} · head {head}", "원장 {first}–{last} · 마지막 해시 {head}");
    page::stamp(&if replay.is_excerpt() { tr!(lang, "excerpt of {source}", "{source} · 일부") } else { source })
}

/// What a reader must know before trusting the figures.
pub fn notes(replay: &Replay, lang: Lang) -> Vec<String> {
    if !replay.is_excerpt() {
        return Vec::new();
    }
    let last = replay.chain.seq;
    let held = count(last - replay.missing);
    vec![tr!(
        lang,
        "This is an excerpt: it holds {held} of the entries up to number {last}, and every figure counts only those. \
         A shop whose join is missing goes by its URL.",
        "원장의 일부입니다. {last}번까지의 항목 가운데 {held}개만 들어 있고, 모든 수치는 그것만 센 것입니다. \
         가입 기록이 빠진 가게는 URL로 표시합니다."
    )]
}

/// What an audit that found nothing wrong has shown.
pub fn all_clear(replay: &Replay, is_head_checked: bool) -> Vec<Message> {
    let first = replay.first_seq.unwrap_or(1);
    let last = replay.chain.seq;
    let signatures = count(replay.signatures_verified);
    let mut lines = vec![
        msg!(
            "OK: entries {first} to {last} follow from each other, and {signatures} signatures verify.",
            "정상: {first}~{last}번 항목이 서로 이어지고, 서명 {signatures}개가 모두 맞습니다."
        ),
        msg!("Head: {}", "마지막 해시(head): {}", replay.chain.head),
    ];
    if replay.is_excerpt() {
        lines.push(msg!(
            "This is an excerpt: the {} entries before it were not checked.",
            "원장의 일부입니다. 앞의 항목 {}개는 검사하지 못했습니다.",
            count(replay.missing)
        ));
    }
    for (what, times) in &replay.unchecked {
        lines.push(msg!("Not checked ({} times): {what}.", "검사하지 못한 것({}번): {what}.", count(*times)));
    }
    if !is_head_checked {
        lines.push(msg!(
            "With no head to compare with, a cut-off tail or a rewritten review would go unnoticed.",
            "맞춰 볼 마지막 해시가 없으면 잘린 뒷부분이나 고쳐 쓴 후기는 알아낼 수 없습니다."
        ));
    }
    lines
}
