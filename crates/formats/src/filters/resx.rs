//! .NET's `.resx` and `.resw` files.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use lichen_core::text::Format;
use lichen_core::{Error, Result};

use super::line_entries::check_lines;
use crate::codes::{Code, Fragment, Part, with_codes};
use crate::document::{
    Braces, Container, Content, Entry, Filter, FormatKind, Key, Notation, Outline, PassageInfo, Plan, Properties,
    Syntax, margin,
};
use crate::input;
use crate::xml::{self, Element, Node, Xml};

/// How the names of those properties of a Windows Forms control end, which hold text for people.
const TEXT_PROPERTIES: &str =
    "Text ToolTip Items Title Caption Description Filter Header HelpString AccessibleName DisplayString Error Message";
/// The properties of a XAML element that a `.resw` file may set, and that hold no text for people.
const XAML_SETTINGS: &str = "Width Height MinWidth MinHeight MaxWidth MaxHeight Margin Padding FontFamily FontSize \
    FontStyle FontWeight FlowDirection HorizontalAlignment VerticalAlignment TextAlignment TextWrapping Visibility \
    Foreground Background Glyph Source NavigateUri AccessKey Key Modifiers";
/// The most words that one comment may lock.
const MAX_LOCKED: usize = 100;

/// The filter for .NET's resources.
pub(super) struct Resx;

/// What wrote a file, which decides which of its strings are text.
#[derive(Clone, Copy)]
enum Dialect {
    Plain,
    /// The designer of Windows Forms, which keeps every property of a form among its resources.
    Form,
    /// A `.resw` file, in which a name may be that of a XAML element's property.
    Xaml,
}

impl Filter for Resx {
    fn properties(&self) -> Properties {
        Properties {
            name: "resx",
            endings: &["resx", "resw"],
            description: "a .NET resource file",
            kind: FormatKind::Strings,
            xml_root: Some("root"),
        }
    }

    /// A language's resources override the neutral ones, so whatever is not to be translated is left out of it. A copy
    /// there would hide each later change to the original.
    fn read(&self, plan: &mut Plan) -> Result<()> {
        let root = parse(plan.path, plan.text)?;
        // A translation shows neither that it is a form's, nor which strings its source has locked.
        let source = plan.source.map(|source| parse(&source.path, &source.text)).transpose()?;
        let dialect = Dialect::of(plan.path, source.as_ref().unwrap_or(&root));
        let no_text_in_source: HashSet<&str> =
            source.iter().flat_map(|root| root.all("data")).filter(|data| !dialect.is_text(data)).map(name).collect();
        for element in root.elements() {
            match &*element.name {
                "data" if dialect.is_text(element) && !no_text_in_source.contains(name(element)) => {
                    add_string(plan, element, dialect)?
                }
                kind @ ("data" | "metadata" | "assembly") => {
                    plan.left_out += usize::from(kind == "data");
                    let start = element.span.start - margin(plan.text, element.span.start).len();
                    plan.replace(start..element.span.end, Vec::new());
                }
                _ => _ = plan.optional.insert(key(element), None),
            }
        }
        Ok(())
    }

    /// A resource holds its value as an entry, so that a blank one is filled without a change to its comment.
    fn outline<'a>(&self, path: &Path, text: &'a str) -> Result<Outline<'a>> {
        let entry = |element: &Element| {
            let place = value_place(element, text);
            let value = place.clone().filter(|_| element.name == "data").map(|span| Entry {
                key: value_key(element),
                value: span.clone(),
                span,
                content: if value(element).is_empty() { Content::Blank } else { Content::Filled },
            });
            let content = match &*element.name {
                "data" => Content::Entries(Container::of_element(element, Vec::from_iter(value))),
                _ => Content::Filled,
            };
            let value = place.unwrap_or(element.inner.clone());
            Entry { key: key(element), span: element.span.clone(), value, content }
        };
        let root = parse(path, text)?;
        let root = Container::of_element(&root, root.elements().map(entry).collect());
        // The lines of a value keep their indentation.
        Ok(Outline { text, root, notation: Notation::Xliff })
    }
}

fn parse(path: &Path, text: &str) -> Result<Element> {
    // The parser's own message for the marks of a conflict would name a tag or an attribute.
    let mut xml = Xml::of_text(path, text);
    let root = xml.whole().or_else(|error| check_lines(path, text).and(Err(error)))?;
    if let Some(more) = xml.start()? {
        return Err(Error::at_line(path, more.line, "this element comes after </root>; move it inside, or remove it"));
    }
    if root.first("resheader").is_none() && root.first("data").is_none() && root.elements().next().is_some() {
        return Err(Error::at_line(path, root.line, "it has no <resheader> and no <data>; convert it to XLIFF"));
    }
    for data in root.all("data") {
        if data.get("name").is_none() {
            return Err(Error::at_line(path, data.line, "this <data> has no name; give it one"));
        }
        let is_markup = |node: &Node| matches!(node, Node::Element(_) | Node::Entity(_));
        if let Some(value) = data.first("value").filter(|value| value.children.iter().any(is_markup)) {
            return Err(Error::at_line(
                path,
                value.line,
                "this <value> has markup in it; write < as &lt; and & as &amp;",
            ));
        }
    }
    Ok(root)
}

impl Dialect {
    fn of(path: &Path, root: &Element) -> Self {
        if root.all("data").map(name).any(|name| name.starts_with(">>") || name.starts_with("$this.")) {
            Self::Form
        } else if input::extension(path) == "resw" {
            Self::Xaml
        } else {
            Self::Plain
        }
    }

