//! Validate and repair: the one loop in which a sentence is searched again. This is where terms are enforced.
//!
//! A draft is repaired if it breaks a constraint, such as a glossary term or a number, or if it is over-copied, which
//! means that it is the stored translation of a source that says something else. Each round gives every such sentence
//! one more search, until [`MAX_SEARCHES`] are spent.

use lichen_core::is_negation;
use lichen_core::text::without_emphasis;
use lichen_decoding::{Alternative, ConstraintKind, Drafts, Enforcement, Options, Sentence, Trust, plain};
use lichen_memory::Memory;
use lichen_quality::{Copied, Difference, Overcopying, StrayWords, validate};
use rayon::prelude::*;

use super::{Pipeline, Scope};

/// The budget of searches for one sentence: the first, and two repairs.
pub const MAX_SEARCHES: usize = 3;
/// The number of drafts among which one that is not over-copied is sought.
const LONG_LIST: usize = 12;
/// The largest gap, in mean log probability of a piece, at which a runner-up replaces an over-copied draft. So close a
/// runner-up is as a rule the stored translation with the changed word put right. One further behind may
/// say the opposite of the source, and must show that it has the new word.
const CLOSE_RUNNER_UP: f32 = 0.4;

/// A way to search a sentence again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Remedy {
    /// With the broken constraints enforced.
    Enforce,
    /// With a pretrained network alone. If that arrives at the stored words too, the two sources are synonyms.
    NetworkAlone,
    /// With less trust in the memory.
    LessTrust,
    /// For a long list of runners-up.
    LongList,
}

/// One sentence in the loop.
pub struct Case {
    pub sentence: Sentence,
    /// The sentence's text without its pairs of tags.
    source: String,
    /// The best drafts so far.
    pub drafts: Drafts,
    /// The stored pair that the best draft repeats, if it is over-copied.
    pub copied: Option<Copied>,
    /// The remedies for over-copying that are still to be tried, the next one last.
    remedies: Vec<Remedy>,
    /// Drafts that are not over-copied, to be taken if no remedy gives better.
    fallback: Option<Drafts>,
    /// The first search's drafts, if they break nothing but preferences.
    unforced: Option<Drafts>,
}

/// Validates each sentence's first drafts, and repairs those that fail.
pub fn repair(pipeline: &Pipeline, sentences: Vec<Sentence>, drafts: Vec<Drafts>) -> Vec<Case> {
    let mut cases: Vec<_> =
        sentences.into_par_iter().zip(drafts).map(|(sentence, drafts)| Case::new(pipeline, sentence, drafts)).collect();
    for search in 2..=MAX_SEARCHES {
        let plans: Vec<_> = cases.par_iter_mut().map(|case| case.plan(pipeline, search == MAX_SEARCHES)).collect();
        for remedy in [Remedy::Enforce, Remedy::NetworkAlone, Remedy::LessTrust, Remedy::LongList] {
            let planned = cases.iter_mut().zip(&plans).filter(|(_, plan)| **plan == Some(remedy));
            let chosen: Vec<&mut Case> = planned.map(|(case, _)| case).collect();
            let found = pipeline
                .decode(&Vec::from_iter(chosen.iter().map(|case| &case.sentence)), remedy.options(pipeline.options));
            chosen.into_par_iter().zip(found).for_each(|(case, drafts)| {
                let draft = &drafts.alternatives[0].text;
                tracing::debug!(target: "lichen_text", search, ?remedy, source = case.source, draft, "repairing");
                case.review(pipeline, remedy, drafts);
            });
        }
    }
    cases.iter_mut().for_each(|case| case.settle(pipeline));
    cases
}

impl Remedy {
    fn options(self, usual: Options) -> Options {
        match self {
            Self::Enforce => Options { runners_up: true, ..usual },
            Self::NetworkAlone => Options { trust: Trust::None, ..usual },
            Self::LessTrust => Options { trust: Trust::Reduced, ..usual },
            Self::LongList => Options { n_best: LONG_LIST.max(usual.n_best), ..usual },
        }
    }
}

impl Case {
    fn new(pipeline: &Pipeline, sentence: Sentence, drafts: Drafts) -> Self {
        let source = plain(&sentence.text, pipeline.memory.is_tokenized).0;
        let mut case =
            Self { sentence, source, drafts, copied: None, remedies: Vec::new(), fallback: None, unforced: None };
        let broken = case.broken();
        if broken.is_empty() {
            // A runner-up of the first search is a worse way to a missing term than a second search is.
            case.keep_valid();
        } else if broken.iter().all(|&at| case.sentence.constraints[at].kind == ConstraintKind::Preference) {
            case.unforced = Some(case.drafts.clone());
        }
        case.diagnose(pipeline);
        case
    }

    /// The places of the constraints that the best draft breaks, and that a firmer search could mend.
    fn broken(&self) -> Vec<usize> {
        validate(&self.sentence, &self.drafts.alternatives[0].text)
            .into_iter()
            .filter_map(|violation| violation.constraint)
            .collect()
    }

    /// Whether a draft keeps every constraint on its words, and would not break its file.
    fn is_valid(&self, draft: &Alternative) -> bool {
        validate(&self.sentence, &draft.text)
            .iter()
            .all(|violation| !violation.is_fatal && violation.constraint.is_none())
    }

    /// Drops the drafts that are not valid, unless none is.
    fn keep_valid(&mut self) {
        let valid = Vec::from_iter(self.drafts.alternatives.iter().filter(|draft| self.is_valid(draft)).cloned());
        if !valid.is_empty() {
            self.drafts.alternatives = valid;
        }
    }

