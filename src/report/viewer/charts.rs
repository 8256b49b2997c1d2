//! The charts of one class, from its tally.

use super::{ClassPage, Featured, ShopRole};
use crate::domain::{Price, Text};
use crate::lang::{Lang, tr};
use crate::market::Reviews;
use crate::metrics::moments::Moments;
use crate::metrics::{Prices, RoundTally, Tally};
use crate::report::chart::{Bar, Bars, Chart, GREY, Histogram, Lines, Plot, Point, Scatter, Series};
use crate::report::numbers::{Unit, count, decimal};
use crate::report::tables::{self, round_name, shop_name};

/// The shops that a chart names one by one. The rest share a bar.
const MOST_BARS: usize = 52;
const MOST_PANELS: usize = 8;

pub struct ClassCharts<'a> {
    tally: &'a Tally,
    moments: &'a Moments,
    lang: Lang,
    stamp: &'a str,
    featured: Featured,
    /// Empty unless these are the charts that Reveal shows.
    roles: &'a [ShopRole],
}

impl<'a> ClassCharts<'a> {
    pub fn new(page: &ClassPage<'a>) -> Self {
        let ClassPage { tally, moments, lang, stamp, .. } = *page;
        ClassCharts { tally, moments, lang, stamp, featured: page.featured.clone(), roles: &[] }
    }

    pub(super) fn revealed(page: &ClassPage<'a>) -> Self {
        ClassCharts { featured: Featured::by_role(page.roles), roles: page.roles, ..ClassCharts::new(page) }
    }

    fn name(&self, row: usize) -> String {
        let name = shop_name(self.tally, row, self.lang);
        match self.roles.get(row) {
            Some(role) if role.cheats || self.featured.rows.contains(&row) => format!("{name} · {}", role.label),
            _ => name,
        }
    }

    pub fn all(&self) -> Vec<Chart> {
        self.tally.rounds.keys().flat_map(|number| self.of_round(*number)).chain(self.across_rounds()).collect()
    }

    /// Share by shop, share over time, and prices by item.
    pub fn of_round(&self, number: usize) -> Vec<Chart> {
        let lang = self.lang;
        let round = &self.tally.rounds[&number];
        let title = tables::round_title(lang, number, &round.rules);
        let deals = count(round.deals);
        let chart = |name: &str, subject: String, subtitle: String, plot: &dyn Fn() -> Plot| {
            let plot = if round.deals == 0 { self.no_deals() } else { plot() };
            self.chart(&format!("round-{number}-{name}"), format!("{title}: {subject}"), subtitle, plot)
        };
        vec![
            chart(
                "share",
                tr!(lang, "share by shop", "가게별 점유율"),
                tr!(lang, "Each shop's part of the {deals} counted deals", "인정된 거래 {deals}건 가운데 각 가게의 몫"),
                &|| self.share(round),
            ),
            chart(
                "share-over-time",
                tr!(lang, "share over time", "시간에 따른 점유율"),
                tr!(
                    lang,
                    "Each shop's part of the round's deals so far. Grey lines are the other shops",
                    "라운드 시작부터 쌓인 거래 가운데 각 가게의 몫. 회색 선은 나머지 가게"
                ),
                &|| self.share_over_time(number, round),
            ),
            chart(
                "prices",
                tr!(lang, "prices by item", "품목별 거래가"),
                tr!(
                    lang,
                    "Bars count deals. The box holds the middle half, and its whiskers reach the cheapest and the dearest",
                    "막대는 거래 수, 상자는 가운데 절반, 수염은 최저가와 최고가"
                ),
                &|| self.prices(round),
            ),
        ]
    }

    pub fn across_rounds(&self) -> Vec<Chart> {
        let lang = self.lang;
        let unless_idle =
            |plot: Plot| if self.tally.rounds.values().all(|round| round.deals == 0) { self.no_deals() } else { plot };
        vec![
            self.chart(
                "rise-and-fall",
                tr!(lang, "Who rose and who fell", "오른 가게와 내려온 가게"),
                tr!(
                    lang,
                    "Share of each round's counted deals. Grey lines are the other shops",
                    "라운드마다 인정된 거래의 점유율. 회색 선은 나머지 가게"
                ),
                unless_idle(Plot::Lines(self.rise_and_fall())),
            ),
            self.chart(
                "price-moves",
                tr!(lang, "How prices moved", "거래가의 변화"),
                tr!(
                    lang,
                    "The line is the mean, the band the middle half of the deals, the dashes the reserve",
                    "선은 평균, 띠는 거래의 가운데 절반, 점선은 하한가"
                ),
                unless_idle(self.price_moves()),
            ),
            self.chart(
                "reviews-and-receipts",
                tr!(lang, "Reviews against receipts", "후기 수와 영수증 수"),
                tr!(
                    lang,
                    "A dot is a shop. Far above the dashes, its reviews have no trade behind them",
                    "점 하나가 가게 하나. 점선보다 훨씬 위에 있으면 거래 없는 후기가 많다"
                ),
                self.reviews_and_receipts(),
            ),
        ]
    }

