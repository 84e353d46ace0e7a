//! Reads the lines of a message: their margins and columns, and which of them are one wrapped paragraph.

use std::ops::Range;

use super::chars::{column_after, is_blank, is_control, is_quote, is_unspaced, run};
use super::protected::Unbreakable;
use super::sentences::{ends_sentence, ends_with_stop};
use super::spacing::ends_in_hyphen;

/// The width of the terminal that help text is wrapped for.
const TERMINAL: usize = 80;

/// A stretch of one line with no column gap or control character in it.
#[derive(Clone)]
pub struct Cell {
    pub range: Range<usize>,
    pub columns: Range<usize>,
    pub starts_line: bool,
    has_bullet: bool,
}

/// Running text: one cell, or the cells of consecutive lines that it was wrapped over.
pub struct Paragraph {
    pub cells: Vec<Cell>,
    /// The column that it was wrapped at.
    pub width: usize,
}

/// The paragraphs of `text`. `masked` is the same text with a control character for each byte that is to be in no cell.
pub fn paragraphs(text: &str, masked: &str) -> Vec<Paragraph> {
    let cells = cells(text, masked);
    // A line that overflows the terminal says nothing of where the others were wrapped.
    let widest = cells.iter().map(|cell| cell.columns.end).filter(|&end| end <= TERMINAL).max().unwrap_or(TERMINAL);
    let mut paragraphs: Vec<Paragraph> = Vec::new();
    for (index, cell) in cells.iter().enumerate() {
        let fills_line = cell.starts_line && cells.get(index + 1).is_none_or(|next| next.starts_line);
        match paragraphs.last_mut() {
            Some(last) if fills_line && continues(masked, &last.cells, cell, widest) => {
                last.cells.push(cell.clone());
                last.width = last.width.max(cell.columns.end);
            }
            _ => paragraphs.push(Paragraph { cells: vec![cell.clone()], width: widest.max(cell.columns.end) }),
        }
    }
    paragraphs
}

fn cells(text: &str, masked: &str) -> Vec<Cell> {
    let is_multiline = text.trim().contains('\n');
    let mut cells = Vec::new();
    let mut offset = 0;
    for (line, shown) in masked.split_inclusive('\n').zip(text.split_inclusive('\n')) {
        let (mut start, has_bullet) = margin(line, is_multiline);
        let content = line.trim_end_matches(is_blank);
        let mut unbreakable = None;
        let mut column = column_after(0, &shown[..start]);
        let mut starts_line = true;
        while start < content.len() {
            let gap = next_gap(content, start, &mut unbreakable);
            let end_column = column_after(column, &shown[start..gap.start]);
            let range = offset + start..offset + gap.start;
            cells.push(Cell { range, columns: column..end_column, starts_line, has_bullet });
            start = gap.end;
            column = column_after(end_column, &shown[gap]);
            starts_line = false;
        }
        offset += line.len();
    }
    cells
}

/// Where the text of a line starts, and whether a bullet stands before it.
fn margin(line: &str, is_multiline: bool) -> (usize, bool) {
    let content = line.trim_start_matches(is_blank);
    let (word, rest) = content.split_once(is_blank).unwrap_or((content, ""));
    let rest = rest.trim_start_matches(is_blank);
    let is_rule = rest.is_empty() && word.len() >= 3 && word.bytes().all(|byte| b"-=*~_#+".contains(&byte));
    // On a line of its own, "# of rows" and "3. Mai" are text.
    let is_comment = is_multiline && matches!(word, "#" | ">" | "//");
    let is_heading = (1..=6).contains(&word.len()) && word.bytes().all(|byte| byte == b'#');
    let is_markdown =
        (is_heading || word == ">") && (rest.starts_with(char::is_uppercase) || word.len() > 1 && !rest.is_empty());
    let number = word.strip_prefix('(').unwrap_or(word).as_bytes();
    let is_number = match number.split_at(run(number, |byte| byte.is_ascii_digit())) {
        ([], [b'a'..=b'z', b')']) | ([_] | [_, _], b")") => true,
        ([_] | [_, _], b".") => is_multiline,
        _ => false,
    };
    let has_bullet =
        !rest.is_empty() && (is_number || matches!(word, "-" | "*" | "+" | "•" | "◦" | "‣" | "·" | "・" | "–"));
    let text = if has_bullet || is_comment || is_markdown || (is_rule && is_multiline) { rest } else { content };
    (line.len() - text.len(), has_bullet)
}

/// The first column gap after `start`, or the empty range at the end of `line`.
fn next_gap(line: &str, start: usize, unbreakable: &mut Option<Unbreakable>) -> Range<usize> {
    let mut at = start;
    while let Some(found) = line[at..].find(is_blank) {
        let gap = at + found..line.len() - line[at + found..].trim_start_matches(is_blank).len();
        let blanks = &line[gap.clone()];
        let is_wide = blanks.contains("  ") && !(blanks == "  " && is_in_prose(line, start, &gap));
        if blanks.contains(is_control)
            || (is_wide && !unbreakable.get_or_insert_with(|| Unbreakable::of(line)).forbids(gap.start))
        {
            return gap;
        }
        at = gap.end;
    }
    line.len()..line.len()
}

