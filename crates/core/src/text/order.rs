//! Which placeholders must keep their order.
//!
//! `%s` and `%d` take their arguments in turn, so a program crashes if the two change places. That holds as well when a
//! file or a client hides them in inline codes, which the engine sees only as stand-ins such as `<x1/>`.

use super::{Format, Placeholder, placeholders};

impl Placeholder {
    /// Whether the placeholder takes the next argument, or may hide one that does. `text` and `format` are those that
    /// it was found with.
    pub fn is_sequential(&self, text: &str, format: Format) -> bool {
        let spelling = &text[self.range.clone()];
        let is_unnamed_field = ["{}", "{:", "{!", "~"].iter().any(|start| spelling.starts_with(start));
        is_unnamed_field
            || self.argument.is_some() && !spelling.contains('$')
            || format.orders_codes && is_lone_stand_in(spelling)
    }
}

impl Format {
    /// The format of a text that comes with no file, so that nothing is known of what its stand-ins hide.
    pub fn of_bare_text(text: &str) -> Self {
        let ordered = Self::default().with_ordered_codes();
        let in_order = if text.contains("<x") { sequence(text, ordered, |_| false) } else { Vec::new() };
        let is_at_risk = in_order.len() > 1 && in_order.into_iter().any(is_lone_stand_in);
        if is_at_risk { ordered } else { Self::default() }
    }
}

/// The [sequential](Placeholder::is_sequential) placeholders of `text`, and the stand-ins that `is_ordered` picks.
pub fn sequence(text: &str, format: Format, is_ordered: impl Fn(&str) -> bool) -> Vec<&str> {
    let found = placeholders(text, format).into_iter();
    let found = found.filter(|one| one.is_sequential(text, format) || is_ordered(&text[one.range.clone()]));
    found.map(|one| &text[one.range]).collect()
}

/// Whether a translation keeps the order that [`Format::with_ordered_codes`] asks for.
pub fn keeps_code_order(source: &str, target: &str, format: Format) -> bool {
    !format.orders_codes || sequence(source, format, |_| false) == sequence(target, format, |_| false)
}

/// Whether the markup of an inline code has a sequential placeholder in its text or its attributes.
pub fn hides_sequential(markup: &str) -> bool {
    // The scanner would take a whole tag, or an address within it, for one placeholder.
    let bare = || markup.replace(['<', '>', '"', '\'', '/', '=', '`'], " ");
    markup.contains(['%', '{']) && !sequence(&bare(), Format::default(), |_| false).is_empty()
}

fn is_lone_stand_in(spelling: &str) -> bool {
    let number = spelling.strip_prefix("<x").and_then(|rest| rest.strip_suffix("/>"));
    number.is_some_and(|number| number.parse::<usize>().is_ok())
}

#[test]
fn only_a_directive_with_no_name_or_number_has_an_order() {
    for markup in ["<ph>%s</ph>", "<x equiv-text='%lld'/>", "<ph>%@</ph>", "<ph>{}</ph>", "<a href=\"https://a.b/%s\">"]
    {
        assert!(hides_sequential(markup), "{markup}");
    }
    for markup in ["<ph>%1$s</ph>", "<ph>%(name)s</ph>", "<x equiv-text='{{a}}'/>", "<ph>%%</ph>", "<td width='5%'>"] {
        assert!(!hides_sequential(markup), "{markup}");
    }
}

#[test]
fn a_bare_text_s_stand_ins_pass_neither_each_other_nor_a_directive() {
    let allows = |source, target| keeps_code_order(source, target, Format::of_bare_text(source));
    assert!(!allows("<x1/> of <x2/>", "<x2/>: <x1/>") && !allows("<x1/> of %d", "%d: <x1/>"));
    assert!(allows("<x1/> of <x2/>", "<x1/>/<x2/>") && allows("<x1/> of {all}", "{all}: <x1/>"));
    assert!(allows("%s of %d", "%2$d: %1$s"));
}
