//! Writes the machine's instructions for a plan.

use itertools::Itertools;

use super::layout::LaneLayout;
use super::lower::{Function, Mode, Program, from_table};
use super::machine::{Address, Chains, Instruction, Machine, Places, WIDTH};
use super::shuffles::{Shuffles, Source};
use super::vector::{Lanes, Words};
use crate::graph::{Binary, Node, Ranges};
use crate::plan::{Difference, Origin, Plan, Subject, Tables};
use crate::puzzle::Puzzle;
use crate::search::FastPath;
use crate::search::children::{
    MAX_UNROLLED_OPERATIONS, PlaceRows, destinations, unrolled_operations,
};

/// A formula in words is preferred to one in reals up to this cost.
const REALS_COST: usize = 25;

/// About the cycles that straight-line code would take, if it applies, with a handicap for the time
/// that it takes to compile. It wins on few moves, and on many shapes with few terms each.
fn unrolled_cost(plan: &Plan, layout: &LaneLayout, puzzle: &Puzzle) -> Option<usize> {
    let differences = layout.sums.iter().map(|parts| parts.differences.as_deref());
    let differences = differences.collect::<Option<Vec<_>>>().filter(|_| !plan.reads_places())?;
    let operations =
        unrolled_operations(plan, differences.into_iter().flatten(), puzzle.moves.len());
    (operations <= MAX_UNROLLED_OPERATIONS).then_some(60 + operations / 2)
}

impl<V: Words> Machine<V> {
    /// Nothing if some value does not fit a word, or lanes would not pay. The plan must have no holes.
    pub fn new(
        plan: &Plan,
        tables: &Tables,
        puzzle: &Puzzle,
        without: &[FastPath],
    ) -> Option<Self> {
        let may_tabulate = !without.contains(&FastPath::Tables);
        let result = Ranges::new(&plan.graph, &[plan.formula], &plan.domain).of(plan.formula);
        let ranges = plan.shapes.iter().map(|shape| &shape.range).chain(&plan.domain.inputs);
        if plan.sums.is_empty() || !ranges.chain([&result]).all(|&range| V::holds(range)) {
            return None;
        }
        let rows = plan.reads_places().then(|| PlaceRows::new(plan, puzzle, V::LANES));
        let layout = LaneLayout::new(plan, puzzle, V::LANES, matches!(rows, Some(None)))?;
        let places = match rows {
            None => Places::Unread,
            Some(Some(rows)) => {
                let mut vectors = vec![V::zeroed(); rows.entries() / V::LANES + WIDTH];
                rows.fill(&tables.entries, V::words_mut(&mut vectors), |all| V::wrap(all.into()));
                Places::Tabulated(rows, vectors)
            }
            Some(None) => {
                let places = destinations(puzzle, layout.columns * V::LANES);
                let vector = |places: &[i16]| V::from_fn(|lane| places[lane].into());
                Places::Evaluated(places.chunks(V::LANES).map(vector).collect())
            }
        };
        let (instructions, in_reals, own_tables, chains) = Default::default();
        let mut machine = Self {
            size: puzzle.size,
            columns: layout.columns,
            instructions,
            in_reals,
            shuffles: Shuffles::new(),
            tables: own_tables,
            chains,
            places,
            // A store past one block's terms lands on those of the next.
            memory: vec![V::zeroed(); layout.end + WIDTH],
            values: 0,
            cost: 0,
        };
        for (number, shape) in plan.shapes.iter().enumerate() {
            if !layout.vectors(number).is_empty() {
                let domain = &plan.domain_of(shape, puzzle);
                let body = Function { graph: &plan.graph, root: shape.body, domain };
                let table = shape.layout.as_ref().and_then(|own| from_table(own, &tables.entries));
                let bodies = [Mode::Forms, Mode::Words].map(|mode| body.lower(mode, may_tabulate));
                let programs = bodies.into_iter().flatten().chain(table);
                let program = programs.min_by_key(Program::cost_with_shuffles)?;
                machine.evaluate(&layout, number, shape.subject, program);
            }
        }
        let sums =
            plan.folds.iter().enumerate().map(|(sum, &fold)| machine.add_up(&layout, sum, fold));
        let sums = sums.collect_vec();
        machine.values = machine.apply_formula(plan, &sums, may_tabulate)?;
        machine.memory.extend(vec![V::zeroed(); 64 / V::LANES]);
        machine.cost += V::SHUFFLE_COST * machine.shuffles.steps() + 4 * machine.instructions.len();
        let rival = unrolled_cost(plan, &layout, puzzle)
            .filter(|_| !without.contains(&FastPath::Unrolling));
        rival.is_none_or(|rival| machine.cost <= rival).then_some(machine)
    }

