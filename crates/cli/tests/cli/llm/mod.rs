//! `--llm`, against mock servers. All texts are model-written.

mod choosing;
pub mod mock;
mod outages;
mod prompts;

use std::process::Output;

use crate::Desk;

/// The example's memory has too few pairs for a trial, so a model is believed there.
const VAULT: &str = "--from en --to de --memory old.po";

/// What a command has written, whether or not it succeeded.
struct Written {
    is_success: bool,
    output: String,
    /// The notices, the warnings and any error.
    messages: String,
}

/// Runs a command with its notices shown, and with no key but those among `variables`.
fn run(desk: &Desk, line: &str, variables: &[(&str, &str)]) -> Written {
    let quiet = desk.command(line);
    let mut command = std::process::Command::new(quiet.get_program());
    command.args(quiet.get_args().filter(|&word| word != "--quiet")).current_dir(desk.path("")).env_clear();
    command.envs(quiet.get_envs().filter_map(|(name, value)| Some((name, value?)))).envs(variables.iter().copied());
    let Output { status, stdout, stderr } = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Written { is_success: status.success(), output: text(stdout), messages: text(stderr) }
}

fn translate(desk: &Desk, options: &str, lines: &str) -> Written {
    desk.write("input", lines);
    run(desk, &format!("translate {options} input"), &[])
}
