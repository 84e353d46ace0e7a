//! Extracts an automaton from a recurrent language model, and shows it to other tools.

use std::cmp::Reverse;
use std::io;
use std::io::Write;
use std::path::Path;

use lichen_core::{Error, Reporter, Result, Word};
use lichen_formats::fst::{Edge, StateDiagram, StateNode};
use lichen_formats::{fst, svg};
use lichen_neural::states::Discretization;
use lichen_neural::{ModelFile, states};
use lichen_symbolic::automaton::Automaton;
use rustc_hash::FxHashMap;

use super::model::{AUTOMATON, Model, map_words};
use super::{LanguageModel, read_text};
use crate::training::{create_model, save_model};

/// Tokens at which the two models' likeliest words are compared, which takes a pass over the vocabulary for each.
const COMPARED: usize = 2000;
/// The most words in a sentence, as all its hidden vectors are held at once.
const LONGEST: usize = 100_000;
/// The most states in a picture.
const DRAWN_STATES: usize = 12;
/// How many of each state's likeliest arcs a picture shows.
const DRAWN_ARCS: usize = 2;

/// How an automaton is extracted from a network.
#[derive(Clone, Copy, Debug)]
pub struct AutomatonSettings {
    /// How hidden vectors become states.
    pub discretization: Discretization,
    /// The most states to make.
    pub states: usize,
    /// Whether equivalent states are merged afterwards.
    pub is_minimized: bool,
    /// The seed for sampling and clustering the hidden vectors.
    pub seed: u64,
}

/// A weighted automaton that approximates a network, to be drawn or exported.
pub struct ExtractedAutomaton(Automaton);

/// An automaton's size, and how closely it follows its network.
pub struct Fidelity {
    /// The number of states.
    pub states: usize,
    /// The number of arcs, without those that end a sentence.
    pub arcs: usize,
    /// The perplexity of the automaton, of the network, and of a unigram model.
    pub perplexities: [f64; 3],
    /// The share of positions at which the automaton and the network predict the same word.
    pub agreement: f64,
}

/// Extracts an automaton from the recurrent `model` as it reads `text`, and saves it to `output`. The fidelity is
/// measured on `dev`, or else on the text itself.
pub fn extract(
    model: &Path,
    text: &Path,
    output: &Path,
    dev: Option<&Path>,
    settings: AutomatonSettings,
    reporter: &Reporter,
) -> Result<(ExtractedAutomaton, Fidelity)> {
    let output = create_model(output)?;
    let opened = LanguageModel::open(model, reporter)?.model;
    let network = match &opened {
        Model::Network(network) if network.is_recurrent() => network,
        _ => {
            return Err(Error::in_file(model, "it is not a recurrent model; train one with --kind elman, gru or lstm"));
        }
    };
    let vocabulary = network.vocabulary();
    let end = network.vocabulary().end;
    let read = |path| read_text(path, end, |text| vocabulary.id(text));
    let words = read(text)?;
    let dev = dev.map(read).transpose()?;
    let sentences: Vec<_> = words.split_inclusive(|&word| word == end).collect();
    if sentences.iter().any(|words| words.len() > LONGEST) {
        return Err(Error::in_file(
            text,
            format_args!("a line has over {LONGEST} words; put each sentence on its own line"),
        ));
    }
    let labels = states::label(network, &sentences, settings.discretization, settings.states, settings.seed);
    let automaton = Automaton::induce(vocabulary.clone(), &words, &labels);
    let automaton = if settings.is_minimized { automaton.minimized() } else { automaton };
    save_model(output, ModelFile::new(AUTOMATON, &automaton))?;

    let unigram = unigram(&words, vocabulary.texts().len());
    let dev = dev.as_ref().unwrap_or(&words);
    let dev = &dev[..dev.len().min(25 * COMPARED)];
    let scorers = [&automaton, opened.scorer()];
    let perplexity =
        |log_probs: Vec<f32>| (-log_probs.iter().map(|&one| f64::from(one)).sum::<f64>() / dev.len() as f64).exp();
    let [own, theirs] =
        scorers.map(|one| perplexity(map_words(one, dev, 0, |cursor, state, word| cursor.log_prob(state, word))));
    let [a, b] = scorers
        .map(|one| map_words(one, &dev[..dev.len().min(COMPARED)], 0, |cursor, state, _| cursor.best(state)[0].0));
    let fidelity = Fidelity {
        states: automaton.states.len(),
        arcs: automaton.states.iter().flat_map(|node| &node.arcs).filter(|arc| arc.word != end).count(),
        perplexities: [own, theirs, perplexity(dev.iter().map(|word| unigram[word.index()]).collect())],
        agreement: a.iter().zip(&b).filter(|(a, b)| a == b).count() as f64 / a.len() as f64,
    };
    Ok((ExtractedAutomaton(automaton), fidelity))
}

/// Each word's unigram log probability, with a half added to each count.
fn unigram(text: &[Word], words: usize) -> Vec<f32> {
    let mut counts = vec![0.5; words];
    text.iter().for_each(|word| counts[word.index()] += 1.0);
    counts.into_iter().map(|count: f64| (count / (text.len() as f64 + 0.5 * words as f64)).ln() as f32).collect()
}

impl LanguageModel {
    /// A copy of the model to draw or export, if it is an automaton.
    pub fn automaton(&self) -> Option<ExtractedAutomaton> {
        let Model::Automaton(Automaton { start, states, fallback, vocabulary }) = &self.model else { return None };

        Some(ExtractedAutomaton(Automaton {
            start: *start,
            states: states.clone(),
            fallback: fallback.clone(),
            vocabulary: vocabulary.clone(),
        }))
    }
}

