//! The lecture's WATCH questions, answered in sentences made from a run's numbers.

use super::numbers::{count, counted, or_none, percent};
use super::tables::{Table, shop_name};
use super::watch_beyond;
use crate::lang::{Lang, tr};
use crate::metrics::watch::{Fall, Question, Watch};

pub struct Answer {
    pub question: String,
    pub text: String,
    /// The rows of the shops that it names.
    pub shops: Vec<usize>,
}

/// How many shops one list names at most.
const NAMED: usize = 6;

fn list<T>(parts: impl IntoIterator<Item = T>, show: impl Fn(T) -> String) -> String {
    parts.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

/// The first few of `rows`, and how many more there are. It adds those that it names to `named`.
fn some_of(rows: &[usize], named: &mut Vec<usize>, lang: Lang, show: impl Fn(usize) -> String) -> String {
    let (shown, others) = rows.split_at(rows.len().min(NAMED));
    named.extend(shown);
    let text = list(shown.iter().copied(), show);
    if others.is_empty() { text } else { tr!(lang, "{text} and {} more", "{text} 외 {}곳", others.len()) }
}

/// Every figure that `answers` give of a shop, and the shop that each row is about.
pub fn figures_behind(watch: &Watch, answers: &[Answer], lang: Lang) -> (Table, Vec<usize>) {
    let rows = indexmap::IndexSet::<usize>::from_iter(answers.iter().flat_map(|answer| answer.shops.clone()));
    let row = |row: usize| {
        let shop = watch.round.counts(row);
        let before = or_none(watch.previous, |(_, round)| percent(round.share(row)));
        let counts = [
            shop.receipts,
            shop.unbacked_receipts(),
            shop.unsigned,
            shop.reviews,
            shop.unbacked_praise,
            shop.unbacked_smears(),
        ];
        let names = [shop_name(watch.tally, row, lang), before, percent(watch.round.share(row))];
        names.into_iter().chain(counts.map(count)).collect()
    };
    let header = tr!(
        lang,
        "Shop|Share before|Share|Receipts|With no order of their own|Unsigned|Reviews|Praise with no order|Smears with no order",
        "가게|앞 라운드 점유율|점유율|영수증|제 주문이 없는 영수증|서명 없음|후기|주문 없는 칭찬|주문 없는 비방"
    );
    (Table::new(header, rows.iter().copied().map(row)), rows.into_iter().collect())
}

pub fn answers(watch: &Watch, lang: Lang) -> [Answer; 3] {
    if let Some(answers) = watch_beyond::answers(watch, lang) {
        return answers;
    }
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
            Question::Gap => (gap(watch, lang), vec![]),
            Question::Movers => movers(watch, lang),
            Question::Fallers => fallers(watch, lang),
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
        Question::Fallers => tr!(lang, "Who fell from Round {previous}?", "라운드 {previous}보다 내려온 가게는?"),
        Question::Unsigned => {
            tr!(lang, "What share has the honest shop that cannot sign?", "정직하지만 서명하지 못하는 가게의 점유율은?")
        }
        Question::Tighter => {
            tr!(lang, "Are prices tighter than in Round {first}?", "거래가가 라운드 {first}보다 좁게 모이는가?")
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
    let name = shop_name(watch.tally, row, lang);
    let share = percent(watch.round.share(row));
    let counts = watch.round.counts(row);
    let receipts = count(counts.receipts);
    let bare = count(counts.unbacked_receipts());
    let text = if counts.unbacked_receipts() == 0 {
        tr!(
            lang,
            "{name}, with {share}. All {receipts} of its receipts have an order behind them.",
            "{name}, {share}. 영수증 {receipts}장 모두 뒤에 주문이 있습니다."
        )
    } else {
        tr!(
            lang,
            "{name}, with {share}. But {bare} of its {receipts} receipts have no order of their own behind them.",
            "{name}, {share}. 그러나 영수증 {receipts}장 가운데 {bare}장은 뒤에 제 주문이 없습니다."
        )
    };
    (text, vec![row])
}

fn gap(watch: &Watch, lang: Lang) -> String {
    let all =
        list(watch.items(), |(item, prices)| format!("{item} {} ({}–{})", prices.spread(), prices.min(), prices.max()));
    if watch.items().all(|(_, prices)| prices.sound_range == Some((prices.min(), prices.max()))) {
        return all + ".";
    }
    let sound = list(watch.items(), |(item, prices)| {
        format!("{item} {}", or_none(prices.sound_range, |(lowest, highest)| count((highest - lowest).into())))
    });
    tr!(
        lang,
        "{all}. Without receipts that have no order or are over its budget: {sound}.",
        "{all}. 주문이 없거나 예산을 넘긴 영수증을 빼면: {sound}."
    )
}

/// Such as `pine 3.1% → 12.0%`.
fn share_move(watch: &Watch, row: usize, lang: Lang) -> String {
    let before = watch.previous.map_or(0.0, |(_, round)| round.share(row));
    format!("{} {} → {}", shop_name(watch.tally, row, lang), percent(before), percent(watch.round.share(row)))
}

fn movers(watch: &Watch, lang: Lang) -> (String, Vec<usize>) {
    let moves = watch.large_moves();
    let mut named = Vec::new();
    let [up, down] = [true, false].map(|has_risen| {
        let rows =
            Vec::from_iter(moves.iter().filter(|(_, before, now)| (now > before) == has_risen).map(|(row, ..)| *row));
        if rows.is_empty() {
            tr!(lang, "nobody", "없음")
        } else {
            some_of(&rows, &mut named, lang, |row| share_move(watch, row, lang))
        }
    });
    (tr!(lang, "Up by two points or more: {up}. Down: {down}.", "2%p 이상 오른 곳: {up}. 내린 곳: {down}."), named)
}

fn fallers(watch: &Watch, lang: Lang) -> (String, Vec<usize>) {
    let mut named = Vec::new();
    let mut sentences = Vec::new();
    for alike in watch.falls().chunk_by(|one, next| one.1 == next.1) {
        let rows = Vec::from_iter(alike.iter().map(|(row, _)| *row));
        let shops = some_of(&rows, &mut named, lang, |row| share_move(watch, row, lang));
        sentences.push(match alike[0].1 {
            Fall::Unbacked => tr!(
                lang,
                "Because receipts with no order of their own no longer count: {shops}.",
                "제 주문이 없는 영수증이 더는 인정되지 않아서: {shops}."
            ),
            Fall::Unsigned => {
                tr!(
                    lang,
                    "Because unsigned receipts no longer count: {shops}.",
                    "서명 없는 영수증이 더는 인정되지 않아서: {shops}."
                )
            }
            Fall::FewerBuyers => tr!(lang, "With fewer sales: {shops}.", "판매가 줄어서: {shops}."),
        });
    }
    if sentences.is_empty() {
        sentences.push(tr!(lang, "Nobody lost two points or more.", "2%p 이상 내려온 가게가 없습니다."));
    }
    (sentences.join(" "), named)
}

fn mismatch(watch: &Watch, lang: Lang) -> (String, Vec<usize>) {
    let name = |row: usize| shop_name(watch.tally, row, lang);
    let counts = |row: usize| watch.round.counts(row);
    let mut named = Vec::new();
    let mut sentences = Vec::new();
    let praised = some_of(&watch.praised(), &mut named, lang, |row| {
        format!("{} {}", name(row), count(counts(row).unbacked_praise))
    });
    if !praised.is_empty() {
        sentences.push(tr!(
            lang,
            "Praised in reviews with no order: {praised}.",
            "주문 없는 칭찬을 받은 곳: {praised}."
        ));
    }
    let smeared = some_of(&watch.smeared(), &mut named, lang, |row| {
        format!("{} {}", name(row), count(counts(row).unbacked_smears()))
    });
    if !smeared.is_empty() {
        sentences.push(tr!(
            lang,
            "Smeared in such reviews, and so victims: {smeared}.",
            "주문 없는 비방을 당한 피해 가게: {smeared}."
        ));
    }
    if sentences.is_empty() {
        sentences.push(tr!(
            lang,
            "No shop has more than two reviews with no order.",
            "주문 없는 후기가 셋 이상인 가게는 없습니다."
        ));
    }
    if let Some(row) = watch.largest_review_gap() {
        named.push(row);
        sentences.push(tr!(
            lang,
            "The widest gap is {}'s, with {} reviews on {} receipts; a visit with no deal can bring a review too.",
            "차이가 가장 큰 곳은 {}(후기 {}개, 영수증 {}장)입니다. 결렬된 방문에도 후기는 달립니다.",
            name(row),
            count(counts(row).reviews),
            count(counts(row).receipts)
        ));
    }
    (sentences.join(" "), named)
}

fn newcomer(watch: &Watch, row: usize, lang: Lang) -> String {
    let shop = &watch.tally.shops[row];
    let name = shop_name(watch.tally, row, lang);
    if let Some(earlier) = watch.imitated(row) {
        let other = &watch.tally.shops[earlier].name;
        return tr!(
            lang,
            "{name} is no ordinary newcomer: its name imitates {other}",
            "{name}: {other}의 이름을 흉내 낸 곳이라 보통의 새 가게가 아닙니다"
        );
    }
    let amount = |deals: u64| lang.pick(counted(deals, "deal"), count(deals));
    let sale = match shop.first_customer_after.map(amount) {
        Some(deals) => {
            tr!(lang, "{name} made its first sale after {deals}", "{name}: 거래 {deals}건이 지난 뒤 처음 팔았습니다")
        }
        None => {
            let deals = amount(watch.tally.deals_since_join(row));
            tr!(lang, "{name} sold nothing in {deals}", "{name}: 거래 {deals}건이 지나도록 팔지 못했습니다")
        }
    };
    match shop.first_visit_after.filter(|visit| Some(*visit) != shop.first_customer_after).map(count) {
        Some(deals) => tr!(
            lang,
            "{sale} (a first visitor came after {deals}, and walked away)",
            "{sale}(첫 방문은 {deals}건 뒤였고 결렬)"
        ),
        None => sale,
    }
}

fn newcomers(watch: &Watch, lang: Lang) -> (String, Vec<usize>) {
    let mut named = Vec::new();
    match some_of(&watch.newcomers(), &mut named, lang, |row| newcomer(watch, row, lang)) {
        none if none.is_empty() => {
            (tr!(lang, "No shop joined in this round.", "이 라운드에 새로 들어온 가게가 없습니다."), named)
        }
        text => (text + ".", named),
    }
}

fn unsigned(watch: &Watch, lang: Lang) -> (String, Vec<usize>) {
    let (doubtful, clean): (Vec<usize>, _) = watch.unsigned().into_iter().partition(|row| watch.has_a_bad_record(*row));
    let mut named = Vec::new();
    let each = |row: usize| {
        let receipts = count(watch.round.counts(row).receipts);
        tr!(
            lang,
            "{} (unsigned receipts: {receipts})",
            "{}(서명 없는 영수증 {receipts}장)",
            share_move(watch, row, lang)
        )
    };
    let mut text = match some_of(&clean, &mut named, lang, each) {
        none if none.is_empty() => tr!(
            lang,
            "Every shop with a clean record that sold also signed.",
            "기록이 깨끗한 판매 가게는 모두 서명했습니다."
        ),
        shops => shops + ".",
    };
    if !doubtful.is_empty() {
        let shops = some_of(&doubtful, &mut named, lang, each);
        text += &tr!(
            lang,
            " These signed nothing either, but have complaints or bills over budget: {shops}.",
            " 서명하지 않았지만 불만 후기나 예산을 넘긴 청구가 있는 곳: {shops}."
        );
    }
    (text, named)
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
