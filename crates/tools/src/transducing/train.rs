//! Trains a transducer: its units, their n-grams, and perhaps a network.

use std::path::Path;

use lichen_core::{Error, Reporter, Result, counted};
use lichen_neural::Size;
use lichen_neural::arc_scorer::{ArcScorer, Choice, Example, Examples, Shape};
use lichen_symbolic::transducer::{Aligned, Joint, Strings, Units, align};
use rustc_hash::FxHashSet;

use super::alphabets::{Alphabets, Split};
use super::{Machine, Transducer, mixing};
use crate::lm::size_and_vectors;
use crate::training::{Trainer, TrainingOptions};

/// The most inputs to hold out, where the user gives no dev pairs.
const MAX_HELD: usize = 1000;
/// The fewest inputs from which any are held out.
const MIN_TO_SPARE: usize = 400;

/// The options that are particular to training a transducer.
#[derive(Clone, Copy)]
pub struct Settings {
    /// For the input and the output, whether spaces part the symbols.
    pub spaced: [bool; 2],
    /// The order of the joint n-gram model, at least 2.
    pub order: usize,
}

/// Trains a transducer on a file of pairs, and writes it to `options.model`. It gets a network if the options have a
/// number of minutes or epochs. Only a network uses `dev`.
pub fn train(
    path: &Path,
    dev: Option<&Path>,
    settings: Settings,
    options: &TrainingOptions,
    reporter: &Reporter,
) -> Result<()> {
    let mut trainer = Trainer::new(options, reporter)?;
    let mut alphabets = Alphabets { spaced: settings.spaced, ..Default::default() };
    let own = alphabets.read_pairs(path)?;
    let dev = dev.map(|dev| alphabets.read_pairs(dev)).transpose()?;
    describe(&own, reporter);
    let texts: Vec<&Split> = own.iter().chain(dev.iter().flatten()).collect();
    let pairs: Vec<Strings> = texts.iter().map(|pair| alphabets.add(pair)).collect();
    let Aligned { units, segmentations: cuts } = align(&pairs);
    let cuts_of = |numbers: &[usize]| Vec::from_iter(numbers.iter().filter_map(|&at| cuts[at].as_deref()));
    let all = Vec::from_iter(0..own.len());
    if let Some(first) = cuts[..own.len()].iter().position(Option::is_none) {
        let count = own.len() - cuts_of(&all).len();
        let input = own[first][0].join(if settings.spaced[0] { " " } else { "" });
        reporter.notice(format_args!(
            "Set aside {} that the usual units cannot spell, such as that of \"{input}\"",
            counted(count, "pair")
        ));
    }
    let unfit = || {
        Error::in_file(path, "no pair can be aligned, as its outputs are far longer than its inputs; check --spaced")
    };
    let count = |numbers: &[usize]| counted_from(&units, &cuts_of(numbers), settings.order)?.ok_or_else(unfit);
    let mut transducer = Transducer::new(alphabets, Machine::Joint(count(&all)?));
    reporter.notice(format_args!("Aligned them with {}", counted(units.all().len(), "unit")));

    if options.plan.minutes.is_some() || options.plan.epochs.is_some() {
        let (held, training_pairs) = match dev {
            Some(_) => (Vec::from_iter(own.len()..pairs.len()), all),
            None => held_out(&pairs, reporter),
        };
        // The factors are fitted on pairs that the n-grams have not seen either.
        let held_out_joint = count(&training_pairs)?;
        let examples = |numbers: &[usize]| -> Vec<Example> {
            numbers.iter().filter_map(|&at| Some(example(&units, &pairs[at], cuts[at].as_ref()?))).collect()
        };
        let train = examples(&training_pairs);
        let dev = examples(&held);
        let (size, _) =
            size_and_vectors(Size { layers: 2, hidden: 128, embedding: 48 }, std::iter::empty(), options, reporter)?;
        let shape = Shape { size, symbols: transducer.alphabets.symbols[0].texts().len(), units: units.all().len() };
        let mut arc_scorer = ArcScorer::new(shape, options.plan.seed);
        let dropout = options.dropout.unwrap_or(if train.len() < 20_000 { 0.3 } else { 0.1 });
        let examples = Examples { arc_scorer: &arc_scorer, train: &train, dev: &dev, dropout };
        arc_scorer.weights = trainer.train(&examples, &arc_scorer.weights, (&train, &dev))?;
        let factors = mixing::fit(
            &held_out_joint,
            &arc_scorer,
            &transducer.alphabets,
            held.iter().map(|&at| texts[at]),
            reporter,
        );
        transducer.network = Some((arc_scorer, factors));
    }
    trainer.finish(transducer.to_file())
}

