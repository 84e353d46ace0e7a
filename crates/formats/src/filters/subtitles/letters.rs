//! A cue's text as letters that each know their style, so that it can be cut anywhere and its tags still nest.

use std::rc::Rc;
use std::sync::LazyLock;

use lichen_core::text::is_unspaced;
use regex::Regex;

use super::Subtitles;
use crate::codes::Role;
use crate::document::Inline;

/// The most pairs of tags around a letter. Any further tags are kept as if they had no partner.
const MAX_NESTING: usize = 16;
/// The longest tag that may be half of a pair, in bytes, since the pairs of neighbouring letters are compared.
const MAX_TAG_BYTES: usize = 256;

/// A tag, a timestamp inside a cue, or one of the SubStation codes that players also take in SRT, such as `{\an8}`.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"</?[A-Za-z][^<>\n]*>|<[0-9]+:[0-9:.]+>|\{\\[^{}\n]*\}|\{[A-Za-z]:[^{}\n]*\}").expect("a valid pattern")
});

/// A pair of tags, as the file spells them.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Tags<'a> {
    pub opening: &'a str,
    pub closing: &'a str,
}

#[derive(Clone)]
pub(super) struct Letter<'a> {
    pub character: char,
    /// The pairs of tags around the letter, outermost first.
    pub style: Rc<[Tags<'a>]>,
}

/// A tag with no partner, such as a position or a timestamp. The engine never sees it.
#[derive(Clone, Copy)]
pub(super) struct LoneTag<'a> {
    /// How many letters come before the tag.
    pub at: usize,
    pub spelling: &'a str,
}

/// The role of a tag, and the name that it shares with its partner.
fn role_of(tag: &str) -> (Role, String) {
    let name = |rest: &str| rest.chars().take_while(char::is_ascii_alphabetic).collect::<String>().to_lowercase();
    match tag.as_bytes() {
        _ if tag.len() > MAX_TAG_BYTES => (Role::Alone, String::new()),
        [b'<', b'/', ..] => (Role::Closes, name(&tag[2..])),
        [b'<', b'A'..=b'Z' | b'a'..=b'z', ..] => (Role::Opens, name(&tag[1..])),
        [b'{', b'\\', b'i' | b'b' | b'u' | b's', b'1', b'}'] => (Role::Opens, tag[..3].to_owned()),
        [b'{', b'\\', b'i' | b'b' | b'u' | b's', b'0', b'}'] => (Role::Closes, tag[..3].to_owned()),
        _ => (Role::Alone, String::new()),
    }
}

/// A line's text with no tags or escapes.
pub(super) fn plain(line: &str, format: Subtitles) -> String {
    unescaped(&TAG.replace_all(line, ""), format)
}

fn unescaped(text: &str, format: Subtitles) -> String {
    if format == Subtitles::WebVtt { html_escape::decode_html_entities(text).into_owned() } else { text.to_owned() }
}

/// The letters of some lines, with single spaces between their words, and the tags that have no partner.
pub(super) fn read<'a>(text: &'a str, format: Subtitles) -> (Vec<Letter<'a>>, Vec<LoneTag<'a>>) {
    let tags: Vec<_> = TAG.find_iter(text).collect();
    let mut partners = vec![None; tags.len()];
    let mut open: Vec<(usize, String)> = Vec::new();
    for (number, tag) in tags.iter().enumerate() {
        match role_of(tag.as_str()) {
            (Role::Opens, name) if open.len() < MAX_NESTING => open.push((number, name)),
            (Role::Closes, name) => {
                if let Some(depth) = open.iter().rposition(|found| found.1 == name) {
                    partners[open[depth].0] = Some(number);
                    partners[number] = Some(open[depth].0);
                    open.truncate(depth);
                }
            }
            _ => {}
        }
    }

    let mut letters = Spaced::default();
    let mut lone = Vec::new();
    let mut style = Vec::new();
    let mut done = 0;
    for (number, tag) in tags.iter().enumerate() {
        letters.push(&unescaped(&text[done..tag.start()], format), &style);
        done = tag.end();
        match partners[number] {
            Some(partner) if partner < number => _ = style.pop(),
            Some(partner) => style.push(Tags { opening: tag.as_str(), closing: tags[partner].as_str() }),
            None => lone.push(LoneTag { at: letters.all.len(), spelling: tag.as_str() }),
        }
    }
    letters.push(&unescaped(&text[done..], format), &style);
    (letters.all, lone)
}

/// Collects letters with one space between words, and none at either end.
#[derive(Default)]
struct Spaced<'a> {
    all: Vec<Letter<'a>>,
    /// The white space since the last letter, which is a line break if it has one.
    gap: Option<char>,
}

