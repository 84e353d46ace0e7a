use super::super::{Layout, Mnemonics, aligned_segments, halves, numbered, placeholders, single_spaced, unnumbered};
use super::format;

const FRAGMENTS: &str = "%|%s|%2$|%.*|% d|%(|%<PRI|{|}|{0|{{|$|~|'|\"|<|>|</|<b>|<a x=\"|&|;|\\|-|--|_|(|)|[|/|.|. |:|,|@|\
    http://|a|n|s|I|word |the cup |Word|1|0|é|ß|İ|水|。|「|한|\u{301}|\u{200d}|🍵|«|»| |  |        |\n|\n|\n  |\t|\r|\0|\
    \u{a0}|\u{85}|\u{2028}|\u{3000}|* |# |---";
const FLAGS: &str = "no-c c python python-brace java java-printf sh qt scheme gcc-internal ruby php perl-brace none";

fn texts() -> impl Iterator<Item = String> {
    let fragments: Vec<&str> = FRAGMENTS.split('|').collect();
    let mut random = fastrand::Rng::with_seed(7);
    (0..10_000).map(move |_| (0..random.usize(..24)).map(|_| fragments[random.usize(..fragments.len())]).collect())
}

#[test]
fn placeholders_are_ordered_and_on_one_line() {
    let formats: Vec<_> = FLAGS.split(' ').map(|name| format(&format!("{name}-format"))).collect();
    for text in texts() {
        for &format in &formats {
            let mut end = 0;
            for found in placeholders(&text, format) {
                let written = &text[found.range.clone()];
                assert!(end <= found.range.start && !written.is_empty() && !written.contains('\n'), "{text:?}");
                end = found.range.end;
            }
        }
        unnumbered(&numbered(&text, usize::MAX));
    }
}

#[test]
fn a_layout_keeps_the_text_its_edges_and_its_directives() {
    let directives =
        |text: &str| placeholders(text, format("c-format")).iter().filter_map(|found| found.argument).count();
    for text in texts() {
        let layout = Layout::of(&text);
        assert_eq!(layout.render(layout.segments()), text);
        for segment in layout.segments() {
            assert!(!segment.is_empty() && segment.trim() == single_spaced(segment), "{text:?}");
        }
        let longer: Vec<String> = layout.segments().iter().map(|segment| format!("x {segment} y")).collect();
        let rendered = layout.render(&longer);
        assert_eq!(rendered.starts_with('\n'), text.starts_with('\n'), "{text:?}");
        assert_eq!(rendered.ends_with('\n'), text.ends_with('\n'), "{text:?}");
        assert!(text.contains('\n') || !rendered.contains('\n'), "{text:?}");
        let ink = |text: &str| text.replace(|c: char| c.is_whitespace() || "xy#>/".contains(c), "");
        assert_eq!(ink(&rendered), ink(&text));
        if !text.contains('\n') {
            assert_eq!(
                layout.segments().iter().map(|segment| directives(segment)).sum::<usize>(),
                directives(&text),
                "{text:?}"
            );
        }
    }
}

#[test]
fn halves_lose_only_spaces() {
    for text in texts() {
        let Some((left, right)) = halves(&text) else { continue };
        assert!(!left.trim().is_empty() && !right.trim().is_empty(), "{text:?}");
        assert_eq!(format!("{left}{}{right}", " ".repeat(text.len() - left.len() - right.len())), text);
        let is_cut = |range: &std::ops::Range<usize>| range.start < left.len() && left.len() < range.end;
        assert!(!placeholders(&text, format("")).iter().any(|found| is_cut(&found.range)), "{text:?}");
    }
}

#[test]
fn any_pair_can_be_aligned_and_marked() {
    let known = Mnemonics::learn([("_Boil", "_Kochen")].into_iter());
    let mnemonic = known.strip("Ke_ttle").1.unwrap();
    for (source, target) in texts().zip(texts().skip(1)) {
        assert!(aligned_segments(&source, &target).iter().all(|pair| !pair.0.is_empty() && !pair.1.is_empty()));
        Mnemonics::learn([(&*source, &*target)].into_iter()).strip(&source);
        known.strip(&source);
        known.strip_target(&target, &mnemonic);
        let restored = known.restore(&target, &mnemonic);
        assert_eq!(restored.starts_with('\n'), target.starts_with('\n'), "{target:?}");
        assert_eq!(restored.ends_with('\n'), target.ends_with('\n'), "{target:?}");
    }
}
