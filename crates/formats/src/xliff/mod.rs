//! The segments of XLIFF 1.2 and 2.x, and how far each has come.

mod inline;

use std::collections::HashMap;

use inline::Inline;
use lichen_core::Result;

use crate::codes::{self, Fragment};
use crate::xml::{Element, Xml};

/// The `subState` of Lichen's drafts. XLIFF 2 leaves the states between "initial" and "translated" to each tool.
pub(crate) const DRAFT: &str = "lichen:draft";

/// A `<trans-unit>` or a `<unit>`, with what it inherits.
pub(crate) struct Unit<'a> {
    pub element: &'a Element,
    /// The `<file>` of version 1, or the root of version 2.
    pub header: &'a Element,
    /// The name of the `<file>` that holds the unit.
    pub file_name: &'a str,
    scope: Scope,
}

#[derive(Clone, Copy)]
struct Scope {
    translates: bool,
    keeps_space: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    /// Any target is there only to be overwritten.
    New,
    Unconfirmed,
    Translated,
    Finished,
}

pub(crate) struct Segment<'a> {
    pub source: Side<'a>,
    pub target: Option<Side<'a>>,
    /// Version 2's `<segment>` or Trados's `<sdl:seg>`, which has the state.
    pub record: Option<&'a Element>,
    pub state: State,
    pub is_locked: bool,
}

pub(crate) struct Side<'a> {
    /// A `<source>`, a `<target>`, or a `<mrk>` in one.
    pub element: &'a Element,
    pub pieces: Vec<Fragment>,
}

pub(crate) fn for_each_unit(xml: &mut Xml, root: Element, mut visit: impl FnMut(Unit) -> Result<()>) -> Result<()> {
    let mut scopes = vec![Scope { translates: true, keeps_space: false }.inside(&root)];
    let is_version_2 = root.get("srcLang").is_some();
    let mut header = root;
    let mut file_name = String::new();
    while let Some(element) = xml.start()? {
        scopes.truncate(element.depth.max(1));
        let scope = scopes[scopes.len() - 1].inside(&element);
        scopes.push(scope);
        if element.local_name() == "file" && element.depth == 1 {
            file_name = name_of_file(&element).unwrap_or_default().to_owned();
        }
        match element.local_name() {
            "file" if !is_version_2 && element.depth == 1 => header = element,
            "trans-unit" | "unit" => {
                visit(Unit { element: &xml.filled(element)?, header: &header, file_name: &file_name, scope })?
            }
            _ => {}
        }
    }
    Ok(())
}

/// The name of a `<file>`, by which it is found in another language's document.
pub(crate) fn name_of_file(file: &Element) -> Option<&str> {
    file.get("original").or(file.get("id"))
}

impl Segment<'_> {
    /// Whether the target is a copy of the source, which is how many tools start one.
    pub fn copies_source(&self) -> bool {
        let text = |side: &Side| codes::marked(&side.pieces, 1).0;
        self.target.as_ref().is_some_and(|target| text(target).trim() == text(&self.source).trim())
    }
}

impl Scope {
    fn inside(self, element: &Element) -> Self {
        Self {
            translates: element
                .get("translate")
                .map_or(self.translates, |_| !element.has_value("translate", &["no", "false"])),
            keeps_space: element.get("xml:space").map_or(self.keeps_space, |value| value == "preserve"),
        }
    }
}

impl<'a> Unit<'a> {
    pub fn translates(&self) -> bool {
        self.scope.translates
    }

    pub fn is_version_2(&self) -> bool {
        self.element.local_name() == "unit"
    }

    /// The header's attributes for the source's language and the target's.
    pub fn language_attributes(&self) -> [&'static str; 2] {
        if self.is_version_2() { ["srcLang", "trgLang"] } else { ["source-language", "target-language"] }
    }

    pub fn languages(&self) -> [Option<&'a str>; 2] {
        let [source, target] = self.language_attributes().map(|name| self.header.get(name));
        [source, target.or_else(|| self.element.first("target")?.get("xml:lang"))]
    }

