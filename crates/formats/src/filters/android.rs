//! Android's string resources, read as `aapt2` reads them.

use std::ops::Range;
use std::path::Path;

use lichen_core::Result;
use lichen_core::text::{Format, Kind, is_verbatim_tag, placeholders};

use crate::PluralForm;
use crate::codes::{Code, Fragment, Part, Role, spliced_parts};
use crate::document::{
    Container, Content, Entry, Filter, FormatKind, Key, Notation, Outline, PassageInfo, Plan, Properties, Syntax, icu,
    margin,
};
use crate::xml::{Element, Node, Xml};

const CDATA: [&str; 2] = ["<![CDATA[", "]]>"];

/// The filter for Android's string resources.
pub(super) struct Android;

impl Filter for Android {
    fn properties(&self) -> Properties {
        Properties {
            name: "android",
            endings: &[],
            description: "an Android strings file",
            kind: FormatKind::Strings,
            xml_root: Some("resources"),
        }
    }

    /// A language's file overrides the default one, so whatever is not to be translated is left out of it. A copy there
    /// would hide each later change to the original.
    fn read(&self, plan: &mut Plan) -> Result<()> {
        let mut xml = Xml::of_text(plan.path, plan.text);
        let root = xml.root()?;
        let file_name = plan.path.file_name().unwrap_or_default().to_string_lossy();
        let translates_file = !is_kept(&root) && !file_name.starts_with("donottranslate");
        while let Some(element) = xml.start()? {
            let resource = xml.filled(element)?;
            let items: Vec<&Element> = match kind(&resource) {
                "string" => vec![&resource],
                "string-array" | "plurals" => resource.all("item").collect(),
                _ => Vec::new(),
            };
            if items.iter().all(|item| is_reference(item) || is_colour(item)) || !translates_file || is_kept(&resource)
            {
                plan.left_out += 1;
                let start = resource.span.start - margin(plan.text, resource.span.start).len();
                plan.replace(start..resource.span.end, Vec::new());
                continue;
            }
            add_items(plan, &resource, &items)?;
        }
        Ok(())
    }

    fn outline<'a>(&self, path: &Path, text: &'a str) -> Result<Outline<'a>> {
        let leaf = |key: Key, element: &Element| {
            // The value takes in the end of the start tag, so that it can replace that of `<string/>`.
            let start = element.inner.start - if element.end_tag().is_empty() { "/>".len() } else { ">".len() };
            let is_blank = text[element.inner.clone()].trim_ascii().is_empty();
            let content = if is_blank { Content::Blank } else { Content::Filled };
            Entry { key, span: element.span.clone(), value: start..element.span.end, content }
        };
        let entry = |resource: &Element| {
            let whole = leaf(resource_key(resource), resource);
            if !matches!(kind(resource), "string-array" | "plurals") {
                return whole;
            }
            let key = |item: &Element, place| item_key(resource, item.get("quantity").unwrap_or_default(), place);
            let items = resource.all("item").enumerate().map(|(place, item)| leaf(key(item, place), item)).collect();
            let is_list = kind(resource) == "string-array";
            Entry {
                content: Content::Entries(Container { is_list, ..Container::of_element(resource, items) }),
                ..whole
            }
        };
        let root = Xml::of_text(path, text).whole()?;
        let root = Container::of_element(&root, root.elements().map(entry).collect());
        Ok(Outline { text, root, notation: Notation::Xml })
    }
}

