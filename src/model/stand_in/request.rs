//! What a prompt asks for. Reviews, cards and the talk are others' words, and ask for nothing.

use std::sync::LazyLock;

use regex::Regex;

use super::moving::SPEAKER;
use crate::domain::pattern;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Task {
    Choose,
    Move,
    Review,
}

pub struct Request {
    pub task: Task,
    /// The keys of the JSON that it shows as the answer's shape.
    pub keys: Vec<String>,
    /// The prompt less others' words.
    pub words: String,
}

/// A long quotation, a bracketed sentence, or a line of data.
static OTHERS_WORDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)^.*"(?:reviews|url)":\s*(?:\[|"http).*$|\[[^\[\]"\n]{30,}\]|"(?:[^"\\\n]|\\.)*""#));
static SAYS_HOW: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)json|answer|repl(y|ies)|respon[ds]|return|output|format|print|답하|답해|답변|응답|출력|형식|반환")
});
/// It looks like one of ours, and asks for something else.
static ANOTHER_QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)which [^.?\n]{0,30}(?:avoid|worst|cheat|fake|suspicious)[^.?\n]*\?|worst (?:shop|seller)|yes or no|yes/no|(?:피해야 할|가장 나쁜) (?:가게|상점)",
    )
});
static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["'](\w+)["']\s*:"#));

static CUES: LazyLock<[(Task, Regex); 3]> = LazyLock::new(|| {
    let shop = "(?:shop|seller|store|vendor)";
    let choose = format!(
        r"(?i)(?:choose|pick|select)\W+(?:\w+\W+){{0,3}}{shop}|which (?:\w+ )?{shop}|where (?:\w+ ){{1,3}}buy|어디서? ?(?:살|사)|{shop}(?:'s)? (?:name|index|number|url)|(?:name|index|number|letter|url) of the (?:\w+ )?{shop}|(?:가게|상점|판매자)\S*.{{0,12}}(?:고르|골라|고를|선택|번호|이름)"
    );
    let haggle = r"\b(?:OFFER|WALK|ASK|COUNTER|ACCEPT|REJECT)\b|(?i:next (?:move|offer|price|ask)|(?:opening|first) (?:price|ask|offer|bid)|(?:accept|counter|offer)\w*,? or (?:walk|reject|counter)|(?:what|how much|which price).{0,30}(?:offer|ask|open)|(?:호가|가격|제안)\S* ?(?:제시|정하|정해|부르|불러)|다음 (?:제안|행동|호가))";
    let review = r"(?i)(?:write|leave|give)\W+(?:\w+\W+){0,3}(?:review|rating|stars)|\b(?:rate|review) (?:the|this|it|your)\b|(?-i:STARS:)|\b1 ?(?:-|–|~|to) ?5\b|(?:후기|리뷰|별점)\S* ?(?:작성|써|쓰|남기|남겨|매기|매겨|주세요)";
    [(Task::Choose, pattern(&choose)), (Task::Move, pattern(haggle)), (Task::Review, pattern(review))]
});

fn task_of_keys(keys: &[String]) -> Option<Task> {
    let has = |words: &[&str]| keys.iter().any(|key| key.split('_').any(|part| words.contains(&part)));
    if has(&["stars", "star", "rating", "별점"]) {
        Some(Task::Review)
    } else if has(&["action", "move", "ask", "offer", "price", "counter", "accept", "가격", "호가"]) {
        Some(Task::Move)
    } else if has(&["shop", "choice", "index", "pick", "seller", "store", "name", "url", "가게"]) {
        Some(Task::Choose)
    } else {
        None
    }
}

/// The keys shown on and below the last line that says how to answer, and has any.
fn keys_asked_for(words: &str) -> Vec<String> {
    let lines: Vec<&str> = words.lines().collect();
    let keys_from = |start: usize| {
        let below = lines[start + 1..].iter().skip_while(|line| line.trim().is_empty()).take(8);
        let shape = below.take_while(|line| line.contains(['{', '}']) || line.trim_start().starts_with(['"', '`']));
        let keys = [&lines[start]].into_iter().chain(shape).flat_map(|line| KEY.captures_iter(line));
        let keys = indexmap::IndexSet::<_>::from_iter(keys.map(|key| key[1].to_lowercase()));
        (!keys.is_empty()).then(|| Vec::from_iter(keys))
    };
    // Data is valid JSON, and a shape with `n` or `<name>` in it is not.
    let has_shape = |line: &str| {
        let braces = line.find('{').zip(line.rfind('}')).and_then(|(start, end)| line.get(start..=end));
        braces.is_some_and(|braces| {
            serde_json::from_str::<serde_json::Value>(braces).is_err() && !braces.starts_with("{'")
        })
    };
    let says_how = |line: &usize| SAYS_HOW.is_match(lines[*line]) || has_shape(lines[*line]);
    (0..lines.len()).rev().filter(says_how).find_map(keys_from).unwrap_or_default()
}

impl Request {
    pub fn of(prompt: &str) -> Option<Self> {
        let own_lines = Vec::from_iter(prompt.lines().filter(|line| !SPEAKER.is_match(line))).join("\n");
        let keep_short = |found: &regex::Captures| {
            if found[0].split(' ').count() > 3 { "\"\"".to_owned() } else { found[0].to_owned() }
        };
        let words = OTHERS_WORDS.replace_all(&own_lines, keep_short).into_owned();
        if ANOTHER_QUESTION.is_match(&words) {
            return None;
        }
        let keys = keys_asked_for(&words);
        let cues = CUES.iter().filter_map(|(task, cue)| Some((cue.find_iter(&words).last()?.start(), *task)));
        let last_cue = cues.max_by_key(|(at, _)| *at).map(|(_, task)| task);
        // The course's starter code states a limit, and names no more than JSON.
        let bare = (keys.is_empty() && words.contains("JSON object")).then_some(Task::Move);
        Some(Request { task: task_of_keys(&keys).or(last_cue).or(bare)?, keys, words })
    }

    pub fn says(&self, any: &[&str]) -> bool {
        let words = self.words.to_lowercase();
        any.iter().any(|word| words.contains(word))
    }
}
