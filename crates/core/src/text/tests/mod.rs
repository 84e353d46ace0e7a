//! Model-written examples, and properties checked on seeded random text.

mod layout;
mod mnemonics;
mod placeholders;
mod properties;
mod syntax;

use super::Format;

/// The format that a `#,` line declares.
fn format(flags: &str) -> Format {
    Format::from_po_flags(&flags.split(", ").map(str::to_owned).collect::<Vec<_>>())
}
