//! Apple's `.strings` and `.stringsdict` files.

use lichen_core::Result;
use lichen_core::text::Format;
use lichen_formats::{FileFormat, FormSource, Input, Suggestion, Translatable};

use crate::units::Files;
use crate::{assert_refused, damaged, languages, utf16};

fn read(name: &str, bytes: &[u8]) -> Result<Translatable> {
    Translatable::read(Input::Bytes { name, bytes }, FileFormat::of_path(name.as_ref())?).map(Option::unwrap)
}

/// What `lichen translate` writes for a German output that may exist, when `draft` translates each text.
pub fn translated(name: &str, source: &[u8], existing: Option<&[u8]>, draft: fn(&str) -> String) -> Result<Vec<u8>> {
    let languages = languages("en", "de");
    let mut file = read(name, source)?;
    if let Some(existing) = existing {
        file = file.into_update_of(read(name, existing)?, &languages)?;
    }
    let Translatable::Document(document) = file else { panic!("a catalogue") };
    let drafted = document.draft(&languages, |passages| {
        Ok(passages.iter().map(|one| Suggestion { text: draft(one.source()), note: None }).collect())
    });
    Ok(drafted?.bytes)
}

/// Each unit as `key=texts`.
pub fn sources(files: Files) -> Vec<String> {
    files.units().unwrap().units.iter().map(|unit| format!("{}={}", unit.key, unit.source.texts.join("|"))).collect()
}

/// The format of each unit's first text.
pub fn formats(files: Files) -> Vec<Format> {
    let format = |source: &FormSource| match source {
        FormSource::Passage(passage) => passage.format(),
        FormSource::Message { .. } => panic!("a catalogue"),
    };
    files.units().unwrap().units.iter().map(|unit| format(&unit.forms[0].source)).collect()
}

pub fn format(name: &str) -> Format {
    Format::from_po_flags(&[format!("{name}-format")])
}

/// Damages a file as a source and as a translation. Each must be refused, or else give a translation that lacks nothing
/// and has lost nothing.
pub fn assert_survives_damage(name: &str, sample: &str) {
    let mut random = fastrand::Rng::with_seed(7);
    let mut sound = 0;
    for _ in 0..30 {
        let bytes = damaged(sample.as_bytes(), &mut random);
        _ = translated(name, &bytes, None, |text| format!("{text}'"));
        let Ok(text) = str::from_utf8(&bytes) else { continue };
        for (source, target) in [(text, None), (sample, Some(text)), (text, Some(sample))] {
            let files = Files { name, to: "pl", source, target };
            let Ok(before) = files.units() else { continue };
            let written = files.drafted(&Vec::from_iter(files.missing().iter().map(String::as_str)));
            // Two spellings of one key's value may have become two texts.
            let Ok(after) = Files { target: Some(&written), ..files }.units() else { continue };
            for (old, new) in before.units.iter().zip(&after.units) {
                assert!(new.forms.iter().all(|form| !form.is_missing), "{text}\n{written}");
                let is_kept = |text: &String| text.trim().is_empty() || new.translation.texts.contains(text);
                assert!(old.translation.texts.iter().all(is_kept), "{text}\n{written}");
            }
            sound += 1;
        }
    }
    assert!(sound > 3, "{sound}");
}

fn strings<'a>(source: &'a str, target: Option<&'a str>) -> Files<'a> {
    Files { name: "a.strings", to: "de", source, target }
}

const SPELLINGS: &str = r#"// Farm

/* A verb */
"open" = "Open \"%@\"\n\U00e9\UD83D\UDC10\101\q";
barn.title=Barn; // trailing
/* No comment provided by engineer. */
"Feed all";
'it' /* between */ = 'It\'s 100% of
it' ;
"#;

#[test]
fn every_spelling_of_an_entry_is_read_and_written() {
    let expected = ["open=Open \"%@\"\né🐐Aq", "barn.title=Barn", "Feed all=Feed all", "it=It's 100% of\nit"];
    let files = strings(SPELLINGS, None);
    assert_eq!(sources(files), expected);
    assert_eq!(sources(strings(&SPELLINGS.replace('\n', "\r\n"), None)), expected);
    assert_eq!(formats(files), [format("objc"), Format::default(), Format::default(), Format::default()]);
    let comments = Vec::from_iter(files.units().unwrap().units.into_iter().map(|unit| unit.comment));
    assert_eq!(comments, [Some("A verb".into()), None, None, None]);
    let written = r#"// Farm

/* A verb */
"open" = "ÜOpen \"%@\"\né🐐Aq";
barn.title="ÜBarn"; // trailing
/* No comment provided by engineer. */
"Feed all" = "ÜFeed all";
'it' /* between */ = "ÜIt's 100% of\nit" ;
"#;
    assert_eq!(files.drafted(&["open", "barn.title", "Feed all", "it"]), written);
    assert_eq!(translated("a.strings", SPELLINGS.as_bytes(), None, str::to_owned).unwrap(), SPELLINGS.as_bytes());
}

