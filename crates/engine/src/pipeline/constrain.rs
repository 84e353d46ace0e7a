//! Constrain: cuts a message into the sentences that a decoder can take, and finds the constraints of each.

use lichen_core::checkpoint;
use lichen_core::text::{Layout, Mnemonic, composed, halves};
use lichen_decoding::{Count, Drafts, Enforcement, Method, Origin, Sentence, arguments};
use lichen_memory::{Request, related_matches};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Pipeline, look_up};

/// A message as sentences, and all that is needed to put their translations together.
pub struct Message<'a> {
    pub request: Request<'a>,
    pub parts: Vec<Part>,
    /// The line breaks and the spaces between the sentences. Tokenized text has none, and is taken just as it is.
    pub layout: Option<Layout>,
    /// The keyboard accelerator that was taken out.
    pub mnemonic: Option<Mnemonic>,
    /// Whether the arguments were numbered here, to let the translation reorder them.
    pub is_numbered: bool,
    /// The stored sentences whose context is most like the message's.
    related: Vec<[String; 2]>,
}

/// A sentence, or a part of one that was too long for the decoder.
pub struct Part {
    pub text: String,
    /// The index of the part's sentence in the layout.
    pub sentence: usize,
    /// Whether a space comes between this part and the one before it in that sentence.
    pub is_spaced: bool,
    /// The part's translation, if it has no words or is a lone term.
    pub known: Option<Drafts>,
    /// If the translation is not known, the part's index among the [`sentences`] that are searched.
    pub searched: usize,
    count: Option<Count>,
}

impl<'a> Message<'a> {
    pub fn new(pipeline: &Pipeline, request: Request<'a>) -> Self {
        let Request { format, plural, .. } = request;
        let reader = &pipeline.memory.source_reader;
        let source = plural.map_or(request.text.into(), |plural| plural.source(request.text, reader));
        let related = if pipeline.options.method == Method::Guided {
            related_matches(pipeline.memory, request)
        } else {
            Vec::new()
        };
        let mut message =
            Self { request, related, parts: Vec::new(), layout: None, mnemonic: None, is_numbered: false };
        if pipeline.memory.is_tokenized {
            message.add_parts(pipeline, &source, 0);
            return message;
        }
        let conventions = pipeline.memory.conventions();
        let text = composed(&source, format);
        let (text, mnemonic) = conventions.mnemonics.strip(&text);
        let with_positions = conventions.with_positions(&text, format);
        let layout = Layout::of(with_positions.as_deref().unwrap_or(&text));
        let italics = conventions.italics.within(&text);
        for (sentence, text) in layout.segments().iter().enumerate() {
            message.add_parts(pipeline, &italics.prepared(text), sentence);
        }
        if let Some(count) = plural.and_then(|plural| plural.count(&source, format, request.plural_form, reader)) {
            message.set_count(count);
        }
        Self { layout: Some(layout), mnemonic, is_numbered: with_positions.is_some(), ..message }
    }

    /// Adds a sentence, halving it until each part is short enough for the decoder.
    fn add_parts(&mut self, pipeline: &Pipeline, text: &str, sentence: usize) {
        let format = self.request.format;
        let mut waiting = vec![(text, false)];
        while let Some((text, is_spaced)) = waiting.pop() {
            checkpoint();
            let has_words = pipeline.translator.has_words(text, format);
            if let Some((first, second)) = has_words.is_none().then(|| halves(text)).flatten() {
                waiting.extend([(second, first.len() + second.len() < text.len()), (first, is_spaced)]);
                continue;
            }
            // A network may be unable to read any word of a part that has a term.
            let has_term = || pipeline.validator.glossary.find(text, format).iter().any(|term| !term.is_kept);
            let known = match has_words.is_some_and(|has_words| has_words || has_term()) {
                true => look_up::term(pipeline, text, format),
                false => Some(Drafts::given(text, Origin::Copied)),
            };
            self.parts.push(Part { text: text.to_owned(), sentence, is_spaced, known, searched: 0, count: None });
        }
    }

    /// Hands the message's count to the part that has its placeholder.
    fn set_count(&mut self, mut count: Count) {
        for part in &mut self.parts {
            match count.argument.checked_sub(arguments(&part.text, self.request.format).len()) {
                Some(rest) => count.argument = rest,
                None => return part.count = Some(count),
            }
        }
    }
}

/// The sentences that must be searched, with their constraints. One that comes several times is searched once.
pub fn sentences(pipeline: &Pipeline, messages: &mut [Message]) -> Vec<Sentence> {
    let mut places = FxHashMap::default();
    let mut sentences = Vec::new();
    for Message { request: Request { format, text: whole, max_length, .. }, parts, related, .. } in messages {
        // The limit is on the whole message, so it binds a search only if nothing else in the message is translated.
        let around = |part: &Part| whole.chars().count().saturating_sub(part.text.chars().count());
        let max_length =
            if let [only] = &parts[..] { max_length.map(|most| most.saturating_sub(around(only))) } else { None };
        for Part { text, count, searched, .. } in parts.iter_mut().filter(|part| part.known.is_none()) {
            *searched = *places.entry((&*text, *format, *count, max_length, &*related)).or_insert_with(|| {
                sentences.push(Sentence {
                    text: text.clone(),
                    format: *format,
                    count: *count,
                    max_length,
                    related: related.clone(),
                    ..Sentence::default()
                });
                sentences.len() - 1
            });
        }
    }
    sentences.par_iter_mut().for_each(|sentence| {
        sentence.constraints = pipeline.validator.constraints(&sentence.text, sentence.format);
        // Every path of a lattice must keep to the constraints, and only the best would be validated.
        if pipeline.options.lattice.is_some() {
            sentence.constraints.iter_mut().for_each(|constraint| constraint.enforcement = Enforcement::Protected);
        }
    });
    sentences
}
