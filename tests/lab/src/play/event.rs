//! What can happen to an estate.

use anyhow::Result;

use super::game::Game;
use super::random::Random;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// A pull request is merged by this method.
    Merge(&'static str),
    Push,
    OpenPull,
    Revert,
    Reapply,
    CherryPick,
    /// The release branch is merged into `main`.
    MergeBack,
    ForcePush,
    Rename,
    EditUrl,
    EditBranch,
    EditGate,
    Break,
    /// Reverts what is broken.
    Mend,
    Flake,
    Cancel,
    Rerun,
    Rollback,
    Pause,
    /// A pause in the middle of a run.
    Strand,
    Unpause,
    TriggerOldRevisions,
    Approve,
}

/// Every kind of event once, in a random order, with what keeps the estate moving between them.
pub fn deck(random: &mut Random) -> Vec<Event> {
    use Event::*;
    let merges = ["merge", "squash", "rebase", "fast-forward-only"].map(Merge);
    let mut deck = random.shuffled(merges);
    let mut rest = deck.split_off(2);
    deck.extend([OpenPull, Approve]);
    rest.extend([
        Push, Revert, CherryPick, CherryPick, ForcePush, Rename, EditUrl, EditBranch, Break, Break,
    ]);
    rest.extend([
        Flake,
        Flake,
        Cancel,
        Rerun,
        Rollback,
        Rollback,
        Pause,
        Strand,
        TriggerOldRevisions,
    ]);
    rest.extend([MergeBack, EditGate, Approve, Approve, Approve]);
    deck.extend(random.shuffled(rest));
    for index in (0..deck.len()).rev() {
        let remedy = match deck[index] {
            Break => Mend,
            Revert => Reapply,
            Pause | Strand => Unpause,
            _ => continue,
        };
        deck.insert((index + 3 + random.below(2)).min(deck.len()), remedy);
    }
    deck
}

impl Event {
    /// Says what was done; nothing when the estate gave no occasion, or GoCD refused.
    pub fn play(self, game: &mut Game) -> Result<Option<String>> {
        let done = match self {
            Self::Merge(method) => game.merge(method, None).map(Some),
            Self::Push => game.push().map(Some),
            Self::OpenPull => game.open_pull().map(Some),
            Self::Revert => game.revert(false),
            Self::Reapply => game.reapply(),
            Self::MergeBack => game.merge_back(),
            Self::EditGate => game.edit_gate(),
            Self::Mend => game.revert(true),
            Self::CherryPick => game.cherry_pick(),
            Self::ForcePush => game.force_push().map(Some),
            Self::Rename => game.rename().map(Some),
            Self::EditUrl => game.edit_url(),
            Self::EditBranch => game.edit_branch(),
            Self::Break => game.break_a_stage(),
            Self::Flake => game.flake(),
            Self::Cancel => game.cancel(),
            Self::Rerun => game.rerun(),
            Self::Rollback => game.roll_back(),
            Self::Pause => game.pause(),
            Self::Strand => game.strand(),
            Self::Unpause => game.unpause(),
            Self::TriggerOldRevisions => game.trigger_old_revisions(),
            Self::Approve => game.approve(),
        }?;
        if done.is_some() {
            game.poll()?;
            game.settle()?;
        }
        Ok(done)
    }
}
