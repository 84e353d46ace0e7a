//! Sets values deep in a JSON object, and adds the members that lead to them in sorted order, as Xcode would.

use std::collections::BTreeMap;
use std::ops::Range;

use jsonc_parser::ast::{Object, ObjectProp};
use jsonc_parser::common::Ranged;

use crate::codes::Part;
use crate::document::{Plan, Syntax, margin};

/// The changes to one value.
#[derive(Default)]
pub(super) struct Patch {
    /// The value as it is to be written, if it is no object.
    pub value: Option<Vec<Part>>,
    pub members: BTreeMap<String, Patch>,
    /// Whether an object is to lose the members that it has.
    pub replaces: bool,
}

/// How a file lays out its objects.
pub(super) struct Layout<'a> {
    /// What stands between a name and its value, which in Xcode's files has a space on each side of the colon.
    colon: &'a str,
    /// One level of indentation.
    indent: &'a str,
}

impl Patch {
    /// The changes to the value that some names lead to.
    pub fn at(&mut self, path: &[&str]) -> &mut Self {
        path.iter().fold(self, |patch, &name| patch.members.entry(name.to_owned()).or_default())
    }
}

impl<'a> Layout<'a> {
    /// The layout that the first member of `root` shows.
    pub fn of(text: &'a str, root: &Object) -> Self {
        let Some(first) = root.properties.first() else { return Self { colon: " : ", indent: "  " } };
        let indent = margin(text, first.start()).rsplit_once('\n').map_or("", |(_, indent)| indent);
        Self { colon: &text[first.name.end()..first.value.start()], indent }
    }

    /// Plans the changes to a member's value.
    pub fn apply(&self, plan: &mut Plan, member: &ObjectProp, patch: Patch) {
        let text = plan.text;
        let object = member.value.as_object().filter(|_| patch.value.is_none() && !patch.replaces);
        let Some((last, others)) = object.and_then(|object| object.properties.split_last()) else {
            let parts = self.value(patch, margin(text, member.start()));
            return plan.replace(member.value.start()..member.value.end(), parts);
        };
        let members = || others.iter().chain([last]);
        let margin = margin(text, last.start());
        for (name, patch) in patch.members {
            if let Some(known) = members().find(|known| known.name.as_str() == name) {
                self.apply(plan, known, patch);
                continue;
            }
            let new = self.member(&name, patch, margin);
            let comma = vec![Part::Written(format!(",{margin}"))];
            match members().find(|known| *known.name.as_str() > *name) {
                Some(next) => plan.replace(next.start()..next.start(), [new, comma].concat()),
                None => plan.replace(last.end()..last.end(), [comma, new].concat()),
            }
        }
    }

    fn member(&self, name: &str, patch: Patch, margin: &str) -> Vec<Part> {
        let name = Part::Written(format!("\"{}\"{}", Syntax::Json.escaped_alone(name), self.colon));
        [vec![name], self.value(patch, margin)].concat()
    }

    /// A new value, for a member that has `margin` before it.
    fn value(&self, patch: Patch, margin: &str) -> Vec<Part> {
        if let Some(value) = patch.value {
            return value;
        }
        let inner = [margin, if margin.contains('\n') { self.indent } else { "" }].concat();
        let mut parts = Vec::new();
        for (name, patch) in patch.members {
            parts.push(Part::Written(format!("{}{inner}", if parts.is_empty() { "{" } else { "," })));
            parts.extend(self.member(&name, patch, &inner));
        }
        parts.push(Part::Written(format!("{margin}}}")));
        parts
    }
}

/// The span whose removal takes a member out of an object. `None` if the object has no other member.
pub(super) fn cut(object: &Object, name: &str) -> Option<Range<usize>> {
    let members = &object.properties;
    let place = members.iter().position(|member| member.name.as_str() == name)?;
    match members.get(place + 1) {
        Some(next) => Some(members[place].start()..next.start()),
        None => Some(members[place.checked_sub(1)?].end()..members[place].end()),
    }
}
