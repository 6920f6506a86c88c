//! The Git materials that a push's webhook from the forge cannot match.

use forgeline_delivery::model::{ForgeHosts, KnownMaterial, Material, Mismatch, PushOrigin};
use forgeline_delivery::{PushTarget, Reader, in_parallel};
use forgeline_sdk::{forgejo, gocd};

use super::markdown::{code, counted, prose};
use super::report::{Findings, Level};
use super::{Doctor, Server};

const CHECK: &str = "Webhooks";
/// Each costs a request, for the name under which the forge announces a push there.
const MAX_UNPOLLED: usize = 500;

pub async fn examine(doctor: &Doctor<'_>, gocd: &Server, forge: &Server, findings: &mut Findings) {
    (doctor.progress)("GoCD: matching materials with webhooks");
    let aliases = doctor.forge_aliases.iter().map(String::as_str);
    let reader = Reader::new(
        Ok(gocd::Client::over(&gocd.connection, gocd.token.clone())),
        Ok(forgejo::Client::over(
            &forge.connection,
            forge.token.clone(),
        )),
        ForgeHosts::new(aliases.chain([forge.connection.base_url()])),
    );
    let materials = match reader.materials().await {
        Ok(materials) => materials,
        Err(failure) => return findings.skip(&[CHECK], &prose(failure)),
    };
    let git = materials.iter().filter(|it| it.material.branch().is_some());
    let (polled, unpolled): (Vec<_>, Vec<_>) = git.partition(|it| it.is_polled);
    let origins = in_parallel(
        unpolled
            .iter()
            .take(MAX_UNPOLLED)
            .map(|it| reader.push_target(it)),
    )
    .await;
    let (mut details, mut matched, mut unmatched, mut unknown) = (Vec::new(), 0, 0, Vec::new());
    for (material, origin) in unpolled.iter().zip(
        origins
            .into_iter()
            .chain(std::iter::repeat_with(|| Ok(None))),
    ) {
        let Ok(Some(PushTarget { origin, .. })) = origin else {
            unknown.push(name(material));
            continue;
        };
        let reasons: Vec<String> = origin
            .mismatches(material)
            .iter()
            .map(|it| origin.reason(it))
            .collect();
        if reasons.is_empty() {
            matched += 1;
        } else {
            unmatched += 1;
            let reasons = prose(reasons.join("; "));
            details.push((Level::Warning, format!("A push starts nothing for {}: it is not polled, and no webhook can match it, because {reasons}.", name(material))));
        }
    }
    if !unknown.is_empty() {
        let names = doctor.lists.join(unknown.iter().cloned());
        details.push((Level::Warning, format!("Not polled, and not checked against a webhook, as this token could not find them on the forge: {names}.")));
    }
    let polled: Vec<String> = polled
        .into_iter()
        .filter_map(|it| polled_name(&reader, it))
        .collect();
    if !polled.is_empty() {
        let names = doctor.lists.join(polled.iter().cloned());
        details.push((
            Level::Ok,
            format!("A webhook matches no material that is polled: {names}."),
        ));
    }
    let summary = format!(
        "Of {} not polled, a webhook can match {matched} and cannot match {unmatched}; {} on this forge polled",
        counted(unpolled.len(), "Git material"),
        polled.len()
    );
    findings.check_in_detail(CHECK, summary, details);
}

fn name(material: &KnownMaterial) -> String {
    let url = forgeline_sdk::redact::url_passwords(&material.label);
    format!(
        "{} ({})",
        code(url),
        code(material.material.branch().unwrap_or_default())
    )
}

/// With what its URL alone shows would stand in the way, were polling turned off.
fn polled_name(reader: &Reader, material: &KnownMaterial) -> Option<String> {
    let Material::Git { remote, .. } = &material.material else {
        return None;
    };
    let origin = PushOrigin {
        host: remote.host().to_owned(),
        repository: reader.hosts.repository(remote)?,
    };
    let others = origin
        .mismatches(material)
        .into_iter()
        .filter(|it| *it != Mismatch::Polled);
    let others: String = others
        .map(|it| format!(" (also, {})", prose(origin.reason(&it))))
        .collect();
    Some(name(material) + &others)
}
