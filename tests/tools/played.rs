//! Rounds that `cargo xtask play` saved, asked again and judged by the same truths.

use forgeline_test_support::judge::{Question, Score};
use forgeline_test_support::recordings;

use crate::harness::World;

#[tokio::test]
async fn no_answer_of_a_saved_round_is_wrong() {
    let (mut wrong, mut right) = (Vec::new(), 0);
    for round in std::fs::read_dir(recordings::root().join("played")).unwrap() {
        let round = round.unwrap();
        let folder = format!("played/{}", round.file_name().display());
        let questions = std::fs::read_to_string(round.path().join("questions.ndjson")).unwrap();
        for line in questions.lines() {
            let question: Question = serde_json::from_str(line).unwrap();
            let Question {
                role,
                policy,
                tool,
                arguments,
                truth,
            } = question;
            let mut world = World::recorded_in(&folder, &role);
            if let Some(policy) = policy {
                world = world.with(|options| options.policy = policy.parse().unwrap());
            }
            let answer = world.try_call(&tool, arguments.clone()).await;
            match truth.score(answer.as_ref().map_err(|failure| failure.message.as_str())) {
                Score::Right => right += 1,
                Score::CannotTell(_) => {}
                Score::Wrong(faults) => {
                    wrong.push(format!(
                        "{folder}: {tool} {arguments} as {role}: {faults:#?}\n{answer:?}"
                    ));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    assert!(right > 0, "no round was found");
}
