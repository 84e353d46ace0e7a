//! Directives that start with `%`: `%[n$][flags][width][.precision][length]conversion` and its relatives.

use std::borrow::Cow;
use std::ops::Range;

use super::chars::{identifier, run};
use super::fields::names_a_count;
use super::format::Percent;
use super::span::Kind;

/// A directive that has been read, with its length in bytes.
pub struct Directive {
    pub len: usize,
    pub kind: Kind,
    /// The arguments that it takes by position, in the order of consumption: width, precision, value.
    arguments: [Option<Argument>; 3],
}

/// A directive's reference to one argument, which has a `number` if it is written with one.
struct Argument {
    /// Where `n$` is written, or would be.
    range: Range<usize>,
    number: Option<usize>,
}

impl Directive {
    fn without_arguments(len: usize, kind: Kind) -> Self {
        Self { len, kind, arguments: [None, None, None] }
    }

    /// A directive that takes the next argument, and is not read any further.
    fn sequential(len: usize) -> Self {
        Self { len, kind: Kind::Text, arguments: [None, None, Some(Argument { range: 1..1, number: None })] }
    }

    /// The first argument that it consumes. `consumed` counts those that earlier directives took in order.
    pub fn argument(&self, consumed: &mut usize) -> Option<usize> {
        let number = |argument: &Argument| {
            argument.number.unwrap_or_else(|| {
                *consumed += 1;
                *consumed
            })
        };
        self.arguments.iter().flatten().map(number).min()
    }
}

/// The directive at the start of `bytes`, which begin with `%`.
pub fn directive(bytes: &[u8], dialect: Percent) -> Option<Directive> {
    let symbol = |len| Directive::without_arguments(len, Kind::Symbol);
    match (dialect, *bytes.get(1)?) {
        // In Qt, `%%1` is a percent sign before an argument.
        (Percent::Qt | Percent::Kde, b'%') if qt(&bytes[1..]).is_none() => Some(symbol(2)),
        (Percent::Qt | Percent::Kde, _) => qt(bytes),
        (Percent::Ocaml, b'!' | b'@' | b',') => Some(symbol(2)),
        (Percent::Ocaml | Percent::Script, _) if let Some(len) = compound(bytes) => Some(Directive::sequential(len)),
        (_, b'%') | (Percent::Gcc, b'<' | b'>' | b'\'' | b'{' | b'}' | b'R') | (Percent::Java, b'n') => Some(symbol(2)),
        (Percent::Guessed | Percent::Objc, b'a') if identifier(&bytes[1..]) == 3 && bytes.starts_with(b"%arg") => {
            Some(Directive::without_arguments(4, Kind::Number))
        }
        (Percent::Guessed, _) if let Some(len) = enclosed_variable(bytes) => {
            let kind = if names_a_count(&bytes[1..len - 1]) { Kind::Number } else { Kind::Text };
            Some(Directive::without_arguments(len, kind))
        }
        (Percent::Guessed, b'<') if let Some(found) = ruby_reference(bytes) => Some(found),
        (Percent::Literal, _) => lone_letter(bytes).map(symbol),
        (Percent::Guessed | Percent::Ruby, b'{') => {
            let len = 1 + enclosed(&bytes[1..], b'}')?;
            Some(Directive::without_arguments(
                len,
                if names_a_count(&bytes[2..len - 1]) { Kind::Number } else { Kind::Text },
            ))
        }
        // In plain text `%50` is a Turkish percentage.
        (Percent::Guessed, _) => printf(bytes, dialect)
            .or_else(|| qt(bytes).filter(|found| found.len == 2 || bytes[1] == b'L'))
            .or_else(|| lone_letter(bytes).map(symbol)),
        // Boost's `%1%`.
        (Percent::Script, b'1'..=b'9') if bytes.get(2) == Some(&b'%') => {
            Some(Directive::without_arguments(3, Kind::Text))
        }
        _ => printf(bytes, dialect),
    }
}

