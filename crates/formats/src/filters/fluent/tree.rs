//! A Fluent file's messages, with the places of their parts. The parser keeps no positions but those of the slices
//! that it borrows, so the punctuation is found between those.

use std::ops::Range;
use std::path::Path;

use fluent_syntax::ast::{self, CallArguments, Expression, InlineExpression, PatternElement, VariantKey};
use lichen_core::{Error, Result};

use crate::input;

/// The most opening braces and brackets of one message. The parser recurses for each that is nested, without a limit.
pub(super) const MAX_BRACKETS: usize = 250;
/// How deep select expressions may be nested. Each level may multiply the text by the number of plural forms.
const MAX_SELECTS: usize = 4;

/// A message or a term.
pub(super) struct Message<'a> {
    /// The name, which for a term has its `-`.
    pub id: &'a str,
    /// Where the name starts.
    pub start: usize,
    /// The place of the whole message, with its comment.
    pub span: Range<usize>,
    pub comment: Option<String>,
    /// The value, which has an empty name and may have no pattern, and then the attributes.
    pub fields: Vec<Field<'a>>,
    /// The ids of the messages and terms that this one refers to.
    pub references: Vec<&'a str>,
}

/// A message's value or one of its attributes.
pub(super) struct Field<'a> {
    pub name: &'a str,
    pub span: Range<usize>,
    pub pattern: Option<Pattern<'a>>,
}

pub(super) struct Pattern<'a> {
    /// The place of the pattern, from just after its `=` or `]`.
    pub span: Range<usize>,
    pub elements: Vec<Element<'a>>,
}

pub(super) enum Element<'a> {
    Text(&'a str),
    Placeable(Placeable<'a>),
}

/// An expression in braces.
pub(super) struct Placeable<'a> {
    pub span: Range<usize>,
    /// What is printed, or for a select expression its selector.
    pub operand: Operand<'a>,
    /// The variants, if this is a select expression.
    pub variants: Vec<Variant<'a>>,
}

/// An inline expression, as far as it is the same however it is spaced.
#[derive(Default)]
pub(super) struct Operand<'a> {
    /// The expression without its spaces. A term's arguments are left out, as each language passes its own.
    pub key: String,
    /// The variable that the expression is, or that it formats.
    pub variable: Option<&'a str>,
    /// The message or term that the expression refers to.
    pub reference: Option<&'a str>,
    /// What a string literal has between its quotes.
    pub literal: Option<&'a str>,
}

pub(super) struct Variant<'a> {
    pub name: &'a str,
    /// Where the variant starts, with its `*` if it has one.
    pub start: usize,
    pub is_default: bool,
    pub pattern: Pattern<'a>,
}

impl Message<'_> {
    pub fn is_term(&self) -> bool {
        self.id.starts_with('-')
    }

    /// The name by which a program asks for a field: `id` or `id.attribute`.
    pub fn name_of(&self, field: &Field) -> String {
        if field.name.is_empty() { self.id.to_owned() } else { format!("{}.{}", self.id, field.name) }
    }
}

/// A stretch of the file. The parser's own slices panic when a bad escape is followed by a character outside ASCII.
#[derive(Clone, Copy, PartialEq)]
struct Stretch<'a>(&'a str);

impl AsRef<str> for Stretch<'_> {
    fn as_ref(&self) -> &str {
        self.0
    }
}

impl<'a> fluent_syntax::parser::Slice<'a> for Stretch<'a> {
    fn slice(&self, range: Range<usize>) -> Self {
        Self(self.0.get(range).unwrap_or(&self.0[..0]))
    }

    fn trim(&mut self) {
        self.0 = self.0.trim_end_matches([' ', '\r', '\n']);
    }
}

/// The file's messages and terms. What Fluent would skip as junk is an error.
pub(super) fn parse<'a>(path: &Path, text: &'a str) -> Result<Vec<Message<'a>>> {
    let error = |at, problem: &str| Error::at_line(path, input::line_at(text, at), problem);
    if text.contains('\r') && !text.contains('\n') {
        return Err(error(0, input::BARE_CR));
    }
    let mut messages = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let end = message_end(text, start).map_err(|at| {
            error(at, &format!("this message has over {MAX_BRACKETS} brackets, or leaves one open; close or split it"))
        })?;
        let stretch = text[start..end].trim_end_matches([' ', '\r', '\n']);
        let resource = fluent_syntax::parser::parse(Stretch(stretch)).map_err(|(_, errors)| {
            let cause = errors[0].to_string().replace("\n | \r\n", "a line break");
            error(start + errors[0].pos.start.min(stretch.len()), &format!("{cause}; correct the Fluent syntax"))
        })?;
        for entry in &resource.body {
            let mut builder = Builder { text, done: start, references: Vec::new(), depth: 0, deepest: 0 };
            let Some(message) = builder.message(entry) else { continue };
            if builder.deepest > MAX_SELECTS {
                let problem = format!("select expressions are nested over {MAX_SELECTS} deep here; split the message");
                return Err(error(message.start, &problem));
            }
            messages.push(message);
        }
        start = end;
    }
    Ok(messages)
}

