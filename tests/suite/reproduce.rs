//! The thesis's experiments, at a tiny scale.

#[cfg(not(feature = "torch"))]
#[test]
fn without_torch_it_says_how_to_get_it() {
    let message = crate::support::refusal(&["reproduce", "--quick"]);
    assert!(message.contains("scripts/cargo-torch"), "{message}");
}

#[cfg(feature = "torch")]
#[test]
fn every_figure_is_drawn_and_every_cut_is_named() {
    use neurosketch::experiments::{Scale, reproduce};
    use neurosketch::report::Cell;
    use neurosketch::settings::{HoleModel, Rung, TrainingSize};
    use neurosketch::{Program, PuzzleFamily, Solver};

    let mut scale = Scale::quick();
    (scale.seeds, scale.instances, scale.allowance) = (2, 2, 0.01);
    let settings = &mut scale.settings;
    settings.training = vec![TrainingSize { size: 6, states: 200, expansions: 1000 }];
    settings.rungs = vec![Rung { size: 6, instances: 5, limit: 200 }];
    (settings.hole_model, settings.body_size) = (HoleModel::Tables, 3);
    (settings.baseline.epochs, settings.baseline.recurrent_units) = (1, 2);
    settings.baseline.hidden_units = 4;
    let results = reproduce(&scale, &|_| {}).unwrap();

    let folder = tempfile::tempdir().unwrap();
    results.report("").save(folder.path()).unwrap();
    let page = crate::reports::sound_page(&folder);
    let figures = ["5-2-pancake-90", "5-2-topspin-18", "5-3-pancake-6", "6-1-topspin-14"];
    for figure in figures.into_iter().chain(["6-2-pancake-6"]) {
        assert!(page.contains(&format!("figure-{figure}.svg")), "{figure}");
    }
    for cut in ["Seeds: 2, for the thesis's 5.", "Training states: 200,", "LSTM (limit "] {
        assert!(page.contains(cut), "{cut}");
    }

    let puzzle = PuzzleFamily::load("pancake").unwrap().at_size(90).unwrap();
    let solver = Solver::new(&puzzle, Program::load("1.5 * gap").unwrap()).unwrap();
    let outcomes = solver.solve_all(&puzzle.random_states(2, 0), Some(12_000)).unwrap();
    let expected = (outcomes[0].expanded + outcomes[1].expanded) as f64 / 2.0;
    let (_, table) = results.tables().find(|(title, _)| title == "pancake 90").unwrap();
    let row = table.rows().iter().find(|row| row[0] == Cell::text("1.5 × GAP")).unwrap();
    assert!(matches!(row[6], Cell::Mean(mean, _) if mean == expected), "{row:?}");
}
