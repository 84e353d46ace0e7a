//! ARPA files of n-grams. They hold logarithms to base ten; callers see natural ones.

use std::borrow::Cow;
use std::f32::consts::{LN_10, LOG10_E};
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use lichen_core::{Error, Result};

use crate::Lines;
use crate::input::has_extension;

/// The value that the format writes for the logarithm of zero.
const NEVER: f32 = -99.0;

/// The characters that would part a word in an ARPA file. Their Unicode pictures stand in for them there.
const BLANKS: [char; 4] = ['\t', '\u{b}', '\u{c}', '\r'];
const PICTURES: [char; 4] = ['␉', '␋', '␌', '␍'];

/// Whether a file's name ends in `.arpa`, with or without `.gz`.
pub fn is_named(path: &Path) -> bool {
    has_extension(path, "arpa") || has_extension(path, "gz") && has_extension(&path.with_extension(""), "arpa")
}

/// Calls `visit` with each n-gram of a file, its log probability and its log backoff. An error from `visit` is reported
/// at the n-gram's line.
pub fn read<E: Display>(
    path: &Path,
    mut visit: impl FnMut(&[&str], f32, f32) -> std::result::Result<(), E>,
) -> Result<()> {
    let mut reader = Reader::default();
    for (line, number) in Lines::open(path)?.zip(1..) {
        let line = line?;
        if reader.take(line.trim_ascii(), &mut visit).map_err(|problem| Error::at_line(path, number, problem))? {
            return Ok(());
        }
    }
    Err(Error::in_file(
        path,
        match reader.has_begun {
            true => "it stops before \\end\\, so it is cut short; get a whole copy",
            false => {
                "this is neither a Lichen model nor an ARPA file, which has a \\data\\ line; make one with `lichen lm train`"
            }
        },
    ))
}

/// What is wrong with a line of an ARPA file.
#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("expected \"ngram {0}=COUNT\"; correct the header")]
    Header(usize),
    #[error("expected a probability, {0} words and perhaps a backoff; correct the line")]
    Fields(usize),
    #[error("{0} is above zero, so it is no log probability; correct the line")]
    AboveZero(String),
    #[error("the header gives {size} {order}-grams, but there are {seen}; correct the header")]
    Count { order: usize, size: usize, seen: usize },
    #[error("expected {0} by the header's orders; correct the header or this line")]
    Section(String),
    #[error("{0:?} is not a number such as -1.25; correct the line")]
    Number(String),
    #[error("{0}")]
    Refused(String),
}

#[derive(Default)]
struct Reader {
    has_begun: bool,
    /// The header's number of n-grams for each order.
    sizes: Vec<usize>,
    /// The order of the current section, or zero in the header.
    order: usize,
    seen: usize,
}

impl Reader {
    /// Reads one line, and returns whether it was the file's `\end\`.
    fn take<E: Display>(
        &mut self,
        line: &str,
        visit: &mut impl FnMut(&[&str], f32, f32) -> std::result::Result<(), E>,
    ) -> std::result::Result<bool, Problem> {
        if !self.has_begun || line.is_empty() {
            self.has_begun |= line.eq_ignore_ascii_case("\\data\\");
        } else if line.starts_with('\\') {
            return self.next_section(line);
        } else if self.order == 0 {
            let start = format!("ngram{}=", self.sizes.len() + 1);
            let size =
                line.replace([' ', '\t'], "").to_lowercase().strip_prefix(&start).and_then(|size| size.parse().ok());
            self.sizes.push(size.ok_or(Problem::Header(self.sizes.len() + 1))?);
        } else {
            let fields: Vec<_> = line.split_ascii_whitespace().map(|field| swapped(field, PICTURES, BLANKS)).collect();
            let fields: Vec<&str> = fields.iter().map(Cow::as_ref).collect();
            if !(1..=2).contains(&fields.len().saturating_sub(self.order)) {
                return Err(Problem::Fields(self.order));
            }
            let log_prob = logarithm(fields[0])?;
            let backoff = fields.get(self.order + 1).map_or(Ok(0.0), |text| logarithm(text))?;
            // Some toolkits round a probability of one upwards.
            if log_prob > 0.01 {
                return Err(Problem::AboveZero(fields[0].into()));
            }
            visit(&fields[1..=self.order], log_prob.min(0.0), backoff)
                .map_err(|cause| Problem::Refused(cause.to_string()))?;
            self.seen += 1;
        }
        Ok(false)
    }

    fn next_section(&mut self, line: &str) -> std::result::Result<bool, Problem> {
        if let Some(&size) = self.sizes.get(self.order.wrapping_sub(1)).filter(|&&size| size != self.seen) {
            return Err(Problem::Count { order: self.order, size, seen: self.seen });
        }
        let is_end = self.order == self.sizes.len();
        let expected = if is_end { "\\end\\".to_owned() } else { format!("\\{}-grams:", self.order + 1) };
        self.order += 1;
        self.seen = 0;
        match line.eq_ignore_ascii_case(&expected) {
            true => Ok(is_end),
            false => Err(Problem::Section(expected)),
        }
    }
}

fn logarithm(text: &str) -> std::result::Result<f32, Problem> {
    match text.parse::<f32>() {
        Ok(f32::NEG_INFINITY) => Ok(NEVER * LN_10),
        Ok(value) if (value * LN_10).is_finite() => Ok(value * LN_10),
        _ => Err(Problem::Number(text.into())),
    }
}

fn swapped(word: &str, from: [char; 4], to: [char; 4]) -> Cow<'_, str> {
    let swap = |character| from.iter().position(|&other| other == character).map_or(character, |index| to[index]);
    if word.contains(from) { word.chars().map(swap).collect::<String>().into() } else { word.into() }
}

/// Writes the `\data\` section. `sizes` is the number of n-grams of each order, from unigrams up.
pub fn write_header(output: &mut impl Write, sizes: &[usize]) -> io::Result<()> {
    writeln!(output, "\\data\\")?;
    (1..).zip(sizes).try_for_each(|(order, size)| writeln!(output, "ngram {order}={size}"))
}

/// Writes the heading under which the n-grams of `order` follow.
pub fn write_section(output: &mut impl Write, order: usize) -> io::Result<()> {
    writeln!(output, "\n\\{order}-grams:")
}

/// Writes one n-gram, given natural logarithms. A backoff of zero is left out.
pub fn write_ngram<'a>(
    output: &mut impl Write,
    words: impl Iterator<Item = &'a str>,
    log_prob: f32,
    log_backoff: f32,
) -> io::Result<()> {
    write!(output, "{}", finite(log_prob).min(0.0))?;
    for (index, word) in words.enumerate() {
        output.write_all(if index == 0 { b"\t" } else { b" " })?;
        output.write_all(swapped(word, BLANKS, PICTURES).as_bytes())?;
    }
    if log_backoff == 0.0 { writeln!(output) } else { writeln!(output, "\t{}", finite(log_backoff)) }
}

/// A natural logarithm in base 10, with the format's -99 for a probability of zero.
fn finite(log: f32) -> f32 {
    if log == f32::NEG_INFINITY { -99.0 } else { log * LOG10_E }
}

/// Writes the `\end\` line that closes a file.
pub fn write_end(output: &mut impl Write) -> io::Result<()> {
    writeln!(output, "\n\\end\\")
}
