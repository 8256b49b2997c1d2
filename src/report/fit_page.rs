//! A fit: real beside simulated, and which figures the search looked at.

use serde_json::{Value, json};

use super::batch_page::{BatchPage, point, with_interval};
use super::chart::{Lines, PALETTE, Plot, Point, Series};
use super::numbers::{Unit, count};
use super::tables::{Table, round_name, round_title};
use crate::config::Scenario;
use crate::lab::fit::{Comparison, Figure, Fit, TOP_SHARES};
use crate::lang::{Lang, tr};

const MOST_PANELS: usize = 6;

pub fn fill(page: &mut BatchPage, fit: &Fit, scenario: &Scenario) {
    let lang = page.lang;
    let runs = count(fit.seeds.end - fit.seeds.start);
    page.notes[0] = tr!(
        lang,
        "Brackets and bands hold the middle 90% of {runs} simulated classes, on seeds that the search did not use.",
        "괄호와 띠는 탐색에 쓰지 않은 시드로 돌린 수업 {runs}번 가운데 90%가 드는 범위입니다."
    );
    page.findings.push(outcome(fit, true, lang));
    page.findings.push(outcome(fit, false, lang));
    page.findings.push(Vec::from_iter(fit.notes.iter().map(|note| lang.show(note))).join(" "));
    draw_charts(page, fit, scenario);
    for (number, round) in scenario.rounds.iter().enumerate() {
        let rows = fit.comparisons.iter().filter(|one| one.round == number).map(|one| row(one, lang));
        let title = round_title(lang, number, &round.rules);
        let header = tr!(lang, "{title}|Real|Simulated|In the band|Figure was", "{title}|실제|시뮬레이션|범위 안|구분");
        page.tables.push((title, Table::new(header, rows)));
    }
    page.terminal_tables = page.tables.len();
    let settings = fit
        .fitted
        .iter()
        .map(|(knob, value)| vec![knob.key.clone(), value.to_string(), format!("{} – {}", knob.low, knob.high)]);
    let header = tr!(lang, "Key|Fitted value|Range searched", "키|맞춘 값|탐색 범위");
    page.tables.push((tr!(lang, "Fitted settings", "맞춘 설정"), Table::new(header, settings)));
}

fn outcome(fit: &Fit, is_fitted: bool, lang: Lang) -> String {
    let figures = fit.comparisons.iter().filter(|one| one.is_fitted() == is_fitted);
    let all = figures.clone().count();
    let inside = figures.filter(|one| one.is_inside()).count();
    if is_fitted {
        tr!(
            lang,
            "Of {all} real figures that were fitted, {inside} lie in the simulated band. That is no test of the model.",
            "맞추는 데 쓴 실제 수치 {all}개 가운데 {inside}개가 시뮬레이션 범위 안에 듭니다. 이것은 모형의 검증이 아닙니다."
        )
    } else {
        tr!(
            lang,
            "Of {all} real figures that were only predicted, {inside} lie in the band. A true model would have about nine in ten.",
            "예측만 한 실제 수치 {all}개 가운데 {inside}개가 범위 안에 듭니다. 모형이 옳다면 열에 아홉쯤 듭니다."
        )
    }
}

fn row(one: &Comparison, lang: Lang) -> Vec<String> {
    vec![
        lang.show(one.figure.label()),
        one.figure.unit().show(one.real),
        with_interval(one.simulated, one.figure.unit()),
        if one.is_inside() { tr!(lang, "yes", "예") } else { tr!(lang, "NO", "아니요") },
        if one.is_fitted() { tr!(lang, "fitted", "맞춤") } else { tr!(lang, "predicted", "예측") },
    ]
}

