//! `--explain`, `--stats` and `--trace`.

use std::collections::BTreeMap;
use std::fs;

use nix::sys::signal::{Signal, kill};
use serde_json::Value;

use crate::support::{Finished, WAIT_MODES, eventually, json_lines, output, run, start_seated};

const MATCH: &str = "referee --seed 42 --rounds 2 --format json";

fn read_trace(file: &tempfile::NamedTempFile) -> Vec<Value> {
    serde_json::from_str(&fs::read_to_string(file.path()).unwrap()).unwrap()
}

/// The plays of a game as (lane, name), having checked that none overlaps the next.
fn traced_plays(command: &str) -> Vec<(String, String)> {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_eq!(output(&format!("{command} --trace {}", file.path().display())), output(command));
    let events = read_trace(&file);
    let lanes = events.iter().filter(|event| event["name"] == "process_name");
    let lanes: BTreeMap<_, _> =
        lanes.map(|lane| (lane["pid"].as_i64(), &lane["args"]["name"])).collect();
    assert_eq!(lanes.len(), 5);
    for pid in lanes.keys() {
        assert!(events.iter().any(|event| event["cat"] == "wait" && event["pid"].as_i64() == *pid));
    }
    let plays: Vec<_> = events.iter().filter(|event| event["cat"] == "play").collect();
    let time = |play: &Value, field| play[field].as_f64().unwrap();
    assert!(
        plays
            .windows(2)
            .all(|pair| time(pair[0], "ts") + time(pair[0], "dur") <= time(pair[1], "ts"))
    );
    assert!(plays.iter().any(|play| time(play, "dur") > 0.0));
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    plays.iter().map(|play| (text(lanes[&play["pid"].as_i64()]), text(&play["name"]))).collect()
}

#[test]
fn a_trace_has_the_transcript_s_plays_in_order_on_their_players_lanes() {
    let mut cards = Vec::new();
    for minor in json_lines(&output(MATCH)).iter().filter(|event| event["event"] == "minor") {
        for (place, card) in (0..).zip(minor["cards"].as_array().unwrap()) {
            let player = (minor["opener"].as_u64().unwrap() + place) % 4;
            cards.push((format!("player-{player}"), format!("play {}", card.as_str().unwrap())));
        }
    }
    let pile = "pile-game 4 200 1500 --seed 1 --format json";
    let turn = |t: &Value| {
        (format!("player-{}", t["from"]), format!("play {} to player-{}", t["card"], t["to"]))
    };
    let turns: Vec<_> = json_lines(&output(pile))[1..=1500].iter().map(turn).collect();
    for mode in WAIT_MODES {
        assert_eq!(traced_plays(&format!("{MATCH} --wait {mode}")), cards);
        assert_eq!(traced_plays(&format!("{pile} --wait {mode}")), turns);
    }
}

#[test]
fn a_trace_is_streamed_shows_faults_and_is_whole_after_a_signal() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let game = start_seated(&format!(
        "referee --rounds 999999999 --stats --trace {}",
        file.path().display()
    ));
    let victim = game.players(4)[3].1;
    kill(victim, Signal::SIGKILL).unwrap();
    eventually("the fault", || fs::read_to_string(file.path()).unwrap().contains("reseat"));
    game.signal(Signal::SIGTERM);
    assert!(game.finish().stderr.ends_with("restarts   1\n"));
    let faults: Vec<_> =
        read_trace(&file).into_iter().filter(|event| event["cat"] == "fault").collect();
    assert!(matches!(&faults[..], [fault] if fault["pid"] == victim.as_raw()), "{faults:?}");
}

#[test]
fn stats_count_the_plays_and_hand_offs() {
    let finished = run(&format!("{MATCH} --stats --wait sleep"), "");
    assert_eq!(finished.stdout, output(MATCH));
    let words: Vec<_> =
        finished.stderr.split([' ', ',', '\n']).filter(|word| !word.is_empty()).collect();
    let after = |label| {
        words[words.iter().position(|&word| word == label).unwrap() + 1].parse::<f64>().unwrap()
    };
    // A roll call, then for each major round a deal and 13 minor rounds.
    let hand_offs = f64::from(5 + 2 * (2 + 13 * 5));
    assert_eq!(
        ["plays", "hand-offs", "sleeps", "restarts"].map(after),
        [104.0, hand_offs, hand_offs, 0.0]
    );
}

