//! A document that is a zip archive of several XML parts, each of which is a document itself.

use std::collections::HashMap;

use lichen_core::{Error, LanguagePair, Result};

use super::{Document, Drafts, Plan, Typesetter};
use crate::archive::Archive;
use crate::{Input, input, xml};

/// An archive, and those of its members that are translated, each after its name.
pub(crate) struct Package {
    archive: Archive,
    pub parts: Vec<(String, Document)>,
}

impl Document {
    /// Reads and checks a file whose drafts `typesetter` lays out.
    pub(crate) fn read_typeset(input: Input, typesetter: &'static dyn Typesetter) -> Result<Self> {
        let Some(find_parts) = typesetter.parts() else {
            return Ok(Self { typesetter: Some(typesetter), ..Self::read(input, typesetter, |_| Ok(typesetter))? });
        };
        let mut archive = Archive::open(input.name(), input.read(input::MAX_BYTES)?)?;
        let mut parts = Vec::new();
        for name in find_parts(&mut archive)? {
            let path = archive.path_of(&name);
            let missing = || Error::in_file(&path, "this part is missing; open the document, and save it again");
            let bytes = archive.unpacked(&name)?.ok_or_else(missing)?;
            parts.push((name, Self::decoded(&path, &bytes, xml::encoding(&path, &bytes)?, |_| Ok(typesetter))?));
        }
        let package = Some(Package { archive, parts }.into());
        Self { typesetter: Some(typesetter), package, ..Self::new(input.name(), typesetter, String::new()) }.checked()
    }

    /// The bytes to write, given a draft for each passage of the document or of its parts.
    pub(super) fn typeset(
        &self,
        typesetter: &dyn Typesetter,
        languages: &LanguagePair,
        mut drafts: &[String],
    ) -> Result<Vec<u8>> {
        let mut written = |part: &Self| {
            let (text, used) = Drafts::written(typesetter, &mut Plan::new(part, Some(languages)), drafts)?;
            drafts = &drafts[used..];
            Ok::<_, Error>(text)
        };
        let Some(package) = &self.package else { return Ok(self.encoded(&written(self)?)) };
        let mut changed = HashMap::new();
        for (name, part) in &package.parts {
            let text = written(part)?;
            if text != part.text {
                changed.insert(&**name, part.encoded(&text));
            }
        }
        package.archive.with_replaced(&changed)
    }
}
