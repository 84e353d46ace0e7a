//! The reviews that the server keeps for the workbench.

pub mod project;
pub mod review;
pub mod reviews;
pub mod uploads;

pub use self::reviews::Reviews;
