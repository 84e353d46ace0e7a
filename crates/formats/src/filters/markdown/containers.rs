//! Finds the lines that site generators add to Markdown: the fences of admonitions and tabs, MDX's imports, includes.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::filters::page::masks::{Kind, Mask, lines};
use crate::filters::page::{arguments, collapsed, pattern};

/// MyST's directives whose argument is a title and whose body is prose.
const TITLED_DIRECTIVES: &str = "admonition attention card caution danger dropdown error exercise grid-item-card hint \
    important list-table margin note rubric seealso sidebar tab-item table tip todo topic warning";
/// MyST's directives whose argument is not text, but whose body is prose.
const UNTITLED_DIRECTIVES: &str = "card-carousel container deprecated div epigraph figure figure-md grid grid-item \
    highlights only pull-quote tab-set toggle versionadded versionchanged";

/// The marks of the quotations, list items and definitions that a line is in.
static MARGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[ \t>]|[-+*:][ \t]|[0-9]{1,9}[.)][ \t])*"));
/// A fence of colons, with the name that follows it.
static COLONS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^:{3,}[ \t]*(?:\{(?<directive>[a-z][a-z0-9:_-]*)\}|(?<name>[^ \t\[{:]*))"));
/// Lines whose body is indented: MkDocs' admonitions, collapsible blocks and tabs.
static INDENTING: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r#"^(?:!!!|\?\?\?\+?) ?[A-Za-z0-9_-]+(?: +[A-Za-z0-9_-]+)*(?: +"(?<title>.*)")?$"#,
        r#"^===[+!]{0,2} +"(?<title>.*)"$"#,
        r"^(?:!!!|\?\?\?\+?) ?[a-z-]+ +(?<title>.+)$",
    ]
    .map(pattern)
});
/// Other lines that are syntax, but for a title.
static OTHERS: LazyLock<[Regex; 6]> = LazyLock::new(|| {
    [
        // GitHub's alerts, to which Hugo and Obsidian add titles.
        r"^\[![A-Za-z-]+\][+-]?(?:[ \t]+(?<title>.+))?$",
        // PyMdown's blocks.
        r"^/{3,}(?: *(?:html *\|.*|[a-z-]+(?: *\| *(?<title>.+))?))?$",
        // Abbreviations.
        r"^\*\[[^\]]+\]:[ \t]*(?<title>.*)$",
        // VuePress' tabs.
        r"^@tab(?::active)? +(?<title>.+)$",
        // Includes, and the directives of remark that have no body.
        r"^(?:-+8<-+(?: .*)?|<<< .*|!include .*|\[!(?:INCLUDE|include|code).*\]|::[a-z][a-z-]*[\[{].*)$",
        // Tables of contents, and MyST's labels.
        r"^(?:\[TOC\]|\([^ ()]+\)=)$",
    ]
    .map(pattern)
});
/// The definition of a link, which Python-Markdown and kramdown also find straight after a paragraph.
static LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^\[([^\]^][^\]]*)\]:[ \t]*[^ ]+(?: +["'(].*["')])?$"#));
static OPTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^:[A-Za-z][A-Za-z0-9_-]*:(?: |$)"));
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^[A-Za-z-]+(?:=|:[^ ])"#));
static MODULE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^(?:import +(?:['"]|\{|\* +as |.* from +['"])|export +(?:[{*]|(?:async|class|const|default|function|let|var) ))"#,
    )
});

/// A line of syntax, or several, with perhaps a title in it.
pub(super) struct Fence {
    /// The stretch from the fence's first mark to the end of its line.
    pub span: Range<usize>,
    /// The place of the title, which is Markdown. It is empty, and at the end, if there is none.
    pub title: Range<usize>,
    /// Whether the body is indented under it.
    pub indents: bool,
}

impl Fence {
    /// The masks on each side of the title. The second takes in the line end, so that it is never empty.
    pub fn masks(&self, text: &str) -> [Mask; 2] {
        let end = text[self.span.end..].find('\n').map_or(text.len(), |at| self.span.end + at + 1);
        [self.span.start..self.title.start, self.title.end..end].map(|span| {
            let is_attributes = text[self.span.clone()].starts_with(':') && !text[self.span.clone()].contains('\n');
            let texts = if is_attributes { arguments::find(text, span.clone()) } else { Vec::new() };
            Mask { span, kind: Kind::Boundary, texts }
        })
    }
}

#[derive(Default)]
pub(super) struct Containers {
    pub fences: Vec<Fence>,
    /// Whether the page has MDX's `import` or `export` lines.
    pub has_modules: bool,
    /// The labels of the links that the page defines, as [`label`] spells them.
    labels: HashSet<String>,
}

impl Containers {
    pub fn defines(&self, link: &str) -> bool {
        self.labels.contains(&label(link))
    }
}

fn label(written: &str) -> String {
    collapsed(written).to_lowercase()
}

/// The containers of the text from `start` on.
pub(super) fn find(text: &str, start: usize) -> Containers {
    let lines: Vec<Line> = lines(text, start..text.len()).map(|(span, line)| Line::new(span.start, line)).collect();
    let mut finder =
        Finder { lines: &lines, found: Containers::default(), directives: Vec::new(), has_unclosed: false };
    let mut number = 0;
    while number < lines.len() {
        number += finder.read(number);
    }
    finder.found
}

struct Line<'a> {
    margin: &'a str,
    /// What follows the margin, without white space at its end.
    content: &'a str,
    span: Range<usize>,
}

impl<'a> Line<'a> {
    fn new(start: usize, line: &'a str) -> Self {
        let (margin, content) = line.split_at(MARGIN.find(line).map_or(0, |margin| margin.end()));
        let content = content.trim_ascii_end();
        let start = start + margin.len();
        Self { margin, content, span: start..start + content.len() }
    }

    /// The run of three or more backticks, tildes or colons that it begins with.
    fn marks(&self) -> Option<&'a str> {
        let mark = self.content.chars().next().filter(|mark| "`~:".contains(*mark))?;
        let rest = self.content.trim_start_matches(mark);
        let marks = &self.content[..self.content.len() - rest.len()];
        (marks.len() >= 3 && !(mark == '`' && rest.contains('`') && !rest.starts_with('{'))).then_some(marks)
    }

    /// Whether it closes the fence that `opening` is.
    fn closes(&self, opening: &Self) -> bool {
        let is_long_enough = opening.marks().is_some_and(|marks| self.content.starts_with(marks));
        is_long_enough && self.marks() == Some(self.content) && !opening.is_outside(self)
    }

    /// Whether it is indented a whole level less than `other`.
    fn is_outside(&self, other: &Self) -> bool {
        let width = |line: &Self| line.margin.len() + 3 * line.margin.matches('\t').count();
        !self.content.is_empty() && width(self) + 4 <= width(other)
    }
}

