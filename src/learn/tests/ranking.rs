//! The ranking, under every hole model of this build.

use std::sync::Mutex;

use itertools::Itertools;

use super::*;
use crate::enumerate::sketches;
use crate::grammar::Grammar;
use crate::puzzle::PuzzleFamily;
use crate::run::{Caps, Monitor, Status};

const CAPPED: &str = "sum(map(min(3, abs(var1 - var2)), state, neighbor(state, 2)))";

fn at_offset(offset: i32) -> String {
    format!("sum(map(?, state, neighbor(state, {offset})))")
}

#[test]
fn both_models_find_that_neighbours_matter_on_both_puzzles() {
    let grammar = Grammar::load("thesis").unwrap();
    let sizes = [9, 10].map(|size| TrainingSize { size, states: 2000, expansions: 20_000 });
    for name in ["pancake", "topspin"] {
        let family = PuzzleFamily::load(name).unwrap();
        let data = Dataset::from_distances(&family, &sizes, Sampling::EvenDepths, 3).unwrap();
        let environment = family.environment(Scalar::Int);
        let mut all = sketches(&grammar, &environment, &data.typical_states(), 7).unwrap();
        // The expected winner is enumerated first, where a ranking that did nothing would leave it.
        all.reverse();
        let rank = |&model| {
            rank_sketches(
                &all,
                &data,
                &RankSettings { model, ..Default::default() },
                &Monitor::idle(),
            )
        };
        let rankings: Vec<Ranking> = MODELS.iter().map(rank).try_collect().unwrap();
        for ranking in &rankings {
            let winner = all[ranking.ranked[0].index].program.to_string();
            assert!([1, -1].map(at_offset).contains(&winner), "{name}: {winner}");
            let ratio = ranking.ranked[0].loss / rankings[0].ranked[0].loss;
            assert!((0.85..1.15).contains(&ratio), "{name}: networks lose {ratio} of tables");
        }
    }
}

#[test]
fn the_winner_follows_the_data_and_shows_what_it_learnt() {
    let texts = [1, 2].map(at_offset);
    for (&model, tokens) in MODELS.iter().cartesian_product([Scalar::Int, Scalar::Real]) {
        let data = labelled(CAPPED, tokens, 2500);
        let ranking = rank(&texts, &data, model);
        assert_eq!(ranking.ranked[0].index, 1);
        assert!(unexplained(&ranking, &data) < 0.02, "{model:?} {tokens:?}");
        let trained = ranking.ranked[0].trained.as_ref().unwrap();
        // A sum around a cycle fixes only the symmetric part of its body.
        for (a, b, expected) in [(4.0, 4.0, 0.0), (4.0, 6.0, 4.0), (1.0, 8.0, 6.0)] {
            let both: f64 = trained.hole_values(0, 7, &[[a, b], [b, a]]).unwrap().iter().sum();
            assert!((both - expected).abs() < 0.6, "{model:?} {tokens:?}: {both} at {a}, {b}");
        }
        let predicted =
            trained.predict(&[vec![1_i16, 2, 3, 4, 5], vec![0, 0, 9, 9, 0, 0]]).unwrap();
        assert!((predicted[0] - 12.0).abs() + (predicted[1] - 12.0).abs() < 1.5, "{predicted:?}");
        assert!(trained.hole_values(1, 7, &[[1.0, 2.0]]).is_err());
        assert!(trained.hole_values(0, 7, &[[1.0]]).is_err());
        assert!(trained.predict(&[[0_i16; 0]]).is_err());
    }
}

#[test]
fn the_tolerance_trades_loss_for_size() {
    // Neither sketch can learn the last term, and only the larger can learn the second.
    let program = "sum(map(var1 + 2 * (var1 * var2 % 2), state, index)) + 3 * (sum(state) % 5)";
    let data = labelled(program, Scalar::Int, 4000);
    let texts = ["sum(map(?, state, index))", "sum(map(?, state))", "sum(index)"];
    let order_at = |tolerance| {
        let settings = RankSettings { model: HoleModel::Tables, tolerance, ..Default::default() };
        order(&rank_with(&texts, &data, &settings))
    };
    assert_eq!(order_at(0.0), [0, 1, 2]);
    assert_eq!(order_at(0.5), [1, 0, 2]);
    assert_eq!(order_at(1000.0), [2, 1, 0]);
}

