//! HTML's elements whose content is not text to translate, where a string has them.

use std::cell::OnceCell;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::chars::run;

/// The verbatim elements that can be a part of a sentence.
const INLINE: [&str; 4] = ["code", "kbd", "samp", "tt"];
const BLOCKS: [&str; 4] = ["pre", "script", "style", "textarea"];

static OPTING_OUT: LazyLock<Regex> = LazyLock::new(|| {
    let space = "[ \t\r\n]";
    let pattern = format!(r#"{space}translate{space}*={space}*["']?no(?:["' />]|$)|["' =]notranslate["' />]"#);
    Regex::new(&pattern).expect("a valid pattern")
});

/// Whether an element's content is to stay as it is, by its start tag.
pub fn is_verbatim_tag(start_tag: &str) -> bool {
    let tag = start_tag.to_ascii_lowercase();
    let Some(name) = tag.trim_start().strip_prefix('<').map(name) else { return false };
    INLINE.contains(&name) || BLOCKS.contains(&name) || tag.contains("translate") && OPTING_OUT.is_match(&tag)
}

/// Whether a span that `Elements` has found is no part of a sentence.
pub(super) fn stands_apart(element: &str) -> bool {
    let Some(rest) = element.strip_prefix('<') else { return false };
    rest.starts_with('!') || BLOCKS.iter().any(|block| block.eq_ignore_ascii_case(name(rest)))
}

fn name(text: &str) -> &str {
    &text[..run(text.as_bytes(), |byte| byte.is_ascii_alphanumeric() || b"-_:.@".contains(&byte))]
}

/// The verbatim elements, comments and declarations of a text.
pub(super) struct Elements<'a> {
    text: &'a str,
    /// The end offset of each, by its start offset.
    ends: OnceCell<FxHashMap<usize, usize>>,
}

impl<'a> Elements<'a> {
    pub fn of(text: &'a str) -> Self {
        Self { text, ends: OnceCell::new() }
    }

    /// The end of the element or comment that starts at `at`. One that is never closed has none, since `<code>` may be
    /// a metavariable.
    pub fn end(&self, at: usize) -> Option<usize> {
        self.ends.get_or_init(|| ends(self.text)).get(&at).copied()
    }
}

fn ends(text: &str) -> FxHashMap<usize, usize> {
    let mut ends = FxHashMap::default();
    let mut open = FxHashMap::<String, Vec<(usize, bool)>>::default();
    let last_comment_end = text.rfind("-->").unwrap_or(0);
    let mut done = 0;
    for (at, _) in text.match_indices('<') {
        let rest = &text[at + 1..];
        if at < done {
            continue;
        }
        if rest.starts_with("!--") && at < last_comment_end {
            done = at + 1 + rest.find("-->").map_or(0, |end| end + 3);
            ends.insert(at, done);
            continue;
        }
        let Some(len) = rest.find(['<', '>']).filter(|&len| rest[len..].starts_with('>')) else { continue };
        let tag = &text[at..at + len + 2];
        if rest.get(..8).is_some_and(|word| word.eq_ignore_ascii_case("!doctype")) {
            ends.insert(at, at + tag.len());
        } else if let Some(closing) = rest.strip_prefix('/') {
            let opening = open.get_mut(&name(closing).to_ascii_lowercase()).and_then(Vec::pop);
            ends.extend(opening.filter(|opening| opening.1).map(|opening| (opening.0, at + tag.len())));
        } else if !tag.ends_with("/>") && !name(rest).is_empty() {
            // A form submits the text of an option that has no value.
            let is_submitted = name(rest).eq_ignore_ascii_case("option") && !tag.to_ascii_lowercase().contains("value");
            open.entry(name(rest).to_ascii_lowercase()).or_default().push((at, is_verbatim_tag(tag) || is_submitted));
        }
    }
    ends
}
