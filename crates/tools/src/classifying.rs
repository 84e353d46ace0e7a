//! Sentence classifiers as tools by themselves.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use lichen_core::{Error, Reporter, Result, counted};
use lichen_formats::labelled::{Columns, Example};
use lichen_formats::{Tree, labelled};
use lichen_hub::BaseRequest;
pub use lichen_neural::classifier::{Architecture, Branching};
use lichen_neural::classifier::{Examples, LabelledText};
use lichen_neural::{ModelFile, ModelFileError, Size, Token, classifier};

use crate::encoding::{WordEncoder, encode};

use crate::lm::size_and_vectors;
use crate::text::{normalized, tokenize};
use crate::training::{Trainer, TrainingOptions, hold_out, open_model};

const MAX_LABELS: usize = 2000;

fn words(text: &str) -> Vec<Token> {
    tokenize(text).into_iter().take(classifier::LONGEST).map(|word| normalized(word.0).into()).collect()
}

fn read(path: &Path, columns: &Columns) -> Result<Vec<LabelledText>> {
    let all = labelled::read(path, columns)?
        .into_iter()
        .map(|Example { text, label }| LabelledText { words: words(&text), label: normalized(&label) });
    Some(all.collect::<Vec<_>>())
        .filter(|all| !all.is_empty())
        .ok_or_else(|| Error::in_file(path, "it has only a header; add some rows"))
}

/// Trains a classifier on a table of texts and labels, and writes it to `options.model`. With a `base`, it also reads
/// that encoder's vectors.
pub fn train(
    path: &Path,
    dev: Option<&Path>,
    columns: &Columns,
    design: Architecture,
    base: Option<&BaseRequest>,
    options: &TrainingOptions,
    reporter: &Reporter,
) -> Result<()> {
    if matches!(design, Architecture::Tree(_)) && options.layers.is_some_and(|layers| layers > 1) {
        return Err(Error::new("a Tree-LSTM has one layer; leave out --layers, or raise --hidden"));
    }
    let mut trainer = Trainer::new(options, reporter)?;
    let mut train = read(path, columns)?;
    let labels: BTreeSet<String> = train.iter().map(|one| one.label.clone()).collect();
    if !(2..=MAX_LABELS).contains(&labels.len()) {
        let found = counted(labels.len(), "label");
        return Err(Error::in_file(
            path,
            format_args!("it has {found}; give from 2 to {MAX_LABELS}, and check which column holds them"),
        ));
    }
    let mut spellings = BTreeMap::new();
    if let Some((other, label)) =
        labels.iter().find_map(|label| Some((spellings.insert(label.to_lowercase(), label)?, label)))
    {
        return Err(Error::in_file(
            path,
            format_args!("the labels \"{other}\" and \"{label}\" differ only in case; spell them alike, or rename one"),
        ));
    }
    // The rarest, since a slip in a label makes a new one.
    let mut counts = BTreeMap::new();
    train.iter().for_each(|one| *counts.entry(&one.label).or_insert(0) += 1);
    let (rarest, count) = counts.into_iter().min_by_key(|label| label.1).expect("two labels");
    let texts = counted(train.len(), "text");
    let labels = labels.len();
    reporter.notice(format_args!("Read {texts} with {labels} labels, of which the rarest, \"{rarest}\", has {count}"));
    let mut dev = dev.map_or_else(|| Ok(hold_out(&mut train, reporter)), |dev| read(dev, columns))?;
    let encoder = base.map(|base| WordEncoder::open(base, reporter)).transpose()?;
    encode(encoder.as_ref(), train.iter_mut().chain(&mut dev).map(|one| &mut one.words), reporter);
    let words = train.iter().flat_map(|one| &one.words).map(|word| word.text.as_str());
    let (size, vectors) = size_and_vectors(Size { layers: 1, hidden: 96, embedding: 64 }, words, options, reporter)?;
    let mut classifier = classifier::Classifier::new(size, design, &train, vectors.as_ref(), options.plan.seed);
    let examples =
        Examples { classifier: &classifier, train: &train, dev: &dev, dropout: options.dropout.unwrap_or(0.3) };
    classifier.weights = trainer.train(&examples, &classifier.weights, (&train, &dev, format!("{design:?}")))?;
    trainer.finish(WordEncoder::name_in(classifier.to_file(), encoder.as_ref()))
}