    /// Room for the accumulator, which holds `filler` at first.
    fn allocate(&mut self, filler: V) -> Address {
        self.memory.extend([filler; WIDTH]);
        (self.memory.len() - WIDTH) as Address
    }

    /// Room for a row, with enough after it that the accumulator can be stored at any column.
    fn allocate_row(&mut self) -> Address {
        let start = self.memory.len();
        self.memory.resize(start + self.columns + WIDTH, V::zeroed());
        start as Address
    }

    /// A program's instructions, on the machine's own addresses and tables. Inputs stay as they are.
    fn link<L: Lanes>(&mut self, program: &Program<V>) -> Vec<Instruction> {
        use Instruction::*;
        let (first_slot, first_table) = (self.memory.len() as Address, self.tables.len() as u32);
        program
            .slots
            .iter()
            .for_each(|&number| _ = self.allocate(bytemuck::cast(L::constant(number))));
        self.tables.extend_from_slice(&program.tables);
        let mut instructions = program.instructions.clone();
        let place = |slot: &mut Address| *slot = first_slot + *slot * WIDTH as Address;
        for instruction in &mut instructions {
            match instruction {
                Load(slot) | Store(slot) | Add(slot) | Subtract(slot) | Multiply(slot)
                | Divide(slot) | Min(slot) | Max(slot) | Less(slot) | LessOrEqual(slot)
                | Equal(slot) | NotEqual(slot) => place(slot),
                Choose(yes, no) => [yes, no].into_iter().for_each(place),
                LookUp(table) => *table += first_table,
                _ => {}
            }
        }
        instructions
    }

    /// Evaluates all the terms of one shape.
    fn evaluate(
        &mut self,
        layout: &LaneLayout,
        shape: usize,
        subject: Subject,
        program: Program<V>,
    ) {
        let source = if subject == Subject::Tokens { Source::State } else { Source::Memory };
        let instructions = self.link::<V>(&program);
        for block in layout.vectors(shape).collect_vec().chunks(WIDTH) {
            for &instruction in &instructions {
                let Instruction::Input(number) = instruction else {
                    self.instructions.push(instruction);
                    continue;
                };
                let form = &program.inputs[number as usize];
                let shares = block.iter().map(|&vector| layout.arguments(shape, vector, form));
                self.instructions.push(Instruction::Shuffle(self.shuffles.add(source, shares)));
            }
            self.instructions.push(Instruction::Store(block[0] as Address));
            self.cost += block.len() * program.cost * 2 / 3;
        }
    }

    /// The columns that the accumulator holds at once.
    fn blocks(&self) -> Vec<std::ops::Range<usize>> {
        let block = |first: usize| first..self.columns.min(first + WIDTH);
        (0..self.columns).step_by(WIDTH).map(block).collect()
    }

