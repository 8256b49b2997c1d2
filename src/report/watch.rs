//! The lecture's WATCH questions, answered in sentences made from a run's numbers.

use super::numbers::{count, percent};
use crate::lang::{Lang, tr};
use crate::metrics::watch::{Question, Watch};

pub struct Answer {
    pub question: String,
    pub text: String,
    /// The rows of the shops that it names.
    pub shops: Vec<usize>,
}

/// How many shops an answer names at most.
const NAMED: usize = 3;

fn list<T>(parts: impl IntoIterator<Item = T>, show: impl Fn(T) -> String) -> String {
    parts.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

pub fn answers(watch: &Watch, lang: Lang) -> [Answer; 3] {
    Question::under(&watch.round.rules).map(|question| {
        let needs_deals =
            matches!(question, Question::Scatter | Question::TopShare | Question::Gap | Question::Tighter);
        let (text, shops) = match question {
            _ if needs_deals && watch.round.deals == 0 => {
                (tr!(lang, "No deals were counted.", "인정된 거래가 없습니다."), vec![])
            }
            Question::Movers | Question::Fallers | Question::Tighter if watch.previous.is_none() => (
                tr!(
                    lang,
                    "There is no earlier round with deals to compare with.",
                    "비교할 앞 라운드의 거래가 없습니다."
                ),
                vec![],
            ),
            Question::Scatter => (scatter(watch, lang), vec![]),
            Question::TopShare => top_share(watch, lang),
            Question::Gap => (
                list(watch.items(), |(item, p)| format!("{item} {} ({}–{})", p.spread(), p.min(), p.max())) + ".",
                vec![],
            ),
            Question::Movers => movers(watch, lang, true),
            Question::Fallers => movers(watch, lang, false),
            Question::Mismatch => mismatch(watch, lang),
            Question::Newcomer => newcomers(watch, lang),
            Question::Unsigned => unsigned(watch, lang),
            Question::Tighter => (tighter(watch, lang), vec![]),
        };
        Answer { question: wording(question, watch, lang), text, shops }
    })
}

fn wording(question: Question, watch: &Watch, lang: Lang) -> String {
    let [previous, first] = [watch.previous, watch.first].map(|round| round.map_or(0, |(number, _)| *number));
    match question {
        Question::Scatter => tr!(lang, "Do prices gather or scatter?", "거래가가 모이는가, 흩어지는가?"),
        Question::TopShare => tr!(
            lang,
            "Who has the top share, and are real trades behind its receipts?",
            "점유율 1위는 어디이고, 그 영수증 뒤에 실제 거래가 있는가?"
        ),
        Question::Gap => tr!(
            lang,
            "What is the gap between the dearest and the cheapest deal?",
            "가장 비싼 거래와 가장 싼 거래의 차이는?"
        ),
        Question::Movers => {
            tr!(lang, "Whose share moved once reviews built up?", "후기가 쌓이자 어느 가게의 점유율이 움직였는가?")
        }
        Question::Mismatch => {
            tr!(lang, "Whose reviews and receipts do not match?", "후기와 영수증의 수가 어긋나는 가게는?")
        }
        Question::Newcomer => tr!(
            lang,
            "How many deals passed before the newcomer's first customer?",
            "새 가게의 첫 손님까지 거래가 몇 건 지나갔는가?"
        ),
        Question::Fallers => tr!(lang, "Who fell from Round {previous}?", "Round {previous}보다 내려온 가게는?"),
        Question::Unsigned => {
            tr!(lang, "What share has the honest shop that cannot sign?", "정직하지만 서명하지 못하는 가게의 점유율은?")
        }
        Question::Tighter => {
            tr!(lang, "Are prices tighter than in Round {first}?", "거래가가 Round {first}보다 좁게 모이는가?")
        }
    }
}

fn scatter(watch: &Watch, lang: Lang) -> String {
    let halves =
        list(watch.items(), |(item, prices)| format!("{item} {}–{}", prices.quantile(0.25), prices.quantile(0.75)));
    if watch.prices_scatter() {
        tr!(
            lang,
            "They scatter. Even the middle half of the deals spans {halves}.",
            "흩어집니다. 가운데 절반만 보아도 {halves}에 걸쳐 있습니다."
        )
    } else {
        tr!(
            lang,
            "They gather. The middle half of the deals spans only {halves}.",
            "모입니다. 가운데 절반이 {halves} 안에 있습니다."
        )
    }
}

fn top_share(watch: &Watch, lang: Lang) -> (String, Vec<usize>) {
    let row = watch.round.leader().unwrap_or_default();
    let name = &watch.tally.shops[row].name;
    let share = percent(watch.round.share(row));
    let counts = watch.round.counts(row);
    let receipts = count(counts.receipts);
    let bare = count(counts.receipts - counts.receipts_with_order);
    let text = if counts.receipts == counts.receipts_with_order {
        tr!(
            lang,
            "{name}, with {share}. All {receipts} of its receipts have an order behind them.",
            "{name}, {share}. 영수증 {receipts}장 모두 뒤에 주문이 있습니다."
        )
    } else {
        tr!(
            lang,
            "{name}, with {share}. But {bare} of its {receipts} receipts have no order behind them.",
            "{name}, {share}. 그러나 영수증 {receipts}장 가운데 {bare}장은 뒤에 주문이 없습니다."
        )
    };
    (text, vec![row])
}

fn movers(watch: &Watch, lang: Lang, with_rises: bool) -> (String, Vec<usize>) {
    let moves = watch.moves();
    let falls: Vec<_> = moves.iter().take(NAMED).filter(|(_, before, now)| now < before).collect();
    let rises: Vec<_> = moves.iter().rev().take(NAMED).filter(|(_, before, now)| with_rises && now > before).collect();
    let show = |moves: &[&(usize, f64, f64)]| match moves {
        [] => tr!(lang, "nobody", "없음"),
        _ => list(moves, |(row, before, now)| {
            format!("{} {} → {}", watch.tally.shops[*row].name, percent(*before), percent(*now))
        }),
    };
    let up = show(&rises);
    let down = show(&falls);
    let text = if with_rises {
        tr!(lang, "Up: {up}. Down: {down}.", "오른 곳: {up}. 내린 곳: {down}.")
    } else {
        tr!(lang, "Down: {down}.", "내린 곳: {down}.")
    };
    (text, rises.iter().chain(&falls).map(|(row, ..)| *row).collect())
}

fn mismatch(watch: &Watch, lang: Lang) -> (String, Vec<usize>) {
    let rows: Vec<usize> = watch.round.most_unbacked().into_iter().take(NAMED).collect();
    let sentence = |row: &usize| {
        let name = &watch.tally.shops[*row].name;
        let counts = watch.round.counts(*row);
        let [reviews, receipts, unbacked] =
            [counts.reviews, counts.receipts_with_order, counts.unbacked_reviews].map(count);
        tr!(
            lang,
            "{name} has {reviews} reviews on {receipts} ordered receipts; {unbacked} came with no order. ",
            "{name}: 후기 {reviews}개, 주문이 있는 영수증 {receipts}장, 주문 없는 후기 {unbacked}개. "
        )
    };
    let nobody =
        || tr!(lang, "Nobody's: every review came with an order.", "없습니다. 모든 후기 뒤에 주문이 있습니다.");
    (if rows.is_empty() { nobody() } else { rows.iter().map(sentence).collect() }, rows)
}

fn newcomers(watch: &Watch, lang: Lang) -> (String, Vec<usize>) {
    let rows: Vec<usize> = watch.newcomers().into_iter().take(NAMED).collect();
    let sentence = |row: &usize| {
        let shop = &watch.tally.shops[*row];
        let passed = count(watch.tally.deals_since_join(*row));
        match shop.first_customer_after {
            Some(deals) => tr!(
                lang,
                "{} had its first customer after {} deals. ",
                "{}: 거래 {}건이 지난 뒤 첫 손님이 왔습니다. ",
                shop.name,
                count(deals)
            ),
            None => tr!(
                lang,
                "{} had no customer in {passed} deals. ",
                "{}: 거래 {passed}건이 지나도록 손님이 없었습니다. ",
                shop.name
            ),
        }
    };
    let nobody = || tr!(lang, "No shop joined in this round.", "이 라운드에 새로 들어온 가게가 없습니다.");
    (if rows.is_empty() { nobody() } else { rows.iter().map(sentence).collect() }, rows)
}

fn unsigned(watch: &Watch, lang: Lang) -> (String, Vec<usize>) {
    let mut rows = watch.unsigned();
    if rows.is_empty() {
        return (tr!(lang, "Every shop that sold also signed.", "판매한 가게는 모두 서명했습니다."), rows);
    }
    let shops = rows.len();
    let share = percent(rows.iter().map(|row| watch.round.share(*row)).sum());
    let before =
        watch.previous.map(|(number, round)| (number, percent(rows.iter().map(|row| round.share(*row)).sum())));
    let before = before.map_or(String::new(), |(number, share)| {
        tr!(lang, " (in Round {number}: {share})", " (Round {number}에서는 {share})")
    });
    rows.truncate(8);
    let sold =
        list(&rows, |row| format!("{} {}", watch.tally.shops[*row].name, count(watch.round.counts(*row).receipts)));
    (
        tr!(
            lang,
            "{share}{before}, over the {shops} that signed nothing. Receipts that did not count: {sold}.",
            "서명하지 않은 가게 {shops}곳을 합쳐 {share}{before}입니다. 인정되지 않은 영수증: {sold}."
        ),
        rows,
    )
}

fn tighter(watch: &Watch, lang: Lang) -> String {
    let items = watch.prices_then_and_now();
    let halves = list(&items, |(item, then, now)| format!("{item} {} → {}", then.middle_half(), now.middle_half()));
    let spreads = list(&items, |(item, then, now)| format!("{item} {} → {}", then.spread(), now.spread()));
    let verdict = match items.iter().filter(|(_, then, now)| now.middle_half() < then.middle_half()).count() {
        0 => tr!(lang, "No.", "아닙니다."),
        some if some < items.len() => tr!(lang, "For some items.", "일부 품목만 그렇습니다."),
        _ => tr!(lang, "Yes.", "그렇습니다."),
    };
    tr!(
        lang,
        "{verdict} The width of the middle half: {halves}. Dearest less cheapest: {spreads}.",
        "{verdict} 가운데 절반의 폭: {halves}. 최고가와 최저가의 차이: {spreads}."
    )
}
