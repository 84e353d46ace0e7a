//! ICU's `{n, plural, one {...} other {...}}` and its kin. Each branch is a passage, which takes in the text
//! around its choice where it can. Where it cannot, the choice is a code in that text.

use std::collections::HashMap;
use std::ops::Range;

use lichen_core::Result;

use super::{Braces, Hoisting, Neighbours, PassageInfo, Plan, choices};
use crate::codes::{self, Code, Fragment, Part, Role, StandIn};

const CHOICES: [&str; 3] = ["plural", "selectordinal", "select"];
const TYPES: [&str; 6] = ["number", "date", "time", "spellout", "ordinal", "duration"];
/// How deep choices may be nested. Each level may multiply the text by the number of plural forms.
const MAX_CHOICES: usize = 4;

#[derive(Clone)]
enum Node {
    Text(Range<usize>),
    Kept(Range<usize>),
    /// A plural's `#`, and the name of its argument unless the plural has an offset.
    Count(Range<usize>, Option<Range<usize>>),
    /// The name of the argument of a `#` that has moved into another choice, where `#` would mean something else.
    MovedCount(Range<usize>),
    Choice {
        span: Range<usize>,
        kind: &'static str,
        branches: Vec<Branch>,
    },
}

#[derive(Clone)]
struct Branch {
    name: Range<usize>,
    body: Range<usize>,
    nodes: Vec<Node>,
}

/// Whether a text has an argument with a type, which only ICU writes so.
pub(crate) fn is_icu(text: &str) -> bool {
    text.match_indices('{').any(|(at, _)| {
        let typed = head(&text[at + 1..]).filter(|_| !text[..at].ends_with('{'));
        typed.is_some_and(|(kind, _)| CHOICES.contains(&kind) || TYPES.contains(&kind))
    })
}

/// The type in `name, type`, and what follows it.
fn head(text: &str) -> Option<(&str, &str)> {
    let rest = text.trim_start().trim_start_matches(|c: char| c.is_alphanumeric() || "_.".contains(c));
    let rest = rest.trim_start().strip_prefix(',')?.trim_start();
    let after = rest.trim_start_matches(char::is_alphabetic);
    after.trim_start().starts_with([',', '}']).then(|| (&rest[..rest.len() - after.len()], after.trim_start()))
}

/// The name in `{name}` or `{name, type, ...}`.
fn argument(text: &str) -> &str {
    text.trim_start_matches('{').split([',', '}']).next().unwrap_or_default().trim()
}