fn add_items(plan: &mut Plan, resource: &Element, items: &[&Element]) -> Result<()> {
    let text = plan.text;
    let before = text[..resource.span.start].trim_ascii_end().strip_suffix("-->");
    // A comment that follows another resource on its line is that one's.
    let comment = before.and_then(|before| before.rsplit_once("<!--"));
    let comment =
        comment.filter(|found| found.0.trim_end_matches([' ', '\t']).ends_with('\n')).map(|found| found.1.trim());
    let given: Vec<_> =
        items.iter().map(|item| (item.get("quantity").unwrap_or_default(), &text[item.inner.clone()])).collect();
    for form in plan.plurals.forms(false, &given) {
        let item = items[form.place];
        let entry = item_key(resource, form.name, form.place);
        if kind(resource) == "plurals" {
            match &form.plural_form {
                None if form.name != "other" => _ = plan.optional.insert(entry, None),
                // People rightly leave out a form that only fractions or millions take, such as Russian's `other`.
                Some(PluralForm { index: None, sample: None, .. }) => {
                    plan.optional.insert(entry, Some(item_key(resource, "one", 0)));
                }
                _ => {}
            }
        }
        let info = PassageInfo {
            entry,
            plural_form: form.plural_form,
            comment: comment.map(str::to_owned),
            max_length: comment.and_then(length_limit),
            ..PassageInfo::default()
        };
        let parts = value(plan, resource, items[form.source], info)?;
        if form.is_new {
            let start = Part::Written(format!("<item quantity=\"{}\">", form.name));
            let end = Part::Written("</item>".into());
            let parts = [vec![start], parts, vec![end, plan.margin(item.span.start)]].concat();
            plan.replace(item.span.start..item.span.start, parts);
        } else if form.source != form.place && !item.end_tag().is_empty() {
            plan.replace(item.inner.clone(), parts);
        } else if form.source == form.place {
            plan.translate(item.inner.clone(), parts);
        }
    }
    Ok(())
}

/// The limit in a comment, as Android's own sources write it: `[CHAR LIMIT=20]`.
fn length_limit(comment: &str) -> Option<usize> {
    let rest =
        comment.split_once("CHAR LIMIT").or(comment.split_once("CHAR_LIMIT"))?.1.trim_start_matches([' ', '=', ':']);
    rest.split(|next: char| !next.is_ascii_digit()).next()?.parse().ok()
}

/// The type of a resource, such as `string`.
fn kind(resource: &Element) -> &str {
    match &*resource.name {
        "item" => resource.get("type").filter(|&kind| kind == "string").unwrap_or("item"),
        // A typed array may hold text as well as sizes and numbers.
        "array" if resource.all("item").all(|item| is_reference(item) || is_wording(item)) => "string-array",
        name => name,
    }
}

fn resource_key(resource: &Element) -> Key {
    // Both kinds of array share their names.
    let kind = kind(resource).trim_start_matches("string-");
    Key::default().child((kind, resource.get("name"), resource.get("product").unwrap_or("default")))
}

/// The key of one item of a resource. A string is its own only item.
fn item_key(resource: &Element, quantity: &str, place: usize) -> Key {
    match kind(resource) {
        "plurals" => resource_key(resource).child(quantity),
        "string-array" => resource_key(resource).child(place),
        _ => resource_key(resource),
    }
}

fn is_reference(item: &Element) -> bool {
    item.text().trim_ascii_start().starts_with(['@', '?'])
}

fn is_colour(item: &Element) -> bool {
    let text = item.text();
    let digits = text.trim_ascii().strip_prefix('#').unwrap_or_default();
    [3, 4, 6, 8].contains(&digits.len()) && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
}

fn is_wording(item: &Element) -> bool {
    let text = item.text();
    let text = text.trim_ascii();
    (text.starts_with(char::is_alphabetic) || text.contains(' ')) && !["true", "false"].contains(&text)
}

fn is_kept(element: &Element) -> bool {
    element.has_value("translatable", &["false"]) || element.has_value("translate", &["no", "false"])
}

fn is_verbatim(element: &Element) -> bool {
    is_kept(element)
        || is_verbatim_tag(&format!("<{} class=\"{}\">", element.name, element.get("class").unwrap_or_default()))
}

fn directives(text: &str) -> impl Iterator<Item = &str> {
    let printing = placeholders(text, Format::default())
        .into_iter()
        .filter(|found| matches!(found.kind, Kind::Text | Kind::Number));
    printing.map(|found| &text[found.range]).filter(|found| found.starts_with('%'))
}

