//! Validate and repair: the one loop in which a sentence is searched again. This is where terms are enforced.
//!
//! A draft is repaired if it breaks a constraint, such as a glossary term or a number; if it is over-copied, which means
//! that it is the stored translation of a source that says something else; or if its [`Verdict`] is not clean. Each round
//! gives every such sentence one more search, until [`MAX_SEARCHES`] are spent.

mod consistency;
mod faults;
mod overcopying;

use lichen_decoding::{Alternative, ConstraintKind, Drafts, Enforcement, Method, Options, Sentence, Trust, plain};

use lichen_quality::{Copied, Difference, validate};
use rayon::prelude::*;

use super::Pipeline;
use super::verdict::Verdict;

/// The budget of searches for one sentence: the first, and two repairs.
pub const MAX_SEARCHES: usize = 3;
/// The number of drafts among which one that is not over-copied is sought.
const LONG_LIST: usize = 12;

/// A way to search a sentence again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Remedy {
    /// With the broken constraints enforced.
    Enforce,
    /// With a pretrained network alone. If that arrives at the stored words too, the two sources are synonyms.
    NetworkAlone,
    /// With less trust in the memory.
    LessTrust,
    /// With the words that the draft has added forbidden, and with less trust in the memory at those that it has lost.
    Targeted,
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
    copied: Option<Copied>,
    /// What else is wrong with the best draft.
    pub verdict: Verdict,
    /// The remedies that are still to be tried, the next one last.
    remedies: Vec<Remedy>,
    /// How often the sentence has been searched.
    searches: usize,
    /// The drafts that have been judged already.
    judged: Vec<String>,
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
        for remedy in [Remedy::Enforce, Remedy::NetworkAlone, Remedy::LessTrust, Remedy::Targeted, Remedy::LongList] {
            let planned = cases.iter_mut().zip(&plans).filter(|(_, plan)| **plan == Some(remedy));
            let chosen: Vec<&mut Case> = planned.map(|(case, _)| case).collect();
            let found = pipeline
                .decode(&Vec::from_iter(chosen.iter().map(|case| &case.sentence)), remedy.options(pipeline.options));
            chosen.into_par_iter().zip(found).for_each(|(case, drafts)| {
                let draft = &drafts.alternatives[0].text;
                tracing::debug!(target: "lichen_text", search, ?remedy, source = case.source, draft, "repairing");
                case.searches += 1;
                case.review(pipeline, remedy, drafts);
            });
        }
    }
    cases.par_iter_mut().for_each(|case| case.settle(pipeline));
    // Only a pretrained network has translations for a word that the memory lacks.
    if let Some(network) = pipeline.validator.preferences.and_then(|one| one.network)
        && pipeline.options.is_job
        && pipeline.options.method == Method::Guided
    {
        consistency::harmonize(pipeline, network, &mut cases);
    }
    cases
}

impl Remedy {
    fn options(self, usual: Options) -> Options {
        match self {
            Self::Enforce => Options { runners_up: true, ..usual },
            Self::Targeted => usual,
            Self::NetworkAlone => Options { trust: Trust::None, ..usual },
            Self::LessTrust => Options { trust: Trust::Reduced, ..usual },
            Self::LongList => Options { n_best: LONG_LIST.max(usual.n_best), ..usual },
        }
    }
}

impl Case {
    fn new(pipeline: &Pipeline, sentence: Sentence, drafts: Drafts) -> Self {
        let source = plain(&sentence.text, pipeline.memory.is_tokenized).0;
        let mut case = Self {
            sentence,
            source,
            drafts,
            copied: None,
            verdict: Verdict::default(),
            remedies: Vec::new(),
            searches: 1,
            judged: Vec::new(),
            fallback: None,
            unforced: None,
        };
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

    /// What a reviewer is told of the faults that the best draft still has.
    pub fn faults(&self) -> Vec<String> {
        let repeats = self.copied.iter().map(|copied| format!("it repeats the translation of \"{}\"", copied.source));
        repeats.chain(self.verdict.faults.iter().map(|fault| fault.message.clone())).collect()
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

    /// Finds out what is wrong with the best draft, and lines up the remedies that suit the case and the decoder.
    fn diagnose(&mut self, pipeline: &Pipeline) {
        self.remedies.clear();
        self.verdict = Verdict::default();
        self.sentence.lost_words.clear();
        self.sentence.avoided.clear();
        self.diagnose_copying(pipeline);
        // A verdict names the word concerned, so its remedies are better aimed than those for over-copying.
        if self.broken().is_empty() {
            self.judge(pipeline);
        }
        self.remedies.retain(|remedy| pipeline.translator.supports(remedy.options(pipeline.options).trust));
    }

    /// The next search, if the sentence needs one. A broken constraint comes before any other fault.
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
    fn review(&mut self, pipeline: &Pipeline, remedy: Remedy, drafts: Drafts) {
        if remedy == Remedy::Enforce {
            self.drafts = drafts;
            self.keep_valid();
            return self.diagnose(pipeline);
        }
        if !self.verdict.is_clean() {
            return self.review_faults(pipeline, drafts);
        }
        self.review_copying(pipeline, remedy, drafts);
    }

    /// Takes drafts that are not over-copied, which may yet have other faults.
    fn adopt(&mut self, pipeline: &Pipeline, drafts: Drafts) {
        self.drafts = drafts;
        self.copied = None;
        self.remedies.clear();
        self.judge(pipeline);
    }

    /// Makes the best of what has been found, once the budget is spent.
    fn settle(&mut self, pipeline: &Pipeline) {
        if let Some(drafts) = self.fallback.take().filter(|_| self.copied.is_some()) {
            self.adopt(pipeline, drafts);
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
