//! Which format-string syntax a message is written in.

/// The syntax that a message declares. The default is plain text, in which only unmistakable directives count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Format {
    pub(super) percent: Percent,
    pub(super) fields: Fields,
    /// Whether the stand-ins for inline codes must keep their order, as they may hide directives.
    pub(super) orders_codes: bool,
}

/// The dialect of the directives that start with `%`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Percent {
    #[default]
    Guessed,
    /// The message says that it is no printf string.
    Literal,
    C,
    Gcc,
    /// Go's printf, which numbers an argument as `%[2]s`.
    Go,
    Java,
    /// The printf of Lua and Modula-2, which cannot number arguments.
    Lua,
    /// Foundation's, which adds to C's the variables of Apple's plurals: `%#@name@`, and `%arg` within one.
    Objc,
    Ocaml,
    /// Object Pascal's format, which numbers an argument as `%1:s`, from zero.
    Pascal,
    Python,
    Ruby,
    /// The printf of other languages, with C's numbering and conversions of their own.
    Script,
    Qt,
    /// Qt's syntax, in which a plural form may leave out one argument.
    Kde,
}

/// The syntax of directives that do not start with `%`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Fields {
    #[default]
    Guessed,
    /// Python and C#, which write a literal brace twice.
    Braces,
    PerlBraces,
    /// Java's `MessageFormat`, in which an apostrophe quotes.
    Java,
    Shell,
    Lisp,
}

impl Percent {
    pub(super) fn is_declared(self) -> bool {
        !matches!(self, Self::Guessed | Self::Literal)
    }
}

impl Format {
    /// The format that also finds directives with spaces, such as `% d`, for code that must not cut one and knows no
    /// flags.
    pub(super) const PERMISSIVE: Self = Self { percent: Percent::Python, fields: Fields::Guessed, orders_codes: false };

    /// Reads the flags of a PO entry, one flag to a string. Unknown flags are ignored.
    pub fn from_po_flags(flags: &[String]) -> Self {
        let mut format = Self::default();
        for name in flags.iter().filter_map(|flag| flag.trim().strip_suffix("-format")) {
            // msgfmt checks `possible-c-format` as it does `c-format`.
            match name.strip_prefix("possible-").unwrap_or(name) {
                "c" => format.percent = Percent::C,
                "objc" => format.percent = Percent::Objc,
                "gcc-internal" | "gfc-internal" => format.percent = Percent::Gcc,
                "java-printf" => format.percent = Percent::Java,
                "go" => format.percent = Percent::Go,
                "lua" | "modula2" => format.percent = Percent::Lua,
                "object-pascal" => format.percent = Percent::Pascal,
                "ocaml" => format.percent = Percent::Ocaml,
                "python" => format.percent = Percent::Python,
                "ruby" => format.percent = Percent::Ruby,
                "awk" | "boost" | "d" | "elisp" | "javascript" | "librep" | "perl" | "php" | "sh-printf" | "tcl" => {
                    format.percent = Percent::Script;
                }
                "qt" | "qt-plural" | "smalltalk" | "ycp" => format.percent = Percent::Qt,
                "kde" | "kde-kuit" => format.percent = Percent::Kde,
                "no-c" | "no-python" if !format.percent.is_declared() => format.percent = Percent::Literal,
                "python-brace" | "csharp" | "c++" | "rust" => format.fields = Fields::Braces,
                "perl-brace" => format.fields = Fields::PerlBraces,
                "java" => format.fields = Fields::Java,
                "sh" => format.fields = Fields::Shell,
                "scheme" | "lisp" => format.fields = Fields::Lisp,
                _ => {}
            }
        }
        format
    }

    /// This format for a message whose inline codes may hide directives such as `%s`. A search then keeps their
    /// stand-ins in order.
    pub fn with_ordered_codes(self) -> Self {
        Self { orders_codes: true, ..self }
    }

    /// Whether the message declares no syntax.
    pub fn is_plain(self) -> bool {
        Self { orders_codes: false, ..self } == Self::default()
    }

    /// Whether a translation may reorder its arguments by writing `%2$s`. A hidden directive cannot be given a number.
    pub fn allows_numbering(self) -> bool {
        !self.orders_codes
            && matches!(
                self.percent,
                Percent::C
                    | Percent::Gcc
                    | Percent::Java
                    | Percent::Objc
                    | Percent::Ocaml
                    | Percent::Ruby
                    | Percent::Script
            )
    }

    /// Whether an apostrophe in the text must be written twice.
    pub fn doubles_apostrophes(self) -> bool {
        self.fields == Fields::Java
    }

    /// The characters that a translation may use only inside a placeholder, or msgfmt may reject it.
    pub fn reserved(self) -> &'static [char] {
        let with_percent: &[char] = match self.fields {
            Fields::Guessed => &['%'],
            Fields::Braces | Fields::PerlBraces | Fields::Java => &['%', '{', '}'],
            Fields::Shell => &['%', '$'],
            Fields::Lisp => &['%', '~'],
        };
        &with_percent[usize::from(!self.percent.is_declared())..]
    }
}
