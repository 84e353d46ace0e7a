//! The filter for YAML.

use lichen_core::Result;

use crate::document::{Filter, FormatKind, Plan, Properties};

pub(super) struct Yaml;

impl Filter for Yaml {
    fn properties(&self) -> Properties {
        Properties { name: "yaml", endings: &[], description: "YAML", kind: FormatKind::Strings, xml_root: None }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        Err(plan.error(0, "this format is not read yet; convert it to XLIFF"))
    }
}