    pub fn name(&self) -> Option<&'a str> {
        self.element.get("resname").or(self.element.get("name"))
    }

    pub fn segments(&self) -> Vec<Segment<'a>> {
        let unit = self.element;
        let mut readers = [self.element; 2].map(Inline::of_unit);
        let target = unit.first("target");
        let is_unit_locked = is_locked(unit);
        let is_approved = unit.has_value("approved", &["yes"]);
        let unit_state = target.and_then(|target| target.get("state"));
        let mut side = |which: usize, element: &'a Element| Side {
            element,
            pieces: readers[which].read(element, self.scope.inside(element).keeps_space),
        };
        let mut segment = |source, target: Option<&'a Element>, record: Option<&'a Element>| {
            let mut segment = Segment {
                source: side(0, source),
                target: target.map(|target| side(1, target)),
                record,
                state: if is_approved { State::Finished } else { self.state(record, unit_state) },
                is_locked: is_unit_locked || record.is_some_and(is_locked),
            };
            // In version 2 a segment with no state is `initial`. But many tools never write a state, so a target that
            // says something of its own is still somebody's translation.
            let has_no_state = self.is_version_2() && record.is_some_and(|record| record.get("state").is_none());
            if has_no_state && segment.state == State::Translated && segment.copies_source() {
                segment.state = State::New;
            }
            segment
        };
        if self.is_version_2() {
            // An <ignorable> is read too, since a protected stretch may begin or end in one.
            let parts = unit
                .elements()
                .filter_map(|part| Some(segment(part.first("source")?, part.first("target"), Some(part))));
            return parts.filter(|part| part.record.is_some_and(|record| record.local_name() == "segment")).collect();
        }
        let [sources, targets] = [unit.first("seg-source"), target].map(|side| side.map_or(Vec::new(), marks));
        // A translation that ignores the segments is one of the whole.
        if sources.is_empty() || targets.is_empty() && target.is_some_and(has_text) {
            return unit.first("source").map(|source| segment(source, target, None)).into_iter().collect();
        }
        let targets: HashMap<_, _> = targets.into_iter().map(|mark| (mark.get("mid"), mark)).collect();
        let records = unit.all("seg-defs").flat_map(Element::elements);
        // Trados calls the halves of a split segment "3 a" and "3 b".
        let records: HashMap<_, _> =
            records.filter_map(|seg| Some((seg.get("id")?.replace(' ', "_x0020_"), seg))).collect();
        let marked = sources.into_iter().map(|mark| {
            let record = mark.get("mid").and_then(|mid| records.get(mid).copied());
            segment(mark, targets.get(&mark.get("mid")).copied(), record)
        });
        marked.collect()
    }

    fn state(&self, record: Option<&Element>, unit_state: Option<&str>) -> State {
        let name = match record {
            Some(segment) if self.is_version_2() => segment.get("state"),
            Some(seg) => seg.get("conf").or(Some("new")),
            None => unit_state,
        };
        match &*name.unwrap_or_default().to_ascii_lowercase() {
            "initial" if record.is_some_and(|segment| segment.get("subState") == Some(DRAFT)) => State::Unconfirmed,
            "initial" | "new" | "needs-translation" | "unspecified" => State::New,
            "final" | "signed-off" | "reviewed" | "approvedtranslation" | "approvedsignoff" => State::Finished,
            name if name == "draft" || name.starts_with("needs-") || name.contains("rejected") => State::Unconfirmed,
            _ => State::Translated,
        }
    }
}

/// The `<mrk>`s that are segments.
pub(crate) fn marks(element: &Element) -> Vec<&Element> {
    element
        .elements()
        .flat_map(|child| if child.has_value("mtype", &["seg"]) { vec![child] } else { marks(child) })
        .collect()
}

fn has_text(element: &Element) -> bool {
    !codes::is_blank(&Inline::default().read(element, true))
}

/// Whether a unit or a segment is locked. XLIFF has no lock, so each tool has an attribute of that name under its own
/// prefix.
fn is_locked(element: &Element) -> bool {
    let mut locks = element.attributes.iter().filter(|(name, _)| name.rsplit(':').next() == Some("locked"));
    locks.any(|(_, value)| matches!(&*value.to_ascii_lowercase(), "true" | "yes" | "locked" | "1"))
}
