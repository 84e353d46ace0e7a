//! Numbers keep their value, and are written as the target language writes them.

use std::ops::Range;

use lichen_core::Notation;
use lichen_core::text::{Format, is_unspaced, protected_spans};
use lichen_memory::{Memory, is_content};

/// After these, or after a name, `2.5` is a label and no quantity. A language's profile may list more.
const LABELS: [&str; 4] = ["version", "v", "rev", "§"];
/// These scripts count in ten thousands, so a number may rightly have other digits.
const MYRIADS: [char; 8] = ['万', '萬', '億', '亿', '兆', '千', '만', '억'];

/// A word stands for a number if the memory gives them this Dice score.
const SPELLED_OUT: f32 = 0.5;

/// Runs of digits, with any separators between them, that are not a part of a word or a placeholder.
pub fn find(text: &str, format: Format) -> Vec<Range<usize>> {
    if !text.contains(|one: char| one.is_ascii_digit()) {
        return Vec::new();
    }
    let kept = protected_spans(text, format);
    let is_free = |run: &Range<usize>| {
        let next = kept.get(kept.partition_point(|one| one.range.end <= run.start));
        let is_word = |one: char| one.is_alphabetic() && !is_unspaced(one);
        // "2nd" may well be spelled out.
        let is_ordinal = run.len() < 3 && text[run.end..].starts_with(is_word);
        next.is_none_or(|one| run.end <= one.range.start) && !text[..run.start].ends_with(is_word) && !is_ordinal
    };
    runs(text, false).into_iter().filter(is_free).collect()
}

/// The runs of digits and separators in a text. With `spaces`, a plain space may stand before three digits.
fn runs(text: &str, spaces: bool) -> Vec<Range<usize>> {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let mut all = Vec::new();
    let mut end = 0;
    while let Some(start) = text[end..].find(|one: char| one.is_ascii_digit()).map(|at| end + at) {
        end = start + digits(&text[start..]);
        while let Some(mark) = text[end..].chars().next() {
            match (mark, digits(&text[end + mark.len_utf8()..])) {
                ('.' | ',', count @ 1..) | ('\u{a0}' | '\u{202f}' | '’' | '\'', count @ 3) => {
                    end += mark.len_utf8() + count
                }
                (' ', 3) if spaces => end += 4,
                _ => break,
            }
        }
        all.push(start..end);
    }
    all
}

fn digits(number: &str) -> String {
    number.chars().filter(char::is_ascii_digit).collect()
}

/// How many digits each group has.
fn shape(number: &str) -> Vec<usize> {
    number.split(|one: char| !one.is_ascii_digit()).map(str::len).collect()
}

/// Whether a translation has a number so many times, in any notation. `after` is what follows it in the source.
pub fn is_kept(number: &str, after: &str, translation: &str, times: usize) -> bool {
    let plain = |digits: &str| digits.trim_start_matches('0').to_owned();
    let mut wanted = vec![plain(&digits(number))];
    // "The 1990s" may be "die 90er".
    let is_decade =
        number.len() == 4 && number.ends_with('0') && after.trim_start_matches(['\'', '’']).starts_with('s');
    wanted.extend(is_decade.then(|| plain(number.get(2..).unwrap_or_default())));
    let after: String = after.chars().take(10).collect();
    let after = after.trim_start_matches(|one: char| one.is_ascii_digit() || ": ".contains(one)).to_ascii_lowercase();
    wanted.extend(
        number
            .parse::<u8>()
            .ok()
            .filter(|_| after.starts_with("pm") || after.starts_with("p.m"))
            .map(|hour| (u32::from(hour) + 12).to_string()),
    );
    let count = |run: Range<usize>| match &translation[run] {
        run if wanted.contains(&plain(&digits(run))) => 1,
        // A date, a time or a list may be joined up in another way.
        run => run.split(|one: char| !one.is_ascii_digit()).filter(|part| wanted.contains(&plain(part))).count(),
    };
    let has_all = |spaces| runs(translation, spaces).into_iter().map(count).sum::<usize>() >= times;
    // The signs are also parts of everyday words, so they excuse only a number that could be written with one.
    number.len() >= 4 && translation.contains(MYRIADS)
        || runs(translation, false).iter().any(|run| translation[run.end..].trim_start().starts_with(MYRIADS))
        || has_all(false)
        || has_all(true)
}

