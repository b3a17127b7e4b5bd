//! Paths and names that are not UTF-8 change no verdict.

use super::CHECK;
use crate::support::run;

/// Builds a copy of `source` in a folder, under a name. Both are given as for `printf`.
fn status_in(folder: &str, name: &str, source: &str, arguments: &str) -> (Option<i32>, String) {
    let scratch = tempfile::tempdir().unwrap();
    let finished = run(
        &format!(
            r#"folder={}/$(printf '{folder}'); name=$(printf '{name}'); mkdir "$folder"
            cp {source} "$folder/main.c"; include=$PWD/tests/c/sync; cd "$folder"
            cc -g -pthread -I"$include" main.c -o "$name"; {CHECK} --runs 4 "./$name" {arguments}"#,
            scratch.path().display()
        ),
        "",
    );
    (finished.status.code(), finished.stdout + &finished.stderr)
}

#[test]
fn a_race_is_found_and_quoted_in_a_latin_1_folder() {
    let (status, report) = status_in(r"\334bung", "game", "samples/mistakes/score.c", "");
    assert!(status == Some(3) && report.contains("race") && report.contains(" | "), "{report}");
}

/// The kernel keeps 15 bytes of a program's name, which here end within a letter.
#[test]
fn a_handler_synchronises_in_a_program_with_a_long_cyrillic_name() {
    let source = "tests/c/sync/orderings.c";
    let (status, report) = status_in("game", "лабораторная", source, "handler_and_a_spin");
    assert_eq!(status, Some(0), "{report}");
}
