//! Finds the cues of a subtitle file: when each is shown, and where its lines of text are.

use std::ops::Range;
use std::sync::LazyLock;

use lichen_core::Result;
use regex::Regex;

use super::Subtitles;
use crate::document::Plan;
use crate::input::BARE_CR;

/// A cue's times, as loosely as players take them. Settings or coordinates may follow.
static TIMING: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"(?:([0-9]{1,6}):)?([0-9]{1,2}):([0-9]{1,2})(?:[,.:]([0-9]{1,4}))?";
    Regex::new(&format!(r"^\s*{time}\s*-->\s*{time}(?:\s|$)")).expect("a valid pattern")
});
/// The start of a line that was meant for a cue's times.
static LIKE_TIMING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*-?[0-9]+:[0-9]+(:[0-9]+[,.][0-9]|.*->)").expect("a valid pattern"));

pub(super) struct Cue {
    /// When the cue is shown, in seconds.
    pub time: Range<f64>,
    /// The places of its lines of text, without their line ends. Some may be blank.
    pub lines: Vec<Range<usize>>,
}

/// The cues of `plan.text`, in the file's order.
pub(super) fn read(format: Subtitles, plan: &Plan) -> Result<Vec<Cue>> {
    let mut lines = Vec::new();
    let mut at = 0;
    for line in plan.text.split_inclusive('\n') {
        let content = line.trim_end_matches(['\r', '\n']);
        if content.contains('\r') {
            return Err(plan.error(at, BARE_CR));
        }
        lines.push(at..at + content.len());
        at += line.len();
    }
    match format {
        Subtitles::Srt => of_srt(&lines, plan),
        Subtitles::WebVtt => of_webvtt(&lines, plan),
    }
}

/// SRT has no specification. As in FFmpeg, a cue's text runs up to the next cue, even over blank lines.
fn of_srt(lines: &[Range<usize>], plan: &Plan) -> Result<Vec<Cue>> {
    let text_of =
        |line: &Range<usize>| plan.text[line.clone()].trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let is_timing = |text: &str| TIMING.is_match(text) || LIKE_TIMING.is_match(text);
    let mut cues: Vec<Cue> = Vec::new();
    for (number, line) in lines.iter().enumerate() {
        let text = text_of(line);
        let follows_blank = number == 0 || text_of(&lines[number - 1]).is_empty();
        let is_counter = text.bytes().all(|byte| byte.is_ascii_digit())
            && (follows_blank || lines.get(number + 1).is_some_and(|next| is_timing(text_of(next))));
        if is_timing(text) {
            cues.push(cue(line, plan, "00:01:02,500 --> 00:01:04,000")?);
        } else if !text.is_empty() && !is_counter {
            let outside =
                || plan.error(line.start, "this text comes before any cue's times; give it some, or take it out");
            cues.last_mut().ok_or_else(outside)?.lines.push(line.clone());
        }
    }
    Ok(cues)
}

fn of_webvtt(lines: &[Range<usize>], plan: &Plan) -> Result<Vec<Cue>> {
    let text_of = |line: &Range<usize>| &plan.text[line.clone()];
    let begins_with = |line: &Range<usize>, word: &str| text_of(line).split([' ', '\t']).next() == Some(word);
    if !lines.first().is_some_and(|line| begins_with(line, "WEBVTT")) {
        return Err(plan.error(0, "it does not begin with WEBVTT; add that line and a blank one, or name it .srt"));
    }
    let has_arrow = |line: &Range<usize>| text_of(line).contains("-->");
    let mut cues: Vec<Cue> = Vec::new();
    for block in lines.split(Range::is_empty) {
        let Some(first) = block.iter().find(|line| !text_of(line).trim().is_empty()) else { continue };
        let is_other = ["WEBVTT", "NOTE", "STYLE", "REGION"].iter().any(|word| begins_with(first, word));
        let is_timing = |line: &Range<usize>| if is_other { TIMING.is_match(text_of(line)) } else { has_arrow(line) };
        let Some(start) = block.iter().position(is_timing) else {
            if is_other {
                continue;
            }
            let problem =
                "this text is in no cue, and players skip it; give it times, or take out the blank line above";
            return Err(plan.error(first.start, problem));
        };
        for (number, line) in block.iter().enumerate().skip(start) {
            // A line of spaces does not end a cue, but a writer who leaves one before an identifier means it to.
            let is_identifier =
                || text_of(&block[number - 1]).trim().is_empty() && block.get(number + 1).is_some_and(has_arrow);
            if has_arrow(line) {
                cues.push(cue(line, plan, "00:01:02.500 --> 00:01:04.000")?);
            } else if let Some(cue) = cues.last_mut().filter(|_| !is_identifier()) {
                cue.lines.push(line.clone());
            }
        }
    }
    Ok(cues)
}

/// The cue, with no text yet, whose times are on `line`.
fn cue(line: &Range<usize>, plan: &Plan, example: &str) -> Result<Cue> {
    let unreadable =
        || plan.error(line.start, format_args!("a cue's times cannot be read here; write them as {example}"));
    let found = TIMING.captures(&plan.text[line.clone()]).ok_or_else(unreadable)?;
    let number = |group: usize| found.get(group).and_then(|digits| digits.as_str().parse().ok()).unwrap_or(0.0);
    let seconds = |first: usize| {
        3600.0 * number(first) + 60.0 * number(first + 1) + number(first + 2) + number(first + 3) / 1000.0
    };
    Ok(Cue { time: seconds(1)..seconds(5), lines: Vec::new() })
}
