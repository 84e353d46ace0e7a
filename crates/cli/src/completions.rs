//! `lichen completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use lichen_core::Result;
use lichen_formats::Output;

#[derive(Args)]
pub struct Arguments {
    #[arg(value_enum, ignore_case = true)]
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    // The library panics if a write fails, so it is not given standard output.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut crate::Arguments::command(), "lichen", &mut script);
    crate::send_all(Output::create(None)?, &script)
}
