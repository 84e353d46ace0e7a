//! Translation metrics.
