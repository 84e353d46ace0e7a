//! HTML's blocks and inline elements, and which of them are to be translated.

use std::ops::Range;

use lichen_core::Result;

use super::anchors::{Anchors, Heading};
use super::masks::{Kind, Mask, Masked, Stretch};
use super::prose::{self, Token};
use super::structure::{Region, Shape, Structure};
use super::tags::{self, BLOCKS, Markup, Tag, is_among};
use super::{arguments, attributes, forms};
use crate::codes::{Code, Fragment, Part, Role};
use crate::document::{Neighbours, Plan, Syntax};

/// The most elements that may be open at once. Pages leave many open.
const MAX_DEPTH: usize = 1000;

const VOID: &str = "area base br col embed frame hr img input link meta param source track wbr";
/// The elements whose content is not HTML, whatever an attribute says.
const FOREIGN: &str = "iframe math noembed plaintext script style svg textarea xmp";
const CODE: &str = "code codeblock kbd pre samp tt var";
/// What the start of an element ends, where the end tag may be left out, and the elements that it does not look past.
const IMPLIED_ENDS: [(&str, &str, &str); 5] = [
    ("li", "li", "menu ol ul"),
    ("dd dt", "dd dt", "dl"),
    ("td th", "td th", "table"),
    ("tbody tfoot tr", "tr", "table"),
    ("optgroup option", "option", "select datalist"),
];

/// What is open at a place in a page, and the tokens of its block so far. Markdown adds its own.
pub(crate) struct Page {
    pub masked: Masked,
    pub anchors: Anchors,
    /// The elements that have ended so far.
    pub structure: Structure,
    open: Vec<Open>,
    pub tokens: Vec<Token>,
    /// Whether the text between the tags is Markdown.
    pub is_markdown: bool,
    is_in_noscript: bool,
    /// How far the arguments of boundaries have been read.
    arguments_done: usize,
    /// Whether a `<meta>` names another encoding than UTF-8.
    pub declares_other_encoding: bool,
}

struct Open {
    name: String,
    start_tag: Range<usize>,
    translates: bool,
    is_foreign: bool,
    /// Whether the element may hold paragraphs of Markdown.
    is_block: bool,
}

impl Open {
    /// The element's place in the page. `end_tag` is empty if there is none.
    fn region(self, end_tag: Range<usize>) -> Region {
        let shape = match self.is_block {
            false => Shape::Inline,
            true if self.is_foreign || self.name == "pre" => Shape::Leaf,
            true => Shape::Tagged,
        };
        let inside = self.start_tag.end..end_tag.start.max(self.start_tag.end);
        Region { name: self.name, shape, range: self.start_tag.start..end_tag.end.max(inside.end), inside }
    }
}

impl Page {
    pub fn new(masked: Masked) -> Self {
        Self {
            masked,
            anchors: Anchors::default(),
            structure: Structure::default(),
            open: Vec::new(),
            tokens: Vec::new(),
            is_markdown: false,
            is_in_noscript: false,
            arguments_done: 0,
            declares_other_encoding: false,
        }
    }

    pub fn translates(&self) -> bool {
        self.open.last().is_none_or(|open| open.translates)
    }

    pub fn add(&mut self, span: Range<usize>, piece: Fragment, is_kept: bool) {
        self.tokens.push(Token { span, piece, is_kept: is_kept || !self.translates() });
    }

    /// Adds the text at `span`, which reads as `words` if there is no mask in it.
    pub fn add_text(&mut self, plan: &mut Plan, span: Range<usize>, words: String) -> Result<()> {
        if self.masked.within(&span).is_empty() && self.masked.text[span.clone()] == plan.text[span.clone()] {
            self.add(span, Fragment::Text(words), false);
            return Ok(());
        }
        for stretch in self.masked.split(span) {
            match stretch {
                Stretch::Mask(mask) => self.add_mask(plan, mask)?,
                Stretch::Text(span) => {
                    // The spaces at its edges are tokens of their own, since they may hide the marks of a quotation.
                    let text = &self.masked.text[span.clone()];
                    let start = span.end - text.trim_ascii_start().len();
                    let end = start + text.trim_ascii().len();
                    for part in
                        [span.start..start, start..end, end..span.end].into_iter().filter(|part| !part.is_empty())
                    {
                        let words = tags::unescaped(&self.masked.text[part.clone()]);
                        self.add(part, Fragment::Text(words), false);
                    }
                }
            }
        }
        Ok(())
    }

