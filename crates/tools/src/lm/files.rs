//! Makes, reads and writes the files of language models.

use std::fs::File;
use std::io;
use std::io::Write;
use std::path::Path;

use lichen_core::{Error, Record, Reporter, Result, counted};
use lichen_formats::{Lines, Output, arpa, vectors};
use lichen_mapped::MappedFile;
use lichen_neural::ModelFile;
use lichen_symbolic::lm::{NgramList, NgramModel, Settings, Trainer, is_model};
use memmap2::Mmap;

use super::model::Model;
use super::{LanguageModel, no_words};
use crate::LoadError;
use crate::training::create_model;

/// Estimates an n-gram model from a text. `model` is written as an ARPA file if it is named as one.
pub fn train(text: &Path, model: &Path, settings: Settings, reporter: &Reporter) -> Result<()> {
    let lines = Lines::open_or_stdin(text)?;
    let output = create(model)?;
    let mut trainer = Trainer::new(settings);
    trainer.record = Record::current();
    for line in lines {
        trainer.add(&line?).map_err(|cause| failed(model, cause))?;
    }
    if trainer.is_empty() {
        return Err(no_words(text));
    }
    let report = save(model, output, |output| trainer.finish(output))?;
    if !report.fallback_orders.is_empty() {
        let orders = listed(&report.fallback_orders);
        reporter.notice(format_args!(
            "The text is too small or repetitive to estimate discounts for order {orders}; used the usual ones"
        ));
    }
    reporter.notice(format_args!(
        "Read {}; n-grams of each order: {}",
        counted(report.words, "token"),
        listed(&report.ngrams)
    ));
    Ok(())
}

/// Turns an ARPA file into a model that opens at once.
pub fn import(source: &Path, model: &Path, quantize: Option<u32>, reporter: &Reporter) -> Result<()> {
    let output = create(model)?;
    let mut listing = read_arpa(source, reporter)?;
    listing.record = Record::current();
    let sizes = save(model, output, |output| listing.write(quantize, output))?;
    reporter.notice(format_args!("N-grams of each order: {}", listed(&sizes)));
    Ok(())
}

impl LanguageModel {
    /// Opens a model of any kind that Lichen wrote, or an ARPA file.
    pub fn open(path: &Path, reporter: &Reporter) -> Result<Self> {
        let model = match stored_model(path)? {
            Some(file) => Model::from_bytes(MappedFile::from(file)).map_err(|problem| Error::in_file(path, problem))?,
            None => Model::Ngram(open(path, reporter)?),
        };
        Ok(Self { model, path: path.to_owned() })
    }

    /// Reads what [`Self::to_bytes`] returned.
    pub fn from_bytes(bytes: Vec<u8>) -> std::result::Result<Self, LoadError> {
        Model::from_bytes(bytes).map(|model| Self { model, path: Default::default() })
    }

    /// The model in Lichen's own format for its kind.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.model.to_bytes()
    }

    /// Writes an n-gram model as an ARPA file, or a network's word vectors in word2vec's text format.
    pub fn export(&self, path: Option<&Path>) -> Result<()> {
        let mut output = Output::create(path)?;
        let written = match &self.model {
            Model::Ngram(model) => write_arpa(model, &mut output),
            _ if path.is_some_and(arpa::is_named) => {
                let remedy = "for a network's word vectors, name the output otherwise";
                return Err(Error::in_file(
                    &self.path,
                    format_args!("only an n-gram model can be written as ARPA; {remedy}"),
                ));
            }
            _ => {
                let all = self.vectors()?;
                vectors::write(&mut output, all.words().iter().map(|word| (&**word, all.of(word).unwrap_or_default())))
            }
        };
        match written {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(output.error(cause)),
            _ => output.finish(),
        }
    }
}

/// Maps the file if it holds a model that Lichen wrote. A pipe is left alone, as it can be opened only once.
fn stored_model(path: &Path) -> Result<Option<Mmap>> {
    let mapped =
        path.is_file().then(|| map(&File::open(path)?)).transpose().map_err(|cause| Error::reading(path, cause))?;
    Ok(mapped.filter(|file| is_model(file) || ModelFile::has_signature(file)))
}

pub(super) fn is_stored_model(path: &Path) -> Result<bool> {
    stored_model(path).map(|file| file.is_some())
}

/// Whether the file holds a model that Lichen wrote, other than an n-gram model.
pub(super) fn is_model_file(path: &Path) -> Result<bool> {
    Ok(stored_model(path)?.is_some_and(|file| !is_model(&file)))
}

/// Opens an n-gram model, in Lichen's format or as an ARPA file.
pub fn open(path: &Path, reporter: &Reporter) -> Result<NgramModel> {
    match stored_model(path)?.filter(|file| is_model(file)) {
        Some(file) => NgramModel::new(MappedFile::from(file)),
        None => {
            let mut file = Vec::new();
            read_arpa(path, reporter)?.write(None, &mut file).map_err(|cause| Error::reading(path, cause))?;
            NgramModel::new(file)
        }
    }
    .map_err(|problem| Error::in_file(path, problem))
}

#[allow(unsafe_code)]
fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: Lichen replaces a model by renaming, and never changes one in place.
    let map = unsafe { Mmap::map(file) }?;
    // Queries land all over the file, and with small pages they wait on address translation.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Ok(map)
}

fn read_arpa(path: &Path, reporter: &Reporter) -> Result<NgramList> {
    let mut listing = NgramList::default();
    arpa::read(path, |ngram, log_prob, backoff| {
        listing.add(ngram, log_prob, backoff).map_err(|problem| problem.to_string())
    })?;
    if !listing.has_unknown() {
        reporter
            .notice(format_args!("{} has no <unk>, so an unknown word gets the probability 1e-100", path.display()));
    }
    if !listing.has_end() {
        reporter.notice(format_args!("{} has no </s>, so a sentence's end counts as an unknown word", path.display()));
    }
    listing.complete().map_err(|problem| Error::in_file(path, problem))?;
    Ok(listing)
}

fn write_arpa(model: &NgramModel, output: &mut impl Write) -> io::Result<()> {
    let texts = model.vocabulary.texts();
    let mut output = io::BufWriter::with_capacity(1 << 16, output);
    arpa::write_header(&mut output, &model.sizes())?;
    for order in 1..=model.order() {
        arpa::write_section(&mut output, order)?;
        model.list_ngrams(order, |ngram, log_prob, backoff| {
            arpa::write_ngram(&mut output, ngram.iter().map(|word| &*texts[word.index()]), log_prob, backoff)
        })?;
    }
    arpa::write_end(&mut output)?;
    output.flush()
}

fn create(model: &Path) -> Result<Output> {
    if arpa::is_named(model) { Output::create(Some(model)) } else { create_model(model) }
}

fn save<T>(model: &Path, mut output: Output, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> Result<T> {
    let write = |output: &mut Output| {
        if !arpa::is_named(model) {
            return write(output);
        }
        let mut file = tempfile::tempfile()?;
        let result = write(&mut file)?;
        write_arpa(&NgramModel::new(MappedFile::from(map(&file)?)).map_err(io::Error::other)?, output).map(|()| result)
    };
    let result = write(&mut output).map_err(|cause| failed(model, cause))?;
    output.finish().map(|()| result)
}

fn failed(model: &Path, cause: io::Error) -> Error {
    let spill = std::env::temp_dir();
    Error::writing_with(
        model,
        &cause,
        format_args!("cannot make it: {cause}; check for room beside it and in {}, or set TMPDIR", spill.display()),
    )
}

fn listed(numbers: &[usize]) -> String {
    numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")
}
