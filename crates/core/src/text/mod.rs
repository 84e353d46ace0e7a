//! The parts of a message that are not words: placeholders, inline syntax, layout and keyboard accelerators.
//!
//! Every scanner here is linear in its input.

mod align;
mod chars;
mod composed;
mod dates;
mod directives;
mod edits;
mod elements;
mod emphasis;
mod escape_codes;
mod fields;
mod filters;
mod format;
mod halves;
mod inline;
mod layout;
mod lines;
mod markup;
mod mnemonics;
mod names;
mod order;
mod placeholder;
mod printf;
mod protected;
mod rst;
mod sentences;
mod spacing;
mod span;
mod structure;
mod tags;
#[cfg(test)]
mod tests;
mod tokens;
mod undeclared;

pub use align::aligned_segments;
pub use chars::{columns, is_quote, is_unspaced};
pub use composed::{composed, unaccented};
pub use dates::is_strftime;
pub use directives::same_directives;
pub use edits::{on_one_line, spliced};
pub use elements::is_verbatim_tag;
pub use emphasis::{Emphasis, without_emphasis};
pub use format::Format;
pub use halves::halves;
pub use layout::Layout;
pub use mnemonics::{Mnemonic, Mnemonics};
pub use order::{hides_sequential, keeps_code_order, sequence};
pub use placeholder::placeholders;
pub use printf::{numbered, unnumbered};
pub use protected::protected_spans;
pub use rst::{Italics, restored_rst};
pub use spacing::{breakable, single_spaced, with_no_break_spaces};
pub use span::{Kind, Placeholder};
pub use tokens::{Spacing, Token};

pub use crate::visible::visible;
