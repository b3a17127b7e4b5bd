//! `sync-check` on the C programs in `tests/c/sync` and `samples/mistakes`.

mod bytes;
mod causes;
mod control;
mod differential;
mod grading;
mod homework;
mod independent;
mod innocent;
mod instructions;
mod neighbours;
mod orders;
mod reports;
mod search;
mod threads;
mod verdicts;
mod watch;

use std::fs;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::Value;

use crate::support::{json_lines, run};

/// No verdict may depend on how many runs a busy machine fits into the default time.
const CHECK: &str = "sync-check --time 10m --timeout 50ms";

/// What a program's names in /dev/shm end with, and its System V key.
fn new_case() -> u32 {
    static CASES: AtomicU32 = AtomicU32::new(0);
    (std::process::id() << 9) + CASES.fetch_add(1, Ordering::Relaxed) % 512
}

fn names_of(case: u32) -> Vec<String> {
    let names = fs::read_dir("/dev/shm").unwrap().map(|entry| entry.unwrap().file_name());
    let names = names.filter_map(|name| name.into_string().ok());
    names.filter(|name| name.contains("ct-case") && name.ends_with(&format!("-{case}"))).collect()
}

/// The faults and the result, having checked that they agree with the exit status.
#[track_caller]
fn check(arguments: &str) -> (Vec<Value>, Value) {
    let case = new_case();
    let finished = run(&format!("export CASE={case}; {CHECK} --format json {arguments}"), "");
    assert_eq!(finished.stderr, "", "{arguments}");
    let mut events = json_lines(&finished.stdout);
    let result = events.pop().unwrap();
    assert_eq!((&events[0]["event"], &events[0]["version"]), (&"check".into(), &1.into()));
    events.retain(|event| event["event"] == "fault");
    assert_eq!(result["faults"], events.len());
    assert_eq!(finished.status.code(), Some(if events.is_empty() { 0 } else { 3 }));
    assert_eq!(names_of(case), [""; 0]);
    (events, result)
}

#[track_caller]
fn kinds(arguments: &str) -> Vec<String> {
    check(arguments).0.iter().map(|fault| fault["kind"].as_str().unwrap().to_owned()).collect()
}

/// Every run must also end by itself, with status 0.
#[track_caller]
fn assert_correct(runs: u64, arguments: &str) {
    let (faults, result) = check(&format!("--runs {runs} {arguments}"));
    assert_eq!(faults, [Value::Null; 0], "{arguments}");
    assert_eq!(result["endings"]["exit status 0"], runs, "{arguments}: {result}");
}
