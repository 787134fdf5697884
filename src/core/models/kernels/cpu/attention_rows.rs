//! Attention for each output row of a chunk: mixing its neighbours' values, and the gradient of that.

use std::array::from_fn;
use std::ops::Range;

use pulp::Simd;

use super::super::{HEADS_AT_ONCE, Heads, SIMD_WIDTH};
use super::attention_weights::{Edges, ForHeads, ScoreGradients};
use super::vector::{Vector, arch, registers, registers_mut};

/// As many channels as the widest vector holds.
pub type Group = [f32; SIMD_WIDTH];

/// The channels of one group that belong to one head.
pub struct Piece {
    group: usize,
    head: usize,
    mask: Group,
}

impl Piece {
    pub fn all_of(heads: Heads) -> Vec<Self> {
        let mut pieces = Vec::new();
        for head in 0..heads.count {
            let channels = head * heads.size..(head + 1) * heads.size;
            for group in channels.start / SIMD_WIDTH..channels.end.div_ceil(SIMD_WIDTH) {
                let mask = from_fn(|lane| f32::from(channels.contains(&(group * SIMD_WIDTH + lane))));
                pieces.push(Self { group, head, mask });
            }
        }
        pieces
    }
}

/// A layer as plain slices.
pub struct LayerView<'a> {
    pub values: &'a [Group],
    pub residual: &'a [f32],
    pub scores: &'a [ForHeads],
    pub shared_sums: &'a [f32],
    pub shared_scores: &'a [ForHeads],
    pub pieces: &'a [Piece],
    pub channels: usize,
    /// These two count [`ForHeads`]: those that hold every head, and those in a row of scores.
    pub head_groups: usize,
    pub score_width: usize,
    pub steps: usize,
    pub at: &'a [u32],
    pub starts: &'a [u32],
    pub list: &'a [u32],
    pub input_starts: &'a [u32],
    pub output_starts: &'a [u32],
    pub first_use: &'a [u32],
}

/// What a chunk adds to the gradients that neighbours give each other.
pub struct ChunkGradients {
    /// These two have the chunk's own rows, and then the `outside` ones.
    pub values: Vec<f32>,
    pub scores: Vec<f32>,
    /// Those of neighbours in other chunks.
    pub outside: Vec<Range<usize>>,
    pub shared_sums: Vec<f32>,
    pub shared_scores: Vec<f32>,
}

/// Runs `$work` on all the pieces, several at once to hide each other's latency.
macro_rules! by_pieces {
    ($layer:ident, $work:ident($($argument:expr),*)) => {{
        let mut pieces = $layer.pieces;
        while let Some((three, rest)) = pieces.split_first_chunk::<3>() {
            $layer.$work(three, $($argument),*);
            pieces = rest;
        }
        for piece in pieces {
            $layer.$work(std::array::from_ref(piece), $($argument),*);
        }
    }};
}

#[inline(always)]
fn add_product<S: Simd>(simd: S, total: &mut Group, left: &Group, right: &Group) {
    let factors = registers::<S>(left).iter().zip(registers::<S>(right));
    for (total, (&left, &right)) in registers_mut::<S>(total).iter_mut().zip(factors) {
        *total = simd.mul_add_f32s(left, right, *total);
    }
}

#[inline(always)]
fn add_scaled<S: Simd>(simd: S, total: &mut Group, factor: f32, values: &Group) {
    for (total, &value) in registers_mut::<S>(total).iter_mut().zip(registers::<S>(values)) {
        *total = simd.mul_add_f32s(simd.splat_f32s(factor), value, *total);
    }
}

/// The second half of the products is added to the first until one is left, under any instruction set.
#[inline(always)]
fn dot<S: Simd>(simd: S, left: &Group, right: &Group) -> f32 {
    let mut products = *left;
    let sums = registers_mut::<S>(&mut products);
    for (product, &right) in sums.iter_mut().zip(registers::<S>(right)) {
        *product = simd.mul_f32s(*product, right);
    }
    let mut half = sums.len() / 2;
    while half > 0 {
        for register in 0..half {
            sums[register] = simd.add_f32s(sums[register], sums[register + half]);
        }
        half /= 2;
    }
    match S::F32_LANES {
        // NEON's own sum adds neighbours.
        4 => (products[0] + products[2]) + (products[1] + products[3]),
        _ => simd.reduce_sum_f32s(sums[0]),
    }
}

