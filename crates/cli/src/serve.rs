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
    /// With 0, any that is free
    #[arg(long, value_name = "N", default_value_t = 5424)]
    port: u16,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    llm: LlmOptions,
}

/// Where a server listens, and who may use it.
#[derive(Args)]
pub struct Access {
    /// The address to listen on. One beyond loopback needs a key, or --allow-anyone
    #[arg(long, value_name = "H", default_value = "127.0.0.1")]
    host: String,
    /// A key that may do everything. With no key of either kind, any key may
    #[arg(long, value_name = "KEY", env = "LICHEN_KEY", hide_env_values = true, value_delimiter = ',')]
    key: Vec<String>,
    /// A key that may not teach an engine or change a project
    #[arg(long, value_name = "KEY", env = "LICHEN_READ_KEY", hide_env_values = true, value_delimiter = ',')]
    read_key: Vec<String>,
    /// Listen beyond loopback with no key
    #[arg(long, conflicts_with_all = ["key", "read_key"])]
    allow_anyone: bool,
    /// A name that the server is reached by, besides localhost and its addresses
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
}

impl Access {
    /// The settings of a server that has nothing to serve yet.
    pub fn settings(self, port: u16, reporter: &Reporter) -> Settings {
        Settings {
            engines: Vec::new(),
            dir: None,
            project: None,
            host: self.host,
            port,
            keys: self.key,
            read_keys: self.read_key,
            allows_anyone: self.allow_anyone,
            allowed_hosts: self.allow_host,
            llm: None,
            reporter: reporter.clone(),
        }
    }
}

pub fn run(Arguments { engines, dir, port, access, llm }: Arguments, reporter: &Reporter) -> Result<()> {
    let llm = llm.open(reporter)?;
    let settings = Settings { engines, dir, llm: llm.clone(), ..access.settings(port, reporter) };
    serve(settings, |address| crate::print(&format!("http://{address}")))?;
    llm.iter().for_each(|llm| llm.report());
    Ok(())
}
