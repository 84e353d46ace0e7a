//! Writes an encoder's pieces and vectors for each line of standard input as JSON, to compare them with a peer's.
//!
//! The arguments are the model's folder, and `f32` or `int8`. With a third, only the mean of each line's vectors is written.

use lichen_neural::{Encoder, Precision};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [folder, precision, rest @ ..] = &arguments[..] else { return Err("give a folder, and f32 or int8".into()) };
    let encoder = Encoder::open(folder.as_ref(), if precision == "f32" { Precision::F32 } else { Precision::Int8 })?;
    let text = std::io::read_to_string(std::io::stdin())?;
    let lines = Vec::from_iter(text.lines());
    for (line, vectors) in lines.iter().zip(encoder.encode(&lines)) {
        if rest.is_empty() {
            println!("{}", serde_json::json!({"pieces": encoder.pieces(line), "vectors": vectors}));
        } else {
            println!("{}", vectors.iter().sum::<f32>() / vectors.len() as f32);
        }
    }
    Ok(())
}
