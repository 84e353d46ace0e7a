use super::super::{
    Italics, Layout, Mnemonics, aligned_segments, halves, numbered, placeholders, protected_spans, restored_rst,
    single_spaced, unnumbered, without_emphasis,
};
use super::format;

const FRAGMENTS: &str = "%|%s|%2$|%.*|% d|%(|%<PRI|{|}|{0|{{|$|~|'|\"|<|>|</|<b>|<a x=\"|&|;|\\|-|--|_|(|)|[|/|.|. |:|,|@|\
    http://|a|n|s|I|word |the cup |Word|1|0|é|ß|İ|水|。|「|한|\u{301}|\u{200d}|🍵|«|»| |  |        |\n|\n|\n  |\t|\r|\0|\
    \u{a0}|\u{85}|\u{2028}|\u{3000}|* |# |---|*|**|`|``|](|]|:ref:`|`_|\\ |\u{1b}[1m|\u{1b}[0m|\u{1b}|\
    <code>|</code>|yyyy|d MMM|%Y|%[1]|(*.a)|;;|<!--|-->";
const FLAGS: &str = "no-c c python python-brace java java-printf sh qt scheme gcc-internal ruby php perl-brace go ocaml object-pascal none";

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
fn protected_spans_are_ordered_and_cut_no_declared_directive() {
    let formats: Vec<_> = FLAGS.split(' ').map(|name| format(&format!("{name}-format"))).collect();
    for text in texts() {
        for &format in &formats {
            let spans = protected_spans(&text, format);
            assert!(spans.iter().all(|span| !text[span.range.clone()].is_empty()), "{text:?}");
            assert!(spans.windows(2).all(|pair| pair[0].range.end <= pair[1].range.start), "{text:?}");
            for found in placeholders(&text, format).into_iter().map(|found| found.range) {
                let is_whole = spans.iter().any(|span| span.range.start <= found.start && found.end <= span.range.end);
                assert!(is_whole || !text[found].starts_with(format.reserved()), "{text:?}");
            }
        }
        without_emphasis(&text);
        restored_rst(&text, Italics::default().within(":func:`a` *b*").prepared(&text));
    }
}

#[test]
fn a_layout_keeps_the_text_its_edges_and_its_directives() {
    // A directive that cannot be read is taken to go on over any syntax after it, which the layout may cut off.
    let directives = |text: &str| {
        let found = placeholders(text, format("c-format"));
        let is_readable = |spelling: &str| !spelling.contains([';', '<', '`', '(']) && !spelling.contains("*.");
        found.iter().filter(|one| one.argument.is_some() && is_readable(&text[one.range.clone()])).count()
    };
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
            // A directive is either in a segment or in what is copied.
            let blanked = layout.render(&vec!["\u{fffd}".to_owned(); layout.segments().len()]);
            let in_segments = layout.segments().iter().map(|segment| directives(segment)).sum::<usize>();
            assert!(in_segments + directives(&blanked) >= directives(&text), "{text:?}");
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
        assert!(!protected_spans(&text, format("")).iter().any(|found| is_cut(&found.range)), "{text:?}");
    }
}

#[test]
fn any_pair_can_be_aligned_and_marked() {
    let known = Mnemonics::default().learn([("_Boil", "_Kochen")].into_iter());
    let mnemonic = known.strip("Ke_ttle").1.unwrap();
    for (source, target) in texts().zip(texts().skip(1)) {
        assert!(aligned_segments(&source, &target).iter().all(|pair| !pair.0.is_empty() && !pair.1.is_empty()));
        Mnemonics::default().learn([(&*source, &*target)].into_iter()).strip(&source);
        known.strip(&source);
        known.strip_target(&target, &mnemonic);
        let restored = known.restore(&target, &mnemonic);
        assert_eq!(restored.starts_with('\n'), target.starts_with('\n'), "{target:?}");
        assert_eq!(restored.ends_with('\n'), target.ends_with('\n'), "{target:?}");
    }
}
