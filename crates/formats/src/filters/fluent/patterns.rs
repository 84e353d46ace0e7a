//! Fluent's patterns as passages. Each variant of a select expression is a passage, which takes in the text around the
//! expression where it can. Where it cannot, the expression is a code in that text.

use lichen_core::Result;

use super::tree::{Element, MAX_BRACKETS, Pattern, Placeable};
use crate::codes::{Code, Fragment, Part, Role};
use crate::document::{Hoisting, PLURAL_CATEGORIES, PassageInfo, Plan, Plurals, Syntax, margin};

/// The names that the engine takes for a count's.
const COUNTS: [&str; 5] = ["count", "n", "num", "number", "total"];

/// The elements before and after a select expression that move into each of its variants.
type Around<'a, 'b> = [&'a [&'a Element<'b>]; 2];

/// Where a pattern stands, and what becomes of it.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    pub is_attribute: bool,
    /// Whether the pattern is its own translation.
    pub is_copied: bool,
}

pub(super) struct Patterns<'a, 'b> {
    plan: &'a mut Plan<'b>,
    setting: Setting,
    /// The variables of the plurals that are open.
    counts: Vec<&'b str>,
    /// How many select expressions are open.
    depth: usize,
    /// Whether a plural has gained, lost or borrowed a form, so that it changes whatever its drafts are.
    has_new_forms: bool,
    /// Whether the text around a select expression is to move into its variants.
    hoists: bool,
}

