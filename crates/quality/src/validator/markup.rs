//! Checks a translation's placeholders and tags, by the rules of its file's format.

use lichen_core::text::{Format, Kind, Placeholder, keeps_code_order, placeholders, same_directives, unnumbered};
use lichen_decoding::{Constraint, ConstraintKind};
use lichen_memory::Request;

use super::Violation;

/// The constraints of a text's directives, options and tags, in order.
///
/// Names and escapes are left out, since translators have good reasons to change them.
pub fn markup_constraints(text: &str, format: Format) -> Vec<Constraint> {
    let constraint = |found: Placeholder| {
        let kind = match found.kind {
            _ if text[found.range.clone()].starts_with('<') && found.kind != Kind::Name => ConstraintKind::Tag,
            Kind::Name | Kind::Symbol => return None,
            _ => ConstraintKind::Placeholder,
        };
        Some(Constraint::kept(kind, text, found.range))
    };
    placeholders(text, format).into_iter().filter_map(constraint).collect()
}

/// The markup among `constraints` that a translation lacks, and whatever else of its markup would break its file.
pub fn violations(request: Request, constraints: &[Constraint], translation: &str) -> Vec<Violation> {
    let Request { text: source, format, passage, .. } = request;
    let breaks_format = !same_directives(source, translation, format, request.is_lone_number);
    let breaks_codes =
        !passage.map_or_else(|| keeps_code_order(source, translation, format), |passage| passage.fits(translation));
    let mut all = Vec::new();
    let mut add = |markup: &Constraint, problem: &str, missing: Option<String>| {
        let is_directive = markup.source.starts_with(format.reserved());
        // The format itself says what may change in a directive, such as its width.
        if breaks_format || !is_directive {
            let is_code = markup.kind == ConstraintKind::Tag || passage.is_some() && markup.source.starts_with('{');
            let is_fatal = is_directive || breaks_codes && is_code;
            all.push(Violation {
                missing,
                ..Violation::new(markup.kind, format!("{} {problem}", markup.source), is_fatal)
            });
        }
    };
    let mut extra = markup_constraints(translation, format);
    for wanted in constraints.iter().filter(|one| one.kind.is_markup()) {
        match extra.iter().position(|found| unnumbered(&found.source) == unnumbered(&wanted.source)) {
            Some(at) => _ = extra.remove(at),
            None => add(wanted, "is missing", Some(wanted.source.clone())),
        }
    }
    extra.iter().for_each(|found| add(found, "is one more than the source has", None));
    if (breaks_format || breaks_codes) && all.iter().all(|violation| !violation.is_fatal) {
        let message = match breaks_codes {
            true => "the tags are not paired or ordered as in the source",
            false if format.allows_numbering() => {
                "the placeholders differ from the source's; to reorder them write %2$s, and for a percent sign %%"
            }
            false => "the placeholders differ from the source's in their order or in a stray character",
        };
        all.push(Violation::new(
            if breaks_codes { ConstraintKind::Tag } else { ConstraintKind::Placeholder },
            message,
            true,
        ));
    }
    let newlines = |text: &str| (text.starts_with('\n'), text.ends_with('\n'));
    if request.is_gettext && newlines(translation) != newlines(source) {
        all.push(Violation::new(
            ConstraintKind::Placeholder,
            "a line break at the start or the end differs from the source",
            true,
        ));
    }
    all
}
