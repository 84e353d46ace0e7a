//! Keeps the ids that headings had before they were translated, so that links to them from any page still work.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::generator::Generator;
use super::prose::Token;
use crate::codes::{Fragment, Part};
use crate::document::Plan;

/// The headings of a page, and its ids and links.
#[derive(Default)]
pub(crate) struct Anchors {
    pub headings: Vec<Heading>,
    /// The ids that the page spells out.
    pub ids: HashSet<String>,
    /// What follows `#` in each link to the page itself.
    fragments: Vec<String>,
}

pub(crate) struct Heading {
    /// The text that a reader sees in the heading.
    text: String,
    /// Where its content ends, before any attribute list.
    end: usize,
    /// The heading's attribute list, such as `{#top}` or `{: .wide}`.
    attributes: Option<Range<usize>>,
    /// Whether it is written in HTML, as `<h2>`.
    pub is_html: bool,
    pub passages: Range<usize>,
}

impl Heading {
    /// The heading that some tokens make up. `None` if there is nothing in it.
    pub fn of(page: &str, tokens: &[Token]) -> Option<Self> {
        let is_blank = |token: &Token| page[token.span.clone()].trim_ascii().is_empty();
        let last = tokens.iter().rposition(|token| !is_blank(token))?;
        let span = tokens[last].span.clone();
        let has_attributes = tokens[last].piece.code().is_some()
            && !tokens[last].is_kept
            && page[span.clone()].trim_start_matches('\\').starts_with('{')
            && !["{{", "{%", "{# "].iter().any(|template| page[span.clone()].starts_with(template));
        let visible = tokens[..last + usize::from(!has_attributes)].iter().map(|token| {
            let written = &page[token.span.clone()];
            match &token.piece {
                Fragment::Text(text) => text,
                Fragment::Code(_) if written.starts_with('`') => written.trim_matches('`').trim_ascii(),
                Fragment::Code(_) if written.starts_with(':') => written,
                Fragment::Code(_) if ["{%", "{{%", "{{<"].iter().any(|tag| written.starts_with(tag)) => "",
                Fragment::Code(_) if written.starts_with('{') && token.is_kept => written,
                Fragment::Code(_) => "",
            }
        });
        let text: String = visible.collect();
        Some(Self {
            text: if has_attributes { text.trim_ascii_end().to_owned() } else { text },
            end: page[..if has_attributes { span.start } else { span.end }].trim_ascii_end().len(),
            attributes: has_attributes.then_some(span),
            is_html: false,
            passages: 0..0,
        })
    }

    fn own_id<'a>(&self, page: &'a str) -> Option<&'a str> {
        let mut words = page[self.attributes.clone()?].split([' ', '{', '}', ':', '\\']);
        words
            .find_map(|word| word.strip_prefix('#').or(word.strip_prefix("id=")))
            .map(|id| id.trim_matches(['"', '\'']))
    }
}

impl Anchors {
    pub fn add_link(&mut self, address: &str) {
        self.fragments
            .extend(address.strip_prefix('#').map(|id| percent_decode_str(id).decode_utf8_lossy().into_owned()));
    }

    /// Gives each heading whose draft differs from it the id that its source had.
    pub fn keep(mut self, plan: &mut Plan, generator: Generator) {
        let page = plan.text;
        let own_ids: Vec<&str> = self.headings.iter().filter_map(|heading| heading.own_id(page)).collect();
        // Hugo leaves out raw HTML, while GitHub shows `{#id}` as text.
        let takes_attributes = generator == Generator::Hugo || !own_ids.is_empty();
        self.ids.extend(own_ids.into_iter().map(str::to_owned));
        self.headings
            .retain(|heading| heading.own_id(page).is_none() && (!heading.is_html || generator == Generator::GitHub));
        let slugs = generator.unique_slugs(self.headings.iter().map(|heading| &*heading.text));
        // A link may spell an id as some other generator does: `what-s-new` for `whats-new`.
        let mut spellings: HashMap<String, Vec<&str>> = HashMap::new();
        let known: HashSet<&String> = slugs.iter().collect();
        for fragment in &self.fragments {
            if !known.contains(fragment) && fragment.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
                spellings.entry(letters(fragment)).or_default().push(fragment);
            }
        }
        for (heading, slug) in self.headings.iter().zip(&slugs) {
            let mut ids = vec![slug.as_str()];
            ids.extend(spellings.remove(&letters(slug)).unwrap_or_default());
            ids.retain(|id| !id.is_empty() && self.ids.insert((*id).to_owned()));
            let attribute =
                if takes_attributes && !heading.is_html && !ids.is_empty() { Some(ids.remove(0)) } else { None };
            ids.retain(|_| generator != Generator::Hugo);
            let mut added: String = ids.iter().map(|id| format!("<a id=\"{id}\"></a>")).collect();
            match (attribute, &heading.attributes) {
                (Some(id), Some(list)) => {
                    plan.insert_if_changed(list.end - 1, Part::Written(format!(" #{id}")), heading.passages.clone());
                }
                (Some(id), None) => added += &format!(" {{#{id}}}"),
                (None, _) => {}
            }
            plan.insert_if_changed(heading.end, Part::Written(added), heading.passages.clone());
        }
    }
}

/// The letters and digits of an id, in lower case and without accents.
fn letters(id: &str) -> String {
    id.nfkd().filter(|&c| c.is_alphanumeric() && !is_combining_mark(c)).flat_map(char::to_lowercase).collect()
}