/// Adds a program's string to the plan, and returns what is to be written for it. If the string is in ICU's syntax,
/// each branch becomes a passage.
pub(crate) fn message(plan: &mut Plan, pieces: Vec<Fragment>, mut info: PassageInfo) -> Result<Vec<Part>> {
    let first_code = codes::first_free(&pieces);
    let (text, marks) = codes::marked(&pieces, first_code);
    let is_sure = is_icu(&text);
    if !is_sure && marks.iter().all(Option::is_none) && choices::has_choices(&text) {
        return choices::message(plan, &text, info);
    }
    let quotes = info.braces == Braces::Icu;
    let mut parser = Parser { text: &text, at: 0, quotes, count: None, hoisting: Hoisting::default() };
    let nodes =
        (is_sure || quotes && !text.contains("{{")).then(|| parser.nodes(0, false).filter(|_| parser.at == text.len()));
    let Some(Some(nodes)) = nodes else {
        info.braces = if quotes { Braces::Fields } else { info.braces };
        let part = plan.passage(pieces, info)?;
        if let (true, Some(passage)) = (is_sure, plan.passages.last_mut()) {
            passage.has_words = false;
            plan.kept.add(1, "with ICU syntax that is broken or nested too deep");
        }
        return Ok(vec![part]);
    };
    info.braces = if quotes { info.braces } else { Braces::Fields };
    let codes: HashMap<_, _> =
        marks.into_iter().zip(&pieces).filter_map(|(mark, piece)| mark.zip(piece.code())).collect();
    let number = ["{count}", "{number}"].into_iter().find(|field| !text.contains(field));
    // A file's own codes may have ids, and cannot be written twice.
    let hoists = codes.is_empty() && parser.hoisting.is_small(&text);
    info.message = (codes.is_empty() && is_sure).then(|| text.as_str().into());
    Ok(vec![Message { text: &text, codes, first_code, number, hoists }.passage(plan, &nodes, info)?])
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    /// Whether an apostrophe quotes. In Angular and Flutter it does not.
    quotes: bool,
    /// The name of the innermost open plural's argument, unless that plural has an offset.
    count: Option<Range<usize>>,
    hoisting: Hoisting,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn move_to(&mut self, rest: &str) {
        self.at = self.text.len() - rest.len();
    }

    /// Reads the nodes up to a closing brace or the end.
    fn nodes(&mut self, depth: usize, is_plural: bool) -> Option<Vec<Node>> {
        let mut nodes = Vec::new();
        loop {
            let start = self.at;
            let rest = self.rest();
            let (len, node): (usize, fn(Range<usize>) -> Node) = match rest.as_bytes() {
                [] | [b'}', ..] => return Some(nodes),
                [b'{', ..] => {
                    nodes.push(self.argument(depth, is_plural)?);
                    continue;
                }
                [b'#', ..] if is_plural => {
                    self.at += 1;
                    nodes.push(Node::Count(start..self.at, self.count.clone()));
                    continue;
                }
                [b'\'', b'\'', ..] if self.quotes => {
                    self.at += 1;
                    (1, Node::Text)
                }
                [b'\'', next, ..] if self.quotes && (b"{}".contains(next) || is_plural && *next == b'#') => {
                    (rest[1..].find('\'').map_or(rest.len(), |end| end + 2), Node::Kept)
                }
                [_, more @ ..] => (1 + more.iter().take_while(|byte| !b"{}#'".contains(byte)).count(), Node::Text),
            };
            self.at += len;
            nodes.push(node(start..start + len));
        }
    }

    fn argument(&mut self, depth: usize, is_plural: bool) -> Option<Node> {
        let start = self.at;
        let inside = &self.rest()[1..];
        let choice = head(inside).and_then(|(kind, rest)| Some((*CHOICES.iter().find(|&&known| known == kind)?, rest)));
        let Some((kind, rest)) = choice else {
            let name = inside.split_once('}').map(|found| found.0).filter(|name| !name.contains('{'))?;
            self.at += name.len() + 2;
            // The engine knows a plain `{name}`, and so does a memory.
            let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            return Some(if is_plain { Node::Text(start..self.at) } else { Node::Kept(start..self.at) });
        };
        let mut rest = rest.strip_prefix(',').filter(|_| depth < MAX_CHOICES)?.trim_start();
        let outer = self.count.clone();
        if kind != "select" {
            let name = self.text.len() - inside.trim_start().len();
            self.count = (!rest.starts_with("offset:")).then(|| name..name + argument(inside).len());
        }
        if let Some(offset) = rest.strip_prefix("offset:") {
            rest = offset.trim_start().trim_start_matches(|c: char| c.is_ascii_digit()).trim_start();
        }
        let mut branches = Vec::new();
        while !rest.starts_with('}') {
            self.move_to(rest);
            let (name, body) =
                rest.split_once('{').filter(|found| !found.0.is_empty() && !found.0.contains(['}', '<']))?;
            let name = self.at..self.at + name.trim_end().len();
            self.move_to(body);
            let first = self.at;
            let nodes = self.nodes(depth + 1, is_plural || kind != "select")?;
            branches.push(Branch { name, body: first..self.at, nodes });
            rest = self.rest().strip_prefix('}')?.trim_start();
        }
        self.move_to(&rest[1..]);
        self.count = outer;
        self.hoisting.add(branches.len());
        Some(Node::Choice { span: start..self.at, kind, branches })
    }
}

/// A text with the stand-ins of its file's own codes.
struct Message<'a> {
    text: &'a str,
    codes: HashMap<StandIn, &'a Code>,
    first_code: usize,
    /// A field that the engine takes for a number, and that the text does not have.
    number: Option<&'static str>,
    /// Whether the text around a choice is to move into its branches.
    hoists: bool,
}

