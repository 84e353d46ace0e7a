//! The confirmed translations of an XLIFF file.

use lichen_core::{Nearness, Result};

use super::{MemoryFile, OTHER_LANGUAGES, Pair};
use crate::codes;
use crate::languages::{LanguageMatcher, choose};
use crate::xliff::{Segment, State, for_each_unit};
use crate::xml::{Element, Xml};

/// Adds the confirmed segments of an XLIFF file to `file`, and returns whether any unit has the two languages.
pub(super) fn read(xml: &mut Xml, root: Element, matcher: &mut LanguageMatcher, file: &mut MemoryFile) -> Result<bool> {
    let mut has_languages = false;
    for_each_unit(xml, root, |unit| {
        // A language that the file does not name is taken to be the one that is missing.
        let ratings = unit.languages().map(|code| code.map_or([Some(Nearness::Same); 2], |code| matcher.rate(code)));
        // The target comes first, so that a tie keeps the file's direction.
        let chosen = choose(&[ratings[1], ratings[0]]);
        has_languages |= chosen.is_some();
        for Segment { source, target, state, .. } in unit.segments() {
            let sides = [target.map_or(Vec::new(), |target| target.pieces), source.pieces];
            let reason = match chosen {
                None => OTHER_LANGUAGES,
                _ if !unit.translates() => "not to be translated",
                _ if sides.iter().any(|side| codes::is_blank(side)) => "untranslated",
                _ if matches!(state, State::New | State::Unconfirmed) => "unconfirmed",
                Some(([source, target], nearness)) => {
                    let pair =
                        Pair { context: unit.name().map(str::to_owned), ..codes::pair(&sides[source], &sides[target]) };
                    file.found.push(((nearness, 0), pair));
                    continue;
                }
            };
            file.skipped.add(1, reason);
        }
        Ok(())
    })?;
    Ok(has_languages)
}