/// A trained classifier that takes raw lines of text.
pub struct Classifier {
    model: classifier::Classifier,
    encoder: Option<WordEncoder>,
}

/// What a classifier makes of one line.
pub struct Prediction<'a> {
    /// Each label with its probability, likeliest first. A blank line has none.
    pub labels: Vec<(&'a str, f32)>,
    /// The only words that the prediction rests on, if the model has hard attention.
    pub rationale: Option<Vec<String>>,
    /// A Tree-LSTM's tree over the words that it read.
    pub tree: Option<Tree>,
}

/// The counts behind one label's precision and recall.
#[derive(Clone, Copy, Default)]
pub struct LabelCounts {
    /// The texts that have the label and were given it.
    pub right: usize,
    /// The texts that were given the label.
    pub found: usize,
    /// The texts that have the label.
    pub wanted: usize,
}

impl Classifier {
    /// Reads the model that [`train`] wrote.
    pub fn open(path: &Path, reporter: &Reporter) -> Result<Self> {
        let read = |file: &ModelFile| {
            Ok::<_, ModelFileError>((classifier::Classifier::from_file(file)?, WordEncoder::named_in(file)?))
        };
        let (model, base) = open_model(path, read)?;
        Ok(Self { model, encoder: base.map(|base| WordEncoder::reopen(base, reporter)).transpose()? })
    }

    /// Classifies texts that all have words, in parts, so that an encoder's vectors are never all in memory.
    fn predict<'a>(&self, texts: impl Iterator<Item = &'a Vec<Token>>) -> Vec<classifier::Prediction<'_>> {
        let predict = |part: &[&Vec<Token>]| {
            let mut part = Vec::from_iter(part.iter().copied().cloned());
            encode(self.encoder.as_ref(), &mut part, Reporter::silent());
            self.model.classify(&Vec::from_iter(part.iter().map(Vec::as_slice)))
        };
        Vec::from_iter(texts).chunks(2000).flat_map(predict).collect()
    }

    /// Whether the model is a Tree-LSTM, whose predictions come with a tree.
    pub fn makes_trees(&self) -> bool {
        self.model.makes_trees()
    }

    /// Tokenises and classifies each line.
    pub fn classify(&self, lines: &[String]) -> Vec<Prediction<'_>> {
        let texts: Vec<Vec<Token>> = lines.iter().map(|line| words(labelled::unlabelled(line))).collect();
        let mut predictions = self.predict(texts.iter().filter(|words| !words.is_empty())).into_iter();
        let prediction = |words: &Vec<Token>| {
            let words = Vec::from_iter(words.iter().map(|word| word.text.clone()));
            let found = if words.is_empty() { None } else { predictions.next() };
            let classifier::Prediction { labels, rationale, tree } = found.unwrap_or_default();
            Prediction {
                labels,
                rationale: rationale.map(|places| places.into_iter().map(|at| words[at].clone()).collect()),
                tree: tree.and_then(|spans| Tree::new(words[..=spans.len()].to_vec(), spans)),
            }
        };
        texts.iter().map(prediction).collect()
    }

    /// Counts the hits and misses for each label on a labelled table. A label is the model's if it differs only in
    /// case.
    pub fn evaluate(&self, path: &Path, columns: &Columns) -> Result<BTreeMap<String, LabelCounts>> {
        let text = read(path, columns)?;
        let mut tallies = BTreeMap::<String, LabelCounts>::new();
        for (one, prediction) in text.iter().zip(self.predict(text.iter().map(|one| &one.words))) {
            let lower = one.label.to_lowercase();
            let found = prediction.labels[0].0;
            let wanted = prediction
                .labels
                .iter()
                .map(|label| label.0)
                .find(|label| label.to_lowercase() == lower)
                .unwrap_or(&one.label);
            tallies.entry(wanted.into()).or_default().wanted += 1;
            let tally = tallies.entry(found.into()).or_default();
            tally.found += 1;
            tally.right += usize::from(wanted == found);
        }
        Ok(tallies)
    }
}
