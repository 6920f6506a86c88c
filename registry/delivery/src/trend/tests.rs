use std::sync::Arc;

use super::{Execution, Health, JobSeries, Sample, Shift};
use crate::model::{Job, Material, OtherKind, Revision, Run, Status};

/// Each word is a run: its revision, a colon, and a letter for each attempt. In upper case the
/// second agent ran it.
fn series(runs: &str) -> JobSeries {
    let mut executions = Vec::new();
    for (counter, word) in (1..).zip(runs.split(' ')) {
        let (id, results) = word.split_once(':').unwrap();
        let revision = Revision {
            material: Material::Other {
                kind: OtherKind::Linear,
                name: String::new(),
            },
            fingerprint: String::new(),
            id: id.to_owned(),
            label: None,
            changed: None,
            commits: Vec::new(),
        };
        let run = Arc::new(Run {
            counter,
            revisions: vec![revision],
            ..Run::default()
        });
        for (attempt, letter) in (1..).zip(results.chars()) {
            let job = Job {
                result: Some(match letter.to_ascii_lowercase() {
                    'p' => Status::Passed,
                    'f' => Status::Failed,
                    _ => Status::Cancelled,
                }),
                scheduled_at: Some(counter * 10 + attempt),
                agent_uuid: Some(if letter.is_lowercase() { "one" } else { "two" }.to_owned()),
                ..Job::default()
            };
            executions.push(Execution {
                run: run.clone(),
                attempt,
                job,
            });
        }
    }
    JobSeries {
        stage: "test".to_owned(),
        name: "unit".to_owned(),
        executions,
        is_removed: false,
    }
}

#[test]
fn only_a_flip_on_the_same_revisions_is_flaky() {
    for (runs, flips, health) in [
        ("a:p b:p c:p d:p e:p", 0, Health::Passing),
        ("a:p b:fp c:p d:ffp e:p", 2, Health::Flaky),
        ("a:p b:f b:p c:p d:p", 1, Health::Flaky),
        ("a:p b:p b:f c:p d:p", 1, Health::Flaky),
        ("a:p b:f c:p d:f e:p", 0, Health::Recovered),
        ("a:p b:p c:ff d:f e:f", 0, Health::Broken { since: 3 }),
        // A timer's runs, until something outside the repository broke.
        ("a:p a:p a:f a:f a:f", 0, Health::Broken { since: 3 }),
        ("a:p a:f b:f c:f d:p", 0, Health::Recovered),
        ("a:p b:p c:p d:p e:ff", 0, Health::Failing),
        ("a:p b:cp c:p d:p e:p", 0, Health::Passing),
        ("a:fp b:p c:p d:f e:f", 1, Health::Flaky),
        ("a:fp b:p c:f d:f e:f", 1, Health::Broken { since: 3 }),
        ("a:fp b:fp c:f d:c e:c", 2, Health::TooFewRuns),
    ] {
        let job = series(runs);
        assert_eq!((job.flips().len(), job.health()), (flips, health), "{runs}");
    }
}

#[test]
fn an_agent_is_suspect_only_beyond_chance() {
    let suspect = |runs: &str| {
        let job = series(runs);
        let mut records = job.by_agent().into_iter();
        records
            .find(|it| it.is_suspect)
            .map(|it| it.uuid.to_owned())
    };
    assert_eq!(suspect(&["a:F b:p"; 6].join(" ")).as_deref(), Some("two"));
    assert_eq!(suspect(&["a:F b:p"; 3].join(" ")), None);
    assert_eq!(suspect(&["a:F b:p c:f d:P"; 6].join(" ")), None);
    let broke_after_a_move = [["a:p"; 9].join(" "), ["b:F"; 9].join(" ")].join(" ");
    assert_eq!(suspect(&broke_after_a_move), None);
}

fn samples(seconds: impl IntoIterator<Item = f64>) -> Vec<Sample> {
    let sample = |(run, seconds): (i64, f64)| Sample {
        run,
        time: (seconds * 1000.0) as i64,
    };
    (1..).zip(seconds).map(sample).collect()
}

/// Uniform in (0, 1), from a fixed seed.
fn noise() -> impl FnMut() -> f64 {
    let mut state = 1_u64;
    move || {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        ((state >> 33) as f64 + 0.5) / 2_f64.powi(31)
    }
}

#[test]
fn a_step_is_found_at_its_run_through_noise() {
    let mut noise = noise();
    for since in 4..=23 {
        let level = |run| if run < since { 60.0 } else { 90.0 };
        let shift = Shift::find(&samples((1..=25).map(|run| level(run) + noise() * 10.0))).unwrap();
        assert_eq!(
            (shift.since, shift.is_slower(), shift.is_gradual),
            (since, true, false)
        );
    }
}

#[test]
fn noise_is_seldom_taken_for_a_move() {
    let mut noise = noise();
    let moves = |_: &i32| Shift::find(&samples((0..25).map(|_| -30.0 * noise().ln()))).is_some();
    let claims = (0..2000).filter(moves).count();
    assert!(claims < 20, "{claims} of 2000");
}

#[test]
fn an_outlier_a_small_step_few_samples_and_a_slowdown_that_ended_are_no_move() {
    let find = |parts: &[&[f64]]| Shift::find(&samples(parts.concat()));
    assert_eq!(find(&[&[60.0; 20], &[600.0]]), None);
    assert_eq!(find(&[&[60.0; 10], &[66.0; 10]]), None);
    assert_eq!(find(&[&[0.2; 10], &[1.0; 10]]), None);
    assert_eq!(find(&[&[60.0; 5], &[600.0; 5]]), None);
    assert_eq!(find(&[&[60.0; 10], &[600.0; 20], &[60.0; 2]]), None);

    let creep = Shift::find(&samples((0..25).map(|run| 60.0 + f64::from(run) * 4.0)));
    assert!(creep.unwrap().is_gradual);
}
