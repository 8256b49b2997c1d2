//! A plan as a run of show: the schedule, each lesson's chance, what the dashboard will show, and the trade-offs.

use serde_json::{Value, json};

use super::batch_page::{BatchPage, bar, with_interval};
use super::chart::{Bars, PALETTE, Plot};
use super::numbers::{Unit, decimal, or_none};
use super::tables::{Table, round_name, round_title};
use crate::lab::batch::Batch;
use crate::lab::plan::{ENOUGH_CHANCE, ENOUGH_LESSONS, EXPECTED, Plan, Rehearsal, round_of};
use crate::lang::{Lang, Phrase, tr};
use crate::metrics::Estimate;
use crate::metrics::watch::Question;

/// What a lesson needs, for when it is not to be had.
fn needs(question: Question) -> Phrase {
    match question {
        Question::Scatter | Question::Gap => {
            Phrase("It needs shops that sell at different prices.", "서로 다른 값에 파는 가게들이 있어야 합니다.")
        }
        Question::TopShare => Phrase(
            "It needs a forger whose phantom receipts outnumber the best shop's real deals; a smaller `every` gives more.",
            "위조 가게의 가짜 영수증이 1위 가게의 실제 거래보다 많아야 합니다. `every`를 줄이면 늘어납니다.",
        ),
        Question::Movers => Phrase(
            "It needs enough orders for buyers to crowd at a well-reviewed shop.",
            "구매자가 후기 좋은 가게로 몰릴 만큼 주문이 많아야 합니다.",
        ),
        Question::Mismatch => Phrase("It needs a review bot or a forger.", "후기 봇이나 위조 가게가 있어야 합니다."),
        Question::Newcomer => Phrase(
            "Any buyer that explores may find the newcomer early, and students' buyers explore whatever the house does.",
            "탐색하는 구매자는 누구든 새 가게를 일찍 찾을 수 있고, 학생들의 구매자는 하우스와 상관없이 탐색합니다.",
        ),
        Question::Fallers => Phrase(
            "It needs a forger with at least an even share in the round before.",
            "앞 라운드에서 평균 이상의 점유율을 가진 위조 가게가 있어야 합니다.",
        ),
        Question::Unsigned => Phrase(
            "It needs a shop that cannot sign, and buyers who still go there.",
            "서명하지 못하는 가게와, 그래도 그곳을 찾는 구매자가 있어야 합니다.",
        ),
        Question::Tighter => Phrase(
            "It needs buyers to settle on a few shops with like prices, which depends on the students' shops.",
            "구매자가 값이 비슷한 몇 가게에 자리 잡아야 하는데, 이는 학생들의 가게에 달려 있습니다.",
        ),
    }
}

fn whole_percent(chance: Estimate) -> String {
    or_none(chance.estimate, |chance| decimal(chance * 100.0, 0) + "%")
}

fn is_likely(chance: Estimate) -> bool {
    chance.estimate >= Some(ENOUGH_CHANCE)
}

fn house_buyers(count: usize, lang: Lang) -> String {
    match count {
        0 => tr!(lang, "1, never exploring", "탐색하지 않는 1명"),
        _ => tr!(lang, "{count}, exploring", "탐색하는 {count}명"),
    }
}

fn clock(minutes: u32) -> String {
    format!("{}:{:02}", minutes / 60, minutes % 60)
}

/// The minutes from the start at which the newcomer joins.
fn newcomer_minute(plan: &Plan) -> u32 {
    let schedule = &plan.best.schedule;
    let round = schedule.newcomer_joins(&plan.scenario) as usize;
    schedule.minutes[..round].iter().sum::<u32>()
        + (f64::from(schedule.minutes[round]) * schedule.newcomer_share).round() as u32
}

pub fn page(plan: &Plan, students: usize, batch: &Batch, lang: Lang) -> BatchPage {
    let title = tr!(lang, "A plan for {students} students", "학생 {students}명의 수업 계획");
    let source = tr!(lang, "plan {} · {students} students", "plan {} · 학생 {students}명", plan.config.name());
    let mut page = BatchPage::new(lang, title, &source, &plan.seeds, batch);
    fill(&mut page, plan);
    page
}

