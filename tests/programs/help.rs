//! What every program says of itself.

use crate::support::{output, run};

const PROGRAMS: &[&str] = if cfg!(feature = "checkers") {
    &["referee", "pile-game", "cards", "sync-check", "pile-check", "trick-check"]
} else {
    &["referee", "pile-game", "cards"]
};

#[test]
fn short_help_fits_a_screen_and_long_help_has_examples() {
    for program in PROGRAMS {
        let help = output(&format!("{program} -h"));
        assert!(help.lines().count() < 24 && help.lines().all(|line| line.len() <= 80), "{help}");
        assert!(output(&format!("{program} --help")).contains("Examples:"));
    }
    #[cfg(feature = "checkers")]
    assert!(["--input", "--tty"].iter().all(|it| output("sync-check -h").contains(it)));
}

#[test]
fn manual_pages_and_completions_name_the_options() {
    for &program in PROGRAMS {
        let generate = |what: &str| output(&format!("{program} --generate {what}"));
        let option = if program == "trick-check" { "version" } else { "format" };
        let start = &option[..4];
        let page = generate("man");
        assert!(
            page.contains(&format!(".TH {program} 1")) && page.contains(&format!("\\-\\-{option}"))
        );
        assert!(generate("zsh").starts_with(&format!("#compdef {program}")));
        assert!(generate("fish").contains(&format!("-l {option}")));
        let ask = format!(
            "COMP_WORDS=({program} --{start}); COMP_CWORD=1\n\
             $(complete -p {program} | grep -o ' _[a-z_]*') {program} --{start} {program}\n\
             echo $COMPREPLY"
        );
        assert_eq!(run("bash", generate("bash") + &ask).clean(), format!("--{option}\n"));
        run(&format!("{program} --generate html"), "").refused(2, &["fish"]);
        run(&format!("{program} --generate a\u{202e}"), "").refused(2, &[r"a\u{202e}"]);
    }
}

#[test]
fn the_games_print_what_the_manual_shows() {
    let pages = [include_str!("../../README.md"), include_str!("../../docs/teaching.md")].concat();
    let examples =
        pages.split("```\n$ ").skip(1).filter_map(|it| it.split_once("```")?.0.split_once('\n'));
    let examples = Vec::from_iter(examples.filter(|(command, _)| !command.contains("sync-check")));
    assert_eq!(examples.len(), 3);
    for (command, shown) in examples {
        let printed = run(command, "").stdout;
        assert!(shown.split("...\n").all(|part| printed.contains(part)), "{command}:\n{printed}");
    }
}
