//! Findings for people, as lines of JSON, and as SARIF 2.1.0 for a code review.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Finding;

/// The most characters of a text that people are shown.
const MAX_SHOWN: usize = 300;

/// A few lines for each finding. The first has the form that editors know from compilers.
pub fn as_text(findings: &[Finding]) -> String {
    let one_line = |text: &str| {
        let shown = text.chars().take(MAX_SHOWN).chain(text.chars().nth(MAX_SHOWN).map(|_| '…'));
        String::from_iter(shown.map(|character| if character == '\n' { '↵' } else { character }))
    };
    let describe = |finding: &Finding| {
        let Finding { file, line, problem, .. } = finding;
        let level =
            if problem.is_error { "error".to_owned() } else { format!("doubt ({:.0}%)", 100.0 * problem.score) };
        let place = one_line(&file.to_string_lossy());
        let mut text = format!("{place}:{line}: {level}: {}: {}\n", name(finding), one_line(&problem.message));
        let suggestion = finding.suggestion.as_deref().unwrap_or_default();
        for (label, value) in [
            ("source", &*finding.source),
            ("translation", &finding.translation),
            ("suggestion", suggestion),
            ("id", &finding.id),
        ] {
            if !value.is_empty() {
                text += &format!("  {label:<11}  {}\n", one_line(value));
            }
        }
        text
    };
    Vec::from_iter(findings.iter().map(describe)).join("\n")
}

/// An object to a line. `with_inputs` adds the features from which a doubt about meaning got its score.
pub fn as_json_lines(findings: &[Finding], with_inputs: bool) -> String {
    let line = |finding: &Finding| {
        let mut object = json!(finding);
        object["score"] = score(finding);
        if with_inputs {
            object["inputs"] = json!(finding.problem.features);
        }
        format!("{object}\n")
    };
    findings.iter().map(line).collect()
}

/// A log with one run, whose rules are the kinds of finding.
pub fn as_sarif(findings: &[Finding]) -> String {
    let result = |finding: &Finding| {
        let texts = [
            ("Source", Some(&finding.source)),
            ("Translation", Some(&finding.translation)),
            ("Suggestion", finding.suggestion.as_ref()),
        ];
        let texts = texts
            .into_iter()
            .filter_map(|(label, text)| Some(format!("\n{label}: {}", text.filter(|text| !text.is_empty())?)));
        // In a message, brackets make a link and braces take an argument.
        let text = String::from_iter([finding.problem.message.clone()].into_iter().chain(texts));
        let text =
            text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}");
        json!({
            "ruleId": name(finding),
            "level": if finding.problem.is_error { "error" } else { "warning" },
            "message": {"text": text},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(finding)}, "region": {"startLine": finding.line}}}],
            "partialFingerprints": {"lichen/v1": finding.id},
            "properties": {"score": score(finding)},
        })
    };
    let rules = BTreeSet::from_iter(findings.iter().map(name)).into_iter().map(|id| json!({"id": id}));
    let driver = json!({"name": "Lichen", "version": env!("CARGO_PKG_VERSION"), "rules": Value::from_iter(rules)});
    let run = json!({"tool": {"driver": driver}, "results": Value::from_iter(findings.iter().map(result))});
    format!(
        "{:#}\n",
        json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
    )
}

fn name(finding: &Finding) -> String {
    json!(finding.problem.kind).as_str().unwrap_or_default().to_owned()
}

fn score(finding: &Finding) -> Value {
    json!((f64::from(finding.problem.score) * 1e4).round() / 1e4)
}

/// The file's path as a URI reference, by RFC 3986.
fn uri(finding: &Finding) -> String {
    let path = finding.file.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let escaped = |byte: u8| match byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path.trim_start_matches("./").bytes().map(escaped).collect()
}