    fn add_mask(&mut self, plan: &mut Plan, mask: Mask) -> Result<()> {
        if mask.kind == Kind::Attributes
            && let Some(Token { span, piece: Fragment::Code(code), .. }) = self.tokens.last_mut()
            && span.end == mask.span.start
        {
            span.end = mask.span.end;
            code.written.push(Part::Copied(mask.span));
            code.alias = None;
            return Ok(());
        }
        let Some(mut token) = Token::of_mask(plan.text, &mask) else { return self.end_block(plan) };
        if let Fragment::Code(code) = &mut token.piece
            && self.translates()
        {
            code.written = arguments::written(plan, mask.span, &mask.texts)?;
        }
        self.add(token.span, token.piece, token.is_kept);
        Ok(())
    }

    /// Translates the arguments of the boundaries up to `tag`, and passes over those in it. Boundaries are in no token,
    /// and it is only at a tag that `translate="no"` begins or ends.
    fn add_arguments(&mut self, plan: &mut Plan, tag: &Range<usize>) -> Result<()> {
        let passed = self.arguments_done..tag.start;
        for mask in self.masked.within(&passed).iter().filter(|mask| mask.kind == Kind::Boundary) {
            if self.translates() && mask.span.start >= passed.start {
                let parts = arguments::written(plan, mask.span.clone(), &mask.texts)?;
                prose::add_code(plan, mask.span.clone(), parts);
            }
        }
        self.arguments_done = tag.end;
        Ok(())
    }

    pub fn end(&mut self, plan: &mut Plan) -> Result<()> {
        self.add_arguments(plan, &(plan.text.len()..plan.text.len()))?;
        self.close(0, plan.text.len());
        self.end_block(plan)
    }

    /// Ends a block that links may lead to.
    pub fn end_heading(&mut self, plan: &mut Plan, is_html: bool) -> Result<()> {
        let heading = Heading::of(plan.text, &self.tokens);
        let first = plan.passages.len();
        self.end_block(plan)?;
        if let Some(mut heading) = heading {
            heading.is_html = is_html;
            heading.passages = first..plan.passages.len();
            self.anchors.headings.push(heading);
        }
        Ok(())
    }

    pub fn end_block(&mut self, plan: &mut Plan) -> Result<()> {
        let syntax = if self.is_markdown { Syntax::Markdown } else { Syntax::Html };
        let run = self.tokens.first().zip(self.tokens.last());
        self.structure.runs.extend(run.map(|(first, last)| first.span.start..last.span.end));
        self.structure.sentences.extend(prose::add_block(plan, std::mem::take(&mut self.tokens), syntax)?);
        Ok(())
    }

    /// Closes the inline elements at the end of a paragraph of Markdown, so that a stray `<code>` does not keep all
    /// that follows.
    pub fn close_inline(&mut self) {
        while self.open.pop_if(|open| !open.is_block).is_some() {}
    }

    /// Adds a tag that has a line of Markdown to itself.
    pub fn add_block_tag(&mut self, plan: &mut Plan, span: Range<usize>) -> Result<()> {
        self.end_block(plan)?;
        let depth = self.open.len();
        let is_component = tags::is_component(&plan.text[span.clone()]);
        self.add_markup(plan, span)?;
        if let Some(open) = self.open.get_mut(depth) {
            open.is_block |= is_component;
        }
        self.end_block(plan)
    }

