//! CommonMark, with GitHub's tables, footnotes and formulas, and what site generators add.

mod blocks;
mod containers;
mod inline;
mod view;

use std::ops::Range;

use lichen_core::Result;
use pulldown_cmark::{BrokenLink, Event, LinkType, Parser, Tag, TagEnd};

use self::containers::Containers;
use self::view::{Dialect, View};
use super::page::generator::Generator;
use super::page::masks::{FILLER, Masked, overlapping, overwrite};
use super::page::prose::{self, Token};
use super::page::structure::Structure;
use super::page::tags::is_block;
use super::page::walker::Page;
use super::page::{collapsed, front_matter, units};
use crate::codes::{Code, Fragment, Part, Role, spliced_parts};
use crate::document::{Changes, FilePair, Filter, FormatKind, MARKDOWN_OPTIONS, Plan, Properties, Syntax, Units};
use crate::input::{self, BARE_CR};
use crate::xml::MAX_DEPTH;

/// An inline element that is open.
struct Open {
    /// The name that its two marks share. For emphasis, it is `*` and the name of the HTML element.
    pair: &'static str,
    /// The length of its opening mark.
    mark: usize,
    /// The place of that mark among the block's tokens.
    token: usize,
    link: Option<LinkType>,
    /// A link's title.
    title: String,
    has_words: bool,
}

/// The filter for Markdown pages.
pub(super) struct Markdown;

impl Filter for Markdown {
    fn properties(&self) -> Properties {
        Properties {
            name: "markdown",
            endings: &["md", "markdown", "mdx", "mdown", "mkd"],
            description: "a Markdown page",
            kind: FormatKind::Page,
            xml_root: None,
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        read(plan).map(drop)
    }

    fn units(&self, files: FilePair) -> Result<Units> {
        units::units(files, structure)
    }

    fn written(&self, files: FilePair, changes: &Changes) -> Result<Vec<u8>> {
        units::written(files, changes, structure)
    }
}

/// What is left of a page once its passages have been planned.
struct Reading {
    view: View,
    masked: Masked,
    containers: Containers,
    /// The page's front matter and its elements of HTML.
    structure: Structure,
}

fn read(plan: &mut Plan) -> Result<Reading> {
    let text = plan.text;
    // The library does not always take that for the end of a line.
    if let Some((at, _)) = text.match_indices('\r').find(|&(at, _)| !text[at + 1..].starts_with('\n')) {
        return Err(plan.error(at, BARE_CR));
    }
    let front_matter = front_matter::read(plan)?;
    let body = front_matter.end;
    let containers = containers::find(text, body);
    let generator = Generator::of(plan.document);
    let dialect = Dialect {
        is_mdx: containers.has_modules || input::extension(plan.path) == "mdx",
        resumes_after_html: generator == Generator::MkDocs
            || text.contains(" markdown>")
            || text.contains(" markdown="),
    };
    let (view, masked) = view::of(text, body, &containers, dialect);
    let mut reader = Reader { view: &view, page: Page::new(masked), open: Vec::new(), done: 0, quotes: 0 };
    reader.read(plan, &containers)?;
    let Page { anchors, masked, structure, .. } = reader.page;
    anchors.keep(plan, generator);
    Ok(Reading { view, masked, containers, structure: Structure { front_matter, ..structure } })
}

/// Plans the page's passages, and finds its elements.
fn structure(plan: &mut Plan) -> Result<Structure> {
    let Reading { view, masked, containers, mut structure } = read(plan)?;
    blocks::add(&mut structure, plan.text, &view, &containers.fences);
    let fences = Vec::from_iter(containers.fences.iter().map(|fence| fence.span.clone()));
    structure.add_statements(plan.text, &masked, &fences);
    Ok(structure)
}

struct Reader<'a> {
    view: &'a View,
    page: Page,
    open: Vec<Open>,
    /// The end of the last inline token.
    done: usize,
    /// How many block quotes are open.
    quotes: usize,
}

