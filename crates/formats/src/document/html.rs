//! HTML's blocks, inline elements and attributes, and which of them are to be translated.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};
use lichen_core::Result;

use super::passage::Setting;
use super::plan::Plan;
use super::prose::{self, Token};
use super::syntax::Syntax;
use super::tags::{self, Markup, Tag};
use crate::codes::{Code, Part, Piece, Role};
use crate::languages;

/// Pages leave many elements open.
const MAX_DEPTH: usize = 1000;

/// No sentence runs across these.
const BLOCKS: &str = "address article aside blockquote body br button caption center col colgroup datalist dd details \
    dialog dir div dl dt fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr \
    html iframe legend li link main menu meta nav noscript ol optgroup option p pre script search section select style \
    summary table tbody td template textarea tfoot th thead title tr ul";
const VOID: &str = "area base br col embed frame hr img input link meta param source track wbr";
/// Their content is not HTML, whatever an attribute says.
const FOREIGN: &str = "iframe math noembed noscript plaintext script style svg textarea xmp";
const CODE: &str = "code kbd pre samp tt var";
/// What the start of an element ends, where the end tag may be left out, and the elements that it does not look past.
const IMPLIED_ENDS: [(&str, &str, &str); 5] = [
    ("li", "li", "menu ol ul"),
    ("dd dt", "dd dt", "dl"),
    ("td th", "td th", "table"),
    ("tbody tfoot tr", "tr", "table"),
    ("optgroup option", "option", "select datalist"),
];
const ATTRIBUTES: &str = "alt aria-description aria-label label placeholder title";
const DESCRIPTIONS: &str = "description keywords og:description og:title twitter:description twitter:title";

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known.eq_ignore_ascii_case(name))
}

/// Whether a tag as it is written is that of a block.
pub(super) fn is_block(tag: &str) -> bool {
    tag.trim_start_matches(['<', '/'])
        .split(|c: char| !c.is_alphanumeric())
        .next()
        .is_some_and(|name| is_among(BLOCKS, name))
}

pub(super) fn read(plan: &mut Plan, has_mark: bool) -> Result<()> {
    let (mut page, whole) = (Page::default(), 0..plan.text.len());
    page.add_markup(plan, whole)?;
    // The file is UTF-8, or it would not have been read. If it says otherwise, ASCII is right either way.
    plan.is_ascii = page.declares_other_encoding && !has_mark;
    page.end_block(plan)
}

/// What is open at a place in a page, and the tokens of its block so far. Markdown adds its own.
#[derive(Default)]
pub(super) struct Page {
    open: Vec<Open>,
    pub tokens: Vec<Token>,
    /// Whether the text between the tags is Markdown.
    pub is_markdown: bool,
    declares_other_encoding: bool,
}

struct Open {
    name: String,
    translates: bool,
    is_foreign: bool,
}

impl Page {
    pub fn translates(&self) -> bool {
        self.open.last().is_none_or(|open| open.translates)
    }

    pub fn add(&mut self, span: Range<usize>, piece: Piece, is_kept: bool) {
        self.tokens.push(Token { span, piece, is_kept: is_kept || !self.translates() });
    }

    pub fn end_block(&mut self, plan: &mut Plan) -> Result<()> {
        let syntax = if self.is_markdown { Syntax::Markdown } else { Syntax::Html };
        prose::add_block(plan, std::mem::take(&mut self.tokens), syntax)
    }

    /// At the end of a paragraph of Markdown, so that a stray `<code>` does not keep all that follows.
    pub fn close_inline(&mut self) {
        while self.open.pop_if(|open| !is_among(BLOCKS, &open.name)).is_some() {}
    }