#[test]
fn a_file_in_utf_16_stays_in_it() {
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let existing = utf16("\u{feff}\"a\" = \"Auf\";\r\n", order);
        let written = translated("a.strings", b"a = Open;\nb = Goat;\n", Some(&existing), |_| "Geiß 🐐".into());
        assert_eq!(written.unwrap(), utf16("\u{feff}\"a\" = \"Auf\";\r\nb = \"Geiß 🐐\";\r\n", order));
    }
}

#[test]
fn an_entry_s_own_comment_comes_and_goes_with_it() {
    let source = "/* A */\na = Hay;\n\n/* B */\nb = Oats;\n\n/* C */\nc = Salt;\n";
    let target = "/* A */\na = Heu;\n\n/* X */\nx = Alt;\n\n/* C */\nc = Salz;\n";
    let files = strings(source, Some(target));
    assert_eq!(files.drafted(&["b"]), target.replace("/* X", "/* B */\nb = \"ÜOats\";\n\n/* X"));
    assert_eq!(files.pruned(), "/* A */\na = Heu;\n\n/* C */\nc = Salz;\n");
    assert_eq!(strings(source, None).drafted(&["a", "c"]), "/* A */\na = \"ÜHay\";\n\n/* C */\nc = \"ÜSalt\";\n");
    let added = strings(source, Some("/* B */\nb = Hafer;")).drafted(&["a"]);
    assert_eq!(added, "/* A */\na = \"ÜHay\";\n/* B */\nb = Hafer;");
}

#[test]
fn a_new_entry_goes_below_its_heading_and_after_a_trailing_comment() {
    let source = "// Farm\n\n// Feed\na = Hay;\nb = Oats;\nc = Salt;\nd = Bran;\n";
    let target = "// Hof\n\n// Feed\nb = Hafer;\nc = Salz; /* nicht\nSole */\n";
    let expected = target.replace("b =", "a = \"ÜHay\";\nb =") + "d = \"ÜBran\";\n";
    assert_eq!(strings(source, Some(target)).drafted(&["a", "d"]), expected);
    assert_eq!(strings("b = Oats;", Some("// Hof\n\n// Feed\na = Heu;\nb = B;")).pruned(), "// Hof\n\n// Feed\nb = B;");
}

#[test]
fn a_broken_strings_file_is_refused_at_its_line() {
    for (text, words) in [
        ("a = b;\n\"c\" = \"d\"\n\ne = f;", "a.strings:2: the entry here does not end in a semicolon"),
        ("a = b;\nc = \"d;\n", ":2: the text that begins here never ends"),
        ("a = b;\n/* c", ":2: the comment that begins here never ends"),
        ("a = “b”;", ":1: a text should follow the ="),
        ("\n# a", ":2: a key should begin here"),
        ("a = b;\n<<<<<<< HEAD\n", ":2: this is the marker of a merge conflict"),
        ("a = b; c = d;", ":1: two entries share this line"),
        ("a = b;\n\"a\" = c;", ":2: line 1 has this key too"),
        ("bplist00", "a compiled property list"),
    ] {
        assert_refused(strings(text, None).units(), words);
    }
}

/// A property list of one line, from a notation in which `name{` opens a dictionary and `name=text;` is a string.
fn plist(members: &str) -> String {
    let member = |written: &str| match (written.split_once('='), written.strip_suffix('{')) {
        (Some((name, text)), _) => format!("<key>{name}</key><string>{}</string>", text.trim_end_matches(';')),
        (_, Some(name)) => format!("<key>{name}</key><dict>"),
        _ => "</dict>".to_owned(),
    };
    let members = members
        .replace("FORMAT", "NSStringLocalizedFormatKey")
        .replace("PLURAL", "NSStringFormatSpecTypeKey=NSStringPluralRuleType;NSStringFormatValueTypeKey=d");
    format!("<plist><dict>{}</dict></plist>", String::from_iter(members.split_inclusive([';', '{', '}']).map(member)))
}

fn stringsdict<'a>(to: &'a str, source: &'a str, target: Option<&'a str>) -> Files<'a> {
    Files { name: "a.stringsdict", to, source, target }
}

const GOATS: &str = "goats{FORMAT=%#@n@;n{PLURAL;zero=No goats;one=A goat;other=%d goats;}}";