impl<'b> Patterns<'_, 'b> {
    /// Plans the value of a message or of an attribute.
    pub fn add(plan: &mut Plan<'b>, pattern: &Pattern<'b>, info: PassageInfo, setting: Setting) -> Result<()> {
        let first = plan.passages.len();
        let mut hoisting = Hoisting::default();
        count_selects(pattern, &mut hoisting);
        let text = &plan.text[pattern.span.clone()];
        // What is written must be within the limit of what is read, with room for the message's attributes.
        let hoists = !setting.is_copied
            && hoisting.is_small(text)
            && hoisting.grown(text.matches(['{', '(']).count()) < MAX_BRACKETS * 3 / 4;
        let mut patterns = Patterns { plan, setting, counts: Vec::new(), depth: 0, has_new_forms: false, hoists };
        let parts = patterns.pattern(pattern, [&[], &[]], info)?;
        match patterns.has_new_forms {
            true => plan.replace(pattern.span.clone(), parts),
            false => plan.translate(pattern.span.clone(), parts),
        }
        plan.passages[first..].iter_mut().for_each(|passage| passage.has_words &= !setting.is_copied);
        Ok(())
    }

    /// What is written for a pattern after its `=` or `]`.
    fn pattern(&mut self, pattern: &Pattern<'b>, around: Around<'_, 'b>, info: PassageInfo) -> Result<Vec<Part>> {
        let elements = enclosed(pattern, around);
        let (elements, around) = match elements.iter().position(|element| is_select(element)) {
            Some(at) if self.hoists && elements.iter().filter(|element| has_words(element)).count() > 1 => {
                (&elements[at..=at], [&elements[..at], &elements[at + 1..]])
            }
            _ => (&elements[..], Around::default()),
        };
        let mut pieces = Vec::new();
        // How many select expressions have come, by which two with one selector are told apart.
        let mut selects = 0;
        for element in elements {
            let text = match element {
                Element::Text(text) => text,
                Element::Placeable(placeable) if is_escape(placeable, pieces.last()) => {
                    placeable.operand.literal.unwrap_or_default()
                }
                Element::Placeable(placeable) => {
                    let mut code = Code::new(Role::Alone, &placeable.operand.key, placeable.span.clone());
                    if placeable.variants.is_empty() {
                        code.alias = self.alias(placeable);
                    } else {
                        code.written = self.select(placeable, selects, around, &info)?;
                        selects += 1;
                    }
                    pieces.push(Fragment::Code(code));
                    continue;
                }
            };
            match pieces.last_mut() {
                Some(Fragment::Text(before)) => before.push_str(text),
                _ => pieces.push(Fragment::Text(text.to_owned())),
            }
        }

        let written = &self.plan.text[pattern.span.clone()];
        let lead = pattern.span.start..pattern.span.end - written.trim_ascii_start().len();
        let is_block = self.plan.text[lead.clone()].contains('\n');
        let level = usize::from(self.setting.is_attribute) + 2 * usize::from(self.depth > 0);
        // A stretch is escaped without knowing whether it begins the pattern, so a draft that has codes and text
        // begins on the line of the `=`, where it may begin with any character.
        let (lead, write) = match &pieces[..] {
            [Fragment::Text(_)] if is_block => (Vec::new(), BLOCK_WRITERS[level]),
            [Fragment::Code(_)] if is_block => (vec![Part::Copied(lead)], WRITERS[level]),
            _ => (vec![Part::Written(" ".into())], WRITERS[level]),
        };
        let draft = self.plan.passage(pieces, PassageInfo { syntax: Syntax::Custom(write), ..info })?;
        Ok([lead, vec![draft]].concat())
    }

    /// The field that the engine is shown for a variable or a reference, so that it knows a word or a count is there.
    fn alias(&self, placeable: &Placeable) -> Option<String> {
        let operand = &placeable.operand;
        let name = operand.variable.or(operand.reference)?;
        let is_count = operand.variable.is_some_and(|variable| self.counts.contains(&variable));
        let name = if is_count && !COUNTS.contains(&name) { "count" } else { name };
        Some(format!("{{{}}}", name.trim_start_matches('-').replace('-', "_")))
    }

    /// A variant's text as the engine is shown it, near enough to be compared with another's.
    fn shown(&self, elements: &[&Element]) -> String {
        let shown = |element: &&Element| match element {
            Element::Text(text) => (*text).to_owned(),
            Element::Placeable(placeable) => self.alias(placeable).unwrap_or_default(),
        };
        elements.iter().map(shown).collect()
    }

    /// What is written for the select expression that comes after `earlier` others in its pattern.
    fn select(
        &mut self,
        select: &Placeable<'b>,
        earlier: usize,
        around: Around<'_, 'b>,
        info: &PassageInfo,
    ) -> Result<Vec<Part>> {
        let text = self.plan.text;
        let variants = &select.variants;
        let is_number = |name: &str| name.starts_with(|first: char| !first.is_ascii_alphabetic());
        let is_form = |name: &str| is_number(name) || PLURAL_CATEGORIES.contains(&name);
        let count = select.operand.variable.filter(|_| variants.iter().all(|variant| is_form(variant.name)));
        let open_counts = self.counts.len();
        self.counts.extend(count);
        self.depth += 1;

        // An exact number is spelled as in ICU.
        let name = |name: &str| if is_number(name) { format!("={name}") } else { name.to_owned() };
        let shown =
            Vec::from_iter(variants.iter().map(|one| (name(one.name), self.shown(&enclosed(&one.pattern, around)))));
        let given = Vec::from_iter(shown.iter().map(|(name, text)| (&**name, &**text)));
        let unchanged = Plurals::default();
        let rules = if count.is_some() && !self.setting.is_copied { &self.plan.plurals } else { &unchanged };
        let mut forms = rules.forms(select.operand.key.contains("type:\"ordinal\""), &given);
        let has_rules = forms.iter().any(|form| form.name == "other" && form.plural_form.is_some());
        // The default variant serves millions and fractions, and a category that the language lacks is never chosen.
        // `zero` and `two` stay, as a program may pass them as words.
        forms.retain(|form| match form.is_new {
            true => !form.is_rare(),
            false => {
                let is_unused = has_rules && form.plural_form.is_none() && ["one", "few", "many"].contains(&form.name);
                !is_unused || variants[form.place].is_default
            }
        });
        forms.sort_by_key(|form| form.place);
        self.has_new_forms |= forms.iter().any(|form| form.is_new || form.source != form.place);
        self.has_new_forms |= forms.len() < variants.len();

        let first = variants[0].start;
        let mut parts = vec![Part::Copied(select.span.start..first - margin(text, first).len())];
        for form in forms {
            let variant = &variants[form.place];
            let before = margin(text, variant.start);
            parts.push(Part::Copied(variant.start - before.len()..variant.start));
            parts.push(match form.is_new {
                true => Part::Written(format!("{}[{}]", if variant.is_default { " " } else { "" }, form.name)),
                false => Part::Copied(variant.start..variant.pattern.span.start),
            });
            let info = PassageInfo {
                branch: info.branch.child((earlier, select.operand.variable, form.name)),
                plural_form: form.plural_form.or_else(|| info.plural_form.clone()),
                ..info.clone()
            };
            parts.extend(self.pattern(&variants[form.source].pattern, around, info)?);
        }
        parts.push(Part::Copied(variants[variants.len() - 1].pattern.span.end..select.span.end));
        self.counts.truncate(open_counts);
        self.depth -= 1;
        Ok(parts)
    }
}