/// In a declared format, a `%` that `directive` cannot read: it is kept with whatever is joined to it, since to drop or
/// translate that would be worse. It is taken to consume the next argument.
pub fn unreadable(bytes: &[u8], dialect: Percent) -> Option<Directive> {
    let joined = &bytes[1..][..run(&bytes[1..], |byte| byte.is_ascii_graphic() && byte != b'%')];
    let len = 1 + joined.iter().rposition(|&byte| byte.is_ascii_alphanumeric() || byte == b'|').map_or(0, |at| at + 1);
    dialect.is_declared().then(|| match len == 1 || matches!(dialect, Percent::Qt | Percent::Kde) {
        true => Directive::without_arguments(1, Kind::Symbol),
        false => Directive::sequential(len),
    })
}

/// The length of an escape of `strftime` or of a program's own template: `%Y`, `%-H`.
fn lone_letter(bytes: &[u8]) -> Option<usize> {
    let start = 1 + usize::from(bytes[1] == b'-');
    (run(&bytes[start..], |byte| byte.is_ascii_alphabetic()) == 1).then_some(start + 1)
}

/// The length of a variable such as Windows's `%PATH%` or Symfony's `%name%`.
fn enclosed_variable(bytes: &[u8]) -> Option<usize> {
    let name = &bytes[1..][..identifier(&bytes[1..])];
    let after = bytes[1 + name.len()..].strip_prefix(b"%")?;
    let is_variable = if name.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_') {
        // One of two letters could be a part of an address, as in `%EF%BB`.
        name.len() > 2
    } else {
        // In `%dx%d` and `%ld%%` the second sign begins a directive of its own.
        let is_directive = after.first().is_some_and(|byte| byte.is_ascii_alphanumeric() || b"%(*@#".contains(byte))
            || matches!(after, [b'.' | b'-', b'0'..=b'9' | b'*', ..]);

        name.len() > 1 && name[0].is_ascii_alphabetic() && !is_directive
    };
    is_variable.then_some(name.len() + 2)
}

/// Reads Ruby's `%<name>d`, unless it may be a percent sign before a tag, as in `%<b>off</b>`.
fn ruby_reference(bytes: &[u8]) -> Option<Directive> {
    let name = identifier(&bytes[2..]);
    let is_named = name > 0 && bytes.get(2 + name) == Some(&b'>') && !bytes[2..].starts_with(b"PRI");
    let found = is_named.then(|| printf(bytes, Percent::Ruby))??;
    let spelling = &bytes[..found.len];
    let ends_word = !bytes.get(found.len).is_some_and(u8::is_ascii_alphabetic);
    (b"sdif".contains(spelling.last()?) && !spelling.contains(&b' ') && ends_word).then_some(found)
}

/// Reads Qt's `%1` to `%99`, `%L1` and `%n`.
fn qt(bytes: &[u8]) -> Option<Directive> {
    let start = 1 + usize::from(bytes.get(1) == Some(&b'L'));
    let (len, kind) = match run(&bytes[start..], |byte| byte.is_ascii_digit()) {
        0 if bytes.get(start) == Some(&b'n') => (1, Kind::Number),
        0 => return None,
        digits => (digits.min(2), if start == 2 { Kind::Number } else { Kind::Text }),
    };
    Some(Directive::without_arguments(start + len, kind))
}

/// The length of a directive that has a format of its own inside: D's `%-(%s, %)`, or OCaml's `%(%d%)` and `%{%d%}`.
fn compound(bytes: &[u8]) -> Option<usize> {
    const LONGEST: usize = 100;
    let start = 1 + usize::from(bytes.get(1) == Some(&b'-'));
    let (opening, closing) = [(b'(', b')'), (b'{', b'}')].into_iter().find(|pair| bytes.get(start) == Some(&pair.0))?;
    let mut depth = 1;
    for (at, pair) in bytes.windows(2).enumerate().take(LONGEST).skip(start) {
        depth += usize::from(pair == [b'%', opening] || bytes[at..].starts_with(&[b'%', b'-', opening]));
        depth -= usize::from(pair == [b'%', closing]);
        if depth == 0 {
            return Some(at + 2);
        }
    }
    None
}

/// The length of `(name)`, with its brackets.
fn enclosed(bytes: &[u8], close: u8) -> Option<usize> {
    let name = run(&bytes[1..], |byte| byte != close && byte != b'%' && !byte.is_ascii_control());
    (bytes.get(1 + name) == Some(&close)).then_some(name + 2)
}

