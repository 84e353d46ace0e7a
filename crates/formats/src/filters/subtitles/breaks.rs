//! Where a draft may be cut, between cues or between lines.

use std::ops::Range;

use lichen_core::text::{columns, is_unspaced};

use super::letters::Letter;

/// How many letters a cut may move from its ideal place, in order to follow punctuation.
const PULL_OF_PUNCTUATION: usize = 6;
/// How many places on each side of the ideal one are weighed.
const NEARBY: usize = 8;

/// What no line may begin with: closing punctuation, and the letters of Japanese and Thai that finish a syllable.
const NEVER_FIRST: &str = ",.;:!?%)]»”…、。，．；：！？）」』】》ー々ぁぃぅぇぉっゃゅょァィゥェォッャュョะาำๆ";
/// What no line may end with: opening punctuation, and the vowels that Thai and Lao write before their consonant.
const NEVER_LAST: &str = "([„¿¡（「『【《เแโใไເແໂໃໄ\u{17d2}\u{1039}";

/// The places where a text may be cut, in order. Each is the space between two words, or an empty range between two
/// characters of a script that has no spaces.
pub(super) fn gaps(letters: &[Letter]) -> Vec<Range<usize>> {
    let character = |at: usize| letters.get(at).map_or(' ', |letter| letter.character);
    let gap_at = |at: usize| {
        let end = at + usize::from(character(at) == ' ');
        let before = character(at - 1);
        let after = character(end);
        let may_cut = if end > at {
            // French sets its punctuation apart from the word that it belongs to.
            let is_set_apart = NEVER_FIRST.contains(after) && !character(end + 1).is_alphanumeric();
            !is_set_apart && !(before == '«' && (at == 1 || character(at - 2) == ' '))
        } else {
            (has_no_spaces(before) || has_no_spaces(after))
                && columns(after.encode_utf8(&mut [0; 4])) > 0
                && !NEVER_FIRST.contains(after)
                && !NEVER_LAST.contains(before)
        };
        (may_cut && !before.is_whitespace() && !after.is_whitespace()).then_some(at..end)
    };
    (1..letters.len()).filter_map(gap_at).collect()
}

/// Whether a character is of Chinese, Japanese, Thai, Lao, Burmese or Khmer.
fn has_no_spaces(character: char) -> bool {
    is_unspaced(character)
        || matches!(character, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
}

/// Cuts a text into a part for each weight, with lengths in about their proportion. None is empty, so a text of few
/// words has fewer parts.
pub(super) fn cut(letters: &[Letter], weights: &[usize]) -> Vec<Range<usize>> {
    let gaps = gaps(letters);
    let cuts = gaps.len().min(weights.len() - 1);
    let total: usize = weights.iter().sum();
    let mut parts = Vec::new();
    let mut start = 0;
    let mut first_free = 0;
    let mut weight_so_far = 0;
    for (number, weight) in weights[..cuts].iter().enumerate() {
        weight_so_far += weight;
        let ideal = letters.len() * weight_so_far / total.max(1);
        // Each later cut needs a gap too.
        let last_free = gaps.len() - (cuts - number);
        let nearest = gaps.partition_point(|gap| gap.start < ideal).clamp(first_free, last_free);
        let cost = |&place: &usize| {
            let at = gaps[place].start;
            let follows_punctuation = ",.;:!?…、。，；：！？،".contains(letters[at - 1].character);
            at.abs_diff(ideal) + if follows_punctuation { 0 } else { PULL_OF_PUNCTUATION }
        };
        let nearby = nearest.saturating_sub(NEARBY).max(first_free)..=last_free.min(nearest + NEARBY);
        let best = nearby.min_by_key(cost).unwrap_or(nearest);
        parts.push(start..gaps[best].start);
        start = gaps[best].end;
        first_free = best + 1;
    }
    parts.push(start..letters.len());
    parts
}
