//! The accuracy tables of Cai, Shin and Song (2017): train on the paper's small training sets alone,
//! then test on ever larger random problems.

use rand::SeedableRng;
use rayon::prelude::*;
use serde::Serialize;

use super::run::{RunOptions, run_network};
use super::tasks::PAPER_GRAPH;
use super::{Random, Size, Style, Task, Training};
use crate::error::Result;

/// The random problems at each size, as in the paper.
const PROBLEMS: usize = 30;

/// One of the paper's experiments.
#[derive(Clone, Debug, Serialize)]
pub struct Experiment {
    /// The name of a shipped task.
    pub task: &'static str,
    /// The training set, in words.
    pub training_set: &'static str,
    /// The sizes of the test problems.
    pub sizes: Vec<usize>,
    /// Each style, with the paper's percent at each size where it gives figures.
    pub styles: Vec<(Style, Option<Vec<f64>>)>,
    /// Draws the training set, if it is not the task's own.
    #[serde(skip)]
    inputs: Option<fn(&mut Random) -> Vec<String>>,
}

/// The results of an [`Experiment`].
#[derive(Clone, Debug, Serialize)]
pub struct AccuracyTable {
    /// The task's name.
    pub task: &'static str,
    /// The training set, in words.
    pub training_set: &'static str,
    /// The sizes of the test problems.
    pub sizes: Vec<usize>,
    /// One for each style.
    pub columns: Vec<AccuracyColumn>,
}

/// One style's results. A problem counts as solved if the answer is the reference program's.
#[derive(Clone, Debug, Serialize)]
pub struct AccuracyColumn {
    /// The style of the training traces.
    pub style: Style,
    /// The paper's percent at each size, where it gives figures.
    pub paper: Option<Vec<f64>>,
    /// Ours, for each seed from 0.
    pub seeds: Vec<SeedAccuracy>,
}

/// One trained model's results.
#[derive(Clone, Debug, Serialize)]
pub struct SeedAccuracy {
    /// The percent of problems solved at each size.
    pub percent: Vec<f64>,
    /// Whether it learnt its training set exactly.
    pub fits: bool,
    /// Whether it verifies.
    pub verified: bool,
}

impl Experiment {
    /// The experiments of the paper, and bubble sort's table again with the verifiable observation.
    pub fn all() -> Vec<Experiment> {
        use Style::{Iterative, Partial, Recursive};
        let perfect = |sizes: usize| Some(vec![100.0; sizes]);
        let short_arrays = |random: &mut Random| {
            let digits = Task::named("bubble-sort-digits").expect("the task is shipped");
            digits.rules().training_inputs(random)
        };
        let bubble_sort = Experiment {
            task: "bubble-sort-digits",
            training_set: "100 arrays of up to 2 digits",
            sizes: vec![2, 3, 4, 8, 20, 90],
            styles: vec![
                (Iterative, Some(vec![100.0, 6.7, 10.0, 0.0, 0.0, 0.0])),
                (Partial, Some(vec![100.0, 23.0, 10.0, 0.0, 0.0, 0.0])),
                (Recursive, perfect(6)),
            ],
            inputs: None,
        };
        let compared_bubble_sort = Experiment {
            task: "bubble-sort",
            styles: Style::ALL.map(|style| (style, None)).into(),
            inputs: Some(short_arrays),
            ..bubble_sort.clone()
        };
        let one_graph = Experiment {
            task: "topological-sort",
            training_set: "one graph of 5 vertices",
            sizes: vec![5, 6, 7, 8, 70],
            styles: vec![(Iterative, Some(vec![6.7, 6.7, 3.3, 0.0, 0.0])), (Recursive, perfect(5))],
            inputs: Some(|_| vec![PAPER_GRAPH.to_owned()]),
        };
        let six_graphs = Experiment {
            training_set: "6 graphs of 5 to 7 vertices",
            styles: vec![(Iterative, None), (Recursive, None)],
            inputs: None,
            ..one_graph.clone()
        };
        let iterative_quicksort = vec![100.0, 100.0, 100.0, 73.3, 60.0, 30.0, 20.0, 3.3, 3.3, 0.0];
        let quicksort = Experiment {
            task: "quicksort",
            training_set: "4 arrays of 5 digits",
            sizes: vec![3, 5, 7, 11, 15, 20, 22, 25, 30, 70],
            styles: vec![(Iterative, Some(iterative_quicksort)), (Recursive, perfect(10))],
            inputs: None,
        };
        let addition = Experiment {
            task: "addition",
            training_set: "200 sums of up to 3 digits",
            sizes: vec![1, 3, 10, 100],
            styles: vec![(Iterative, perfect(4)), (Recursive, perfect(4))],
            inputs: None,
        };
        vec![bubble_sort, compared_bubble_sort, one_graph, six_graphs, quicksort, addition]
    }

    /// Trains and tests a model for each style and seed, on rayon's threads. This needs libtorch.
    pub fn run(&self, seeds: u64, size: Size) -> Result<AccuracyTable> {
        let task = Task::named(self.task)?;
        let column = |(style, paper): &(Style, Option<Vec<f64>>)| {
            let measure = |seed| self.measure(&task, *style, seed, size);
            let seeds = (0..seeds).into_par_iter().map(measure).collect::<Result<_>>()?;
            Ok(AccuracyColumn { style: *style, paper: paper.clone(), seeds })
        };
        Ok(AccuracyTable {
            task: self.task,
            training_set: self.training_set,
            sizes: self.sizes.clone(),
            columns: self.styles.par_iter().map(column).collect::<Result<_>>()?,
        })
    }

    fn measure(&self, task: &Task, style: Style, seed: u64, size: Size) -> Result<SeedAccuracy> {
        // Each style meets the same inputs and problems, which training's own streams do not hold.
        let random = &mut Random::seed_from_u64(seed);
        random.set_stream(2);
        let inputs = self.inputs.map_or_else(Vec::new, |draw| draw(random));
        let training =
            Training { style, seed, size, feedback: false, inputs, ..Training::default() };
        let trained = task.train(&training, |_| ())?;
        let network = trained.model.network()?;
        let mut percent = Vec::new();
        for &size in &self.sizes {
            let mut solved = 0;
            for _ in 0..PROBLEMS {
                let input = task.random_input(size, random);
                let expected = task.run(style, &input, RunOptions::default())?;
                let actual = run_network(task, style, &network, &input, RunOptions::default())?;
                solved +=
                    usize::from(actual.map(|run| run.answer) == expected.map(|run| run.answer));
            }
            percent.push(100.0 * solved as f64 / PROBLEMS as f64);
        }
        let fits = trained.progress.wrong == 0;
        Ok(SeedAccuracy { percent, fits, verified: trained.verdict.is_verified() })
    }
}
