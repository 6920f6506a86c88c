//! A trigger's variables and revisions, from the names that people use to those that GoCD takes.

use forgeline_delivery::model::{Material, Remote, Run, run_counter_in};
use forgeline_sdk::gocd::types::{PinnedRevision, ScheduleRequest, TriggerMaterial};
use indexmap::IndexMap;

use super::variables::with_secrecy;
use crate::{
    context::Context,
    expanded::arguments::{TriggerPipeline, TriggerRevision},
    failure::{Failure, Result},
    functions::question::listed,
};

const SHA_LENGTH: usize = 40;
const SHORTEST_SHA: usize = 4;

/// The body of the trigger, if it needs one.
pub(super) async fn request(
    cx: &Context<'_>,
    given: &TriggerPipeline,
) -> Result<Option<ScheduleRequest>> {
    let variables = given.variables.as_deref().unwrap_or_default();
    let revisions = given.revisions.as_deref().unwrap_or_default();
    if variables.is_empty() && revisions.is_empty() && given.revisions_of_run.is_none() {
        return Ok(None);
    }
    let request = cx.gocd()?.get_trigger_options().pipeline_name(&given.name);
    let declared = request.send().await?.decode().await?;
    let variables = with_secrecy(cx, &given.name, variables, &declared.variables).await?;
    let mut pins = IndexMap::new();
    for wanted in revisions {
        let material = find_material(cx, wanted, &declared.materials).await?;
        let revision = whole_revision(cx, material, &wanted.revision).await?;
        if pins
            .insert(material.fingerprint.clone(), revision)
            .is_some()
        {
            return Err(Failure::usage(format!(
                "`revisions` names {} twice.",
                name_of(material)
            )));
        }
    }
    if let Some(counter) = given.revisions_of_run {
        let earlier = cx.reader().run(&given.name, counter).await?;
        for material in &declared.materials {
            match revision_in(&earlier, material) {
                _ if pins.contains_key(&material.fingerprint) => {}
                Some(revision) => drop(pins.insert(material.fingerprint.clone(), revision)),
                None => cx.refuse(format!(
                    "Run {counter} did not use the material {} as it is configured now, so GoCD would take its latest revision. Name one for it in `revisions`.",
                    name_of(material)
                ))?,
            }
        }
    }
    let pin = |(fingerprint, revision)| PinnedRevision {
        fingerprint,
        revision,
        ..PinnedRevision::default()
    };
    Ok(Some(ScheduleRequest {
        environment_variables: (!variables.is_empty()).then_some(variables),
        materials: (!pins.is_empty()).then(|| pins.into_iter().map(pin).collect()),
        ..ScheduleRequest::default()
    }))
}

async fn find_material<'a>(
    cx: &Context<'_>,
    wanted: &TriggerRevision,
    materials: &'a [TriggerMaterial],
) -> Result<&'a TriggerMaterial> {
    let text = wanted.material.as_deref();
    let named = |material: &&TriggerMaterial| {
        let Some(text) = text else { return true };
        let names = [
            material.name.as_deref(),
            Some(&material.fingerprint),
            upstream_of(material),
        ];
        names
            .into_iter()
            .flatten()
            .any(|name| spelling(name) == spelling(text))
    };
    let mut found: Vec<&TriggerMaterial> = materials.iter().filter(named).collect();
    // A material with a name of its own is listed without its address.
    if let Some(url) = text.filter(|text| text.contains(['/', ':']))
        && found.len() < materials.len()
    {
        let is_at = |remote: &Remote| remote.to_string().to_lowercase() == spelling(url);
        let mut known = cx.reader().materials().await?.to_vec();
        known.retain(|one| match &one.material {
            Material::Git { remote, .. } => is_at(remote),
            _ => spelling(&one.label) == spelling(url),
        });
        let is_there = |material: &&TriggerMaterial| {
            named(material)
                || known
                    .iter()
                    .any(|one| one.fingerprint == material.fingerprint)
        };
        found = materials.iter().filter(is_there).collect();
    }
    let described = |materials: Vec<&TriggerMaterial>| {
        let each = materials
            .into_iter()
            .map(|one| format!("{} (fingerprint {})", name_of(one), one.fingerprint));
        listed(each, 12)
    };
    match (&found[..], text) {
        ([only], _) => Ok(only),
        ([], Some(text)) => Err(Failure::usage(format!(
            "The pipeline has no material `{text}`; it has {}.",
            described(materials.iter().collect())
        ))),
        _ => Err(Failure::usage(format!(
            "Revision `{}` could be for {}. Give one's name or fingerprint as `material`.",
            wanted.revision,
            described(found)
        ))),
    }
}