    fn chart(&self, name: &str, title: String, subtitle: String, plot: Plot) -> Chart {
        Chart { name: name.to_owned(), title, subtitle, stamp: self.stamp.to_owned(), plot }
    }

    fn no_deals(&self) -> Plot {
        Plot::Empty(tr!(self.lang, "No deals were counted", "인정된 거래가 없습니다"))
    }

    /// A line or a dot for each featured shop, and for the busiest of the others.
    fn series(&self, weight: impl Fn(usize) -> u64, points: impl Fn(usize) -> Vec<Point>) -> Vec<Series> {
        let featured = &self.featured.rows;
        let mut others: Vec<usize> = (0..self.tally.shops.len()).filter(|row| !featured.contains(row)).collect();
        others.sort_by_cached_key(|row| std::cmp::Reverse(weight(*row)));
        let series = |&row: &usize| Series {
            label: featured.contains(&row).then(|| self.name(row)),
            colour: self.featured.colour_of(row),
            points: points(row),
            shop: Some(row),
        };
        featured.iter().chain(others.iter().take(MOST_BARS)).map(series).collect()
    }

    fn share(&self, round: &RoundTally) -> Plot {
        let ranking = round.ranking();
        let (named, rest) = ranking.split_at(if ranking.len() > MOST_BARS { MOST_BARS - 1 } else { ranking.len() });
        let bar = |&row: &usize| Bar {
            label: self.name(row),
            value: Some(round.share(row)),
            interval: None,
            colour: self.featured.colour_of(row),
            shop: Some(row),
        };
        let mut bars: Vec<Bar> = named.iter().map(bar).collect();
        if !rest.is_empty() {
            let label = tr!(self.lang, "{} others", "나머지 {}곳", rest.len());
            let value = Some(rest.iter().map(|row| round.share(*row)).sum());
            bars.push(Bar { label, value, interval: None, colour: GREY, shop: None });
        }
        Plot::Bars(Bars::new(bars, Unit::Percent))
    }

    fn share_over_time(&self, number: usize, round: &RoundTally) -> Plot {
        let mut moments = self.moments.of_round(number, self.tally);
        moments.retain(|moment| moment.deals > 0);
        let points = |row| moments.iter().map(|moment| Point::new(moment.deals as f64, moment.share(row))).collect();
        let series = self.series(|row| round.counts(row).deals, points);
        Plot::Lines(Lines {
            series,
            x_title: tr!(self.lang, "Counted deals", "인정된 거래 수"),
            unit: Unit::Percent,
            ..Lines::default()
        })
    }

    /// The catalog's items, then any others that receipts name, each with the range of its prices over all rounds.
    fn items(&self) -> Vec<(&'a Text, (Price, Price))> {
        let mut items = indexmap::IndexMap::new();
        let traded = self.tally.rounds.values().flat_map(|round| &round.items);
        let is_traded = |name: &Text| traded.clone().any(|(item, _)| item == name);
        let reserves = self
            .tally
            .catalog
            .iter()
            .filter(|item| is_traded(&item.name))
            .map(|item| (&item.name, (item.reserve, item.reserve)));
        for (name, (low, high)) in
            reserves.chain(traded.clone().map(|(name, prices)| (name, (prices.min(), prices.max()))))
        {
            let range = items.entry(name).or_insert((low, high));
            *range = (low.min(range.0), high.max(range.1));
        }
        items.into_iter().take(MOST_PANELS).collect()
    }

