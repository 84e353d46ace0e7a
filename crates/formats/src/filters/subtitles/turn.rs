//! What one speaker says in one cue, and the dashes, labels and tags around it.

use std::ops::Range;
use std::sync::LazyLock;

use lichen_core::text::{Layout, columns, is_quote};
use regex::Regex;

use super::cues::Cue;
use super::letters::{self, Letter, LoneTag, Tags};
use super::{Subtitles, breaks};

/// The longest pause within a sentence, in seconds.
const MAX_PAUSE: f64 = 2.0;
/// The width, in columns, beyond which a line is broken even if its source's was not. Most style guides give it.
const USUAL_WIDTH: usize = 42;

/// What begins a turn and is no part of its sentence: a dialogue dash, a sign of music, a speaker's name in capitals.
static LEAD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(?:(?:[-‐–—]+ ?|>>+ ?|[♪♫]+ ?|# )+)?(?<name>\p{Lu}[\p{Lu}0-9 .'#-]{1,24}: )?";
    Regex::new(pattern).expect("a valid pattern")
});

pub(super) struct Turn<'a> {
    /// The place of the turn's lines in the file.
    pub span: Range<usize>,
    /// The turn's text. The letters of its speech lack the tags that are around all of them.
    pub letters: Vec<Letter<'a>>,
    /// The letters that are translated, which leaves out dashes, names and signs of music.
    pub speech: Range<usize>,
    /// The tags around the whole speech.
    style: Vec<Tags<'a>>,
    lone_tags: Vec<LoneTag<'a>>,
    /// The width of each of the turn's lines, in columns.
    widths: Vec<usize>,
    /// The speaker, as WebVTT's `<v>` tag gives it.
    voice: Option<&'a str>,
    time: Range<f64>,
    /// Whether the turn begins its cue.
    is_first: bool,
    /// Whether the turn has its cue to itself.
    is_alone: bool,
}

/// How many characters at the start of a text are not speech.
fn lead_of(text: &str) -> usize {
    let Some(found) = LEAD.captures(text) else { return 0 };
    // In captions that are all in capitals, a word before a colon need not be a name.
    let name = found.name("name").filter(|name| !text[name.end()..].contains(char::is_lowercase));
    text[..name.map_or(found[0].len(), |name| name.start())].chars().count()
}

fn voice_of(text: &str) -> Option<&str> {
    let start = text.find("<v ").or_else(|| text.find("<v."))?;
    text[start..].split('>').next()
}

/// Whether a line that is complete is followed by one in another style. Colours and italics tell speakers apart.
fn changes_style(line: &str, next: &str) -> bool {
    fn first_tag(line: &str) -> Option<&str> {
        line.strip_prefix('<')?.split('>').next()
    }
    let is_wholly_tagged = line.starts_with('<') && line.ends_with('>');
    (is_wholly_tagged || has_final_stop(line)) && first_tag(line) != first_tag(next)
}

/// Whether a text is all a description of a sound, such as `[door slams]`.
fn is_sound(text: &str) -> bool {
    text.starts_with(['[', '(', '（']) && text.ends_with([']', ')', '）'])
}

impl<'a> Turn<'a> {
    /// The turns of a cue in the file `text`.
    pub fn all_of(cue: &Cue, text: &'a str, format: Subtitles) -> Vec<Self> {
        let plain = |line: &Range<usize>| letters::plain(&text[line.clone()], format).trim().to_owned();
        let is_same_turn = |line: &Range<usize>, next: &Range<usize>| {
            let is_speech = |text: &str| !text.is_empty() && !is_sound(text.trim_start_matches(['-', ' ']));
            text[line.end..next.start].matches('\n').count() == 1
                && is_speech(&plain(line))
                && is_speech(&plain(next))
                && lead_of(&plain(next)) == 0
                && voice_of(&text[next.clone()]).is_none()
                && !changes_style(text[line.clone()].trim(), text[next.clone()].trim())
        };
        let mut groups: Vec<&[Range<usize>]> = cue.lines.chunk_by(is_same_turn).collect();
        groups.retain(|lines| !plain(&lines[0]).is_empty());
        let turn = |(number, lines): (usize, &&[Range<usize>])| {
            let span = lines[0].start..lines[lines.len() - 1].end;
            let (mut letters, lone_tags) = letters::read(&text[span.clone()], format);
            let start = lead_of(&letters::text_of(&letters));
            let trail = letters[start..].iter().rev().take_while(|letter| "♪♫# ".contains(letter.character)).count();
            let is_sung = start > 0 || letters.last().is_some_and(|letter| letter.character != '#');
            let speech = start..letters.len() - if is_sung { trail } else { 0 };
            Self {
                style: take_shared_style(&mut letters[speech.clone()]),
                voice: voice_of(&text[span.clone()]),
                widths: lines.iter().map(|line| columns(&plain(line))).collect(),
                time: cue.time.clone(),
                is_first: number == 0,
                is_alone: groups.len() == 1,
                span,
                letters,
                speech,
                lone_tags,
            }
        };
        groups.iter().enumerate().map(turn).collect()
    }

    fn speech_text(&self) -> String {
        letters::text_of(&self.letters[self.speech.clone()])
    }

    pub fn has_words(&self) -> bool {
        self.letters[self.speech.clone()].iter().any(|letter| letter.character.is_alphabetic())
    }

    pub fn ends_sentence(&self) -> bool {
        has_final_stop(&self.speech_text())
    }