impl Message<'_> {
    fn pieces(&self, range: Range<usize>) -> Vec<Fragment> {
        let text = &self.text[range];
        codes::with_codes(
            text,
            codes::stand_ins(text, self.first_code).map(|(range, mark)| (range, self.codes[&mark].clone())),
        )
    }

    fn kept(&self, plan: &Plan, range: Range<usize>, info: &PassageInfo) -> Vec<Part> {
        let parts = |piece| match piece {
            Fragment::Text(text) => {
                vec![Part::Written(plan.escaped(info.syntax, &text, Neighbours { before: "{", after: "}" }))]
            }
            Fragment::Code(code) => code.written,
        };
        self.pieces(range).into_iter().flat_map(parts).collect()
    }

    /// The first choice among some nodes, with the others inside each of its branches. `None` if they have no words to
    /// translate beside the choice, or if one would mean something else there.
    fn hoisted(&self, nodes: &[Node]) -> Option<Node> {
        let at = nodes.iter().position(|node| matches!(node, Node::Choice { .. })).filter(|_| self.hoists)?;
        let has_words = |node: &Node| match node {
            Node::Text(range) => self.text[range.clone()].contains(char::is_alphabetic),
            _ => matches!(node, Node::Choice { .. }),
        };
        let (before, [Node::Choice { span, kind, branches }, after @ ..]) = nodes.split_at(at) else { return None };
        let moved = |node: &Node| match node {
            Node::Count(_, name) => name.clone().map(Node::MovedCount),
            Node::Text(range) | Node::Choice { span: range, kind: "select", .. }
                if self.text[range.clone()].contains('#') =>
            {
                None
            }
            _ => Some(node.clone()),
        };
        let [before, after] = [before, after].map(|side| side.iter().map(moved).collect::<Option<Vec<_>>>());
        let (before, after) = before.zip(after).filter(|(before, after)| before.iter().chain(after).any(has_words))?;
        let whole = |branch: &Branch| Branch { nodes: [&before[..], &branch.nodes, &after].concat(), ..branch.clone() };
        Some(Node::Choice { span: span.clone(), kind, branches: branches.iter().map(whole).collect() })
    }

    fn spelled(&self, nodes: &[Node]) -> String {
        let spelled = |node: &Node| match node {
            Node::Text(span) | Node::Kept(span) | Node::Count(span, _) | Node::Choice { span, .. } => {
                &self.text[span.clone()]
            }
            Node::MovedCount(_) => "",
        };
        nodes.iter().map(spelled).collect()
    }

    fn passage(&self, plan: &mut Plan, nodes: &[Node], info: PassageInfo) -> Result<Part> {
        let hoisted = self.hoisted(nodes);
        let mut pieces = Vec::new();
        for node in hoisted.as_ref().map_or(nodes, std::slice::from_ref) {
            let (span, written) = match node {
                Node::Text(range) => {
                    pieces.extend(self.pieces(range.clone()));
                    continue;
                }
                Node::MovedCount(name) => {
                    let name = &self.text[name.clone()];
                    let written = vec![Part::Written(format!("{{{name}, number}}"))];
                    pieces.push(Fragment::Code(Code { key: name.into(), written, ..Code::default() }));
                    continue;
                }
                Node::Kept(span) | Node::Count(span, _) => (span, self.kept(plan, span.clone(), &info)),
                Node::Choice { span, kind, branches } => (span, self.choice(plan, span, kind, branches, &info)?),
            };
            // It may hold half of a pair, or be a quotation that never ends.
            let text = &self.text[span.clone()];
            let is_fixed = text.starts_with('\'')
                || codes::stand_ins(text, self.first_code).any(|found| found.1.role != Role::Alone);
            let is_number = text == "#" || head(&text[1..]).is_some_and(|(kind, _)| kind == "number");
            let alias = self.number.filter(|_| is_number).map(str::to_owned);
            pieces.push(Fragment::Code(Code {
                key: argument(text).into(),
                written,
                is_fixed,
                alias,
                ..Code::default()
            }));
        }
        plan.passage(pieces, info)
    }

    fn choice(
        &self,
        plan: &mut Plan,
        span: &Range<usize>,
        kind: &str,
        branches: &[Branch],
        info: &PassageInfo,
    ) -> Result<Vec<Part>> {
        let bodies = Vec::from_iter(branches.iter().map(|branch| self.spelled(&branch.nodes)));
        let given =
            Vec::from_iter(branches.iter().zip(&bodies).map(|(one, body)| (&self.text[one.name.clone()], &**body)));
        // XLIFF's codes have ids, and cannot be written twice.
        let has_forms = kind != "select" && self.codes.is_empty();
        let plain = super::plurals::Plurals::default();
        let mut forms = if has_forms { &plan.plurals } else { &plain }.forms(kind == "selectordinal", &given);
        forms.sort_by_key(|form| form.place);
        let mut parts = Vec::new();
        let mut done = span.start;
        for form in forms {
            let branch = &branches[form.place];
            let mut info = info.clone();
            info.plural_form = form.plural_form.or(info.plural_form);
            info.branch = info.branch.child((argument(&self.text[span.clone()]), form.name));
            info.is_counted |= kind != "select";
            parts.extend(self.kept(plan, done..branch.name.start, &info));
            let draft = self.passage(plan, &branches[form.source].nodes, info.clone())?;
            if form.is_new {
                parts.extend([Part::Written(format!("{} {{", form.name)), draft, Part::Written("} ".into())]);
                done = branch.name.start;
            } else {
                parts.extend(self.kept(plan, branch.name.start..branch.body.start, &info).into_iter().chain([draft]));
                done = branch.body.end;
            }
        }
        parts.extend(self.kept(plan, done..span.end, info));
        Ok(parts)
    }
}