/// A name, or an address without what varies between the spellings of one repository.
fn spelling(text: &str) -> String {
    let remote = Remote::parse(text).map(|remote| remote.to_string());
    remote.as_deref().unwrap_or(text).to_lowercase()
}

fn is_upstream(material: &TriggerMaterial) -> bool {
    material.type_.as_deref() == Some("Pipeline")
}

/// The pipeline behind a dependency material, where it has been used.
fn upstream_of(material: &TriggerMaterial) -> Option<&str> {
    let last = material.revision.as_ref()?.last_run_revision.as_deref()?;
    last.split('/').next().filter(|_| is_upstream(material))
}

fn name_of(material: &TriggerMaterial) -> String {
    format!(
        "`{}`",
        material.name.as_ref().unwrap_or(&material.fingerprint)
    )
}

fn revision_in(run: &Run, material: &TriggerMaterial) -> Option<String> {
    let mut used = run.revisions.iter();
    Some(
        used.find(|used| used.fingerprint == material.fingerprint)?
            .id
            .clone(),
    )
}

/// GoCD takes only a whole SHA or a whole stage locator, and drops a trigger with anything else.
async fn whole_revision(
    cx: &Context<'_>,
    material: &TriggerMaterial,
    revision: &str,
) -> Result<String> {
    let is_git = material.type_.as_deref() == Some("Git");
    let is_hex = revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    let parts: Vec<&str> = revision.split('/').collect();
    let (pattern, upstream_run) = match parts[..] {
        _ if is_git && is_hex && revision.len() >= SHA_LENGTH => return Ok(revision.to_lowercase()),
        _ if is_git && is_hex && revision.len() >= SHORTEST_SHA => (revision.to_lowercase(), None),
        _ if is_git => {
            return Err(Failure::usage(format!(
                "`{revision}` is not a commit's SHA. GoCD takes no branch or tag for {}.",
                name_of(material)
            )));
        }
        [counter] | [_, counter] if is_upstream(material) => (
            format!(
                "{}/",
                if parts.len() == 1 {
                    format!("/{counter}")
                } else {
                    revision.to_owned()
                }
            ),
            Some(counter),
        ),
        _ => return Ok(revision.to_owned()),
    };
    let (seen, _) = cx
        .reader()
        .search_seen(&material.fingerprint, Some(&pattern), None)
        .await?;
    let mut found = seen
        .into_iter()
        .map(|seen| seen.id)
        .filter(|whole| match upstream_run {
            Some(counter) => run_counter_in(whole) == counter.parse().ok(),
            None => whole.starts_with(&pattern),
        });
    let material = name_of(material);
    // An upstream run may have passed its stage twice; the newest attempt comes first.
    match (found.next(), found.next()) {
        (Some(first), Some(second)) if upstream_run.is_none() => Err(Failure::usage(format!(
            "`{revision}` begins both {first} and {second}. Give the whole SHA."
        ))),
        (Some(whole), _) => Ok(whole),
        (None, _) if upstream_run.is_some() => Err(Failure::refused(format!(
            "GoCD has seen no run `{revision}` pass the stage that {material} depends on. Give a passed run's counter, or pipeline/counter/stage/attempt."
        ))),
        (None, _) => Err(Failure::refused(format!(
            "GoCD has seen no commit `{revision}` on the branch of {material}. If it is very new, give its whole SHA."
        ))),
    }
}
