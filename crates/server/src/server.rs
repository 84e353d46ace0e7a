//! What every route shares.

use std::net::SocketAddr;
use std::sync::Arc;

use lichen_core::{Error, Result};
use tokio::sync::Semaphore;

use crate::Settings;
use crate::engines::Engines;
use crate::guard::Guard;
use crate::metrics::Metrics;
use crate::work::Work;

/// Bytes of all the bodies that are being read or answered.
const BODIES: usize = 256 << 20;

pub type Shared = Arc<Server>;

pub struct Server {
    pub engines: Engines,
    pub guard: Guard,
    pub work: Arc<Work>,
    pub metrics: Arc<Metrics>,
    pub room_for_bodies: Arc<Semaphore>,
}

impl Server {
    pub fn open(settings: &Settings, address: SocketAddr) -> Result<Self> {
        let guard = Guard::new(settings, address)?;
        if settings.engines.is_empty() && settings.dir.is_none() {
            return Err(Error::new("there is nothing to serve; name an engine, or a folder for engines with --dir"));
        }
        let (work, metrics) = (Arc::new(Work::default()), Arc::new(Metrics::default()));
        let engines = Engines::open(settings, &work, &metrics)?;
        Ok(Self { engines, guard, work, metrics, room_for_bodies: Semaphore::new(BODIES).into() })
    }
}