    fn prices(&self, round: &RoundTally) -> Plot {
        let lang = self.lang;
        let histogram = |item: &Text, range: (Price, Price), prices: &Prices| {
            let n = count(prices.n);
            let mean = decimal(prices.mean(), 1);
            let [low, high] = [0.25, 0.75].map(|share| prices.quantile(share));
            let notes = vec![
                tr!(lang, "{n} sold, mean {mean}", "{n}건, 평균 {mean}"),
                tr!(
                    lang,
                    "middle half {low}–{high}, spread {}",
                    "가운데 절반 {low}–{high}, 최고−최저 {}",
                    prices.spread()
                ),
            ];
            let reserve =
                self.tally.reserve(item).map(|reserve| (reserve, tr!(lang, "reserve {reserve}", "하한가 {reserve}")));
            Plot::Histogram(Histogram { prices: prices.clone(), range, reserve, notes })
        };
        let panel = |(item, range): (&Text, _)| {
            (
                item.to_string(),
                round.items.get(item).map_or_else(|| self.no_deals(), |prices| histogram(item, range, prices)),
            )
        };
        Plot::Panels(self.items().into_iter().map(panel).collect())
    }

    /// A point for each round that `of` gives one for.
    fn by_round(&self, of: impl Fn(&RoundTally) -> Option<(f64, Option<(f64, f64)>)>) -> Vec<Point> {
        let point = |(x, round): (usize, &RoundTally)| of(round).map(|(y, band)| Point { x: x as f64, y, band });
        self.tally.rounds.values().enumerate().filter_map(point).collect()
    }

    pub fn rise_and_fall(&self) -> Lines {
        let deals = |row: usize| self.tally.rounds.values().map(|round| round.counts(row).deals).sum();
        let series = self.series(deals, |row| self.by_round(|round| Some((round.share(row), None))));
        let x_names = self.tally.rounds.keys().map(|number| round_name(self.lang, *number)).collect();
        Lines { series, x_names, unit: Unit::Percent, ..Lines::default() }
    }

    fn price_moves(&self) -> Plot {
        let panel = |(item, (lowest, _)): (&Text, (Price, Price))| {
            let summary =
                |prices: &Prices| (prices.mean(), Some((prices.quantile(0.25).into(), prices.quantile(0.75).into())));
            let points = self.by_round(|round| round.items.get(item).map(summary));
            let series = vec![Series::named(String::new(), 0x44546a, points)];
            let x_names = self.tally.rounds.keys().map(usize::to_string).collect();
            let x_title = tr!(self.lang, "Round", "라운드");
            let level = Some(self.tally.reserve(item).unwrap_or(lowest).into());
            (item.to_string(), Plot::Lines(Lines { series, x_names, x_title, level, ..Lines::default() }))
        };
        Plot::Panels(self.items().into_iter().map(panel).collect())
    }

    fn reviews_and_receipts(&self) -> Plot {
        let lang = self.lang;
        let panel = |(number, round): (&usize, &RoundTally)| {
            let counts = |row: usize| round.counts(row);
            let mut dots = self.series(
                |row| counts(row).reviews,
                |row| vec![Point::new(counts(row).receipts_with_order as f64, counts(row).reviews as f64)],
            );
            // Names in the crowded corner would only hide each other.
            let busiest = round.shops.iter().map(|shop| shop.reviews.max(shop.receipts_with_order)).max().unwrap_or(0);
            let unbacked = Vec::from_iter(round.most_unbacked().into_iter().take(3));
            for dot in &mut dots {
                let reach = dot.points[0].x.max(dot.points[0].y);
                if reach < busiest as f64 / 4.0 {
                    dot.label = None;
                }
                // The shops that this chart is about get their names, even if they have no colour.
                if let Some(row) = dot.shop.filter(|row| reach > busiest as f64 / 2.0 || unbacked.contains(row)) {
                    dot.label = Some(self.name(row));
                }
            }
            let x_title = tr!(lang, "Receipts with an order", "주문이 있는 영수증");
            let y_title = tr!(lang, "Reviews", "후기");
            (tables::round_title(lang, *number, &round.rules), Plot::Scatter(Scatter { dots, x_title, y_title }))
        };
        let panels: Vec<_> = self
            .tally
            .rounds
            .iter()
            .filter(|(_, round)| round.rules.reviews != Reviews::None)
            .take(4)
            .map(panel)
            .collect();
        if panels.is_empty() {
            Plot::Empty(tr!(lang, "No round shows reviews", "후기가 보이는 라운드가 없습니다"))
        } else {
            Plot::Panels(panels)
        }
    }
}
