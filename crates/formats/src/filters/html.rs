//! Pages of HTML, with any front matter and template tags.

use std::sync::LazyLock;

use lichen_core::Result;
use regex::Regex;

use super::page::masks::{Masked, overwrite};
use super::page::structure::Structure;
use super::page::walker::Page;
use super::page::{front_matter, pattern, templates, units};
use crate::document::{Changes, FilePair, Filter, FormatKind, Plan, Properties, Units};

/// Elements in which `{{` may be no template's.
static CODE_ELEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let elements =
        ["code", "script", "style"].map(|name| format!(r"(?i-u:<{name})[ \t\r\n>](?s:.*?)(?:(?i-u:</{name})|\z)"));
    pattern(&elements.join("|"))
});

/// The filter for HTML pages.
pub(super) struct Html;

impl Filter for Html {
    fn properties(&self) -> Properties {
        Properties {
            name: "html",
            endings: &["html", "htm"],
            description: "an HTML page",
            kind: FormatKind::Page,
            xml_root: None,
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        read(plan).map(drop)
    }

    fn units(&self, files: FilePair) -> Result<Units> {
        units::units(files, structure)
    }

    fn written(&self, files: FilePair, changes: &Changes) -> Result<Vec<u8>> {
        units::written(files, changes, structure)
    }
}

fn read(plan: &mut Plan) -> Result<Page> {
    let front_matter = front_matter::read(plan)?;
    let body = front_matter.end;
    let mut masked = Masked::new(plan.text);
    overwrite(&mut masked.text, 0..body, ' ');
    let code: Vec<_> = CODE_ELEMENT.find_iter(&masked.text).map(|element| element.range()).collect();
    let mut masks = templates::find(&masked.text, &code);
    templates::set_apart(&masked.text, &mut masks);
    masked.hide(masks);
    let mut page = Page::new(masked);
    page.add_markup(plan, body..plan.text.len())?;
    // The file is UTF-8, or it would not have been read. If it says otherwise, ASCII is right either way.
    plan.is_ascii = page.declares_other_encoding && plan.document.mark.is_empty();
    page.structure.front_matter = front_matter;
    page.end(plan).map(|()| page)
}

/// Plans the page's passages, and finds its elements.
fn structure(plan: &mut Plan) -> Result<Structure> {
    let Page { mut structure, masked, .. } = read(plan)?;
    structure.add_statements(plan.text, &masked, &[]);
    Ok(structure)
}
