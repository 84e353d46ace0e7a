//! A message in ICU's syntax, by itself, as a small document.

use std::path::Path;

use lichen_core::Result;

use super::existing::pair;
use super::{Braces, Document, Filter, FormatKind, Passage, PassageInfo, Plan, Properties, Syntax, icu};
use crate::codes::Fragment;

/// The filter for one message. No file has this format, so it is not in the registry.
struct Message;

impl Filter for Message {
    fn properties(&self) -> Properties {
        Properties { name: "icu", endings: &[], description: "a message", kind: FormatKind::Page, xml_root: None }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        let info = PassageInfo { syntax: Syntax::Custom(str::to_owned), braces: Braces::Icu, ..PassageInfo::default() };
        let parts = icu::message(plan, vec![Fragment::Text(plan.text.to_owned())], info)?;
        plan.translate(0..plan.text.len(), parts);
        Ok(())
    }
}

impl Document {
    /// A document for a message in ICU's syntax that has come in some other format. `None` if the text is not one.
    pub fn of_message(text: &str) -> Option<Self> {
        icu::is_icu(text).then(|| Self::new(Path::new("a message"), &Message, text.to_owned()))
    }
}

impl Passage {
    /// The passage's own part of a translation of its whole [message](Self::message), if that has the same branch.
    pub fn part_of(&self, translation: &str) -> Option<String> {
        let document = Document::of_message(translation)?;
        let passages = document.plan(None).ok()?.passages;
        passages.iter().find(|other| other.info.branch == self.info.branch).map(|other| pair(self, other).target)
    }
}
