//! `lichen build`, and the options that `translate` shares with it.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use lichen_core::{Error, Language, Result};
use lichen_engine::{BaseRequest, Console, Destination, Engine, GateRequest, Precision, Recipe};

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
    /// The pretrained model: auto, a Hugging Face id or a folder
    #[arg(long, value_name = "auto|HUB_ID|DIR")]
    base: Option<BaseRequest>,
    /// A translated gettext catalogue. Give several oldest first
    #[arg(long, value_name = "FILE")]
    memory: Vec<PathBuf>,
    /// Two text files that translate each other line for line, to add to the memory
    #[arg(long, num_args = 2, value_names = ["SRC", "TGT"])]
    parallel: Vec<PathBuf>,
    /// Two such files with text like that to be translated, to refine the gate on
    #[arg(long, num_args = 2, value_names = ["SRC", "TGT"], action = clap::ArgAction::Set)]
    dev: Vec<PathBuf>,
    /// The gate, which weighs the memory against the network
    #[arg(long, value_enum, default_value = "refined", ignore_case = true)]
    gate: Gate,
    /// A gate from `lichen gate`, in place of the shipped one
    #[arg(long, value_name = "FILE")]
    gate_file: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Gate {
    /// As it comes, at once
    Shipped,
    /// Trained further on the memory, if that is large enough
    Refined,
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
        Ok(recipe)
    }
}

pub fn run(arguments: Arguments, seed: u64, console: Console) -> Result<()> {
    let recipe = arguments.ingredients.recipe(seed)?;
    let destination = Destination::claim(&arguments.engine, arguments.force)?;
    let engine = Engine::build(&recipe, Precision::Int8, console)?;
    engine.save(destination)?;
    console.notice(format_args!("Built {}, with the {} gate", arguments.engine.display(), engine.info().gate));
    Ok(())
}