impl<'a> Spaced<'a> {
    fn push(&mut self, text: &str, style: &[Tags<'a>]) {
        let style: Rc<[Tags]> = style.into();
        for character in text.chars() {
            if character.is_ascii_whitespace() {
                self.gap = self.gap.filter(|&gap| gap == '\n').or(Some(character));
                continue;
            }
            let letter = Letter { character, style: style.clone() };
            match (self.gap.take(), self.all.last()) {
                (Some('\n'), _) => append(&mut self.all, &[letter]),
                (Some(_), Some(last)) => self.all.extend([between(' ', last, &letter), letter]),
                _ => self.all.push(letter),
            }
        }
    }
}

/// How many of their outermost pairs two styles share.
pub(super) fn shared_depth(one: &[Tags], other: &[Tags]) -> usize {
    one.iter().zip(other).take_while(|(one, other)| one == other).count()
}

/// A space or a line break in the style that its neighbours share, which makes one pair of `<i>a</i> <i>b</i>`.
pub(super) fn between<'a>(character: char, before: &Letter<'a>, after: &Letter<'a>) -> Letter<'a> {
    Letter { character, style: before.style[..shared_depth(&before.style, &after.style)].into() }
}

/// Adds the letters of the next line or cue, after a space unless the script has none.
pub(super) fn append<'a>(letters: &mut Vec<Letter<'a>>, more: &[Letter<'a>]) {
    if let (Some(last), Some(next)) = (letters.last(), more.first())
        && !(is_unspaced(last.character) && is_unspaced(next.character))
    {
        letters.push(between(' ', last, next));
    }
    letters.extend_from_slice(more);
}

/// Letters as a passage, with a pair of codes for each stretch in another style.
pub(super) fn to_inlines<'a>(letters: &[Letter<'a>]) -> Vec<Inline<Tags<'a>>> {
    let mut inlines = Vec::new();
    let mut open: &[Tags] = &[];
    for stretch in letters.chunk_by(|one, next| one.style == next.style) {
        let style = &stretch[0].style;
        let depth = shared_depth(open, style);
        inlines.extend(open[depth..].iter().rev().map(|&tags| Inline::Code(Role::Closes, tags)));
        inlines.extend(style[depth..].iter().map(|&tags| Inline::Code(Role::Opens, tags)));
        inlines.push(Inline::Text(text_of(stretch)));
        open = style;
    }
    inlines.extend(open.iter().rev().map(|&tags| Inline::Code(Role::Closes, tags)));
    inlines
}

/// The letters of a draft.
pub(super) fn of_inlines<'a>(inlines: &[Inline<Tags<'a>>]) -> Vec<Letter<'a>> {
    let mut letters = Spaced::default();
    let mut style = Vec::new();
    for inline in inlines {
        match inline {
            Inline::Text(text) => letters.push(text, &style),
            Inline::Code(Role::Opens, tags) => style.push(*tags),
            Inline::Code(..) => _ = style.pop(),
        }
    }
    let is_blank = |letter: &&Letter| letter.character.is_whitespace();
    let start = letters.all.iter().take_while(is_blank).count();
    let end = letters.all.len() - letters.all[start..].iter().rev().take_while(is_blank).count();
    letters.all[start..end].to_vec()
}

/// The letters' characters, without their styles.
pub(super) fn text_of(letters: &[Letter]) -> String {
    letters.iter().map(|letter| letter.character).collect()
}

/// Letters as the file spells them, with their tags and with `lone` among them, which must be in order.
pub(super) fn written(letters: &[Letter], lone: &[LoneTag], format: Subtitles) -> String {
    let mut text = String::new();
    let mut lone = lone.iter().peekable();
    let mut open: &[Tags] = &[];
    for (at, letter) in letters.iter().enumerate() {
        let depth = shared_depth(open, &letter.style);
        text.extend(open[depth..].iter().rev().map(|tags| tags.closing));
        text.extend(std::iter::from_fn(|| lone.next_if(|tag| tag.at <= at)).map(|tag| tag.spelling));
        text.extend(letter.style[depth..].iter().map(|tags| tags.opening));
        open = &letter.style;
        let following = |ahead: usize| letters.get(at + ahead).map_or(' ', |next| next.character);
        match (format, letter.character) {
            (Subtitles::WebVtt, '&') => text += "&amp;",
            (Subtitles::WebVtt, '<') => text += "&lt;",
            (Subtitles::WebVtt, '>') => text += "&gt;",
            // SRT has no escapes, so what would begin a tag or a cue becomes a character that looks like it.
            (Subtitles::Srt, '<') if following(1) == '/' || following(1).is_ascii_alphabetic() => text.push('‹'),
            (Subtitles::Srt, '>') if text.ends_with("--") => text.push('›'),
            (Subtitles::Srt, '{') if following(1) == '\\' || following(2) == ':' => text.push('｛'),
            (_, character) => text.push(character),
        }
    }
    text.extend(open.iter().rev().map(|tags| tags.closing));
    text.extend(lone.map(|tag| tag.spelling));
    text
}
