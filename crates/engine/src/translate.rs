//! Translates texts: exact matches from the memory, and the rest by a search.

use indicatif::ProgressBar;
use lichen_core::text::{Format, without_emphasis};
use lichen_core::{Error, Result};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::engine::Models;
use crate::lookup::{Style, near_exact_matches};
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

/// A request after it has been looked up in the memory.
enum Prepared<Sentence> {
    Stored(Vec<Alternative>, Origin),
    Wanted(Message<Sentence>),
}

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
    /// What a reviewer should check: how it goes against the glossary, as an exact match may, or what it repeats.
    pub notes: Vec<String>,
    /// If they were asked for, one for each sentence that was searched.
    pub lattices: Vec<Lattice>,
    /// Whether it has all the runners-up that the search found.
    pub(crate) is_listed: bool,
    /// Whether every search gave the stored translation of a source that says something else.
    pub(crate) is_overcopied: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Origin {
    /// An exact match.
    Memory,
    /// The stored translation of a source that differs only in its first capital or its closing mark.
    Adapted,
    /// The text was nothing but a term.
    Glossary,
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
        Self { alternatives, origin, notes: Vec::new(), lattices: Vec::new(), is_listed: false, is_overcopied: false }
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
        matches!(self, Self::Memory | Self::Adapted | Self::Glossary | Self::Copied)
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
        let Models { guided, phrases, hybrid, .. } = &self.models;
        let options = Options { method, ..options };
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
        let prepared: Vec<_> =
            requests.par_iter().map(|&request| self.prepare(translator, request, uses, count)).collect();

        // A sentence that comes several times is translated once.
        let mut numbers = FxHashMap::default();
        let mut parts = Vec::new();
        let mut formats = Vec::new();
        for (prepared, request) in prepared.iter().zip(requests) {
            let Prepared::Wanted(message) = prepared else { continue };
            for part in message.parts.iter().filter(|part| part.has_words) {
                numbers.entry((&part.text[..], request.format, part.count)).or_insert_with(|| {
                    parts.push(part);
                    formats.push(request.format);
                    parts.len() - 1
                });
            }
        }
        bar.reset();
        let found = self.drafts_of(translator, (&parts, &formats), uses, options, bar);

        let finish = |(prepared, request): (&Prepared<T::Sentence>, &Request)| {
            let copy = |text: &str| vec![Alternative::new(text, 0.0)];
            let notes = |source: &str, target: &str| self.notes([source, target], request.format);
            let message = match prepared {
                Prepared::Wanted(message) => message,
                Prepared::Stored(stored, origin) => {
                    let notes = notes(request.text, &stored[0].text);
                    return Translation { notes, ..Translation::new(stored.clone(), *origin) };
                }
            };
            if !message.parts.iter().any(|part| part.has_words) {
                return Translation::new(copy(request.text), Origin::Copied);
            }
            let outcome = |part: &Part<_>| {
                numbers.get(&(&part.text[..], request.format, part.count)).map(|&number| &found[number])
            };
            let each = message
                .parts
                .iter()
                .map(|part| outcome(part).map_or_else(|| copy(&part.text), |one| one.drafts.alternatives.clone()));
            let outcomes = || message.parts.iter().filter_map(outcome);
            let of_part = |part: &Part<_>| Some(notes(&part.text, &outcome(part)?.drafts.alternatives.first()?.text));
            let mut notes: Vec<String> = message.parts.iter().filter_map(of_part).flatten().collect();
            let copied_sources = outcomes().filter_map(|one| one.copied_source.as_ref());
            notes.extend(copied_sources.map(|source| format!("it repeats the translation of \"{source}\"")));
            Translation {
                alternatives: message.assemble(&each.collect::<Vec<_>>(), count),
                origin: if outcomes().all(|one| one.is_lone_term) { Origin::Glossary } else { origin },
                notes,
                lattices: outcomes().filter_map(|one| one.drafts.lattice.clone()).collect(),
                is_listed: count > RUNNERS_UP,
                is_overcopied: outcomes().any(|one| one.copied_source.is_some()),
            }
        };
        prepared.par_iter().zip(requests).map(finish).collect()
    }

    /// Up to `count` of a request's stored translations, or else its message, taken apart for `translator`.
    fn prepare<T: Translator>(
        &self,
        translator: &T,
        request: Request,
        uses: Uses,
        count: usize,
    ) -> Prepared<T::Sentence> {
        if uses == Uses::Matches {
            let exact = self.stored(request, count);
            if !exact.is_empty() {
                return Prepared::Stored(exact, Origin::Memory);
            }
            let adapted = self.adapted(request, count);
            if !adapted.is_empty() {
                return Prepared::Stored(adapted, Origin::Adapted);
            }
        }
        let Request { format, plural, .. } = request;
        let text = plural.map_or(request.text.into(), |plural| plural.source(request.text, &self.readers[0]));
        let mut message = Message::new(&text, format, self.habits, translator);
        // A network may be unable to read any word of a part that has a term.
        for part in message.parts.iter_mut().filter(|part| !part.has_words) {
            part.has_words = self.models.glossary.find(&part.text, format).iter().any(|term| !term.is_kept)
                && translator.read(&part.text, format).is_some();
        }
        if let Some(count) =
            plural.and_then(|plural| plural.count(&text, format, request.plural_form, &self.readers[0]))
        {
            message.set_count(count, translator);
        }
        Prepared::Wanted(message)
    }

    /// The near-exact matches that keep to the request's terms. Unlike an exact one, nobody has approved them.
    fn adapted(&self, request: Request, count: usize) -> Vec<Alternative> {
        let matches = if self.is_tokenized() { Vec::new() } else { near_exact_matches(self.style(), request) };
        distinct(matches.into_iter().filter(|text| self.keeps_to_terms(request, text)), count)
    }

    pub(crate) fn style(&self) -> Style<'_> {
        Style { memory: &self.memory, language: &self.to, reader: &self.readers[1] }
    }

    pub(crate) fn notes(&self, [source, target]: [&str; 2], format: Format) -> Vec<String> {
        if self.models.glossary.is_empty() {
            return Vec::new();
        }
        let [source, target] = self.habits.unmarked(source, target).map(|text| without_emphasis(&text).0);
        self.models.glossary.notes(&source, format, &target)
    }

    pub(crate) fn stored(&self, request: Request, count: usize) -> Vec<Alternative> {
        distinct(self.memory.exact_matches(request), count)
    }
}

/// The first `count` different texts.
fn distinct(texts: impl Iterator<Item = String>, count: usize) -> Vec<Alternative> {
    let mut found: Vec<Alternative> = Vec::new();
    for text in texts {
        if found.iter().all(|other| other.text != text) {
            found.push(Alternative::new(text, 0.0));
        }
        if found.len() == count {
            break;
        }
    }
    found
}
