//! Cuts XML into stretches of running text, by DeepL's options.
//!
//! Tools send fragments with unclosed tags and bare ampersands, which an XML parser would refuse.

use std::sync::LazyLock;

use lichen_core::text::is_verbatim_tag;
use regex::Regex;

use super::marked::{Kind, Marked, Token, partners, split};

static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let tag = r#"</?[\p{L}_][^\s<>/]*(?:\s(?:[^<>"']|"[^<"]*"|'[^<']*')*)?/?>"#;
    Regex::new(&format!(r"(?s)<!--.*?-->|<!\[CDATA\[.*?\]\]>|<[!?][^<>]*>|{tag}|&#?[0-9A-Za-z._-]+;")).expect("valid")
});

/// Each has names of elements.
#[derive(Clone)]
pub struct TagRules {
    /// Their content is not translated.
    pub ignored: Vec<String>,
    /// No sentence runs across them.
    pub splitting: Vec<String>,
    pub non_splitting: Vec<String>,
    /// Whether an element with no text beside it splits too.
    pub detects_outline: bool,
}

pub fn stretches(text: &str, rules: &TagRules) -> Vec<Marked> {
    let is_among = |names: &[String], name: &str| names.iter().any(|known| known == name);
    let tokens = tokens(text, |name| is_among(&rules.ignored, name));
    let partners = partners(&tokens);
    // Whether the children between two places are running text, as opposed to an outline of elements.
    let has_text = |mut at: usize, end: usize| {
        while at < end && !matches!(&tokens[at].kind, Kind::Text(text) if !text.trim().is_empty()) {
            at = partners[at].unwrap_or(at) + 1;
        }
        at < end
    };
    let mut cuts = Vec::new();
    let mut in_text = vec![has_text(0, tokens.len())];
    for (at, token) in tokens.iter().enumerate() {
        match (&token.kind, partners[at]) {
            (Kind::Opens(name), Some(end)) => {
                let is_outline = rules.detects_outline && in_text.last() == Some(&false);
                let splits = is_among(&rules.splitting, name) || is_outline && !is_among(&rules.non_splitting, name);
                cuts.extend([at, end].into_iter().filter(|_| splits));
                in_text.push(!splits || has_text(at + 1, end));
            }
            (_, Some(_)) => _ = in_text.pop(),
            (Kind::Alone, _) => {
                let name = token.written[1..].split([' ', '/', '>']).next().unwrap_or_default();
                cuts.extend(is_among(&rules.splitting, name).then_some(at));
            }
            _ => {}
        }
    }
    cuts.sort_unstable();
    let edges: Vec<usize> = cuts.iter().flat_map(|&at| [at, at + 1]).chain([tokens.len()]).collect();
    let ranges = [0].iter().chain(&edges).zip(&edges).filter(|(start, end)| start < end);
    ranges.map(|(&start, &end)| Marked::new(&tokens[start..end], html_escape::encode_text)).collect()
}

/// An element that is empty, ignored or such as `<code>` is one token.
fn tokens(text: &str, is_ignored: impl Fn(&str) -> bool) -> Vec<Token<'_>> {
    let all: Vec<Token> = split(text, &MARKUP).into_iter().map(token).collect();
    let partners = partners(&all);
    let mut joined = Vec::new();
    let mut at = 0;
    let mut start = 0;
    while at < all.len() {
        let last = match (&all[at].kind, partners[at]) {
            (Kind::Opens(name), Some(last))
                if last == at + 1 || is_ignored(name) || is_verbatim_tag(all[at].written) =>
            {
                last
            }
            _ => at,
        };
        let end = start + all[at..=last].iter().map(|token| token.written.len()).sum::<usize>();
        joined.push(if last == at { all[at].clone() } else { Token { written: &text[start..end], kind: Kind::Alone } });
        at = last + 1;
        start = end;
    }
    joined
}

fn token((written, is_markup): (&str, bool)) -> Token<'_> {
    let data = written.strip_prefix("<![CDATA[").and_then(|rest| rest.strip_suffix("]]>"));
    let text = match data {
        _ if !is_markup => Some(written.into()),
        Some(data) => Some(data.into()),
        // An entity that only the client knows stays as a code.
        None if written.starts_with('&') => {
            Some(html_escape::decode_html_entities(written)).filter(|text| text != written)
        }
        None => None,
    };
    text.map_or_else(|| Token::of_code(written), |text| Token { written, kind: Kind::Text(text) })
}

#[test]
fn the_engine_sees_running_text_with_no_escapes() {
    let names = |name: &str| vec![name.to_owned()];
    let rules =
        TagRules { ignored: names("x"), splitting: names("br"), non_splitting: names("b"), detects_outline: true };
    let seen = |text: &str| {
        let all = stretches(text, &rules).into_iter().map(|one| one.text);
        all.filter(|text| !["<x1/>", " "].contains(&text.as_str())).collect::<Vec<_>>()
    };
    assert_eq!(seen("can&#x27;t open &quot;<x id=\"9\"></x>&quot; &own;"), ["can't open \"<x1/>\" <x2/>"]);
    assert_eq!(seen("<doc><h>Tea</h> <p>Pour <i a='>'>it</i><br/>now</p></doc>"), ["Tea", "Pour <g1>it</g1>", "now"]);
    assert_eq!(seen("<b>Hot</b> <b>tea</b>"), ["<g1>Hot</g1> <g2>tea</g2>"]);
    assert_eq!(seen("Run <x>ls <i>-l</i></x> if a < b & <![CDATA[<c>]]> </u>"), ["Run <x1/> if a < b & <c> <x2/>"]);
}
