//! The trait that a format of files to translate implements. CAT tools call such a reader and writer a filter.

use std::collections::HashSet;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use lichen_core::{Error, Language, LanguagePair, Result};

use super::{Changes, Document, FilePair, Outline, Plan, Units, keyed};
use crate::{Pair, xml};

/// What a format is called, and what its files hold.
#[derive(Clone, Copy)]
pub(crate) struct Properties {
    /// The name that `--format` takes, in lower case. No two formats share one.
    pub name: &'static str,
    /// The endings of its files' names, in lower case and without the dot.
    pub endings: &'static [&'static str],
    /// The words that complete "this is …" in a message, such as "an ARB file".
    pub description: &'static str,
    pub kind: FormatKind,
    /// For a format in XML, the local name of its root element. Its files may then be larger, may declare their
    /// encoding, and are also recognised under a name that ends in `.xml`.
    pub xml_root: Option<&'static str>,
}

/// What a format's files hold, which decides what becomes of an output that exists already.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FormatKind {
    /// Plain text, which is translated line for line.
    Lines,
    /// Running text in one language. An existing translation is replaced only with `--overwrite`.
    Page,
    /// Strings under keys, in one language. An existing translation only gains the keys that it lacks.
    Strings,
    /// Sources together with their translations, so that a file can be drafted in place.
    Bilingual,
}

/// The languages that a file names.
#[derive(Default)]
pub struct FileLanguages {
    /// The language of the file's sources.
    pub source: Option<Language>,
    /// The languages that the file has translations into, or a place for them.
    pub targets: Vec<Language>,
}

/// A format of files to translate.
///
/// A filter never writes a file. It says where the texts are and how a draft is escaped, and all else is copied byte
/// for byte. Gzip, byte order marks and limits on size are dealt with before it is called. The text keeps its line
/// ends, which may be `\r\n`, and a draft is given the same ones.
///
/// | Kind | What to implement |
/// |---|---|
/// | [`FormatKind::Page`] | `properties` and `read` |
/// | [`FormatKind::Strings`] | those two, and `outline` |
/// | [`FormatKind::Bilingual`] | those two, and `update` and `pairs` |
pub(crate) trait Filter: Sync {
    /// The format's name, endings and kind.
    fn properties(&self) -> Properties;

    /// Finds the texts in `plan.text`, and plans the edits that put their drafts in.
    ///
    /// For each text, call [`Plan::passage`], or [`message`](super::icu::message) if it may be in ICU's syntax, and
    /// give the result to [`Plan::translate`]. Report a mistake in the file with [`Plan::error`]. A file is read
    /// several times, at first with no `plan.languages`.
    fn read(&self, plan: &mut Plan) -> Result<()>;

    /// The entries of a file of strings, by which drafts are merged into an existing translation.
    ///
    /// An entry's key must be the one that `read` gives its passages as their `entry`. `path` names `text` in errors.
    fn outline<'a>(&self, path: &Path, _text: &'a str) -> Result<Outline<'a>> {
        Err(Error::in_file(path, "its texts have no keys; choose another output"))
    }

    /// The encoding of a file that has no byte order mark. The translation is written in it too, with XML's
    /// character references for what it lacks, so only a format of markup may choose another than UTF-8.
    fn encoding(&self, path: &Path, bytes: &[u8]) -> Result<&'static Encoding> {
        if self.properties().xml_root.is_some() { xml::encoding(path, bytes) } else { Ok(UTF_8) }
    }

    /// The language that a file of strings names as its own.
    fn declared_language(&self, _document: &Document) -> Option<Language> {
        None
    }

    /// The document whose draft is `existing` with only what is missing added. The default goes by `outline`.
    fn update(&self, source: Document, existing: Document, languages: &LanguagePair) -> Result<Document> {
        source.with_existing(existing, languages)
    }

    /// The translations that people have made. The default takes them from the existing translation, by their keys.
    fn pairs(&self, document: &Document, languages: &LanguagePair) -> Result<Vec<Pair>> {
        document.existing_pairs(languages)
    }

    /// The source's messages, with what the translation has for each. The default goes by `outline`, and takes the
    /// passages that share a `context` for one message.
    fn units(&self, files: FilePair) -> Result<Units> {
        keyed::units(files)
    }

    /// The bytes of the translation after some changes to its [units](Self::units).
    fn written(&self, files: FilePair, changes: &Changes) -> Result<Vec<u8>> {
        keyed::written(files, changes)
    }

    /// Whether a translation may rightly have a key that is not among its source's, so that it is never obsolete.
    fn is_local_key(&self, _key: &str, _source_keys: &HashSet<&str>) -> bool {
        false
    }

    /// The languages that a bilingual file names: that of its sources, and those that it has translations into.
    fn languages(&self, _document: &Document) -> FileLanguages {
        FileLanguages::default()
    }
}

/// Registers a format that is not read as a [`Document`].
impl Filter for Properties {
    fn properties(&self) -> Properties {
        *self
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        Err(Error::in_file(plan.path, "this format is not read as a document; give it to `lichen translate`"))
    }
}
