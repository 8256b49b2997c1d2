//! The command line in the user's language. clap speaks only English, so its help and errors are translated here.
//!
//! The doc comment of a command or flag has its English text, and then a line that starts with `ko:`.

use std::env;
use std::process::ExitCode;

use clap::builder::StyledStr;
use clap::error::{ContextKind, ErrorKind};
use clap::{Command, Parser};

use crate::lang::{Lang, Message, msg};
use crate::system::terminal;

const VARIABLE: &str = "TRUSTMARKET_LANG";

/// What clap itself writes into help, and the headings.
const HELP_WORDS: [(&str, &str); 13] = [
    ("Language models:", "언어 모델:"),
    ("Students' folders:", "학생 폴더:"),
    ("Usage:", "사용법:"),
    ("Commands:", "명령:"),
    ("Arguments:", "인자:"),
    ("Options:", "옵션:"),
    ("[default:", "[기본값:"),
    ("[env:", "[환경 변수:"),
    ("[possible values:", "[가능한 값:"),
    ("[OPTIONS]", "[옵션]"),
    ("Print this message or the help of the given subcommand(s)", "명령의 도움말을 보여 줍니다"),
    ("Print help", "도움말을 보여 줍니다"),
    ("Print version", "버전을 보여 줍니다"),
];

pub fn parse(typed: &str) -> Result<Lang, Message> {
    typed.trim().parse().map_err(|_| msg!("expected en or ko", "en 또는 ko여야 합니다"))
}

/// Found before the other flags are read, since their help and errors depend on it. clap refuses a bad `--lang`.
fn chosen() -> Result<Lang, Message> {
    let words: Vec<String> = env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let apart = words.windows(2).filter(|pair| pair[0] == "--lang").map(|pair| pair[1].as_str());
    let joined = words.iter().filter_map(|word| word.strip_prefix("--lang="));
    if let Some(lang) = apart.chain(joined).find_map(|typed| parse(typed).ok()) {
        return Ok(lang);
    }
    match env::var(VARIABLE).unwrap_or_default().trim() {
        "" => Ok(Lang::En),
        typed => parse(typed).map_err(|why| Message::of(format_args!("{VARIABLE}={typed}: {why}"))),
    }
}

/// `command`, with only one language left in each help text.
pub fn in_language(mut command: Command, lang: Lang) -> Command {
    let pick = move |text: &StyledStr| {
        let text = text.to_string();
        let (english, korean) = text.split_once(" ko: ").unwrap_or((&text, &text));
        lang.pick(english, korean).to_owned()
    };
    if let Some(about) = command.get_about().map(pick) {
        command = command.about(about);
    }
    if lang == Lang::Ko {
        // A wrapped line could split one of clap's phrases, and clap counts Hangul as one column wide.
        command = command.term_width(0);
    }
    let command = command.mut_args(|flag| match flag.get_help().map(pick) {
        Some(help) => flag.help(help),
        None => flag,
    });
    command.mut_subcommands(|inner| in_language(inner, lang))
}

/// Sets the terminal's language and reads the flags. After help or an error, it gives the status to exit with.
pub fn parse_command_line<T: Parser>() -> Result<T, ExitCode> {
    let lang = chosen().map_err(|why| {
        terminal::error(why);
        ExitCode::from(2)
    })?;
    terminal::set_lang(lang);
    let matches = in_language(T::command(), lang).try_get_matches();
    matches.and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
        let text = lang.pick(error.to_string(), in_korean(&error));
        if error.use_stderr() {
            terminal::warn(text.trim_end());
            ExitCode::from(2)
        } else {
            terminal::say(text.trim_end());
            ExitCode::SUCCESS
        }
    })
}

fn in_korean(error: &clap::Error) -> String {
    let part = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let flag = part(ContextKind::InvalidArg);
    let value = part(ContextKind::InvalidValue);
    let what = match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand | ErrorKind::DisplayVersion => {
            return HELP_WORDS.iter().fold(error.to_string(), |help, (english, korean)| help.replace(english, korean));
        }
        ErrorKind::UnknownArgument => format!("알 수 없는 인자입니다: {flag}"),
        ErrorKind::InvalidSubcommand => format!("알 수 없는 명령입니다: {}", part(ContextKind::InvalidSubcommand)),
        ErrorKind::MissingSubcommand => "명령이 필요합니다".to_owned(),
        ErrorKind::MissingRequiredArgument => format!("필요한 인자가 없습니다: {flag}"),
        ErrorKind::ArgumentConflict if part(ContextKind::PriorArg) == flag => format!("한 번만 쓸 수 있습니다: {flag}"),
        ErrorKind::ArgumentConflict => format!("함께 쓸 수 없습니다: {flag}, {}", part(ContextKind::PriorArg)),
        ErrorKind::InvalidUtf8 => "인자에 UTF-8이 아닌 글자가 있습니다".to_owned(),
        ErrorKind::InvalidValue if value.is_empty() => format!("값이 필요합니다: {flag}"),
        _ => format!("{flag}의 값으로 쓸 수 없습니다: '{value}'"),
    };
    let cause = std::error::Error::source(error).map(cause_in_korean).unwrap_or_default();
    let suggested = [ContextKind::SuggestedSubcommand, ContextKind::SuggestedArg, ContextKind::SuggestedValue];
    let details =
        [("이유", cause), ("가능한 값", part(ContextKind::ValidValue)), ("비슷한 것", suggested.map(part).concat())];
    let mut text = format!("오류: {what}\n");
    for (label, detail) in details.iter().filter(|(_, detail)| !detail.is_empty()) {
        text += &format!("  {label}: {detail}\n");
    }
    text + "\n자세한 사용법은 '--help'로 볼 수 있습니다."
}

fn cause_in_korean(cause: &(dyn std::error::Error + 'static)) -> String {
    if cause.is::<std::num::ParseIntError>() {
        "범위 안의 정수여야 합니다".to_owned()
    } else if cause.is::<std::num::ParseFloatError>() {
        "수여야 합니다".to_owned()
    } else {
        Lang::Ko.show(cause).replace(" is not in ", ", 가능한 범위는 ")
    }
}