impl<'a> LayerView<'a> {
    #[inline(always)]
    pub fn neighbours(&self, segment: usize) -> &'a [u32] {
        &self.list[self.starts[segment] as usize..self.starts[segment + 1] as usize]
    }

    #[inline(always)]
    fn input_rows(&self, segment: usize) -> Range<usize> {
        self.input_starts[segment] as usize..self.input_starts[segment + 1] as usize
    }

    #[inline(always)]
    pub fn output_rows(&self, segment: usize) -> Range<usize> {
        self.output_starts[segment] as usize..self.output_starts[segment + 1] as usize
    }

    #[inline(always)]
    pub fn input_row(&self, segment: usize, step: usize) -> usize {
        self.at[segment * self.steps + step] as usize
    }

    /// Adds these pieces of the neighbours' values, by their weights, to one of the segment's output rows.
    #[inline(always)]
    fn mix<S: Simd, const N: usize>(
        &self,
        pieces: &[Piece; N],
        simd: S,
        edges: &Edges,
        row: usize,
        output: &mut [Group],
    ) {
        let first = row * edges.degree;
        let weights = edges.weights.as_flattened();
        let places: [usize; N] = from_fn(
            #[inline(always)]
            |piece| edges.place(pieces[piece].head, first),
        );
        let mut sums = [[0.0; SIMD_WIDTH]; N];
        for (edge, source) in edges.sources[first..][..edges.degree].iter().enumerate() {
            let values = &self.values[source * output.len()..][..output.len()];
            for piece in 0..N {
                let weight = weights[places[piece] + edge * HEADS_AT_ONCE];
                add_scaled(simd, &mut sums[piece], weight, &values[pieces[piece].group]);
            }
        }
        for (piece, sum) in pieces.iter().zip(&sums) {
            add_product(simd, &mut output[piece.group], sum, &piece.mask);
        }
    }

    /// The gradient of [`Self::mix`].
    #[inline(always)]
    fn unmix<S: Simd, const N: usize>(
        &self,
        pieces: &[Piece; N],
        simd: S,
        edges: &Edges,
        row: usize,
        mixing: &mut Mixing,
    ) {
        let first = row * edges.degree;
        let groups = mixing.upstream.len();
        let weights = edges.weights.as_flattened();
        let to_weights = &mut mixing.to_weights[..weights.len()];
        let places: [usize; N] = from_fn(
            #[inline(always)]
            |piece| edges.place(pieces[piece].head, first),
        );
        let mut upstream = [[0.0; SIMD_WIDTH]; N];
        for (piece, upstream) in pieces.iter().zip(&mut upstream) {
            add_product(simd, upstream, &mixing.upstream[piece.group], &piece.mask);
        }
        for (edge, (source, shift)) in edges.sources[first..].iter().zip(mixing.shifts).enumerate() {
            let values = &self.values[source * groups..][..groups];
            let to_values = &mut mixing.to_values[source.wrapping_add(*shift) * groups..][..groups];
            for piece in 0..N {
                let place = places[piece] + edge * HEADS_AT_ONCE;
                to_weights[place] += dot(simd, &upstream[piece], &values[pieces[piece].group]);
                add_scaled(simd, &mut to_values[pieces[piece].group], weights[place], &upstream[piece]);
            }
        }
    }
}

/// One output row's gradient, and where it goes.
struct Mixing<'a> {
    upstream: &'a [Group],
    /// What moves each neighbour's rows to theirs in `to_values`.
    shifts: &'a [usize],
    to_values: &'a mut [Group],
    to_weights: &'a mut [f32],
}

