//! `lichen review`.

use std::io::IsTerminal;

use clap::Args;
use lichen_core::{Reporter, Result};
use lichen_project::ProjectReview;
use lichen_server::{Settings, serve};

use crate::project::working_folder;
use crate::serve::Access;

#[derive(Args)]
pub struct Arguments {
    /// With 0, any that is free
    #[arg(long, value_name = "N", default_value_t = 5425)]
    port: u16,
    /// Only print the address, and start no browser
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    access: Access,
}

pub fn run(Arguments { port, no_open, access }: Arguments, reporter: &Reporter) -> Result<()> {
    let project = ProjectReview::open(&working_folder()?, lichen_engine::background_paths(Vec::new()), reporter)?;
    serve(Settings { project: Some(project), ..access.settings(port, reporter) }, |address| {
        let address = format!("http://{address}");
        // The address is printed too, so a machine with no browser loses nothing.
        if !no_open && std::io::stdout().is_terminal() {
            _ = open::that_detached(&address);
        }
        crate::print(&address)
    })
}