#[test]
fn each_wake_up_has_an_arrow_from_its_post_and_stats_time_those_arrows() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let finished = run(&format!("{MATCH} --stats=json --trace {}", file.path().display()), "");
    let (stats, events) =
        (serde_json::from_str::<Value>(&finished.stderr).unwrap(), read_trace(&file));
    let time = |event: &Value, field: &str| event[field].as_f64().unwrap();
    let mut latencies = Vec::new();
    for (index, wait) in events.iter().enumerate().filter(|(_, event)| event["cat"] == "wait") {
        let [post, _, start, end] = &events[index - 1..=index + 2] else { unreachable!() };
        assert_eq!([&post["cat"], &start["ph"], &end["ph"]], ["post", "s", "f"]);
        assert_eq!(
            [&start["pid"], &start["ts"], &start["id"]],
            [&post["pid"], &post["ts"], &end["id"]]
        );
        assert!(end["pid"] == wait["pid"] && end["pid"] != start["pid"]);
        assert!((time(wait, "ts") + time(wait, "dur") - time(end, "ts")).abs() < 0.01);
        let is_next_span = |it: &&Value| it["ph"] == "X" && it["pid"] == end["pid"];
        let next_span = events[index + 1..].iter().find(is_next_span);
        assert!(next_span.is_none_or(|span| time(span, "ts") - time(end, "ts") > 0.0015));
        latencies.push(time(end, "ts") + 0.002 - time(start, "ts").max(time(wait, "ts")));
    }
    latencies.sort_by(f64::total_cmp);
    assert_eq!(
        [&stats["plays"], &stats["hand_offs"], &stats["reseats"]],
        [104, latencies.len(), 0]
    );
    for (figure, share) in
        [("latency_p50_us", 0.5), ("latency_p99_us", 0.99), ("latency_max_us", 1.0)]
    {
        let expected = latencies[(share * latencies.len() as f64).ceil() as usize - 1];
        assert!((time(&stats, figure) - expected).abs() <= expected / 500.0 + 0.002, "{figure}");
    }
}

#[test]
fn a_trace_keeps_up_while_the_game_is_delayed_short_of_input_or_held_up() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let traced =
        |command: &str| start_seated(&format!("{command} --trace {}", file.path().display()));
    let await_plays = |count: usize| {
        let plays = || fs::read_to_string(file.path()).unwrap().matches(r#""cat":"play""#).count();
        eventually("the plays", || plays() == count);
    };
    let delayed = traced("referee --delay 1h");
    await_plays(1);
    drop(delayed);

    let mut game = traced("pile-game 4 5 9 --timeout 0");
    game.feed("0 0 1  0 0 1\n");
    await_plays(2);
    kill(game.players(4)[3].1, Signal::SIGSTOP).unwrap();
    game.feed("0 0 1  3 0 1\n");
    await_plays(3);
}

#[test]
fn a_trace_whose_reader_leaves_is_an_error_that_says_so() {
    let script = "referee --rounds 999999999 --trace >(head -c 1) > /dev/null";
    run("bash", script).refused(1, &["/dev/fd/", "reader has left"]);
}

#[test]
fn a_trace_is_not_written_over_the_input_or_the_output_by_any_name() {
    let folder = tempfile::tempdir().unwrap();
    let (file, deals) = (folder.path().join("file"), fs::read("samples/deals.pbn").unwrap());
    fs::write(&file, &deals).unwrap();
    fs::hard_link(&file, folder.path().join("hard")).unwrap();
    std::os::unix::fs::symlink("file", folder.path().join("soft")).unwrap();
    for name in ["file", "./hard", "soft"] {
        for (command, role) in [
            ("referee --deals file", "input"),
            ("pile-game 4 5 9 < file", "input"),
            ("referee >> file", "output"),
        ] {
            let command = format!("cd {}; {command} --trace {name}", folder.path().display());
            run(&command, "").refused(2, &[name, role]);
            assert_eq!(fs::read(&file).unwrap(), deals);
        }
    }
    run("referee --trace /dev/stdout", "").refused(2, &["output"]);
    output("referee --trace /dev/null < /dev/null > /dev/null");
}

#[test]
fn explain_fits_80_columns() {
    for command in [MATCH, "pile-game 1024 9000 30 --seed 1 --format summary"] {
        let Finished { status, stderr, .. } = run(&format!("{command} --explain"), "");
        assert!(status.success() && stderr.contains("sem_post"));
        assert_eq!(stderr.lines().find(|line| line.len() > 80), None);
    }
}

#[test]
fn explain_tells_the_layout_the_forks_and_a_minor_round_in_order() {
    let finished = run(&format!("{MATCH} --explain --wait sleep"), "");
    assert_eq!(finished.stdout, output(MATCH));
    let mut lines = finished.stderr.lines();
    let mut next = |who: &str, what: &str| {
        let line =
            lines.find(|line| line.split_whitespace().nth(1) == Some(who) && line.contains(what));
        line.unwrap_or_else(|| panic!("no {who} {what}")).split_whitespace().collect::<Vec<_>>()
    };
    next("referee", "/card-table-");
    let pids = [0, 1, 2, 3]
        .map(|player| *next("referee", &format!("fork: player-{player}")).last().unwrap());
    next("player-0", "shuffles");
    next("referee", "route 1 > 2 > 3 > 0 > referee");
    for (player, card, to) in
        [(1, "KD", "player-2"), (2, "3D", "player-3"), (3, "QD", "player-0"), (0, "7D", "referee")]
    {
        for what in
            ["sem_wait", &format!("takes {card}"), &format!("sem_post on the semaphore of {to}")]
        {
            assert_eq!(next(&format!("player-{player}"), what)[2], pids[player]);
        }
    }
    next("referee", "checked 4 steps");
    assert!(finished.stderr.contains("semaphores: one for each process"));
    next("referee", "the game is over");
    next("referee", "sem_post on the semaphore of player-3");
    assert_eq!(finished.stderr.matches("has exited with status 0").count(), 4);
}
