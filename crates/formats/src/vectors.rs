//! Word vectors as text: word2vec's and fastText's, which begin with their size, and GloVe's, which do not.

use std::io::{self, Write};
use std::path::Path;

use lichen_core::{Error, Result};

use crate::Lines;

const WIDEST: usize = 4096;

/// Calls `visit` with each word of a file and its vector. All the vectors have one length.
pub fn read(path: &Path, mut visit: impl FnMut(&str, &[f32])) -> Result<()> {
    let mut promised = None;
    let mut width = None;
    let mut count = 0;
    let mut vector = Vec::new();
    for (number, line) in (1..).zip(Lines::open(path)?) {
        let line = line?;
        let refuse = |message: String| Error::at_line(path, number, message);
        let fields: Vec<&str> = line.split([' ', '\t']).filter(|field| !field.is_empty()).collect();
        if let (None, [words, size]) = (width, &fields[..])
            && let (Ok(words), Ok(size @ 1..)) = (words.parse::<usize>(), size.parse())
        {
            promised = Some(words);
            width = Some(size);
            continue;
        }
        let Some(found) = fields.len().checked_sub(1) else { continue };
        let width = *width.get_or_insert(found);
        if !(1..=WIDEST).contains(&width) {
            return Err(refuse(format!(
                "a vector has {width} numbers; give a word and 1 to {WIDEST} numbers on each line"
            )));
        }
        // A few of GloVe's words hold spaces.
        if found < width || fields[found - width].parse::<f32>().is_ok() && found > width {
            return Err(refuse(format!(
                "this vector has {found} numbers, and the others {width}; mend or remove the line"
            )));
        }
        let (word, numbers) = fields.split_at(fields.len() - width);
        vector.clear();
        for text in numbers {
            let value = text.parse().ok().filter(|value: &f32| value.is_finite());
            vector.push(
                value.ok_or_else(|| refuse(format!("{text:.40} is not a finite number; mend or remove the line")))?,
            );
        }
        visit(&word.join(" ").replace('␉', "\t"), &vector);
        count += 1;
    }
    match promised {
        _ if count == 0 => Err(Error::in_file(path, "it has no vectors; give a word and its numbers on each line")),
        Some(promised) if count < promised => Err(Error::in_file(
            path,
            format_args!(
                "it has {count} vectors, and its first line promises {promised}; get a whole copy, or remove that line"
            ),
        )),
        _ => Ok(()),
    }
}

/// Writes words and their vectors in word2vec's text format.
pub fn write<'a>(
    output: &mut impl Write,
    vectors: impl ExactSizeIterator<Item = (&'a str, &'a [f32])>,
) -> io::Result<()> {
    let count = vectors.len();
    for (at, (word, vector)) in vectors.enumerate() {
        if at == 0 {
            writeln!(output, "{count} {}", vector.len())?;
        }
        let numbers: String = vector.iter().map(|value| format!(" {value:.6}")).collect();
        writeln!(output, "{}{numbers}", word.replace('\t', "␉"))?;
    }
    Ok(())
}
