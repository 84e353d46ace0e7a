//! A repository's locale files: finding them, and keeping their translations up to date.
//!
//! A sync takes a survey of the files and the lock, which gives each message a state. It
//! drafts the open ones with each language's engine, and commits the result.

mod approve;
mod check;
mod commit;
mod draft;
mod engines;
mod files;
mod layout;
mod lock;
mod memory;
mod report;
mod review;
mod siblings;
mod state;
mod status;
mod survey;
mod sync;
mod translation;

pub use approve::{Approved, approve};
pub use check::{CheckOptions, Checked, Finding, as_json_lines, as_sarif, as_text, check};
pub use layout::{Project, Settings, SourceFile, init};
pub use report::check_report_path;
pub use review::{ProjectReview, Queue, Summary, Written};
pub use status::{LanguageStatus, Status, status};
pub use sync::{SyncOptions, Synced, start_lock, sync};