fn fill(page: &mut BatchPage, plan: &Plan) {
    let lang = page.lang;
    let Plan { best, scenario, .. } = plan;
    page.notes[0] = tr!(
        lang,
        "Brackets hold the middle 90% of simulated classes, around their median.",
        "괄호는 시뮬레이션한 수업 가운데 90%가 드는 범위이고, 그 앞의 수는 중앙값입니다."
    );
    let lengths = Vec::from_iter(best.schedule.minutes.iter().map(u32::to_string)).join(" + ");
    let total: u32 = best.schedule.minutes.iter().sum();
    let buyers = house_buyers(best.schedule.house_buyers, lang);
    let joins = clock(newcomer_minute(plan));
    page.findings.push(tr!(
        lang,
        "Play {lengths} = {total} minutes. House buyers: {buyers}. The newcomer joins at {joins}.",
        "{lengths} = {total}분을 진행하세요. 하우스 구매자: {buyers}. 새 가게는 {joins}에 들어옵니다."
    ));
    let enough = whole_percent(best.chance_of_enough());
    let goal = if is_likely(best.chance_of_enough()) {
        String::new()
    } else {
        tr!(lang, " No schedule that was tried reaches 80%.", " 시도한 일정 가운데 80%에 닿는 것은 없었습니다.")
    };
    page.findings.push(tr!(
        lang,
        "At least {ENOUGH_LESSONS} of the nine lessons show in {enough} of classes.{goal}",
        "수업의 {enough}에서 아홉 교훈 가운데 {ENOUGH_LESSONS}개 이상이 드러납니다.{goal}"
    ));
    for question in Question::ALL.into_iter().filter(|question| !is_likely(best.chance(*question))) {
        let why = match round_of(scenario, question) {
            Some(_) => needs(question),
            None => Phrase(
                "The config has no round with the rules for it.",
                "설정에 이 교훈에 맞는 규칙의 라운드가 없습니다.",
            ),
        };
        let lesson = question.lesson();
        let chance = whole_percent(best.chance(question));
        page.findings.push(tr!(
            lang,
            "Do not count on “{lesson}”: {chance}. {why}",
            "‘{lesson}’는 장담할 수 없습니다: {chance}. {why}"
        ));
    }

    let bars = Question::ALL.map(|question| {
        let round = round_of(scenario, question).map_or(String::new(), |round| format!("R{round}  "));
        let colour = PALETTE[usize::from(!is_likely(best.chance(question)))];
        bar(round + &lang.show(question.lesson()), best.chance(question), colour)
    });
    page.chart(
        "lessons",
        tr!(lang, "Each lesson's chance of showing", "교훈마다 드러날 확률"),
        tr!(
            lang,
            "The share of simulated classes, with 95% intervals. Orange is under 80%",
            "시뮬레이션한 수업 가운데 비율과 95% 구간. 주황색은 80% 미만"
        ),
        Plot::Bars(Bars::new(bars, Unit::Percent)),
    );
    page.tables.push((tr!(lang, "Run of show", "진행표"), run_of_show(plan, lang)));
    page.tables.push((
        tr!(lang, "What the dashboard will show, in nine classes of ten", "대시보드에 보일 수치(열에 아홉의 범위)"),
        dashboard(plan, lang),
    ));
    page.tables.push((tr!(lang, "Trade-offs", "다르게 하면"), trade_offs(plan, lang)));
    page.terminal_tables = page.tables.len();
    page.notes.push(tr!(
        lang,
        "The chances are from seeds that the search did not use. They assume that students join and behave as the config's do, \
         whatever a round's length, and they leave out the time for labs between rounds.",
        "확률은 탐색에 쓰지 않은 시드에서 잰 것입니다. 라운드 길이와 상관없이 학생들이 설정대로 들어오고 움직인다고 가정하며, 라운드 사이의 \
         실습 시간은 뺐습니다."
    ));
    page.notes.push(tr!(
        lang,
        "Rehearse with `trustmarket run config.toml`. In class, `trustmarket serve serve.toml --data DIR` has the house alone.",
        "연습은 `trustmarket run config.toml`로 합니다. 수업에서는 하우스만 들어 있는 `trustmarket serve serve.toml --data DIR`을 쓰세요."
    ));
}

