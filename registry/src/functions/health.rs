//! How every tool words GoCD's server health messages.

use forgeline_delivery::model::{Maintenance, ServerMessage};

use crate::failure::clipped;

const MAX_DETAIL_BYTES: usize = 500;
const MAX_GIST_BYTES: usize = 200;

pub(crate) fn in_maintenance(maintenance: &Maintenance) -> String {
    let by = maintenance
        .by
        .as_ref()
        .map(|by| format!(", turned on by {by}"));
    format!(
        "GoCD is in maintenance mode{}: it polls no materials and hands no new job to an agent.",
        by.unwrap_or_default()
    )
}

/// Why a material cannot be read.
pub(crate) fn material_fault(message: &ServerMessage) -> String {
    match message.missing_branch() {
        Some(branch) => format!(
            "its branch {} does not exist",
            clipped(&branch, MAX_GIST_BYTES)
        ),
        None => gist(message),
    }
}

pub(crate) fn headline(message: &ServerMessage) -> String {
    clipped(&message.headline(), MAX_DETAIL_BYTES)
}

pub(crate) fn detail(message: &ServerMessage) -> Option<String> {
    Some(clipped(&message.details(), MAX_DETAIL_BYTES)).filter(|detail| !detail.is_empty())
}

pub(crate) fn gist(message: &ServerMessage) -> String {
    clipped(&message.gist(), MAX_GIST_BYTES)
}

/// The headline and the detail together.
pub(crate) fn sentence(message: &ServerMessage) -> String {
    let headline = headline(message);
    match detail(message) {
        Some(detail) => format!("{}: {detail}", headline.trim_end_matches(['.', ':'])),
        None => headline,
    }
}
