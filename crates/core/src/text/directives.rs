//! Whether a translation's directives agree with its source's.

use super::{Format, Kind, placeholders, unnumbered};

/// Whether `target` takes the arguments that `source` does, in the same way, but for widths and order. With
/// `may_omit`, it may do without the last of them. Text that declares no format always passes.
pub fn same_directives(source: &str, target: &str, format: Format, may_omit: bool) -> bool {
    if format.reserved().is_empty() {
        return true;
    }
    let [source, target] = [source, target].map(|text| directives(text, format));
    if may_omit { source.starts_with(&target) } else { source == target }
}

fn directives(text: &str, format: Format) -> Vec<(Option<usize>, String)> {
    let is_directive =
        |kind, spelling: &str| matches!(kind, Kind::Text | Kind::Number) && spelling.starts_with(format.reserved());
    let found = placeholders(text, format).into_iter().filter_map(|found| {
        let spelling = &text[found.range];
        match found.argument {
            _ if !is_directive(found.kind, spelling) => found.argument.map(|argument| (Some(argument), String::new())),
            Some(_) => Some((
                found.argument,
                unnumbered(spelling).replace(|c: char| c.is_ascii_digit() || "-+ #.'".contains(c), ""),
            )),
            None => Some((None, spelling.to_owned())),
        }
    });
    let mut found: Vec<_> = found.collect();
    found.sort();
    found.dedup();
    found
}

#[test]
fn widths_and_order_may_change_but_not_arguments() {
    let c = Format::from_po_flags(&["c-format".to_owned()]);
    assert!(same_directives("%-10s has %d", "%2$d in %1$-12s", c, false));
    assert!(!same_directives("%s has %d", "%d in %s", c, false));
    assert!(!same_directives("%s has %d", "%s hat eine", c, false));
    assert!(same_directives("%s has %d", "%s hat eine", c, true));
    assert!(!same_directives("%d in %s", "eine in %s", c, true));
    assert!(same_directives("100%s", "nichts", Format::default(), false));
}