/// Where the first message from `start` on ends, so that the parser can be given no more than it can nest. The error
/// is the start of a message that has too many brackets.
fn message_end(text: &str, start: usize) -> std::result::Result<usize, usize> {
    let mut at = start;
    let mut message = None;
    let mut brackets = 0;
    // For each open brace, whether it holds variants, in whose text a quotation mark is no syntax.
    let mut open = Vec::<bool>::new();
    for line in text[start..].split_inclusive('\n') {
        let begins_entry = line.starts_with(|first: char| first.is_ascii_alphabetic() || "-#".contains(first));
        if message.is_some() && begins_entry && open.is_empty() {
            break;
        }
        if message.is_some() || !(line.starts_with('#') || line.trim_ascii().is_empty()) {
            let first = *message.get_or_insert(at);
            brackets += line.matches(['{', '(']).count();
            if brackets > MAX_BRACKETS {
                return Err(first);
            }
            follow_braces(line, &mut open);
        }
        at += line.len();
    }
    Ok(at)
}

fn follow_braces(line: &str, open: &mut Vec<bool>) {
    let mut is_quoted = false;
    let mut bytes = line.bytes();
    while let Some(byte) = bytes.next() {
        match (byte, open.last_mut()) {
            (b'\\', _) if is_quoted => _ = bytes.next(),
            (b'"', Some(false)) => is_quoted = !is_quoted,
            _ if is_quoted => {}
            (b'>', Some(has_variants)) => *has_variants = true,
            (b'{', _) => open.push(false),
            (b'}', _) => _ = open.pop(),
            _ => {}
        }
    }
}

struct Builder<'a> {
    text: &'a str,
    /// Where the last thing ends that has been dealt with.
    done: usize,
    references: Vec<&'a str>,
    /// How many select expressions are open, and the most that have been.
    depth: usize,
    deepest: usize,
}

impl<'a> Builder<'a> {
    /// Moves past a slice of the text, and returns where it starts.
    fn pass(&mut self, slice: Stretch<'a>) -> usize {
        let start = slice.0.as_ptr().addr() - self.text.as_ptr().addr();
        self.done = self.done.max(start + slice.0.len());
        start
    }

    /// Moves past the next `mark`, and returns where it is.
    fn pass_mark(&mut self, mark: char) -> usize {
        let Some(length) = self.text[self.done..].find(mark) else { return self.done };
        self.done += length + 1;
        self.done - 1
    }

    /// Moves past a name, and returns it with the `-` or `.` before it.
    fn pass_with_sign(&mut self, name: Stretch<'a>) -> Range<usize> {
        self.pass(name) - 1..self.done
    }