/// The real line, and the simulated one with its band. `places` has a name, a round and a figure for each point.
fn real_and_simulated(fit: &Fit, places: Vec<(String, usize, Figure)>, unit: Unit, lang: Lang) -> Option<Lines> {
    let find =
        |round: usize, figure: &Figure| fit.comparisons.iter().find(|one| one.round == round && one.figure == *figure);
    let found = places.iter().enumerate().filter_map(|(x, (_, round, figure))| Some((x as f64, find(*round, figure)?)));
    let real: Vec<Point> = found.clone().map(|(x, one)| Point::new(x, one.real)).collect();
    let simulated = found.filter_map(|(x, one)| point(x, one.simulated)).collect();
    if real.is_empty() {
        return None;
    }
    let series = vec![
        Series::named(tr!(lang, "real", "실제"), PALETTE[3], real),
        Series::named(tr!(lang, "model", "모형"), PALETTE[0], simulated),
    ];
    Some(Lines { series, unit, x_names: places.into_iter().map(|(name, ..)| name).collect(), ..Lines::default() })
}

fn draw_charts(page: &mut BatchPage, fit: &Fit, scenario: &Scenario) {
    let lang = page.lang;
    let rounds = 0..scenario.rounds.len();
    let by_round = |figures: &[(String, Figure)], unit: Unit| {
        let panel = |round: usize| {
            let places = figures.iter().map(|(name, figure)| (name.clone(), round, figure.clone())).collect();
            Some((round_name(lang, round), Plot::Lines(real_and_simulated(fit, places, unit, lang)?)))
        };
        rounds.clone().filter_map(panel).take(MOST_PANELS).collect::<Vec<_>>()
    };
    let shares = by_round(
        &Vec::from_iter((0..TOP_SHARES).map(|place| ((place + 1).to_string(), Figure::Share(place)))),
        Unit::Percent,
    );

    let visits =
        by_round(&[0, 25, 50, 75, 100].map(|percent| (format!("{percent}%"), Figure::Visits(percent))), Unit::Number);
    let prices = scenario.items.iter().filter_map(|item| {
        let places =
            rounds.clone().map(|round| (format!("R{round}"), round, Figure::Price(item.name.clone()))).collect();
        let lines = real_and_simulated(fit, places, Unit::Number, lang)?;
        Some((item.name.to_string(), Plot::Lines(Lines { level: Some(item.reserve.into()), ..lines })))
    });
    let charts = [
        (
            "shares",
            tr!(lang, "The five top shares (fitted)", "상위 다섯 가게의 점유율 (맞춘 수치)"),
            tr!(lang, "By place. The band holds 90% of simulated classes", "순위별. 띠는 시뮬레이션한 수업의 90%"),
            shares,
        ),
        (
            "prices",
            tr!(lang, "Mean prices (fitted)", "평균 거래가 (맞춘 수치)"),
            tr!(
                lang,
                "The band holds 90% of simulated classes. The dashes are the reserve",
                "띠는 시뮬레이션한 수업의 90%, 점선은 하한가"
            ),
            prices.take(MOST_PANELS).collect(),
        ),
        (
            "visits",
            tr!(lang, "Visits to a shop (mostly predicted)", "가게별 방문 수 (대부분 예측한 수치)"),
            tr!(
                lang,
                "From the least visited shop to the most. The band holds 90% of simulated classes",
                "가장 적은 가게부터 가장 많은 가게까지. 띠는 시뮬레이션한 수업의 90%"
            ),
            visits,
        ),
    ];
    for (name, title, subtitle, panels) in charts.into_iter().filter(|(.., panels)| !panels.is_empty()) {
        let plot = if name == "shares" { Plot::panels_on_one_scale(panels) } else { Plot::Panels(panels) };
        page.chart(name, title, subtitle, plot);
    }
}

pub fn summary(fit: &Fit) -> Value {
    let figure = |one: &Comparison| {
        json!({
            "round": one.round,
            "figure": one.figure.key(),
            "real": one.real,
            "simulated": one.simulated,
            "fitted": one.is_fitted(),
            "inside": one.is_inside(),
        })
    };
    json!({
        "figures": fit.comparisons.iter().map(figure).collect::<Value>(),
        "fitted": fit.fitted.iter().map(|(knob, value)| (&knob.key, *value)).collect::<Value>(),
        "assumed": fit.notes,
        "seed": fit.seeds.start,
        "seeds": fit.seeds.end - fit.seeds.start,
    })
}
