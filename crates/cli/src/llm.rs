//! The options by which `translate`, `sync` and `serve` are given a language model.

use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use lichen_core::{Reporter, Result};
use lichen_engine::{Llm, LlmSettings};

/// None of these comes from the environment or a file, so that text leaves the machine only when the command says so.
#[derive(Args)]
pub struct LlmOptions {
    /// An OpenAI-compatible server, such as http://localhost:11434/v1, to which the texts and some of the memory are
    /// sent. Its key is read from LICHEN_LLM_KEY
    #[arg(long, value_name = "URL", requires = "llm_model")]
    llm: Option<String>,
    /// The name by which that server knows its language model
    #[arg(long, value_name = "NAME", requires = "llm")]
    llm_model: Option<String>,
    /// The longest that one request to it may take
    #[arg(long, value_name = "SECONDS", requires = "llm", default_value_t = LlmSettings::TIMEOUT)]
    llm_timeout: u64,
    /// The most requests to it at once
    #[arg(long, value_name = "N", requires = "llm", default_value_t = LlmSettings::PARALLEL)]
    llm_parallel: usize,
}

impl LlmOptions {
    /// The language model, if one was named.
    pub fn open(&self, reporter: &Reporter) -> Result<Option<Arc<Llm>>> {
        let Some((url, model)) = self.llm.clone().zip(self.llm_model.clone()) else { return Ok(None) };
        let timeout = Duration::from_secs(self.llm_timeout);
        Ok(Some(Llm::new(&LlmSettings { url, model, timeout, parallel: self.llm_parallel }, reporter)?.into()))
    }
}
