//! What every route shares.

use std::net::SocketAddr;
use std::sync::Arc;

use lichen_core::{Error, Result};
use tokio::sync::Semaphore;

use crate::Settings;
use crate::connections::Shutdown;
use crate::downloads::Downloads;
use crate::engines::Engines;
use crate::glossaries::Glossaries;
use crate::guard::Guard;
use crate::metrics::Metrics;
use crate::work::Work;
use crate::workbench::Reviews;

/// The most bytes of all the request bodies that are being read or answered.
const BODIES: usize = 256 << 20;

pub type Shared = Arc<Server>;

pub struct Server {
    pub engines: Arc<Engines>,
    pub reviews: Arc<Reviews>,
    pub glossaries: Glossaries,
    pub downloads: Arc<Downloads>,
    pub guard: Guard,
    pub work: Arc<Work>,
    pub metrics: Arc<Metrics>,
    pub room_for_bodies: Arc<Semaphore>,
    pub shutdown: Shutdown,
}

impl Server {
    pub fn open(settings: &Settings, address: SocketAddr) -> Result<Self> {
        let guard = Guard::new(settings, address)?;
        let work = Arc::default();
        let metrics = Arc::default();
        let engines = Arc::new(Engines::open(settings, &work, &metrics)?);
        // What clients make is kept under `--dir`, or else beside the first engine.
        let folder = |name: &str| match (&settings.project, &settings.dir, engines.all().first()) {
            (Some(project), ..) => Ok(project.work_folder()?.join(format!(".{name}"))),
            (_, Some(dir), _) => Ok(dir.join(format!(".{name}"))),
            (_, _, Some(first)) => Ok(first.path.with_added_extension(name)),
            _ => Err(Error::new("there is nothing to serve; name an engine, or a folder for engines with --dir")),
        };
        let glossaries = Glossaries::open(folder("glossaries")?)?;
        Ok(Self {
            reviews: Reviews::open(settings, engines.clone(), folder("reviews")?)?,
            engines,
            glossaries,
            downloads: Arc::default(),
            guard,
            work,
            metrics,
            room_for_bodies: Semaphore::new(BODIES).into(),
            shutdown: Shutdown::default(),
        })
    }
}
