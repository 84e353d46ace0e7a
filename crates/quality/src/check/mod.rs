//! Judges the meaning of translations that a project has already. Each pair is compared with all the others, by counts
//! that leave it out, and with a multilingual encoder if there is one.

mod classifier;
mod counts;
mod vectors;

use std::collections::BTreeMap;

use lichen_core::text::is_unspaced;
use lichen_core::{Task, checkpoint};
use lichen_memory::Memory;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use self::classifier::Suspicion;
use self::counts::{Counts, Surprise, Tokens};
pub use self::vectors::PieceEncoder;
use crate::statistics::sentence_chrf;

/// A shorter source says too little for its translation to be judged, and is often rightly put in other words.
const MIN_WORDS: usize = 3;
/// The most other pairs with the same translation that a pair is compared with.
const MAX_TWINS: usize = 8;
/// The usual value of a measure counts as if this many more pairs had the one that is usual in most projects.
const PRIOR_PAIRS: f32 = 20.0;

/// Numbers by the name of their feature.
pub type Features = BTreeMap<&'static str, f32>;

/// What is thought of one pair's meaning.
pub struct Judgement {
    /// The chance that the pair has a fault of meaning, where one pair in twenty has.
    pub score: f32,
    /// The likeliest fault.
    pub suspicion: Suspicion,
    /// The source's word whose usual translation is most plainly missing, and that translation.
    pub missing: Option<[String; 2]>,
    /// The translation's word for which the source most plainly has nothing.
    pub unexplained: Option<String>,
    /// Another pair that has the same translation, and that it suits better.
    pub twin: Option<usize>,
    /// What the score was computed from.
    pub features: Features,
}

/// A judgement for each of a memory's pairs that is long enough for one.
pub fn judge_pairs(memory: &Memory, encoder: Option<&dyn PieceEncoder>, task: &Task) -> Vec<Option<Judgement>> {
    let conventions = memory.conventions();
    let texts: Vec<_> = (0..memory.len())
        .into_par_iter()
        .map(|number| conventions.unmarked(&memory.entry(number).source, &memory.entry(number).target))
        .collect();
    let counts = Counts::new(memory, &texts);
    let is_long =
        |&number: &usize| counts.tokens(number)[0].words.len() >= MIN_WORDS && texts[number][0] != texts[number][1];
    let judged = Vec::from_iter((0..texts.len()).filter(is_long));
    let surprises: Vec<_> = (0..texts.len()).into_par_iter().map(|number| counts.surprises(number)).collect();
    let mut by_target = FxHashMap::<&str, Vec<usize>>::default();
    (0..).zip(&texts).for_each(|(number, [_, target])| by_target.entry(target).or_default().push(number));
    let misfit = |number: usize| surprises[number].iter().flatten().map(|word| word.nats).sum::<f32>();

    let mut found: Vec<(Features, Option<usize>)> = judged
        .par_iter()
        .map(|&number| {
            checkpoint();
            let [source, target] = &texts[number];
            let differs = |other: &usize| counts.tokens(*other)[0].keys != counts.tokens(number)[0].keys;
            let twins = by_target[&**target].iter().copied().take(MAX_TWINS).filter(differs);
            let twin = twins.min_by(|&a, &b| misfit(a).total_cmp(&misfit(b)));
            let mut features = surface(&texts[number], counts.tokens(number));
            features.extend(lexical(&surprises[number]));
            features.extend([
                ("has_twin", twin.is_some().into()),
                ("twin_lead", twin.map_or(0.0, |twin| (misfit(number) - misfit(twin)).clamp(-6.0, 6.0) / 3.0)),
                ("twin_unlike", twin.map_or(0.0, |twin| 1.0 - sentence_chrf(source, &texts[twin][0]) as f32 / 100.0)),
                ("pairs", (texts.len() as f32).ln().min(10.0) / 4.0),
            ]);
            (features, twin.filter(|&twin| misfit(twin) < misfit(number)))
        })
        .collect();
    standardize(&mut found, "length_ratio", [0.15, 0.2]);
    add_language_features(&mut found);
    if let Some(encoder) = encoder {
        let pairs = Vec::from_iter(judged.iter().map(|&number| &texts[number]));
        found
            .iter_mut()
            .zip(vectors::features(encoder, &pairs, task))
            .for_each(|(one, more)| one.0.extend(more.into_iter().chain([("has_encoder", 1.0)])));
        vectors::USUAL.into_iter().for_each(|(name, usual)| standardize(&mut found, name, usual));
    }

    let mut all = Vec::from_iter(texts.iter().map(|_| None));
    for (&number, (features, twin)) in judged.iter().zip(found) {
        let (score, suspicion) = classifier::classify(&features);
        let [missing, unexplained] = [0, 1].map(|side| counts.strangest(number, side, &surprises[number][side]));
        let missing = missing.and_then(|(word, usual)| Some([word, usual?]));
        all[number] = Some(Judgement {
            score,
            suspicion,
            missing,
            unexplained: unexplained.map(|found| found.0),
            twin,
            features,
        });
    }
    all
}

