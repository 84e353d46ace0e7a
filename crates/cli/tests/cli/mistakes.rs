use std::fs;

use crate::{BUILD_OPTIONS, Desk};

#[test]
fn each_mistake_gets_one_line_and_leaves_every_file_as_it_was() {
    let desk = Desk::new();
    desk.write("one", "a\n");
    desk.write("two", "a\nb\n");
    desk.write("latin1", b"fine\ncaf\xe9\n");
    desk.write("broken.po", "msgid \"a\"\nmsgstr \"b\n");
    desk.write("po.txt", desk.read("new.po"));
    desk.write("out", "precious");
    desk.write("out.po", "# precious\n");
    let listing = || fs::read_dir(desk.path("")).unwrap().count();
    let before = listing();
    for (options, words) in [
        ("--from en --to de", "--base auto"),
        ("--to de --base t5", "--from"),
        ("--from en --to ja --base t5", "ja"),
        ("--from en --to de --base auto", "HF_HUB_OFFLINE"),
        ("--from en --to de --base ./nowhere", "no such folder"),
        ("--from en --to fr --base t5 --memory old.po", "Language: de"),
        (&format!("{BUILD_OPTIONS} --memory missing.po"), "missing.po"),
        (&format!("{BUILD_OPTIONS} --memory broken.po"), "broken.po:2"),
        (&format!("{BUILD_OPTIONS} --memory one"), "--parallel"),
        (&format!("{BUILD_OPTIONS} --parallel one two"), "two"),
        (&format!("{BUILD_OPTIONS} --gate-file one"), "not a gate"),
    ] {
        desk.refuses(&format!("translate {options} new.po -o out.po"), words);
        desk.refuses(&format!("build engine {options}"), words);
    }
    desk.refuses(&format!("translate {BUILD_OPTIONS} latin1 -o out"), "latin1:2");
    desk.refuses(&format!("translate {BUILD_OPTIONS} --method guided one -o out"), "--memory");
    desk.refuses("translate --engine t5 one -o out", "not an engine");
    desk.refuses(&format!("translate {BUILD_OPTIONS} po.txt -o out"), "po.txt:3: this is a gettext catalogue");
    desk.refuses("score one two", "numbers of lines differ");
    assert_eq!((listing(), &*desk.read("out")), (before, "precious"));
    assert_eq!(desk.read("out.po"), "# precious\n");
}

#[test]
fn without_a_gpu_cuda_is_refused_and_auto_is_the_cpu() {
    let desk = Desk::new();
    desk.write("one", "the vault is empty\n");
    let [cuda, auto, cpu] = ["cuda", "auto", "cpu"].map(|device| {
        let mut command = desk.command(&format!("translate {BUILD_OPTIONS} --device {device} one"));
        command.env("CUDA_VISIBLE_DEVICES", "").output().unwrap()
    });
    let message = String::from_utf8(cuda.stderr).unwrap();
    assert!(cuda.status.code() == Some(1) && message.ends_with("or use --device cpu\n"), "{message}");
    assert!(!cpu.stdout.is_empty() && auto == cpu);
}
