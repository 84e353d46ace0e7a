//! CommonMark, with GitHub's tables, footnotes and formulas, and front matter.

use std::ops::Range;

use lichen_core::Result;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use super::html::Page;
use super::plan::Plan;
use super::prose::{self, Token};
use super::syntax::Syntax;
use crate::codes::{Code, Part, Piece, Role};
use crate::input::BARE_CR;
use crate::xml::MAX_DEPTH;

const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_HEADING_ATTRIBUTES)
    .union(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS)
    .union(Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS)
    .union(Options::ENABLE_MATH)
    .union(Options::ENABLE_GFM);

/// An inline element that is open.
struct Open {
    /// Emphasis has `*` and the name of its HTML element.
    pair: &'static str,
    /// The length of its opening mark.
    mark: usize,
    /// The place of that mark among the block's tokens.
    token: usize,
    link: Option<LinkType>,
    has_words: bool,
}

pub(super) fn read(plan: &mut Plan) -> Result<()> {
    let (text, mut page, mut open) = (plan.text, Page::default(), Vec::<Open>::new());
    // The library does not always take that for the end of a line.
    if let Some((at, _)) = text.match_indices('\r').find(|&(at, _)| !text[at + 1..].starts_with('\n')) {
        return Err(plan.error(at, BARE_CR));
    }
    // The end of the last inline token, and how many block quotes hold it.
    let (mut done, mut quotes) = (0, 0);
    let mut events = Parser::new_ext(text, OPTIONS).into_offset_iter();
    while let Some((event, span)) = events.next() {
        let whole = || Piece::Code(Code::new(Role::Alone, "", span.clone()));
        let mut skip_to = |end: TagEnd| events.by_ref().find(|(event, _)| *event == Event::End(end));
        page.is_markdown = true;
        match event {
            Event::Text(words) => {
                // The span of an escaped character leaves out its backslash.
                let start = span.start - usize::from(span.start > done && text[..span.start].ends_with('\\'));
                if words.contains(char::is_alphabetic) {
                    open.iter_mut().for_each(|open| open.has_words = true);
                }
                page.add(start..span.end, Piece::Text(words.into_string()), false);
            }
            Event::SoftBreak => page.add(span.clone(), Piece::Text(" ".into()), false),
            Event::HardBreak if !open.is_empty() => page.add(span.clone(), whole(), false),
            Event::Code(_) | Event::InlineMath(_) | Event::DisplayMath(_) => page.add(span.clone(), whole(), true),
            Event::FootnoteReference(_) => page.add(span.clone(), whole(), false),
            // A tag that runs over lines may have the marks of a block quote in it, and one inside emphasis ends no block.
            Event::InlineHtml(tag)
                if quotes > 0 && tag.contains('\n') || !open.is_empty() && super::html::is_block(&tag) =>
            {
                page.add(span.clone(), whole(), false)
            }
            Event::InlineHtml(_) => page.add_markup(plan, span.clone())?,
            Event::Start(Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. }) => {
                skip_to(TagEnd::Link);
                page.add(span.clone(), whole(), true);
            }
            Event::Start(tag) if let Some((pair, mark, link)) = inline(&tag, &text[span.clone()]) => {
                if open.len() == MAX_DEPTH {
                    return Err(plan.error(
                        span.start,
                        format_args!("emphasis and links are nested over {MAX_DEPTH} deep here; escape the marks"),
                    ));
                }
                open.push(Open { pair, mark, token: page.tokens.len(), link, has_words: false });
                done = span.start + mark;
                page.add(span.start..done, Piece::Code(Code::new(Role::Opens, pair, span.start..done)), false);
                continue;
            }
            Event::End(_) if let Some(element) = open.pop() => close(plan, &mut page, &element, span.clone(), done)?,
            block => {
                page.end_block(plan)?;
                match block {
                    Event::Start(Tag::BlockQuote(_)) => quotes += 1,
                    Event::End(TagEnd::BlockQuote(_)) => quotes -= 1,
                    Event::Start(tag @ (Tag::CodeBlock(_) | Tag::MetadataBlock(_))) => drop(skip_to(tag.to_end())),
                    Event::Start(Tag::HtmlBlock) => {
                        skip_to(TagEnd::HtmlBlock);
                        if quotes == 0 || !text[span.clone()].trim_end().contains('\n') {
                            page.is_markdown = false;
                            page.add_markup(plan, span)?;
                            page.end_block(plan)?;
                        }
                    }
                    Event::End(_) => page.close_inline(),
                    _ => {}
                }
                continue;
            }
        }
        done = span.end;
    }
    page.end_block(plan)
}

/// Its pair, the length of its opening mark, and its kind of link.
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

/// `done` is where its last token ends.
fn close(plan: &mut Plan, page: &mut Page, element: &Open, span: Range<usize>, done: usize) -> Result<()> {
    let start = match element.link {
        Some(_) => done + plan.text[done..span.end].find(']').unwrap_or(0),
        None => span.end - element.mark,
    };
    let is_collapsed = element.link == Some(LinkType::Collapsed) && plan.text[span.end..].starts_with("[]");
    let mark = start..span.end + if is_collapsed { 2 } else { 0 };
    let mut code = Code::new(Role::Closes, element.pair, mark.clone());
    // The text of `[text]` is its label too, and is about to change.
    if matches!(element.link, Some(LinkType::Shortcut | LinkType::Collapsed)) && element.has_words && page.translates()
    {
        code.written = vec![Part::Written("][".into()), Part::Copied(span.start + element.mark..start + 1)];
    }
    page.add(mark, Piece::Code(code), false);
    // An image's description is no part of the sentence.
    if element.pair == "![" && page.translates() {
        let mut tokens = page.tokens.split_off(element.token);
        if element.has_words {
            let inside: Vec<Token> = tokens.drain(1..tokens.len() - 1).collect();
            let (span, part) = prose::passage(plan, &inside, Syntax::Markdown)?;
            tokens.insert(
                1,
                Token { span, piece: Piece::Code(Code { written: vec![part], ..Code::default() }), is_kept: false },
            );
        }
        page.tokens.push(Token::of_all(&tokens));
    }
    Ok(())
}

/// How many stretches of emphasis a reader would see in one paragraph, whether they are written as marks or as tags.
pub(super) fn emphases(text: &str) -> usize {
    let is_emphasis = |event: &Event| match event {
        Event::Start(tag) => matches!(tag, Tag::Emphasis | Tag::Strong | Tag::Strikethrough),
        Event::InlineHtml(tag) => matches!(&**tag, "<em>" | "<strong>" | "<del>"),
        _ => false,
    };
    // The word keeps a tag at the start from beginning a block of HTML.
    Parser::new_ext(&format!("a {text}"), OPTIONS).filter(is_emphasis).count()
}
