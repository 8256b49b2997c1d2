//! One strategy's score: how it compares, where it loses money, and what to change.

use std::cmp::Ordering;

use serde_json::{Value, json};

use super::batch_page::{BatchPage, signed, with_interval};
use super::numbers::{NONE, Unit, decimal, or_none};
use super::scoreboard::{Line, Scoreboard, other_names, too_few_seeds};
use super::tables::Table;
use crate::config::{ENTRANT, set_flags};
use crate::domain::{Role, quoted};
use crate::lab::advice::Advice;
use crate::lab::arena::{Arena, Ground};
use crate::lab::batch::Batch;
use crate::lab::entrant::Entrant;
use crate::lab::score::{Over, Scorecard, headline};
use crate::lab::score_probe::Mishap;
use crate::lab::scored::Scored;
use crate::lab::sweep::label;
use crate::lang::{Lang, Phrase, tr};
use crate::metrics::Estimate;

/// Gives the command that replays an order, from its market, its seed and its id.
pub type Replay<'a> = &'a dyn Fn(usize, u64, &str) -> String;

pub struct Score<'a> {
    pub board: Scoreboard<'a>,
    pub card: &'a Scorecard,
    /// The other version first, if there is one, and then the baselines.
    pub rivals: &'a [Scorecard],
    /// For a buyer.
    pub advice: Option<&'a Advice>,
    /// None if the strategy may play otherwise a second time.
    pub replay: Option<Replay<'a>>,
}

/// The command that plays one order of a trial again. `typed` are the user's own `--set`s.
pub fn replay_command(
    arena: &Arena,
    entrant: &Entrant,
    typed: &[(String, String)],
    (market, seed, order): (usize, u64, &str),
) -> String {
    let market = &arena.markets[market];
    let changes = arena.changes(market, entrant.role).unwrap_or_default();
    let changes = changes.into_iter().map(|(key, value)| (key, label(&value)));
    let sets = set_flags(&Vec::from_iter(typed.iter().cloned().chain(changes)));
    // Every shell reads a forward slash, on Windows too.
    let [source, strategy] = [&market.source, &entrant.strategy].map(|path| path.replace('\\', "/"));
    let strategy = quoted(&format!("{ENTRANT}={strategy}"));
    format!("trustmarket explain {} {order} --seed {seed} --{} {strategy}{sets}", quoted(&source), entrant.role.name())
}

impl<'a> Score<'a> {
    pub fn new(arena: &'a Arena, scored: &'a Scored, lang: Lang, replay: Replay<'a>) -> Self {
        let role = scored.card.entrant.role;
        Score {
            board: Scoreboard { arena, role, lang, all_knowing: scored.all_knowing.as_ref() },
            card: &scored.card,
            rivals: &scored.rivals,
            advice: scored.advice.as_ref(),
            replay: scored.can_replay.then_some(replay),
        }
    }

    /// A page that has only its title and its stamp.
    pub fn empty_page(&self, batch: &Batch) -> BatchPage {
        let lang = self.board.lang;
        let name = &self.card.entrant.label;
        let title = tr!(lang, "The score of {name}", "{name}의 점수");
        BatchPage::new(lang, title, &format!("score {name}"), &self.board.arena.seeds, batch)
    }
    pub fn fill(&self, page: &mut BatchPage) {
        let board = &self.board;
        let lang = board.lang;
        let mut cards = vec![self.card];
        cards.extend(self.rivals);
        let details = board.detail_tables(&cards);
        cards.extend(board.all_knowing);
        page.findings.extend(other_names(self.card, lang));
        page.findings.extend(too_few_seeds(board.arena, lang));
        page.findings.extend(board.arena.grounds().into_iter().map(|ground| self.verdict(ground)));
        page.tables.push((board.heading(), board.headline_table(&cards)));
        page.leading_tables = 1;
        page.tables.extend(details);
        page.tables.push((tr!(lang, "Paired differences", "같은 시드끼리의 차이"), self.differences()));
        page.tables.push((tr!(lang, "Market by market", "시장별 결과"), self.by_market()));
        self.add_charts(page, &cards);
        if board.role == Role::Buyer {
            page.tables.push((tr!(lang, "Its worst orders", "가장 나빴던 주문"), self.worst_orders()));
        }
        page.advice = Some(self.advice_list());
    }

    pub(super) fn lead_over(&self, rival: &Scorecard, over: Over) -> Estimate {
        self.card.minus(rival, headline(self.board.role), over)
    }

    fn verdict(&self, ground: Ground) -> String {
        let lang = self.board.lang;
        let over = Over::Ground(ground);
        let figure = with_interval(self.card.estimate(headline(self.board.role), over), Unit::Number);
        let what = self.board.heading().to_lowercase();
        let mut sentences = vec![format!("{}: {what} {figure}.", lang.show(ground.label()))];
        for sign in [Ordering::Greater, Ordering::Less, Ordering::Equal] {
            let name = |rival: &Scorecard| {
                let lead = self.lead_over(rival, over);
                let size = or_none(lead.estimate, |lead| Unit::Number.show(lead.abs()));
                let label = &rival.entrant.label;
                (lead.sign() == sign).then(|| match sign {
                    Ordering::Equal => label.clone(),
                    _ => tr!(lang, "{label} (by {size})", "{label}({size} 차이)"),
                })
            };
            let names = Vec::from_iter(self.rivals.iter().filter_map(name)).join(", ");
            if !names.is_empty() {
                sentences.push(match sign {
                    Ordering::Greater => tr!(lang, "Better than {names}.", "{names}보다 낫습니다."),
                    Ordering::Less => tr!(lang, "Worse than {names}.", "{names}보다 못합니다."),
                    Ordering::Equal => {
                        tr!(
                            lang,
                            "Against {names}, the difference is only noise.",
                            "{names} 대비 차이는 우연 수준입니다."
                        )
                    }
                });
            }
        }
        sentences.join(" ")
    }

