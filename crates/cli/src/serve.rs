//! `lichen serve`.

use std::path::PathBuf;

use clap::Args;
use lichen_core::{Reporter, Result};
use lichen_server::{Settings, serve};

use crate::llm::LlmOptions;

#[derive(Args)]
pub struct Arguments {
    /// Folders made by `lichen build`. Of several for one pair of languages, the first is the default
    #[arg(value_name = "ENGINE")]
    engines: Vec<PathBuf>,
    /// A folder whose engines are served too, and which keeps what clients make
    #[arg(long, value_name = "FOLDER")]
    dir: Option<PathBuf>,
    /// The address to listen on. One beyond loopback needs a key, or --allow-anyone
    #[arg(long, value_name = "H", default_value = "127.0.0.1")]
    host: String,
    /// With 0, any that is free
    #[arg(long, value_name = "N", default_value_t = 5424)]
    port: u16,
    /// A key that may translate and teach. With no key of either kind, any key may
    #[arg(long, value_name = "KEY", env = "LICHEN_KEY", hide_env_values = true, value_delimiter = ',')]
    key: Vec<String>,
    /// A key that may only translate
    #[arg(long, value_name = "KEY", env = "LICHEN_READ_KEY", hide_env_values = true, value_delimiter = ',')]
    read_key: Vec<String>,
    /// Listen beyond loopback with no key
    #[arg(long, conflicts_with_all = ["key", "read_key"])]
    allow_anyone: bool,
    /// A name that the server is reached by, besides localhost and its addresses
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    #[command(flatten)]
    llm: LlmOptions,
}

pub fn run(arguments: Arguments, reporter: &Reporter) -> Result<()> {
    let Arguments {
        engines,
        dir,
        host,
        port,
        key: keys,
        read_key: read_keys,
        allow_anyone: allows_anyone,
        allow_host: allowed_hosts,
        llm,
    } = arguments;
    let llm = llm.open(reporter)?;
    let settings = Settings {
        engines,
        dir,
        host,
        port,
        keys,
        read_keys,
        allows_anyone,
        allowed_hosts,
        llm: llm.clone(),
        reporter: reporter.clone(),
    };
    serve(settings, |address| crate::print(&format!("http://{address}")))?;
    llm.iter().for_each(|llm| llm.report());
    Ok(())
}
