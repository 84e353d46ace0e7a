//! An example of a filter, for `key=value` lines. It is registered only in this crate's own tests.

use std::ops::Range;
use std::path::Path;

use lichen_core::{Error, Result};

use crate::codes::Fragment;
use crate::document::{
    Container, Content, Entry, Filter, FormatKind, Key, Notation, Outline, PassageInfo, Plan, Properties, Syntax, icu,
};

/// The filter for lines of `key=value`, in which `#` begins a comment and `\n` stands for a line break.
pub(super) struct KeyValue;

/// A line that has a key.
struct Line<'a> {
    name: &'a str,
    start: usize,
    value: Range<usize>,
}

fn parse<'a>(path: &Path, text: &'a str) -> Result<Vec<Line<'a>>> {
    let mut lines = Vec::new();
    let mut start = 0;
    for (whole, number) in text.split_inclusive('\n').zip(1..) {
        let line = whole.trim_end_matches(['\r', '\n']);
        if !line.is_empty() && !line.starts_with('#') {
            let malformed = || Error::at_line(path, number, "this line has no \"=\"; write key=value");
            let (name, _) = line.split_once('=').ok_or_else(malformed)?;
            lines.push(Line { name, start, value: start + name.len() + 1..start + line.len() });
        }
        start += whole.len();
    }
    Ok(lines)
}

impl Filter for KeyValue {
    fn properties(&self) -> Properties {
        Properties {
            name: "key-value",
            endings: &["lang"],
            description: "a file of key=value lines",
            kind: FormatKind::Strings,
            xml_root: None,
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        for Line { name, value, .. } in parse(plan.path, plan.text)? {
            let info = PassageInfo {
                at: value.start,
                syntax: Syntax::Custom(|draft| draft.replace('\n', "\\n")),
                context: Some(name.to_owned()),
                entry: Key::default().child(name),
                ..PassageInfo::default()
            };
            let text = plan.text[value.clone()].replace("\\n", "\n");
            let parts = icu::message(plan, vec![Fragment::Text(text)], info)?;
            plan.translate(value, parts);
        }
        Ok(())
    }

    fn outline<'a>(&self, path: &Path, text: &'a str) -> Result<Outline<'a>> {
        let entry = |Line { name, start, value }| Entry {
            key: Key::default().child(name),
            span: start..value.end,
            content: if value.is_empty() { Content::Blank } else { Content::Filled },
            value,
        };
        let entries = parse(path, text)?.into_iter().map(entry).collect();
        let root = Container { entries, inside: 0..text.len(), ..Container::default() };
        Ok(Outline { text, root, notation: Notation::Lines })
    }
}

mod through_the_registry {
    use lichen_core::LanguagePair;

    use super::*;
    use crate::{FileFormat, Input, Suggestion, Translatable};

    const SOURCE: &str = "# Menu\nopen=Open\nsave=Save\\nall\nquit=Quit\n";

    fn languages() -> LanguagePair {
        LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() }
    }

    fn read(name: &str, text: &str) -> Result<Translatable> {
        let format = FileFormat::of_path(Path::new(name))?;
        Translatable::read(Input::Bytes { name, bytes: text.as_bytes() }, format).map(Option::unwrap)
    }

    fn update_of(existing: &str) -> Translatable {
        read("en.lang", SOURCE).unwrap().into_update_of(read("de.lang", existing).unwrap(), &languages()).unwrap()
    }

    /// The file with each text in capitals as its draft.
    fn drafted(file: Translatable) -> String {
        let Translatable::Document(document) = file else { panic!("a catalogue") };
        let draft = document.draft(&languages(), |passages| {
            Ok(passages.iter().map(|one| Suggestion { text: one.source().to_uppercase(), note: None }).collect())
        });
        String::from_utf8(draft.unwrap().bytes).unwrap()
    }

    #[test]
    fn the_format_is_found_by_its_name_and_by_an_ending_that_is_otherwise_refused() {
        let format: FileFormat = "key-value".parse().unwrap();
        assert_eq!(FileFormat::named_by(Path::new("en.lang.gz")), Some(format));
        assert!(format.has_keys() && !format.is_bilingual());
    }

    #[test]
    fn only_the_values_change() {
        assert_eq!(drafted(read("en.lang", SOURCE).unwrap()), "# Menu\nopen=OPEN\nsave=SAVE\\nALL\nquit=QUIT\n");
        assert!(read("en.lang", "a=b\nc\n").err().unwrap().to_string().starts_with("en.lang:2: "));
    }

    #[test]
    fn an_existing_translation_gains_only_what_it_lacks() {
        for (before, after) in [
            ("open=Öffnen", "open=Öffnen\nsave=SAVE\\nALL\nquit=QUIT"),
            ("# Menü\nsave=\nold=Alt\n\nquit=Ende\n", "# Menü\nopen=OPEN\nsave=SAVE\\nALL\nold=Alt\n\nquit=Ende\n"),
            ("quit=Ende\r\n", "open=OPEN\r\nsave=SAVE\\nALL\r\nquit=Ende\r\n"),
            ("# Menü", "# Menü\nopen=OPEN\nsave=SAVE\\nALL\nquit=QUIT\n"),
        ] {
            assert_eq!(drafted(update_of(before)), after);
            assert_eq!(drafted(update_of(after)), after);
        }
    }

    #[test]
    fn an_existing_translation_serves_as_memory() {
        let pairs = update_of("quit=Ende\n").pairs(&languages()).unwrap();
        let shown = pairs.iter().map(|pair| (pair.context.as_deref(), &*pair.source, &*pair.target));
        assert_eq!(Vec::from_iter(shown), [(Some("quit"), "Quit", "Ende")]);
    }
}