struct Finder<'a> {
    lines: &'a [Line<'a>],
    found: Containers,
    /// The first lines of the open MyST directives that are fenced as code is, but hold prose.
    directives: Vec<&'a Line<'a>>,
    /// Whether the search for a closing fence has once run to the end. It is not repeated, to keep the time linear.
    has_unclosed: bool,
}

impl<'a> Finder<'a> {
    /// Reads what starts on a line, and returns how many lines that is.
    fn read(&mut self, number: usize) -> usize {
        let line = &self.lines[number];
        if let Some(marks) = line.marks() {
            return self.read_fence(number, marks);
        }
        let follows_blank = number == 0 || self.lines[number - 1].content.is_empty();
        if follows_blank && line.margin.is_empty() && MODULE.is_match(line.content) {
            self.found.has_modules = true;
            return self.keep(number, module_length(&self.lines[number..]));
        }
        if !line.content.starts_with(['!', '?', '=', '[', '/', '*', '@', '-', '<', ':', '(']) {
            return 1;
        }
        if let Some(link) = LINK.captures(line.content) {
            self.found.labels.insert(label(&link[1]));
            let before = &self.lines[number.saturating_sub(1)];
            let follows_kept = self.found.fences.last().is_some_and(|fence| fence.span == before.span);
            let starts_block = follows_blank || LINK.is_match(before.content) && !follows_kept;
            return if starts_block { 1 } else { self.keep(number, 1) };
        }
        if line.content == "--8<--"
            && let Some(length) = self.length_to(number, |other| other.content == line.content)
        {
            return self.keep(number, length);
        }
        let mut patterns = INDENTING.iter().map(|one| (one, true)).chain(OTHERS.iter().map(|one| (one, false)));
        if let Some((found, indents)) = patterns.find_map(|(one, indents)| Some((one.captures(line.content)?, indents)))
        {
            self.add(line, found.name("title").map(|title| title.range()), indents);
        }
        1
    }

