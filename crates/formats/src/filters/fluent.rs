//! The filter for a Fluent file.

use lichen_core::Result;

use crate::document::{Filter, FormatKind, Plan, Properties};

pub(super) struct Fluent;

impl Filter for Fluent {
    fn properties(&self) -> Properties {
        Properties {
            name: "fluent",
            endings: &[],
            description: "a Fluent file",
            kind: FormatKind::Strings,
            xml_root: None,
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        Err(plan.error(0, "this format is not read yet; convert it to XLIFF"))
    }
}