#[pulp::with_simd(forward = arch())]
#[inline(always)]
pub fn forward_with<S: Simd>(simd: S, layer: &LayerView<'_>, segments: Range<usize>, output: &mut [f32]) {
    let channels = layer.channels;
    let mut edges = Edges::default();
    let mut outputs = output.chunks_exact_mut(channels);
    for segment in segments {
        edges.weigh(simd, layer, segment);
        for ((row, reader), output) in edges.readers.iter().enumerate().zip(&mut outputs) {
            let residual = &layer.residual[reader.own * channels..][..channels];
            let shared = &layer.shared_sums[reader.step * channels..][..channels];
            let sums = registers::<S>(residual).iter().zip(registers::<S>(shared));
            for (output, (&residual, &shared)) in registers_mut::<S>(output).iter_mut().zip(sums) {
                *output = simd.add_f32s(residual, shared);
            }
            by_pieces!(layer, mix(simd, &edges, row, output.as_chunks_mut().0));
            for output in registers_mut::<S>(output) {
                *output = Vector(simd, *output).max(Vector::splat(simd, 0.0)).1;
            }
        }
    }
}

/// `upstream` is the gradient of the chunk's `output` rows.
#[pulp::with_simd(backward = arch())]
#[inline(always)]
pub fn backward_with<S: Simd>(
    simd: S,
    layer: &LayerView<'_>,
    segments: Range<usize>,
    output: &[f32],
    upstream: &[f32],
    to_residual: &mut [f32],
) -> ChunkGradients {
    let channels = layer.channels;
    let neighbours =
        segments.clone().flat_map(|segment| layer.neighbours(segment)).map(|&other| other as usize);
    let outside: Vec<Range<usize>> =
        neighbours.filter(|other| !segments.contains(other)).map(|other| layer.input_rows(other)).collect();
    let own_rows = to_residual.len() / channels;
    let rows = own_rows + outside.iter().map(Range::len).sum::<usize>();
    let mut gradients = ChunkGradients {
        values: vec![0.0; rows * channels],
        scores: vec![0.0; rows * layer.score_width * HEADS_AT_ONCE],
        outside,
        shared_sums: vec![0.0; layer.shared_sums.len()],
        shared_scores: vec![0.0; layer.shared_scores.len() * HEADS_AT_ONCE],
    };

    let own_shift = layer.input_rows(segments.start).start.wrapping_neg();
    let mut next_outside = own_rows;
    let mut edges = Edges::default();
    let mut shifts = Vec::new();
    let mut to_weights: Vec<ForHeads> = Vec::new();
    let mut masked = vec![0.0; channels];
    let mut rows = output.chunks_exact(channels).zip(upstream.chunks_exact(channels));
    let zero = Vector::splat(simd, 0.0);
    for segment in segments.clone() {
        edges.weigh(simd, layer, segment);
        shifts.clear();
        for other in layer.neighbours(segment).iter().map(|&other| other as usize) {
            if segments.contains(&other) {
                shifts.push(own_shift);
            } else {
                shifts.push(next_outside.wrapping_sub(layer.input_rows(other).start));
                next_outside += layer.input_rows(other).len();
            }
        }
        to_weights.clear();
        to_weights.resize(edges.weights.len(), ForHeads::default());
        for ((row, reader), (output, upstream)) in edges.readers.iter().enumerate().zip(&mut rows) {
            let both = registers::<S>(output).iter().zip(registers::<S>(upstream));
            let to_residual = &mut to_residual[reader.own.wrapping_add(own_shift) * channels..][..channels];
            let to_shared = &mut gradients.shared_sums[reader.step * channels..][..channels];
            let totals = registers_mut::<S>(to_residual).iter_mut().zip(registers_mut::<S>(to_shared));
            for ((masked, (&output, &upstream)), (to_residual, to_shared)) in
                registers_mut::<S>(&mut masked).iter_mut().zip(both).zip(totals)
            {
                // A product, because a masked load would wait for the mask before going to memory.
                let gradient =
                    Vector(simd, upstream) * Vector(simd, output).if_above(0.0, zero.constant(1.0), zero);
                gradient.add_to(to_residual);
                gradient.add_to(to_shared);
                *masked = gradient.1;
            }
            let mut mixing = Mixing {
                upstream: masked.as_chunks().0,
                shifts: &shifts,
                to_values: gradients.values.as_chunks_mut().0,
                to_weights: to_weights.as_flattened_mut(),
            };
            by_pieces!(layer, unmix(simd, &edges, row, &mut mixing));
        }
        let to_scores = ScoreGradients {
            table: gradients.scores.as_chunks_mut().0,
            shared: gradients.shared_scores.as_chunks_mut().0,
        };
        edges.add_score_gradients(layer, &to_weights, (&shifts, own_shift), to_scores);
    }
    gradients
}
