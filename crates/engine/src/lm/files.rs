//! Makes, reads and writes the files of n-gram models.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use lichen_core::{Error, Result};
use lichen_formats::{Lines, Output, arpa};
use lichen_symbolic::lm::{Listing, NgramModel, Settings, Trainer, is_model};
use memmap2::Mmap;

use super::LanguageModel;
use crate::Console;
use crate::console::counted;

/// `model` is written as an ARPA file if it is named as one.
pub fn train(text: &Path, model: &Path, settings: Settings, console: Console) -> Result<()> {
    let (lines, output) = (Lines::open_or_stdin(text)?, create(model)?);
    let mut trainer = Trainer::new(settings);
    for line in lines {
        trainer.add(&line?).map_err(|cause| failed(model, cause))?;
    }
    if trainer.is_empty() {
        return Err(Error::in_file(text, "it has no words; give a text with a sentence on each line"));
    }
    let report = save(model, output, |output| trainer.finish(output))?;
    if !report.guessed_orders.is_empty() {
        let orders = listed(&report.guessed_orders);
        console.notice(format_args!(
            "The text is too small or repetitive to estimate discounts for order {orders}; used the usual ones"
        ));
    }
    console.notice(format_args!(
        "Read {}; n-grams of each order: {}",
        counted(report.words, "token"),
        listed(&report.ngrams)
    ));
    Ok(())
}

/// Turns an ARPA file into a model that opens at once.
pub fn import(source: &Path, model: &Path, quantize: Option<u32>, console: Console) -> Result<()> {
    let (output, listing) = (create(model)?, read_arpa(source, console)?);
    let sizes = save(model, output, |output| listing.write(quantize, output))?;
    console.notice(format_args!("N-grams of each order: {}", listed(&sizes)));
    Ok(())
}

impl LanguageModel {
    pub fn export(&self, mut output: Output) -> Result<()> {
        match write_arpa(&self.0, &mut output) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(output.error(cause)),
            _ => output.finish(),
        }
    }
}

pub(crate) fn open(path: &Path, console: Console) -> Result<NgramModel> {
    // Only a plain file can be mapped, and a pipe can be opened only once.
    let mapped =
        path.is_file().then(|| map(&File::open(path)?)).transpose().map_err(|cause| Error::reading(path, cause))?;
    match mapped.filter(|file| is_model(file)) {
        Some(file) => NgramModel::new(file),
        None => {
            let mut file = Vec::new();
            read_arpa(path, console)?.write(None, &mut file).map_err(|cause| Error::reading(path, cause))?;
            NgramModel::new(file)
        }
    }
    .map_err(|problem| Error::in_file(path, problem))
}

#[allow(unsafe_code)]
fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: Lichen replaces a model by renaming, and never changes one in place.
    unsafe { Mmap::map(file) }
}

fn read_arpa(path: &Path, console: Console) -> Result<Listing> {
    let mut listing = Listing::default();
    arpa::read(path, |ngram, log_prob, backoff| listing.add(ngram, log_prob, backoff))?;
    if !listing.has_unknown() {
        console.notice(format_args!("{} has no <unk>, so an unknown word gets the probability 1e-100", path.display()));
    }
    listing.complete().map_err(|problem| Error::in_file(path, problem))?;
    Ok(listing)
}

fn write_arpa(model: &NgramModel, output: &mut impl Write) -> io::Result<()> {
    let (texts, mut output) = (model.vocabulary.texts(), io::BufWriter::with_capacity(1 << 16, output));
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
    if !arpa::is_named(model) && model.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
        return Err(Error::in_file(model, "a model is used in place, so it cannot be gzipped; leave out .gz"));
    }
    Output::create(Some(model))
}

fn save<T>(model: &Path, mut output: Output, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> Result<T> {
    let write = |output: &mut Output| {
        if !arpa::is_named(model) {
            return write(output);
        }
        let mut file = tempfile::tempfile()?;
        let result = write(&mut file)?;
        write_arpa(&NgramModel::new(map(&file)?).map_err(io::Error::other)?, output).map(|()| result)
    };
    let result = write(&mut output).map_err(|cause| failed(model, cause))?;
    output.finish().map(|()| result)
}

fn failed(model: &Path, cause: io::Error) -> Error {
    let spill = std::env::temp_dir();
    Error::in_file(
        model,
        format_args!("cannot make it: {cause}; check for room beside it and in {}, or set TMPDIR", spill.display()),
    )
}

fn listed(numbers: &[usize]) -> String {
    numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")
}
