//! The filter for a .NET resource file.

use lichen_core::Result;

use crate::document::{Filter, FormatKind, Plan, Properties};

pub(super) struct Resx;

impl Filter for Resx {
    fn properties(&self) -> Properties {
        Properties {
            name: "resx",
            endings: &[],
            description: "a .NET resource file",
            kind: FormatKind::Strings,
            xml_root: Some("root"),
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        Err(plan.error(0, "this format is not read yet; convert it to XLIFF"))
    }
}
