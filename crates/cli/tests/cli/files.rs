use crate::Desk;

const TMX: &str = r#"<tmx version="1.4"><header srclang="de-DE"/><body><tu>
<tuv xml:lang="de-DE"><seg><bpt i="1">{</bpt>Tee<ept i="1">}</ept> jetzt eingießen</seg></tuv>
<tuv xml:lang="en-US"><seg>Pour the <bpt i="1">{</bpt>tea<ept i="1">}</ept> now</seg></tuv>
</tu><tu><tuv xml:lang="fr"><seg>thé</seg></tuv></tu></body></tmx>"#;

#[test]
fn a_folder_of_memories_is_read_reported_and_exported() {
    let desk = Desk::new();
    desk.copy("example", "memories");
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
