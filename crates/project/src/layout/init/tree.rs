//! The files of a repository that could be locale files, and what a look into one shows.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use lichen_core::{Language, LanguagePair};
use lichen_formats::identify::{Mismatch, mismatch};
use lichen_formats::{FileFormat, Input, Translatable};

use super::groups::{ending, speaks_of_locales};
use crate::layout::config::FILE_NAME;
use crate::layout::naming::lists;
use crate::layout::root::{Root, check_spelling};

/// The endings of locale files and of pages.
const ENDINGS: &str = "arb csv ftl htm html json markdown md mdx po pot properties resw resx strings stringsdict ts \
    tsv xcstrings xlf xliff xml yaml yml";
/// Folders of other people's code, of build output and of tests' data, in lower case.
const SKIPPED: &str = "3rdparty __fixtures__ __tests__ _build _site androidtest bower_components build carthage \
    coverage deriveddata dist fixtures obj out pods site-packages spec target test testdata tests third-party \
    third_party thirdparty vendor venv";
/// How much of a file's start is read to tell what it is.
const START_BYTES: u64 = 16 << 10;

/// The files that `init` considers.
pub(super) struct Tree<'a> {
    pub root: &'a Root,
    pub paths: BTreeSet<String>,
}

impl<'a> Tree<'a> {
    pub fn walk(root: &'a Root) -> Self {
        // A submodule has a file named `.git`, and is another repository's to translate.
        let skips = |folder: &Path| {
            let name = folder.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
            lists(SKIPPED, &name)
                || name.ends_with(".framework")
                || folder.join(".git").is_file()
                || folder.join(FILE_NAME).exists()
        };
        // A pattern has no way to spell `*` or `{` as themselves.
        let is_candidate =
            |path: &String| lists(ENDINGS, ending(path)) && !path.contains(['*', '{']) && check_spelling(path).is_ok();
        Self { root, paths: root.walk("", skips).into_iter().filter(is_candidate).collect() }
    }

    pub fn size(&self, path: &str) -> u64 {
        self.root.path.join(path).metadata().map_or(0, |found| found.len())
    }

    /// The start of a file, without the zero bytes that UTF-16 has between ASCII letters.
    fn start(&self, path: &str) -> String {
        let mut bytes = Vec::new();
        // A file that cannot be read shows nothing, and is passed over.
        let _ = File::open(self.root.path.join(path)).and_then(|file| file.take(START_BYTES).read_to_end(&mut bytes));
        String::from_utf8_lossy(&bytes).replace(['\0', '\u{feff}', '\u{fffd}'], "")
    }

    /// Whether a file is what its ending stands for here, since `.ts` is also TypeScript and `.xml` is anything.
    pub fn suits_its_ending(&self, path: &str) -> bool {
        match ending(path) {
            "ts" => self.start(path).trim_start().starts_with('<'),
            "xml" => self.start(path).contains("<resources"),
            _ => true,
        }
    }

    /// Whether a table is one of strings by its first column and its path, and not a glossary or data.
    pub fn has_key_column(&self, path: &str) -> bool {
        let start = self.start(path).to_lowercase();
        let first = start.split([',', ';', '\t', '\r', '\n']).next().unwrap_or_default().trim_matches([' ', '"']);
        let is_glossary = ["gloss", "term"]
            .iter()
            .any(|word| path.to_ascii_lowercase().rsplit('/').next().is_some_and(|name| name.contains(word)));
        let is_key = lists("key keys", first) || speaks_of_locales(path) && first.parse::<Language>().is_err();
        !is_glossary && (is_key || first == "id" && speaks_of_locales(path))
    }

    /// A file as its format's reader gives it, or `None` if the reader refuses it.
    pub fn read(&self, path: &str) -> Option<Translatable> {
        let format = FileFormat::named_by(Path::new(path))?;
        Translatable::read(Input::File(&self.root.path.join(path)), format).ok()?
    }

    /// The texts of a file of strings or of a page, or `None` if it cannot be read.
    pub fn texts(&self, path: &str, language: &Language) -> Option<Vec<String>> {
        let Translatable::Document(document) = self.read(path)? else { return None };
        let passages = document.passages(&pair_of(language)).ok()?;
        Some(passages.iter().map(|passage| passage.source().to_owned()).collect())
    }

    /// The language that a file's text is surely in, if that is not `expected`.
    pub fn other_language(&self, path: &str, expected: &Language) -> Option<Language> {
        let texts = self.texts(path, expected)?;
        let pairs = Vec::from_iter(texts.iter().map(|text| (text.as_str(), "")));
        if let Mismatch::Sources(found) = mismatch(&pairs, &pair_of(expected))? { Some(found) } else { None }
    }
}

/// The languages with which a file is read by itself, with no translation in view.
fn pair_of(language: &Language) -> LanguagePair {
    LanguagePair { from: language.clone(), to: language.clone() }
}
