//! Prints a model's f32 logits as JSON, for the benchmark to compare with those of `transformers`.
//!
//! Usage: logits FOLDER FROM TO SOURCE TARGET

use std::path::Path;

use lichen_core::{Error, Result};
use lichen_neural::tokenizer::{Side, Tokenizer};
use lichen_neural::{Network, Precision};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, from, to, source, target] = &arguments[..] else {
        return Err(Error::new("usage: logits FOLDER FROM TO SOURCE TARGET"));
    };
    let tokenizer = Tokenizer::open(folder, &from.parse()?, &to.parse()?)?;
    let network = Network::open(Path::new(folder), &tokenizer, Precision::F32)?;
    let logits = network.logits(&tokenizer.encode(Side::Source, source), &tokenizer.encode(Side::Target, target));
    println!("{}", serde_json::json!(logits));
    Ok(())
}
