//! Subtitles in SRT and WebVTT. A sentence is translated whole, and its draft is shared out among its cues.

mod breaks;
mod cues;
mod letters;
mod turn;

use std::ops::Range;

use lichen_core::Result;
use lichen_core::text::spliced;

use self::letters::Letter;
use self::turn::Turn;
use crate::document::{Drafts, Filter, FormatKind, Plan, Properties, Typesetter};

/// The most cues of one sentence. It ends the sentences of captions that have no punctuation.
const MAX_CUES: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subtitles {
    Srt,
    WebVtt,
}

/// The part of a sentence that is in one turn.
struct Stretch {
    turn: usize,
    /// The stretch's place among the turn's letters.
    letters: Range<usize>,
}

impl Filter for Subtitles {
    fn properties(&self) -> Properties {
        let srt = Properties {
            name: "srt",
            endings: &["srt"],
            description: "an SRT subtitle file",
            kind: FormatKind::Page,
            xml_root: None,
        };
        match self {
            Self::Srt => srt,
            Self::WebVtt => Properties { name: "vtt", endings: &["vtt"], description: "a WebVTT subtitle file", ..srt },
        }
    }

    fn read(&self, plan: &mut Plan) -> Result<()> {
        Drafts::collect(self, plan)
    }
}

impl Typesetter for Subtitles {
    fn typeset(&self, drafts: &mut Drafts) -> Result<String> {
        let text = drafts.text();
        let cues = cues::read(*self, drafts.plan)?;
        let turns: Vec<Turn> = cues.iter().flat_map(|cue| Turn::all_of(cue, text, *self)).collect();
        let mut speeches: Vec<Vec<Letter>> = vec![Vec::new(); turns.len()];
        let mut is_changed = vec![false; turns.len()];
        for sentence in sentences(&turns) {
            let sources =
                Vec::from_iter(sentence.iter().map(|one| turns[one.turn].letters[one.letters.clone()].to_vec()));
            let mut source = Vec::new();
            sources.iter().for_each(|letters| letters::append(&mut source, letters));
            let draft = drafts.of(&letters::to_inlines(&source), turns[sentence[0].turn].span.start)?;
            let shares = draft.as_ref().map(|draft| shared_out(&letters::of_inlines(draft), &sources));
            for (stretch, share) in sentence.iter().zip(shares.unwrap_or(sources)) {
                letters::append(&mut speeches[stretch.turn], &share);
                is_changed[stretch.turn] |= draft.is_some();
            }
        }
        let newline = crate::input::newline_of(text);
        let changed = turns.iter().zip(speeches).zip(is_changed).filter(|found| found.1);
        Ok(spliced(text, changed.map(|((turn, speech), _)| (turn.span.clone(), turn.written(&speech, *self, newline)))))
    }
}

/// The passages to translate, in order. Each is a whole turn, or a sentence of turns that run into one another.
fn sentences(turns: &[Turn]) -> Vec<Vec<Stretch>> {
    let is_punctuated = 4 * turns.iter().filter(|turn| turn.ends_sentence()).count() >= turns.len();
    let continues = |at: usize| at > 0 && at < turns.len() && turns[at].continues(&turns[at - 1], is_punctuated);
    let mut all: Vec<Vec<Stretch>> = Vec::new();
    for (at, turn) in turns.iter().enumerate().filter(|(_, turn)| turn.has_words()) {
        // Cut at its sentences, a turn keeps those that it has whole, whatever the length of their drafts.
        let ranges =
            if continues(at) || continues(at + 1) { turn.sentences() } else { Vec::from([turn.speech.clone()]) };
        for (place, letters) in ranges.into_iter().enumerate() {
            let stretch = Stretch { turn: at, letters };
            match all.last_mut() {
                Some(last) if place == 0 && continues(at) && last.len() < MAX_CUES => last.push(stretch),
                _ => all.push(vec![stretch]),
            }
        }
    }
    all
}

/// A share of a draft for each stretch of its source, in proportion to their lengths. If the draft has too few words,
/// a word stays on the screen for several cues.
fn shared_out<'a>(draft: &[Letter<'a>], sources: &[Vec<Letter>]) -> Vec<Vec<Letter<'a>>> {
    let shares = breaks::cut(draft, &Vec::from_iter(sources.iter().map(Vec::len)));
    (0..sources.len()).map(|at| draft[shares[at * shares.len() / sources.len()].clone()].to_vec()).collect()
}
