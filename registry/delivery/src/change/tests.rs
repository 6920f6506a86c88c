use proptest::{prelude::*, test_runner::RngSeed};

use super::{
    Patch, Presence,
    patch::Edit,
    presence::{Fold, Step},
};

const OWN: &str = "1111111aaaa";

/// `lines` are a hunk's, such as "-a +b".
fn edit(lines: &str) -> Edit {
    let lines = lines.replace(' ', "\n");
    let diff = format!("diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n{lines}\n");
    Patch::of_diff(&diff).edit("f")
}

/// Each step is a message and a hunk; its SHA is its position, seven times.
fn presence(descends: bool, change: &str, steps: &[(&str, &str)]) -> Presence {
    let change = edit(change);
    let mut fold = Fold::new(descends, &[OWN], Some(&change));
    for (position, (message, lines)) in (2..).zip(steps) {
        fold.step(&Step {
            sha: &position.to_string().repeat(7),
            message,
            edit: Some(edit(lines)),
        });
    }
    fold.presence
}

#[test]
fn a_revert_and_a_copy_are_known_by_content_or_by_gits_own_words() {
    let reverted = |sha: &str| Presence::Reverted(sha.repeat(7));
    let copied = |sha: &str| Presence::Copied(sha.repeat(7));
    for (descends, steps, expected) in [
        (true, &[("Tidy", "-new +old")][..], reverted("2")),
        (true, &[("Go on", "-new +newer")], Presence::Has),
        (
            true,
            &[("This reverts commit 1111111.", "-new")],
            reverted("2"),
        ),
        (
            true,
            &[("This reverts commit 9999999.", "-x")],
            Presence::Has,
        ),
        (true, &[("", "-new +old"), ("", "-old +new")], Presence::Has),
        (false, &[("", "+x"), ("Fix", "-old +new")], copied("3")),
        (
            false,
            &[("", "-old +draft"), ("", "-draft +new")],
            copied("3"),
        ),
        (
            false,
            &[("(cherry picked from commit 1111111)", "+new")],
            copied("2"),
        ),
        (false, &[("", "-old +new +more")], Presence::Lacks),
        (
            false,
            &[("", "-old +new"), ("This reverts commit 2222222", "-new")],
            reverted("3"),
        ),
    ] {
        assert_eq!(
            presence(descends, "-old +new", steps),
            expected,
            "{steps:?}"
        );
    }
}

#[test]
fn files_without_lines_have_content_too() {
    let patch =
        |heading: &str| Patch::of_diff(&format!("diff --git a/f b/f\n{heading}\n")).edit("f");
    let binary = |blobs: &str| {
        patch(&format!(
            "index {blobs} 100644\nBinary files a/f and b/f differ"
        ))
    };
    assert_eq!(
        patch("new file mode 100644").inverse(),
        patch("deleted file mode 100644")
    );
    assert_ne!(patch("new file mode 100644"), Edit::default());
    assert_eq!(
        binary("aaaaaaa..bbbbbbb").inverse(),
        binary("bbbbbbb..aaaaaaa")
    );
    assert_ne!(binary("aaaaaaa..bbbbbbb"), binary("aaaaaaa..ccccccc"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Commits add and remove lines of one file. The file itself is the judge.
    #[test]
    fn a_change_is_present_when_its_line_is(descends: bool, toggled in prop::collection::vec(0..4_usize, 0..8)) {
        let mut file = [descends, false, false, false];
        let hunks = toggled.into_iter().map(|line| {
            file[line] = !file[line];
            format!("{}line{line}", if file[line] { '+' } else { '-' })
        });
        let hunks: Vec<String> = hunks.collect();
        let steps: Vec<_> = hunks.iter().map(|hunk| ("", hunk.as_str())).collect();
        prop_assert_eq!(presence(descends, "+line0", &steps).has(), file[0]);
    }
}
