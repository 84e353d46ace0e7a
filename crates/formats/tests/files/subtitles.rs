//! SRT and WebVTT.

use lichen_formats::FileFormat;

use crate::documents::{assert_shouts, draft_with, shout, written};
use crate::{assert_refused, damaged, utf16};

const SRT: &str = "1
00:00:01,000 --> 00:00:03,000 X1:10 X2:90
{\\an8}<i>⟦The ferry leaves at→THE FERRY LEAVES AT⟧</i>

2
00:00:03,100 --> 00:00:05,000
⟦dawn, with <b>or without</b> us.→DAWN, WITH <b>OR WITHOUT</b> US.⟧

3
00:00:06,000 --> 00:00:08,000
- ⟦Is it far?→IS IT FAR?⟧
-<font color=\"#ffff00\">⟦Not very.→NOT VERY.⟧</font>

4
00:00:09,000 --> 00:00:10,000
MARA: ⟦Hurry up.→HURRY UP.⟧

♪ ⟦over the water→OVER THE WATER⟧ ♪

5
00:00:11,000 --> 00:00:12,000
1984";

const WEBVTT: &str = "WEBVTT - a harbour
Kind: captions

STYLE
::cue(.loud) { color: red }

REGION
id:top width:40%

NOTE the gulls
are real

gulls
00:01.000 --> 00:03.000 region:top align:start
<v.loud Old Tom>⟦Fish &amp; chips→FISH &amp; CHIPS⟧ ⟦for→FOR⟧ <c.loud>⟦two→TWO⟧</c>.</v>
<v Mara>⟦Only<00:00:02.500> one.→ONLY<00:00:02.500> ONE.⟧

00:00:04.000 --> 00:00:05.000
&gt;&gt; ⟦[horn sounds]→[HORN SOUNDS]⟧
";

/// An SRT file with a cue for each text, a second apart.
fn srt(texts: &[&str]) -> String {
    let cue = |(at, text): (usize, &&str)| format!("{}\n00:00:{at:02},000 --> 00:00:{at:02},900\n{text}\n\n", at + 1);
    texts.iter().enumerate().map(cue).collect()
}

fn asked(name: &str, text: &str) -> Vec<String> {
    draft_with(name, text.as_bytes(), "de", shout).unwrap().1
}

#[track_caller]
fn assert_shared(source: &[&str], draft: &str, expected: &[&str]) {
    assert_eq!(written("a.srt", &srt(source), "de", |_| draft.to_owned()), srt(expected));
}

#[test]
fn only_the_speech_changes() {
    assert_shouts("a.srt", "de", SRT);
    assert_shouts("a.vtt", "de", WEBVTT);
    let [source, expected] = crate::documents::both(SRT);
    let saved = |text: &str| utf16(&format!("\u{feff}{text}"), u16::to_le_bytes);
    assert_eq!(draft_with("a.srt", &saved(&source), "de", shout).unwrap().0.bytes, saved(&expected));
    assert_eq!(written("a.srt", &source, "de", str::to_owned), source);
}

#[test]
fn a_sentence_is_asked_for_whole_and_without_what_is_around_it() {
    let texts = ["Wait. The ferry", "leaves at", "<i>dawn.</i>\n<i>Be there.</i>", "- Why?\n- Because", "I said so."];
    assert_eq!(
        asked("a.srt", &srt(&texts)),
        ["Wait.", "The ferry leaves at dawn.", "Be there.", "Why?", "Because I said so."]
    );
    assert_eq!(
        asked("a.srt", &srt(&["HARBOUR", "Stop!", "[gulls]", "and then"])),
        ["HARBOUR", "Stop!", "[gulls]", "and then"]
    );
    assert_eq!(asked("a.srt", &srt(&["<font color=red>Who</font>\n<font color=tan>Me</font>"])), ["Who", "Me"]);
    assert_eq!(asked("a.srt", &srt(&["and on"; 8])).len(), 2);
    let paused = "00:00:01,000 --> 00:00:02,000\nso we\n\n00:00:09,000 --> 00:00:10,000\nleft";
    assert_eq!(asked("a.srt", paused), ["so we", "left"]);
    let voices = "WEBVTT\n\n00:01.000 --> 00:02.000\n<v A>so we\n\n00:02.000 --> 00:03.000\n<v B>left &lt;3";
    assert_eq!(asked("a.vtt", voices), ["so we", "left <3"]);
}

