//! The memory that these networks take, counted in the kernels' buffers. Tests on the stand-in GPU
//! hold the count to what is really allocated.

use super::Recurrent;
use crate::core::features::{Inputs, Scaler};
use crate::core::models::footprint::{ASSUMED_FEATURES, COPIES_OF_WEIGHTS};
use crate::core::models::kernels::{
    CAPACITY_SLACK, GPU_SEQUENCES_PER_BATCH, Heads, cpu, gpu_partial_products, padded,
};
use crate::core::models::layers::{batch_sizes, rows_after_attention};
use crate::core::models::{Footprint, Workload};

/// For one instance. Widths are padded.
struct Sizes {
    segments: usize,
    steps: usize,
    features: usize,
    channels: usize,
    heads: Heads,
    hidden: usize,
    logits: usize,
    /// The distinct rows of the input, and then of each attention layer before the GRU.
    rows: Vec<usize>,
    /// The attention layers after the GRU.
    later_layers: usize,
}

pub(super) fn footprint(model: &Recurrent, workload: &Workload) -> Footprint {
    let sizes = Sizes::new(model, workload);
    let periods = model.sequences.periods;
    let at_once = workload.periods_at_once(periods);
    // One more is for validation.
    let inputs = workload.values_held(periods, sizes.inputs()) + sizes.inputs();
    let weights = COPIES_OF_WEIGHTS * sizes.weights();
    // The features exist unscaled, scaled and padded while the batches are made.
    let preparing = inputs + at_once.max(periods.sample(workload.split).len()) * sizes.inputs();
    if !workload.is_on_gpu {
        return Footprint::of_values(preparing + weights + sizes.cpu_pass(), 0, 0);
    }
    let batches = batch_sizes(at_once, workload.segments, GPU_SEQUENCES_PER_BATCH);
    let largest = batches[0];
    let smallest = batches[batches.len() - 1];
    let mut passes = sizes.gpu_pass(largest);
    if largest as f64 > CAPACITY_SLACK * smallest as f64 {
        passes += sizes.gpu_pass(smallest);
    }
    if smallest > 1 {
        // Validation's forward pass over one instance has buffers of its own.
        passes += 2 * sizes.gpu_pass(1) / 3;
    }
    // CubeCL copies what is uploaded, and keeps the copies for a while.
    Footprint::of_values(2 * preparing + weights, inputs + weights + passes, sizes.largest_matrix(largest))
}

impl Sizes {
    fn new(model: &Recurrent, workload: &Workload) -> Self {
        let shape = model.shape;
        let steps = workload.cadence.steps_in();
        let mut features = ASSUMED_FEATURES;
        let mut rows = vec![workload.segments * steps; shape.layers_each_step() + 1];
        if let Some(past) = workload.past {
            let inputs = Inputs::new(past, workload.cadence, &model.sequences.features.list(past));
            let inputs = Scaler::fit(model.sequences.scaling, std::slice::from_ref(&inputs)).apply(inputs);
            features = inputs.features.len();
            let mut layer = inputs.rows;
            rows[0] = layer.first_use.len();
            for count in &mut rows[1..] {
                layer = rows_after_attention(&layer, past.neighbours(), &inputs.seasons);
                *count = layer.first_use.len();
            }
        }
        Self {
            segments: workload.segments,
            steps,
            features: padded(features),
            channels: shape.heads.channels(),
            heads: shape.heads,
            hidden: padded(shape.hidden),
            logits: shape.likelihood.blocks() * padded(workload.cadence.steps_out()),
            rows,
            later_layers: shape.layers - shape.layers_each_step(),
        }
    }

    fn earlier_layers(&self) -> usize {
        self.rows.len() - 1
    }

    /// The rows and the width that the GRU reads.
    fn gru_input(&self) -> (usize, usize) {
        let width = if self.earlier_layers() > 0 { self.channels } else { self.features };
        (self.rows[self.earlier_layers()], width)
    }

    /// The features, the indices and the targets.
    fn inputs(&self) -> usize {
        let indices: usize = self.rows.iter().map(|rows| rows + self.segments * (self.steps + 1)).sum();
        self.rows[0] * self.features + indices + self.segments * self.logits / 2
    }

    fn gru_weights(&self) -> usize {
        (self.gru_input().1 + self.hidden) * 3 * self.hidden
    }

    fn weights(&self) -> usize {
        let layers = self.earlier_layers() + self.later_layers;
        let first_input = if self.earlier_layers() > 0 { self.features } else { self.hidden };
        (first_input + (layers - 1) * self.channels) * 2 * self.channels + self.gru_weights()
    }

    /// Each layer before the GRU reads values, a residual and scores for each of its input's rows.
    fn attention_tables(&self) -> impl Iterator<Item = usize> {
        self.rows[..self.earlier_layers()]
            .iter()
            .map(|rows| rows * (2 * self.channels + self.heads.score_width()))
    }

    fn cpu_pass(&self) -> usize {
        let tables: usize = self.attention_tables().sum();
        let table_gradient = self.attention_tables().max().unwrap_or(0);
        let outputs = self.rows[1..].iter().sum::<usize>() * self.channels;
        let later = self.segments * self.channels * 3 * (self.later_layers + self.later_layers.min(1));
        // Each chunk keeps its own part of the weights' gradient until all are summed.
        let chunks = self.segments.div_ceil(cpu::SEQUENCES_PER_CHUNK);
        tables + 3 * table_gradient / 2 + outputs + later + chunks * self.gru_weights()
    }

    fn gpu_pass(&self, instances: usize) -> usize {
        let (gru_rows, gru_width) = self.gru_input();
        let places = self.segments * self.steps;
        let notes = self.heads.gpu_notes();
        // The table and output of each layer, and the gradients of the widest.
        let attention = self.attention_tables().sum::<usize>()
            + self.rows[1..].iter().sum::<usize>() * self.channels
            + 2 * self.attention_tables().max().unwrap_or(0)
            + self.rows[1..].last().map_or(0, |rows| rows * (self.channels + notes))
            + gru_rows * gru_width;
        let gru = gru_rows * 3 * self.hidden + (5 * places + 3 * self.segments) * self.hidden;
        let later = self.segments
            * (3 * self.channels * self.later_layers
                + (6 * self.channels + notes) * self.later_layers.min(1));
        let head = 3 * self.segments * self.logits;
        instances * (attention + gru + later + head) + self.partial_products(instances).iter().sum::<usize>()
    }

    /// Those behind the gradients of the GRU's two matrices, and of attention's.
    fn partial_products(&self, instances: usize) -> [usize; 3] {
        let runs = |rows: usize| gpu_partial_products(instances * rows);
        let (gru_rows, gru_width) = self.gru_input();
        let attention = match (self.earlier_layers(), self.later_layers) {
            (1, _) => runs(self.rows[0]) * self.features,
            (0, 1) => runs(self.segments) * self.hidden,
            (0, _) => runs(self.segments) * self.channels,
            (layers, _) => runs(self.rows[layers - 1]) * self.channels,
        };
        [
            runs(gru_rows) * gru_width * 3 * self.hidden,
            runs(self.segments * self.steps) * self.hidden * 3 * self.hidden,
            attention * self.channels,
        ]
    }

    fn largest_matrix(&self, instances: usize) -> usize {
        let attention_rows = if self.earlier_layers() > 0 { self.gru_input().0 } else { self.segments };
        let table = attention_rows * self.channels.max(self.heads.gpu_notes());
        let gates = self.segments * self.steps * 3 * self.hidden;
        self.partial_products(instances).into_iter().fold(instances * table.max(gates), usize::max)
    }
}