    /// Finds out whether the best draft is over-copied, wholly or in one stray word, and lines up the
    /// remedies that suit the case and the decoder.
    fn diagnose(&mut self, pipeline: &Pipeline) {
        if pipeline.scope == Scope::WithoutMemory || !pipeline.memory.can_guide() {
            return;
        }
        let draft = without_emphasis(&self.drafts.alternatives[0].text).0;
        self.copied = overcopied(pipeline.memory, &self.source, &draft);

        self.remedies = match self.copied.as_ref().map(|copied| copied.difference) {
            None => Vec::new(),
            // "Fehler" is rightly the same in both numbers, so only a network that is given more say may change the draft.
            Some(Difference::Number) => vec![Remedy::LessTrust],
            Some(Difference::Wording) => vec![Remedy::LongList, Remedy::NetworkAlone],
            Some(Difference::Meaning) => vec![Remedy::LessTrust, Remedy::LongList],
        };
        if self.copied.is_none() && self.has_stray_word(pipeline, &draft) {
            self.remedies.push(Remedy::LessTrust);
        }
        self.remedies.retain(|remedy| pipeline.translator.supports(remedy.options(pipeline.options).trust));
    }

    /// Only a guided search can borrow a single word of a match.
    fn has_stray_word(&self, pipeline: &Pipeline, draft: &str) -> bool {
        let network = pipeline.validator.preferences.and_then(|one| one.network);
        network.filter(|_| pipeline.translator.supports(Trust::Reduced)).is_some_and(|network| {
            StrayWords { memory: pipeline.memory, network, is_misled: self.copied.is_some() }
                .are_in(&self.source, draft)
        })
    }

    /// The next search, if the sentence needs one. A broken constraint comes before over-copying.
    fn plan(&mut self, pipeline: &Pipeline, is_last: bool) -> Option<Remedy> {
        let mut broken = self.broken();
        broken.retain(|&at| self.sentence.constraints[at].enforcement < Enforcement::Protected);
        if broken.is_empty() {
            return self.remedies.pop();
        }
        for (at, constraint) in self.sentence.constraints.iter_mut().enumerate() {
            // A term that came by itself stays free, because protecting it would cost the grammar around it.
            if broken.contains(&at) || is_last && constraint.enforcement > Enforcement::Checked {
                // The first of a term's translations is the one enforced, so one that the draft has chosen goes first.
                constraint.targets.sort_by_key(|target| !self.drafts.alternatives[0].text.contains(target));
                constraint.enforcement =
                    if is_last || constraint.is_kept { Enforcement::Protected } else { pipeline.translator.gentlest() };
            }
        }
        Some(Remedy::Enforce)
    }

    /// Takes what a remedy has found, if that is better.
    fn review(&mut self, pipeline: &Pipeline, remedy: Remedy, mut drafts: Drafts) {
        if remedy == Remedy::Enforce {
            self.drafts = drafts;
            self.keep_valid();
            return self.diagnose(pipeline);
        }
        let best = drafts.alternatives[0].score;
        let copied = |draft: &Alternative| {
            overcopied(pipeline.memory, &self.source, &without_emphasis(&draft.text).0).map(|pair| pair.source)
        };
        if remedy == Remedy::NetworkAlone && copied(&drafts.alternatives[0]) == copied(&self.drafts.alternatives[0]) {
            return self.adopt(self.drafts.clone());
        }
        let has_negation = |text: &str| text.split(|letter: char| !letter.is_alphabetic()).any(is_negation);
        let needs_negation = has_negation(&self.source) && has_negation(&self.drafts.alternatives[0].text);
        drafts.alternatives.retain(|draft| {
            (!needs_negation || has_negation(&draft.text)) && self.is_valid(draft) && copied(draft).is_none()
        });
        let is_mended = |draft: &Alternative| {
            let text = &without_emphasis(&draft.text).0;
            let has_new_word = |copied| guides(pipeline.memory).any(|one| one.has_new_word(copied, &self.source, text));
            (best - draft.score <= CLOSE_RUNNER_UP || self.copied.as_ref().is_some_and(has_new_word))
                && !self.has_stray_word(pipeline, text)
        };
        match (remedy, drafts.alternatives.first()) {
            (Remedy::LongList, _) if let Some(at) = drafts.alternatives.iter().position(is_mended) => {
                drafts.alternatives.drain(..at);
                self.adopt(drafts);
            }
            (Remedy::LessTrust, Some(first)) if first.score == best => self.adopt(drafts),
            (Remedy::LessTrust, _) | (_, None) => {}
            _ => _ = self.fallback.get_or_insert(drafts),
        }
    }

    fn adopt(&mut self, drafts: Drafts) {
        self.drafts = drafts;
        self.copied = None;
        self.remedies.clear();
    }

    /// Makes the best of what has been found, once the budget is spent.
    fn settle(&mut self, pipeline: &Pipeline) {
        if let Some(drafts) = self.fallback.take().filter(|_| self.copied.is_some()) {
            self.adopt(drafts);
        }
        // A search that cannot place a word may ramble until it can. A preference is not worth that.
        let length = |drafts: &Drafts| drafts.alternatives[0].text.len();
        if let Some(first) = self.unforced.take_if(|first| length(&self.drafts) > length(first) * 4 / 3 + 30) {
            self.drafts = first;
            self.diagnose(pipeline);
        }
        self.copied.take_if(|copied| copied.difference == Difference::Number);
    }
}

/// The tests for over-copying from the memory, and then from any background, whose pairs mislead a search as easily.
fn guides(memory: &Memory) -> impl Iterator<Item = Overcopying<'_>> {
    [memory].into_iter().chain(memory.background()).map(Overcopying)
}

fn overcopied(memory: &Memory, source: &str, draft: &str) -> Option<Copied> {
    guides(memory).find_map(|one| one.copied(source, draft))
}