#[test]
fn a_draft_is_shared_out_in_proportion_and_leaves_no_cue_empty() {
    let source = ["We will", "take the early ferry home."];
    assert_shared(&source, "Wir nehmen die frühe Fähre nach Hause.", &["Wir nehmen", "die frühe Fähre nach Hause."]);
    assert_shared(&source, "Ja.", &["Ja.", "Ja."]);
    assert_shared(&source, "Vraiment ?", &["Vraiment ?", "Vraiment ?"]);
    assert_shared(&source, "我们，坐早班渡轮回家。", &["我们，", "坐早班渡轮回家。"]);
    assert_shared(&["one", "two", "three and much more"], "a b c", &["a", "b", "c"]);
    let styled = ["<i>We take</i>", "the <b>early ferry</b>"];
    assert_shared(
        &styled,
        "<g1>Die frühe Fähre</g1> nehmen wir",
        &["<i><b>Die frühe</b></i>", "<b>Fähre</b> nehmen wir"],
    );
}

#[test]
fn lines_are_wrapped_much_as_the_source_s() {
    let two = ["<i>The last ferry</i>\n<i>has already left.</i>"];
    assert_shared(&two, "Die letzte Fähre ist schon weg.", &["<i>Die letzte Fähre\nist schon weg.</i>"]);
    assert_shared(&two, "Sie ist weg.", &["<i>Sie ist weg.</i>"]);
    let long = "Die allerletzte Fähre des Tages hat längst abgelegt.";
    assert_shared(&["It has left."], long, &["Die allerletzte Fähre des\nTages hat längst abgelegt."]);
}

#[test]
fn a_draft_makes_no_blank_line_cue_or_tag() {
    let draft = "a\n\n00:00:05,000 --> 00:00:06,000 <b>";
    assert_shared(&["Hello."], draft, &["a 00:00:05,000 --› 00:00:06,000 ‹b>"]);
    assert_shared(&["-Hello."], "-> {\\an8}", &["--› ｛\\an8}"]);
    assert_shared(&["Hello <b>you</b>."], "<g1> </g1>", &["Hello <b>you</b>."]);
    let cue = "WEBVTT\n\n00:01.000 --> 00:02.000\n";
    let found = written("a.vtt", &format!("{cue}Hello."), "de", |_| draft.to_owned());
    assert_eq!(found, format!("{cue}a 00:00:05,000 --&gt; 00:00:06,000 &lt;b&gt;"));
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (name, text, words) in [
        ("a.srt", &b"1\n00:00:01,000 -> 00:00:02,000\nHello"[..], "a.srt:2: a cue's times cannot be read"),
        ("a.srt", b"Hello\n", "a.srt:1: this text comes before any cue"),
        ("a.srt", b"1\n00:00:01,000 --> 00:00:02,000\ncaf\xe9", "a.srt:3: this line is not valid UTF-8"),
        ("a.srt", b"1\r00:00:01,000 --> 00:00:02,000\rHello", "CR alone"),
        ("a.vtt", b"00:01.000 --> 00:02.000\nHello", "a.vtt:1: it does not begin with WEBVTT"),
        ("a.vtt", b"WEBVTT\n\n00:01.000 --> soon\nHello", "a.vtt:3: a cue's times cannot be read"),
        ("a.vtt", b"WEBVTT\n\n00:01.000 --> 00:02.000\nHello\n\nyou", "a.vtt:6: this text is in no cue"),
        ("a.ass", b"", "other than SRT and WebVTT; save it as one of those"),
    ] {
        assert_refused(draft_with(name, text, "de", shout), words);
    }
}

#[test]
fn a_damaged_file_is_refused_or_keeps_its_cues() {
    let mut random = fastrand::Rng::with_seed(17);
    let reversed = |text: &str| Vec::from_iter(text.split(' ').rev()).join(" ");
    for (name, sample) in [("a.srt", SRT), ("a.vtt", WEBVTT)] {
        let [sample, _] = crate::documents::both(sample);
        for _ in 0..1000 {
            let bytes = damaged(sample.as_bytes(), &mut random);
            let Ok((draft, _)) = draft_with(name, &bytes, "de", reversed) else { continue };
            let times = |bytes: &[u8]| {
                let text = String::from_utf8(bytes.to_vec()).unwrap();
                Vec::from_iter(
                    text.lines().filter(|line| line.starts_with("00:") && line.contains(" --> ")).map(str::to_owned),
                )
            };
            assert_eq!(times(&draft.bytes), times(&bytes));
        }
    }
}

#[test]
fn a_project_or_a_memory_has_no_subtitles_or_office_documents() {
    for name in ["de/film.srt", "de/letter.docx"] {
        assert!(FileFormat::named_by(name.as_ref()).is_none() && FileFormat::of_ending(name.as_ref()).is_some());
    }
}