impl Transducer {
    /// A joint n-gram transducer with no network and a character for a symbol, or `None` if no pair can be aligned.
    pub fn of_words(pairs: &[[&str; 2]], order: usize) -> Result<Option<Self>> {
        let mut alphabets = Alphabets::default();
        let split = |pair: &[&str; 2]| pair.map(|word| word.chars().map(String::from).collect());
        let Aligned { units, segmentations: cuts } =
            align(&Vec::from_iter(pairs.iter().map(|pair| alphabets.add(&split(pair)))));
        let joint = counted_from(&units, &Vec::from_iter(cuts.iter().flatten().map(Vec::as_slice)), order)?;
        Ok(joint.map(|joint| Self::new(alphabets, Machine::Joint(joint))))
    }
}

fn counted_from(units: &Units, cuts: &[&[u32]], order: usize) -> Result<Option<Joint>> {
    let joint = (!cuts.is_empty()).then(|| Joint::count(units.clone(), cuts.iter().copied(), order)).transpose();
    joint.map_err(|cause| {
        Error::writing_temporary(&cause, format!("cannot count the n-grams: {cause}; check for room in TMPDIR"))
    })
}

fn describe(pairs: &[Split], reporter: &Reporter) {
    let [inputs, outputs] = [0, 1].map(|side| FxHashSet::from_iter(pairs.iter().flat_map(|pair| &pair[side])).len());
    reporter.notice(format_args!(
        "Read {}, with {inputs} input and {outputs} output symbols",
        counted(pairs.len(), "pair")
    ));
    for (side, name) in ["input", "output"].into_iter().enumerate() {
        let symbols = || pairs.iter().flat_map(|pair| &pair[side]);
        if 4 * symbols().filter(|symbol| *symbol == " ").count() > symbols().count() {
            reporter
                .notice(format_args!("The {name}s have many spaces. If those part their symbols, add --spaced {name}"));
        }
    }
}

/// The numbers of the pairs that are held out, and of the rest. All the pairs of one input go together.
fn held_out(pairs: &[Strings], reporter: &Reporter) -> (Vec<usize>, Vec<usize>) {
    let mut seen = FxHashSet::default();
    let inputs: Vec<_> = pairs.iter().map(|pair| &pair[0]).filter(|&input| seen.insert(input)).collect();
    if inputs.len() < MIN_TO_SPARE {
        return (Vec::new(), (0..pairs.len()).collect());
    }
    let held: FxHashSet<_> = inputs.iter().copied().step_by(inputs.len().div_ceil(MAX_HELD).max(20)).collect();
    reporter.notice(format_args!("With no --dev, {} inputs are held out to judge the network by", held.len()));
    (0..pairs.len()).partition(|&at| held.contains(&pairs[at][0]))
}

fn example(units: &Units, [input, _]: &Strings, cut: &[u32]) -> Example {
    let mut position = 0;
    let mut before = units.all().len() as u32;
    let choice = |&unit: &u32| {
        let choice = Choice { position: position as u32, before, unit, candidates: units.reading(&input[position..]) };
        position += units.all()[unit as usize][0].len();
        before = unit;
        choice
    };
    Example { input: input.clone(), choices: cut.iter().map(choice).collect() }
}
