//! Finds candidates by n-best reranking, lattice rescoring or joint search, and scores each whole.

use lichen_core::text::Format;
use lichen_core::{Task, checkpoint, dot};
use lichen_decoding::{Alternative, Drafts, Method, Options, Origin, Sentence, Translator};
use lichen_nmt::TranslationModel;
use lichen_search::phrase::{Decoder, Lattice, Limits, Member, Model, Problem, Tokens};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Hybrid;
use super::pieces::{PieceScorer, Pruning, pruned_log_probs};
use super::spelling::{JointSpelling, NetworkSpelling};
use crate::system::PhraseSystem;
use crate::text::Source;

/// The length of the phrase system's n-best list that the networks score again.
pub const RERANK_N_BEST: usize = 100;
/// The length of the n-best list from lattice rescoring or from the joint search.
pub const SECOND_PASS_N_BEST: usize = 12;

/// The stack size of a search with a network, whose states cost a thousand times an n-gram model's.
const STACK: usize = 12;
const POPS_PER_HYPOTHESIS: usize = 4;

/// Translates with a phrase system and the networks together, by the method `rerank`, `lattice` or `joint`.
#[derive(Clone, Copy)]
pub struct HybridDecoder<'a> {
    /// The added models, and the weights of all the features.
    pub hybrid: &'a Hybrid,
    /// The phrase system that the hybrid was tuned with.
    pub system: &'a PhraseSystem,
    /// The engine's network. It must be given if and only if the hybrid was made with one.
    pub network: Option<&'a TranslationModel>,
}