fn run_of_show(plan: &Plan, lang: Lang) -> Table {
    let mut start = 0;
    let rows =
        plan.scenario.rounds.iter().zip(&plan.best.schedule.minutes).enumerate().map(|(number, (round, minutes))| {
            let asked =
                Question::ALL.into_iter().filter(|question| round_of(&plan.scenario, *question) == Some(number));
            let lessons = asked.map(|question| {
                format!("{} {}", lang.show(question.lesson()), whole_percent(plan.best.chance(question)))
            });
            start += minutes;
            vec![
                format!("{} – {}", clock(start - minutes), clock(start)),
                round_title(lang, number, &round.rules),
                Vec::from_iter(lessons).join("; "),
            ]
        });
    Table::new(tr!(lang, "Time|Round|What to point out, and its chance", "시간|라운드|짚어 줄 것과 그 확률"), rows)
}

fn dashboard(plan: &Plan, lang: Lang) -> Table {
    let measures = EXPECTED.iter().map(|measure| (lang.show(measure.label()), measure.unit()));
    let prices = plan.scenario.items.iter().map(|item| (tr!(lang, "Mean {}", "{} 평균가", item.name), Unit::Number));
    let rounds: Vec<_> = (0..plan.scenario.rounds.len()).map(|round| plan.best.expected(round)).collect();
    let rows = measures.chain(prices).enumerate().map(|(figure, (label, unit))| {
        [label].into_iter().chain(rounds.iter().map(|expected| with_interval(expected[figure], unit))).collect()
    });
    let titles = (0..rounds.len()).map(|round| round_name(lang, round));
    Table { header: [String::new()].into_iter().chain(titles).collect(), rows: rows.collect(), ..Table::default() }
}

fn trade_offs(plan: &Plan, lang: Lang) -> Table {
    let row = |change: String, other: &Rehearsal| {
        let loss = |question: &Question| {
            plan.best.chance(*question).estimate.zip(other.chance(*question).estimate).map(|(own, other)| own - other)
        };
        let lost = Question::ALL.into_iter().filter(|question| loss(question) >= Some(0.15));
        let lost =
            lost.map(|question| format!("{} {}", lang.show(question.lesson()), whole_percent(other.chance(question))));
        vec![change, whole_percent(other.chance_of_enough()), Vec::from_iter(lost).join("; ")]
    };
    let others = plan.house_buyers.iter().filter(|other| other.schedule != plan.best.schedule);
    let mut rows = vec![row(tr!(lang, "As planned", "계획대로"), &plan.best)];
    rows.extend(others.map(|other| {
        row(tr!(lang, "House buyers: {}", "하우스 구매자: {}", house_buyers(other.schedule.house_buyers, lang)), other)
    }));
    rows.extend(plan.halved.iter().map(|halved| {
        row(tr!(lang, "Only {} minutes in all", "모두 {}분만", halved.schedule.minutes.iter().sum::<u32>()), halved)
    }));
    let header = tr!(
        lang,
        "Change|{ENOUGH_LESSONS} lessons or more|What falls by 15 points or more, and to what",
        "바꾸는 것|교훈 {ENOUGH_LESSONS}개 이상|15%p 이상 떨어지는 교훈과 그 확률"
    );
    Table::new(header, rows)
}

pub fn summary(plan: &Plan) -> Value {
    let best = &plan.best;
    let lessons = |one: &Rehearsal| -> Value {
        Question::ALL
            .map(|question| (crate::domain::text_of(&json!(question)).to_string(), json!(one.chance(question))))
            .into_iter()
            .collect()
    };
    let other = |one: &Rehearsal| json!({"minutes": one.schedule.minutes, "exploring_house_buyers": one.schedule.house_buyers, "lessons": lessons(one)});
    json!({
        "minutes": best.schedule.minutes,
        "house_buyers": best.schedule.house_buyers.max(1),
        "exploring_house_buyers": best.schedule.house_buyers,
        "newcomer_joins": best.schedule.newcomer_joins(&plan.scenario),
        "lessons": lessons(best),
        "at_least_eight": best.chance_of_enough(),
        "trade_offs": plan.house_buyers.iter().chain(&plan.halved).map(other).collect::<Value>(),
        "seed": plan.seeds.start,
        "seeds": plan.seeds.end - plan.seeds.start,
    })
}
