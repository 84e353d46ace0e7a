//! An output appears whole or not at all.

use std::fs;
use std::io::{Read, Write};
use std::path::Path;

use lichen_formats::Output;
use tempfile::tempdir;

fn write(path: &Path, text: &str) {
    let mut output = Output::create(Some(path)).unwrap();
    output.write_all(text.as_bytes()).unwrap();
    output.finish().unwrap();
}

#[test]
fn nothing_changes_until_the_finish() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("out.txt");
    let contents = || (fs::read_dir(&folder).unwrap().count(), fs::read_to_string(&path).unwrap());
    fs::write(&path, "old").unwrap();

    let mut abandoned = Output::create(Some(&path)).unwrap();
    abandoned.write_all(&[b'x'; 100_000]).unwrap();
    drop(abandoned);
    assert_eq!(contents(), (1, "old".to_owned()));

    write(&path, "new");
    assert_eq!(contents(), (1, "new".to_owned()));
}

#[test]
fn a_gz_name_is_gzipped() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("out.txt.GZ");
    write(&path, "Flechte\n");
    let mut text = String::new();
    flate2::read::GzDecoder::new(fs::File::open(path).unwrap()).read_to_string(&mut text).unwrap();
    assert_eq!(text, "Flechte\n");
}

#[test]
fn a_bad_path_is_refused_before_any_work() {
    let folder = tempdir().unwrap();
    for (name, expected) in [("absent/out.txt", "its folder exists"), ("", "a folder"), ("new/", "a folder")] {
        let error = Output::create(Some(&folder.path().join(name))).err().unwrap().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[cfg(unix)]
mod unix {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn permissions_are_the_usual_ones_or_the_old_ones() {
        let folder = tempdir().unwrap();
        let usual = folder.path().join("usual");
        let ours = folder.path().join("ours");
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        fs::write(&usual, "").unwrap();
        write(&ours, "first");
        assert_eq!(mode(&ours), mode(&usual));

        fs::set_permissions(&ours, fs::Permissions::from_mode(0o660)).unwrap();
        write(&ours, "second");
        assert_eq!(mode(&ours), 0o660);
    }

    #[test]
    fn a_link_is_followed_even_if_it_dangles() {
        let folder = tempdir().unwrap();
        let link = folder.path().join("link");
        let circle = folder.path().join("circle");
        symlink("target", &link).unwrap();
        for text in ["made", "replaced"] {
            write(&link, text);
            assert!(link.is_symlink());
            assert_eq!(fs::read_to_string(folder.path().join("target")).unwrap(), text);
        }
        symlink("circle", &circle).unwrap();
        assert!(Output::create(Some(&circle)).err().unwrap().to_string().contains("loop"));
    }

    #[test]
    fn a_pipe_is_written_directly() {
        let (mut reader, writer) = std::io::pipe().unwrap();
        write(Path::new(&format!("/dev/fd/{}", writer.as_raw_fd())), "through");
        drop(writer);
        assert_eq!(std::io::read_to_string(&mut reader).unwrap(), "through");
    }
}