fn printf(bytes: &[u8], dialect: Percent) -> Option<Directive> {
    let declared = dialect.is_declared();
    let mut cursor = Cursor { bytes, at: 1 };
    let name = match (dialect, cursor.peek()) {
        (Percent::Python | Percent::Guessed, b'(') => enclosed(&bytes[1..], b')')?,
        (Percent::Ruby, b'<') => enclosed(&bytes[1..], b'>')?,
        (Percent::Java, b'<') => 1,
        _ => 0,
    };
    cursor.at += name;
    let mut value = if dialect == Percent::Pascal { cursor.index(b"", b":", 0) } else { cursor.argument() };
    // Xcode may give an argument a name as well, as in `%1$(count)lld`.
    if dialect == Percent::Objc && cursor.peek() == b'(' {
        cursor.at += enclosed(cursor.rest(), b')')?;
    }
    cursor.skip(match dialect {
        // Without the space flag, "50% of" is text.
        Percent::Guessed => b"-+#0'",
        Percent::Gcc => b"q+#",
        Percent::Java => b"-+#0 ,(",
        _ => b"-+#0' I",
    });
    let width = cursor.amount(dialect);
    let precision = if cursor.eat(b".") { cursor.amount(dialect) } else { None };
    if matches!(dialect, Percent::Go | Percent::Guessed) && cursor.peek() == b'[' {
        value = cursor.index(b"[", b"]", 1);
    }
    let conversion = cursor.conversion(dialect)?;
    if matches!(dialect, Percent::Objc | Percent::Guessed) && bytes[..cursor.at].ends_with(b"#@") {
        let variable = run(cursor.rest(), |byte| byte > b' ' && !b"%@".contains(&byte));
        cursor.at += if cursor.rest().get(variable) == Some(&b'@') { variable + 1 } else { 0 };
    }
    let is_word = !declared && bytes[1] == b'\'' && cursor.peek().is_ascii_alphabetic();
    let kind = match conversion {
        _ if is_word => return None,
        b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'e' | b'f' | b'g' => Kind::Number,
        b'E' | b'F' | b'G' | b'a' | b'A' if matches!(dialect, Percent::C | Percent::Objc | Percent::Script) => {
            Kind::Number
        }
        b'D' | b'O' | b'U' if dialect == Percent::Objc => Kind::Number,
        b'n' | b'm' if dialect == Percent::Pascal => Kind::Number,
        b's' if name > 2 && names_a_count(&bytes[2..name]) => Kind::Number,
        b's' | b'c' | b'p' | b'm' | b'@' => Kind::Text,
        b'v' | b'q' if bytes[cursor.at - 2] == b']' => Kind::Text,
        b'r' if !declared && !cursor.peek().is_ascii_alphabetic() => Kind::Text,
        b'%' if declared => Kind::Symbol,
        b'n' | b'S' | b'C' if declared => Kind::Text,
        letter if declared && !matches!(dialect, Percent::C | Percent::Objc) && letter.is_ascii_alphabetic() => {
            Kind::Text
        }
        _ => return None,
    };
    let takes_value = name == 0 && conversion != b'%' && (conversion != b'm' || dialect == Percent::Pascal);
    Some(Directive { len: cursor.at, kind, arguments: [width, precision, takes_value.then_some(value)] })
}

