//! The filter for a Qt translation file.

use lichen_core::Result;

use crate::document::{Filter, FormatKind, Plan, Properties};

pub(super) struct Qt;

impl Filter for Qt {
    fn properties(&self) -> Properties {
        Properties {
            name: "qt",
            endings: &[],
            description: "a Qt translation file",
            kind: FormatKind::Bilingual,
            xml_root: Some("TS"),
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        Err(plan.error(0, "this format is not read yet; convert it to XLIFF"))
    }
}
