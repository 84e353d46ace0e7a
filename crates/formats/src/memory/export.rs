//! Writes pairs as TMX 1.4.

use std::iter::once;

use lichen_core::LanguagePair;

use super::Pair;
use super::tmx::{CHARACTER, CONTEXT, CORRECTION, PLURAL_FORM};
use crate::codes::{Role, StandIn, stand_ins};
use crate::xml::{escaped, is_allowed};

/// The text of a TMX file that holds `pairs`, a unit at a time.
pub fn write_tmx(pairs: impl Iterator<Item = Pair>, languages: &LanguagePair) -> impl Iterator<Item = String> {
    let version = env!("CARGO_PKG_VERSION");
    let from = languages.from.tag();
    let to = languages.to.tag();
    let head = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<tmx version=\"1.4\">\n<header creationtool=\"Lichen\" \
         creationtoolversion=\"{version}\" segtype=\"block\" o-tmf=\"Lichen\" adminlang=\"en\" srclang=\"{from}\" \
         datatype=\"unknown\"/>\n<body>\n"
    );
    let unit = move |pair: Pair| {
        let mut text = String::from("<tu>\n");
        let properties = [
            (CONTEXT, pair.context),
            (PLURAL_FORM, pair.plural_form.map(|form| form.to_string())),
            (CORRECTION, pair.is_correction.then(|| "yes".to_owned())),
        ];
        for (name, value) in properties {
            text.extend(value.map(|value| format!("  <prop type=\"{name}\">{}</prop>\n", escaped(&value))));
        }
        for (language, side) in [(&from, &pair.source), (&to, &pair.target)] {
            text += &format!("  <tuv xml:lang=\"{language}\"><seg>{}</seg></tuv>\n", segment(side, pair.first_code));
        }
        text + "</tu>\n"
    };
    once(head).chain(pairs.map(unit)).chain(once("</body>\n</tmx>\n".to_owned()))
}

fn segment(text: &str, first_code: Option<usize>) -> String {
    let mut written = String::new();
    let mut done = 0;
    for (range, StandIn { number, role }) in stand_ins(text, first_code.unwrap_or(usize::MAX)) {
        written += &plain(&text[done..range.start]);
        written += &match role {
            Role::Opens => format!("<bpt i=\"{number}\" x=\"{number}\"/>"),
            Role::Closes => format!("<ept i=\"{number}\"/>"),
            Role::Alone => format!("<ph x=\"{number}\"/>"),
        };
        done = range.end;
    }
    written + &plain(&text[done..])
}

/// Escapes text for a `<seg>`. XML cannot hold a bell or an escape, which a program's messages may, so each becomes a
/// code.
fn plain(text: &str) -> String {
    let run = |run: &str| {
        let control = run.chars().next_back().filter(|&last| !is_allowed(last));
        escaped(run)
            + &control.map_or(String::new(), |last| format!("<ph type=\"{CHARACTER}\">{:X}</ph>", u32::from(last)))
    };
    text.split_inclusive(|character| !is_allowed(character)).map(run).collect()
}