impl<'a> Reader<'a> {
    fn read(&mut self, plan: &mut Plan, containers: &Containers) -> Result<()> {
        let view = &self.view.text;
        // `[text][label]` may be defined in an included file, and `[text]{.class}` is Pandoc's span.
        let is_link = |link: &BrokenLink| {
            link.link_type != LinkType::Shortcut
                || view[link.span.end..].starts_with(FILLER)
                || containers.defines(&link.reference)
        };
        let resolve = |link: BrokenLink| is_link(&link).then(|| ("".into(), "".into()));
        let mut events =
            Parser::new_with_broken_link_callback(view, MARKDOWN_OPTIONS, Some(resolve)).into_offset_iter();
        for (_, definition) in events.reference_definitions().iter() {
            // `[//]: # "…"` is a comment.
            if let Some(title) = definition.title.as_ref().filter(|_| !["#", ""].contains(&&*definition.dest)) {
                let span = definition.span.start..view[..definition.span.end].trim_ascii_end().len();
                let parts = self.with_title(plan, span.clone(), title)?;
                prose::add_code(plan, span, parts);
            }
        }
        let mut block_tags = self.view.block_tags.iter().cloned().peekable();
        while let Some((event, span)) = events.next() {
            self.page.is_markdown = true;
            while let Some(tag) = block_tags.next_if(|tag| tag.end <= span.start && self.open.is_empty()) {
                self.page.add_block_tag(plan, tag)?;
            }
            match event {
                Event::Start(Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. }) => {
                    events.find(|(event, _)| *event == Event::End(TagEnd::Link));
                    self.add_whole(span, true);
                }
                Event::Start(Tag::CodeBlock(_)) => {
                    self.page.end_block(plan)?;
                    events.find(|(event, _)| *event == Event::End(TagEnd::CodeBlock));
                }
                Event::Start(Tag::HtmlBlock) => {
                    let lines = events.by_ref().take_while(|(event, _)| *event != Event::End(TagEnd::HtmlBlock));
                    self.add_html_block(plan, span, lines.map(|(_, line)| line))?;
                }
                event => self.add(plan, event, span)?,
            }
        }
        block_tags.try_for_each(|tag| self.page.add_block_tag(plan, tag))?;
        self.page.end(plan)
    }

    fn add(&mut self, plan: &mut Plan, event: Event, span: Range<usize>) -> Result<()> {
        let written = &plan.text[span.clone()];
        let has_masks = |page: &Page| !page.masked.within(&span).is_empty();
        match event {
            Event::Text(words) => self.add_text(plan, span, words.into_string())?,
            Event::SoftBreak | Event::HardBreak if has_masks(&self.page) => self.page.end_block(plan)?,
            Event::SoftBreak => self.add_space(span),
            // The view has spaces here that the page lacks.
            Event::HardBreak if written.starts_with(['\r', '\n']) => self.add_space(span),
            Event::HardBreak if !self.open.is_empty() => self.add_whole(span, false),
            Event::Code(_) | Event::InlineMath(_) | Event::DisplayMath(_) => self.add_whole(span, true),
            Event::FootnoteReference(_) => self.add_whole(span, false),
            Event::InlineHtml(_) => self.add_tag(plan, span)?,
            Event::Start(tag) if let Some((pair, mark, link)) = inline(&tag, written) => {
                if self.open.len() == MAX_DEPTH {
                    return Err(plan.error(
                        span.start,
                        format_args!("emphasis and links are nested over {MAX_DEPTH} deep here; escape the marks"),
                    ));
                }
                let mut element =
                    Open { pair, mark, token: self.page.tokens.len(), link, title: String::new(), has_words: false };
                self.done = span.start + mark;
                let mut code = Code::new(Role::Opens, pair, span.start..self.done);
                if let Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. } = tag {
                    code.key += &dest_url;
                    self.page.anchors.add_link(&dest_url);
                    element.title = title.into_string();
                }
                self.open.push(element);
                self.page.add(span.start..self.done, Fragment::Code(code), false);
            }
            Event::End(_) if let Some(element) = self.open.pop() => self.close(plan, &element, span)?,
            block => {
                // A fence is a heading only in the view.
                let is_fence = |page: &Page| {
                    !page.masked.within(&(span.start..span.start + 1)).is_empty() && !written.starts_with('{')
                };
                match block {
                    Event::End(TagEnd::Heading(_)) if !is_fence(&self.page) => self.page.end_heading(plan, false)?,
                    _ => self.page.end_block(plan)?,
                }
                match block {
                    Event::Start(Tag::BlockQuote(_)) => self.quotes += 1,
                    Event::End(TagEnd::BlockQuote(_)) => self.quotes -= 1,
                    Event::End(_) => self.page.close_inline(),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn add_space(&mut self, span: Range<usize>) {
        self.done = span.end;
        self.page.add(span, Fragment::Text(" ".into()), false);
    }

    fn add_whole(&mut self, span: Range<usize>, is_kept: bool) {
        self.done = span.end;
        let key = collapsed(&self.view.text[span.clone()]);
        self.page.add(span.clone(), Fragment::Code(Code::new(Role::Alone, &key, span)), is_kept);
    }

    fn add_text(&mut self, plan: &mut Plan, span: Range<usize>, words: String) -> Result<()> {
        let view: &'a View = self.view;
        if words.contains(char::is_alphabetic) {
            self.open.iter_mut().for_each(|open| open.has_words = true);
        }
        // The span of an escaped character leaves out its backslash.
        let mut start = span.start - usize::from(span.start > self.done && view.text[..span.start].ends_with('\\'));
        let hidden = overlapping(&view.tags, &span, |tag| tag);
        let mut words = words;
        for tag in hidden {
            if start < tag.start {
                self.page.add_text(plan, start..tag.start, view.text[start.max(span.start)..tag.start].to_owned())?;
            }
            if start <= tag.start {
                self.add_tag(plan, tag.clone())?;
            }
            start = tag.end;
        }
        if start < span.end {
            if !hidden.is_empty() {
                words = view.text[start..span.end].to_owned();
            }
            self.page.add_text(plan, start..span.end, words)?;
        }
        self.done = span.end.max(start);
        Ok(())
    }

    fn add_tag(&mut self, plan: &mut Plan, span: Range<usize>) -> Result<()> {
        let written = &plan.text[span.clone()];
        // A tag that runs over lines may have the marks of a block quote in it, and one inside emphasis ends no block.
        if self.quotes > 0 && written.contains('\n') || !self.open.is_empty() && is_block(written) {
            self.add_whole(span, false);
            return Ok(());
        }
        self.done = span.end;
        self.page.add_markup(plan, span)
    }

    fn add_html_block(
        &mut self,
        plan: &mut Plan,
        span: Range<usize>,
        lines: impl Iterator<Item = Range<usize>>,
    ) -> Result<()> {
        self.page.end_block(plan)?;
        // What is between its lines is the marks of the quotations that it is in.
        let mut done = span.start;
        for line in lines {
            if done < line.start && plan.text[done..line.start].contains('>') {
                overwrite(&mut self.page.masked.text, done..line.start, ' ');
            }
            done = done.max(line.end);
        }
        self.page.is_markdown = false;
        self.page.add_markup(plan, span.start..done)?;
        self.page.end_block(plan)
    }

    fn close(&mut self, plan: &mut Plan, element: &Open, span: Range<usize>) -> Result<()> {
        let view = &self.view.text;
        let start = match element.link {
            Some(_) => self.done + view[self.done..span.end].find(']').unwrap_or(0),
            None => span.end - element.mark,
        };
        let is_collapsed = matches!(element.link, Some(LinkType::Collapsed | LinkType::CollapsedUnknown));
        let mark = start..span.end + if is_collapsed && view[span.end..].starts_with("[]") { 2 } else { 0 };
        let mut code = Code::new(Role::Closes, element.pair, mark.clone());
        // The text of `[text]` is its label too, and is about to change.
        let is_shortcut = element.link == Some(LinkType::Shortcut)
            || element.link == Some(LinkType::ShortcutUnknown) && !view[span.end..].starts_with(FILLER);
        if (is_collapsed || is_shortcut) && element.has_words && self.page.translates() {
            code.written = vec![Part::Written("][".into()), Part::Copied(span.start + element.mark..start + 1)];
        } else if element.link == Some(LinkType::Inline) && self.page.translates() {
            code.written = self.with_title(plan, mark.clone(), &element.title)?;
        }
        self.done = mark.end;
        let page = &mut self.page;
        page.add(mark, Fragment::Code(code), false);
        // An image's description is no part of the sentence. A template's statement in it may have ended the block.
        let is_whole = page.tokens.get(element.token).is_some_and(|first| first.span.start == span.start);
        if element.pair == "![" && page.translates() && is_whole {
            let mut tokens = page.tokens.split_off(element.token);
            if element.has_words && tokens.len() > 2 {
                let inside: Vec<Token> = tokens.drain(1..tokens.len() - 1).collect();
                let (span, part) = prose::passage(plan, &inside, Syntax::Markdown)?;
                let piece = Fragment::Code(Code { written: vec![part], ..Code::default() });
                tokens.insert(1, Token { span, piece, is_kept: false });
            }
            page.tokens.push(Token::of_all(&tokens));
        }
        Ok(())
    }

    /// What is written for the end of a link or for a link's definition, with a draft of the title in it.
    fn with_title(&self, plan: &mut Plan, span: Range<usize>, title: &str) -> Result<Vec<Part>> {
        let written = &self.view.text[span.clone()];
        let quoted = written.strip_suffix(')').unwrap_or(written).trim_ascii_end();
        // Docsify's titles that start with a colon are options.
        if !title.is_empty()
            && !title.starts_with(':')
            && let Some(quote) = quoted.chars().next_back().filter(|last| ['"', '\''].contains(last))
            && let Some(space) = quoted[..quoted.len() - 1].rfind(&format!(" {quote}"))
        {
            let range = span.start + space + 2..span.start + quoted.len() - 1;
            if let Some(parts) = prose::quoted(plan, &self.page.masked, range.clone(), title, Syntax::LinkTitle(quote))?
            {
                return Ok(spliced_parts(span, [(range, parts)]));
            }
        }
        Ok(vec![Part::Copied(span)])
    }
}

/// For an inline element, the name that its marks share, the length of its opening mark, and its kind of link.
fn inline(tag: &Tag, written: &str) -> Option<(&'static str, usize, Option<LinkType>)> {
    Some(match tag {
        Tag::Emphasis => ("*em", 1, None),
        Tag::Strong => ("*strong", 2, None),
        Tag::Strikethrough => ("*del", 1 + usize::from(written.starts_with("~~")), None),
        Tag::Link { link_type, .. } => ("[", 1, Some(*link_type)),
        Tag::Image { link_type, .. } => ("![", 2, Some(*link_type)),
        _ => return None,
    })
}
