//! Each run starts with the user's files as they were, and the check leaves them so.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use nix::sys::signal::Signal::{SIGKILL, SIGTERM};
use tempfile::TempDir;

use super::{CHECK, names_of, new_case};
use crate::support::c::build;
use crate::support::running::Running;
use crate::support::{Finished, eventually, output, run, start};

/// The mode, the time of the last change and the contents of a file or a folder.
type FileState = (u32, [i64; 2], Option<Vec<u8>>);

/// A user's folder, as `independent.c` expects it, and beside it one for `TMPDIR`.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        fs::create_dir_all(home.path("folder")).unwrap();
        fs::create_dir(home.path("../tmp")).unwrap();
        fs::write(home.path("data"), "precious ").unwrap();
        fs::write(home.path("folder/card"), "K").unwrap();
        fs::hard_link(home.path("data"), home.path("twin")).unwrap();
        symlink("data", home.path("link")).unwrap();
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("home").join(name)
    }

    fn start(&self, command: &str) -> Running {
        let root = self.0.path().display();
        start(&format!("cd {root}/home; export TMPDIR={root}/tmp CASE={}; {command}", new_case()))
    }

    fn run(&self, command: &str) -> Finished {
        self.start(command).finish()
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn files(&self) -> BTreeMap<PathBuf, FileState> {
        let describe = |path: PathBuf| {
            let status = path.symlink_metadata().unwrap();
            let contents = status.is_file().then(|| fs::read(&path).unwrap());
            (path, (status.mode(), [status.ctime(), status.ctime_nsec()], contents))
        };
        below(&self.path("")).into_iter().map(describe).collect()
    }

    fn scratch_files(&self) -> Vec<PathBuf> {
        below(&self.path("../tmp")).split_off(1)
    }

    fn wait_for_a_copy_of(&self, name: &str) {
        eventually("the copy", || self.scratch_files().iter().any(|it| it.ends_with(name)));
    }
}

/// The path and all that is in it. A check may be removing some of that.
fn below(path: &Path) -> Vec<PathBuf> {
    let inside = fs::read_dir(path).into_iter().flatten().flatten();
    [path.to_owned()].into_iter().chain(inside.flat_map(|it| below(&it.path()))).collect()
}

const ENDLESS: &str = "sh -c 'echo half > data && mv twin new && while true\ndo true & wait\ndone'";

#[test]
fn a_run_sees_what_a_plain_run_sees_and_changes_nothing() {
    let (program, deny) =
        (build("tests/c/sync/independent.c", "-g"), build("tests/c/sync/deny.c", ""));
    for case in output(&format!("{program} list")).lines() {
        Home::new().run(&format!("{program} {case}")).clean();
        let home = Home::new();
        let before = home.files();
        let options = "--runs 2 --same-output --strict";
        let finished = home.run(&format!("{deny} container {CHECK} {options} {program} {case}"));
        assert!(
            finished.stdout.contains("exit status 0 in 2 runs"),
            "{case}: {}{}",
            finished.stdout,
            finished.stderr
        );
        finished.clean();
        assert_eq!((home.files(), home.scratch_files()), (before, vec![]), "{case}");
    }
}

#[test]
fn a_check_that_is_killed_leaves_no_change_and_no_scratch_folder() {
    for signal in [SIGTERM, SIGKILL] {
        let home = Home::new();
        let before = home.files();
        let checker = home.start(&format!("{CHECK} {ENDLESS}"));
        home.wait_for_a_copy_of("new");
        checker.signal_group(signal);
        checker.finish().died_quietly_by(signal);
        eventually("the scratch folder to go", || home.scratch_files().is_empty());
        assert_eq!(home.files(), before);
    }
}

#[test]
fn what_another_program_writes_meanwhile_is_kept() {
    let home = Home::new();
    let checker = home.start(&format!("{CHECK} {ENDLESS}"));
    home.wait_for_a_copy_of("new");
    File::options().append(true).open(home.path("data")).unwrap().write_all(b"theirs").unwrap();
    checker.signal(SIGTERM);
    checker.finish().died_quietly_by(SIGTERM);
    assert_eq!(home.text("data"), "precious theirs");
}

