use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::{BUILD_OPTIONS, Desk};

/// Pairs in a toy language that is translated word for word, with the verb moved to the end.
fn toy_pairs(count: usize, seed: u64) -> [String; 2] {
    let verbs = [("open", "offen"), ("read", "lesen"), ("save", "speichern"), ("write", "schreiben")];
    let nouns = [("file", "Datei"), ("table", "Tabelle"), ("folder", "Ordner"), ("window", "Fenster")];
    let more = [("name", "Name"), ("server", "Server"), ("user", "Benutzer"), ("disk", "Platte"), ("key", "Taste")];
    let mut random = fastrand::Rng::with_seed(seed);
    let mut texts = [String::new(), String::new()];
    for _ in 0..count {
        let verb = random.choice(verbs).unwrap();
        let mut all = [&nouns[..], &more].concat();
        random.shuffle(&mut all);
        let [a, b, c, ..] = all[..] else { unreachable!() };
        texts[0] += &format!("{} {} and {} with {}\n", verb.0, a.0, b.0, c.0);
        texts[1] += &format!("{} und {} mit {} {}\n", a.1, b.1, c.1, verb.1);
    }
    texts
}

#[test]
fn the_memory_alone_teaches_a_random_network_a_language() {
    let desk = Desk::new();
    let [sources, targets] = toy_pairs(700, 1);
    let [new, expected] = toy_pairs(40, 2);
    let unseen = new.lines().zip(expected.lines()).filter(|pair| !sources.contains(pair.0));
    let (new, expected): (String, String) = unseen.map(|(a, b)| (format!("{a}\n"), format!("{b}\n"))).unzip();
    for (name, text) in [("old.en", sources), ("old.de", targets), ("new.en", new), ("new.de", expected)] {
        desk.write(name, text);
    }
    desk.run(&format!("build engine {BUILD_OPTIONS} --parallel old.en old.de"));
    assert_eq!(desk.json("info engine --json")["gate"], "refined");
    let [neural, guided] = ["neural", "guided"].map(|method| {
        desk.run(&format!("translate --engine engine --method {method} new.en -o out"));
        desk.json("score out new.de --json")["chrf"].as_f64().unwrap()
    });
    assert!(neural < 25.0 && guided > 75.0, "{neural} and {guided}");
}

#[test]
fn lines_stay_in_place_whatever_the_threads_and_batches() {
    let desk = Desk::new();
    desk.write("in", format!("\n  \n12:30\n\tthe vault is full \r\n{}", toy_pairs(12, 3)[0]));
    let outputs = ["--threads 1", "--threads 3", "--batch 1"]
        .map(|options| desk.run(&format!("translate {BUILD_OPTIONS} --memory old.po {options} in")));
    assert!(outputs[0].starts_with("\n  \n12:30\n\tder Tresor ist voll \n"), "{}", outputs[0]);
    assert_eq!(outputs[0].lines().filter(|line| !line.trim().is_empty()).count(), 14);
    assert!(outputs.iter().all(|output| *output == outputs[0]));
}

#[test]
fn a_line_too_long_for_the_network_loses_nothing() {
    let desk = Desk::new();
    let options = (0..150).map(|number| format!("--option-{number}-x"));
    desk.write("in", options.clone().map(|option| format!("the file {option} ")).collect::<String>());
    for base in ["t5", "marian", "nllb"] {
        let output = desk.run(&format!("translate --from en --to de --base {base} --beam 1 in"));
        assert!(output.lines().count() == 1 && options.clone().all(|option| output.contains(&option)), "{output}");
    }
}

#[test]
fn n_best_lists_are_distinct_and_in_order() {
    let desk = Desk::new();
    desk.write("in", "the file is full\n");
    let found = desk.json(&format!("translate {BUILD_OPTIONS} --memory old.po --n-best 5 --json in"));
    let list = found["n_best"].as_array().unwrap();
    assert!((2..=5).contains(&list.len()) && list[0]["translation"] == found["translation"], "{found}");
    for pair in list.windows(2) {
        assert!(pair[0]["score"].as_f64() >= pair[1]["score"].as_f64());
        assert_ne!(pair[0]["translation"], pair[1]["translation"]);
    }
}

#[test]
fn a_line_is_answered_before_the_input_ends() {
    let desk = Desk::new();
    let mut command = desk.command(&format!("translate {BUILD_OPTIONS} --memory old.po"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for (source, target) in [("wrong passphrase", "falsches Kennwort"), ("Open the vault", "Den Tresor öffnen")] {
        writeln!(child.stdin.as_ref().unwrap(), "{source}").unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), target);
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn what_users_fear_to_lose_comes_through_networks_and_phrases() {
    let rows: [(&str, &[&str]); 8] = [
        ("Send %1$d items to {{ team.name }}", &["%1$d", "{{ team.name }}"]),
        ("Press <b>Save</b> or <x id=\"7\"></x> to go on", &["<b>", "</b>", "<x id=\"7\">", "</x>"]),
        ("Good morning ☀️ to all 👍🏽 and 👩‍🔬", &["☀️", "👍🏽", "👩‍🔬"]),
        ("Ms. Şebnem Çağlar visited Győr.", &["Şebnem", "Çağlar", "Győr"]),
        ("Run with --no-cache in data/cache/v2", &["--no-cache", "data/cache/v2"]),
        ("Ask ann@example.org or https://example.org/a?b=1", &["ann@example.org", "https://example.org/a?b=1"]),
        ("the file ~a is not ~s, %(name)s or $HOME", &["~a", "~s", "%(name)s", "$HOME"]),
        ("THE VAULT %s IS EMPTY", &["%s"]),
    ];
    let desk = Desk::new();
    let input: String = rows.iter().flat_map(|row| [row.0, "\n"]).collect();
    for options in
        [BUILD_OPTIONS, &format!("{BUILD_OPTIONS} --memory old.po --gate shipped"), "--from en --to de --memory old.po"]
    {
        let output = desk.translate(options, &format!("{input}-\n\n42\n"));
        let lines: Vec<&str> = output.lines().collect();
        for ((_, kept), line) in rows.iter().zip(&lines) {
            assert!(kept.iter().all(|text| line.matches(text).count() == 1), "{options}: {line}");
        }
        assert!(!lines[7].replace("%s", "").contains(char::is_lowercase), "{options}: {}", lines[7]);
        assert_eq!(lines[8..], ["-", "", "42"]);
    }
}