fn enclosed<'a, 'b>(pattern: &'a Pattern<'b>, [before, after]: Around<'a, 'b>) -> Vec<&'a Element<'b>> {
    before.iter().copied().chain(&pattern.elements).chain(after.iter().copied()).collect()
}

fn is_select(element: &Element) -> bool {
    matches!(element, Element::Placeable(placeable) if !placeable.variants.is_empty())
}

fn has_words(element: &Element) -> bool {
    is_select(element) || matches!(element, Element::Text(text) if text.contains(char::is_alphabetic))
}

fn count_selects(pattern: &Pattern, hoisting: &mut Hoisting) {
    for element in pattern.elements.iter().filter(|element| is_select(element)) {
        if let Element::Placeable(Placeable { variants, .. }) = element {
            hoisting.add(variants.len());
            variants.iter().for_each(|variant| count_selects(&variant.pattern, hoisting));
        }
    }
}

/// Whether a placeable is the way to write a character that would otherwise be syntax, and so is a part of the text.
fn is_escape(placeable: &Placeable, before: Option<&Fragment>) -> bool {
    let begins_line = before.and_then(Fragment::text).is_some_and(|text| text.ends_with('\n'));
    match placeable.operand.literal.filter(|_| placeable.variants.is_empty()) {
        Some("{" | "}" | "[" | "*" | ".") => true,
        Some(" ") => begins_line,
        _ => false,
    }
}

/// The writers of a stretch of a draft, for a value, an attribute, and a variant in each. A [`Syntax`] takes a plain
/// function, which can hold no indentation.
const WRITERS: [fn(&str) -> String; 4] = [escaped::<4>, escaped::<8>, escaped::<12>, escaped::<16>];
/// The same for a whole draft that begins on a line of its own.
const BLOCK_WRITERS: [fn(&str) -> String; 4] = [block::<4>, block::<8>, block::<12>, block::<16>];

fn escaped<const INDENT: usize>(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', " ");
    let mut written = String::new();
    let mut begins_line = false;
    for character in text.chars() {
        if begins_line && character != '\n' {
            written += &" ".repeat(INDENT);
        }
        match character {
            '{' | '}' => written += &format!("{{ \"{character}\" }}"),
            '[' | '*' | '.' | ' ' if begins_line => written += &format!("{{ \"{character}\" }}"),
            _ => written.push(character),
        }
        begins_line = character == '\n';
    }
    if begins_line { written + &" ".repeat(INDENT) } else { written }
}

fn block<const INDENT: usize>(text: &str) -> String {
    escaped::<INDENT>(&format!("\n{}", text.trim_matches([' ', '\r', '\n'])))
}
