//! The discussion questions, and a student's "what if" about one.

use serde_json::{Value, json};

use super::python::PageFiles;
use super::{Page, host};
use crate::config::{Document, parse_changes, stamp_of};
use crate::lab::study::Study;
use crate::lab::study::file::WhatIf;
use crate::lab::sweep::label;
use crate::lang::{Lang, tr};
use crate::report::study::short_page;

/// Few enough to answer while she asks.
const SEEDS: u64 = 20;

/// A list's member goes by its name, or else by its number.
fn value_at<'a>(config: &'a Value, key: &str) -> Option<&'a Value> {
    key.split('.').try_fold(config, |node, step| match node {
        Value::Array(members) => members
            .iter()
            .find(|member| Document::is_named(member, step))
            .or_else(|| members.get(step.parse::<usize>().ok()?)),
        _ => node.get(step),
    })
}

pub fn questions(studies: &[String], files: &PageFiles, lang: Lang) -> anyhow::Result<Value> {
    let question = |name: &String| {
        let study = Study::open(&files.location(), name, None, Some(SEEDS), Vec::new())?;
        let file = &study.file;
        let resolved = study.base.scenario()?.resolved;
        let control = |WhatIf { label: text, key, values }: &WhatIf| {
            let values = Vec::from_iter(values.iter().map(label));
            json!({"label": lang.show(text), "key": key, "values": values, "usual": value_at(&resolved, key).map(label)})
        };
        let terms = file.terms.iter().map(|term| [lang.show(&term.term), lang.show(&term.means)]);
        Ok(json!({
            "study": name,
            "question": lang.show(&file.question),
            "controls": Vec::from_iter(file.what_if.iter().map(control)),
            "terms": Vec::from_iter(terms),
            "assumptions": Vec::from_iter(file.assumptions.iter().map(|assumption| lang.show(assumption))),
        }))
    };
    studies.iter().map(question).collect()
}

pub fn what_if(name: &str, typed: &[(String, String)], files: &PageFiles, lang: Lang) -> anyhow::Result<Page> {
    let open = |changes| {
        let mut study = Study::open(&files.location(), name, None, Some(SEEDS), changes)?;
        study.narrow_to_answer();
        study.cells.iter().try_for_each(|cell| host::check_size(&cell.scenario))?;
        anyhow::Ok(study)
    };
    let study = open(parse_changes(typed)?)?;
    let default = (!typed.is_empty()).then(|| open(Vec::new())).transpose()?;
    let mut batch = host::batch(files);
    let findings = study.play_needed(&mut batch)?;
    let before = default.as_ref().map(|default| default.play_needed(&mut batch)).transpose()?;
    let mut page = short_page(&findings, before.as_ref(), &batch, lang);
    page.add_to_stamps(&stamp_of(typed));
    page.notes.insert(
        0,
        tr!(
            lang,
            "This was played just now, on {SEEDS} seeds and in this one market. `trustmarket study {name}` has more seeds, and tries each claim on other buyers and sizes.",
            "방금 이 시장 하나에서 시드 {SEEDS}개로 돌린 결과입니다. `trustmarket study {name}` 명령은 더 많은 시드로, 다른 구매자와 다른 크기에서도 시험합니다."
        ),
    );
    Ok(Page::of(page))
}
