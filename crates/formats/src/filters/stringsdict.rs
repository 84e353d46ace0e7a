//! The filter for an Apple stringsdict file.

use lichen_core::Result;

use crate::document::{Filter, FormatKind, Plan, Properties};

pub(super) struct Stringsdict;

impl Filter for Stringsdict {
    fn properties(&self) -> Properties {
        Properties {
            name: "stringsdict",
            endings: &[],
            description: "an Apple stringsdict file",
            kind: FormatKind::Strings,
            xml_root: Some("plist"),
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        Err(plan.error(0, "this format is not read yet; convert it to XLIFF"))
    }
}
