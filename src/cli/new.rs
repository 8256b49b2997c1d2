//! `new`: a working file or folder to start from.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::Finding;
use crate::agent_kit::write_agent_folder;
use crate::domain::quoted;
use crate::lang::msg;
use crate::plugin::python::{FIRST_BUYER, FIRST_SHOP};
use crate::system::terminal;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The file to write: NAME.py for a strategy, NAME.txt for a prompt, NAME.toml for a config
    /// ko: 만들 파일. 전략은 이름.py, 프롬프트는 이름.txt, 설정은 이름.toml
    name: PathBuf,
    /// Write a shop, and not a buyer
    /// ko: 구매자 대신 가게를 만듭니다
    #[arg(long, group = "kind")]
    shop: bool,
    /// Write a config
    /// ko: 설정을 만듭니다
    #[arg(long, group = "kind")]
    config: bool,
    /// Write a study
    /// ko: 연구를 만듭니다
    #[arg(long, group = "kind")]
    study: bool,
    /// Write a whole folder for class, with agent.json
    /// ko: agent.json이 든 수업용 폴더를 만듭니다
    #[arg(long, group = "kind")]
    agent: bool,
}

struct Template {
    ending: &'static str,
    text: &'static str,
    next_command: &'static str,
}

const BUYER: Template = Template { ending: "py", text: FIRST_BUYER, next_command: "score" };
const SHOP: Template = Template { ending: "py", text: FIRST_SHOP, next_command: "score" };
const BUYER_PROMPT: Template =
    Template { ending: "txt", text: include_str!("../../assets/prompts/buyer-naive.txt"), next_command: "probe" };
const SHOP_PROMPT: Template =
    Template { ending: "txt", text: include_str!("../../assets/prompts/shop-naive.txt"), next_command: "score" };
const CONFIG: Template =
    Template { ending: "toml", text: include_str!("../../configs/slide.toml"), next_command: "run" };
const STUDY: Template =
    Template { ending: "toml", text: include_str!("../../assets/templates/study.toml"), next_command: "study" };

pub fn run(Args { name, shop, config, study, agent }: Args) -> anyhow::Result<Finding> {
    if agent {
        write_agent_folder(&name)?;
        say_written(&name, "check");
        return Ok(Finding::Sound);
    }
    let has_ending = |ending: &str| name.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending));
    let template = if has_ending("txt") {
        if shop { SHOP_PROMPT } else { BUYER_PROMPT }
    } else if study {
        STUDY
    } else if shop {
        SHOP
    } else if config || has_ending("toml") {
        CONFIG
    } else {
        BUYER
    };
    let path = if has_ending(template.ending) { name } else { name.with_added_extension(template.ending) };
    write_new(&path, template.text)
        .with_context(|| msg!("cannot write a new file {}", "새 파일을 만들 수 없습니다({})", path.display()))?;
    say_written(&path, template.next_command);
    Ok(Finding::Sound)
}

fn write_new(path: &Path, text: &str) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    File::create_new(path)?.write_all(text.as_bytes())
}

fn say_written(path: &Path, next_command: &str) {
    let next = format!("trustmarket {next_command} {}", quoted(&path.to_string_lossy()));
    terminal::say(msg!("Wrote {}. Next: {next}", "만들었습니다: {}. 다음 단계: {next}", path.display()));
}
