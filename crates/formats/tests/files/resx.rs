//! .NET's `.resx` and `.resw` files.

use lichen_core::text::Format;

use crate::apple::{assert_survives_damage, format, formats, sources, translated};
use crate::assert_refused;
use crate::units::Files;

const HEADER: &str = r#"<root>
  <!-- A sample: <data name="Sample"><value>Not a resource</value></data> -->
  <resheader name="version"><value>2.0</value></resheader>"#;

fn resx(elements: &[&str]) -> String {
    format!("{HEADER}{}\n</root>\n", String::from_iter(elements.iter().map(|element| format!("\n  {element}"))))
}

fn string(name: &str, text: &str) -> String {
    format!("<data name=\"{name}\" xml:space=\"preserve\">\n    <value>{text}</value>\n  </data>")
}

fn files<'a>(source: &'a str, target: Option<&'a str>) -> Files<'a> {
    Files { name: "a.resx", to: "de", source, target }
}

const SIZE: &str = r#"<data name="feed.Size" type="System.Drawing.Size, System.Drawing"><value>80, 23</value></data>"#;

fn form() -> String {
    resx(&[
        r#"<assembly alias="System.Drawing" name="System.Drawing" />"#,
        SIZE,
        &string("feed.Text", "&amp;Feed"),
        &string("&gt;&gt;feed.Name", "feed"),
        &string("logo.ImageLocation", "goat picture.png"),
        &string("strip1.Text", "strip1"),
        r#"<data name="$this.Icon" mimetype="application/x-microsoft.net.object.binary.base64">AAAA</data>"#,
        r#"<metadata name="tip.TrayLocation"><value>17, 17</value></metadata>"#,
        &string("kinds.Items1", "Oats"),
    ])
}

#[test]
fn a_new_file_of_a_form_has_only_the_headers_and_the_texts() {
    let source = form();
    assert_eq!(sources(files(&source, None)), ["feed.Text=&Feed", "kinds.Items1=Oats"]);
    let expected = resx(&[&string("feed.Text", "Ü&amp;Feed"), &string("kinds.Items1", "ÜOats")]);
    assert_eq!(files(&source, None).drafted(&["feed.Text", "kinds.Items1"]), expected);
    assert_eq!(translated("a.resx", source.as_bytes(), None, |text| format!("Ü{text}")).unwrap(), expected.as_bytes());
    assert_eq!(files(&source, None).drafted(&[]), resx(&[]));
}

#[test]
fn a_translation_s_own_layout_is_neither_changed_nor_pruned() {
    let source = form();
    let size = SIZE.replace("80", "120");
    let picture = string("other.ImageKey", "ziege.png");
    let name = string("strip1.Text", "Leiste");
    let target = resx(&[&size, &string("old.Text", "Alt"), &picture, &name]);
    let files = files(&source, Some(&target));
    assert_eq!(files.pruned(), resx(&[&size, &picture, &name]));
    let added = string("feed.Text", "Ü&amp;Feed");
    assert_eq!(files.drafted(&["feed.Text"]), resx(&[&added, &size, &string("old.Text", "Alt"), &picture, &name]));
}

#[test]
fn a_blank_value_is_filled_in_any_spelling() {
    let source = resx(&[&string("a", "Hay\n  bale")]);
    let value = "<value>ÜHay\n  bale</value>";
    for (blank, filled) in [
        ("<data name=\"a\"><value/><comment>Mine</comment></data>", format!("{value}<comment>Mine</comment>")),
        ("<data name=\"a\"><value> </value></data>", value.to_owned()),
        ("<data name=\"a\"/>", format!("\n    {value}\n  ")),
    ] {
        let written = files(&source, Some(&resx(&[blank]))).drafted(&["a"]);
        assert_eq!(written, resx(&[&format!("<data name=\"a\">{filled}</data>")]));
    }
    for filled in [&*string("a", " "), "<data name=\"a\">Heu</data>"] {
        assert!(files(&source, Some(&resx(&[filled]))).missing().is_empty());
    }
}

#[test]
fn a_comment_locks_a_string_or_its_words_and_limits_its_length() {
    let data = |name: &str, comment: &str| {
        format!("<data name=\"{name}\"><value>Open Hay&amp;Co</value><comment>{comment}</comment></data>")
    };
    let rules = "A verb {MaxLength=20} {Locked=\"Hay&amp;Co\",\"Co\"}";
    let source = resx(&[&data("a", "{Locked}"), &data("b", rules)]);
    let [unit] = &files(&source, None).units().unwrap().units[..] else { panic!("one unit") };
    assert_eq!((&*unit.key, &*unit.source.texts[0], unit.max_length), ("b", "Open <x1/>", Some(20)));
    assert!(unit.comment.as_ref().unwrap().starts_with("A verb"));
    assert_eq!(files(&source, None).drafted(&["b"]), resx(&[&data("b", rules).replace("Open", "ÜOpen")]));
    let target = resx(&[&string("a", "Auf")]);
    assert_eq!(files(&source, Some(&target)).pruned(), target);
}

#[test]
fn braces_and_ampersands_keep_their_meaning() {
    let source = resx(&[&string("a", "{0:N0} of {{all}}"), &string("b", "{ or }")]);
    assert_eq!(formats(files(&source, None)), [format("csharp"), Format::default()]);
    let written = translated("a.resx", source.as_bytes(), None, |text| format!("{text}}}")).unwrap();
    assert_eq!(written, source.replace("{ or }", "{ or }}").as_bytes());
    let label = |text| resx(&[&string("$this.Text", text)]).into_bytes();
    let written = translated("a.resx", &label("Hay &amp;&amp; oats"), None, |_| "&Heu & Hafer".into());
    assert_eq!(written.unwrap(), label("&amp;Heu &amp;&amp; Hafer"));
}

#[test]
fn only_a_resw_file_has_settings_among_its_strings() {
    let source = resx(&[&string("Feed.Content", "Feed"), &string("Feed.Width", "Auto")]);
    assert_eq!(sources(Files { name: "a.resw", ..files(&source, None) }), ["Feed.Content=Feed"]);
    assert_eq!(sources(files(&source, None)).len(), 2);
}

#[test]
fn a_broken_file_is_refused_at_its_line() {
    for (elements, words) in [
        ("<data><value>Hay</value></data>", "a.resx:4: this <data> has no name"),
        ("<data name=\"a\"><value><b>Hay</b></value></data>", ":4: this <value> has markup"),
        ("<data name=\"a\">Hay</data>\n<data name=\"a\">Oats</data>", ":5: line 4 has this key too"),
        ("\n<<<<<<< HEAD\n<data name=\"a\"/>\n=======\n>>>>>>> b", ":5: this is the marker of a merge conflict"),
    ] {
        assert_refused(files(&resx(&[elements]), None).units(), words);
    }
    assert_refused(files("<root><goat/></root>", None).units(), "it has no <resheader> and no <data>");
}

#[test]
fn damaged_files_are_refused_or_updated_soundly() {
    assert_survives_damage("a.resx", &resx(&[&string("$this.Text", "&amp;Feed {0}"), SIZE, &string("a.Text", "Hay")]));
}
