//! What every route shares.

use std::net::SocketAddr;
use std::sync::Arc;

use lichen_core::Result;
use tokio::sync::Semaphore;

use crate::Settings;
use crate::connections::Shutdown;
use crate::engines::Engines;
use crate::glossaries::Glossaries;
use crate::guard::Guard;
use crate::metrics::Metrics;
use crate::routes::Downloads;
use crate::work::Work;

/// Bytes of all the bodies that are being read or answered.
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
        let work = Arc::new(Work::default());
        let metrics = Arc::new(Metrics::default());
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

/// In the form of a UUID, and too long to guess.
pub fn random_id() -> String {
    let random = ring::rand::generate::<[u8; 16]>(&ring::rand::SystemRandom::new()).expect("the system has randomness");
    let digits = format!("{:032x}", u128::from_le_bytes(random.expose()));
    [&digits[..8], &digits[8..12], &digits[12..16], &digits[16..20], &digits[20..]].join("-")
}