#[test]
fn every_sketch_is_ranked_or_has_a_reason() {
    let cases = [
        ("sum(map(?, state, neighbor(state, 2))) + len", Some(Skip::SameAs(1))),
        ("sum(map(?, state, neighbor(state, 2)))", None),
        ("sum(map(?, neighbor(state, 2), state))", Some(Skip::SameAs(1))),
        ("1 - sum(map(?, state + state, neighbor(state, -2), state))", Some(Skip::SameAs(1))),
        ("sum(map(?, state, neighbor(state, 1)))", None),
        ("sum(map(?, state, neighbor(state, 2))) + state[1]", None),
        ("sum(state)", None),
        ("sum(state) + 1", None),
        ("max(map(?, state))", Some(Skip::NotLinear)),
        ("?(state)", Some(Skip::NotLinear)),
        ("state[?]", Some(Skip::HoleAsPosition)),
        ("fn f(x) = ?(x); f(state) + f(1)", Some(Skip::MixedCalls)),
        ("?(state[1] * 4000000000 * 4000000000)", Some(Skip::Overflow)),
    ];
    let data = labelled(CAPPED, Scalar::Int, 300);
    let ranking = rank(&cases.map(|(text, _)| text), &data, HoleModel::Tables);
    let reasons = cases.iter().enumerate().filter_map(|(index, case)| Some((index, case.1?)));
    assert_eq!(ranking.skipped, reasons.collect_vec());
    assert_eq!(order(&ranking).into_iter().sorted().collect_vec(), [1, 4, 5, 6, 7]);
}

#[test]
fn sketches_stay_apart_when_no_two_vectors_have_one_length() {
    let vector = |len: i64| (0..len).map(|at| Value::Int(at * at * len % 7)).collect();
    let data = Dataset::new((3..60).map(|len| (vector(len), len as f64))).unwrap();
    assert_eq!(rank(&[1, 2].map(at_offset), &data, HoleModel::Tables).skipped, []);
}

#[test]
fn a_seed_gives_one_ranking_on_any_number_of_threads() {
    let data = labelled(CAPPED, Scalar::Int, 200);
    let texts = [at_offset(2), "max(map(?, state))".to_owned()];
    for &model in MODELS {
        let losses = |threads, seed| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let settings = RankSettings { model, seed, ..Default::default() };
            let ranked = pool.install(|| rank_with(&texts, &data, &settings)).ranked;
            ranked.iter().map(|entry| (entry.index, entry.loss)).collect_vec()
        };
        let alone = losses(1, 5);
        assert_eq!(alone, losses(3, 5));
        assert_ne!(alone, losses(3, 6));
    }
}

#[test]
fn a_passed_deadline_still_ranks_the_smallest_sketch() {
    let data = labelled(CAPPED, Scalar::Int, 200);
    let texts = [at_offset(1), "sum(map(?, state))".to_owned(), at_offset(2)];
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for &model in MODELS {
        let settings = RankSettings { model, ..Default::default() };
        let sketches = texts.each_ref().map(|text| sketch(text, Scalar::Int));
        let late = Monitor::new(Caps::new(Some(0.0), None), &|_| {});
        let ranking = pool.install(|| rank_sketches(&sketches, &data, &settings, &late)).unwrap();
        assert!(ranking.out_of_time && ranking.ranked[0].trained.is_some());
        assert_eq!(order(&ranking), [1]);
        assert_eq!(ranking.skipped, [(0, Skip::OutOfTime), (2, Skip::OutOfTime)]);
    }
}

#[test]
fn progress_reaches_the_end_of_each_round() {
    let sketches = [1, -1, 2].map(|offset| sketch(&at_offset(offset), Scalar::Int));
    let settings = RankSettings { model: HoleModel::Tables, ..Default::default() };
    let ends = Mutex::new(Vec::new());
    let note = |at: Status| {
        ends.lock().unwrap().extend((at.done == at.total).then_some(at.total));
    };
    rank_sketches(
        &sketches,
        &labelled(CAPPED, Scalar::Int, 200),
        &settings,
        &Monitor::new(Caps::default(), &note),
    )
    .unwrap();
    assert_eq!(ends.into_inner().unwrap(), [3, 2, 2]);
}

#[test]
fn bad_settings_and_data_are_refused() {
    let refusal = |data: Dataset, settings: RankSettings| {
        let sketches = [sketch(&at_offset(1), Scalar::Int)];
        rank_sketches(&sketches, &data, &settings, &Monitor::idle()).unwrap_err().to_string()
    };
    let (data, usual) = (|tokens, count| labelled(CAPPED, tokens, count), RankSettings::default());
    assert!(refusal(data(Scalar::Int, 4), usual).contains("at least 5 examples"));
    assert!(refusal(data(Scalar::Real, 9), usual).contains("holds real numbers"));
    let negative = RankSettings { tolerance: -1.0, ..usual };
    assert!(refusal(data(Scalar::Int, 9), negative).contains("tolerance"));
    if cfg!(not(feature = "torch")) {
        let networks = RankSettings { model: HoleModel::Networks, ..usual };
        assert!(refusal(data(Scalar::Int, 9), networks).contains("`torch` feature"));
    }
}
