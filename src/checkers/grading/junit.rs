//! JUnit XML, valid against Jenkins' `junit-10.xsd`. Any text may be given, and stays text.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::support::text::escaped;

/// One program, or one test of it.
#[derive(Default)]
pub struct Suite {
    pub name: String,
    /// Names and their values.
    pub properties: Vec<(&'static str, String)>,
    pub cases: Vec<Case>,
    /// What is worth reading, but belongs to no failure.
    pub notes: String,
}

pub struct Case {
    pub name: String,
    pub outcome: Outcome,
}

/// A `message` is one line, and `details` any number.
pub enum Outcome {
    Passed,
    Failed {
        message: String,
        details: String,
    },
    /// The check could not be made.
    Error {
        message: String,
    },
    Skipped,
}

type Xml = Writer<Vec<u8>>;

/// A whole document. `checker` names it.
pub fn document(checker: &str, suites: &[Suite]) -> String {
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 4);
    write_document(&mut xml, checker, suites).expect("writing to memory cannot fail");
    String::from_utf8_lossy(xml.get_ref()).into_owned() + "\n"
}

fn write_document(xml: &mut Xml, checker: &str, suites: &[Suite]) -> io::Result<()> {
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    // The schema has `skipped` for a suite, but not for all of them together.
    let [tests, _, errors, failures] = counts(suites.iter().flat_map(|suite| &suite.cases));
    let element = xml.create_element("testsuites").with_attribute(("name", checker));
    element
        .with_attributes([("tests", &*tests), ("errors", &errors), ("failures", &failures)])
        .write_inner_content(|xml| suites.iter().try_for_each(|suite| write_suite(xml, suite)))?;
    Ok(())
}

fn write_suite(xml: &mut Xml, suite: &Suite) -> io::Result<()> {
    let (name, counts) = (line(&suite.name), counts(suite.cases.iter()));
    let counts = ["tests", "skipped", "errors", "failures"]
        .into_iter()
        .zip(counts.iter().map(String::as_str));
    let element = xml.create_element("testsuite").with_attribute(("name", &*name));
    element.with_attributes(counts).write_inner_content(|xml| {
        if !suite.properties.is_empty() {
            xml.create_element("properties").write_inner_content(|xml| {
                suite.properties.iter().try_for_each(|(name, value)| {
                    let attributes = [("name", *name), ("value", &line(value))];
                    xml.create_element("property")
                        .with_attributes(attributes)
                        .write_empty()
                        .map(drop)
                })
            })?;
        }
        suite.cases.iter().try_for_each(|case| write_case(xml, &name, case))?;
        if !suite.notes.is_empty() {
            xml.create_element("system-out")
                .write_text_content(BytesText::new(&lines(&suite.notes)))?;
        }
        Ok(())
    })?;
    Ok(())
}

fn write_case(xml: &mut Xml, suite: &str, case: &Case) -> io::Result<()> {
    // Many readers group by class, and never show a suite's name.
    let attributes = [("name", &*line(&case.name)), ("classname", suite)];
    let element = xml.create_element("testcase").with_attributes(attributes);
    let (tag, message, details) = match &case.outcome {
        Outcome::Passed => return element.write_empty().map(drop),
        Outcome::Skipped => {
            let skipped = |xml: &mut Xml| xml.create_element("skipped").write_empty().map(drop);
            return element.write_inner_content(skipped).map(drop);
        }
        Outcome::Failed { message, details } => ("failure", message, details),
        Outcome::Error { message } => ("error", message, message),
    };
    element.write_inner_content(|xml| {
        let element = xml.create_element(tag).with_attribute(("message", &*line(message)));
        element.write_text_content(BytesText::new(&lines(details))).map(drop)
    })?;
    Ok(())
}

/// How many cases there are, and how many are skipped, errors and failures.
fn counts<'a>(cases: impl Iterator<Item = &'a Case>) -> [String; 4] {
    let (mut all, mut skipped, mut errors, mut failures) = (0, 0, 0, 0);
    for case in cases {
        all += 1;
        match case.outcome {
            Outcome::Passed => {}
            Outcome::Skipped => skipped += 1,
            Outcome::Error { .. } => errors += 1,
            Outcome::Failed { .. } => failures += 1,
        }
    }
    [all, skipped, errors, failures].map(|count: usize| count.to_string())
}

fn lines(text: &str) -> String {
    Vec::from_iter(text.lines().map(line)).join("\n")
}

/// XML cannot hold most control characters, or these two, even as entities.
fn line(text: &str) -> String {
    escaped(text).replace('\u{fffe}', r"\u{fffe}").replace('\u{ffff}', r"\u{ffff}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn suite(name: &str, outcomes: Vec<Outcome>) -> Suite {
        let cases = outcomes.into_iter().map(|outcome| Case { name: name.to_owned(), outcome });
        Suite { name: name.to_owned(), cases: cases.collect(), ..Suite::default() }
    }

    #[test]
    fn each_outcome_is_counted() {
        let failed = Outcome::Failed { message: "race".into(), details: "one\ntwo".into() };
        let error = Outcome::Error { message: "not built".into() };
        let suites = [suite("a", vec![Outcome::Passed, Outcome::Skipped, failed, error])];
        let xml = document("checker", &suites);
        assert!(xml.contains(r#"name="a" tests="4" skipped="1" errors="1" failures="1""#), "{xml}");
        assert!(xml.contains(r#"<testsuites name="checker" tests="4" errors="1" failures="1">"#));
        assert!(xml.contains("<failure message=\"race\">one\ntwo</failure>"), "{xml}");
    }

    #[test]
    fn markup_and_control_characters_stay_text() {
        let text = "<b>&\"]]>\0\x1b[2J\u{9b}\u{ffff}";
        let failed = Outcome::Failed { message: text.into(), details: text.into() };
        let xml = document("checker", &[suite(text, vec![failed])]);
        let written = r"&lt;b&gt;&amp;&quot;]]&gt;\0\u{1b}[2J\u{9b}\u{ffff}";
        assert_eq!(xml.matches(written).count(), 5, "{xml}");
    }
}
