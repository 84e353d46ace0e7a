//! Makes passages of the text and the inline markup of a block of HTML or Markdown.

use std::ops::Range;

use lichen_core::Result;

use super::masks::{Kind, Mask, Masked, Stretch};
use super::{collapsed, tags, templates};
use crate::codes::{Code, Fragment, Part, Role, partners, spliced_parts};
use crate::document::{PassageInfo, Plan, Syntax};

#[derive(Clone)]
pub(crate) struct Token {
    pub span: Range<usize>,
    pub piece: Fragment,
    /// Whether the token is a part of the sentence that must not change, as code is. An icon or a comment is no part of
    /// it.
    pub is_kept: bool,
}

/// What is written in the place of some of the page.
struct Edit {
    range: Range<usize>,
    parts: Vec<Part>,
}

impl Token {
    /// The code that stands for a mask. `None` for a boundary.
    pub fn of_mask(page: &str, mask: &Mask) -> Option<Self> {
        let role = match mask.kind {
            Kind::Boundary => return None,
            Kind::Opens => Role::Opens,
            Kind::Closes => Role::Closes,
            Kind::Value | Kind::Aside | Kind::Attributes => Role::Alone,
        };
        let written = &page[mask.span.clone()];
        // A memory of string files spells a variable out.
        let alias = templates::is_variable(written).then(|| written.to_owned());
        let code =
            Code { alias, key: written.replace(char::is_whitespace, ""), ..Code::new(role, "{", mask.span.clone()) };
        Some(Self { span: mask.span.clone(), piece: Fragment::Code(code), is_kept: mask.kind == Kind::Value })
    }

    fn has_words(&self) -> bool {
        self.piece.text().is_some_and(|text| text.contains(char::is_alphabetic))
    }

    fn is_space(&self) -> bool {
        self.piece.text().is_some_and(|text| text.trim_ascii().is_empty())
    }

    /// One code for all of `tokens`.
    pub fn of_all(tokens: &[Self]) -> Self {
        let mut written = Vec::new();
        let mut done = tokens[0].span.start;
        for token in tokens {
            written.push(Part::Copied(done..token.span.start));
            written
                .extend(token.piece.code().map_or(vec![Part::Copied(token.span.clone())], |code| code.written.clone()));
            done = token.span.end;
        }
        let is_fixed = tokens.iter().any(|token| token.piece.code().is_some_and(|code| code.is_fixed));
        let names = tokens.iter().filter_map(|token| token.piece.text().or(token.piece.code().map(|code| &*code.key)));
        let key = collapsed(&names.collect::<String>());
        let piece = Fragment::Code(Code { written, is_fixed, key, ..Code::default() });
        let is_kept = tokens.iter().any(|token| token.is_kept);
        Self { span: tokens[0].span.start..done, piece, is_kept }
    }
}

/// Plans the edits for a block, and returns the stretches that its passages stand for.
pub(crate) fn add_block(plan: &mut Plan, tokens: Vec<Token>, syntax: Syntax) -> Result<Vec<Range<usize>>> {
    let mut sentences = Vec::new();
    for edit in edits(plan, tokens, syntax)? {
        sentences.extend(matches!(edit.parts[..], [Part::Draft(_)]).then(|| edit.range.clone()));
        add_code(plan, edit.range, edit.parts);
    }
    Ok(sentences)
}

/// What is written for the value of an attribute or the title of a link, which is at `range` and reads as `value`.
/// `None` if it has no words.
pub(crate) fn quoted(
    plan: &mut Plan,
    masked: &Masked,
    range: Range<usize>,
    value: &str,
    syntax: Syntax,
) -> Result<Option<Vec<Part>>> {
    let token = |stretch: Stretch| match stretch {
        Stretch::Mask(mask) => Token::of_mask(plan.text, &mask),
        Stretch::Text(span) => {
            let words = if span == range { value.to_owned() } else { tags::unescaped(&plan.text[span.clone()]) };
            Some(Token { span, piece: Fragment::Text(words), is_kept: false })
        }
    };
    let mut tokens = masked.split(range.clone()).into_iter().map(token).collect::<Vec<_>>().into_iter();
    let mut found = Vec::new();
    while tokens.len() > 0 {
        found.extend(edits(plan, tokens.by_ref().map_while(|token| token).collect(), syntax)?);
    }
    found.sort_by_key(|edit| edit.range.start);
    let parts = spliced_parts(range, found.into_iter().map(|edit| (edit.range, edit.parts)));
    Ok(parts.iter().any(|part| matches!(part, Part::Draft(_))).then_some(parts))
}

