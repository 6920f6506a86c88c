//! What a user approved for an app that signed in with OAuth.

use std::sync::OnceLock;

use serde_json::{Map, Value};

use crate::{
    Caller, Options, Tier,
    failure::{Failure, Result},
    model::Tool,
};

/// It narrows calls, not lists: a host can ask its user for more only if its model sees the tool.
#[derive(Clone, Debug)]
pub struct Grant {
    pub id: String,
    pub client_id: String,
    pub client_name: String,
    pub tier: Tier,
    /// Set when a call is refused for the grant's tier alone, to the tier that it needs.
    pub tier_needed: OnceLock<Tier>,
}

impl Tool {
    /// The lowest grant that reaches it. A read-only one reaches only the delegable reads.
    pub(crate) fn grant_tier(&self) -> Tier {
        match self.delegable {
            true => self.tier,
            false => self.tier.max(Tier::Actions),
        }
    }
}

impl Options {
    /// The gate for a connected app, after those of the server.
    pub(crate) fn admit_granted(
        &self,
        caller: &Caller,
        tool: &Tool,
        given: &Map<String, Value>,
    ) -> Result<()> {
        let Some(grant) = &caller.grant else {
            return Ok(());
        };
        let raised = tool.raised_by(given).map(|input| input.tier);
        let needed = tool.grant_tier().max(raised.unwrap_or(self.tier_of(tool)));
        if needed <= grant.tier {
            return Ok(());
        }
        grant.tier_needed.get_or_init(|| needed);
        Err(Failure::refused(format!(
            "This call of `{}` needs the tier `{needed}`, and this app was approved for `{}`. \
             Its user can connect it again, and approve more.",
            tool.name, grant.tier
        )))
    }
}
