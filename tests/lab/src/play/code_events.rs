//! The events that change code, or where GoCD finds it.

use anyhow::Result;

use super::code::Change;
use super::estate::Repo;
use super::game::Game;

/// Where a change goes.
type Place = (Repo, &'static str);

const API: Place = (Repo::Shop, "api");
const PLACES: [Place; 5] = [API, API, API, (Repo::Shop, "web"), (Repo::Lib, "core")];

impl Game {
    fn any_place(&mut self) -> Place {
        PLACES[self.random.below(PLACES.len())]
    }

    fn release_branch(&self) -> String {
        let checkouts = self
            .estate
            .pipelines
            .iter()
            .flat_map(|pipeline| &pipeline.checkout);
        let mut branches = checkouts.map(|checkout| checkout.branch.clone());
        branches.find(|branch| branch != "main").unwrap_or_default()
    }

    /// Commits a new change on top of `base`, and returns its index.
    fn write(
        &mut self,
        (repo, folder): Place,
        base: &str,
        breaks: Option<String>,
        has_draft: bool,
    ) -> Result<usize> {
        let index = self.code.changes.len();
        let mut change = Change {
            marker: format!("c{}", index + 1),
            repo,
            folder,
            breaks,
            commit: String::new(),
            is_one_commit: true,
            pull: None,
            revert: None,
            reapply: None,
            is_picked: false,
        };
        let (marker, path) = (&change.marker, change.path());
        self.code.start_at(repo, base)?;
        if has_draft {
            let draft = format!("{marker} is a draft\n");
            self.code
                .commit(repo, &path, Some(&draft), &format!("Start {marker}"))?;
        }
        change.commit = self.code.commit(
            repo,
            &path,
            Some(&change.content()),
            &format!("Add {marker}"),
        )?;
        self.code.changes.push(change);
        Ok(index)
    }

    fn push_onto(&mut self, place: Place, base: &str, branch: &str) -> Result<String> {
        let index = self.write(place, base, None, false)?;
        self.code.push(place.0, branch)?;
        Ok(format!(
            "pushed {} to {branch}",
            self.code.changes[index].path()
        ))
    }

    pub fn push(&mut self) -> Result<String> {
        let place = self.any_place();
        let to_release = place.0 == Repo::Shop && self.random.percent(30);
        let branch = if to_release {
            self.release_branch()
        } else {
            "main".to_owned()
        };
        self.push_onto(place, &self.code.tip(place.0, &branch)?, &branch)
    }

    fn propose(
        &mut self,
        place: Place,
        breaks: Option<String>,
        has_draft: bool,
    ) -> Result<(usize, u32)> {
        let index = self.write(place, &self.code.tip(place.0, "main")?, breaks, has_draft)?;
        let marker = &self.code.changes[index].marker;
        let pull = self.code.open_pull(
            place.0,
            &format!("feature/{marker}"),
            &format!("Add {marker}"),
        )?;
        self.code.changes[index].pull = Some(pull);
        Ok((index, pull))
    }

    pub fn open_pull(&mut self) -> Result<String> {
        let (index, pull) = self.propose(API, None, false)?;
        Ok(format!(
            "opened #{pull} with {}",
            self.code.changes[index].path()
        ))
    }

    pub fn merge(&mut self, method: &str, breaking: Option<(Place, String)>) -> Result<String> {
        let (place, breaks) = match breaking {
            Some((place, stage)) => (place, Some(stage)),
            None => (self.any_place(), None),
        };
        let keeps_commits = matches!(method, "rebase" | "fast-forward-only");
        let has_draft = self.random.percent(50) && !(keeps_commits && breaks.is_some());
        let (index, pull) = self.propose(place, breaks, has_draft)?;
        let mut done = String::new();
        if method != "fast-forward-only" && self.random.percent(60) {
            let folder = if place.0 == Repo::Shop && self.random.percent(50) {
                "web"
            } else {
                place.1
            };
            done = self.push_onto((place.0, folder), &self.code.tip(place.0, "main")?, "main")?
                + ", then ";
        }
        let commit = self
            .code
            .merge(place.0, pull, method, self.random.percent(50))?;
        let change = &mut self.code.changes[index];
        (change.commit, change.is_one_commit) = (commit, !(has_draft && keeps_commits));
        Ok(format!(
            "{done}merged #{pull} with {} by {method}",
            change.path()
        ))
    }

    pub fn break_a_stage(&mut self) -> Result<Option<String>> {
        let mut targets = Vec::new();
        for pipeline in &self.estate.pipelines {
            let checkouts = self
                .estate
                .lineage(pipeline)
                .into_iter()
                .flat_map(|one| &one.checkout);
            for checkout in checkouts.filter(|checkout| checkout.branch == "main") {
                let places = PLACES
                    .into_iter()
                    .filter(|(repo, folder)| *repo == checkout.repo && checkout.notices(folder));
                for place in places {
                    let stages = pipeline.stages.iter();
                    targets.extend(
                        stages.map(|stage| (place, format!("{}/{}", pipeline.name, stage.name))),
                    );
                }
            }
        }
        let method = self.random.pick(["merge", "squash", "rebase"]);
        let (Some(method), Some(target)) = (method, self.random.pick(targets)) else {
            return Ok(None);
        };
        let stage = target.1.clone();
        Ok(Some(format!(
            "{}, which breaks {stage}",
            self.merge(method, Some(target))?
        )))
    }

    fn change_mut(&mut self, marker: &str) -> Option<&mut Change> {
        self.code
            .changes
            .iter_mut()
            .find(|change| change.marker == marker)
    }

    /// As git words it, or as a squashed pull request that does not say what it is.
    pub fn revert(&mut self, is_mend: bool) -> Result<Option<String>> {
        let mut changes = self.code.on_branch(Repo::Shop, "main")?;
        changes.extend(self.code.on_branch(Repo::Lib, "main")?);
        changes.retain(|change| change.revert.is_none());
        changes.retain(|change| change.is_one_commit && change.breaks.is_some() == is_mend);
        let Some(change) = self.random.pick(changes).cloned() else {
            return Ok(None);
        };
        let Change {
            repo,
            marker,
            commit,
            ..
        } = &change;
        self.code.start_at(*repo, &self.code.tip(*repo, "main")?)?;
        let (revert, how) = if self.random.percent(50) {
            let message = format!("Revert \"Add {marker}\"\n\nThis reverts commit {commit}.");
            self.code.commit(*repo, &change.path(), None, &message)?;
            ((self.code.push(*repo, "main")?, None), "with git's message")
        } else {
            let title = format!("Drop {marker}");
            self.code.commit(*repo, &change.path(), None, &title)?;
            let pull = self
                .code
                .open_pull(*repo, &format!("drop/{marker}"), &title)?;
            (
                (self.code.merge(*repo, pull, "squash", true)?, Some(pull)),
                "by a squash that does not say so",
            )
        };
        if let Some(change) = self.change_mut(marker) {
            change.revert = Some(revert);
        }
        Ok(Some(format!("reverted {marker} {how}")))
    }

    /// Reverts a revert.
    pub fn reapply(&mut self) -> Result<Option<String>> {
        let changes = self.code.changes.iter();
        let sound = changes.filter(|change| change.breaks.is_none() && change.reapply.is_none());
        let reverted = sound.filter_map(|change| Some((change.clone(), change.revert.clone()?)));
        let Some((change, (revert, _))) = self.random.pick(reverted) else {
            return Ok(None);
        };
        let Change { repo, marker, .. } = &change;
        let message = format!("Reapply \"Add {marker}\"\n\nThis reverts commit {revert}.");
        self.code.start_at(*repo, &self.code.tip(*repo, "main")?)?;
        self.code
            .commit(*repo, &change.path(), Some(&change.content()), &message)?;
        let commit = self.code.push(*repo, "main")?;
        if let Some(change) = self.change_mut(marker) {
            change.reapply = Some(commit);
        }
        Ok(Some(format!("reapplied {marker}")))
    }

    /// Fixes the release branch, and merges it into `main` with whatever was picked to it.
    pub fn merge_back(&mut self) -> Result<Option<String>> {
        let branch = self.release_branch();
        // Whether such a merge undoes the revert depends on where the branch was cut.
        if self
            .code
            .on_branch(Repo::Shop, &branch)?
            .iter()
            .any(|change| change.revert.is_some())
        {
            return Ok(None);
        }
        let fixed = self.push_onto(API, &self.code.tip(Repo::Shop, &branch)?, &branch)?;
        self.code
            .start_at(Repo::Shop, &self.code.tip(Repo::Shop, "main")?)?;
        let tip = self.code.tip(Repo::Shop, &branch)?;
        self.code.git(
            Repo::Shop,
            &[
                "merge",
                "--no-ff",
                "--message",
                "Merge the release branch",
                &tip,
            ],
        )?;
        self.code.push(Repo::Shop, "main")?;
        Ok(Some(format!("{fixed}, and merged that into main")))
    }

    pub fn cherry_pick(&mut self) -> Result<Option<String>> {
        let branch = self.release_branch();
        let released = self.code.on_branch(Repo::Shop, &branch)?;
        let mut changes = self.code.on_branch(Repo::Shop, "main")?;
        changes.retain(|change| {
            change.is_one_commit && released.iter().all(|other| other.marker != change.marker)
        });
        let Some(change) = self.random.pick(changes).cloned() else {
            return Ok(None);
        };
        let Change { marker, commit, .. } = &change;
        let message = match self.random.below(3) {
            0 => format!("Add {marker}\n\n(cherry picked from commit {commit})"),
            1 => format!("Add {marker}\n\nFor the release."),
            _ => format!("Backport {marker}"),
        };
        self.code
            .start_at(Repo::Shop, &self.code.tip(Repo::Shop, &branch)?)?;
        self.code.commit(
            Repo::Shop,
            &change.path(),
            Some(&change.content()),
            &message,
        )?;
        self.code.push(Repo::Shop, &branch)?;
        if let Some(change) = self.change_mut(marker) {
            change.is_picked = true;
        }
        Ok(Some(format!("picked {marker} to {branch} as {message:?}")))
    }

    /// A change is built, and then another takes its place.
    pub fn force_push(&mut self) -> Result<String> {
        let place = self.any_place();
        let base = self.code.tip(place.0, "main")?;
        let first = self.push_onto(place, &base, "main")?;
        self.poll()?;
        self.settle()?;
        Ok(format!(
            "{first}, then force-{}",
            self.push_onto(place, &base, "main")?
        ))
    }

    /// GoCD goes on building by the old URL, which the forge redirects.
    pub fn rename(&mut self) -> Result<String> {
        let (repo, _) = self.any_place();
        self.code.rename(repo)?;
        Ok(format!(
            "renamed a repository to {}",
            self.code.names[&repo]
        ))
    }

    pub fn edit_url(&mut self) -> Result<Option<String>> {
        let pipelines = self
            .estate
            .pipelines
            .iter_mut()
            .filter(|pipeline| pipeline.checkout.is_some());
        let Some(pipeline) = self.random.pick(pipelines) else {
            return Ok(None);
        };
        for checkout in pipeline.checkout.iter_mut() {
            let url = self.code.url(checkout.repo);
            checkout.url = if checkout.url == url {
                url.trim_end_matches(".git").to_owned()
            } else {
                url
            };
        }
        self.gocd
            .update(pipeline, &self.estate.name, &self.code.signals())?;
        Ok(Some(format!(
            "gave {} another URL of its repository",
            pipeline.name
        )))
    }

    /// Adds or removes the gate of a later stage.
    pub fn edit_gate(&mut self) -> Result<Option<String>> {
        let pipelines = self.estate.pipelines.iter_mut();
        let editable =
            pipelines.filter(|pipeline| !pipeline.uses_template && pipeline.stages.len() > 1);
        let Some(pipeline) = self.random.pick(editable) else {
            return Ok(None);
        };
        let stage = &mut pipeline.stages[1];
        stage.is_manual = !stage.is_manual;
        self.gocd
            .update(pipeline, &self.estate.name, &self.code.signals())?;
        Ok(Some(format!("changed {pipeline}")))
    }

    /// Cuts a new release branch from `main`.
    pub fn edit_branch(&mut self) -> Result<Option<String>> {
        let old = self.release_branch();
        let new = format!("{old}-next");
        self.code
            .start_at(Repo::Shop, &self.code.tip(Repo::Shop, "main")?)?;
        self.code.push(Repo::Shop, &new)?;
        for pipeline in &mut self.estate.pipelines {
            if let Some(checkout) = pipeline
                .checkout
                .as_mut()
                .filter(|checkout| checkout.branch == old)
            {
                checkout.branch.clone_from(&new);
                self.gocd
                    .update(pipeline, &self.estate.name, &self.code.signals())?;
                return Ok(Some(format!(
                    "moved {} to {new}, cut from main",
                    pipeline.name
                )));
            }
        }
        Ok(None)
    }
}