/// Cuts a block into passages, each as small as it can be without cutting a sentence: each link of a menu is one,
/// without its tags.
fn edits(plan: &mut Plan, tokens: Vec<Token>, syntax: Syntax) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    let tokens = without_empty_pairs(tokens);
    let partners = partners(tokens.iter().map(|token| &token.piece));
    let mut is_taken = vec![false; tokens.len()];
    let is_loose = |at: usize| {
        tokens[at].is_space() || tokens[at].piece.code().is_some() && partners[at].is_none() && !tokens[at].is_kept
    };
    let mut waiting = vec![(0, tokens.len())];
    while let Some((start, end)) = waiting.pop() {
        let next = |&at: &usize| Some(partners[at].unwrap_or(at) + 1);
        let outermost: Vec<usize> =
            std::iter::successors(Some(start), |at| next(at).filter(|&next| next < end)).take(end - start).collect();
        if !outermost.iter().any(|&at| tokens[at].has_words()) {
            waiting.extend(outermost.iter().filter_map(|&at| Some((at + 1, partners[at]?))));
            continue;
        }
        let mut firm = (start..end).filter(|&at| !is_loose(at));
        let (Some(first), last) = (firm.next(), firm.next_back()) else { continue };
        let last = last.unwrap_or(first);
        let (range, part) = passage(plan, &tokens[first..=last], syntax)?;
        edits.push(Edit { range, parts: vec![part] });
        is_taken[first..=last].fill(true);
    }
    for (token, _) in tokens.into_iter().zip(is_taken).filter(|token| !token.1) {
        if let Fragment::Code(code) = token.piece {
            edits.push(Edit { range: token.span, parts: code.written });
        }
    }
    Ok(edits)
}

/// Plans the edit for a code outside any passage. The code may hold drafts of its own, as an image does.
pub(crate) fn add_code(plan: &mut Plan, span: Range<usize>, written: Vec<Part>) {
    if written.iter().any(|part| matches!(part, Part::Written(_))) {
        plan.replace(span, written);
    } else if written.iter().any(|part| matches!(part, Part::Draft(_))) {
        plan.translate(span, written);
    }
}

/// The passage of some tokens, and the text that it stands for, which has no white space at its edges.
pub(crate) fn passage(plan: &mut Plan, tokens: &[Token], syntax: Syntax) -> Result<(Range<usize>, Part)> {
    let mut pieces = Vec::new();
    let last = tokens.len() - 1;
    let mut range = tokens[0].span.start..tokens[last].span.end;
    for token in tokens {
        match (pieces.last_mut(), &token.piece) {
            (Some(Fragment::Text(text)), Fragment::Text(more)) => *text += more,
            (_, piece) => pieces.push(piece.clone()),
        }
    }
    let count = pieces.len();
    for (at, piece) in pieces.iter_mut().enumerate() {
        let Fragment::Text(text) = piece else { continue };
        let space = |is_kept: bool, edge: Option<char>| {
            if is_kept && edge.is_some_and(|edge| edge.is_ascii_whitespace()) { " " } else { "" }
        };
        let words = collapsed(text);
        let after = space(at + 1 < count && !words.is_empty(), text.chars().next_back());
        *text = [space(at > 0, text.chars().next()), &words, after].concat();
    }
    let written = &plan.text[range.clone()];
    range.start += if tokens[0].piece.text().is_some() { written.len() - written.trim_ascii_start().len() } else { 0 };
    if tokens[last].piece.text().is_some() {
        range.end = range.start + plan.text[range.clone()].trim_ascii_end().len();
    }
    Ok((range.clone(), plan.passage(pieces, PassageInfo { at: range.start, syntax, ..PassageInfo::default() })?))
}

/// Kept tokens that follow each other become one code, and so does a pair with no text in it.
fn without_empty_pairs(tokens: Vec<Token>) -> Vec<Token> {
    let tokens: Vec<Token> = tokens
        .chunk_by(|a, b| a.is_kept && b.is_kept)
        .map(|run| match run {
            [only] if !only.is_kept || only.piece.code().is_some_and(|code| code.alias.is_some()) => only.clone(),
            _ => Token::of_all(run),
        })
        .collect();
    let partners = partners(tokens.iter().map(|token| &token.piece));
    let texts: Vec<usize> =
        (0..tokens.len()).filter(|&at| tokens[at].piece.text().is_some() && !tokens[at].is_space()).collect();
    let mut merged = Vec::new();
    let mut tokens = tokens.into_iter().enumerate();
    while let Some((at, token)) = tokens.next() {
        let next_text = texts.get(texts.partition_point(|&text| text < at));
        merged.push(match partners[at].filter(|&end| end > at && next_text.is_none_or(|&text| text > end)) {
            Some(end) => Token::of_all(
                &[token].into_iter().chain(tokens.by_ref().take(end - at).map(|found| found.1)).collect::<Vec<_>>(),
            ),
            None => token,
        });
    }
    merged
}
