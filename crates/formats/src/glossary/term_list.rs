//! A TBX file that Lichen adds terms to. It has an entry to a line, so that version control merges it well.

use std::path::Path;

use lichen_core::{Error, LanguagePair, Result};

use super::LONGEST_TERM;
use crate::xml::escaped;

const END: &str = "</body></text></martif>";
const ENTRY_END: &str = "</term></tig></langSet></termEntry>";

/// Refuses a term that a glossary cannot hold.
pub fn check_term(term: &str) -> Result<()> {
    if term.trim().is_empty() || term.chars().count() > LONGEST_TERM || term.contains(char::is_control) {
        return Err(Error::new(format_args!(
            "a term is one line of up to {LONGEST_TERM} characters; give a word or a few"
        )));
    }
    Ok(())
}

/// A list of terms, as the lines of its file.
pub struct TermList(Vec<String>);

impl TermList {
    /// The list that a file has, or a new one if `text` is `None`.
    pub fn new(path: &Path, text: Option<&str>, languages: &LanguagePair) -> Result<Self> {
        let empty = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<martif type=\"TBX\" xml:lang=\"{}\"><martifHeader><fileDesc>\
             <sourceDesc><p>Terms added in lichen review</p></sourceDesc></fileDesc></martifHeader><text><body>\n{END}",
            languages.from.tag()
        );
        let lines = Vec::from_iter(text.unwrap_or(&empty).trim_end().lines().map(str::to_owned));
        if lines.last().is_none_or(|last| last != END) {
            let problem =
                "another program has rewritten it; rename it, and list it among the glossaries of lichen.toml";
            return Err(Error::in_file(path, problem));
        }
        Ok(Self(lines))
    }

    /// Gives a source term one translation, or none, and returns the one that it had.
    pub fn set(&mut self, languages: &LanguagePair, source: &str, target: Option<&str>) -> Option<String> {
        let start = format!(
            "<termEntry><langSet xml:lang=\"{}\"><tig><term>{}</term></tig></langSet><langSet xml:lang=\"{}\"><tig><term>",
            languages.from.tag(),
            escaped(source),
            languages.to.tag()
        );
        let old = self.0.extract_if(.., |line| line.starts_with(&start)).last();
        if let Some(target) = target {
            self.0.insert(self.0.len() - 1, format!("{start}{}{ENTRY_END}", escaped(target)));
        }
        Some(quick_xml::escape::unescape(old?[start.len()..].strip_suffix(ENTRY_END)?).ok()?.into_owned())
    }

    /// The file's text, or `None` if it has no term.
    pub fn text(&self) -> Option<String> {
        self.0.iter().any(|line| line.contains("<termEntry")).then(|| self.0.join("\n") + "\n")
    }
}

#[test]
fn a_list_is_read_back_as_a_glossary_of_each_of_its_languages() {
    let pair = |to: &str| LanguagePair { from: "en".parse().unwrap(), to: to.parse().unwrap() };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("terms.tbx");
    let mut list = TermList::new(&path, None, &pair("de")).unwrap();
    assert_eq!(list.set(&pair("de"), "R&D", Some("F&E")), None);
    assert_eq!(list.set(&pair("fr"), "R&D", Some("recherche")), None);
    assert_eq!(list.set(&pair("de"), "R&D", Some("Forschung")).as_deref(), Some("F&E"));
    std::fs::write(&path, list.text().unwrap()).unwrap();
    let concepts = super::read_glossary(&path, &pair("de")).unwrap().concepts;
    assert_eq!((concepts.len(), &*concepts[0].sources[0], &*concepts[0].targets[0].0), (1, "R&D", "Forschung"));
    ["de", "fr"].iter().for_each(|to| _ = list.set(&pair(to), "R&D", None));
    assert_eq!(list.text(), None);
}
