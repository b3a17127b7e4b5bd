//! `--plan`: the tests of an assignment, read from a TOML file. Plans are stored data.
//!
//! A key has the name of an option, and its value is read as that option's would be.

use std::ffi::OsString;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::check_options::{CheckOptions, some_time};
use super::values::{duration, whole};
use crate::checkers::grading::points::Points;
use crate::checkers::sync::settings::{Ignore, Injection};
use crate::support::error::Error;
use crate::support::text::{escaped, excerpt, is_control, printable, shell_line};

const MAX_BYTES: u64 = 1 << 20;
const KEYS: [&str; 20] = [
    "name",
    "args",
    "points",
    "all",
    "first",
    "ignore",
    "inject",
    "input",
    "judge",
    "keep-files",
    "order",
    "output",
    "runs",
    "same-output",
    "seed",
    "status",
    "strict",
    "time",
    "timeout",
    "tty",
];

#[derive(Clone)]
pub struct PlannedTest {
    pub name: String,
    pub arguments: Vec<OsString>,
    pub points: Points,
    pub options: CheckOptions,
}

/// What is wrong with a plan, and at which byte.
struct Mistake {
    at: usize,
    message: String,
}

/// There is at least one test. Nothing is run.
pub fn load(path: &Path) -> Result<Vec<PlannedTest>, Error> {
    let (name, mut bytes) = (printable(path), Vec::new());
    let unreadable =
        |cause| Error::system(format_args!("read {name}"), cause, "give --plan a TOML file");
    File::open(path)
        .and_then(|it| it.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(unreadable)?;
    if bytes.len() as u64 > MAX_BYTES || bytes.starts_with(b"\x7fELF") {
        return Err(Error::Failed(format!(
            "{name} is no plan; give --plan a TOML file of at most 1 MiB"
        )));
    }
    let absolute = std::path::absolute(path).map_err(unreadable)?;
    // This follows a byte-order mark if there is one.
    let (text, _, has_bad_bytes) = encoding_rs::UTF_8.decode(&bytes);
    // A shell would take the CR of a judge's line end for part of its command.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let tests = match text.find('\u{fffd}').filter(|_| has_bad_bytes) {
        Some(at) => {
            Err(Mistake { at, message: "this is not UTF-8; save the plan as UTF-8".into() })
        }
        None => parse(&text, absolute.parent().unwrap_or(&absolute)),
    };
    tests.map_err(|Mistake { at, message }| {
        Error::Failed(format!("{name}, line {}: {}", line_at(&text, at), escaped(&message)))
    })
}

/// The number, from 1, of the line that holds a byte.
fn line_at(text: &str, at: usize) -> usize {
    1 + text.bytes().take(at).filter(|&byte| byte == b'\n').count()
}

