//! The filter for a Java properties file.

use lichen_core::Result;

use crate::document::{Filter, FormatKind, Plan, Properties};

pub(super) struct JavaProperties;

impl Filter for JavaProperties {
    fn properties(&self) -> Properties {
        Properties {
            name: "properties",
            endings: &[],
            description: "a Java properties file",
            kind: FormatKind::Strings,
            xml_root: None,
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        Err(plan.error(0, "this format is not read yet; convert it to XLIFF"))
    }
}
