//! `--generate`: a program's manual page, or its completions.

use clap::{Arg, ArgMatches, Command};
use clap_complete::Shell;

use super::values::one_of;

#[derive(Clone, Copy)]
pub enum Product {
    Manual,
    Completions(Shell),
}

const NAME: &str = "generate";

pub fn option() -> Arg {
    let products = [
        ("man", Product::Manual),
        ("bash", Product::Completions(Shell::Bash)),
        ("zsh", Product::Completions(Shell::Zsh)),
        ("fish", Product::Completions(Shell::Fish)),
    ];
    let option = Arg::new(NAME).long(NAME).value_name("WHAT").value_parser(one_of(products));
    option.exclusive(true).hide_short_help(true).help("Print the manual page, or completions")
}

/// `None` if the option was not given.
pub fn product(matches: &ArgMatches, command: &mut Command) -> Option<Vec<u8>> {
    let (mut text, name) = (Vec::new(), command.get_name().to_owned());
    match *matches.get_one(NAME)? {
        Product::Manual => {
            let page = clap_mangen::Man::new(command.clone());
            page.render(&mut text).expect("writing to memory cannot fail");
        }
        Product::Completions(shell) => clap_complete::generate(shell, command, name, &mut text),
    }
    Some(text)
}