impl ExtractedAutomaton {
    /// An SVG diagram of the busiest states.
    pub fn picture(&self) -> String {
        svg::states(&self.sketch(DRAWN_STATES, DRAWN_ARCS))
    }

    fn text(&self, word: Word) -> &str {
        &self.0.vocabulary.texts()[word.index()]
    }

    fn inner_words(&self) -> impl Iterator<Item = Word> {
        let vocabulary = &self.0.vocabulary;
        (0..vocabulary.texts().len() as u32)
            .map(Word)
            .filter(|&word| word != vocabulary.start && word != vocabulary.end)
    }

    /// Writes OpenFst's symbol table for [`Self::write_fst`].
    pub fn write_symbols(&self, output: &mut impl Write) -> io::Result<()> {
        fst::write_symbols(output, self.inner_words().map(|word| self.text(word)))
    }

    /// Writes the automaton in OpenFst's text format. Without `smoothing` there are only the arcs that were seen. With
    /// it, the last state is the one for failures.
    pub fn write_fst(&self, output: &mut impl Write, smoothing: bool) -> io::Result<()> {
        let Automaton { start, states, fallback, vocabulary } = &self.0;
        let failed = self.0.states.len() as u32;
        let mut write = |from: u32, word: Option<Word>, (to, log_prob): (u32, f32)| match word {
            Some(word) if word == vocabulary.end => fst::write_final(output, from, log_prob),
            _ => fst::write_arc(output, from, to, word.map(|word| self.text(word)), log_prob),
        };
        for state in [*start].into_iter().chain((0..failed).filter(|state| state != start)) {
            let node = &states[state as usize];
            node.arcs.iter().try_for_each(|arc| write(state, Some(arc.word), self.0.step(state, arc.word)))?;
            if smoothing {
                write(state, None, (failed, node.failure_probability().ln()))?;
            }
        }
        let mut words = self.inner_words().chain([vocabulary.end]).filter(|_| smoothing);
        words.try_for_each(|word| write(failed, Some(word), fallback[word.index()]))
    }

    /// A diagram of up to `most` states, grown from the start along the busiest arcs, each with an arc into it and its
    /// `ways` likeliest arcs out.
    pub fn sketch(&self, most: usize, ways: usize) -> StateDiagram {
        let Automaton { start, states, .. } = &self.0;
        let end = self.0.vocabulary.end;
        let arcs = |state: u32| states[state as usize].arcs.iter().filter(move |arc| arc.word != end);
        let mut shown = Vec::new();
        let mut places = FxHashMap::default();
        let mut flows = FxHashMap::from_iter([(*start, 0)]);
        while let Some((&state, _)) =
            flows.iter().max_by_key(|&(state, flow)| (flow, Reverse(state))).filter(|_| shown.len() < most)
        {
            flows.remove(&state);
            places.insert(state, shown.len());
            shown.push(state);
            arcs(state)
                .filter(|arc| !places.contains_key(&arc.next))
                .for_each(|arc| *flows.entry(arc.next).or_insert(0) += arc.count);
        }
        let mut arrivals = vec![FxHashMap::default(); states.len()];
        (0..states.len() as u32)
            .flat_map(arcs)
            .for_each(|arc| *arrivals[arc.next as usize].entry(arc.word).or_insert(0) += arc.count);
        let circle = |&number: &u32| {
            let node = &states[number as usize];
            let mut words = Vec::from_iter(arrivals[number as usize].clone());
            words.sort_by_key(|&(word, count)| (Reverse(count), word));
            let words = words.iter().take(3).map(|word| self.text(word.0).to_owned()).collect();
            StateNode {
                number,
                words,
                is_start: number == *start,
                is_final: node.arc(end).is_some_and(|arc| 100 * arc.count >= node.visits),
            }
        };
        let edges = |(from, &state): (usize, &u32)| {
            let mut own: Vec<_> = arcs(state).filter(|arc| places.contains_key(&arc.next)).collect();
            own.sort_by_key(|arc| (arc.next, Reverse(arc.count)));
            let edge = |same: &[&lichen_symbolic::automaton::Arc]| {
                let probability =
                    same.iter().map(|arc| arc.count).sum::<u64>() as f64 / states[state as usize].visits as f64;
                let words: Vec<_> = same.iter().take(2).map(|arc| self.text(arc.word)).collect();
                let word = if same.len() > 2 { format!("{}…", words[0]) } else { words.join(", ") };
                Edge { from, to: places[&same[0].next], word, probability }
            };
            let mut edges: Vec<Edge> = own.chunk_by(|a, b| a.next == b.next).map(edge).collect();
            edges.sort_by(|a, b| b.probability.total_cmp(&a.probability));
            edges
        };
        let all: Vec<Vec<Edge>> = shown.iter().enumerate().map(edges).collect();
        let flow = |edge: &&Edge| (edge.probability * states[shown[edge.from] as usize].visits as f64) as u64;
        let mut entries = vec![None; shown.len()];
        for edge in all.iter().flatten().filter(|edge| edge.from < edge.to) {
            entries[edge.to] = entries[edge.to].into_iter().chain([edge]).max_by_key(flow);
        }
        let entries: Vec<_> = entries.into_iter().map(|edge| edge.map(|edge| edge.from)).collect();
        let is_drawn = |(rank, edge): &(usize, Edge)| {
            *rank < ways && edge.probability >= 0.005 || entries[edge.to] == Some(edge.from)
        };
        let edges =
            all.into_iter().flat_map(|own| own.into_iter().enumerate()).filter(is_drawn).map(|one| one.1).collect();
        let caption = format!(
            "{} of {} states are shown, each with a way in and its {ways} likeliest ways on.",
            shown.len(),
            states.len()
        );
        StateDiagram { states: shown.iter().map(circle).collect(), edges, caption }
    }
}