#[test]
fn the_judge_sees_its_own_runs_files_and_changes_none() {
    let home = Home::new();
    let (before, program) = (home.files(), "sh -c 'echo more >> data && rm twin && mkdir out'");
    let judge =
        "test \"$(cat data)\" = \"precious more\" && ! ls | grep twin && rmdir out && rm -r folder";
    home.run(&format!("{CHECK} --runs 3 --judge '{judge}' {program}")).clean();
    let finished = home.run(&format!("{CHECK} --runs 1 --judge 'test -e twin' {program}"));
    assert!(finished.stdout.contains("wrong-result"), "{}", finished.stdout);
    assert_eq!(home.files(), before);
}

#[test]
fn with_keep_files_the_changes_stay_but_shared_memory_does_not() {
    let (home, program) = (Home::new(), build("samples/mistakes/left-behind.c", "-g"));
    home.run(&format!("{CHECK} --keep-files --runs 3 sh -c 'printf x >> data & wait'")).clean();
    assert_eq!(home.text("data"), "precious xxx");
    for _ in 0..2 {
        let finished = home.run(&format!("{CHECK} --keep-files --runs 2 {program}"));
        assert!(
            finished.stdout.contains("leak") && !finished.stdout.contains("stale"),
            "{}",
            finished.stdout
        );
    }
}

#[test]
fn a_file_in_dev_shm_is_as_safe_as_any_other() {
    let case = new_case();
    let name = format!("/dev/shm/ct-case-data-{case}");
    fs::write(&name, "precious").unwrap();
    for script in ["echo x > $1", "mv $1 $1.new && rm $1.new", "rm $1", "sed -i s/p/q/ $1"] {
        run(&format!("{CHECK} --runs 2 sh -c '{script} & wait $!' - {name}"), "").clean();
    }
    let (kept, names) = (fs::read_to_string(&name).unwrap(), names_of(case));
    fs::remove_file(&name).unwrap();
    assert_eq!((kept.as_str(), names.len()), ("precious", 1));
}

#[test]
fn a_change_that_cannot_be_made_harmless_is_refused_before_it_happens() {
    let home = Home::new();
    let before = home.files();
    let finished = home.run(&format!("env TMPDIR=/absent {CHECK} sh -c 'echo x > data & wait'"));
    finished.refused(1, &["data", "/absent", "--keep-files"]);
    let finished = home.run(&format!("{CHECK} sh -c 'mv ../home ../moved & wait'"));
    finished.refused(1, &["home, in which it runs", "--keep-files"]);
    assert_eq!(home.files(), before);
}

#[test]
fn a_user_is_refused_what_a_plain_run_would_refuse() {
    let home = Home::new();
    let mode = |name: &str, mode| {
        fs::set_permissions(home.path(name), fs::Permissions::from_mode(mode)).unwrap()
    };
    fs::copy(env!("CARGO_BIN_EXE_sync-check"), home.path("../sync-check")).unwrap();
    [("..", 0o755), ("../tmp", 0o777), ("data", 0o444), ("folder/card", 0o666), ("folder", 0o555)]
        .into_iter()
        .for_each(|(name, bits)| mode(name, bits));
    let is_root = home.path("data").metadata().unwrap().uid() == 0;
    let user = if is_root { "setpriv --reuid 65534 --regid 65534 --clear-groups" } else { "" };
    let script = "! touch data/ folder/new && ! truncate -s 0 data && ! rm -f folder/card && \
                  echo Q > folder/card && grep -q Q folder/card";
    let before = home.files();
    home.run(&format!("{user} ../{CHECK} --runs 2 sh -c '{script}'")).clean();
    assert_eq!((home.files(), home.scratch_files()), (before, vec![]));
    mode("folder", 0o755);
}

#[test]
fn a_large_file_is_copied_whole() {
    let home = Home::new();
    let script =
        "head -c 30000000 /dev/urandom > large && truncate -s 2G large && echo end >> large";
    home.run(&format!("sh -c '{script} && cp large first'")).clean();
    let judge = "cmp -n 30000000 large first && tail -c 9 large | paste -s | grep -qx end.more";
    home.run(&format!("{CHECK} --runs 2 --judge '{judge}' sh -c 'echo more >> large & wait'"))
        .clean();
}

#[test]
fn a_seed_fixes_the_pids() {
    let pids = |seed: u32| {
        let log =
            output(&format!("{CHECK} --runs 1 --seed {seed} --log sh -c 'true & echo pids $$ $!'"));
        log.lines().rfind(|it| it.contains("| pids ")).unwrap().to_owned()
    };
    assert_eq!(pids(1), pids(1));
    assert_ne!(pids(1), pids(2));
}