fn parse(text: &str, folder: &Path) -> Result<Vec<PlannedTest>, Mistake> {
    let top = DeTable::parse(text).map_err(|cause| {
        let at = cause.span().map_or(0, |span| span.start);
        let line = text.lines().nth(line_at(text, at) - 1).unwrap_or_default();
        Mistake { at, message: format!("{} is not TOML: {}", excerpt(line), cause.message()) }
    })?;
    let mut defaults = PlannedTest {
        name: String::new(),
        arguments: Vec::new(),
        points: Points::ONE,
        options: CheckOptions::default(),
    };
    let mut tables: &[Spanned<DeValue<'_>>] = &[];
    for (key, value) in in_order(top.get_ref()) {
        match (&**key.get_ref(), value.get_ref()) {
            ("test", DeValue::Array(array)) => tables = array,
            ("test" | "tests" | "name", _) => {
                return Err(mistake(
                    key,
                    "start each test with a line [[test]], and put its name below",
                ));
            }
            _ => defaults.set(key, value, folder)?,
        }
    }
    let mut tests: Vec<PlannedTest> = Vec::new();
    for table in tables {
        let (mut test, keys) = (defaults.clone(), table.get_ref().as_table());
        for (key, value) in in_order(
            keys.ok_or_else(|| mistake(table, "a test must be a table, as [[test]] starts"))?,
        ) {
            test.set(key, value, folder)?;
        }
        if test.name.trim().is_empty() {
            return Err(mistake(table, "this test has no name; add name = \"...\""));
        } else if tests.iter().any(|earlier| earlier.name == test.name) {
            return Err(mistake(
                table,
                format!("two tests are named {}; rename one", excerpt(&test.name)),
            ));
        } else if test.options.all && test.options.order.is_some() {
            return Err(mistake(table, "this test has both `all` and `order`; leave one out"));
        }
        tests.push(test);
    }
    if tests.is_empty() {
        return Err(Mistake {
            at: 0,
            message: "the plan has no test; start each with a line [[test]]".into(),
        });
    }
    Ok(tests)
}

type Entry<'a, 'text> = (&'a Spanned<DeString<'text>>, &'a Spanned<DeValue<'text>>);

/// A table's entries as the file has them, so that the first mistake is the one that is reported.
fn in_order<'a, 'text>(table: &'a DeTable<'text>) -> Vec<Entry<'a, 'text>> {
    let mut entries = Vec::from_iter(table.iter());
    entries.sort_by_key(|(key, _)| key.span().start);
    entries
}

fn mistake<T>(place: &Spanned<T>, message: impl Display) -> Mistake {
    Mistake { at: place.span().start, message: message.to_string() }
}

impl PlannedTest {
    fn set(
        &mut self,
        key: &Spanned<DeString<'_>>,
        value: &Spanned<DeValue<'_>>,
        folder: &Path,
    ) -> Result<(), Mistake> {
        let name: &str = key.get_ref();
        if !KEYS.contains(&name) {
            return Err(mistake(key, unknown_key(name)));
        }
        let set = self.set_known(name, value.get_ref(), folder);
        set.map_err(|way_out| mistake(key, format!("the value of `{name}` is wrong; {way_out}")))
    }

    /// The error says what to give instead.
    fn set_known(&mut self, key: &str, value: &DeValue<'_>, folder: &Path) -> Result<(), String> {
        let options = &mut self.options;
        match key {
            "name" => {
                self.name = Some(text(value)?)
                    .filter(|it| !it.contains(is_control))
                    .ok_or("give one line of text")?
            }
            "args" if !value.is_array() => return Err("give a list, as in [\"3\", \"10\"]".into()),
            "args" => self.arguments = list(value, |it| Ok(word(it)?.into()))?,
            "points" => self.points = parsed(value, Points::from_str)?,
            "all" => options.all = flag(value)?,
            "first" => options.first = list(value, |it| Ok(text(it)?.into()))?,
            "ignore" => options.ignore = list(value, |it| Ok(Ignore::parse(&text(it)?)?))?,
            "inject" => options.inject = unless_false(value, injection)?,
            "input" => options.input = unless_false(value, |it| input(&folder.join(text(it)?)))?,
            "judge" => options.judge = unless_false(value, |it| Ok(judge(&text(it)?, folder)))?,
            "keep-files" => options.keep_files = flag(value)?,
            "order" => options.order = unless_false(value, |it| parsed(it, FromStr::from_str))?,
            "output" => options.output = unless_false(value, |it| Ok(text(it)?.into()))?,
            "runs" => options.runs = Some(parsed(value, whole(1, u64::MAX))?),
            "same-output" => options.same_output = flag(value)?,
            "seed" => options.seed = Some(parsed(value, whole(0, u64::MAX))?),
            "status" => options.status = Some(parsed(value, FromStr::from_str)?),
            "strict" => options.strict = flag(value)?,
            "time" => options.time = Some(parsed(value, some_time)?),
            "timeout" => options.timeout = Some(parsed(value, duration)?),
            "tty" => options.tty = flag(value)?,
            _ => unreachable!("every key of KEYS is above"),
        }
        Ok(())
    }
}

fn unknown_key(key: &str) -> String {
    let plain = key.to_lowercase().replace('_', "-");
    let known = KEYS.into_iter().chain(["test"]).map(|known| (strsim::jaro(&plain, known), known));
    let way_out = match known.max_by(|one, other| one.0.total_cmp(&other.0)) {
        _ if ["each", "format", "jobs", "log", "plan", "watch"].contains(&key) => {
            format!("give --{key} on the command line")
        }
        Some((likeness, known)) if likeness > 0.75 => format!("did you mean `{known}`?"),
        _ => format!("the keys are {}", KEYS.join(", ")),
    };
    format!("unknown key {}; {way_out}", excerpt(key))
}

/// The judge's command, which first sets `PLAN_DIR`. So the command that repeats a run needs no plan.
fn judge(command: &str, folder: &Path) -> OsString {
    format!("export PLAN_DIR={}; {command}", shell_line([folder])).into()
}

fn input(path: &Path) -> Result<PathBuf, String> {
    match path.metadata() {
        Ok(file) if !file.is_dir() => Ok(path.to_owned()),
        _ => Err(format!(
            "there is no file {}, so give a path from the plan's folder",
            printable(path)
        )),
    }
}

fn injection(value: &DeValue<'_>) -> Result<Injection, String> {
    let found = Injection::ALL.into_iter().find(|it| value.as_str() == Some(it.name()));
    found.ok_or_else(|| format!("give one of {:?}", Injection::ALL.map(Injection::name)))
}

fn flag(value: &DeValue<'_>) -> Result<bool, String> {
    Ok(value.as_bool().ok_or("give true or false, without quotes")?)
}

fn text(value: &DeValue<'_>) -> Result<String, String> {
    let text = value.as_str().filter(|it| !it.trim().is_empty() && !it.contains('\0'));
    Ok(text.ok_or("give some text in quotes")?.to_owned())
}

/// Text or a number, as it would stand on a command line.
fn word(value: &DeValue<'_>) -> Result<String, String> {
    match value {
        DeValue::String(text) if !text.contains('\0') => Ok(text.to_string()),
        DeValue::Integer(number) => {
            let number = i128::from_str_radix(number.as_str(), number.radix());
            Ok(number.map_err(|_| "give a smaller number")?.to_string())
        }
        DeValue::Float(number) => Ok(number.as_str().to_owned()),
        _ => Err("give a number, or text in quotes".into()),
    }
}

fn parsed<T, E: Display>(
    value: &DeValue<'_>,
    parse: impl Fn(&str) -> Result<T, E>,
) -> Result<T, String> {
    parse(&word(value)?).map_err(|way_out| way_out.to_string())
}

/// An option that may be repeated takes a list, or one value.
fn list<T>(
    value: &DeValue<'_>,
    read: impl Fn(&DeValue<'_>) -> Result<T, String>,
) -> Result<Vec<T>, String> {
    match value {
        DeValue::Array(values) => values.iter().map(|it| read(it.get_ref())).collect(),
        _ => Ok(vec![read(value)?]),
    }
}

/// With `false`, a test does without what the top of the plan gives.
fn unless_false<T>(
    value: &DeValue<'_>,
    read: impl Fn(&DeValue<'_>) -> Result<T, String>,
) -> Result<Option<T>, String> {
    if value.as_bool() == Some(false) { Ok(None) } else { read(value).map(Some) }
}

#[cfg(test)]
mod tests {
    use clap::Args;
    use proptest::prelude::*;

    use super::*;

    fn read(plan: impl AsRef<[u8]>) -> Result<Vec<PlannedTest>, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, plan).unwrap();
        load(file.path()).map_err(|error| format!("{error:?}"))
    }

    #[test]
    fn every_option_of_one_check_is_a_key() {
        let command = CheckOptions::augment_args(clap::Command::new("options"));
        let mut options = Vec::from_iter(command.get_arguments().filter_map(|it| it.get_long()));
        options.sort_unstable();
        assert_eq!(options, KEYS[3..]);
        for key in KEYS {
            let error = read(format!("[[test]]\n{key} = 1979-05-27")).err().unwrap();
            assert!(error.contains(&format!("line 2: the value of `{key}` is wrong")), "{error}");
        }
    }

    #[test]
    fn a_test_replaces_the_defaults_however_the_plan_was_saved() {
        let plan = "runs = 0x10\ntty = true\nargs = [3, 'a b', '']\njudge = '''a\nb'''\n\
            [[test]]\nname = 'žluť'\n\
            [[test]]\nname = 'b'\nargs = []\npoints = 0.5\ntty = false\njudge = false\nignore = 'leak'";
        let windows = format!("\u{feff}{}", plan.replace('\n', "\r\n"));
        for bytes in [
            plan.into(),
            plan.replace('\n', "\r").into(),
            windows.into_bytes(),
            crate::testing::utf16(plan, u16::to_le_bytes),
        ] {
            let [first, second] = &read(bytes).unwrap()[..] else { panic!() };
            assert_eq!(
                (&*first.name, first.points, first.options.tty),
                ("žluť", Points::ONE, true)
            );
            assert_eq!(first.arguments, ["3", "a b", ""]);
            assert!(first.options.judge.as_ref().unwrap().to_str().unwrap().ends_with("; a\nb"));
            let CheckOptions { runs, tty, judge, ignore, .. } = &second.options;
            assert_eq!((*runs, *tty, judge, ignore.len()), (Some(16), false, &None, 1));
            assert_eq!((second.arguments.len(), &*second.points.to_string()), (0, "0.5"));
        }
    }

    #[test]
    fn a_wrong_plan_is_refused_with_its_line_and_the_way_out() {
        for (plan, line, says) in [
            (&b"[[test]]\nname = 'a'\npionts = 2\nargs = 1"[..], 3, "did you mean `points`?"),
            (b"same_output = true", 1, "`same-output`"),
            (b"\njobs = 2", 2, "--jobs on the command line"),
            (b"time = 3", 1, "such as 30s"),
            (b"status = 256", 1, "0 to 255"),
            (b"points = -1", 1, "from 0 to"),
            (b"args = '3 10'", 1, "a list"),
            (b"input = 'absent'", 1, "there is no file"),
            (b"[test]\nname = 'a'", 1, "[[test]]"),
            (b"runs = 5", 1, "no test"),
            (b"\n[[test]]\nargs = []", 2, "no name"),
            (b"[[test]]\nname = 'a'\n[[test]]\nname = 'a'", 3, "two tests"),
            (b"all = true\n[[test]]\nname = 'a'\norder = '0'", 2, "both"),
            (b"runs = 1\nruns = 2", 2, "duplicate"),
            (b"[[test]]\nname = \xe2\x80\x9ca\xe2\x80\x9d", 2, "not TOML"),
            (b"\n# caf\xe9", 2, "UTF-8"),
        ] {
            let error = read(plan).err().unwrap();
            assert!(error.contains(&format!("line {line}: ")) && error.contains(says), "{error}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn no_text_causes_a_panic(plan in r#"(\[\[test\]\]\n|name|args|time| = |[\[\]{}"'\n.,]|1e9|é){0,12}"#) {
            if let Err(Mistake { at, message }) = parse(&plan, Path::new("/")) {
                prop_assert!(at <= plan.len() && !message.is_empty());
            }
        }
    }
}
