//! Lichen's own model files. An input is an n-gram model, whose checksum is repaired; the [`Outline`] of a model file,
//! in JSON; or else a model file as it stands.

#![no_main]

use std::sync::Arc;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use lichen_core::{Candidate, Counts, FusionMethod, Piece, Scorer, Word};
use lichen_fuzz::{Outline, score, sentence, use_ngrams};
use lichen_neural::arc_scorer::ArcScorer;
use lichen_neural::classifier::Classifier;
use lichen_neural::joint::JointModel;
use lichen_neural::lm::NeuralModel;
use lichen_neural::mixer::Mixer;
use lichen_neural::tagger::Tagger;
use lichen_neural::translator::{AutodiffNetwork, FusedModel};
use lichen_neural::{ModelFile, ModelFileError};
use lichen_symbolic::automaton::Automaton;
use lichen_symbolic::lm::{NgramModel, is_model};
use lichen_symbolic::transducer::{General, Joint};

const WORDS: [&str; 3] = ["the", "cat", "sleeps"];
const SYMBOLS: [Word; 3] = [Word(0), Word(1), Word(0)];

fuzz_target!(|bytes: &[u8]| {
    if is_model(bytes) {
        let checksum = crc32fast::hash(&bytes[..bytes.len() - 4]);
        let repaired = [&bytes[..bytes.len() - 4], &checksum.to_le_bytes()].concat();
        NgramModel::new(repaired).iter().for_each(use_ngrams);
        return;
    }
    let outlined = serde_json::from_slice(bytes).ok().and_then(|outline: Outline| outline.to_file());
    let _ = ModelFile::read(outlined.as_deref().unwrap_or(bytes)).and_then(|file| open_and_use(&file));
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if random.bool()
        && let Ok(mut outline) = serde_json::from_slice::<Outline>(&data[..size])
    {
        outline.mutate(&mut random);
        let bytes = serde_json::to_vec(&outline).unwrap();
        if bytes.len() <= max_size {
            data[..bytes.len()].copy_from_slice(&bytes);
            return bytes.len();
        }
    }
    fuzzer_mutate(data, size, max_size)
});

fn open_and_use(file: &ModelFile) -> Result<(), ModelFileError> {
    match file.kind() {
        "language model" => {
            let model = NeuralModel::from_file(file)?;
            score(&model, &[], &sentence(model.vocabulary()));
        }
        "automaton" => {
            let model: Automaton = file.description("automaton")?;
            score(&model, &[], &sentence(&model.vocabulary));
        }
        "mixer" => _ = Mixer::from_file(file)?.log_weights(&[vec![0.5; 1024]]),
        "tagger" => _ = Tagger::from_file(file)?.tag(&[&WORDS.map(Into::into)], 2),
        "classifier" => _ = Classifier::from_file(file)?.classify(&[&WORDS.map(Into::into)]),
        "joint model" => {
            let model = JointModel::from_file(file)?;
            score(&model, &SYMBOLS, &[model.token(Word(1), 0), model.end()]);
        }
        "translation network" => {
            let network = AutodiffNetwork::recurrent(file)?;
            score(&network, &[network.end()], &[network.end(); 2]);
        }
        "joiner" => {
            let network =
                include_bytes!("../../crates/cli/tests/engines/format-1-trained/models/network/rnn.safetensors");
            let network = AutodiffNetwork::recurrent(&ModelFile::read(network)?)?;
            let joined = FusedModel::new(Arc::new(network), Box::new(NoCounts), file)?;
            score(&joined, &[joined.end()], &[joined.end(); 2]);
        }
        // The last three are the parts of a transducer's file, each by itself.
        "weigher" => {
            let arc_scorer = ArcScorer::from_file(file.description("weigher")?, file)?;
            arc_scorer.score_arcs(&SYMBOLS[..1], [[&[0][..], &[0]]].into_iter());
        }
        "joint transducer" => {
            let joint: Joint = file.description("joint transducer")?;
            joint.unroll(&SYMBOLS, &SYMBOLS);
            joint.graph();
        }
        _ => _ = file.description::<General>("general transducer")?.unroll(&SYMBOLS),
    }
    Ok(())
}

struct NoCounts;

impl Counts for NoCounts {
    fn candidates(&self, _: FusionMethod, _: &[Piece], _: Option<usize>) -> Vec<Candidate<'_>> {
        Vec::new()
    }

    fn epsilon(&self, _: Piece) -> f32 {
        1.0
    }

    fn ngram_probability(&self, _: &[Piece], _: Piece, _: Option<usize>) -> f32 {
        0.5
    }

    fn ngram_context(&self, _: &[Piece], _: Option<usize>) -> ([f32; 3], Vec<Piece>) {
        Default::default()
    }
}