    /// Whether a `<data>` is a string to translate.
    fn is_text(self, data: &Element) -> bool {
        let is_string = data.get("type").is_none_or(|kind| kind.split(',').next() == Some("System.String"));
        if !is_string
            || data.get("mimetype").is_some()
            || comment(data).is_some_and(|text| text.contains("{Locked}") || text.contains("@Invariant"))
        {
            return false;
        }
        match (self, name(data).rsplit_once('.')) {
            (Self::Form, Some((control, property))) => {
                // A list's items are `Items`, `Items1` and so on.
                let property = property.trim_end_matches(|last: char| last.is_ascii_digit());
                !control.starts_with(">>")
                    && TEXT_PROPERTIES.split(' ').any(|ending| property.ends_with(ending))
                    // The designer fills in a new control's text with its name.
                    && value(data) != control
            }
            (Self::Xaml, Some((_, property))) => XAML_SETTINGS.split(' ').all(|setting| setting != property),
            _ => true,
        }
    }
}

fn add_string(plan: &mut Plan, data: &Element, dialect: Dialect) -> Result<()> {
    let Some(place) = value_place(data, plan.text) else { return Ok(()) };
    let text = value(data);
    let comment = comment(data);
    // A string goes through `String.Format` only if it has arguments.
    let is_formatted = text.split('{').skip(1).any(|rest| rest.starts_with(|next: char| next.is_ascii_digit()));
    let doubles_ampersands = matches!(dialect, Dialect::Form) && text.contains("&&");
    let info = PassageInfo {
        at: data.span.start,
        syntax: if doubles_ampersands { Syntax::Custom(escaped_label) } else { Syntax::Xml },
        braces: if is_formatted { Braces::FieldsOnly } else { Braces::Text },
        format: if is_formatted { Format::from_po_flags(&["csharp-format".into()]) } else { Format::default() },
        context: Some(name(data).to_owned()),
        max_length: comment.as_deref().and_then(|comment| rules(comment, "MaxLength").next()?.trim().parse().ok()),
        comment: comment.clone(),
        entry: value_key(data),
        ..PassageInfo::default()
    };
    let code = |range: Range<usize>| {
        let key = text[range.clone()].to_owned();
        let written = vec![Part::Written(plan.escaped(Syntax::Xml, &key, Default::default()))];
        (range, Code { key, written, ..Code::default() })
    };
    let pieces: Vec<Fragment> = with_codes(&text, locked(&text, &comment.unwrap_or_default()).into_iter().map(code));
    let draft = plan.passage(pieces, info)?;
    match data.first("value") {
        Some(value) => plan.translate(value.inner.clone(), vec![draft]),
        None => plan.translate(place, vec![Part::Written("<value>".into()), draft, Part::Written("</value>".into())]),
    }
    Ok(())
}

/// Escapes the draft of a label that writes `&&` for an ampersand, as a single one would mark an accelerator.
fn escaped_label(text: &str) -> String {
    xml::escaped(&text.replace(" & ", " && "))
}

/// What follows the `=` in each rule of a comment that has this name, such as `{MaxLength=12}`.
fn rules<'a>(comment: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    comment.match_indices('{').filter_map(move |(at, _)| {
        let rest = comment[at + 1..].strip_prefix(name)?.trim_start().strip_prefix('=')?;
        let mut is_quoted = false;
        let end = rest.find(|character| {
            is_quoted ^= character == '"';
            !is_quoted && matches!(character, '{' | '}')
        });
        Some(&rest[..end?])
    })
}

/// The places in `text` of the words that a comment's `{Locked="one","two"}` names, in order.
fn locked(text: &str, comment: &str) -> Vec<Range<usize>> {
    let words = rules(comment, "Locked").take(MAX_LOCKED).flat_map(|list| list.split('"').skip(1).step_by(2));
    // An argument is protected as it is.
    let words = words.filter(|word| !word.is_empty() && !word.contains(['{', '}'])).take(MAX_LOCKED);
    let mut places = Vec::from_iter(words.flat_map(|word| text.match_indices(word).map(|(at, _)| at..at + word.len())));
    places.sort_by_key(|place| (place.start, std::cmp::Reverse(place.end)));
    places.dedup_by(|later, earlier| later.start < earlier.end);
    places
}

fn name(element: &Element) -> &str {
    element.get("name").unwrap_or_default()
}

fn key(element: &Element) -> Key {
    Key::default().child((element.local_name(), name(element)))
}

fn value_key(data: &Element) -> Key {
    key(data).child("value")
}

fn comment(data: &Element) -> Option<String> {
    Some(data.first("comment")?.text().trim().to_owned()).filter(|comment| !comment.is_empty())
}

/// A resource's string. White space by itself counts only under `xml:space="preserve"`.
fn value(data: &Element) -> String {
    let Some(value) = data.first("value") else { return data.text().trim().to_owned() };
    let is_preserved = [data, value].iter().any(|element| element.has_value("xml:space", &["preserve"]));
    Some(value.text()).filter(|text| is_preserved || !text.trim_ascii().is_empty()).unwrap_or_default()
}

/// The place of a resource's `<value>`, or of the bare text that may stand for it.
fn value_place(data: &Element, text: &str) -> Option<Range<usize>> {
    if let Some(value) = data.first("value") {
        return Some(value.span.clone());
    }
    let end = data.elements().next().map_or(data.inner.end, |comment| comment.span.start);
    let bare = text[data.inner.start..end].trim_ascii_start();
    let start = end - bare.len();
    (!value(data).is_empty()).then(|| start..start + bare.trim_ascii_end().len())
}
