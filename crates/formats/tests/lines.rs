//! Plain text as users save it.

mod common;

use common::{file, gzip};
use lichen_formats::{Lines, read_lines, read_parallel};

#[test]
fn every_way_of_saving_gives_the_same_lines() {
    let two_members = [gzip("Größe\n"), gzip("\n Ende \n")].concat();
    let plain =
        ["Größe\n\n Ende \n", "Größe\n\n Ende ", "\u{feff}Größe\r\n\r\n Ende \r\n", "Größe\n\n\u{feff} Ende \n"];
    for bytes in plain.map(Vec::from).into_iter().chain(plain.map(gzip)).chain([two_members]) {
        assert_eq!(read_lines(file(bytes)).unwrap(), ["Größe", "", " Ende "]);
    }
}

#[test]
fn only_a_line_feed_ends_a_line() {
    assert_eq!(read_lines(file("a\rb\u{2028}c\u{85}d\ne\n")).unwrap(), ["a\rb\u{2028}c\u{85}d", "e"]);
    assert_eq!(read_lines(file("\n")).unwrap(), [""]);
    assert!(read_lines(file("")).unwrap().is_empty());
    assert!(read_lines(file("\u{feff}")).unwrap().is_empty());
}

#[test]
fn a_refusal_gives_the_place_and_the_cause() {
    let packed = gzip("one\ntwo\n");
    for (bytes, expected) in [
        (&b"fine\nGr\xf6\xdfe\n"[..], ":2: byte 0xF6 is not valid UTF-8; save"),
        (b"\xff\xfea\0\n\0", ":1: this is UTF-16 text; save"),
        (b"a\0\r\0\n\0", ":1: there is a NUL byte here, as in UTF-16"),
        (b"one\rtwo\r", ":1: its lines end in CR alone"),
        (b"PK\x03\x04", ":1: this is a zip archive"),
        (&packed[..packed.len() - 5], ": its gzip data is damaged or cut short"),
    ] {
        let path = file(bytes);
        let error = read_lines(&path).unwrap_err().to_string();
        assert!(error.starts_with(&format!("{}{expected}", path.display())), "{error}");
    }
    let folder = tempfile::tempdir().unwrap();
    assert!(read_lines(&folder).unwrap_err().to_string().contains("this is a folder"));
    assert!(read_lines(folder.path().join("absent")).unwrap_err().to_string().contains("absent: cannot read it"));
}

#[test]
fn a_line_over_the_limit_ends_the_reading() {
    let longest = "x".repeat(4 << 20);
    let path = file(format!("{longest}\r\n{longest}x\nlast\n"));
    let lines = Lines::open(&path).unwrap();
    let read: Vec<_> = std::thread::spawn(|| lines.collect()).join().unwrap();
    assert_eq!(read.len(), 2);
    assert!(read[0] == Ok(longest));
    assert!(read[1].as_ref().unwrap_err().to_string().contains(":2: this line is over 4 MiB"));
}

#[test]
fn parallel_files_pair_up_or_give_both_counts() {
    let english = file("moss\n\nfern\n");
    let german = file(gzip("Moos\n\nFarn"));
    let short = file("Moos\nFarn\n");
    let expected = [("moss", "Moos"), ("", ""), ("fern", "Farn")].map(|(a, b)| (a.to_owned(), b.to_owned()));
    assert_eq!(read_parallel(&english, &german).unwrap(), expected);
    assert_eq!(read_parallel(&english, file("Moos\n\nFarn\n \n\n")).unwrap(), expected);
    assert!(read_parallel(file("moss\nivy\nfern\n\n"), file("Moos\nFarn\n\n")).is_err());
    let error = read_parallel(&english, &short).unwrap_err().to_string();
    assert!(error.starts_with(&format!("{} has 3 lines but {} has 2;", english.display(), short.display())), "{error}");
}
