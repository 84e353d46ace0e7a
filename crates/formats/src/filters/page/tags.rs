//! HTML's tokens, with their places in the text.

use std::convert::Infallible;
use std::ops::Range;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

/// The elements that no sentence runs across.
pub(crate) const BLOCKS: &str = "address article aside blockquote body br button caption center col colgroup datalist dd details \
    dialog dir div dl dt fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr \
    html iframe legend li link main menu meta nav noscript ol optgroup option p pre script search section select style \
    summary table tbody td template textarea tfoot th thead title tr ul";

pub(crate) enum Markup {
    /// Text, with its character references undone.
    Text(String),
    Start(Tag),
    End(String),
    /// A comment, a DOCTYPE, or a tag that never ends.
    Other,
}

#[derive(Default)]
pub(crate) struct Tag {
    pub name: String,
    pub attributes: Vec<Attribute>,
    pub closes_itself: bool,
}

pub(crate) struct Attribute {
    pub name: String,
    pub value: String,
    /// Where the attribute's value is written, and in which quotation marks.
    pub place: Option<(Range<usize>, Option<char>)>,
}

impl Tag {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|attribute| attribute.name == name).map(|attribute| attribute.value.trim())
    }
}

/// The tokens in `range` of `whole`. They cover it, each starting where the last ends.
pub(crate) fn read(whole: &str, range: Range<usize>) -> Vec<(Range<usize>, Markup)> {
    let mut all = Vec::new();
    let mut text = String::new();
    let mut tag = Tag::default();
    let mut done = range.start;
    let mut tag_start = 0;
    let mut is_cut = false;
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent, span: Span<usize>| -> Option<Infallible> {
        let string = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let mut span = range.start + span.start..range.start + span.end;
        let markup = match event {
            CallbackEvent::CloseStartTag { self_closing } => {
                span.start = tag_start;
                Markup::Start(Tag { closes_itself: self_closing, ..std::mem::take(&mut tag) })
            }
            CallbackEvent::EndTag { name } => Markup::End(string(name)),
            CallbackEvent::Comment { .. }
            | CallbackEvent::Doctype { .. }
            | CallbackEvent::ProcessingInstruction { .. } => Markup::Other,
            within => {
                match within {
                    CallbackEvent::String { value } => text += &string(value),
                    CallbackEvent::OpenStartTag { name } => {
                        tag_start = span.start;
                        tag = Tag { name: string(name), ..Tag::default() };
                    }
                    CallbackEvent::AttributeName { name } => {
                        let place = value_place(&whole[..range.end], span.start + name.len());
                        tag.attributes.push(Attribute { name: string(name), value: String::new(), place });
                    }
                    CallbackEvent::AttributeValue { value } => tag.attributes.last_mut()?.value = string(value),
                    CallbackEvent::Error(html5gum::Error::EofInTag) => is_cut = true,
                    _ => {}
                }
                return None;
            }
        };
        let start = span.start.max(done);
        let end = span.end.min(range.end);
        all.extend((start > done).then(|| (done..start, Markup::Text(std::mem::take(&mut text)))));
        all.push((start..end, markup));
        done = end;
        None
    });
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(&whole[range.clone()], emitter).for_each(drop);
    all.extend(
        (done < range.end).then_some((done..range.end, if is_cut { Markup::Other } else { Markup::Text(text) })),
    );
    all
}

/// Some text with its character references undone.
pub(crate) fn unescaped(text: &str) -> String {
    let text = text.replace('<', "&lt;");
    match read(&text, 0..text.len()).pop() {
        Some((_, Markup::Text(words))) => words,
        _ => String::new(),
    }
}

/// Whether a tag as it is written is that of a component of MDX or Vue, such as `<TabItem>`.
pub(crate) fn is_component(tag: &str) -> bool {
    let name = tag.trim_start_matches(['<', '/']).split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or("");
    name.starts_with(|c: char| c.is_ascii_uppercase()) && name.contains(|c: char| c.is_ascii_lowercase())
}

/// Where the value of the attribute whose name ends at `at` is written, and in which quotation marks.
fn value_place(text: &str, at: usize) -> Option<(Range<usize>, Option<char>)> {
    let rest = text.get(at..)?.trim_ascii_start().strip_prefix('=')?.trim_ascii_start();
    let quote = rest.chars().next().filter(|first| ['"', '\''].contains(first));
    let rest = &rest[usize::from(quote.is_some())..];
    let len = rest.find(|next: char| quote.map_or(next == '>' || next.is_ascii_whitespace(), |quote| next == quote))?;
    Some((text.len() - rest.len()..text.len() - rest.len() + len, quote))
}

/// Whether `name` is one of the space-separated `names`, in any letter case.
pub(crate) fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known.eq_ignore_ascii_case(name))
}

/// Whether a tag as it is written is that of a block.
pub(crate) fn is_block(tag: &str) -> bool {
    tag.trim_start_matches(['<', '/'])
        .split(|c: char| !c.is_alphanumeric())
        .next()
        .is_some_and(|name| is_among(BLOCKS, name))
}