    fn read_fence(&mut self, number: usize, marks: &'a str) -> usize {
        let line = &self.lines[number];
        let info = line.content[marks.len()..].trim_ascii_start();
        let directive = info.strip_prefix('{').and_then(|rest| rest.split_once('}')).map(|(name, _)| name);
        let is_among = |names: &str| names.split(' ').any(|name| Some(name) == directive);
        let is_prose = is_among(TITLED_DIRECTIVES) || is_among(UNTITLED_DIRECTIVES);
        let Some(colons) = COLONS.captures(line.content) else {
            if self.directives.pop_if(|open| line.closes(open)).is_some() {
                return self.keep(number, 1);
            }
            if !is_prose {
                // Code that is never closed ends with the list item or the admonition that it is in.
                let length = self.length_to(number, |other| other.closes(line) || other.is_outside(line));
                return length.map_or(1, |length| length - usize::from(!self.lines[number + length - 1].closes(line)));
            }
            self.directives.push(line);
            return self.read_directive(number, is_among(TITLED_DIRECTIVES));
        };
        if let Some(name) = colons.name("directive").map(|name| name.as_str()) {
            let is_code = name.contains("code")
                || name.contains("include")
                || ["csv-table", "eval-rst", "graphviz", "math", "mermaid", "raw", "toctree"].contains(&name);
            return match is_code.then(|| self.length_to(number, |other| other.closes(line))).flatten() {
                Some(length) => self.keep(number, length),
                None => self.read_directive(number, is_among(TITLED_DIRECTIVES)),
            };
        }
        // mkdocstrings names an object, and indents its options.
        if colons.name("name").is_some_and(|name| name.as_str().contains('.')) {
            let options = self.lines[number + 1..].iter().take_while(|next| next.margin.len() > line.margin.len());
            return self.keep(number, 1 + options.count());
        }
        self.add(line, colon_title(line.content, colons.get_match().end()), false);
        1
    }

    /// Reads the first line of a MyST directive, and the options under it.
    fn read_directive(&mut self, number: usize, is_titled: bool) -> usize {
        let line = &self.lines[number];
        let argument = line.content.split_once('}').map_or("", |(_, argument)| argument.trim_ascii_start());
        self.add(line, is_titled.then(|| line.content.len() - argument.len()..line.content.len()), false);
        let rest = &self.lines[number + 1..];
        let options = match rest.first() {
            Some(first) if first.content == "---" => {
                self.length_to(number + 1, |other| other.content == "---").unwrap_or(0)
            }
            _ => rest.iter().take_while(|option| OPTION.is_match(option.content)).count(),
        };
        if options > 0 {
            self.keep(number + 1, options);
        }
        1 + options
    }

    /// How many lines there are from this one to the next that `is_last`, counting both.
    fn length_to(&mut self, number: usize, is_last: impl Fn(&Line) -> bool) -> Option<usize> {
        const NEARBY_LINES: usize = 200;
        let limit = if self.has_unclosed { NEARBY_LINES } else { usize::MAX };
        let found = self.lines[number + 1..].iter().take(limit).position(is_last);
        self.has_unclosed |= found.is_none();
        found.map(|between| between + 2)
    }

    /// Adds a fence of one line. `title` is counted from the start of the line's content.
    fn add(&mut self, line: &Line, title: Option<Range<usize>>, indents: bool) {
        let title = title.unwrap_or(line.content.len()..line.content.len());
        let title = line.span.start + title.start..line.span.start + title.end;
        self.found.fences.push(Fence { span: line.span.clone(), title, indents });
    }

    /// Keeps `length` lines as they are, and returns that number.
    fn keep(&mut self, number: usize, length: usize) -> usize {
        let end = self.lines[number + length - 1].span.end;
        self.found.fences.push(Fence { span: self.lines[number].span.start..end, title: end..end, indents: false });
        length
    }
}

/// The title in `:::note[Title]` or `::: note Title {open}`, whose name ends at `name_end`.
fn colon_title(line: &str, name_end: usize) -> Option<Range<usize>> {
    let rest = &line[name_end..];
    let without_attributes = |text: &str| match text.rfind('{') {
        Some(at) if text.ends_with('}') && !text.ends_with("}}") && !text.ends_with("%}") => at,
        _ => text.len(),
    };
    if rest.starts_with('[') {
        let end = rest[..without_attributes(rest)].rfind(']')?;
        return Some(name_end + 1..name_end + end);
    }
    let title = rest.trim_ascii_start();
    let start = line.len() - title.len();
    let title = title.strip_suffix(":::").map_or(title, |title| title.trim_end_matches([':', ' ']));
    let title = title[..without_attributes(title)].trim_ascii_end();
    (!title.is_empty() && !ATTRIBUTE.is_match(title)).then(|| start..start + title.len())
}

/// How many lines of JavaScript there are: as in MDX, they end at a blank line that is outside all brackets.
fn module_length(lines: &[Line]) -> usize {
    let mut depth = 0;
    let is_inside = |line: &&Line| {
        let has_ended = depth == 0 && line.content.is_empty();
        depth += line.content.matches(['{', '(', '[']).count();
        depth = depth.saturating_sub(line.content.matches(['}', ')', ']']).count());
        !has_ended
    };
    lines.iter().take_while(is_inside).count()
}
