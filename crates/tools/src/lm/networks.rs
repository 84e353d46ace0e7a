//! Trains a neural language model.

use std::cmp::Reverse;
use std::path::Path;

use lichen_core::{Reporter, Result, Vocabulary, Word, counted};
use lichen_neural::Size;
use lichen_neural::lm::{Activation, Examples, Kind, NeuralModel, OutputLayer, Shape};

use super::read_text;
use crate::training::{Trainer, TrainingOptions, hold_out};

/// Past so many words, sampling gets further than the full softmax in the same time.
const MOST_FOR_SOFTMAX: usize = 4000;

#[derive(Clone, Copy, Debug)]
pub struct NetworkSettings {
    pub kind: Kind,
    pub order: usize,
    pub activation: Activation,
    /// `None` goes by the size of the vocabulary.
    pub output: Option<OutputLayer>,
    /// The most words to keep, commonest first.
    pub words: usize,
}

pub fn train_network(
    text: &Path,
    dev: Option<&Path>,
    settings: NetworkSettings,
    course: &TrainingOptions,
    reporter: &Reporter,
) -> Result<()> {
    let mut trainer = Trainer::new(course, reporter)?;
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

    let usual = Size { layers: 1, hidden: 256, embedding: course.hidden.unwrap_or(256).min(256) };
    let (Size { layers, hidden, embedding }, vectors) =
        trainer.size_and_vectors(usual, vocabulary.texts().iter().map(|text| &**text))?;
    let NetworkSettings { kind, order, activation, output, .. } = settings;
    let output =
        output.unwrap_or(if counts.len() > MOST_FOR_SOFTMAX { OutputLayer::Sampled } else { OutputLayer::Softmax });
    let shape = Shape { kind, order, activation, layers, hidden, embedding, output };
    let mut model = NeuralModel::new(shape, vocabulary, counts, vectors.as_ref(), course.plan.seed);
    let lessons = Examples::new(&model, [&train, &dev], course.dropout.unwrap_or(0.2));
    model.weights = trainer.train(&lessons, &model.weights, (&train, &dev, all.texts(), format!("{settings:?}")))?;
    trainer.finish(&model.to_file())
}

/// The words that are left out count as the unknown word.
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
