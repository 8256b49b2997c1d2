//! A strategy from the editor on trial: its score, its probe, and one of its worst orders.

use std::cell::RefCell;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::python::PageFiles;
use super::{Page, host};
use crate::config::{CLASS, Config};
use crate::domain::{Role, Scheme, Text};
use crate::engine::{Observer, Options, Truth, simulate};
use crate::haggle::Listing;
use crate::lab::arena::{Arena, Part, QUICK_ATTACK, SEEDS, TrialMarket};
use crate::lab::batch::seeds;
use crate::lab::entrant::{Entrant, Finder};
use crate::lab::probe::{Answers, CASES_EACH, Case, market};
use crate::lab::scored::Scored;
use crate::lang::{Lang, msg, tr};
use crate::market::{Effect, Entry, Event, Market};
use crate::report::probe_page::ProbePage;
use crate::report::score_page::{Score, replay_command};
use crate::report::story::Story;
use crate::report::trace::Trace;

#[derive(Serialize, Deserialize)]
pub struct WorstOrder {
    market: String,
    seed: u64,
    id: String,
}

fn versions(
    file: &str,
    against: Option<String>,
    only: Option<Role>,
    files: &PageFiles,
) -> anyhow::Result<Vec<Entrant>> {
    let finder = Finder { location: &files.location(), factory: files, only };
    let own = finder.one(file)?;
    // The last version in the editor may have played the other role, and is then nothing to compare with.
    let other = against.and_then(|other| Finder { only: Some(own.role), ..finder }.one(&other).ok());
    Ok([own].into_iter().chain(other).collect())
}

pub fn role(file: &str, files: &PageFiles) -> anyhow::Result<Role> {
    Ok(versions(file, None, None, files)?[0].role)
}

fn arena(markets: Vec<String>, files: &PageFiles) -> anyhow::Result<Arena> {
    let open = |source: String| Ok(TrialMarket::new(source.clone(), Config::open_from(&files.location(), &source)?));
    Ok(Arena {
        markets: markets.into_iter().map(open).collect::<anyhow::Result<_>>()?,
        seeds: seeds(1, SEEDS)?,
        own_changes: Vec::new(),
        folder_roles: Vec::new(),
        folder_orders: None,
    })
}

pub fn score(
    file: &str,
    against: Option<String>,
    thorough: bool,
    files: &PageFiles,
    lang: Lang,
) -> anyhow::Result<Value> {
    let versions = versions(file, against, None, files)?;
    let attacks = if thorough { Arena::attack_names() } else { vec![QUICK_ATTACK.to_owned()] };
    let arena = arena([vec![CLASS.to_owned()], attacks].concat(), files)?;
    let mut batch = host::batch(files);
    let card = arena.play(&mut batch, &versions[0], Part::OnTrial)?;
    let scored = Scored::beside(&arena, &mut batch, card, &versions[1..], false)?;

    let worst = RefCell::new(Vec::new());
    let replay = |market: usize, seed: u64, id: &str| {
        worst.borrow_mut().push(WorstOrder { market: arena.markets[market].source.clone(), seed, id: id.to_owned() });
        replay_command(&arena, &versions[0], &[], (market, seed, id))
    };
    let score = Score::new(&arena, &scored, lang, &replay);
    let mut page = score.empty_page(&batch);
    score.fill(&mut page);
    if !thorough {
        page.findings.push(tr!(
            lang,
            "This is a first verdict: the class, and only one of the attacks.",
            "간이 채점입니다. 수업 시장과 공격 하나만 돌렸습니다."
        ));
    }
    Ok(json!({"page": Page::of(page), "worst": worst.take()}))
}

pub fn probe(file: &str, against: Option<String>, files: &PageFiles, lang: Lang) -> anyhow::Result<Page> {
    let seeds = seeds(1, 1)?;
    let cases = Case::all(seeds.start, CASES_EACH.into());
    let answers = |entrant: &Entrant| {
        let market = market(&files.location(), entrant, &[])?;
        let play = |(case, done): (&Case, u32)| {
            host::progress(&entrant.label, done, cases.len() as u32);
            case.play(&market, files)
        };
        let answers = cases.iter().zip(0..).map(play).collect::<anyhow::Result<_>>()?;
        anyhow::Ok(Answers { label: entrant.label.clone(), cases: &cases, answers })
    };
    let versions = versions(file, against, Some(Role::Buyer), files)?;
    let own = answers(&versions[0])?;
    let other = versions.get(1).map(answers).transpose()?;
    let probe_page = ProbePage { lang, own: &own, other: other.as_ref() };
    let mut page = probe_page.empty_page(&seeds, &mut host::batch(files));
    probe_page.fill(&mut page);
    Ok(Page::of(page))
}

/// Follows one order through a run.
struct Following<'a> {
    id: &'a str,
    listed: Vec<Text>,
    story: Option<Story>,
}

impl Observer for Following<'_> {
    fn record(&mut self, market: &Market, entry: Entry, effect: Effect, truth: Truth) {
        match (&mut self.story, &entry.event) {
            (None, Event::Order(order)) if order.id == self.id => self.story = Some(Story::new(order, market)),
            (None, _) => {}
            (Some(story), event) => {
                story.note(market, &entry, effect);
                if let (Event::Result(verdict), Truth::Trade(trade)) = (event, truth)
                    && verdict.order.as_deref() == Some(self.id)
                    && trade.buyer_group.is_some()
                {
                    story.add_trace(Trace::new(self.id.into(), Some(self.listed.clone()), trade));
                }
            }
        }
    }

    fn listed(&mut self, shops: &[Listing]) {
        self.listed = shops.iter().map(|shop| shop.name.clone()).collect();
    }
}

/// The paragraphs that `explain` prints.
pub fn story(file: &str, order: &WorstOrder, files: &PageFiles, lang: Lang) -> anyhow::Result<Vec<String>> {
    let entrant = versions(file, None, None, files)?.remove(0);
    let scenario = arena(vec![order.market.clone()], files)?.scenarios(&entrant, Part::OnTrial)?.remove(0);
    let mut following = Following { id: &order.id, listed: Vec::new(), story: None };
    simulate(&scenario, &Options::new(order.seed, Scheme::Tag), files, &mut following)?;
    let lost = || msg!("the order did not come up again", "그 주문이 다시 나오지 않았습니다");
    Ok(following.story.with_context(lost)?.paragraphs(lang))
}
