//! Finds the translation in what a model has written around it.

use lichen_core::text::{columns, is_quote};
use lichen_memory::{Memory, with_edges_of};

use crate::protocol::Reply;

/// What is known of the text that a reply is to translate.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    pub source: &'a str,
    /// The engine's own draft, if it has one.
    pub draft: Option<&'a str>,
}

/// A text's length in letters of an alphabet, of which a Chinese, Japanese or Korean character is worth two and a half.
pub fn length(text: &str) -> usize {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let characters = text.chars().count();
    characters + 3 * columns(&text).saturating_sub(characters) / 2
}

/// The translation in a reply, with its source's outer white space and accelerator. `None` if it was cut off.
pub fn translation(reply: &Reply, asked: Asked, memory: &Memory) -> Option<String> {
    let source = asked.source.trim();
    let whole = reply.text.replace("\r\n", "\n");
    let text = without_preamble(unwrapped(whole.trim(), source), source);
    let text = unwrapped(text, source);
    let kept = without_remarks(text, source);
    if reply.is_cut && kept.len() == text.len() {
        return None;
    }
    let text = without_quotes(unwrapped(kept, source), asked);
    let text = if source.contains("\r\n") { text.replace('\n', "\r\n") } else { text.to_owned() };
    let mnemonics = memory.conventions().mnemonics;
    let lost = mnemonics.strip(source).1.filter(|mnemonic| mnemonics.strip_target(&text, mnemonic) == text);
    Some(with_edges_of(asked.source, &lost.map_or(text.clone(), |mnemonic| mnemonics.restore(&text, &mnemonic))))
}

/// A text without a code fence, a pair of tags or bold marks around it that its source lacks.
fn unwrapped<'a>(text: &'a str, source: &str) -> &'a str {
    let fenced = || Some(text.strip_prefix("```")?.split_once('\n')?.1.split_once("```")?.0);
    let tagged = || {
        let (name, rest) = text.strip_prefix('<')?.split_once('>')?;
        rest.strip_suffix(&format!("</{name}>")).filter(|_| !source.contains(&format!("<{name}>")))
    };
    let bold = || text.strip_prefix("**")?.strip_suffix("**").filter(|_| !source.contains("**"));
    fenced().filter(|_| !source.contains("```")).or_else(tagged).or_else(bold).unwrap_or(text).trim()
}

/// A text without an opening such as "Here is the translation:".
fn without_preamble<'a>(text: &'a str, source: &str) -> &'a str {
    let Some((opening, rest)) = text.split_once([':', '：']) else { return text };
    let rest = if opening.starts_with("**") { rest.strip_prefix("**").unwrap_or(rest) } else { rest };
    let colons = |text: &str| text.matches([':', '：']).count();
    // A translation may rightly have a colon that its source lacks, but not one that ends a line or speaks English.
    let is_apart = rest.trim_start_matches(' ').starts_with('\n') || opening.to_lowercase().contains("translation");
    let is_preamble = is_apart && !opening.contains('\n') && colons(text) > colons(source) && !rest.trim().is_empty();
    if is_preamble { rest.trim() } else { text }
}

/// A text without the remarks that follow a translation of one line, or the paragraphs that follow one of several.
fn without_remarks<'a>(text: &'a str, source: &str) -> &'a str {
    let end = match source.contains('\n') {
        true => text.match_indices("\n\n").nth(source.matches("\n\n").count()).map(|found| found.0),
        // A line that is indented, or begins in the middle of a sentence, goes on with the translation.
        false => text.match_indices('\n').map(|found| found.0).find(|&at| {
            !text[at + 1..].starts_with(|first: char| first == ' ' || first == '\t' || first.is_lowercase())
        }),
    };
    text[..end.unwrap_or(text.len())].trim_end()
}

/// A text without quotation marks around it, unless its source or the draft begins or ends with one too.
fn without_quotes<'a>(text: &'a str, Asked { source, draft }: Asked) -> &'a str {
    let is_mark = |one: char| is_quote(one) || "「」".contains(one);
    let Some(inner) = text.strip_prefix(is_mark).and_then(|rest| rest.strip_suffix(is_mark)) else { return text };
    let is_quoted = |text: &str| text.trim().starts_with(is_mark) && text.trim().ends_with(is_mark);
    // In `"%s" is not "%s"`, the first mark is closed before the end.
    let is_closed_early = inner.find(is_mark).is_some_and(|at| !inner[..at].ends_with([' ', '(']) && at > 0)
        && source.contains(is_mark)
        && inner.matches(is_mark).count() < source.matches(is_mark).count();
    if is_quoted(source) || draft.is_some_and(is_quoted) || is_closed_early { text } else { inner.trim() }
}

#[test]
fn what_surrounds_a_translation_is_taken_off_and_what_belongs_to_it_stays() {
    let languages = lichen_core::LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() };
    let memory = Memory::new(&languages, false, Vec::new());
    let found = |source, text: &str, is_cut| {
        translation(&Reply { text: text.into(), is_cut }, Asked { source, draft: None }, &memory)
    };
    for reply in [
        "Datei öffnen",
        "\n\"Datei öffnen\"\n",
        "„Datei öffnen“",
        "Sure! Here it is in German:\n\n**Datei öffnen**\n\nI chose the infinitive.",
        "**Translation:** Datei öffnen",
        "```text\nDatei öffnen\n```",
        "<translation>Datei öffnen</translation>",
    ] {
        assert_eq!(found(" Open file\n", reply, false).unwrap(), " Datei öffnen\n", "{reply}");
    }
    for (source, reply) in [
        ("\"%s\" is not \"%s\"", "»%s« ist nicht »%s«"),
        ("file \"%s\" hides \"%s\"", "»%s« verdeckt »%s«"),
        ("<b>Open</b>", "<b>Öffnen</b>"),
        ("Usage:\n  run FILE\n\nSee the manual.", "Aufruf:\n  run DATEI\n\nSiehe Handbuch."),
        ("-q   print no notices", "-q   keine Hinweise\n     ausgeben"),
        ("Failed to open it", "Fehler: nicht geöffnet"),
        ("_Open file", "Datei ö_ffnen"),
    ] {
        assert_eq!(found(source, reply, false).unwrap(), reply);
    }
    assert_eq!(found("_Open file", "Datei öffnen", false).unwrap(), "_Datei öffnen");
    assert_eq!(found("Open file", "Datei öff", true), None);
    assert_eq!(found("Open file", "Datei öffnen\n\nI chose the", true).unwrap(), "Datei öffnen");
}