impl HybridDecoder<'_> {
    /// A sentence's translations with all their features, best first. Pruning leaves at least `wanted` of them, if
    /// there are that many. `decoder` is the phrase system's own.
    pub(super) fn candidates(
        &self,
        decoder: &mut Decoder,
        text: &str,
        source: &Source,
        options: Options,
        wanted: usize,
    ) -> Vec<Alternative> {
        let problem = self.system.problem(source);
        let settings = &self.hybrid.settings;
        let first = decoder.decode(&problem);
        let best = |lattice: &Lattice, count| lattice.best(&problem.options, count).into_iter().map(|found| found.1);
        let [of_first, of_second] = match options.method {
            Method::Lattice => [1, SECOND_PASS_N_BEST.max(options.n_best)],
            _ => [RERANK_N_BEST.max(options.n_best), SECOND_PASS_N_BEST],
        };
        let mut derivations: Vec<_> = best(&first, of_first).collect();
        if options.method != Method::Rerank {
            derivations.extend(best(&self.second_pass(text, source, &problem, &first, options), of_second));
        }
        let mut seen = FxHashSet::default();
        let mut texts = Vec::new();
        derivations.retain(|derivation| {
            let text = self.system.write(source, &problem, derivation);
            seen.insert(text.clone()).then(|| texts.push(text)).is_some()
        });

        // The network comes last, as the others show which translations it need not finish.
        let mut columns = Vec::from_iter(self.network.map(|_| vec![0.0; texts.len()]));
        if let Some(scorer) = &self.hybrid.joint {
            let spelling = JointSpelling::new(scorer, &problem);
            let scorers = vec![Member { scorer, tokens: Tokens::OfOptions(&spelling) }];
            let model = Model { scorers, ..self.system.model(self.system.weights()) };
            columns.push(
                Decoder::new(&model, self.system.settings.limits)
                    .features(&problem, &derivations)
                    .iter()
                    .map(|all| all[0])
                    .collect(),
            );
        }
        columns.extend(self.hybrid.rescorers.iter().map(|rescorer| rescorer.log_probs(text, source.format, &texts)));
        let weights = if options.method == Method::Rerank { &settings.rerank } else { &settings.joint };
        let mut rows = decoder.features(&problem, &derivations);
        rows.iter_mut().enumerate().for_each(|(row, own)| own.extend(columns.iter().map(|column| column[row])));
        if let Some(model) = self.network {
            let at = self.system.feature_count();
            let others = Vec::from_iter(rows.iter().map(|row| dot(weights, row)));
            let found = pruned_log_probs(
                model,
                text,
                source.format,
                &texts,
                Pruning { others: &others, weight: weights[at], n_best: wanted },
            );
            for (row, log_prob) in rows.iter_mut().zip(found) {
                match log_prob {
                    Some(log_prob) => row[at] = log_prob,
                    None => row.clear(),
                }
            }
        }
        let finished = texts.into_iter().zip(rows).zip(&derivations).filter(|((_, features), _)| !features.is_empty());
        let mut all: Vec<_> = finished
            .map(|((text, features), derivation)| (dot(weights, &features), text, features, derivation))
            .collect();
        all.sort_by(|a, b| b.0.total_cmp(&a.0));
        let alternative = |(rank, (score, text, features, derivation)): (usize, (_, _, _, &Vec<usize>))| {
            let is_shown = rank < options.listed();
            let derivations = if is_shown { self.system.derivations(source, &problem, derivation) } else { Vec::new() };
            Alternative { features, derivations, ..Alternative::new(text, score) }
        };
        all.into_iter().enumerate().map(alternative).collect()
    }

    /// Searches again with the engine's network and the joint model (Eq. 174-175). Lattice rescoring uses only the
    /// first of the two that there is.
    fn second_pass(
        &self,
        text: &str,
        source: &Source,
        problem: &Problem,
        first: &Lattice,
        options: Options,
    ) -> Lattice {
        let settings = &self.hybrid.settings;
        let usual = self.system.settings.limits;
        let pieces = self.network.map(|model| PieceScorer::new(model, text, source.format, options.recombine));
        let for_network =
            pieces.as_ref().map(|pieces| (pieces, NetworkSpelling::new(self.system, source, problem, pieces)));
        let for_joint = self.hybrid.joint.as_ref().map(|model| (model, JointSpelling::new(model, problem)));
        let mut members = Vec::from_iter(
            for_network
                .iter()
                .map(|(scorer, spelling)| Member { scorer: *scorer, tokens: Tokens::OfOptions(spelling) }),
        );
        members.extend(
            for_joint.iter().map(|(scorer, spelling)| Member { scorer: *scorer, tokens: Tokens::OfOptions(spelling) }),
        );
        let stack = options.beam.unwrap_or(if self.network.is_some() { STACK } else { usual.stack });
        let limits = Limits { stack, pops: POPS_PER_HYPOTHESIS * stack, ..usual };
        if options.method == Method::Lattice {
            let model = Model { scorers: members[..1].into(), ..self.system.model(settings.lattice.into()) };
            return first.rescored(problem, &model, limits.pops);
        }
        let (own, rest) = settings.joint.split_at(self.system.feature_count());
        let mut model = self.system.model([&rest[..members.len()], own].concat());
        model.scorers.splice(..0, members);
        Decoder::new(&model, limits).decode(problem)
    }

    /// Runs `work` on the items in parallel, with a phrase decoder for each thread.
    pub(super) fn map<T: Sync, U: Send>(
        &self,
        items: &[T],
        beam: Option<usize>,
        work: impl Fn(&mut Decoder, &T) -> U + Sync + Send,
    ) -> Vec<U> {
        let model = self.system.model(self.system.weights());
        items.par_iter().map_init(|| Decoder::new(&model, self.system.limits(beam)), work).collect()
    }
}

impl Translator for HybridDecoder<'_> {
    fn has_words(&self, text: &str, format: Format) -> Option<bool> {
        self.system.has_words(text, format)
    }

    fn translate(&self, sentences: &[&Sentence], options: Options, task: &Task) -> Vec<Drafts> {
        let origin = match options.method {
            Method::Lattice => Origin::Lattice,
            Method::Joint => Origin::Joint,
            _ => Origin::Rerank,
        };
        // The other methods search a second time, and the beam is for that.
        self.map(sentences, options.beam.filter(|_| origin == Origin::Rerank), |decoder, sentence| {
            checkpoint();
            let source = self.system.read_sentence(sentence);
            let mut alternatives = self.candidates(decoder, &sentence.text, &source, options, options.n_best.max(1));
            alternatives.truncate(options.listed());
            task.advance(1);
            Drafts { alternatives, origin, lattice: None }
        })
    }
}