    pub fn add_markup(&mut self, plan: &mut Plan, range: Range<usize>) -> Result<()> {
        let mut all = tags::read(&self.masked.text, range).into_iter();
        while let Some((span, markup)) = all.next() {
            if !matches!(markup, Markup::Text(_)) {
                self.add_arguments(plan, &span)?;
            }
            match markup {
                // The tokeniser takes the HTML in a `<noscript>` for text, as a browser that runs scripts does.
                Markup::Text(text) if text.contains('<') && !self.is_in_noscript && self.is_in("noscript") => {
                    self.is_in_noscript = true;
                    self.add_markup(plan, span)?;
                    self.is_in_noscript = false;
                }
                Markup::Text(text) => self.add_text(plan, span, text)?,
                Markup::Other => self.add(span.clone(), Fragment::Code(Code::new(Role::Alone, "", span)), false),
                Markup::Start(tag) if forms::submits_text(&tag) && !self.is_foreign(self.open.len()) => {
                    self.start_option(plan, span, tag, all.as_slice())?
                }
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
                    match place {
                        Some(at) => self.close_with_tag(at, span.clone()),
                        None if is_block && name != "br" => self.structure.stray_tags.push(span.clone()),
                        None => {}
                    }
                    match is_block {
                        true if is_among("h1 h2 h3 h4 h5 h6", &name) => self.end_heading(plan, true)?,
                        true => self.end_block(plan)?,
                        false => self.add(span.clone(), Fragment::Code(Code::new(Role::Closes, &name, span)), is_kept),
                    }
                }
            }
        }
        Ok(())
    }

    /// Ends the elements from `depth` on, none of which has an end tag, at the place `end`.
    fn close(&mut self, depth: usize, end: usize) {
        let blocks = self.open.drain(depth..).filter(|open| open.is_block);
        self.structure.regions.extend(blocks.map(|open| open.region(end..end)));
    }

    /// Ends the element at `depth` with its end tag, and all those inside it.
    fn close_with_tag(&mut self, depth: usize, end_tag: Range<usize>) {
        self.close(depth + 1, end_tag.start);
        self.structure.regions.extend(self.open.pop().map(|open| open.region(end_tag)));
    }

    fn is_in(&self, name: &str) -> bool {
        self.open.last().is_some_and(|open| open.name == name)
    }

    /// Starts an option that submits its text. It gets that text as its value, or else is not translated.
    fn start_option(
        &mut self,
        plan: &mut Plan,
        span: Range<usize>,
        tag: Tag,
        following: &[(Range<usize>, Markup)],
    ) -> Result<()> {
        // The value goes before the `>`, which no edit of the other attributes may then cover.
        let end = span.end - 1;
        self.start(plan, span.start..end, tag)?;
        match forms::option_value(&self.masked, following) {
            Some(value) if self.translates() && value.contains(char::is_alphabetic) => {
                let value = plan.escaped(Syntax::Attribute('"'), &value, Neighbours::default());
                let text = plan.passages.len();
                plan.insert_if_changed(end, Part::Written(format!(" value=\"{value}\"")), text..text + 1);
            }
            _ => self.open.last_mut().into_iter().for_each(|option| option.translates = false),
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
            self.end_implied(&tag.name, span.start);
        }
        self.anchors.ids.extend(tag.get("id").or(tag.get("name").filter(|_| tag.name == "a")).map(str::to_owned));
        self.anchors.add_link(tag.get("href").unwrap_or(""));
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
        self.declares_other_encoding |= attributes::declares_other_encoding(&tag);
        let written = match has_words {
            true => attributes::written(plan, &self.masked, span.clone(), &tag)?,
            false => vec![Part::Copied(span.clone())],
        };
        let is_empty = is_among(VOID, &tag.name)
            || tag.closes_itself && (is_foreign || tags::is_component(&plan.text[span.clone()]));
        if is_block {
            prose::add_code(plan, span.clone(), written);
            self.structure
                .regions
                .extend((is_empty && tag.name != "br").then(|| Region::leaf(&tag.name, span.clone())));
        } else {
            let code = Code {
                written,
                is_fixed,
                key: [&tag.name, tag.get("href").or(tag.get("src")).unwrap_or("")].concat(),
                ..Code::new(if is_empty { Role::Alone } else { Role::Opens }, &tag.name, span.clone())
            };
            self.add(span.clone(), Fragment::Code(code), !translates);
        }
        if self.open.len() == MAX_DEPTH {
            return Err(plan.error(
                span.start,
                format_args!("over {MAX_DEPTH} elements are open here; close those that should be"),
            ));
        }
        self.open.extend((!is_empty).then_some(Open {
            name: tag.name,
            start_tag: span,
            translates,
            is_foreign,
            is_block,
        }));
        Ok(())
    }

    fn end_implied(&mut self, name: &str, at: usize) {
        let mut end = |ended: &str, limits: &str| {
            let place = self.open.iter().rposition(|open| is_among(ended, &open.name) || is_among(limits, &open.name));
            self.close(place.filter(|&depth| is_among(ended, &self.open[depth].name)).unwrap_or(self.open.len()), at);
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
}
