//! The softmax over one segment's neighbours, for each of its output rows, and its gradient.

use std::array::from_fn;

use pulp::Simd;

use super::super::{HEADS_AT_ONCE, LEAK, SIMD_WIDTH};
use super::attention_rows::LayerView;
use super::vector::{Vector, registers_mut};

/// A value for each of a few heads. Work on one of these vectorises.
pub type ForHeads = [f32; HEADS_AT_ONCE];

#[inline(always)]
fn each(left: ForHeads, right: ForHeads, combine: impl Fn(f32, f32) -> f32) -> ForHeads {
    from_fn(
        #[inline(always)]
        |head| combine(left[head], right[head]),
    )
}

#[inline(always)]
fn add(left: ForHeads, right: ForHeads) -> ForHeads {
    each(left, right, |left, right| left + right)
}

#[inline(always)]
fn subtract(left: ForHeads, right: ForHeads) -> ForHeads {
    each(left, right, |left, right| left - right)
}

#[inline(always)]
fn multiply(left: ForHeads, right: ForHeads) -> ForHeads {
    each(left, right, |left, right| left * right)
}

/// What one output row reads beside its neighbours.
#[derive(Clone, Copy)]
pub struct Reader {
    pub step: usize,
    /// Its own input row.
    pub own: usize,
}

/// The edges into one segment's output rows, as `[row][neighbour]`. A segment is always its own neighbour.
#[derive(Default)]
pub struct Edges {
    pub degree: usize,
    pub readers: Vec<Reader>,
    /// The input row that each comes from.
    pub sources: Vec<usize>,
    /// These two have all the edges for the first few heads, and then for the next.
    pub weights: Vec<ForHeads>,
    slopes: Vec<ForHeads>,
}

/// Where the gradients of the scores are added. Each has the rows of `scores`.
pub struct ScoreGradients<'a> {
    pub table: &'a mut [ForHeads],
    pub shared: &'a mut [ForHeads],
}

impl Edges {
    /// Where a head's value for an edge is, in `weights` or its like when flattened.
    #[inline(always)]
    pub fn place(&self, head: usize, edge: usize) -> usize {
        (head / HEADS_AT_ONCE * self.sources.len() + edge) * HEADS_AT_ONCE + head % HEADS_AT_ONCE
    }

    #[inline(always)]
    fn find(&mut self, layer: &LayerView, segment: usize) {
        let neighbours = layer.neighbours(segment);
        self.degree = neighbours.len();
        self.readers.clear();
        self.sources.resize(layer.output_rows(segment).len() * self.degree, 0);
        for (row, sources) in layer.output_rows(segment).zip(self.sources.chunks_exact_mut(self.degree)) {
            let step = layer.first_use[row] as usize - segment * layer.steps;
            self.readers.push(Reader { step, own: layer.input_row(segment, step) });
            for (source, &neighbour) in sources.iter_mut().zip(neighbours) {
                *source = layer.input_row(neighbour as usize, step);
            }
        }
    }

    #[inline(always)]
    pub fn weigh<S: Simd>(&mut self, simd: S, layer: &LayerView, segment: usize) {
        self.find(layer, segment);
        let degree = self.degree;
        let count = layer.head_groups * self.sources.len();
        self.weights.resize(count.next_multiple_of(SIMD_WIDTH / HEADS_AT_ONCE), ForHeads::default());
        self.slopes.resize(count, ForHeads::default());
        let mut first = 0;
        for source_column in 0..layer.head_groups {
            let target_column = layer.head_groups + source_column;
            for (reader, sources) in self.readers.iter().zip(self.sources.chunks_exact(degree)) {
                let shared = &layer.shared_scores[reader.step * layer.score_width..];
                let target = layer.scores[reader.own * layer.score_width + target_column];
                let shift = add(target, add(shared[source_column], shared[target_column]));
                let scores = &mut self.weights[first..][..degree];
                let mut highest = [f32::NEG_INFINITY; HEADS_AT_ONCE];
                for ((score, slope), source) in scores.iter_mut().zip(&mut self.slopes[first..]).zip(sources)
                {
                    let sum = add(layer.scores[source * layer.score_width + source_column], shift);
                    *slope = each(sum, sum, |sum, _| if sum > 0.0 { 1.0 } else { LEAK });
                    *score = multiply(sum, *slope);
                    highest =
                        each(*score, highest, |score, highest| if score > highest { score } else { highest });
                }
                for score in scores {
                    *score = subtract(*score, highest);
                }
                first += degree;
            }
        }
        for register in registers_mut::<S>(self.weights.as_flattened_mut()) {
            *register = Vector(simd, *register).exp().1;
        }
        for weights in self.weights[..count].chunks_exact_mut(degree) {
            let mut total = ForHeads::default();
            for &weight in &*weights {
                total = add(total, weight);
            }
            let inverse = each([1.0; HEADS_AT_ONCE], total, |one, total| one / total);
            for weight in weights {
                *weight = multiply(*weight, inverse);
            }
        }
        // What only fills a register must not grow from one exponential to the next.
        self.weights.truncate(count);
    }

    /// From the gradient of each weight. `shifts` move each neighbour's rows, and the segment's own, to theirs in the
    /// gradients.
    #[inline(always)]
    pub fn add_score_gradients(
        &self,
        layer: &LayerView,
        to_weights: &[ForHeads],
        (shifts, own_shift): (&[usize], usize),
        gradients: ScoreGradients,
    ) {
        let degree = self.degree;
        let mut first = 0;
        for source_column in 0..layer.head_groups {
            let target_column = layer.head_groups + source_column;
            for (reader, sources) in self.readers.iter().zip(self.sources.chunks_exact(degree)) {
                let [weights, slopes, to_weights] = [
                    &self.weights[first..][..degree],
                    &self.slopes[first..][..degree],
                    &to_weights[first..][..degree],
                ];
                let mut mean = ForHeads::default();
                for edge in 0..degree {
                    mean = add(mean, multiply(weights[edge], to_weights[edge]));
                }
                let mut to_shift = ForHeads::default();
                for (edge, shift) in shifts[..degree].iter().enumerate() {
                    let to_score =
                        multiply(multiply(weights[edge], slopes[edge]), subtract(to_weights[edge], mean));
                    let total = &mut gradients.table
                        [sources[edge].wrapping_add(*shift) * layer.score_width + source_column];
                    *total = add(*total, to_score);
                    to_shift = add(to_shift, to_score);
                }
                let total = &mut gradients.table
                    [reader.own.wrapping_add(own_shift) * layer.score_width + target_column];
                *total = add(*total, to_shift);
                for column in [source_column, target_column] {
                    let total = &mut gradients.shared[reader.step * layer.score_width + column];
                    *total = add(*total, to_shift);
                }
                first += degree;
            }
        }
    }
}
