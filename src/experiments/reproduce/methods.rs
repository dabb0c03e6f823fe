//! Gets the heuristics of each method that the thesis runs.

use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use itertools::Itertools;
use rayon::prelude::*;

use super::{Domain, Scale};
use crate::baselines::{Encoding, Method, Model};
use crate::error::{Result, refuse};
use crate::heuristic::Heuristic;
use crate::learn::{Dataset, Ranking};
use crate::program::Program;
use crate::puzzle::PuzzleFamily;
use crate::synth::{
    FirstSearch, FoundSketch, Monitor, SEARCH_SHARE, Settings, Status, Synthesis, synthesize,
};

/// The weights of GAP. The thesis tries only whole ones.
const WEIGHTS: [f64; 5] = [1.0, 1.5, 2.0, 5.0, 10.0];

/// What a line of a figure stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// NeuroSketcher's heuristic at this place, from 0.
    Found(usize),
    Published,
    /// GAP, with the weight at this place.
    Gap(usize),
    Bus,
    Near,
    Network(Method, Encoding),
}

/// A line of a figure.
pub(super) struct Contender {
    pub name: String,
    pub role: Role,
    /// One for each seed, or just one if seeds play no part.
    pub heuristics: Vec<Heuristic>,
}

/// What the searches on one puzzle found, and what they cost.
pub(super) struct Searches {
    pub puzzle: &'static str,
    /// For each seed, the sketch that NeuroSketcher fills and the one that NEAR keeps.
    pub sketches: Vec<[FoundSketch; 2]>,
    /// NeuroSketcher with the first seed, and BUS, each with its CPU time.
    pub runs: [(Synthesis, Duration); 2],
}

/// A puzzle, and the training states that every method and seed shares.
pub(super) struct Laboratory<'a> {
    domain: &'a Domain,
    family: &'a PuzzleFamily,
    scale: &'a Scale,
    watch: &'a (dyn Fn(Status) + Sync),
    data: Timed<Dataset>,
}

struct Timed<T> {
    value: T,
    wall: Duration,
    cpu: Duration,
}

fn timed<T>(job: impl FnOnce() -> Result<T>) -> Result<Timed<T>> {
    let (wall, cpu) = (Instant::now(), ProcessTime::now());
    Ok(Timed { value: job()?, wall: wall.elapsed(), cpu: cpu.elapsed() })
}

impl Contender {
    fn new(name: &str, role: Role, heuristics: impl IntoIterator<Item: Into<Heuristic>>) -> Self {
        let heuristics = heuristics.into_iter().map(Into::into).collect();
        Self { name: name.to_owned(), role, heuristics }
    }
}

impl<'a> Laboratory<'a> {
    pub fn new(
        domain: &'a Domain,
        family: &'a PuzzleFamily,
        scale: &'a Scale,
        watch: &'a (dyn Fn(Status) + Sync),
    ) -> Result<Self> {
        let Settings { training, sampling, seed, .. } = &scale.settings;
        scale.settings.check(family)?;
        let data = timed(|| Dataset::from_distances(family, training, *sampling, *seed))?;
        Ok(Self { domain, family, scale, watch, data })
    }

    fn announce(&self, stage: &str) {
        (self.watch)(Status {
            stage: &format!("{}: {stage}", self.domain.puzzle),
            done: 0,
            total: 0,
        });
    }

    fn seeds(&self) -> Vec<u64> {
        (0..self.scale.seeds).map(|step| self.scale.settings.seed.wrapping_add(step)).collect()
    }