    fn message(&mut self, entry: &ast::Entry<Stretch<'a>>) -> Option<Message<'a>> {
        let (id, value, attributes, comment) = match entry {
            ast::Entry::Message(one) => {
                (self.pass(one.id.name)..self.done, one.value.as_ref(), &one.attributes, &one.comment)
            }
            ast::Entry::Term(one) => {
                (self.pass_with_sign(one.id.name), Some(&one.value), &one.attributes, &one.comment)
            }
            _ => return None,
        };
        let lines = comment.as_ref().map_or(&[][..], |comment| &comment.content);
        let first_line = lines.first().map(|&line| self.pass(line));
        let first = first_line.and_then(|at| self.text[..at].rfind('#')).unwrap_or(id.start);
        let comment = Vec::from_iter(lines.iter().map(|line| line.0)).join("\n");

        let after_sign = self.pass_mark('=') + 1;
        let pattern = value.map(|value| self.pattern(value));
        let mut fields = vec![Field { name: "", span: after_sign..self.done, pattern }];
        for attribute in attributes {
            let start = self.pass_with_sign(attribute.id.name).start;
            self.pass_mark('=');
            let pattern = Some(self.pattern(&attribute.value));
            fields.push(Field { name: attribute.id.name.0, span: start..self.done, pattern });
        }
        Some(Message {
            id: &self.text[id.clone()],
            start: id.start,
            span: first..self.done,
            comment: (!comment.trim().is_empty()).then_some(comment),
            fields,
            references: std::mem::take(&mut self.references),
        })
    }

    fn pattern(&mut self, pattern: &ast::Pattern<Stretch<'a>>) -> Pattern<'a> {
        let start = self.done;
        let element = |element: &PatternElement<Stretch<'a>>| match element {
            PatternElement::TextElement { value } => {
                self.pass(*value);
                Element::Text(value.0)
            }
            PatternElement::Placeable { expression } => Element::Placeable(self.placeable(expression)),
        };
        let elements = pattern.elements.iter().map(element).collect();
        Pattern { span: start..self.done, elements }
    }

    fn placeable(&mut self, expression: &Expression<Stretch<'a>>) -> Placeable<'a> {
        let start = self.pass_mark('{');
        let (operand, variants) = match expression {
            Expression::Inline(InlineExpression::Placeable { expression }) => {
                let inner = self.placeable(expression);
                (inner.operand, inner.variants)
            }
            Expression::Inline(inline) => (self.operand(inline), Vec::new()),
            Expression::Select { selector, variants } => {
                let selector = self.operand(selector);
                self.depth += 1;
                self.deepest = self.deepest.max(self.depth);
                let variants = variants.iter().map(|variant| self.variant(variant)).collect();
                self.depth -= 1;
                (selector, variants)
            }
        };
        self.pass_mark('}');
        Placeable { span: start..self.done, operand, variants }
    }

    fn variant(&mut self, variant: &ast::Variant<Stretch<'a>>) -> Variant<'a> {
        let (VariantKey::Identifier { name } | VariantKey::NumberLiteral { value: name }) = variant.key;
        let start = self.pass_mark('[') - usize::from(variant.default);
        self.pass_mark(']');
        Variant { name: name.0, start, is_default: variant.default, pattern: self.pattern(&variant.value) }
    }

    fn operand(&mut self, inline: &InlineExpression<Stretch<'a>>) -> Operand<'a> {
        match inline {
            InlineExpression::StringLiteral { value } => {
                self.pass(*value);
                Operand { key: format!("\"{}\"", value.0), literal: Some(value.0), ..Operand::default() }
            }
            InlineExpression::NumberLiteral { value } => {
                self.pass(*value);
                Operand { key: value.0.to_owned(), ..Operand::default() }
            }
            InlineExpression::VariableReference { id } => {
                self.pass(id.name);
                Operand { key: format!("${}", id.name.0), variable: Some(id.name.0), ..Operand::default() }
            }
            InlineExpression::MessageReference { id, attribute } => {
                let id = self.pass(id.name)..self.done;
                self.reference(id, attribute.as_ref())
            }
            InlineExpression::TermReference { id, attribute, arguments } => {
                let id = self.pass_with_sign(id.name);
                let operand = self.reference(id, attribute.as_ref());
                arguments.iter().for_each(|arguments| _ = self.arguments(arguments));
                operand
            }
            InlineExpression::FunctionReference { id, arguments } => {
                self.pass(id.name);
                let arguments = self.arguments(arguments);
                let keys = Vec::from_iter(arguments.iter().map(|argument| &*argument.key)).join(",");
                let variable = arguments.first().and_then(|first| first.variable);
                Operand { key: format!("{}({keys})", id.name.0), variable, ..Operand::default() }
            }
            InlineExpression::Placeable { expression } => self.placeable(expression).operand,
        }
    }

    fn reference(&mut self, id: Range<usize>, attribute: Option<&ast::Identifier<Stretch<'a>>>) -> Operand<'a> {
        attribute.into_iter().for_each(|attribute| _ = self.pass(attribute.name));
        let key = self.text[id.start..self.done].to_owned();
        self.references.push(&self.text[id]);
        Operand { key, reference: self.references.last().copied(), ..Operand::default() }
    }

    fn arguments(&mut self, arguments: &CallArguments<Stretch<'a>>) -> Vec<Operand<'a>> {
        let mut operands = Vec::from_iter(arguments.positional.iter().map(|argument| self.operand(argument)));
        for argument in &arguments.named {
            let key = format!("{}:{}", argument.name.name.0, self.operand(&argument.value).key);
            operands.push(Operand { key, ..Operand::default() });
        }
        operands
    }
}
