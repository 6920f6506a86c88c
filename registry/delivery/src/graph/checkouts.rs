//! The pipelines that check a repository out.

use indexmap::IndexMap;

use crate::{
    FailureKind, Reader, Repo, Result, in_parallel,
    model::{KnownMaterial, Material, OtherKind},
};

const MAX_MATERIALS: usize = 30;
/// The branch names under which a former name of the repository is looked for, the commonest first.
const MAX_BRANCHES_COMPARED: usize = 5;

/// A branch of a repository, under one spelling of its URL.
#[derive(Clone, Debug, Default)]
pub struct Checkout {
    pub fingerprint: String,
    pub branch: String,
    pub pipelines: Vec<String>,
}

/// Of the pipelines that the caller can see.
pub async fn checkouts(repo: &Repo<'_>) -> Result<Vec<Checkout>> {
    let reader = repo.reader;
    let materials = reader.materials().await?;
    let own = || {
        let own = materials.iter().filter_map(|known| match &known.material {
            Material::Git { remote, branch } if repo.is_at(remote) => Some((known, branch)),
            _ => None,
        });
        let mut own: Vec<_> = own.collect();
        own.sort_by_key(|(_, branch)| (!matches!(branch.as_str(), "main" | "master"), *branch));
        own
    };

    // The users of the materials that are known already cost no round trip of their own.
    let (renames, _) = tokio::join!(learn_former_names(repo, &materials), users(reader, own()));
    let subject = format!("Pipelines that build {} under a former name", repo.name());
    reader.gaps.ok(subject, renames);
    note_unfollowed(repo, &materials);

    let own = own();
    if own.len() > MAX_MATERIALS {
        let subject = format!("Pipelines of {} more branches", own.len() - MAX_MATERIALS);
        (reader.gaps).note(
            subject,
            format!("one call follows {MAX_MATERIALS} materials."),
        );
    }
    let found = own
        .iter()
        .zip(users(reader, own.clone()).await)
        .map(|((known, branch), users)| {
            Ok(Checkout {
                fingerprint: known.fingerprint.clone(),
                branch: String::clone(branch),
                pipelines: users?,
            })
        });
    found.collect()
}

async fn users(reader: &Reader, own: Vec<(&KnownMaterial, &String)>) -> Vec<Result<Vec<String>>> {
    in_parallel((own.iter().take(MAX_MATERIALS)).map(|(it, _)| reader.users_of(&it.fingerprint)))
        .await
}

/// GoCD builds on by a renamed repository's old URL, and the forge lists no former names. But such a
/// material's last commit is one of this repository's, and a read under its name is redirected.
async fn learn_former_names(repo: &Repo<'_>, materials: &[KnownMaterial]) -> Result<()> {
    let mut others: IndexMap<&str, Vec<(Repo<'_>, &String)>> = IndexMap::new();
    for known in materials {
        if let (Ok(other), Some(newest)) = (repo.reader.repo_of(&known.material), &known.newest)
            && !other.name().is(&repo.name())
        {
            let branch = known.material.branch().unwrap_or_default();
            others.entry(branch).or_default().push((other, newest));
        }
    }
    others.sort_by_cached_key(|_, all| std::cmp::Reverse(all.len()));
    others.truncate(MAX_BRANCHES_COMPARED);
    let logs = in_parallel(others.keys().map(|branch| repo.newest_commits(branch))).await;
    for (others, log) in others.values().zip(logs) {
        let log = log?;
        for (other, newest) in others {
            if log.iter().any(|commit| commit.sha == **newest) && !other.name().is(&repo.name()) {
                // A fork that the token may not see has the commit too.
                match other.commit(newest).await {
                    Err(failure) if failure.kind != FailureKind::NotFound => return Err(failure),
                    _ => {}
                }
            }
        }
    }
    Ok(())
}

fn note_unfollowed(repo: &Repo<'_>, materials: &[KnownMaterial]) {
    let gaps = &repo.reader.gaps;
    for known in materials {
        match &known.material {
            Material::Other {
                kind: OtherKind::Branches,
                ..
            } => gaps.out_of_reach(
                "Pipelines that check code out through an SCM plugin",
                "GoCD does not say which repository they use.",
            ),
            Material::Other {
                kind: OtherKind::Package,
                ..
            } => gaps.out_of_reach(
                "Pipelines that take a package",
                "GoCD does not say what a package was built from.",
            ),
            Material::Git { remote, .. }
                if !repo.is_at(remote)
                    && remote.repository().is_some_and(|it| it.is(&repo.name())) =>
            {
                let fix = format!(
                    "if `{}` is this forge, add it to FORGEJO_HOST_ALIASES.",
                    remote.host()
                );
                gaps.out_of_reach(format!("Pipelines that build {remote}"), fix);
            }
            _ => {}
        }
    }
}
