//! The charts that a study file asks for.

use super::batch_page::{bar, point};
use super::chart::{Bars, Lines, PALETTE, Plot, Point, Series, Stacks, colour};
use super::numbers::Unit;
use crate::lab::study::file::{ChartFile, ChartKind};
use crate::lab::study::probe::STRETCHES;
use crate::lab::study::{Findings, Place};
use crate::lang::{Lang, tr};
use crate::metrics::Estimate;

const SURVIVAL_POINTS: usize = 60;

#[derive(Clone, Copy)]
pub struct StudyCharts<'a> {
    pub findings: &'a Findings<'a>,
    pub lang: Lang,
}

impl StudyCharts<'_> {
    pub fn measure_label(&self, index: usize) -> String {
        let study = self.findings.study;
        let measure = study.measure_at(index);
        let is_alone = study.file.measures.values().filter(|other| other.take == measure.take).count() == 1;
        match &measure.label {
            Some(label) => self.lang.show(label),
            None if is_alone && !measure.sum => self.lang.show(measure.take.label()),
            None => study.file.measures.keys().nth(index).cloned().unwrap_or_default(),
        }
    }

    fn arm_label(&self, cell: usize) -> String {
        let arm = &self.findings.study.file.arms[self.findings.study.cells[cell].arm];
        arm.label.as_ref().map_or_else(|| arm.name.clone(), |label| self.lang.show(label))
    }

    pub fn cell_label(&self, cell: usize) -> String {
        self.findings.study.cells[cell].at.iter().fold(self.arm_label(cell), |label, at| format!("{label}: {at}"))
    }

    pub fn unit(&self, measure: usize) -> Unit {
        self.findings.study.measure_at(measure).unit()
    }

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
                let bars = measures
                    .iter()
                    .map(|measure| bar(self.measure_label(*measure), found(*measure, cells[0]), PALETTE[0]));
                (Plot::Bars(Bars::new(bars, self.unit(measures[0]))), self.cell_label(cells[0]))
            }
            ChartKind::Bars => self.panel_each(&measures, |measure| {
                let bars = cells.iter().map(|cell| bar(self.cell_label(*cell), found(measure, *cell), PALETTE[0]));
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
        let StudyCharts { findings, lang } = *self;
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
            _ => (
                first_track.iter().map(|cell| findings.study.cells[*cell].at.clone().unwrap_or_default()).collect(),
                String::new(),
            ),
        };
        let series = lines.iter().enumerate().map(|(index, (name, measure, track))| Series {
            label: Some(name.clone()),
            colour: colour(index),
            points: points(*measure, track),
        });
        let is_survival = chart.kind == ChartKind::Survival;
        Plot::Lines(Lines {
            series: series.collect(),
            x_title: chart.x_title.as_ref().map_or(x_title, |title| lang.show(title)),
            y_title: if is_survival { tr!(lang, "Still waiting", "아직 기다리는 비율") } else { String::new() },
            unit: if is_survival { Unit::Percent } else { self.unit(first_measure) },
            x_names,
            level: chart.level,
            covers: Vec::new(),
        })
    }
}