struct Cursor<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Cursor<'_> {
    fn rest(&self) -> &[u8] {
        &self.bytes[self.at..]
    }

    fn peek(&self) -> u8 {
        self.rest().first().copied().unwrap_or(0)
    }

    fn eat(&mut self, prefix: &[u8]) -> bool {
        let found = self.rest().starts_with(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    fn skip(&mut self, set: &[u8]) {
        self.at += run(self.rest(), |byte| set.contains(&byte));
    }

    /// Reads an optional `n$`.
    fn argument(&mut self) -> Argument {
        self.index(b"", b"$", 1)
    }

    /// Reads an argument's optional number between two marks, in a dialect that counts from `first`.
    fn index(&mut self, opening: &[u8], closing: &[u8], first: usize) -> Argument {
        let start = self.at;
        let inside = self.rest().strip_prefix(opening).unwrap_or_default();
        let (digits, after) = inside.split_at(run(inside, |byte| byte.is_ascii_digit()));
        let number = str::from_utf8(digits).ok().and_then(|digits| digits.parse::<usize>().ok());
        let number = number.filter(|&number| number >= first && after.starts_with(closing));
        self.at += number.map_or(0, |_| opening.len() + digits.len() + closing.len());
        Argument { range: start..self.at, number: number.map(|number| (number - first).saturating_add(1)) }
    }

    /// Reads a width or a precision, which takes an argument when it is `*`.
    fn amount(&mut self, dialect: Percent) -> Option<Argument> {
        if dialect == Percent::Go {
            let argument = self.index(b"[", b"]*", 1);
            if argument.number.is_some() {
                return Some(argument);
            }
        }
        if self.eat(b"*") {
            return Some(self.argument());
        }
        self.skip(b"0123456789");
        None
    }

    /// Passes the length modifier and the conversion, and gives the conversion's letter.
    fn conversion(&mut self, dialect: Percent) -> Option<u8> {
        if self.rest().starts_with(b"<PRI") {
            let name = identifier(&self.rest()[1..]);
            let letter = *self.rest().get(4)?;
            self.at += 1 + name;
            return self.eat(b">").then_some(letter);
        }
        let modifiers: &[u8] = match dialect {
            Percent::C | Percent::Guessed | Percent::Objc | Percent::Python => b"hlLqjzZt",
            // Perl's `%vd` prints a version.
            Percent::Script => b"hlLqjzZtvV",
            Percent::Ocaml => b"lLn",
            Percent::Gcc => b"lwzt",
            Percent::Java => b"tT",
            _ => b"",
        };
        let length = run(self.rest(), |byte| modifiers.contains(&byte)).min(2);
        // In other languages a modifier's letter may be the conversion itself, as JavaScript's `%j` is.
        if dialect == Percent::Java || self.rest().get(length).is_some_and(|next| b"diouxXeEfFgGaAcsn".contains(next)) {
            self.at += length;
        }
        let letter = *self.rest().first()?;
        self.at += 1;
        Some(letter)
    }
}

/// The directives in `text`, each with its offset.
pub fn directives(text: &str, dialect: Percent) -> impl Iterator<Item = (usize, Directive)> {
    let mut end = 0;
    text.match_indices('%').filter_map(move |(at, _)| {
        let found = (at >= end).then(|| directive(&text.as_bytes()[at..], dialect))??;
        end = at + found.len;
        Some((at, found))
    })
}

/// Replaces each `n$`, or the place for one, with what `number` gives. It is called in the order of consumption.
fn renumbered(text: &str, mut number: impl FnMut() -> String) -> String {
    if text.starts_with('%') && compound(text.as_bytes()).is_some() {
        return text.to_owned();
    }
    let reads_whole =
        |&dialect: &Percent| directives(text, dialect).next().is_some_and(|(_, found)| found.len == text.len());
    let dialect = [Percent::Script, Percent::Gcc, Percent::Java].into_iter().find(reads_whole).unwrap_or(Percent::Objc);
    let mut edits = Vec::new();
    for (at, found) in directives(text, dialect) {
        edits.extend(
            found
                .arguments
                .into_iter()
                .flatten()
                .map(|argument| (at + argument.range.start..at + argument.range.end, number())),
        );
    }
    edits.sort_by_key(|edit| edit.0.start);
    super::spliced(text, edits)
}

/// `%2$s` as `%s`, and `%2$.*1$s` as `%.*s`. Any other placeholder comes back as it is.
pub fn unnumbered(directive: &str) -> Cow<'_, str> {
    if directive.contains('$') { renumbered(directive, String::new).into() } else { directive.into() }
}

/// The reverse of [`unnumbered`], given the first argument consumed: `%.*s` at 1 is `%2$.*1$s`.
/// It also numbers the directives inside a tag, such as `<a href="%s">`.
pub fn numbered(directive: &str, argument: usize) -> String {
    let mut next = argument;
    renumbered(directive, || {
        let number = format!("{next}$");
        next = next.saturating_add(1);
        number
    })
}
