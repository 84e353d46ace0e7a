//! `lichen build`, and the options that `translate` shares with it.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use lichen_core::{Error, Language, Result};
use lichen_engine::{BaseRequest, Console, Destination, Engine, GateRequest, Objective, Precision, Recipe, Tuning};

#[derive(Args)]
pub struct Arguments {
    /// The folder to make
    engine: PathBuf,
    /// Replace the engine that is there
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    ingredients: Ingredients,
}

#[derive(Args)]
#[command(next_help_heading = "What the engine is made from")]
pub struct Ingredients {
    /// The source language, such as en
    #[arg(long, value_name = "L")]
    from: Option<Language>,
    /// The target language, such as de or pt-BR
    #[arg(long, value_name = "L")]
    to: Option<Language>,
    /// The pretrained model: auto, a Hugging Face id or a folder. With none, the engine is phrase-based
    #[arg(long, value_name = "auto|HUB_ID|DIR")]
    base: Option<BaseRequest>,
    /// A translated gettext catalogue. Give several oldest first
    #[arg(long, value_name = "FILE")]
    memory: Vec<PathBuf>,
    /// Two text files that translate each other line for line, to add to the memory
    #[arg(long, num_args = 2, value_names = ["SRC", "TGT"])]
    parallel: Vec<PathBuf>,
    /// Two such files with text like that to be translated, to tune on
    #[arg(long, num_args = 2, value_names = ["SRC", "TGT"], action = clap::ArgAction::Set)]
    dev: Vec<PathBuf>,
    /// The gate, which weighs the memory against the network
    #[arg(long, value_enum, default_value = "refined", ignore_case = true)]
    gate: Gate,
    /// A gate from `lichen gate`, in place of the shipped one
    #[arg(long, value_name = "FILE")]
    gate_file: Option<PathBuf>,
    /// Text in the target language, for one more language model in a phrase-based engine
    #[arg(long, value_name = "FILE")]
    mono: Vec<PathBuf>,
    /// The text is split at spaces already, and the engine is to leave it so
    #[arg(long)]
    tokenized: bool,
    /// How a phrase-based engine's weights are fitted
    #[arg(long, value_enum, default_value = "mira", ignore_case = true)]
    tune: Tuner,
    /// The metric that they are fitted to
    #[arg(long, value_enum, default_value = "bleu", ignore_case = true)]
    tune_for: Metric,
}

#[derive(Clone, Copy, ValueEnum)]
enum Gate {
    /// As it comes, at once
    Shipped,
    /// Trained further on the memory, if that is large enough
    Refined,
}

#[derive(Clone, Copy, ValueEnum)]
enum Tuner {
    Mira,
    Mert,
    None,
}

#[derive(Clone, Copy, ValueEnum)]
enum Metric {
    Bleu,
    Chrf,
}

impl Ingredients {
    pub fn recipe(self, seed: u64) -> Result<Recipe> {
        let languages = self.from.zip(self.to);
        let (from, to) =
            languages.ok_or_else(|| Error::new("a language is missing; give both, as in --from en --to de"))?;
        let mut recipe = Recipe::new(from, to);
        recipe.parallel = self.parallel.as_chunks().0.to_vec();
        recipe.dev = self.dev.try_into().ok();
        recipe.gate = match self.gate {
            Gate::Shipped => GateRequest::Shipped,
            Gate::Refined => GateRequest::Refined,
        };
        (recipe.base, recipe.memories, recipe.gate_file, recipe.seed) = (self.base, self.memory, self.gate_file, seed);
        (recipe.mono, recipe.tokenized) = (self.mono, self.tokenized);
        recipe.tuning = match self.tune {
            Tuner::Mira => Tuning::Mira,
            Tuner::Mert => Tuning::Mert,
            Tuner::None => Tuning::None,
        };
        recipe.objective = match self.tune_for {
            Metric::Bleu => Objective::Bleu,
            Metric::Chrf => Objective::Chrf,
        };
        Ok(recipe)
    }
}

pub fn run(arguments: Arguments, seed: u64, console: Console) -> Result<()> {
    let recipe = arguments.ingredients.recipe(seed)?;
    let destination = Destination::claim(&arguments.engine, arguments.force)?;
    let engine = Engine::build(&recipe, Precision::Int8, console)?;
    engine.save(destination)?;
    let kind = engine.info().gate.map_or("phrase-based".to_owned(), |gate| format!("with the {gate} gate"));
    console.notice(format_args!("Built {}, {kind}", arguments.engine.display()));
    Ok(())
}
