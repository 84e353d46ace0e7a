//! Translates texts: exact matches from the memory, and the rest by beam search on every thread.

use indicatif::ProgressBar;
use lichen_search::Hypothesis;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::Engine;
use crate::codec::Token;
use crate::decoding::{DraftCursor, Drafter, Guide};
use crate::emphasis::render_enclosed;
use crate::memory::Request;
use crate::message::{Alternative, Message, Part};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// `Guided` with a memory, and `Neural` without.
    Auto,
    Neural,
    Guided,
}

/// Start from `Options::default()`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    pub method: Method,
    pub beam: usize,
    /// The most alternatives for a text. The beam is at least as wide.
    pub n_best: usize,
    /// The most sentences that a thread works on at once. It never changes the output.
    pub batch: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { method: Method::Auto, beam: 4, n_best: 1, batch: 48 }
    }
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Translation {
    /// Best first, and never empty.
    pub alternatives: Vec<Alternative>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Origin {
    /// An exact match.
    Memory,
    Guided,
    Neural,
    /// The text had no words.
    Copied,
}

impl Engine {
    /// One translation for each text, whatever the number of threads and whichever texts come with it.
    pub fn translate(&self, texts: &[impl AsRef<str>], options: Options) -> Vec<Translation> {
        let requests: Vec<_> = texts.iter().map(|text| Request { text: text.as_ref(), ..Request::default() }).collect();
        self.answer(&requests, options, &ProgressBar::hidden())
    }

    pub(crate) fn answer(&self, requests: &[Request], options: Options, bar: &ProgressBar) -> Vec<Translation> {
        let guided = options.method != Method::Neural && !self.memory.entries().is_empty();
        let count = options.n_best.max(1);
        let prepare = |&request: &Request| {
            let stored = if guided { self.stored(request, count) } else { Vec::new() };
            let (codec, longest) = (&self.model.codec, self.model.longest_source());
            (stored.is_empty().then(|| Message::new(request.text, request.format, self.habits, codec, longest)), stored)
        };
        let prepared: Vec<_> = requests.par_iter().map(prepare).collect();

        // A sentence that comes several times is translated once.
        let (mut numbers, mut sentences) = (FxHashMap::default(), Vec::new());
        for ((message, _), request) in prepared.iter().zip(requests) {
            for part in message.iter().flat_map(|message| &message.parts).filter(|part| part.sentence.has_words) {
                numbers.entry((&part.text[..], request.format)).or_insert_with(|| {
                    sentences.push(&part.sentence);
                    sentences.len() - 1
                });
            }
        }
        bar.set_length(sentences.len() as u64);
        let guide = guided.then(|| Guide::new(&self.tables, &self.model.stems, &self.gate));
        let found = self.model.search(guide.as_ref(), &sentences, options, bar);

        let finish = |((message, stored), request): (&(Option<Message>, Vec<Alternative>), &Request)| {
            let copy = |text: &str| vec![Alternative { text: text.to_owned(), score: 0.0 }];
            let Some(message) = message else {
                return Translation { alternatives: stored.clone(), origin: Origin::Memory };
            };
            if !message.parts.iter().any(|part| part.sentence.has_words) {
                return Translation { alternatives: copy(request.text), origin: Origin::Copied };
            }
            let parts = message.parts.iter().map(|part| match numbers.get(&(&part.text[..], request.format)) {
                Some(&number) => {
                    let render = |one: &Hypothesis<Token>| Alternative {
                        text: self.render(guide.as_ref(), part, &one.tokens),
                        score: one.score,
                    };
                    found[number].iter().map(render).collect()
                }
                None => copy(&part.text),
            });
            let alternatives = message.assemble(&parts.collect::<Vec<_>>(), count);
            Translation { alternatives, origin: if guided { Origin::Guided } else { Origin::Neural } }
        };
        prepared.par_iter().zip(requests).map(finish).collect()
    }

    fn render(&self, guide: Option<&Guide>, Part { sentence, enclosures, .. }: &Part, tokens: &[Token]) -> String {
        let (network, codec) = (&self.model.network, &self.model.codec);
        if enclosures.is_empty() {
            return codec.render(sentence, tokens);
        }
        let origins = DraftCursor::new(Drafter { network, codec, guide }, 1).origins(sentence, tokens);
        render_enclosed(codec, sentence, (tokens, &origins), enclosures)
    }

    fn stored(&self, request: Request, count: usize) -> Vec<Alternative> {
        let mut found: Vec<Alternative> = Vec::new();
        for text in self.memory.exact_matches(request) {
            if found.len() < count && found.iter().all(|other| other.text != text) {
                found.push(Alternative { text, score: 0.0 });
            }
        }
        found
    }
}