    fn differences(&self) -> Table {
        let lang = self.board.lang;
        let grounds = self.board.arena.grounds();
        let row = |rival: &Scorecard| {
            let figures = grounds.iter().map(|ground| {
                let lead = self.lead_over(rival, Over::Ground(*ground));
                let figure = signed(lead, Unit::Number);
                if lead.sign().is_eq() { tr!(lang, "{figure} noise", "{figure} 우연") } else { figure }
            });
            [rival.entrant.label.clone()].into_iter().chain(figures).collect()
        };
        let first = tr!(lang, "Its lead over", "비교 대상");
        let header = [first].into_iter().chain(grounds.iter().map(|ground| lang.show(ground.label())));
        let mut table = Table::with_columns(header, self.rivals.iter().map(row));
        table.legend.push((
            tr!(lang, "noise", "우연"),
            tr!(
                lang,
                "Both got the same orders on each seed. The interval of their difference holds zero, so it may be luck.",
                "시드마다 둘이 같은 주문을 받았습니다. 차이의 구간에 0이 들어 있으면 운일 수 있습니다."
            ),
        ));
        table
    }

    fn beaten_by(&self, market: usize) -> Vec<&str> {
        let winners = self.rivals.iter().filter(|rival| rival.beats(self.card, Over::Market(market)));
        winners.map(|rival| rival.entrant.label.as_str()).collect()
    }

    fn by_market(&self) -> Table {
        let lang = self.board.lang;
        let markets = self.board.arena.markets.iter().enumerate();
        let lines = markets.map(|(index, market)| Line {
            name: market.label.clone(),
            card: self.card,
            over: Over::Market(index),
        });
        let mut table = self.board.table(tr!(lang, "Market", "시장"), lines);
        table.header.insert(1, tr!(lang, "Beaten by", "더 잘한 전략"));
        for (market, row) in table.rows.iter_mut().enumerate() {
            let winners = self.beaten_by(market);
            row.insert(1, if winners.is_empty() { tr!(lang, "nobody", "없음") } else { winners.join(", ") });
        }
        table.legend = self.board.market_terms();
        table
    }

    /// For each headline result, the worst order of each kind.
    fn worst_orders(&self) -> Table {
        let lang = self.board.lang;
        let arena = self.board.arena;
        let mut orders = Vec::new();
        for (market, runs) in self.card.runs.iter().enumerate() {
            for (run, seed) in runs.iter().zip(arena.seeds.clone()) {
                orders.extend(run.worst.iter().map(|worst| (worst, market, seed)));
            }
        }
        orders.sort_by(|a, b| b.0.shortfall.total_cmp(&a.0.shortfall));
        let mut shown = Vec::new();
        let mut rows = Vec::new();
        for (worst, market, seed) in orders {
            let kind = (arena.markets[market].ground, worst.mishap);
            if shown.contains(&kind) {
                continue;
            }
            shown.push(kind);
            let what = match worst.mishap {
                Mishap::Cheated => Phrase("It was cheated", "속았다"),
                Mishap::Overpaid => Phrase("It paid too much", "비싸게 샀다"),
                Mishap::Missed => Phrase("It missed a deal", "거래를 놓쳤다"),
            };
            let shop = if worst.shop_role.is_empty() { NONE } else { &worst.shop_role };
            let mut row =
                vec![arena.markets[market].label.clone(), lang.show(what), worst.item.to_string(), shop.into()];
            row.push(decimal(worst.shortfall, 0));
            row.push(or_none(self.replay, |replay| replay(market, seed, &worst.order)));
            rows.push(row);
        }
        let header =
            tr!(lang, "Market|What happened|Item|Shop|Lost|Replay it", "시장|무슨 일|품목|가게|손실|다시 보기");
        let mut table = Table { commands: self.replay.map(|_| 5), ..Table::new(header, rows) };
        table.legend.push((
            table.header[4].clone(),
            tr!(lang, "Against buying honest goods at the reserve.", "정직한 물건을 하한가에 샀을 때와의 차이."),
        ));
        if self.replay.is_none() {
            let why = tr!(lang, "None: it may not play the same way twice.", "없음: 다시 돌리면 달라질 수 있습니다.");
            table.legend.push((table.header[5].clone(), why));
        }
        table
    }

    pub fn summary(&self) -> Value {
        let arena = self.board.arena;
        let compare = |json: &mut Value, rival: &Scorecard, over: Over| {
            let lead = self.lead_over(rival, over);
            json["difference"] = json!(lead);
            json["only_noise"] = lead.sign().is_eq().into();
        };
        let compared = |rival: &Scorecard| {
            let mut json = self.board.json(rival);
            compare(&mut json, rival, Over::All);
            for ground in arena.grounds() {
                compare(&mut json[ground.key()], rival, Over::Ground(ground));
            }
            json
        };
        let mut summary = self.board.json(self.card);
        summary["rivals"] = self.rivals.iter().map(compared).collect();
        let markets = arena.markets.iter().enumerate();
        summary["beaten_by"] = markets.map(|(index, market)| (&market.label, self.beaten_by(index))).collect();
        if let Some(advice) = self.advice {
            let step = |(skill, gains): &(_, Vec<Estimate>)| {
                let labels = advice.markets.iter().map(|market| &arena.markets[*market].label);
                json!({"skill": skill, "gain": Value::from_iter(labels.zip(gains.iter().map(|gain| json!(gain))))})
            };
            summary["advice"] = advice.gains.iter().map(step).collect();
        }
        summary
    }
}
