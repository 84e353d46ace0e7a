//! Whether a translation's directives agree with its source's, as `msgfmt --check-format` asks.

use super::format::{Fields, Percent};
use super::{Format, Kind, placeholders, unnumbered};

/// Whether `target` takes the arguments that `source` does, in the same way, but for widths and order. With
/// `may_omit`, it may do without those that the format lets it. Text that declares no format always passes.
pub fn same_directives(source: &str, target: &str, format: Format, may_omit: bool) -> bool {
    if format.reserved().is_empty() {
        return true;
    }
    let source = Directives::of(source, format);
    let target = Directives::of(target, format);
    let missing: Vec<_> = source.all.iter().filter(|one| target.all.binary_search(one).is_err()).collect();
    let last = target.all.last().and_then(|one| one.0);
    let can_go = |(argument, spelling): &&Directive| match format.percent {
        Percent::Python | Percent::Lua | Percent::Ruby if argument.is_some() => false,
        Percent::Qt if spelling.starts_with('%') => spelling.ends_with('n'),
        Percent::Kde => missing.len() == 1,
        _ => format.fields != Fields::Lisp && (argument.is_none() || *argument > last),
    };
    source.all.len() - missing.len() == target.all.len()
        && missing.iter().all(|one| may_omit && can_go(one))
        && target.strays <= source.strays
        && (format.allows_numbering() || source.is_numbered || !target.is_numbered)
}

/// A directive's argument, if it takes one by position, and the part of its spelling that must agree.
type Directive = (Option<usize>, String);

/// What `msgfmt` compares of one text.
#[derive(Default)]
struct Directives {
    /// The distinct directives, sorted.
    all: Vec<Directive>,
    /// How many characters outside the directives mean something in the format.
    strays: usize,
    is_numbered: bool,
}

impl Directives {
    fn of(text: &str, format: Format) -> Self {
        let strays = |between: &str| {
            let apostrophes = if format.doubles_apostrophes() { between.replace("''", "") } else { String::new() };
            between.matches(format.reserved()).count() + apostrophes.matches('\'').count()
        };
        let mut result = Self::default();
        let mut done = 0;
        for found in placeholders(text, format) {
            let spelling = &text[found.range.clone()];
            result.strays += strays(&text[done..found.range.start]) + usize::from(spelling == "%");
            result.is_numbered |= found.argument.is_some() && spelling.contains('$');
            done = found.range.end;
            let is_directive =
                matches!(found.kind, Kind::Text | Kind::Number) && spelling.starts_with(format.reserved());
            let conversion = || match unnumbered(spelling) {
                // The digit in `%#@arg1@` is a part of a name, and no width.
                variable if variable.starts_with("%#@") => variable.into_owned(),
                plain => plain.replace(|c: char| c.is_ascii_digit() || "-+ #.'[]:".contains(c), ""),
            };
            result.all.extend(match found.argument {
                Some(_) => Some((found.argument, if is_directive { conversion() } else { String::new() })),
                None => is_directive.then(|| (None, spelling.to_owned())),
            });
        }
        result.strays += strays(&text[done..]);
        result.all.sort();
        result.all.dedup();
        result
    }
}

#[test]
fn the_verdicts_are_those_of_msgfmt() {
    // A format, a source and a translation; and whether it passes for any number, and for one number alone.
    for (name, source, target, expected) in [
        ("c", "%-10s has %d", "%2$d in %1$-12s", [true, true]),
        ("c", "%s has %d", "%d in %s", [false, false]),
        ("c", "%s has %d", "%s hat eine", [false, true]),
        ("c", "%d in %s", "eine in %s", [false, false]),
        ("c", "%d", "%d %", [false, false]),
        ("no-c", "100%s", "nichts", [true, true]),
        ("python", "%d files", "eine", [false, false]),
        ("python", "%(user)s has %(n)d", "%(user)s hat eine", [false, true]),
        ("python", "%s %s", "%2$s %1$s", [false, false]),
        ("python-brace", "{user} has {n}", "{user} hat eine", [false, true]),
        ("python-brace", "{name}", "{name} {", [false, false]),
        ("java", "unit {0}", "l'unité {0}", [false, false]),
        ("java", "unit ''{0}''", "l''unité {0}", [true, true]),
        ("go", "%s has %d", "%[2]d in %[1]s", [true, true]),
        ("go", "%s has %d", "%2$d in %1$s", [false, false]),
        ("object-pascal", "%s has %m", "%1:m in %0:s", [true, true]),
        ("object-pascal", "%s has %d", "%d in %s", [false, false]),
        ("modula2", "%s has %u", "%2$u in %1$s", [false, false]),
        ("qt", "%1 files", "eine", [false, false]),
        ("kde", "%1 files in %2", "eine in %2", [false, true]),
        ("lisp", "~D files", "eine", [false, false]),
    ] {
        let format = Format::from_po_flags(&[format!("{name}-format")]);
        assert_eq!([false, true].map(|lone| same_directives(source, target, format, lone)), expected, "{target}");
    }
}
