//! Sentence classifiers as tools by themselves.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use lichen_core::{Error, Reporter, Result, counted};
use lichen_formats::labelled::{Columns, Example};
use lichen_formats::{Tree, labelled};
pub use lichen_neural::classifier::{Branching, Design};
use lichen_neural::classifier::{Examples, Labelled};
use lichen_neural::{Size, classifier};

use crate::tagging::{spelled, split};
use crate::training::{Trainer, TrainingOptions, hold_out, open_model};

const MOST_LABELS: usize = 2000;

fn words(text: &str) -> Vec<String> {
    split(text).into_iter().map(|word| spelled(word.0)).collect()
}

fn read(path: &Path, columns: &Columns) -> Result<Vec<Labelled>> {
    let all = labelled::read(path, columns)?
        .into_iter()
        .map(|Example { text, label }| Labelled { words: words(&text), label: spelled(&label) });
    Some(all.collect::<Vec<_>>())
        .filter(|all| !all.is_empty())
        .ok_or_else(|| Error::in_file(path, "it has only a header; add some rows"))
}

pub fn train(
    path: &Path,
    dev: Option<&Path>,
    (columns, design): (&Columns, Design),
    course: &TrainingOptions,
    reporter: &Reporter,
) -> Result<()> {
    if matches!(design, Design::Tree(_)) && course.layers.is_some_and(|layers| layers > 1) {
        return Err(Error::new("a Tree-LSTM has one layer; leave out --layers, or raise --hidden"));
    }
    let mut trainer = Trainer::new(course, reporter)?;
    let mut train = read(path, columns)?;
    let labels: BTreeSet<String> = train.iter().map(|one| one.label.clone()).collect();
    if !(2..=MOST_LABELS).contains(&labels.len()) {
        let found = counted(labels.len(), "label");
        return Err(Error::in_file(
            path,
            format_args!("it has {found}; give from 2 to {MOST_LABELS}, and check which column holds them"),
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
    let dev = dev.map_or_else(|| Ok(hold_out(&mut train, reporter)), |dev| read(dev, columns))?;
    let words = train.iter().flat_map(|one| &one.words).map(String::as_str);
    let (size, vectors) = trainer.size_and_vectors(Size { layers: 1, hidden: 96, embedding: 64 }, words)?;
    let mut classifier = classifier::Classifier::new(size, design, &train, vectors.as_ref(), course.plan.seed);
    let lessons =
        Examples { classifier: &classifier, train: &train, dev: &dev, dropout: course.dropout.unwrap_or(0.3) };
    classifier.weights = trainer.train(&lessons, &classifier.weights, (&train, &dev, format!("{design:?}")))?;
    trainer.finish(&classifier.to_file())
}

pub struct Classifier(classifier::Classifier);

pub struct Verdict<'a> {
    /// Each label with its probability, likeliest first. A blank line has none.
    pub labels: Vec<(&'a str, f32)>,
    /// With hard attention, the only words that the verdict rests on.
    pub rationale: Option<Vec<String>>,
    /// With a Tree-LSTM, its tree over the words that it read.
    pub tree: Option<Tree>,
}

/// For one label.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub right: usize,
    pub found: usize,
    pub wanted: usize,
}

impl Classifier {
    pub fn open(path: &Path) -> Result<Self> {
        open_model(path, classifier::Classifier::from_file).map(Self)
    }

    pub fn makes_trees(&self) -> bool {
        self.0.makes_trees()
    }

    pub fn classify(&self, lines: &[String]) -> Vec<Verdict<'_>> {
        let texts: Vec<Vec<String>> = lines.iter().map(|line| words(labelled::unlabelled(line))).collect();
        let filled: Vec<&[String]> = texts.iter().filter(|words| !words.is_empty()).map(Vec::as_slice).collect();
        let mut verdicts = self.0.classify(&filled).into_iter();
        let verdict = |words: &Vec<String>| {
            let found = if words.is_empty() { None } else { verdicts.next() };
            let classifier::Verdict { labels, rationale, tree } = found.unwrap_or_default();
            Verdict {
                labels,
                rationale: rationale.map(|places| places.into_iter().map(|at| words[at].clone()).collect()),
                tree: tree.and_then(|spans| Tree::new(words[..=spans.len()].to_vec(), spans)),
            }
        };
        texts.iter().map(verdict).collect()
    }

    /// A label is the model's if it differs only in case.
    pub fn evaluate(&self, path: &Path, columns: &Columns) -> Result<BTreeMap<String, Tally>> {
        let text = read(path, columns)?;
        let mut tallies = BTreeMap::<String, Tally>::new();
        for (one, verdict) in
            text.iter().zip(self.0.classify(&text.iter().map(|one| &one.words[..]).collect::<Vec<_>>()))
        {
            let lower = one.label.to_lowercase();
            let found = verdict.labels[0].0;
            let wanted = verdict
                .labels
                .iter()
                .map(|label| label.0)
                .find(|label| label.to_lowercase() == lower)
                .unwrap_or(&one.label);
            tallies.entry(wanted.into()).or_default().wanted += 1;
            let tally = tallies.entry(found.into()).or_default();
            tally.found = tally.found + 1;
            tally.right = tally.right + usize::from(wanted == found);
        }
        Ok(tallies)
    }
}
