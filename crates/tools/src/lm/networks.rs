//! Trains a neural language model.

use std::cmp::Reverse;
use std::path::Path;

use lichen_core::{Reporter, Result, Vocabulary, Word, counted};
use lichen_neural::Size;
use lichen_neural::lm::{Activation, Examples, Kind, NeuralModel, OutputLayer, Shape};

use super::{read_text, size_and_vectors};
use crate::training::{Trainer, TrainingOptions, hold_out};

/// The largest vocabulary for a full softmax. Past it, sampling gets further in the same time.
const MAX_FOR_SOFTMAX: usize = 4000;

/// The options that are particular to a neural language model.
#[derive(Clone, Copy, Debug)]
pub struct NetworkSettings {
    /// The type of the hidden layers.
    pub kind: Kind,
    /// The n-gram order of a feed-forward model.
    pub order: usize,
    /// The nonlinearity of a feed-forward model.
    pub activation: Activation,
    /// The type of the output layer, or `None` to choose by the size of the vocabulary.
    pub output: Option<OutputLayer>,
    /// The most words to keep, commonest first.
    pub words: usize,
}

/// Trains a neural language model on a text, and writes it to `options.model`.
pub fn train_network(
    text: &Path,
    dev: Option<&Path>,
    settings: NetworkSettings,
    options: &TrainingOptions,
    reporter: &Reporter,
) -> Result<()> {
    let mut trainer = Trainer::new(options, reporter)?;
    let mut all = Vocabulary::default();
    let end = all.end;
    let unknown = all.unknown;
    let mut read = |path| {
        read_text(path, end, |text| {
            Some(all.add(text)).filter(|&word| word != end && word != all.start).unwrap_or(unknown)
        })
    };
    let mut train = read(text)?;
    let dev = dev.map(read).transpose()?;
    let mut dev = dev.unwrap_or_else(|| {
        let mut sentences: Vec<_> = train.split_inclusive(|&word| word == end).collect();
        let held = hold_out(&mut sentences, reporter).concat();
        train = sentences.concat();
        held
    });
    let (vocabulary, counts) = commonest(&all, &train, settings.words);
    let ids: Vec<Word> = all.texts().iter().map(|text| vocabulary.find(text).unwrap_or(unknown)).collect();
    train.iter_mut().chain(&mut dev).for_each(|word| *word = ids[word.index()]);
    reporter.notice(format_args!(
        "Read {}, and kept {}",
        counted(train.len(), "token"),
        counted(counts.len() - 3, "word")
    ));

    let default_size = Size { layers: 1, hidden: 256, embedding: options.hidden.unwrap_or(256).min(256) };
    let (Size { layers, hidden, embedding }, vectors) =
        size_and_vectors(default_size, vocabulary.texts().iter().map(|text| &**text), options, reporter)?;
    let NetworkSettings { kind, order, activation, output, .. } = settings;
    let output =
        output.unwrap_or(if counts.len() > MAX_FOR_SOFTMAX { OutputLayer::Sampled } else { OutputLayer::Softmax });
    let shape = Shape { kind, order, activation, layers, hidden, embedding, output };
    let mut model = NeuralModel::new(shape, vocabulary, counts, vectors.as_ref(), options.plan.seed);
    let examples = Examples::new(&model, &train, &dev, options.dropout.unwrap_or(0.2));
    model.weights = trainer.train(&examples, &model.weights, (&train, &dev, all.texts(), format!("{settings:?}")))?;
    trainer.finish(model.to_file())
}

/// A vocabulary of the `most` commonest words, with their counts. Those that are left out count as the unknown word.
fn commonest(all: &Vocabulary, text: &[Word], most: usize) -> (Vocabulary, Vec<u64>) {
    let mut seen = vec![0; all.texts().len()];
    let mut vocabulary = Vocabulary::default();
    text.iter().for_each(|word| seen[word.index()] += 1);
    let mut counts: Vec<u64> = seen[..vocabulary.texts().len()].into();
    let mut ranked: Vec<usize> = (counts.len()..seen.len()).filter(|&word| seen[word] > 0).collect();
    ranked.sort_by_key(|&word| Reverse(seen[word]));
    for (rank, word) in ranked.into_iter().enumerate() {
        if rank < most {
            vocabulary.add(&all.texts()[word]);
            counts.push(seen[word]);
        } else {
            counts[vocabulary.unknown.index()] += seen[word];
        }
    }
    (vocabulary, counts)
}
