//! An engine under rival writers, kills, failed writes and damage.

use std::fs;
use std::time::Duration;

use crate::Desk;
use crate::learning::{holds, with_engine};

fn learn(number: usize) -> String {
    format!("learn engine --pair word{number} mot{number}")
}

#[track_caller]
fn assert_knows(desk: &Desk, numbers: &[usize]) {
    let [sources, targets] =
        ["word", "mot"].map(|word| numbers.iter().map(|number| format!("{word}{number}\n")).collect::<String>());
    assert_eq!(desk.translate("--engine engine", &sources), targets);
}

#[test]
fn writers_queue_while_readers_go_on() {
    let desk = with_engine();
    desk.run(&learn(100));
    std::thread::scope(|scope| {
        for first in [0, 12, 24] {
            let desk = &desk;
            scope.spawn(move || (first..first + 12).for_each(|number| drop(desk.run(&learn(number)))));
        }
        scope.spawn(|| (0..3).for_each(|_| drop(desk.run("learn engine --merge"))));
        (0..8).for_each(|_| assert_knows(&desk, &[100]));
    });
    assert_knows(&desk, &Vec::from_iter(0..36));
    assert_eq!(desk.json("info engine --json")["pairs"], 116 + 37);
}

#[test]
fn a_reader_does_not_wait_for_the_lock() {
    let desk = with_engine();
    desk.run(&learn(1));
    let lock = fs::File::open(desk.path("engine/lock")).unwrap();
    lock.lock().unwrap();
    let mut writer = desk.command(&learn(2)).spawn().unwrap();
    assert_knows(&desk, &[1]);
    assert!(writer.try_wait().unwrap().is_none());
    drop(lock);
    assert!(writer.wait().unwrap().success());
    assert_knows(&desk, &[1, 2]);
}

#[test]
fn nothing_acknowledged_is_lost_to_a_kill() {
    let desk = with_engine();
    let mut random = fastrand::Rng::with_seed(1);
    let mut known = vec![0];
    desk.run(&learn(0));
    for number in 1..30 {
        let (line, most) = match number % 3 {
            0 => ("learn engine --merge".to_owned(), 150),
            1 => (
                format!("forget engine --source {}", desk.read("en").lines().nth(number).unwrap().replace(' ', "·")),
                150,
            ),
            _ => (learn(number), 20),
        };
        let mut child = desk.command(&line).spawn().unwrap();
        std::thread::sleep(Duration::from_micros(random.u64(..1000 * most)));
        child.kill().unwrap();
        known.extend((child.wait().unwrap().success() && number % 3 == 2).then_some(number));
        assert_knows(&desk, &known);
    }
}

#[test]
fn a_failed_write_changes_nothing_and_leaves_nothing() {
    let desk = with_engine();
    // The pair's segment can be written, and the manifest cannot.
    fs::create_dir(desk.path("engine/manifest.next")).unwrap();
    desk.refuses(&learn(1), "the engine is as it was");
    assert!(!holds(&desk, "word1") && desk.json("info engine --json")["pairs"] == 116);
    fs::remove_dir(desk.path("engine/manifest.next")).unwrap();
    desk.write("engine/segments/000009.jsonl", "what a killed writer left");
    desk.run(&learn(1));
    assert!(holds(&desk, "word1") && !holds(&desk, "killed"));
}

#[test]
fn any_changed_bit_or_missing_file_is_named() {
    let desk = with_engine();
    let mut random = fastrand::Rng::with_seed(2);
    desk.write("terms.csv", "en,fr\nfox,goupil\n");
    desk.run(&format!("{} --glossary terms.csv", learn(1)));
    let right = desk.translate("--engine engine", "The fox eats.\n");
    let manifest: serde_json::Value = serde_json::from_str(&desk.read("engine/manifest.json")).unwrap();
    for name in manifest["checksums"].as_object().unwrap().keys().map(String::as_str).chain(["manifest.json"; 30]) {
        let path = format!("engine/{name}");
        let bytes = fs::read(desk.path(&path)).unwrap();
        let mut changed = bytes.clone();
        changed[random.usize(..bytes.len())] ^= 1 << random.u8(..8);
        desk.write(&path, changed);
        let done = desk.command("translate --engine engine input").output().unwrap();
        let is_named = done.status.code() == Some(1) && String::from_utf8_lossy(&done.stderr).contains(name);
        assert!(is_named || name == "manifest.json" && done.stdout == right.as_bytes(), "{name}: {done:?}");
        fs::remove_file(desk.path(&path)).unwrap();
        desk.refuses("translate --engine engine input", name);
        desk.write(&path, bytes);
    }
}
