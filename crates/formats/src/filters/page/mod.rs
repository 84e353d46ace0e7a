//! What the filters for HTML and Markdown pages share: prose, front matter, and the syntax of site generators.

pub(super) mod anchors;
pub(super) mod arguments;
pub(super) mod forms;
pub(super) mod front_matter;
pub(super) mod generator;
pub(super) mod masks;
pub(super) mod prose;
pub(super) mod tags;
pub(super) mod templates;