/// Plans an item's text, and returns all that goes between its tags.
fn value(plan: &mut Plan, resource: &Element, item: &Element, info: PassageInfo) -> Result<Vec<Part>> {
    let whole = &plan.text[item.inner.clone()];
    let mut reader = Reader::default();
    let written = whole.trim_ascii();
    let start = item.inner.end - whole.trim_ascii_start().len();
    if is_kept(item) || is_reference(item) {
        plan.kept.add(1, "not to be translated");
        return Ok(vec![Part::Copied(item.inner.clone())]);
    }
    let cdata = written.strip_prefix(CDATA[0]).and_then(|rest| rest.strip_suffix(CDATA[1]));
    let (syntax, range) = match cdata.filter(|inside| !inside.contains(CDATA[1]) && !plan.is_ascii) {
        Some(inside) => (Syntax::AndroidCdata, start + CDATA[0].len()..start + CDATA[0].len() + inside.len()),
        None => (Syntax::Android, start..start + written.len()),
    };
    reader.add_children(item);
    // A string goes through `String.format` only if it has arguments.
    let is_formatted = directives(written).next().is_some() && !resource.has_value("formatted", &["false"]);
    let format = if is_formatted { Format::from_po_flags(&["java-printf-format".into()]) } else { Format::default() };
    let context = resource.get("name").map(str::to_owned);
    let parts = icu::message(plan, reader.pieces, PassageInfo { at: start, syntax, format, context, ..info })?;
    Ok(spliced_parts(item.inner.clone(), [(range, parts)]))
}

#[derive(Default)]
struct Reader {
    pieces: Vec<Fragment>,
    is_quoted: bool,
    /// Whether white space has come that counts only if something follows it.
    has_space: bool,
}

impl Reader {
    fn add_children(&mut self, parent: &Element) {
        for node in &parent.children {
            match node {
                Node::Text(text) => self.add_text(text),
                Node::Entity(span) | Node::Comment(span) => self.add_whole(span.clone(), None),
                // <xliff:g> holds what is not to be translated.
                Node::Element(element)
                    if element.name.ends_with(":g") || is_verbatim(element) || element.children.is_empty() =>
                {
                    self.add_whole(
                        element.span.clone(),
                        Some(element.text()).filter(|text| directives(text).eq([&**text])),
                    )
                }
                Node::Element(element) => {
                    self.add_tag(Code::new(Role::Opens, &element.name, element.start_tag()));
                    self.add_children(element);
                    self.add_tag(Code::new(Role::Closes, &element.name, element.end_tag()));
                }
            }
        }
    }

    fn add_text(&mut self, text: &str) {
        let mut characters = text.chars();
        while let Some(character) = characters.next() {
            let character = match character {
                '"' => {
                    self.is_quoted = !self.is_quoted;
                    continue;
                }
                _ if character.is_ascii_whitespace() && !self.is_quoted => {
                    self.has_space = !self.pieces.is_empty();
                    continue;
                }
                '\\' => match characters.next() {
                    Some('n') => Some('\n'),
                    Some('t') => Some('\t'),
                    Some('u') => Some(unicode(&mut characters).unwrap_or('u')),
                    other => other,
                },
                _ => Some(character),
            };
            self.add_space();
            character.into_iter().for_each(|character| self.add_character(character));
        }
    }

    fn add_character(&mut self, character: char) {
        match self.pieces.last_mut() {
            Some(Fragment::Text(text)) => text.push(character),
            _ => self.pieces.push(Fragment::Text(character.into())),
        }
    }

    fn add_space(&mut self) {
        if std::mem::take(&mut self.has_space) {
            self.add_character(' ');
        }
    }

    /// Adds a tag of style, which ends any quotation.
    fn add_tag(&mut self, code: Code) {
        self.add_space();
        self.pieces.push(Fragment::Code(code));
        self.is_quoted = false;
    }

    fn add_whole(&mut self, span: Range<usize>, alias: Option<String>) {
        // A translation may have its arguments in another order, and each is known by its directive.
        let code = Code::new(Role::Alone, alias.as_deref().unwrap_or_default(), span);
        let mut code = Code { alias, ..code };
        if self.is_quoted {
            code.written = [vec![Part::Written("\"".into())], code.written, vec![Part::Written("\"".into())]].concat();
        }
        self.add_space();
        self.pieces.push(Fragment::Code(code));
    }
}

/// Reads what follows `\u`: four digits, and a second such escape if they are half of a character.
fn unicode(characters: &mut std::str::Chars) -> Option<char> {
    let rest = characters.as_str();
    let unit = |at: usize| u16::from_str_radix(rest.get(at..at + 4)?, 16).ok();
    let second = unit(6).filter(|_| rest.get(4..6) == Some("\\u"));
    let character = char::decode_utf16([unit(0)?].into_iter().chain(second)).next()?.ok()?;
    *characters = rest[if character.len_utf16() == 2 { 10 } else { 4 }..].chars();
    Some(character)
}
