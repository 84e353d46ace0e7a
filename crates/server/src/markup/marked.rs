//! A text in which the engine's stand-ins, `<g1>`, `</g1>` and `<x2/>`, take the place of a client's codes.
//!
//! A memory has the same stand-ins for its own codes, so it matches wherever in the text Weblate counted a code to be.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::LazyLock;

use lichen_core::text::{Format, hides_sequential, sequence};
use regex::Regex;

use super::Drafts;

/// A closing tag looks for its opening one among so many.
const DEEPEST: usize = 200;

/// Weblate's placeholders, and OmegaT's tags. `<h1>` is HTML, which the engine knows.
static CODES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[X[0-9]+X\]|</?(?:[a-gi-z]|br)[0-9]+/?>").expect("a valid pattern"));
/// What Weblate leaves as text of a directive such as `%.*s` or `%zu`, of which it hides only the beginning.
static REST_OF_DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    let starred = r"[-+#0-9]*(?:\*(?:\.\*|\.[0-9]+)?|\.\*)(?:hh?|ll?|z)?[diouxXeEfgGcs]";
    Regex::new(&format!(r"^(?:{starred}|[du]\b)")).expect("a valid pattern")
});
static STAND_INS: LazyLock<Regex> = LazyLock::new(|| Regex::new("</?g[0-9]+>|<x[0-9]+/>").expect("a valid pattern"));

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub written: &'a str,
    pub kind: Kind<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind<'a> {
    /// What it says, with any escapes undone.
    Text(Cow<'a, str>),
    Opens(&'a str),
    Closes(&'a str),
    Alone,
}

pub struct Marked {
    pub text: String,
    /// As it came.
    written: String,
    /// The texts before, between and after its codes.
    between: Vec<String>,
    /// Each stand-in with its code, in order.
    codes: Vec<[String; 2]>,
    /// Whether a code is half of a pair, which must pass no other.
    keeps_order: bool,
    /// The stand-ins that may hide a directive such as `%s`. Weblate does not say what a lone code hides, so any may.
    sequential: HashSet<String>,
    escape: fn(&str) -> Cow<str>,
}

impl<'a> Token<'a> {
    pub fn of_code(written: &'a str) -> Self {
        let name = |inside: &'a str| inside.split(|c: char| c.is_whitespace() || c == '>').next().unwrap_or_default();
        let kind = match written.as_bytes() {
            [b'<', b'/', ..] => Kind::Closes(name(&written[2..])),
            [b'<', b'!' | b'?', ..] | [.., b'/', b'>'] => Kind::Alone,
            [b'<', ..] => Kind::Opens(name(&written[1..])),
            _ => Kind::Alone,
        };
        Self { written, kind }
    }
}

/// The matches of `codes`, and the stretches between them, each with whether it is a match.
pub fn split<'a>(text: &'a str, codes: &Regex) -> Vec<(&'a str, bool)> {
    let mut parts = Vec::new();
    let mut done = 0;
    for found in codes.find_iter(text) {
        parts.extend([(&text[done..found.start()], false), (found.as_str(), true)]);
        done = found.end();
    }
    parts.push((&text[done..], false));
    parts.retain(|part| !part.0.is_empty());
    parts
}

/// For each half of a well nested pair, the other half.
pub fn partners(tokens: &[Token]) -> Vec<Option<usize>> {
    let mut open = Vec::new();
    let mut partners = vec![None; tokens.len()];
    for (at, token) in tokens.iter().enumerate() {
        match token.kind {
            Kind::Opens(name) => open.push((at, name)),
            Kind::Closes(name) => {
                if let Some(inner) = open.iter().rev().take(DEEPEST).position(|found| found.1 == name) {
                    let opening = open[open.len() - 1 - inner].0;
                    open.truncate(open.len() - 1 - inner);
                    partners[opening] = Some(at);
                    partners[at] = Some(opening);
                }
            }
            _ => {}
        }
    }
    partners
}

impl Marked {
    pub fn plain(text: &str) -> Self {
        let token = |(written, is_code)| {
            if is_code { Token::of_code(written) } else { Token { written, kind: Kind::Text(written.into()) } }
        };
        Self::new(&Vec::from_iter(split(text, &CODES).into_iter().map(token)), |text| text.into())
    }

    pub fn new(tokens: &[Token], escape: fn(&str) -> Cow<str>) -> Self {
        let written = tokens.iter().map(|token| token.written).collect();
        let between = vec![String::new()];
        let mut marked = Self {
            text: String::new(),
            written,
            between,
            codes: Vec::new(),
            keeps_order: false,
            sequential: HashSet::new(),
            escape,
        };
        let mut numbers = vec![0; tokens.len()];
        let mut last = 0;
        for ((at, token), partner) in tokens.iter().enumerate().zip(partners(tokens)) {
            if let Kind::Text(text) = &token.kind {
                let follows_code = at > 0 && tokens[at - 1].kind == Kind::Alone;
                let rest = REST_OF_DIRECTIVE.find(text).filter(|_| follows_code).map_or("", |rest| rest.as_str());
                marked.codes.last_mut().into_iter().for_each(|code| code[1] += rest);
                marked.text += &text[rest.len()..];
                marked.between[marked.codes.len()] += &text[rest.len()..];
                continue;
            }
            last += usize::from(partner.is_none_or(|partner| partner > at));
            numbers[at] = last;
            let stand_in = match partner {
                Some(partner) if partner < at => format!("</g{}>", numbers[partner]),
                Some(_) => format!("<g{last}>"),
                None => format!("<x{last}/>"),
            };
            marked.keeps_order |= partner.is_none() && token.kind != Kind::Alone;
            marked.sequential.extend((partner.is_none() || hides_sequential(token.written)).then(|| stand_in.clone()));
            marked.text += &stand_in;
            marked.codes.push([stand_in, token.written.to_owned()]);
            marked.between.push(String::new());
        }
        marked
    }

    /// A translation of a plain text, with the same stand-ins for the same codes.
    pub fn mark_translation(&self, translation: &str) -> String {
        let mut left = HashMap::<&str, VecDeque<&str>>::new();
        self.codes.iter().for_each(|[stand_in, code]| left.entry(code).or_default().push_back(stand_in));
        let mark = |(part, _)| left.get_mut(part).and_then(VecDeque::pop_front).unwrap_or(part);
        split(translation, &CODES).into_iter().map(mark).collect()
    }

    /// `None` if it needs drafts that have yet to be made.
    pub fn write(&self, drafts: &mut Drafts) -> Option<String> {
        if self.between.iter().all(|text| text.trim().is_empty()) {
            return Some(self.written.clone());
        }
        if let Some(whole) = self.restore(&drafts.of(&self.text)?) {
            return Some(whole);
        }
        // A stretch at a time reads worse, but cannot lose a code.
        let stretch = |text: &String| {
            drafts.of(text).map(|draft| if self.has_same_sequence(text, &draft) { draft } else { text.clone() })
        };
        let stretches: Vec<Option<String>> = self.between.iter().map(stretch).collect();
        let codes = self.codes.iter().map(|code| code[1].as_str()).chain([""]);
        stretches.into_iter().zip(codes).map(|(text, code)| Some((self.escape)(&text?).into_owned() + code)).collect()
    }

    /// Whether the directives that take their arguments in turn, hidden or not, are in the same order in both texts.
    fn has_same_sequence(&self, source: &str, draft: &str) -> bool {
        let of = |text| sequence(text, Format::default(), |spelling| self.sequential.contains(spelling));
        self.sequential.is_empty() || of(source) == of(draft)
    }

    /// The draft with the client's codes, if it has each once, its pairs nest, and no directive has passed another.
    fn restore(&self, draft: &str) -> Option<String> {
        let places: HashMap<&str, usize> = self.codes.iter().map(|code| code[0].as_str()).zip(0..).collect();
        let mut whole = String::new();
        let mut open = Vec::new();
        let mut seen = Vec::new();
        for (part, _) in split(draft, &STAND_INS) {
            let Some(&at) = places.get(part) else {
                whole += &(self.escape)(part);
                continue;
            };
            match Token::of_code(part).kind {
                Kind::Opens(name) => open.push(name),
                Kind::Closes(name) => _ = open.pop().filter(|&inner| inner == name)?,
                _ => {}
            }
            whole += &self.codes[at][1];
            seen.push(at);
        }
        if !self.keeps_order {
            seen.sort_unstable();
        }
        (seen.into_iter().eq(0..self.codes.len()) && self.has_same_sequence(&self.text, draft)).then_some(whole)
    }
}

#[test]
fn a_draft_that_breaks_its_codes_is_made_again_in_stretches() {
    let marked = Marked::plain("Pour [X5X] <f0>hot</f0> cups");
    assert_eq!(marked.text, "Pour <x1/> <g2>hot</g2> cups");
    let written = |draft: &str| {
        let known = [(&*marked.text, draft), ("Pour ", "A "), (" ", " "), ("hot", "B"), (" cups", " C")];
        let known = known.map(|(source, target)| (source.to_owned(), vec![target.to_owned()])).into();
        marked.write(&mut Drafts { known, ..Drafts::default() }).unwrap()
    };
    assert_eq!(written("<g2>b</g2> <x1/> <x7/>"), "<f0>b</f0> [X5X] <x7/>");
    for broken in ["<g2>b</g2>", "<x1/><x1/><g2>b</g2>", "<x1/></g2>b<g2>"] {
        assert_eq!(written(broken), "A [X5X] <f0>B</f0> C");
    }
}

#[test]
fn a_directive_that_is_half_hidden_stays_whole() {
    let marked = Marked::plain("[X0X]*s of \"[X9X].*s\", [X20X]u in [X30X]days");
    assert_eq!(marked.text, "<x1/> of \"<x2/>\", <x3/> in <x4/>days");
    assert_eq!(marked.restore("<x1/> »<x2/>« <x3/> <x4/>").unwrap(), "[X0X]*s »[X9X].*s« [X20X]u [X30X]");
}

#[test]
fn a_draft_is_refused_if_a_hidden_placeholder_passes_another() {
    let allows = |text: &str, draft: &str| Marked::plain(text).restore(draft).is_some();
    assert!(allows("[X0X] has [X7X]", "<x1/> hat <x2/>") && !allows("[X0X] has [X7X]", "<x2/> in <x1/>"));
    assert!(allows("[X0X] has %d", "<x1/> hat %d") && !allows("[X0X] has %d", "%d in <x1/>"));
    assert!(allows("[X0X] has %(n)d", "%(n)d in <x1/>"));
}
