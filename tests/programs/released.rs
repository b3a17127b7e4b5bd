//! What a released version printed must stay the same.

use crate::support::run;

/// Each `$` line is a command, followed by the stdout and the exit status that the release gave.
const RECORDED: &str = include_str!("../golden/released-16c01f3.txt");

#[test]
fn released_commands_give_the_released_bytes_and_statuses() {
    let mut transcript = String::new();
    for command in RECORDED.lines().filter_map(|line| line.strip_prefix("$ ")) {
        let finished = run("sh", command);
        let status = finished.status.code().unwrap();
        transcript += &format!("$ {command}\n{}exit {status}\n", finished.stdout);
    }
    assert_eq!(transcript, RECORDED);
}