    /// Finds one sum for every child, and returns its row.
    fn add_up(&mut self, layout: &LaneLayout, sum: usize, fold: Binary) -> Address {
        use Instruction::*;
        let (join, neutral): (fn(Address) -> Instruction, i64) = match fold {
            Binary::Min => (Min, V::ALL.high),
            Binary::Max => (Max, V::ALL.low),
            _ => (Add, 0),
        };
        let (parts, start, row) =
            (&layout.sums[sum], self.allocate(V::splat(neutral)), self.allocate_row());
        let first_chains = parts.differences.as_ref().and_then(|differences| {
            let parent = self.shuffles.add(Source::Memory, [layout.parent(sum)]);
            self.instructions.extend([Shuffle(parent), StoreTotal(start)]);
            self.add_chains(differences)
        });
        for block in self.blocks() {
            let column = block.start;
            if let Some(differences) = &parts.differences {
                let changes = block.map(|column| layout.changes(differences, column));
                self.instructions.push(Shuffle(self.shuffles.add(Source::Memory, changes)));
                self.instructions.extend(first_chains.map(|first| Chain((first + column) as u32)));
                self.instructions.push(Add(start));
            } else {
                self.instructions.extend([Use(block.len() as u8), Load(start)]);
            }
            let whole = parts.whole.iter().map(|term| (layout.row(term) + column) as Address);
            self.instructions.extend(whole.map(join));
            if let Places::Tabulated(rows, _) = &self.places
                && rows.terms(sum) > 0
            {
                self.instructions.push(FoldPlaces { fold, sum: sum as u16, column: column as u32 });
                self.cost += 4 * rows.terms(sum);
            }
            self.instructions.push(Store(row + column as Address));
        }
        row
    }

    /// Returns the number of the first column's chains, unless every move starts from the parent.
    fn add_chains(&mut self, differences: &[Difference]) -> Option<usize> {
        // How many children before each one lie in its chain.
        let mut earlier = vec![0; self.columns * V::LANES];
        for child in differences.iter().positions(|one| one.origin == Origin::Sibling) {
            earlier[child] = earlier[child - 1] + 1;
        }
        earlier.iter().any(|&count| count > 0).then_some(())?;
        let first = self.chains.len();
        for earlier in earlier.chunks(V::LANES) {
            let longest = earlier.iter().copied().max().unwrap_or(0).min(V::LANES - 1);
            let distances = (0..).map(|step| 1 << step).take_while(|&distance| distance <= longest);
            let doubling = |distance: usize| {
                let reaches = |lane: usize| distance <= lane.min(earlier[lane]);
                V::from_fn(|lane| if reaches(lane) { lane - distance } else { V::LANES } as i64)
            };
            let carry = V::from_fn(|lane| (V::LANES - usize::from(earlier[lane] > lane)) as i64);
            self.chains.push(Chains { doublings: distances.map(doubling).collect(), carry });
            self.cost += 10 * V::SHUFFLE_COST;
        }
        Some(first)
    }

    /// Returns the row of the heuristic.
    fn apply_formula(
        &mut self,
        plan: &Plan,
        sums: &[Address],
        may_tabulate: bool,
    ) -> Option<Address> {
        use Instruction::*;
        if let Node::Input(sum) = plan.graph[plan.formula] {
            return Some(sums[sum as usize]);
        }
        let function = Function { graph: &plan.graph, root: plan.formula, domain: &plan.domain };
        let [words, reals] =
            [Mode::Words, Mode::Reals].map(|mode| function.lower::<V>(mode, may_tabulate));
        let sum = |program: &Program<V>, input: u32| sums[program.inputs[input as usize][0].0];
        let row = self.allocate_row();
        if let Some(program) = words.filter(|words| words.cost <= REALS_COST || reals.is_none()) {
            let instructions = self.link::<V>(&program);
            for block in self.blocks() {
                let column = block.start as Address;
                self.instructions.push(Use(block.len() as u8));
                self.instructions.extend(instructions.iter().map(
                    |&instruction| match instruction {
                        Input(number) => Load(sum(&program, number) + column),
                        other => other,
                    },
                ));
                self.instructions.push(Store(row + column));
            }
            self.cost += self.columns * program.cost;
        } else {
            let program = reals?;
            let linked = self.link::<V::Reals>(&program).into_iter();
            self.in_reals.extend(linked.map(|instruction| match instruction {
                Input(number) => Input(sum(&program, number)),
                other => other,
            }));
            for column in 0..self.columns as Address {
                self.instructions.extend([Reals(column), Store(row + column)]);
            }
            self.cost += self.columns * (10 + 3 * program.cost);
        }
        Some(row)
    }
}
