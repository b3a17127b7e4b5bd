//! A check among what else the machine has: files of others, other checks, and refusals.

use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::Signal::{SIGINT, SIGTERM};
use nix::sys::stat::Mode;
use nix::unistd::mkfifo;

use super::{CHECK, check, names_of, new_case};
use crate::support::c::{Built, build};
use crate::support::{eventually, json_lines, output, run, start};

fn neighbours() -> Built {
    build("tests/c/sync/neighbours.c", "-g")
}

fn deny() -> Built {
    build("tests/c/sync/deny.c", "")
}

#[test]
fn a_file_that_is_moved_linked_copied_or_rewritten_into_shared_memory_is_kept() {
    for (before, script) in [
        ("$mine", "mv $mine $name"),
        ("$mine", "cp $mine $name && rm $mine"),
        ("$mine", "cat $mine > $name && rm $mine"),
        ("$name.old", "mv $name.old $name"),
        ("$name.old", "ln $name.old $name && rm $name.old"),
        ("$name", "cp $name $name.new && rm $name && mv $name.new $name"),
        ("$name", "sed -i s/x/y/ $name"),
    ] {
        let (here, shared) =
            (tempfile::tempdir().unwrap(), format!("/dev/shm/ct-data-{}", new_case()));
        let mine = here.path().join("mine").display().to_string();
        let fill = |text: &str| text.replace("$mine", &mine).replace("$name", &shared);
        fs::write(fill(before), "precious").unwrap();
        let (faults, result) = check(&format!("--runs 1 sh -c '{} & wait $!'", fill(script)));
        let kept = fs::read_to_string(&shared);
        _ = fs::remove_file(&shared);
        assert_eq!((kept.ok().as_deref(), faults.len()), (Some("precious"), 0), "{script}");
        assert_eq!(result["endings"]["exit status 0"], 1, "{script}");
    }
}

#[test]
fn a_file_of_data_is_kept_whatever_its_flags() {
    let (program, path) = (neighbours(), format!("/dev/shm/ct-data-{}", new_case()));
    let (faults, _) = check(&format!("--runs 1 env WORK={path} {program} saves_its_work"));
    let kept = fs::read_to_string(&path);
    _ = fs::remove_file(&path);
    assert_eq!((kept.ok().as_deref(), faults.len()), (Some("precious"), 0));
}

#[test]
fn a_fifo_that_another_program_has_replaced_is_kept() {
    let (program, folder) = (neighbours(), tempfile::tempdir().unwrap());
    let fifo = folder.path().join("fifo");
    let checker = start(&format!("cd {}; {CHECK} {program} makes_a_fifo", folder.path().display()));
    eventually("the FIFO", || folder.path().join("made").exists());
    fs::remove_file(&fifo).unwrap();
    mkfifo(&fifo, Mode::S_IRWXU).unwrap();
    checker.signal(SIGTERM);
    checker.finish().died_quietly_by(SIGTERM);
    assert!(fifo.metadata().is_ok_and(|it| it.file_type().is_fifo()));
}

#[test]
fn two_checks_with_one_name_or_key_say_what_they_say_alone() {
    let (program, deny) = (neighbours(), deny());
    let container = &*format!("{deny} container");
    for (name, under) in
        [("one_name", ""), ("one_key", ""), ("one_name", container), ("one_key", container)]
    {
        let case = new_case();
        let command =
            format!("export CASE={case}; {under} {CHECK} --runs 8 --format json {program} {name}");
        for checker in [start(&command), start(&command)] {
            let said = checker.finish().clean();
            let result = json_lines(&said).pop().unwrap();
            assert_eq!(result["endings"]["exit status 0"], 8, "{under} {name}: {said}");
            assert!(!said.contains("was there before"), "{under} {name}: {said}");
        }
        assert_eq!(names_of(case), [""; 0]);
    }
}

#[test]
fn a_timer_file_works_in_a_container() {
    let (program, deny) = (build("tests/c/sync/innocent.c", "-g"), deny());
    let report =
        output(&format!("{deny} container {CHECK} --runs 3 {program} the_count_of_a_timer_file"));
    assert!(report.contains("exit status 0 in 3 runs"), "{report}");
}

#[test]
fn a_refused_request_gives_the_usual_verdict_or_its_cause() {
    let (deny, source) = (deny(), "samples/mistakes/lost-wakeup.c");
    let programs = [build(source, "-g"), build(source, "-g -DFIXED")];
    for refused in ["peeksiginfo", "getsiginfo", "setregs", "readv", "writev"] {
        for (program, usual) in programs.iter().zip(["deadlock", "exit status 0 in 25 runs"]) {
            let finished = run(&format!("{deny} {refused} {CHECK} --runs 25 {program}"), "");
            if finished.status.code() == Some(1) {
                assert!(
                    !finished.refused(1, &["cannot", "ptrace"]).contains("Found nothing"),
                    "{refused}"
                );
            } else {
                assert!(finished.stdout.contains(usual), "{refused}: {}", finished.stdout);
            }
            assert_eq!(program.running(), [""; 0]);
        }
    }
}

#[test]
fn an_early_interrupt_is_not_taken_for_a_refusal() {
    for delay in 0..40 {
        let checker = start(&format!("{CHECK} --runs 1000000 sh -c 'true & wait'"));
        sleep(Duration::from_micros(250 * delay));
        checker.signal_group(SIGINT);
        checker.finish().died_quietly_by(SIGINT);
    }
}

#[test]
fn the_core_limit_is_one_byte_which_also_stops_a_piped_dump() {
    let limits = |text: &str| {
        let row = text.lines().find_map(|row| row.split_once("Max core file size")).unwrap().1;
        Vec::from_iter(row.split_whitespace().take(2).map(str::to_owned))
    };
    let ours = limits(&fs::read_to_string("/proc/self/limits").unwrap());
    let its =
        limits(&output(&format!("{CHECK} --runs 1 --log sh -c 'cat /proc/self/limits & wait'")));
    // Only root can raise a hard limit of 0.
    assert!(its == ["1", "1"] || (ours[1] == "0" && its == ours), "{its:?}");
}