#[test]
fn a_variable_gets_the_categories_of_its_language() {
    let source = plist(GOATS);
    assert_eq!(sources(stringsdict("ja", &source, None)), ["goats=%#@n@|No goats|A goat|%d goats"]);
    for (language, forms) in [
        ("ja", "zero=ÜNo goats;other=Ü%d goats;"),
        ("pl", "zero=ÜNo goats;one=ÜA goat;few=Ü%d goats;many=Ü%d goats;other=Ü%d goats;"),
        ("lv", "zero=Ü%d goats;one=Ü%d goats;other=Ü%d goats;"),
    ] {
        let written = stringsdict(language, &source, None).drafted(&["goats"]);
        assert_eq!(written, plist(&format!("goats{{FORMAT=%#@n@;n{{PLURAL;{forms}}}}}")));
        assert!(stringsdict(language, &source, Some(&written)).missing().is_empty());
    }
}

#[test]
fn a_translated_message_gains_only_the_forms_that_it_needs() {
    let source = plist(GOATS);
    let partial = plist("goats{FORMAT=%#@n@;n{PLURAL;one=Koza;few=;other=%d kozy;}}");
    let whole = plist("goats{FORMAT=%#@n@;n{PLURAL;one=Koza;few=Ü%d goats;many=Ü%d goats;other=%d kozy;}}");
    assert_eq!(stringsdict("pl", &source, Some(&partial)).drafted(&["goats"]), whole);
    for own_way in ["goats{FORMAT=%#@k@;k{PLURAL;other=%d Z.;}}", "goats{NSStringVariableWidthRuleType{1=%d Z.;}}"] {
        assert!(stringsdict("de", &source, Some(&plist(own_way))).missing().is_empty());
    }
    let renamed = plist("goats{FORMAT=%#@k@;k{PLURAL;other=Z.;}}");
    let variable = "n{PLURAL;zero=ÜNo goats;one=ÜA goat;other=Ü%d goats;}";
    let redrafted = plist(&format!("goats{{FORMAT=%#@n@;{variable}k{{PLURAL;other=Z.;}}}}"));
    assert_eq!(stringsdict("de", &source, Some(&renamed)).drafted(&["goats"]), redrafted);
}

#[test]
fn variations_by_device_and_width_are_one_unit_each() {
    let messages = "tap{NSStringDeviceSpecificRuleType{mac=Click;\
        iphone{FORMAT=Tap %#@n@;n{PLURAL;one=once;other=%d times;}}}}\
        hi{NSStringVariableWidthRuleType{1=Hi;20=Hay &amp, oats;}}";
    let source = plist(messages).replace("&amp,", "&amp;").replace("<key>hi", "<!-- A title --><key>hi");
    let files = stringsdict("ja", &source, None);
    assert_eq!(sources(files), ["tap=Click|Tap %#@n@|once|%d times", "hi=Hi|Hay & oats"]);
    assert_eq!(files.units().unwrap().units[1].comment.as_deref(), Some("A title"));
    let old = plist("old{FORMAT=Alt;}");
    let written = Files { target: Some(&old), ..files }.drafted(&["hi"]);
    let added = "hi{NSStringVariableWidthRuleType{1=ÜHi;20=ÜHay &amp, oats;}}";
    assert_eq!(written, plist(&format!("{added}old{{FORMAT=Alt;}}")).replace("&amp,", "&amp;"));
    assert_eq!(Files { target: Some(&written), ..files }.pruned(), plist(added).replace("&amp,", "&amp;"));
}

#[test]
fn a_broken_property_list_is_refused_at_its_line() {
    for (members, words) in [
        ("<key>a</key>\n<string>b</string>", ":2: a message should be a <dict>"),
        ("<key>a</key><dict>\n<key>b</key><key>c</key><true/></dict>", ":2: this <key> has no value"),
        ("<key>a</key><dict>\n<true/></dict>", ":2: this value has no <key>"),
        ("<key>a</key><dict><key>b</key>\n<string><b>c</b></string></dict>", ":2: this <string> has markup"),
        ("\n<<<<<<< HEAD\n<key>a</key>\n=======\n>>>>>>> b\n", ":2: this is the marker of a merge conflict"),
    ] {
        assert_refused(stringsdict("de", &format!("<plist><dict>{members}</dict></plist>"), None).units(), words);
    }
}

#[test]
fn damaged_files_are_refused_or_updated_soundly() {
    assert_survives_damage("a.strings", SPELLINGS);
    assert_survives_damage("a.stringsdict", &plist(GOATS).replace("<key>", "\n\t<key>"));
}
