//! The `results.json` that Gradescope reads after an autograder has run.

use serde::Serialize;

use super::points::Points;

pub struct Test<'a> {
    pub name: &'a str,
    pub has_passed: bool,
    pub points: Points,
    pub max_points: Points,
    pub output: String,
}

#[derive(Serialize)]
struct Results<'a> {
    score: Points,
    /// What a program has printed is quoted in the output, and must not be taken for HTML.
    test_output_format: &'static str,
    test_name_format: &'static str,
    tests: Vec<TestFields<'a>>,
}

#[derive(Serialize)]
struct TestFields<'a> {
    name: &'a str,
    score: Points,
    max_score: Points,
    status: &'static str,
    output: &'a str,
}

pub fn document(tests: &[Test<'_>]) -> String {
    let fields = tests.iter().map(|test| TestFields {
        name: test.name,
        score: test.points,
        max_score: test.max_points,
        status: if test.has_passed { "passed" } else { "failed" },
        output: &test.output,
    });
    let results = Results {
        score: tests.iter().map(|test| test.points).sum(),
        test_output_format: "text",
        test_name_format: "text",
        tests: fields.collect(),
    };
    serde_json::to_string_pretty(&results).expect("the fields are plain data") + "\n"
}
