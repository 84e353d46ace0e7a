//! The engine folder: its segments of pairs, its manifest, and the commits by which it learns and forgets.

mod change;
mod destination;
mod digest;
mod files;
mod folder;
mod manifest;
mod permissions;
mod recount;
mod snapshot;

pub use self::destination::{Destination, Existing};
pub use self::files::{Contents, ModelPart};
pub use self::folder::{Correction, EngineFolder, Forgotten, Learned};
pub use self::manifest::{FORMAT, GateKind, Info, Manifest, NetworkKind, Provenance, checksum, damaged};
pub use self::recount::{Recounted, StoredModels, migrate};
pub use self::snapshot::{Fingerprints, MappedFiles, Snapshot};
