//! Finds the limit that a name and value ask for in other words, as `read_only: true` does.

use forgeline_registry::{Selection, Tier};

use super::spelling::letters;
use super::value::Value;

/// The tier that `text` names, however it is spelt.
pub(super) fn tier(text: &str) -> Option<&'static str> {
    let word = letters(text);
    let is_near = |tier| strsim::osa_distance(&word, tier) <= 1;
    if is_near("readonly") || matches!(word.as_str(), "ro" | "read") {
        Some("readonly")
    } else {
        is_near("actions").then_some("actions")
    }
}

/// Whether `text` has a rule of a policy, valid or not.
pub(super) fn has_rule(text: &str) -> bool {
    let mut rules = text.split(',').filter_map(|rule| rule.rsplit_once('='));
    rules.any(|(target, limit)| target.contains([':', '*']) && tier(limit).is_some())
}

/// The key of the setting that is asked for, and its value. `name` is in lower case, with no punctuation.
pub(super) fn for_our_name(name: &str, text: &str) -> Option<(&'static str, String)> {
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let is_negative = has(&["disable", "deny", "block", "exclude", "nowrite"]);
    let toolset = |tier: Tier| Some(("toolset", tier.to_string()));
    let read_only = |is_on| toolset(if is_on { Tier::Readonly } else { Tier::Full });

    match (bool::parse(text).ok(), tier(text)) {
        (Some(is_on), _) if has(&["readonly", "dryrun"]) => read_only(is_on),
        (Some(is_on), _) if has(&["write"]) && !has(&["timeout", "overwrite"]) => {
            read_only(is_on == is_negative)
        }
        (Some(is_on), _) if has(&["confirm"]) => Some(("confirm_destructive", is_on.to_string())),
        (_, Some(tier)) if has(&["tier", "tool", "mode", "access", "permission", "profile"]) => {
            Some(("toolset", tier.to_owned()))
        }
        _ if has_rule(text) => Some(("policy", text.to_owned())),
        _ if has(&["tools"]) && text.parse::<Selection>().is_ok() => Some(("tools", text.into())),
        _ if matches!(name, "listen" | "bind" | "bindaddr" | "addr" | "httpaddr") => {
            Some(("listen_addr", text.to_owned()))
        }
        _ => tls(name, text),
    }
}

/// The same for a variable that does not name this program, so only the plainest names count.
pub(super) fn for_any_name(name: &str, text: &str) -> Option<(&'static str, String)> {
    const WHOLE: [&str; 6] = [
        "readonly",
        "readonlymode",
        "tier",
        "tooltier",
        "allowedtools",
        "enabledtools",
    ];
    const STARTS: [&str; 3] = ["toolset", "policy", "confirmdestructive"];
    let bare = name.trim_start_matches("gocd").trim_start_matches("mcp");
    let is_plain = WHOLE.contains(&bare)
        || STARTS.iter().any(|start| bare.starts_with(start))
        || name.starts_with("tlscert")
        || name.starts_with("tlskey");
    for_our_name(bare, text).filter(|_| is_plain)
}

fn tls(name: &str, text: &str) -> Option<(&'static str, String)> {
    let protocols = ["tls", "ssl", "https"];
    let part = protocols.iter().find_map(|it| name.strip_prefix(it));
    let switch = bool::parse(text).ok();
    if let (Some("" | "enable" | "enabled"), Some(is_on)) = (part, switch) {
        return Some(("tls_cert_file", if is_on { text } else { "" }.to_owned()));
    }
    let file = part.unwrap_or(name);
    let key = match file.trim_end_matches("file").trim_end_matches("path") {
        "cert" | "certificate" | "crt" => "tls_cert_file",
        "key" | "privatekey" | "certificatekey" if name != "key" => "tls_key_file",
        _ => return None,
    };
    Some((key, text.to_owned()))
}