    pub fn add_markup(&mut self, plan: &mut Plan, range: Range<usize>) -> Result<()> {
        for (span, markup) in tags::read(plan.text, range) {
            match markup {
                Markup::Text(text) => self.add(span, Piece::Text(text), false),
                Markup::Other => self.add(span.clone(), Piece::Code(Code::new(Role::Alone, "", span)), false),
                Markup::Start(tag) => self.start(plan, span, tag)?,
                Markup::End(name) => {
                    let place = self.open.iter().rposition(|open| open.name == name);
                    let is_block = is_among(BLOCKS, &name) && !self.is_foreign(place.unwrap_or(self.open.len()));
                    // An inline element that ends does not end a block that was opened inside it.
                    let place = place.filter(|&at| {
                        is_block
                            || self.open[at].is_foreign
                            || !self.open[at..].iter().any(|open| is_among(BLOCKS, &open.name))
                    });
                    let is_kept = place.map_or(!self.translates(), |at| !self.open[at].translates);
                    self.open.truncate(place.unwrap_or(self.open.len()));
                    match is_block {
                        true => self.end_block(plan)?,
                        false => self.add(span.clone(), Piece::Code(Code::new(Role::Closes, &name, span)), is_kept),
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether an element at this depth is inside a picture, a script or the like.
    fn is_foreign(&self, depth: usize) -> bool {
        self.open[..depth].last().is_some_and(|open| open.is_foreign)
    }

    fn start(&mut self, plan: &mut Plan, span: Range<usize>, tag: Tag) -> Result<()> {
        let is_inside_foreign = self.is_foreign(self.open.len());
        let is_block = is_among(BLOCKS, &tag.name) && !is_inside_foreign;
        if is_block {
            self.end_block(plan)?;
            self.end_implied(&tag.name);
        }
        let says = |name: &str, values: &str| {
            tag.get(name).is_some_and(|found| found.split_ascii_whitespace().any(|word| is_among(values, word)))
        };
        let asked = match tag.get("translate") {
            _ if says("translate", "no") || says("class", "notranslate") => Some(false),
            Some(value) if value.is_empty() || says("translate", "yes") => Some(true),
            _ => None,
        };
        let has_words = !is_inside_foreign && asked.unwrap_or(self.translates());
        let is_foreign = is_inside_foreign || is_among(FOREIGN, &tag.name);
        let translates =
            has_words && !is_foreign && tag.name != "pre" && (asked.is_some() || !is_among(CODE, &tag.name));
        // Kept tags on each side of it must stay on their sides.
        let is_fixed = translates && !self.translates();
        let written = self.written(plan, span.clone(), &tag, has_words)?;
        let is_empty = is_among(VOID, &tag.name) || tag.closes_itself && is_foreign;
        if is_block {
            prose::add_code(plan, span.clone(), written);
        } else {
            let code = Code {
                written,
                is_fixed,
                ..Code::new(if is_empty { Role::Alone } else { Role::Opens }, &tag.name, span.clone())
            };
            self.add(span.clone(), Piece::Code(code), !translates);
        }
        if self.open.len() == MAX_DEPTH {
            return Err(plan.error(
                span.start,
                format_args!("over {MAX_DEPTH} elements are open here; close those that should be"),
            ));
        }
        self.open.extend((!is_empty).then_some(Open { name: tag.name, translates, is_foreign }));
        Ok(())
    }

    fn end_implied(&mut self, name: &str) {
        let mut end = |ended: &str, limits: &str| {
            let place = self.open.iter().rposition(|open| is_among(ended, &open.name) || is_among(limits, &open.name));
            self.open.truncate(place.filter(|&at| is_among(ended, &self.open[at].name)).unwrap_or(self.open.len()));
        };
        if !is_among(
            "br button datalist iframe link meta noscript optgroup option script select style template textarea",
            name,
        ) {
            end("p", "button table template");
        }
        if name == "body" {
            end("head", "");
        }
        IMPLIED_ENDS.iter().filter(|rule| is_among(rule.0, name)).for_each(|rule| end(rule.1, rule.2));
    }

    /// A start tag, with drafts for the attributes that people read.
    fn written(&mut self, plan: &mut Plan, span: Range<usize>, tag: &Tag, has_words: bool) -> Result<Vec<Part>> {
        let has = |name: &str, values: &str| tag.get(name).is_some_and(|value| is_among(values, value));
        if tag.name == "meta" {
            let in_content =
                || Some(tag.get("content")?.rsplit_once('=')?.1).filter(|_| has("http-equiv", "content-type"));
            let declared =
                tag.get("charset").or_else(in_content).and_then(|label| Encoding::for_label(label.as_bytes()));
            self.declares_other_encoding |= declared.is_some_and(|encoding| encoding.output_encoding() != UTF_8);
        }
        let (mut parts, mut done) = (Vec::new(), span.start);
        for attribute in &tag.attributes {
            let Some((range, quote)) = attribute.place.clone() else { continue };
            let is_text = match &*attribute.name {
                "value" => tag.name == "input" && has("type", "button reset submit"),
                "content" => tag.name == "meta" && (has("name", DESCRIPTIONS) || has("property", DESCRIPTIONS)),
                name => is_among(ATTRIBUTES, name) && !is_among("link style", &tag.name),
            };
            let part = match plan.languages {
                Some([_, to]) if tag.name == "html" && is_among("lang xml:lang", &attribute.name) && has_words => {
                    Part::Written(languages::tag(to))
                }
                _ if is_text && has_words && attribute.value.contains(char::is_alphabetic) => {
                    let setting = Setting {
                        at: range.start,
                        syntax: Syntax::Attribute(quote.unwrap_or('"')),
                        ..Setting::default()
                    };
                    plan.passage(
                        vec![Piece::Text(attribute.value.split_ascii_whitespace().collect::<Vec<_>>().join(" "))],
                        setting,
                    )?
                }
                _ => continue,
            };
            let added = || quote.is_none().then(|| Part::Written("\"".into()));
            parts.extend([Part::Copied(done..range.start)].into_iter().chain(added()).chain([part]).chain(added()));
            done = range.end;
        }
        parts.push(Part::Copied(done..span.end));
        Ok(parts)
    }
}
