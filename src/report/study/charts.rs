//! The charts that a study file asks for.

use super::words::Words;
use crate::lab::study::Place;
use crate::lab::study::file::{ChartFile, ChartKind};
use crate::lab::study::probe::STRETCHES;
use crate::lang::tr;
use crate::metrics::Estimate;
use crate::report::batch_page::{bar, point};
use crate::report::chart::{
    Bar, Bars, HeatMap, Lines, PALETTE, Plot, Point, Series, Shading, Stacks, Timeline, colour,
};
use crate::report::numbers::Unit;

const SURVIVAL_POINTS: usize = 60;
/// A timeline goes on for this many deals after the bad review has slid out.
const DEALS_AFTER: usize = 30;

impl Words<'_> {
    /// A chart's measures, and the cells of each of its arms.
    pub fn parts(&self, chart: &ChartFile) -> (Vec<usize>, Vec<Vec<usize>>) {
        let study = self.findings.study;
        (
            chart.measures.iter().flat_map(|name| study.measure(name)).collect(),
            chart.arms.iter().flat_map(|name| study.cells_of(name)).collect(),
        )
    }

    /// Gives the plot and its subtitle.
    pub fn plot(&self, chart: &ChartFile) -> (Plot, String) {
        let (measures, arms) = self.parts(chart);
        let cells = arms.concat();
        let found = |measure: usize, cell: usize| self.findings.estimate(Place::new(measure, cell));
        // Each line follows an arm's cells, or else one cell through time.
        let tracks = if chart.kind == ChartKind::Lines { arms } else { cells.iter().map(|cell| vec![*cell]).collect() };
        let track_label = |track: &[usize]| {
            if chart.kind == ChartKind::Lines { self.arm_label(track[0]) } else { self.cell_label(track[0]) }
        };
        let one_unit = self.are_alike(&measures);
        match chart.kind {
            ChartKind::Grid => self.grid(measures[0], &self.parts(chart).1),
            ChartKind::Timeline => self.timeline(chart),
            ChartKind::Stacks => {
                let row = |cell: &usize| {
                    (
                        self.cell_label(*cell),
                        measures.iter().map(|measure| found(*measure, *cell).estimate.unwrap_or(0.0)).collect(),
                    )
                };
                let parts = measures.iter().map(|measure| self.measure_label(*measure)).collect();
                (
                    Plot::Stacks(Stacks { parts, rows: cells.iter().map(row).collect(), unit: self.unit(measures[0]) }),
                    tr!(self.lang, "Means over seeds", "시드에 대한 평균"),
                )
            }
            ChartKind::Bars if cells.len() == 1 && one_unit => {
                let bars =
                    measures.iter().map(|measure| self.bar(self.measure_label(*measure), found(*measure, cells[0])));
                (Plot::Bars(Bars::new(bars, self.unit(measures[0]))), self.cell_label(cells[0]))
            }
            ChartKind::Bars => self.panel_each(&measures, |measure| {
                let bars = cells.iter().map(|cell| self.bar(self.cell_label(*cell), found(measure, *cell)));
                Plot::Bars(Bars::new(bars, self.unit(measure)))
            }),
            _ if tracks.len() == 1 && measures.len() > 1 && one_unit => {
                let lines = measures.iter().map(|measure| (self.measure_label(*measure), *measure, &tracks[0][..]));
                (self.lines(chart, lines.collect()), track_label(&tracks[0]))
            }
            _ => self.panel_each(&measures, |measure| {
                let label = |track: &[usize]| if tracks.len() > 1 { track_label(track) } else { String::new() };
                self.lines(chart, tracks.iter().map(|track| (label(track), measure, &track[..])).collect())
            }),
        }
    }

    fn bar(&self, label: String, found: Estimate) -> Bar {
        let label = if found.estimate.is_some() {
            label
        } else {
            tr!(self.lang, "{label} (never happened)", "{label} (일어나지 않음)")
        };
        bar(label, found, PALETTE[0])
    }

    /// A row for each arm, and a column for each of its steps. The first row is the others' control.
    fn grid(&self, measure: usize, arms: &[Vec<usize>]) -> (Plot, String) {
        let level = |cell: &usize| self.findings.estimate(Place::new(measure, *cell)).estimate;
        let mut marked = Vec::new();
        for (row, cells) in arms.iter().enumerate().skip(1) {
            let is_idle = |column: &usize| !self.findings.treatment(arms[0][*column], cells[*column]).has_fired();
            marked.extend((0..cells.len()).filter(is_idle).map(|column| (row, column)));
        }
        let mut subtitle = self.measure_label(measure);
        if !marked.is_empty() {
            subtitle += &tr!(
                self.lang,
                ". * never fired: every run went as in the first row",
                ". *는 한 번도 작동하지 않아 첫 줄과 똑같이 흐른 경우"
            );
        }
        let grid = HeatMap {
            columns: arms[0].iter().map(|cell| self.step_label(*cell).unwrap_or_default()).collect(),
            rows: arms.iter().map(|cells| (self.arm_label(cells[0]), cells.iter().map(level).collect())).collect(),
            shown: 0..arms.len(),
            shading: Shading::BySize,
            unit: self.unit(measure),
            marked,
        };
        (Plot::HeatMap(grid), subtitle)
    }

    fn timeline(&self, chart: &ChartFile) -> (Plot, String) {
        let lang = self.lang;
        let timeline = &self.findings.timelines[&chart.name];
        let strike = timeline.first_strike();
        let forgotten = timeline.first_forgotten();
        let deals = &timeline.deals[..timeline.deals.len().min(forgotten.or(strike).unwrap_or(0) + DEALS_AFTER)];
        let mut plot = Timeline {
            deals: deals.iter().map(|deal| (deal.price.into(), deal.is_cheat)).collect(),
            stars: deals.iter().map(|deal| deal.listed_stars).collect(),
            x_title: tr!(lang, "Its deals, one after another", "이 가게의 거래 순서"),
            y_titles: [
                tr!(lang, "Price", "거래가"),
                tr!(lang, "Mean of the ten listed reviews", "목록에 보이는 후기 10개의 평균 별점"),
            ],
            ..Timeline::default()
        };
        if let Some(strike) = strike {
            plot.deal_notes.push((
                strike,
                tr!(lang, "After {strike} honest deals, it strikes", "정직한 거래 {strike}건 뒤에 속인다"),
            ));
            plot.star_notes.extend(
                deals[strike]
                    .lists_one_star
                    .then(|| (strike, tr!(lang, "The victim gives one star", "피해자가 별 1개를 준다"))),
            );
        }
        if let Some(forgotten) = forgotten {
            plot.star_notes
                .push((forgotten, tr!(lang, "That review slides off the list", "그 후기가 목록에서 밀려난다")));
        }
        let seed = timeline.seed;
        let subtitle = tr!(
            lang,
            "One run of middling outcome (seed {seed}). Orange deals are cheats",
            "결과가 중간쯤인 실행 하나(시드 {seed}). 주황색이 속인 거래"
        );
        if deals.is_empty() {
            return (
                Plot::Empty(tr!(lang, "It sold nothing in this run", "이 실행에서는 하나도 팔지 못했다")),
                subtitle,
            );
        }
        (Plot::Timeline(plot), subtitle)
    }

    fn are_alike(&self, measures: &[usize]) -> bool {
        let kind = |measure: usize| self.findings.study.measure_at(measure).take;
        measures.iter().all(|measure| kind(*measure) == kind(measures[0]))
    }

    fn panel_each(&self, measures: &[usize], plot: impl Fn(usize) -> Plot) -> (Plot, String) {
        match measures {
            [only] => (plot(*only), self.measure_label(*only)),
            _ => {
                let panels = measures.iter().map(|measure| (self.measure_label(*measure), plot(*measure)));
                (
                    if self.are_alike(measures) {
                        Plot::panels_on_one_scale(panels)
                    } else {
                        Plot::Panels(panels.collect())
                    },
                    tr!(self.lang, "Means over seeds, with 95% intervals", "시드에 대한 평균과 95% 구간"),
                )
            }
        }
    }

    /// Each line is a name, a measure, and the cells that it runs through.
    fn lines(&self, chart: &ChartFile, lines: Vec<(String, usize, &[usize])>) -> Plot {
        let Words { findings, lang } = *self;
        let (_, first_measure, first_track) = lines[0].clone();
        let rounds = lines.iter().map(|line| findings.study.cells[line.2[0]].scenario.rounds.len()).max().unwrap_or(0);
        let horizon = lines
            .iter()
            .flat_map(|line| findings.runs(line.1, line.2[0]).filter_map(|run| run.value))
            .fold(1.0, f64::max);
        let points = |measure: usize, track: &[usize]| -> Vec<Point> {
            let runs = findings.runs(measure, track[0]);
            let orders = findings.study.cells[track[0]].scenario.orders() as f64;
            match chart.kind {
                ChartKind::ByRound => (0..rounds)
                    .filter_map(|round| {
                        point(round as f64, findings.estimate(Place { measure, cell: track[0], round: Some(round) }))
                    })
                    .collect(),
                ChartKind::OverTime => (0..STRETCHES)
                    .filter_map(|stretch| {
                        let values = runs.clone().map(|run| run.over_time.get(stretch).copied().flatten());
                        point(orders * (stretch + 1) as f64 / STRETCHES as f64, Estimate::of(values))
                    })
                    .collect(),
                // A run that ended first says nothing about later orders, so the curve stops with the shortest such run.
                ChartKind::Survival => {
                    let known_to =
                        runs.clone().filter(|run| run.is_cut_short).filter_map(|run| run.value).fold(horizon, f64::min);
                    let steps = (0..=SURVIVAL_POINTS).map(|step| {
                        (known_to * (step * step) as f64 / (SURVIVAL_POINTS * SURVIVAL_POINTS) as f64).round()
                    });
                    let waiting = |orders: f64| {
                        Estimate::of_share(
                            runs.clone().map(|run| Some((run.is_cut_short || run.value? > orders).into())),
                        )
                    };
                    steps.filter_map(|orders| point(orders, waiting(orders))).collect()
                }
                _ => track
                    .iter()
                    .enumerate()
                    .filter_map(|(x, cell)| point(x as f64, findings.estimate(Place::new(measure, *cell))))
                    .collect(),
            }
        };
        let (x_names, x_title) = match chart.kind {
            ChartKind::ByRound => ((0..rounds).map(|round| format!("R{round}")).collect(), String::new()),
            ChartKind::OverTime => (vec![], tr!(lang, "Orders so far", "누적 주문 수")),
            ChartKind::Survival => (vec![], tr!(lang, "Orders since it joined", "들어온 뒤 지나간 주문 수")),
            _ => (first_track.iter().map(|cell| self.step_label(*cell).unwrap_or_default()).collect(), String::new()),
        };
        let series = lines.iter().enumerate().map(|(index, (name, measure, track))| Series {
            shop: None,
            label: Some(name.clone()),
            colour: colour(index),
            points: points(*measure, track),
        });
        let is_survival = chart.kind == ChartKind::Survival;
        Plot::Lines(Lines {
            series: merge_hidden(series),
            x_title: chart.x_title.as_ref().map_or(x_title, |title| lang.show(title)),
            y_title: if is_survival { tr!(lang, "Still waiting", "아직 기다리는 비율") } else { String::new() },
            unit: if is_survival { Unit::Percent } else { self.unit(first_measure) },
            x_names,
            level: chart.level,
            covers: Vec::new(),
        })
    }
}

/// A line that lies wholly under another would seem to be missing, so the two get one label.
fn merge_hidden(all: impl Iterator<Item = Series>) -> Vec<Series> {
    let mut merged: Vec<Series> = Vec::new();
    for series in all {
        let is_same = |(one, other): (&Point, &Point)| (one.x, one.y) == (other.x, other.y);
        let covers = |earlier: &&mut Series| {
            earlier.points.len() == series.points.len() && earlier.points.iter().zip(&series.points).all(is_same)
        };
        match merged.iter_mut().find(covers).and_then(|earlier| earlier.label.as_mut()) {
            Some(label) => *label += &format!(" = {}", series.label.unwrap_or_default()),
            None => merged.push(series),
        }
    }
    merged
}
