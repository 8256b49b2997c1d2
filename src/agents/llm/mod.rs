//! The `llm` buyer and shop: a prompt file, a model, and a rule for each decision that the file leaves out.

mod buyer;
mod shop;
mod wording;

pub use buyer::LlmBuyer;
pub use shop::LlmShop;

use crate::schema::parameters;

pub const LLM: &str = "llm";
/// The parameter that names the prompt.
pub const PROMPT: &str = "prompt";

parameters! {
    pub struct PromptParam {
        prompt: String,
            "a prompt file, or `naive` or `careful`",
            "프롬프트 파일, 또는 `naive`나 `careful`";
    }
}

parameters! {
    pub struct BuyerParams {
        choose: bool, "the model chooses, if the prompt has that section", "프롬프트에 그 절이 있으면 모델이 가게를 고릅니다";
        haggle: bool, "the model haggles, if the prompt has that section", "프롬프트에 그 절이 있으면 모델이 흥정합니다";
        review: bool, "the model reviews, if the prompt has that section", "프롬프트에 그 절이 있으면 모델이 후기를 씁니다";
    }
    and prompt: PromptParam;
    and exploring: super::buyers::Exploring;
}

impl Default for PromptParam {
    fn default() -> Self {
        PromptParam { prompt: "careful".to_owned() }
    }
}
