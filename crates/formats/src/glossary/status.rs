//! The words with which termbases and people say whether a term may be used.

use super::{Status, label};

/// What a status says of a target term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Usage {
    Rated(Status),
    /// Nobody has approved the term, so it is neither used nor avoided.
    Unapproved,
    /// The source term is not to be translated.
    Untranslated,
}

/// The statuses of TBX, IATE, Crowdin, MultiTerm and memoQ, and their everyday synonyms.
const KNOWN: [(Usage, &[&str]); 5] = [
    (Usage::Rated(Status::Preferred), &["preferred", "recommended"]),
    (
        Usage::Rated(Status::Admitted),
        &[
            "admitted",
            "approved",
            "accepted",
            "allowed",
            "permitted",
            "active",
            "confirmed",
            "validated",
            "verified",
            "reviewed",
            "final",
            "finalized",
            "standardized",
            "legal",
            "regulated",
            "valid",
            "OK",
        ],
    ),
    (
        Usage::Rated(Status::Forbidden),
        &[
            "forbidden",
            "deprecated",
            "superseded",
            "obsolete",
            "outdated",
            "not recommended",
            "not allowed",
            "do not use",
            "don't use",
            "avoid",
            "rejected",
            "banned",
            "prohibited",
            "NonTerm",
        ],
    ),
    (
        Usage::Unapproved,
        &[
            "not approved",
            "unapproved",
            "draft",
            "new",
            "proposed",
            "suggested",
            "candidate",
            "pending",
            "in review",
            "under review",
            "unverified",
            "unprocessed",
            "provisional",
            "provisionally processed",
            "non-standardized",
            "inactive",
        ],
    ),
    (Usage::Untranslated, &["do not translate", "DNT", "untranslatable", "non-translatable"]),
];

/// What is wrong with a cell that says how a term may be used.
#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("the status {:?} is unknown; leave it blank, or write one of: {}", .0, KNOWN.map(|known| known.1).concat().join(", "))]
    Status(String),
    #[error("{0:?} is neither yes nor no; write yes, no, true, false, 1, 0, x or nothing")]
    Flag(String),
}

/// Reads a status such as `Not recommended` or TBX's `deprecatedTerm-admn-sts`. A blank one admits the term.
pub(super) fn usage(status: &str) -> Result<Usage, Problem> {
    if matches!(status.trim(), "" | "-" | "–" | "—") {
        return Ok(Usage::Rated(Status::Admitted));
    }
    let written = label(status).replace("ised", "ized");
    let bare = written.trim_end_matches("admnsts").trim_end_matches("adminsts");
    let is_meant = |name: &&str| {
        let letters = name.bytes().filter(u8::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase());
        letters.clone().eq(bare.bytes()) || letters.eq(bare.trim_end_matches("term").bytes())
    };
    KNOWN
        .iter()
        .find(|(_, names)| names.iter().any(is_meant))
        .map(|(usage, _)| *usage)
        .ok_or_else(|| Problem::Status(status.trim().into()))
}

/// Reads a cell of a yes-or-no column, which is `None` if it is blank.
pub(super) fn parse_flag(cell: &str) -> Result<Option<bool>, Problem> {
    match &*cell.trim().to_lowercase() {
        "" => Ok(None),
        "true" | "yes" | "y" | "x" | "1" | "✓" | "✔" | "wahr" | "ja" | "vrai" | "oui" => Ok(Some(true)),
        "false" | "no" | "n" | "0" | "-" | "falsch" | "nein" | "faux" | "non" => Ok(Some(false)),
        _ => Err(Problem::Flag(cell.into())),
    }
}