/// The features that need no other pair.
fn surface([source, target]: &[String; 2], [sources, targets]: &[Tokens; 2]) -> Features {
    // A character of Chinese or Japanese says as much as about three letters, and a text may have both.
    let length = |text: &str| text.chars().map(|one| if is_unspaced(one) { 3.0 } else { 1.0 }).sum::<f32>() + 2.0;
    let ratio = (length(target) / length(source)).ln();
    let is_closed = |text: &str| f32::from(text.trim_end().ends_with(|last: char| !last.is_alphanumeric()));
    let marks = |text: &str| {
        text.chars().filter(|one| !one.is_alphanumeric() && !one.is_whitespace() && !"-'’".contains(*one)).count()
            as f32
    };
    let lacking = |own: &Tokens, other: &str| {
        own.literals.iter().filter(|literal| !other.contains(&**literal)).count().min(3) as f32
    };
    Features::from([
        ("length", (sources.words.len().min(60) as f32).ln() / 2.0),
        ("length_ratio", ratio),
        ("lost_ending", is_closed(source) - is_closed(target)),
        ("lost_marks", ((marks(source) + 1.0) / (marks(target) + 1.0)).ln()),
        ("lost_literals", lacking(sources, target)),
        ("added_literals", lacking(targets, source)),
        ("source_negations", sources.negations.min(2) as f32),
        ("target_negations", targets.negations.min(2) as f32),
    ])
}

/// The features of how strange the other pairs find each side's words here.
fn lexical(surprises: &[Vec<Surprise>; 2]) -> Features {
    const NAMES: [[&str; 8]; 2] = [
        [
            "source_most",
            "source_second",
            "source_sum",
            "source_mean",
            "source_end",
            "source_negation",
            "source_unseen",
            "source_content",
        ],
        [
            "target_most",
            "target_second",
            "target_sum",
            "target_mean",
            "target_end",
            "target_negation",
            "target_unseen",
            "target_content",
        ],
    ];
    let of_side = |(names, words): ([&'static str; 8], &Vec<Surprise>)| {
        let mut sorted = Vec::from_iter(words.iter().map(|word| word.nats));
        sorted.sort_by(|a, b| b.total_cmp(a));
        let mean = |words: &[Surprise]| words.iter().map(|word| word.nats).sum::<f32>() / words.len().max(1) as f32;
        let most = |is_wanted: fn(&&Surprise) -> bool| {
            words.iter().filter(is_wanted).map(|word| word.nats).fold(0.0, f32::max) / 2.0
        };
        names.into_iter().zip([
            most(|_| true),
            sorted.get(1).map_or(0.0, |second| second / 2.0),
            sorted.iter().map(|nats| nats.max(0.0)).sum::<f32>().ln_1p(),
            mean(words),
            mean(&words[words.len() / 2..]),
            most(|word| word.is_negation),
            words.iter().filter(|word| word.is_unseen).count() as f32 / words.len().max(1) as f32,
            most(|word| word.is_content),
        ])
    };
    NAMES.into_iter().zip(surprises).flat_map(of_side).collect()
}

/// Adds how far the other features can be trusted in this language. Where a negation is an ending, as in Japanese, a
/// translation with no word for it has lost nothing.
fn add_language_features(all: &mut [(Features, Option<usize>)]) {
    let negative = || all.iter().filter(|one| one.0["source_negations"] > 0.0);
    // The share counts five more pairs, of which most have kept their negation.
    let kept = (negative().filter(|one| one.0["target_negations"] > 0.0).count() as f32 + 3.5)
        / (negative().count() as f32 + 5.0);
    let usual_sum = all.iter().map(|one| one.0["target_sum"]).sum::<f32>() / all.len() as f32;
    for (features, _) in all {
        let lost = kept * f32::from(features["source_negations"] > features["target_negations"]);
        features.extend([("kept_negations", kept), ("lost_negation", lost), ("usual_sum", usual_sum)]);
    }
}

/// Puts a feature on the scale of this project's own pairs, by its median and its median deviation. Those differ from
/// language to language, and from encoder to encoder.
fn standardize(all: &mut [(Features, Option<usize>)], name: &'static str, usual: [f32; 2]) {
    let median = |mut values: Vec<f32>, prior: f32| {
        values.sort_by(f32::total_cmp);
        let count = values.len() as f32;
        (count * values.get(values.len() / 2).unwrap_or(&0.0) + PRIOR_PAIRS * prior) / (count + PRIOR_PAIRS)
    };
    let middle = median(all.iter().map(|one| one.0[name]).collect(), usual[0]);
    let spread = median(all.iter().map(|one| (one.0[name] - middle).abs()).collect(), usual[1]);
    for (features, _) in all {
        features.insert(name, ((features[name] - middle) / spread / 3.0).clamp(-4.0, 4.0));
    }
}
