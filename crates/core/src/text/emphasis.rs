//! Pairs of tags around a part of a sentence: HTML's, marks such as `**`, and colour codes. They are taken out before
//! translation, and put back after.

use std::ops::Range;

use super::tags::{partners, tags};

/// A pair of tags that was taken out of a sentence.
#[derive(Clone, Debug, PartialEq)]
pub struct Emphasis {
    /// The opening and the closing tag, as they were spelled.
    pub tags: [String; 2],
    /// The bytes that the pair encloses, in the text without such tags.
    pub range: Range<usize>,
}

/// The single-spaced text without its pairs of tags, and those pairs in the order that they open. A pair stays if it
/// encloses nothing, or holds a directive that must keep its place among others.
pub fn without_emphasis(text: &str) -> (String, Vec<Emphasis>) {
    let tags = tags(text);
    let sequential = sequential_arguments(text);
    let mut found = Vec::new();
    let mut cuts = Vec::new();
    for (opening, partner) in tags.iter().zip(partners(text, &tags)) {
        let Some(closing) = partner.map(|partner| &tags[partner]) else { continue };
        let is_empty = text[opening.range.end..closing.range.start].trim_start().is_empty();
        let own = [opening, closing].map(|tag| sequential_arguments(&text[tag.range.clone()]));
        if [0, sequential].contains(&own.iter().sum()) && !is_empty {
            cuts.extend([(opening.range.clone(), found.len(), false), (closing.range.clone(), found.len(), true)]);
            found.push(Emphasis { tags: [opening, closing].map(|tag| text[tag.range.clone()].into()), range: 0..0 });
        }
    }
    cuts.sort_by_key(|cut| cut.0.start);
    let mut plain = String::new();
    let mut done = 0;
    let copy = |plain: &mut String, part: &str| {
        plain.push_str(if plain.is_empty() || plain.ends_with(' ') { part.trim_start_matches(' ') } else { part });
    };
    for (tag, index, closes) in cuts {
        copy(&mut plain, &text[done..tag.start]);
        let range = &mut found[index].range;
        *range = if closes { range.start } else { plain.len() }..plain.len();
        done = tag.end;
    }
    copy(&mut plain, &text[done..]);
    (plain, found)
}

/// An upper bound on the directives, in any format, that take the next argument rather than one that they name.
fn sequential_arguments(text: &str) -> usize {
    let is_named = |rest: &str| {
        rest.starts_with(['(', '{']) || rest.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with('$')
    };
    let percents = text.split('%').skip(1).filter(|rest| !is_named(rest)).count();
    percents + ["{}", "{:", "{!", "~"].iter().map(|start| text.matches(start).count()).sum::<usize>()
}

#[test]
fn pairs_come_out_with_what_they_enclose() {
    let (plain, found) = without_emphasis("Pour <i>the <b>hot </b> tea</i>, <a href=\"%s\">now</a> %d <u></u>");
    assert_eq!(plain, "Pour the hot tea, <a href=\"%s\">now</a> %d <u></u>");
    assert_eq!(without_emphasis("<a href=\"%2$s\">Pour</a> %1$d").0, "Pour %1$d");
    let found: Vec<_> = found.iter().map(|one| (one.tags.concat(), &plain[one.range.clone()])).collect();
    assert_eq!(found, [("<i></i>".to_owned(), "the hot tea"), ("<b></b>".to_owned(), "hot ")]);
}
