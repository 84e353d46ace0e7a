//! TMX 1.1 to 1.4, a unit at a time.

use lichen_core::Result;
use lichen_core::text::is_verbatim_tag;

use super::{MemoryFile, OTHER_LANGUAGES, Pair};
use crate::codes::{self, Code, Fragment, Role};
use crate::languages::{LanguageMatcher, choose};
use crate::xml::{Element, Node, Xml};

/// The types of `<prop>` and `<ph>` in which an export keeps what TMX has no place for.
pub(super) const CONTEXT: &str = "x-lichen-context";
pub(super) const PLURAL_FORM: &str = "x-lichen-plural-form";
pub(super) const CORRECTION: &str = "x-lichen-correction";
pub(super) const CHARACTER: &str = "x-lichen-character";

/// Adds the units of a TMX file to `file`, and returns whether any has the two languages.
pub(super) fn read(xml: &mut Xml, matcher: &mut LanguageMatcher, file: &mut MemoryFile) -> Result<bool> {
    let mut has_languages = false;
    while let Some(element) = xml.start()? {
        if element.local_name() != "tu" {
            continue;
        }
        let unit = xml.filled(element)?;
        let variants: Vec<&Element> = unit.all("tuv").collect();
        // Before 1.3 the attribute was `lang`.
        let rate = |variant: &&Element| matcher.rate(variant.get("xml:lang").or(variant.get("lang")).unwrap_or("none"));
        let Some((places, nearness)) = choose(&variants.iter().map(rate).collect::<Vec<_>>()) else {
            file.skipped.add(1, OTHER_LANGUAGES);
            continue;
        };
        has_languages = true;
        let [source, target] = places.map(|at| variants[at].first("seg").map_or(Vec::new(), pieces));
        if codes::is_blank(&source) || codes::is_blank(&target) {
            file.skipped.add(1, "with a blank side");
            continue;
        }
        let property = |name| unit.all("prop").find(|prop| prop.get("type") == Some(name)).map(Element::text);
        let context = property(CONTEXT);
        let plural_form = property(PLURAL_FORM).and_then(|form| form.parse().ok());
        let date = date(&unit).max(date(variants[places[1]])).unwrap_or(0);
        let is_correction = property(CORRECTION).is_some_and(|value| value.trim() == "yes");
        file.found
            .push(((nearness, date), Pair { context, plural_form, is_correction, ..codes::pair(&source, &target) }));
    }
    Ok(has_languages)
}

/// When an element was last changed, as the number that the digits of `20240302T051308Z` make.
fn date(element: &Element) -> Option<u64> {
    let written = element.get("changedate").or(element.get("creationdate"))?;
    written.chars().filter(char::is_ascii_digit).chain(std::iter::repeat('0')).take(14).collect::<String>().parse().ok()
}

fn pieces(parent: &Element) -> Vec<Fragment> {
    let mut all = Vec::new();
    for node in &parent.children {
        let element = match node {
            Node::Element(element) => element,
            Node::Text(text) => {
                all.push(Fragment::Text(text.clone()));
                continue;
            }
            Node::Entity(_) => {
                all.push(Fragment::Code(Code::default()));
                continue;
            }
            Node::Comment(_) => continue,
        };
        // `i` pairs the halves within one language, and `x` the same code across languages.
        let code = |role| {
            let key = element.get("x").map_or_else(|| element.text(), str::to_owned);
            let pair = element.get("i").unwrap_or_default().to_owned();
            let is_verbatim = element.local_name() == "bpt" && is_verbatim_tag(&element.text());
            Fragment::Code(Code { role, pair, key, is_verbatim, ..Code::default() })
        };
        let character = || char::from_u32(u32::from_str_radix(&element.text(), 16).ok()?);
        match element.local_name() {
            "bpt" => all.push(code(Role::Opens)),
            "ept" => all.push(code(Role::Closes)),
            "ph" if element.get("type") == Some(CHARACTER) => {
                all.extend(character().map(|found| Fragment::Text(found.into())))
            }
            "ph" | "ut" if let Some((role, name)) = codes::half_of_pair(&element.text()) => {
                let is_verbatim = is_verbatim_tag(&element.text());
                all.push(Fragment::Code(Code {
                    role,
                    pair: name.into(),
                    key: element.text(),
                    is_verbatim,
                    ..Code::default()
                }));
            }
            "ph" | "it" | "ut" => all.push(code(Role::Alone)),
            _ if element.children.is_empty() => all.push(code(Role::Alone)),
            _ => all.extend([code(Role::Opens)].into_iter().chain(pieces(element)).chain([code(Role::Closes)])),
        }
    }
    codes::with_verbatim_joined(all)
}
