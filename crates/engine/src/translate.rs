//! Translates texts: exact matches from the memory, and the rest by a search.

use indicatif::ProgressBar;
use lichen_core::text::{Format, without_emphasis};
use lichen_core::{Error, Result};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::engine::Models;
use crate::memory::Request;
use crate::message::{Alternative, Message, Part};
use crate::methods::{POOL, POOLED, consensus};
use crate::phrase::{Joining, Lattice};
use crate::reasons::RUNNERS_UP;
use crate::translator::Translator;
use crate::{Engine, Method};

const WIDEST_BEAM: usize = 100;

/// Start from `Options::default()`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    pub method: Method,
    /// Hypotheses that the search keeps, if not the method's usual number.
    pub beam: Option<usize>,
    /// The most alternatives for a text. The beam is at least as wide.
    pub n_best: usize,
    /// Whether the few next best that the search finds anyway are given too. They make a confidence more telling.
    pub runners_up: bool,
    /// The most sentences that a thread works on at once, or 0 for what suits the device. On the CPU it never changes
    /// the output.
    pub batch: usize,
    /// Asks `Phrase` for lattices of the paths that score within this of the best.
    pub lattice: Option<f32>,
    /// In `Joint` and `Lattice`, a network's states merge when so many last pieces agree. With 0, they are exact.
    pub recombine: usize,
    /// Whether a draft in PO or XLIFF gets a note of its match and confidence.
    pub notes: bool,
}

/// What has a say besides a search's own models. Each includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Uses {
    Glossary,
    Corrections,
    /// Exact ones.
    Matches,
}

/// A request's message to translate, or else its exact matches.
type Prepared<Sentence> = (Option<Message<Sentence>>, Vec<Alternative>);

impl Default for Options {
    fn default() -> Self {
        Self {
            method: Method::Auto,
            beam: None,
            n_best: 1,
            runners_up: false,
            batch: 0,
            lattice: None,
            recombine: 3,
            notes: true,
        }
    }
}

