//! A pretrained encoder as the aligner, the tagger and the classifier use it: a vector for each word in its sentence.

use lichen_core::{Reporter, Result, Task};
use lichen_hub::{BaseRecord, BaseRequest};
use lichen_neural::{Encoder, ModelFile, ModelFileError, Precision, Token};
use rayon::prelude::*;

/// The encoder that `auto` stands for.
const DEFAULT: &str = "FacebookAI/xlm-roberta-base";
/// The part of a model's file that names its pretrained model.
pub(crate) const BASE_PART: &str = "base.json";
/// The sentences that a thread takes at a time.
const BATCH: usize = 32;

/// An encoder that has been loaded. Training never changes it.
pub struct WordEncoder {
    encoder: Encoder,
    record: BaseRecord,
}

impl WordEncoder {
    /// Finds an encoder, downloading it unless it is cached.
    pub fn open(request: &BaseRequest, reporter: &Reporter) -> Result<Self> {
        let request = if request.is_automatic() { &BaseRequest::Named(DEFAULT.into()) } else { request };
        let base = lichen_hub::resolve_encoder(request, reporter)?;
        reporter.notice(format_args!("Base: {}", base.name));
        Ok(Self { encoder: Encoder::open(&base.folder, Precision::Int8)?, record: base.record()? })
    }

    /// The encoder that a model's file names, if any.
    pub(crate) fn named_in(file: &ModelFile) -> std::result::Result<Option<BaseRecord>, ModelFileError> {
        file.json(BASE_PART)
    }

    pub(crate) fn reopen(record: BaseRecord, reporter: &Reporter) -> Result<Self> {
        Ok(Self { encoder: Encoder::open(&lichen_hub::reopen_encoder(&record, reporter)?, Precision::Int8)?, record })
    }

    /// A model's file with the name of its encoder, if it has one.
    pub(crate) fn name_in(file: ModelFile, encoder: Option<&Self>) -> ModelFile {
        file.with_json(BASE_PART, encoder.map(|encoder| &encoder.record))
    }

    /// Gives each word its vector. `task` advances by one for each sentence.
    pub(crate) fn encode<'a>(&self, sentences: impl IntoIterator<Item = &'a mut Vec<Token>>, task: &Task) {
        Vec::from_iter(sentences).par_chunks_mut(BATCH).for_each(|batch| {
            let words = batch.iter().map(|words| Vec::from_iter(words.iter().map(|word| word.text.as_str())));
            let vectors = self.encoder.encode_words(&Vec::from_iter(words));
            for (words, vectors) in batch.iter_mut().zip(vectors) {
                let own = words.iter_mut().zip(vectors.chunks_exact(self.encoder.width()));
                own.for_each(|(word, vector)| word.vector = vector.into());
            }
            task.advance(batch.len());
        });
    }
}

/// Gives the words their vectors if there is an encoder, and shows the progress.
pub(crate) fn encode<'a>(
    encoder: Option<&WordEncoder>,
    sentences: impl IntoIterator<Item = &'a mut Vec<Token>>,
    reporter: &Reporter,
) {
    let Some(encoder) = encoder else { return };
    let sentences = Vec::from_iter(sentences);
    let task = reporter.task("Encoding", sentences.len());
    encoder.encode(sentences, &task);
}
