//! Finds candidates by one of the three methods, and scores each whole.

use lichen_core::text::Format;
use lichen_core::{Task, checkpoint, dot};
use lichen_decoding::{Alternative, Drafts, Method, Options, Origin, Sentence, Translator};
use lichen_nmt::TranslationModel;
use lichen_search::phrase::{Decoder, Lattice, Limits, Member, Model, Problem, Tokens};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::super::PhraseSystem;
use super::super::text::Source;
use super::Hybrid;
use super::pieces::{Pieces, Race};
use super::spelling::{ForJointModel, ForNetwork};

/// Translations of the phrase system's that are scored again, and of a search that a network took part in.
pub const LIST: usize = 100;
pub const SECOND_LIST: usize = 12;

/// A network's state costs a thousand times an n-gram model's, so a search with one is narrow.
const STACK: usize = 12;
const POPS_FOR_EACH: usize = 4;

#[derive(Clone, Copy)]
pub struct HybridDecoder<'a> {
    pub hybrid: &'a Hybrid,
    pub system: &'a PhraseSystem,
    pub network: Option<&'a TranslationModel>,
}

impl HybridDecoder<'_> {
    /// Best first, and at least `wanted` if there are so many. `decoder` is the phrase system's own.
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
            Method::Lattice => [1, SECOND_LIST.max(options.n_best)],
            _ => [LIST.max(options.n_best), SECOND_LIST],
        };
        let mut derivations: Vec<_> = best(&first, of_first).collect();
        if options.method != Method::Rerank {
            derivations.extend(best(&self.search_again(text, source, &problem, &first, options), of_second));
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
            let spelling = ForJointModel::new(scorer, &problem);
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
            let found = super::pieces::race(
                model,
                text,
                source.format,
                &texts,
                Race { others: &others, weight: weights[at], winners: wanted },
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
            Alternative { text, score, features, derivations }
        };
        all.into_iter().enumerate().map(alternative).collect()
    }

    /// With the engine's network and the joint model (Eq. 174-175). A lattice is rescored by the first of them alone.
    fn search_again(
        &self,
        text: &str,
        source: &Source,
        problem: &Problem,
        first: &Lattice,
        options: Options,
    ) -> Lattice {
        let settings = &self.hybrid.settings;
        let usual = self.system.settings.limits;
        let pieces = self.network.map(|model| Pieces::new(model, text, source.format, options.recombine));
        let for_network = pieces.as_ref().map(|pieces| (pieces, ForNetwork::new(self.system, source, problem, pieces)));
        let for_joint = self.hybrid.joint.as_ref().map(|model| (model, ForJointModel::new(model, problem)));
        let mut members = Vec::from_iter(
            for_network
                .iter()
                .map(|(scorer, spelling)| Member { scorer: *scorer, tokens: Tokens::OfOptions(spelling) }),
        );
        members.extend(
            for_joint.iter().map(|(scorer, spelling)| Member { scorer: *scorer, tokens: Tokens::OfOptions(spelling) }),
        );
        let stack = options.beam.unwrap_or(if self.network.is_some() { STACK } else { usual.stack });
        let limits = Limits { stack, pops: POPS_FOR_EACH * stack, ..usual };
        if options.method == Method::Lattice {
            let model = Model { scorers: members[..1].into(), ..self.system.model(settings.lattice.into()) };
            return first.rescored(problem, &model, limits.pops);
        }
        let (own, rest) = settings.joint.split_at(self.system.feature_count());
        let mut model = self.system.model([&rest[..members.len()], own].concat());
        model.scorers.splice(..0, members);
        Decoder::new(&model, limits).decode(problem)
    }

    /// Each thread has a decoder of its own for `work`.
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
            let source = self.system.read(&sentence.text, sentence.format, &sentence.enforced());
            let mut alternatives = self.candidates(decoder, &sentence.text, &source, options, options.n_best.max(1));
            alternatives.truncate(options.listed());
            task.advance(1);
            Drafts { alternatives, origin, lattice: None }
        })
    }
}