/// The numbers of a translation for which its source has neither digits nor a word.
pub fn added<'a>(source: &str, translation: &'a str, format: Format, memory: &Memory) -> Vec<&'a str> {
    let found = find(translation, format);
    if found.is_empty() || translation.contains(MYRIADS) {
        return Vec::new();
    }
    let own = runs(source, false);
    let words = memory.source_reader.words(source);
    let is_spelled_out = |number: &str| {
        let listed = &memory.source_reader.profile.number_words;
        // In a language whose words for numbers are not listed, any word may be one.
        let unlisted = listed.is_empty() && number.len() < 3;
        let spellings = number.parse::<u64>().ok().and_then(|value| listed.get(&value.to_string()));
        let key = memory.target_reader.keys(number).first().copied().unwrap_or_default();
        unlisted
            || words.iter().any(|word| {
                spellings.is_some_and(|spellings| spellings.contains(&source[word.range.clone()].to_lowercase()))
                    || is_content(word.key)
                        && memory.index().cooccurrence(word.key, usize::MAX).dice(key) >= SPELLED_OUT
            })
    };
    let is_in_source = |number: &str| {
        is_kept(number, "", source, 1)
            || own.iter().any(|run| is_kept(&source[run.clone()], &source[run.end..], number, 1))
    };
    // A date or a time may be joined up in another way, and "3 pm" may be "15:00".
    let is_accounted = |part: &str| is_in_source(part) || is_spelled_out(part) || part == "00";
    let is_added =
        |number: &&str| !is_in_source(number) && !number.split(|one: char| !one.is_ascii_digit()).all(is_accounted);
    found.into_iter().map(|range| &translation[range]).filter(is_added).collect()
}

/// A number's digits before and after the point, and whether they were grouped, if it is well written so.
fn parsed(number: &str, notation: Notation) -> Option<(String, &str, bool)> {
    let (whole, fraction) = number.split_once(notation.decimal).unwrap_or((number, ""));
    let is_mark = |one: char| one == notation.group || notation.group.is_whitespace() && one.is_whitespace();
    let groups: Vec<&str> = whole.split(is_mark).collect();
    let is_grouped = groups.len() > 1;
    let is_sound = !is_grouped
        || groups[0].len() <= 3 && !whole.starts_with('0') && groups[1..].iter().all(|group| group.len() == 3);
    (is_sound && groups.iter().chain([&fraction]).all(|part| *part == digits(part)))
        .then(|| (groups.concat(), fraction, is_grouped))
}

fn written((whole, fraction, is_grouped): (String, &str, bool), notation: Notation) -> String {
    let mut text = String::new();
    for (at, digit) in whole.char_indices() {
        text.extend((is_grouped && at > 0 && (whole.len() - at) % 3 == 0).then_some(notation.group));
        text.push(digit);
    }
    text.extend((!fraction.is_empty()).then_some(notation.decimal));
    text + fraction
}

/// How a number of the source is to be written. `None` leaves that to the search, as for the `2.5` of "up to 2.5".
fn rewritten(source: &str, range: Range<usize>, memory: &Memory) -> Option<String> {
    let reader = &memory.source_reader;
    let number = &source[range.clone()];
    let before = source[..range.start].trim_end();
    let after = source[range.end..].trim_start();
    let Some(value) = parsed(number, reader.notation) else {
        // A version, an address, or a date whose parts may change places.
        return (number.matches('.').count() > 1).then(|| number.to_owned());
    };
    let (rest, last) = before.rsplit_once(' ').unwrap_or(("", before));
    let is_name =
        last.chars().skip(usize::from(rest.is_empty())).any(char::is_uppercase) && last.ends_with(char::is_alphabetic);
    // The network standards, such as 802.1x, look like a quantity and its unit.
    let label = &last.trim_matches(['(', '.', ':']).to_lowercase()[..];
    let is_label = is_name
        || number.starts_with("802.")
        || LABELS.contains(&label)
        || reader.profile.number_labels.contains(label);
    let unit = after.split(|one: char| !one.is_alphabetic()).next().filter(|word| !word.is_empty());
    // English has "m" and "s" among its function words, for "I'm" and "it's".
    let is_unit = |word: &str| word.len() == 1 || !reader.is_function_word(word);
    let is_quantity =
        before.ends_with(['$', '€', '£', '¥']) || after.starts_with(['%', '€', '°']) || unit.is_some_and(is_unit);
    match value {
        (_, "", false) => None,
        (_, _, false) if is_label => Some(number.to_owned()),
        (_, _, false) if !is_quantity => None,
        _ => Some(written(value, memory.target_reader.notation)),
    }
}

