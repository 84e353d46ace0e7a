//! What every route shares.

use std::net::SocketAddr;
use std::sync::Arc;

use lichen_core::Result;
use tokio::sync::Semaphore;

use crate::Settings;
use crate::connections::Shutdown;
use crate::downloads::Downloads;
use crate::engines::Engines;
use crate::glossaries::Glossaries;
use crate::guard::Guard;
use crate::metrics::Metrics;
use crate::work::Work;

/// The most bytes of all the request bodies that are being read or answered.
const BODIES: usize = 256 << 20;

pub type Shared = Arc<Server>;

pub struct Server {
    pub engines: Engines,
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
        let engines = Engines::open(settings, &work, &metrics)?;
        let glossaries = Glossaries::open(settings, engines.all().first().map(Arc::as_ref))?;
        Ok(Self {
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
