//! The filter for a table.

use lichen_core::Result;

use crate::document::{Filter, FormatKind, Plan, Properties};

pub(super) struct Csv;

impl Filter for Csv {
    fn properties(&self) -> Properties {
        Properties { name: "csv", endings: &[], description: "a table", kind: FormatKind::Bilingual, xml_root: None }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        Err(plan.error(0, "this format is not read yet; convert it to XLIFF"))
    }
}
