//! Android merges all the files of a folder, so a string may be translated in another file than its source's namesake.

use std::collections::HashSet;
use std::path::Path;

use crate::files::read_if_present;
use crate::translation::{Parsed, Translation};

/// Makes a message that another file of the translation's folder has count as not missing. A draft of it would be a
/// duplicate resource, which fails the app's build.
pub fn skip_translated_elsewhere(root: &Path, translation: &mut Translation) {
    let format = translation.source.file.format();
    let mut forms = translation.units.iter().flat_map(|unit| &unit.forms);
    if "android".parse() != Ok(format) || !forms.any(|form| form.is_missing) {
        return;
    }
    let folder = translation.path.parent().unwrap_or(Path::new(""));
    // A folder that has the source too holds several languages, and so is none that Android merges.
    if translation.file.source.as_ref().is_some_and(|source| source.parent() == Some(folder)) {
        return;
    }
    let names = std::fs::read_dir(root.join(folder)).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let is_sibling = |path: &&Path| path != translation.path && path.extension().is_some_and(|ending| ending == "xml");
    let units_of = |path: &Path| {
        let parsed = Parsed::new(root, path, format, read_if_present(root, path).ok()??).ok()?;
        Some(parsed.file.units(None, &translation.languages).ok()?.units)
    };
    let paths = Vec::from_iter(names.map(|name| folder.join(name)));
    let units = paths.iter().map(|path| path.as_path()).filter(is_sibling).filter_map(units_of).flatten();
    let keys: HashSet<String> = units.map(|unit| unit.key).collect();
    for unit in translation.units.iter_mut().filter(|unit| unit.translation.is_empty() && keys.contains(&unit.key)) {
        unit.forms.iter_mut().for_each(|form| form.is_missing = false);
    }
}
