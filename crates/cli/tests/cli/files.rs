use crate::{BUILD_OPTIONS, Desk};

const TMX: &str = r#"<tmx version="1.4"><header srclang="de-DE"/><body><tu>
<tuv xml:lang="de-DE"><seg><bpt i="1">{</bpt>Tee<ept i="1">}</ept> jetzt eingießen</seg></tuv>
<tuv xml:lang="en-US"><seg>Pour the <bpt i="1">{</bpt>tea<ept i="1">}</ept> now</seg></tuv>
</tu><tu><tuv xml:lang="fr"><seg>thé</seg></tuv></tu></body></tmx>"#;

#[test]
fn a_folder_of_memories_is_read_reported_and_exported() {
    let desk = Desk::new();
    std::fs::create_dir(desk.path("memories")).unwrap();
    for name in ["old.po", "new.po"] {
        desk.write(&format!("memories/{name}"), desk.read(name));
    }
    desk.write("memories/a.tmx", TMX);
    desk.write("memories/b.csv", "German;English\nDie Kanne ist leer;The pot is empty\n");
    desk.write("memories/c.pdf", "");
    let mut build = std::process::Command::new(env!("CARGO_BIN_EXE_lichen"));
    build.args("build first --from en --to de --memory memories".split(' ')).current_dir(desk.path(""));
    let notices = String::from_utf8(build.output().unwrap().stderr).unwrap();
    for words in ["4 memory files in memories; passed over 1 of other kinds", "a.tmx; skipped 1 in other languages"] {
        assert!(notices.contains(words), "{notices}");
    }
    desk.run("export first --memory all.tmx.gz");
    desk.run("build second --from en --to de --memory all.tmx.gz");
    assert_eq!(desk.run("export second --memory -"), desk.run("export first --memory -"));
    assert_eq!(desk.translate("--engine second", "The pot is empty\n"), "Die Kanne ist leer\n");
}

#[test]
fn a_match_from_one_format_takes_the_tags_of_another() {
    let desk = Desk::new();
    desk.write("a.tmx", TMX);
    let unit = "<trans-unit id=\"1\"><source>Pour the <g id=\"9\">tea</g> now</source></trans-unit>";
    for (name, text, expected) in [
        ("a.xlf", &*format!("<xliff><file>{unit}</file></xliff>"), "><g id=\"9\">Tee</g> jetzt eingießen</target>"),
        ("a.html", "<p>Pour the\n<a href=x>tea</a> now", "<p><a href=x>Tee</a> jetzt eingießen"),
        ("a.md", "# Pour the **tea** now\n", "# **Tee** jetzt eingießen<a id=\"pour-the-tea-now\"></a>\n"),
        ("a.xml", "<resources><string>Pour the <b>tea</b> now</string></resources>", "><b>Tee</b> jetzt eingießen<"),
    ] {
        desk.write(name, text);
        let draft = desk.run(&format!("translate --from en --to de --memory a.tmx {name}"));
        assert!(draft.contains(expected), "{draft}");
    }
}

#[test]
fn every_method_keeps_the_codes_of_a_document() {
    let desk = Desk::new();
    desk.write("a.csv", "en,de\nthe vault has <x1/> keys,ohne Code\n");
    desk.write(
        "a.html",
        "<p>the vault has <img src=a> keys<p>open <a href=b>the <b>old</b> vault</a> with <code>c</code>",
    );
    desk.write("a.json", r#"{"a": "{who} has {n, plural, one {# key} other {# keys}}"}"#);
    for method in ["guided", "neural", "phrase"] {
        let translate = |name| {
            desk.run(&format!("translate {BUILD_OPTIONS} --memory old.po --memory a.csv --method {method} {name}"))
        };
        let page = translate("a.html");
        for code in ["<img src=a>", "<a href=b>", "</a>", "<b>", "</b>", "<code>c</code>"] {
            assert_eq!(page.matches(code).count(), 1, "{page}");
        }
        assert!(page.find("<a ") < page.find("<b>") && page.find("</b>") < page.find("</a>"), "{page}");
        let strings: serde_json::Value = serde_json::from_str(&translate("a.json")).unwrap();
        let message = strings["a"].as_str().unwrap();
        let forms = message.split_once("{n, plural, one {").and_then(|(_, rest)| rest.split_once("}}")).unwrap().0;
        assert!(forms.split("} other {").map(|form| form.matches('#').count()).eq([1, 1]), "{message}");
        assert!(forms.split("} other {").all(|form| form.matches("{who").count() == 1), "{message}");
    }
    desk.refuses(&format!("translate {BUILD_OPTIONS} a.html --json"), "leave out --json");
}
