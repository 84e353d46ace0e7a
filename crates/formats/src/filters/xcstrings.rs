//! The filter for an Xcode string catalog.

use lichen_core::Result;

use crate::document::{Filter, FormatKind, Plan, Properties};

pub(super) struct Xcstrings;

impl Filter for Xcstrings {
    fn properties(&self) -> Properties {
        Properties {
            name: "xcstrings",
            endings: &[],
            description: "an Xcode string catalog",
            kind: FormatKind::Bilingual,
            xml_root: None,
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        Err(plan.error(0, "this format is not read yet; convert it to XLIFF"))
    }
}
