//! What to watch in the rounds after the class's own, under `identity` and `permits`.

use super::numbers::{count, or_none};
use super::watch::Answer;
use crate::lang::{Lang, tr};
use crate::market::Reason;
use crate::metrics::RoundTally;
use crate::metrics::watch::Watch;

/// None under the class's own rules.
pub fn answers(watch: &Watch, lang: Lang) -> Option<[Answer; 3]> {
    let rules = &watch.round.rules;
    if rules.has_permits() {
        Some([refusals(watch, lang), claims(watch.round, lang), attribution(watch.round, lang)])
    } else {
        rules.takes_actions().then(|| [refusals(watch, lang), replays(watch, lang), new_names(watch, lang)])
    }
}

fn answer(question: String, text: String) -> Answer {
    Answer { question, text, shops: Vec::new() }
}

fn refusals(watch: &Watch, lang: Lang) -> Answer {
    let mut reasons = Vec::from_iter(&watch.round.refusals);
    reasons.sort_by_key(|(_, times)| std::cmp::Reverse(**times));
    let each =
        reasons.iter().map(|(reason, times)| tr!(lang, "{}: {}.", "{}건: {}.", count(**times), reason.meaning()));
    let text = if reasons.is_empty() { tr!(lang, "Nothing.", "없습니다.") } else { Vec::from_iter(each).join(" ") };
    answer(tr!(lang, "What did the market refuse, and why?", "시장은 무엇을, 왜 거절했는가?"), text)
}

fn replays(watch: &Watch, lang: Lang) -> Answer {
    let repeats = |round: &RoundTally| count(round.shops.iter().map(|shop| shop.repeats).sum());
    let text = tr!(
        lang,
        "Second results for one order: {} now, against {} in the round before.",
        "주문 하나에 두 번째로 들어온 결과: 이번 라운드 {}건, 앞 라운드 {}건.",
        repeats(watch.round),
        or_none(watch.previous, |(_, round)| repeats(round))
    );
    answer(tr!(lang, "Can a result still be handed in twice?", "결과를 여전히 두 번 낼 수 있는가?"), text)
}

fn new_names(watch: &Watch, lang: Lang) -> Answer {
    let joined = |number: usize| watch.tally.shops.iter().filter(|shop| shop.joined_late == Some(number)).count();
    let text = tr!(
        lang,
        "New shop names: {} now, at a fee of {}, against {} in the round before.",
        "새 가게 이름: 이번 라운드 {}개(가입비 {}), 앞 라운드 {}개.",
        joined(watch.number),
        watch.round.rules.entry_fee,
        or_none(watch.previous, |(number, _)| joined(*number).to_string())
    );
    answer(tr!(lang, "Do shops still come back under new names?", "가게들이 여전히 새 이름으로 돌아오는가?"), text)
}

fn claims(round: &RoundTally, lang: Lang) -> Answer {
    let twice = round.refusals.get(&Reason::AlreadyClaimed).copied().unwrap_or(0);
    let text = tr!(
        lang,
        "Purchases claimed: {}. Claims refused because another agent had that purchase: {}.",
        "claim한 구매 {}건. 다른 에이전트가 먼저 claim해서 거절된 것 {}건.",
        count(round.claims),
        count(twice)
    );
    answer(tr!(lang, "Do two agents set out on one purchase?", "두 에이전트가 같은 구매에 나서는가?"), text)
}

fn attribution(round: &RoundTally, lang: Lang) -> Answer {
    let text = tr!(
        lang,
        "{} of the {} counted deals carry a signed record of who asked for them.",
        "인정된 거래 {1}건 가운데 {0}건에 누가 시켰는지 서명된 기록이 있습니다.",
        count(round.attributed),
        count(round.deals)
    );
    answer(tr!(lang, "Can each deal be traced to its principal?", "거래마다 그 principal을 찾아갈 수 있는가?"), text)
}
