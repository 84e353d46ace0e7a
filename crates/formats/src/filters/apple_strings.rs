//! The filter for an Apple strings file.

use lichen_core::Result;

use crate::document::{Filter, FormatKind, Plan, Properties};

pub(super) struct AppleStrings;

impl Filter for AppleStrings {
    fn properties(&self) -> Properties {
        Properties {
            name: "strings",
            endings: &[],
            description: "an Apple strings file",
            kind: FormatKind::Strings,
            xml_root: None,
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        Err(plan.error(0, "this format is not read yet; convert it to XLIFF"))
    }
}