    /// The methods of Figure 5.2, whose heuristics run at any size.
    pub fn general_methods(&self) -> Result<(Searches, Vec<Contender>)> {
        let first = self.seeds().into_iter().map(|seed| timed(|| self.first_search(seed)));
        let first: Vec<Timed<[FoundSketch; 2]>> = first.try_collect()?;
        // Seeds set only the networks' first weights, so those that agree on a sketch share its filling.
        let chosen = first.iter().map(|search| &search.value[0].program).collect_vec();
        let mut fillings: Vec<Timed<Synthesis>> = Vec::new();
        let mut filling_of_seed = Vec::new();
        for (seed, &sketch) in chosen.iter().enumerate() {
            let earlier = chosen[..seed].iter().position(|&other| other == sketch);
            filling_of_seed.push(earlier.map_or(fillings.len(), |seed| filling_of_seed[seed]));
            if earlier.is_none() {
                self.announce(&format!("filling {sketch}"));
                fillings.push(self.search(|settings| settings.sketch = Some(sketch.clone()))?);
            }
        }
        self.announce("BUS, for as long as NeuroSketcher took");
        // BUS's limit is raised so that its search alone gets all of NeuroSketcher's time.
        let budget = self.data.wall + first[0].wall + fillings[0].wall;
        let bus = self.search(|settings| {
            (settings.method, settings.time) =
                (Method::Bus, Some(budget.as_secs_f64() / SEARCH_SHARE));
            settings.candidates = u64::MAX / 4;
        })?;

        let found = (0..fillings[0].value.heuristics.len()).map(|place| {
            let fillings = filling_of_seed.iter().map(|&at| &fillings[at].value);
            let programs = fillings.filter_map(|one| Some(&one.heuristics.get(place)?.program));
            Contender::new(&format!("NS{}", place + 1), Role::Found(place), programs)
        });
        let near = first.iter().filter_map(|Timed { value: [_, least], .. }| {
            Some(Model::neurosymbolic(&least.program, least.trained.as_ref()?, least.loss?))
        });
        let mut contenders = found.collect_vec();
        let published = self.domain.published;
        contenders.push(Contender::new(published, Role::Published, [Program::load(published)?]));
        for place in 0..WEIGHTS.len() {
            contenders.push(self.gap(place)?);
        }
        contenders.push(Contender::new("BUS", Role::Bus, [bus.value.best()]));
        contenders.push(Contender::new("NEAR", Role::Near, near));
        let sizes = self.scale.settings.training.len();
        contenders.push(self.network("LSTM", Method::Lstm, Encoding::Integer, sizes)?);

        let ours = (fillings[0].value.clone(), self.data.cpu + first[0].cpu + fillings[0].cpu);
        let sketches = first.into_iter().map(|search| search.value).collect();
        let runs = [ours, (bus.value, bus.cpu)];
        Ok((Searches { puzzle: self.domain.puzzle, sketches, runs }, contenders))
    }

    /// The networks of Figures 5.3 and 6.2, which are trained and tested on one size, and GAP.
    pub fn one_size_methods(&self) -> Result<Vec<Contender>> {
        Ok(vec![
            self.network("NN", Method::FeedForward, Encoding::Integer, 1)?,
            self.network("NN one-hot", Method::FeedForward, Encoding::OneHot, 1)?,
            self.network("LSTM", Method::Lstm, Encoding::Integer, 1)?,
            self.network("LSTM one-hot", Method::Lstm, Encoding::OneHot, 1)?,
            self.gap(0)?,
        ])
    }

    /// The sketch that NeuroSketcher takes, and the one of least loss, which NEAR takes.
    fn first_search(&self, seed: u64) -> Result<[FoundSketch; 2]> {
        self.announce(&format!("ranking sketches with seed {seed}"));
        let (settings, data) = (&self.scale.settings, &self.data.value);
        let mut search = FirstSearch::of(self.family, settings);
        search.ranking.seed = seed;
        let (sketches, Ranking { ranked, .. }) = search.run(data, &Monitor::idle())?;
        let Some(best) = ranked.first() else { refuse!("no sketch can be trained") };
        let finalists = ranked.iter().filter(|one| one.rounds == best.rounds);
        let least = finalists.min_by(|a, b| a.loss.total_cmp(&b.loss)).unwrap_or(best);
        Ok([best, least].map(|one| FoundSketch::new(&sketches[one.index], Some(one))))
    }

    fn search(&self, adjust: impl FnOnce(&mut Settings)) -> Result<Timed<Synthesis>> {
        let mut settings = self.scale.settings.clone();
        // The panels are the test, so the run's own is kept small.
        settings.test_size = self.family.sizes().find(|size| *size >= 6);
        adjust(&mut settings);
        timed(|| synthesize(self.family, &settings))
    }

    fn gap(&self, place: usize) -> Result<Contender> {
        let weight = WEIGHTS[place];
        let name = if weight == 1.0 { "GAP".to_owned() } else { format!("{weight} × GAP") };
        let program = Program::load(&format!("{weight} * {}", self.domain.gap))?;
        Ok(Contender::new(&name, Role::Gap(place), [program]))
    }

    /// A network for each seed, trained on the first `sizes` sizes.
    fn network(
        &self,
        name: &str,
        method: Method,
        encoding: Encoding,
        sizes: usize,
    ) -> Result<Contender> {
        self.announce(&format!("training {name}"));
        let mut settings = Settings { method, ..self.scale.settings.clone() };
        settings.baseline.encoding = encoding;
        settings.training.truncate(sizes);
        let mut data = self.data.value.clone();
        data.examples.retain(|one| settings.training.iter().any(|own| own.size == one.state.len()));
        let train =
            |seed| Model::train_on(self.family, &data, &Settings { seed, ..settings.clone() });
        let models: Vec<Model> = self.seeds().into_par_iter().map(train).collect::<Result<_>>()?;
        Ok(Contender::new(name, Role::Network(method, encoding), models))
    }
}
