//! The layers that our networks are made of. Each takes a batch, one row an example.

use tch::Tensor;

use super::parameters::Parameters;

/// An affine map.
pub(super) struct Linear {
    weight: Tensor,
    bias: Tensor,
}

impl Linear {
    pub fn new(parameters: &mut Parameters, name: &str, inputs: usize, outputs: usize) -> Self {
        let bound = (inputs.max(1) as f32).sqrt().recip();
        Self {
            weight: parameters.uniform(&format!("{name}/weight"), &[inputs, outputs], bound),
            bias: parameters.uniform(&format!("{name}/bias"), &[outputs], bound),
        }
    }

    pub fn forward(&self, input: &Tensor) -> Tensor {
        self.bias.addmm(input, &self.weight)
    }
}

/// Affine maps with a ReLU between each and the next.
pub(super) struct Mlp {
    layers: Vec<Linear>,
}

impl Mlp {
    /// `widths` runs from the input's to the output's.
    pub fn new(parameters: &mut Parameters, name: &str, widths: &[usize]) -> Self {
        let layer = |(index, pair): (usize, &[usize])| {
            Linear::new(parameters, &format!("{name}/{index}"), pair[0], pair[1])
        };
        Self { layers: widths.windows(2).enumerate().map(layer).collect() }
    }

    pub fn forward(&self, input: &Tensor) -> Tensor {
        let first = self.layers[0].forward(input);
        self.layers[1..].iter().fold(first, |hidden, layer| layer.forward(&hidden.relu()))
    }
}

/// One LSTM layer. A step is split in two, so that a caller can project each distinct input once.
pub(super) struct Lstm {
    input: Linear,
    recurrent: Tensor,
}

/// What an [`Lstm`] carries from one step to the next. `hidden` is also its output.
pub(super) struct LstmState {
    pub hidden: Tensor,
    cell: Tensor,
}

impl Lstm {
    pub fn new(parameters: &mut Parameters, name: &str, inputs: usize, units: usize) -> Self {
        let bound = (units as f32).sqrt().recip();
        Self {
            input: Linear::new(parameters, &format!("{name}/input"), inputs, 4 * units),
            recurrent: parameters.uniform(&format!("{name}/recurrent"), &[units, 4 * units], bound),
        }
    }

    /// The input's share of the gates.
    pub fn project(&self, input: &Tensor) -> Tensor {
        self.input.forward(input)
    }

    /// Advances by one projected input. `None` is the zero state.
    pub fn step(&self, projected: &Tensor, state: Option<&LstmState>) -> LstmState {
        let gates = match state {
            Some(state) => projected.addmm(&state.hidden, &self.recurrent),
            None => projected.shallow_clone(),
        };
        let [input, forget, output, candidate]: [Tensor; 4] =
            gates.chunk(4, 1).try_into().expect("there are four gates");
        let mut cell = input.sigmoid() * candidate.tanh();
        if let Some(state) = state {
            cell = cell.addcmul(&forget.sigmoid(), &state.cell);
        }
        LstmState { hidden: output.sigmoid() * cell.tanh(), cell }
    }
}

impl LstmState {
    /// The states in the given rows, which may repeat.
    pub fn select(&self, rows: &Tensor) -> Self {
        Self { hidden: self.hidden.index_select(0, rows), cell: self.cell.index_select(0, rows) }
    }
}