/// Whether two spaces end a sentence, or are a slip between two words of an unindented line.
fn is_in_prose(line: &str, start: usize, gap: &Range<usize>) -> bool {
    let before = &line[start..gap.start];
    let is_between_words =
        before.ends_with(|c: char| c.is_lowercase() || c == ',') && line[gap.end..].starts_with(char::is_lowercase);
    ends_with_stop(before) || (is_between_words && line.starts_with(char::is_alphabetic) && before.contains(' '))
}

/// Whether the line break between `paragraph` and `next` is there only because the line was full.
fn continues(text: &str, paragraph: &[Cell], next: &Cell, widest: usize) -> bool {
    let first = &paragraph[0];
    let last = &paragraph[paragraph.len() - 1];
    let above = &text[last.range.clone()];
    let below = &text[next.range.clone()];
    let Some((end, margin)) = text[last.range.end..next.range.start].split_once('\n') else { return false };
    let is_plain_break = end.trim_matches([' ', '\r']).is_empty() && !margin.contains(|c| is_control(c) && c != '\t');
    if !is_plain_break || next.has_bullet || ends_sentence(above) || above.ends_with([':', '：', '…']) {
        return false;
    }
    if above.ends_with("...")
        || below.starts_with('(') && below.find(')') == Some(below.len() - 1)
        || is_item(above, below)
        || words(below) == 0 && !below.ends_with(['.', ',', '?', ')', ':'])
    {
        return false;
    }
    let is_in_column = !first.starts_line || first.has_bullet;
    let is_aligned = match next.columns.start {
        start if start == last.columns.start => true,
        _ if paragraph.len() > 1 => false,
        // A hanging indent, unless the line above is a heading for the one below.
        start if start > last.columns.start => is_in_column || words(above) >= 4,
        // An indented first line, or a description that a long option pushed to the right.
        start => words(above) >= 4 && (if is_in_column { start >= 8 } else { last.columns.start - start <= 4 }),
    };
    if !is_aligned {
        return false;
    }
    if ends_in_hyphen(above) || (!first.starts_line && words(above) > 0 && next.columns.start >= 8) {
        return true;
    }
    let reach = column_after(last.columns.end + 1, below.split(' ').next().unwrap_or_default());
    if below.trim_start_matches(is_quote).starts_with(char::is_uppercase) {
        // A capital may start a new item, so the line above must look cut short.
        let word = above.rsplit(' ').next().filter(|word| word.chars().all(char::is_alphabetic));
        let is_particle = word.is_some_and(|word| word.chars().count() <= 3 && word.starts_with(char::is_lowercase));
        let is_sentence = !text[first.range.clone()].starts_with(char::is_lowercase);
        let is_full = word.is_some() && is_sentence && reach >= (widest * 9 / 10).max(50);
        above.ends_with(',') || (words(above) >= 5 && (is_full || is_particle))
    } else {
        let is_prose = words(above) >= 4 || (words(above) >= 2 && (ends_with_stop(below) || above.ends_with(',')));
        (is_prose || (words(above) >= 3 && above.starts_with(char::is_uppercase))) && reach * 2 >= widest
    }
}

/// Whether two lines have the same shape, as the entries of a list do.
fn is_item(above: &str, below: &str) -> bool {
    let key = |line: &str| line.split(' ').next().map_or(0, str::len);
    let above_key = &above[..key(above)];
    let below_key = &below[..key(below)];
    let is_legend = [" - ", " = ", " -- "].iter().any(|dash| below[below_key.len()..].starts_with(dash));
    let has_label = |line: &str| line.split(' ').take(3).any(|word| word.ends_with(':'));
    let has_value = |line: &str| line.rsplit_once(": ").is_some_and(|(_, value)| !value.contains(' '));
    let is_repeated =
        above_key == below_key && !ends_with_stop(below) && (above.contains(['[', '<']) || above.len() < 40);
    // Options, or keys such as `<Shift>`.
    let are_options = ['-', '<'].iter().any(|&mark| above.starts_with(mark) && below.starts_with(mark));
    below.starts_with("$ ")
        || is_legend
        || is_repeated
        || are_options
        || has_value(above)
        || (has_label(above) && has_label(below))
}

/// Roughly how many words of prose a line has. Options, directives and the like do not count.
fn words(line: &str) -> usize {
    let spaced =
        line.split(' ').filter(|word| word.trim_start_matches(['(', '"', '\'']).starts_with(char::is_alphabetic));
    spaced.count() + line.chars().filter(|&c| is_unspaced(c)).count() / 2
}
