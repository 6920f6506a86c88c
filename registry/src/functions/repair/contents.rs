//! The `removed_commit` guard of a stage. A run keeps its commits, and its artifacts, after a
//! force-push has taken them off their branch.

use super::guards::{Guard, Plan};
use crate::functions::change::{Contents, Reads};

impl Plan {
    pub(super) async fn check_contents(&mut self, reads: &Reads<'_>) {
        let contents = Contents::of(reads, &self.run).await;
        if let Some(reason) = contents.off_branch().await {
            self.object(Guard::RemovedCommit, reason);
        }
        if let Some(mixture) = contents.mixture() {
            reads.cx.warn(mixture);
        }
    }
}