/// A translation with its source's numbers in the right notation.
pub fn renotated(source: &str, translation: &str, format: Format, memory: &Memory) -> String {
    let right = |range: Range<usize>| (&source[range.clone()], rewritten(source, range, memory));
    let mut wanted: Vec<_> = find(source, format).into_iter().map(right).collect();
    let mut text = String::new();
    let mut done = 0;
    if wanted.iter().any(|one| one.1.is_some()) {
        let free = find(translation, format);
        for run in runs(translation, true).into_iter().filter(|run| free.iter().any(|one| one.start == run.start)) {
            // Two numbers with a space between look like one.
            let parts = free.iter().filter(|one| run.contains(&one.start)).cloned();
            for range in std::iter::once(run.clone()).chain(parts) {
                let found = &translation[range.clone()];
                let is_same = |at: &usize| range.start >= done && digits(wanted[*at].0) == digits(found);
                // 15 and 1.5 have the same digits.
                let same = (0..wanted.len()).filter(is_same).min_by_key(|&at| shape(wanted[at].0) != shape(found));
                if let Some((_, right)) = same.map(|at| wanted.remove(at)) {
                    text.extend([&translation[done..range.start], right.as_deref().unwrap_or(found)]);
                    done = range.end;
                }
            }
        }
    }
    text + &translation[done..]
}

#[test]
fn quantities_take_the_targets_notation_and_labels_stay() {
    let memory = Memory::new(
        &lichen_core::LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() },
        false,
        Vec::new(),
    );
    for (source, draft, right) in [
        ("It costs 1,234.56 or 2,000,000", "1,234.56 oder 2 000 000", "1.234,56 oder 2.000.000"),
        ("3.5 kg, 0.25% and $4.99 in 2020", "2020: 4.99 $, 3.5 kg, 0.25 %", "2020: 4,99 $, 3,5 kg, 0,25 %"),
        ("Version 2.5 needs Python 3.11 at 10.0.0.1", "2,5 3,11 10,0.0.1", "2.5 3.11 10.0.0.1"),
        ("up to 2.5 now, %1.2f, a1.5 or 1,2", "2.5 %1.2f a1.5 1,2", "2.5 %1.2f a1.5 1,2"),
        ("802.1x at 1.5x", "802.1x bei 1.5x", "802.1x bei 1,5x"),
        ("15 of 1.5 kg", "15 von 1.5 kg", "15 von 1,5 kg"),
    ] {
        assert_eq!(renotated(source, draft, Format::default(), &memory), right);
    }
}

#[test]
fn a_value_is_known_in_any_notation() {
    assert!(
        is_kept("1,000", "", "1 000 fichiers", 1)
            && is_kept("5", "", "am 05.12.2026", 1)
            && is_kept("3", " pm", "15 Uhr", 1)
            && is_kept("3", " million", "300万", 1)
            && !is_kept("3", " files", "파일 만들기", 1)
            && is_kept("1990", "s", "die 90er Jahre", 1)
    );
    assert!(
        !is_kept("100", "", "1000 Dateien", 1) && !is_kept("3", "", "15 Uhr", 1) && !is_kept("2", "", "2 Dateien", 2)
    );
}

#[test]
fn a_number_is_added_if_the_source_has_neither_its_digits_nor_its_name() {
    let languages = lichen_core::LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() };
    let memory = Memory::new(&languages, false, Vec::new());
    for (source, draft, expected) in [
        ("Wait 10 seconds", "10 oder 30 Sekunden warten", &["30"][..]),
        ("Show the grid", "Raster 3 anzeigen, %1$s und mp4", &["3"]),
        ("Ten percent of one file at 3 pm on 5 May", "10 % von 1 Datei am 05.05. um 15:00 Uhr", &[]),
        ("1,000 items in RGB565", "1.000 Einträge in RGB 565", &[]),
    ] {
        assert_eq!(added(source, draft, Format::default(), &memory), expected, "{draft}");
    }
}
