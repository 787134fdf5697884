//! Instances on a device, with the indices that each layer gathers through.

use burn::prelude::{Backend, TensorData};

use super::CompressedSequence;
use crate::core::dataset::Neighbours;
use crate::core::features::Rows;
use crate::core::models::kernels::{
    GraphIndex, Kernels, Likelihood, Matrix, Neighbourhoods, RowIndex, Targets, padded,
};
use crate::core::models::sequences::Instance;

/// The line graph, on the host and on the device.
pub struct Graph<B: Backend> {
    neighbours: Neighbours,
    index: GraphIndex<B>,
    layers_each_step: usize,
    likelihood: Likelihood,
    device: B::Device,
}

/// Some instances of a recurrent network's inputs and targets, on the device.
pub struct Batch<B: Kernels> {
    pub inputs: CompressedSequence<B>,
    /// For the attention layers that run on every step, in order.
    pub each_step: Vec<Neighbourhoods<B>>,
    /// For attention over one row for each sequence.
    pub once: Neighbourhoods<B>,
    pub targets: Targets<B>,
}

impl<B: Kernels> Batch<B> {
    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        let indices = self.each_step.iter().map(|layer| &layer.output).chain([&self.inputs.rows]);
        let indices: usize = indices.map(|rows| rows.rows() + rows.at.dims()[0]).sum();
        let matrices = self.inputs.table.shape().num_elements() + self.targets.counts.shape().num_elements();
        size_of::<f32>() * (indices + matrices)
    }
}

impl<B: Kernels> Graph<B> {
    pub fn new(
        neighbours: &Neighbours,
        layers_each_step: usize,
        likelihood: Likelihood,
        device: &B::Device,
    ) -> Self {
        Self {
            neighbours: neighbours.clone(),
            index: GraphIndex::new(neighbours, device),
            layers_each_step,
            likelihood,
            device: device.clone(),
        }
    }

    pub fn batches(&self, mut instances: &[Instance]) -> Vec<Batch<B>> {
        let mut batches = Vec::new();
        for size in batch_sizes(instances.len(), self.neighbours.segment_count(), B::SEQUENCES_PER_BATCH) {
            let (taken, rest) = instances.split_at(size);
            batches.push(self.batch(taken));
            instances = rest;
        }
        batches
    }

    pub fn batch(&self, instances: &[Instance]) -> Batch<B> {
        let segments = self.neighbours.segment_count();
        let width = instances[0].inputs.features.len();
        let steps = instances[0].inputs.rows.steps;
        let mut rows: Vec<Rows> = instances.iter().map(|instance| instance.inputs.rows.clone()).collect();
        let table = instances.iter().flat_map(|instance| instance.inputs.table.chunks(width));
        let shared = (0..steps)
            .flat_map(|step| instances.iter().map(move |one| &one.inputs.shared[step * width..][..width]));
        let inputs = CompressedSequence {
            table: padded_matrix(table, 0.0, &self.device),
            shared: Some(padded_matrix(shared, 0.0, &self.device)),
            rows: self.upload(&rows),
        };

        let mut each_step: Vec<Neighbourhoods<B>> = Vec::new();
        for _ in 0..self.layers_each_step {
            rows = rows
                .iter()
                .zip(instances)
                .map(|(rows, instance)| {
                    rows_after_attention(rows, &self.neighbours, &instance.inputs.seasons)
                })
                .collect();
            let input = each_step.last().map_or(&inputs.rows, |layer| &layer.output).clone();
            each_step.push(Neighbourhoods { graph: self.index.clone(), input, output: self.upload(&rows) });
        }
        let mut single = Rows::new(1);
        for _ in 0..segments * instances.len() {
            single.push(|_, _| true);
        }
        let single = self.upload(&[single]);

        let counts = instances.iter().flat_map(|instance| {
            (0..segments)
                .map(|segment| instance.counts.iter().map(|step| step[segment] as f32).collect::<Vec<_>>())
        });
        let weight = 1.0 / (segments * instances[0].counts.len()) as f32;
        Batch {
            inputs,
            each_step,
            once: Neighbourhoods { graph: self.index.clone(), input: single.clone(), output: single },
            targets: Targets {
                counts: padded_matrix(counts, -1.0, &self.device),
                weight,
                likelihood: self.likelihood,
            },
        }
    }

    fn upload(&self, instances: &[Rows]) -> RowIndex<B> {
        let mut all = Rows::new(instances[0].steps);
        for rows in instances {
            all.append(rows);
        }
        RowIndex::new(&all, self.neighbours.segment_count(), &self.device)
    }
}

/// The instances in each batch, as evenly as can be and the largest first. They depend on sizes alone,
/// so that free memory never changes a sum's order.
pub fn batch_sizes(instances: usize, segments: usize, most_sequences: usize) -> Vec<usize> {
    let batches = instances.div_ceil((most_sequences / segments).max(1));
    (0..batches).map(|batch| (instances - batch).div_ceil(batches)).collect()
}

/// Steps share a row of attention's output when their season and every neighbour's row agree.
pub fn rows_after_attention(input: &Rows, neighbours: &Neighbours, seasons: &[u32]) -> Rows {
    let mut output = Rows::new(input.steps);
    for segment in 0..input.sequences() {
        let around = || neighbours.of(segment).iter().map(|&neighbour| neighbour as usize);
        output.push(|a, b| {
            seasons[a] == seasons[b] && around().all(|other| input.row(other, a) == input.row(other, b))
        });
    }
    output
}

pub fn padded_matrix<B: Backend>(
    rows: impl IntoIterator<Item = impl AsRef<[f32]>>,
    padding: f32,
    device: &B::Device,
) -> Matrix<B> {
    let mut values = Vec::new();
    let mut count = 0;
    for row in rows {
        values.extend(row.as_ref());
        values.resize(padded(values.len()), padding);
        count += 1;
    }
    values.shrink_to_fit();
    let shape = [count, values.len() / count];
    Matrix::from_data(TensorData::new(values, shape), device)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_are_even_and_hold_at_least_one_instance() {
        assert_eq!(batch_sizes(10, 100, 450), [4, 3, 3]);
        assert_eq!(batch_sizes(6, 100, 10_000), [6]);
        assert_eq!(batch_sizes(3, 100, 1), [1, 1, 1]);
    }
}