impl Options {
    /// The most alternatives that a translation has.
    pub(crate) fn listed(self) -> usize {
        self.n_best.max(if self.runners_up { 1 + RUNNERS_UP } else { 1 })
    }
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Translation {
    /// Best first, and never empty.
    pub alternatives: Vec<Alternative>,
    pub origin: Origin,
    /// How it goes against the glossary, as an exact match may.
    pub notes: Vec<String>,
    /// If they were asked for, one for each sentence that was searched.
    pub lattices: Vec<Lattice>,
    /// Whether it has all the runners-up that the search found.
    pub(crate) is_listed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Origin {
    /// An exact match.
    Memory,
    Guided,
    Neural,
    Phrase,
    Rerank,
    Lattice,
    Joint,
    /// The text had no words.
    Copied,
}

impl Translation {
    pub(crate) fn new(alternatives: Vec<Alternative>, origin: Origin) -> Self {
        Self { alternatives, origin, notes: Vec::new(), lattices: Vec::new(), is_listed: false }
    }

    /// Gives its notes as notices, after the place that it is for.
    pub fn report(&self, place: impl std::fmt::Display, console: crate::Console) {
        let kind = if self.origin == Origin::Memory { "exact match" } else { "draft" };
        self.notes.iter().for_each(|note| console.notice(format_args!("{place}: check the {kind}, as {note}")));
    }
}

impl Origin {
    /// Whether no search made it.
    pub(crate) fn is_given(self) -> bool {
        matches!(self, Self::Memory | Self::Copied)
    }
}

impl Engine {
    /// One translation for each text, whatever the number of threads and whichever texts come with it.
    pub fn translate(&self, texts: &[impl AsRef<str>], options: Options) -> Result<Vec<Translation>> {
        let request = |text| Request { text, format: Format::of_bare_text(text), ..Request::default() };
        let requests: Vec<_> = texts.iter().map(|text| request(text.as_ref())).collect();
        self.answer(&requests, options, &ProgressBar::hidden())
    }

    /// For requests that are no [ICU messages](Self::answer).
    pub(crate) fn answer_plainly(
        &self,
        requests: &[Request],
        options: Options,
        bar: &ProgressBar,
    ) -> Result<Vec<Translation>> {
        // Only the network alone, asked for by name, does without the memory.
        let uses = if options.method == Method::Neural { Uses::Glossary } else { Uses::Matches };
        let method = if options.method == Method::Auto { self.usual_method() } else { options.method };
        let (Models { guided, phrases, hybrid, .. }, options) = (&self.models, Options { method, ..options });
        self.lack(method).map_or(Ok(()), |problem| Err(Error::new(problem)))?;
        if options.lattice.is_some() && method != Method::Phrase {
            return Err(Error::new("only --method phrase makes lattices; use it, or leave out --lattice"));
        }
        let origin = match method {
            Method::Mbr => {
                let each = |method| {
                    self.answer_plainly(requests, Options { method, n_best: POOLED, runners_up: false, ..options }, bar)
                };
                return Ok(consensus(&POOL.into_iter().map(each).collect::<Result<Vec<_>>>()?, options.listed()));
            }
            Method::Neural => Origin::Neural,
            Method::Guided => Origin::Guided,
            Method::Rerank => Origin::Rerank,
            Method::Lattice => Origin::Lattice,
            Method::Joint => Origin::Joint,
            Method::Phrase | Method::Auto => Origin::Phrase,
        };
        Ok(match (guided, phrases, hybrid) {
            (Some(guided), ..) if !method.needs_phrases() => {
                if options.beam.unwrap_or(0).max(options.n_best) > WIDEST_BEAM {
                    return Err(Error::new(format_args!(
                        "a network's beam and list are at most {WIDEST_BEAM}; lower --beam or --n-best"
                    )));
                }
                let has_memory = method == Method::Guided && !self.memory.is_empty();
                self.answer_by(&guided.steered(has_memory), (origin, uses), requests, options, bar)
            }
            (_, Some(system), Some(hybrid)) if method != Method::Phrase => {
                let joining = Joining { hybrid, system, network: guided.as_ref().map(|guided| &*guided.model) };
                self.answer_by(&joining, (origin, uses), requests, options, bar)
            }
            (_, system, _) => {
                self.answer_by(system.as_deref().expect("`lack` found none"), (origin, uses), requests, options, bar)
            }
        })
    }

    pub(crate) fn answer_by<T: Translator>(
        &self,
        translator: &T,
        (origin, uses): (Origin, Uses),
        requests: &[Request],
        options: Options,
        bar: &ProgressBar,
    ) -> Vec<Translation> {
        let count = options.listed();
        let prepare = |&request: &Request| {
            let stored = if uses == Uses::Matches { self.stored(request, count) } else { Vec::new() };
            let mut message =
                stored.is_empty().then(|| Message::new(request.text, request.format, self.habits, translator));
            // A network may be unable to read any word of a part that has a term.
            for part in message.iter_mut().flat_map(|message| &mut message.parts).filter(|part| !part.has_words) {
                part.has_words = self.models.glossary.find(&part.text, request.format).iter().any(|term| !term.is_kept)
                    && translator.read(&part.text, request.format).is_some();
            }
            (message, stored)
        };
        let prepared: Vec<_> = requests.par_iter().map(prepare).collect();

        // A sentence that comes several times is translated once.
        let (mut numbers, mut parts, mut formats) = (FxHashMap::default(), Vec::new(), Vec::new());
        for ((message, _), request) in prepared.iter().zip(requests) {
            for part in message.iter().flat_map(|message| &message.parts).filter(|part| part.has_words) {
                numbers.entry((&part.text[..], request.format)).or_insert_with(|| {
                    parts.push(part);
                    formats.push(request.format);
                    parts.len() - 1
                });
            }
        }
        bar.reset();
        bar.set_length(parts.len() as u64);
        let found = self.drafts_of(translator, (&parts, &formats), uses, options, bar);

        let finish = |((message, stored), request): (&Prepared<T::Sentence>, &Request)| {
            let copy = |text: &str| vec![Alternative::new(text, 0.0)];
            let given = |alternatives, origin, notes| Translation { notes, ..Translation::new(alternatives, origin) };
            let notes = |source: &str, target: &str| self.notes([source, target], request.format);
            let Some(message) = message else {
                return given(stored.clone(), Origin::Memory, notes(request.text, &stored[0].text));
            };
            if !message.parts.iter().any(|part| part.has_words) {
                return given(copy(request.text), Origin::Copied, Vec::new());
            }
            let drafts = |part: &Part<_>| numbers.get(&(&part.text[..], request.format)).map(|&number| &found[number]);
            let each = message
                .parts
                .iter()
                .map(|part| drafts(part).map_or_else(|| copy(&part.text), |drafts| drafts.alternatives.clone()));
            let lattices = message.parts.iter().filter_map(|part| drafts(part)?.lattice.clone()).collect();
            let of_part = |part: &Part<_>| Some(notes(&part.text, &drafts(part)?.alternatives.first()?.text));
            let notes = message.parts.iter().filter_map(of_part).flatten().collect();
            Translation {
                alternatives: message.assemble(&each.collect::<Vec<_>>(), count),
                origin,
                notes,
                lattices,
                is_listed: count > RUNNERS_UP,
            }
        };
        prepared.par_iter().zip(requests).map(finish).collect()
    }

    pub(crate) fn notes(&self, [source, target]: [&str; 2], format: Format) -> Vec<String> {
        if self.models.glossary.is_empty() {
            return Vec::new();
        }
        let [source, target] = self.habits.unmarked(source, target).map(|text| without_emphasis(&text).0);
        self.models.glossary.notes(&source, format, &target)
    }

    pub(crate) fn stored(&self, request: Request, count: usize) -> Vec<Alternative> {
        let mut found: Vec<Alternative> = Vec::new();
        for text in self.memory.exact_matches(request) {
            if found.iter().all(|other| other.text != text) {
                found.push(Alternative::new(text, 0.0));
            }
            if found.len() == count {
                break;
            }
        }
        found
    }
}