    /// Whether this turn goes on with the sentence of the one before. In a file that seldom ends a cue with a stop,
    /// only a small letter or a comma shows that.
    pub fn continues(&self, before: &Self, is_punctuated: bool) -> bool {
        let follows = self.is_first
            && self.time.start >= before.time.start
            && self.time.start - before.time.end <= MAX_PAUSE
            && self.voice.is_none_or(|voice| before.voice == Some(voice));
        // A dash, a name or a sign of music stands between the two.
        let is_parted = self.speech.start > 0 || before.speech.end < before.letters.len();
        if !follows || is_parted || !self.has_words() || !before.has_words() {
            return false;
        }
        let first = before.speech_text();
        let second = self.speech_text();
        // An ellipsis on both sides marks the cut itself, and would not be at the cut of a shared draft.
        if is_sound(&first) || is_sound(&second) || second.starts_with(['.', '…']) || first.ends_with(['-', '—', '–'])
        {
            return false;
        }
        let is_small = second.starts_with(char::is_lowercase);
        if before.ends_sentence() {
            return is_small && first.ends_with(['.', '…']);
        }
        // A sign or a title is set in capitals, and has no stop.
        let is_title = !first.contains(char::is_lowercase) && second.contains(char::is_lowercase);
        is_small || first.ends_with([',', '、', '，', '،']) || is_punctuated && !is_title
    }

    /// The places of the speech's sentences among the letters.
    pub fn sentences(&self) -> Vec<Range<usize>> {
        let text = self.speech_text();
        let mut all = Vec::new();
        let mut start = self.speech.start;
        let mut bytes_done = 0;
        let mut letters_done = start;
        for sentence in Layout::of(&text).segments() {
            let Some(found) = text[bytes_done..].find(sentence) else { break };
            let length = found + sentence.len();
            letters_done += text[bytes_done..][..length].chars().count();
            bytes_done += length;
            let next = letters_done + usize::from(text[bytes_done..].starts_with(' '));
            if has_final_stop(sentence) && next < self.speech.end {
                all.push(start..letters_done);
                start = next;
            }
        }
        all.push(start..self.speech.end);
        all
    }

    /// The turn's lines with another speech.
    pub fn written(&self, speech: &[Letter<'a>], format: Subtitles, newline: &str) -> String {
        let mut letters = self.letters[..self.speech.start].to_vec();
        let styled = |letter: &Letter<'a>| Letter { style: [&self.style, &*letter.style].concat().into(), ..*letter };
        letters.extend(self.wrapped(speech).iter().map(styled));
        let end = letters.len();
        letters.extend_from_slice(&self.letters[self.speech.end..]);

        // A tag inside the speech goes to the end of a word about as far into the draft.
        let start = self.speech.start;
        let gaps = breaks::gaps(&letters[start..end]);
        let moved = |tag: &LoneTag<'a>| {
            let at = if tag.at <= start {
                tag.at
            } else if tag.at >= self.speech.end {
                end + tag.at - self.speech.end
            } else {
                let ideal = (tag.at - start) * (end - start) / self.speech.len();
                let after = gaps.partition_point(|gap| gap.start < ideal);
                let nearby = gaps.iter().skip(after.saturating_sub(1)).take(2).map(|gap| gap.start);
                nearby.min_by_key(|at| at.abs_diff(ideal)).map_or(end, |at| start + at)
            };
            LoneTag { at, ..*tag }
        };
        letters::written(&letters, &Vec::from_iter(self.lone_tags.iter().map(moved)), format).replace('\n', newline)
    }

    /// A speech on lines of about equal length. They are as many as the source's, or fewer if they are then no wider.
    /// A single line that has outgrown the usual width becomes two, if the cue has no others.
    fn wrapped(&self, speech: &[Letter<'a>]) -> Vec<Letter<'a>> {
        let width = columns(&letters::text_of(speech)) + self.letters.len() - self.speech.len();
        let widest = self.widths.iter().copied().max().unwrap_or(0).max(1);
        let count = match self.widths.len() {
            1 if self.is_alone && widest <= 2 * USUAL_WIDTH && width > widest.max(USUAL_WIDTH) => 2,
            lines => width.div_ceil(widest).clamp(1, lines),
        };
        let mut wrapped: Vec<Letter> = Vec::new();
        for line in breaks::cut(speech, &vec![1; count]) {
            if let Some(last) = wrapped.last() {
                wrapped.push(letters::between('\n', last, &speech[line.start]));
            }
            wrapped.extend_from_slice(&speech[line]);
        }
        wrapped
    }
}

fn has_final_stop(text: &str) -> bool {
    let unclosed = text.trim_end_matches(|c: char| is_quote(c) || ")]）」』 ".contains(c));
    unclosed.ends_with(['.', '!', '?', '…', '。', '！', '？', '؟', '।', '۔', '።', '։'])
}

/// Takes from some letters the tags that are around all of them.
fn take_shared_style<'a>(letters: &mut [Letter<'a>]) -> Vec<Tags<'a>> {
    let Some(first) = letters.first().map(|letter| letter.style.clone()) else { return Vec::new() };
    let depth = letters.iter().map(|letter| letters::shared_depth(&first, &letter.style)).min().unwrap_or(0);
    if depth > 0 {
        letters.iter_mut().for_each(|letter| letter.style = letter.style[depth..].into());
    }
    first[..depth].to_vec()
}
