//! Attention over one row for each segment, with each head's weights found once rather than for
//! every channel. It pays where heads are wide.

use std::array::from_fn;
use std::ops::Range;

use burn::backend::Flex;
use pulp::Simd;

use super::super::{ByHeadOperands, GraphIndex, LEAK, Matrix, SIMD_WIDTH, Traced};
use super::buffer::{Buffer, IndexBuffer, SEQUENCES_PER_CHUNK, runs};
use super::threads::map_chunks;
use super::vector::{Vector, arch, registers_mut};

/// Channels, or heads. Loops over one of these vectorise for the dispatched instructions.
type SimdGroup = [f32; SIMD_WIDTH];

/// The channels of one SIMD group that belong to one head.
struct Piece {
    group: usize,
    head: usize,
    mask: SimdGroup,
}

struct AttentionInputs {
    starts: IndexBuffer,
    list: IndexBuffer,
    values: Buffer,
    source: Buffer,
    target: Buffer,
    /// In the order of the heads.
    pieces: Vec<Piece>,
}

#[inline(always)]
fn simd_groups(values: &[f32]) -> &[SimdGroup] {
    values.as_chunks().0
}

#[inline(always)]
fn mul_add(a: SimdGroup, b: SimdGroup, c: SimdGroup) -> SimdGroup {
    from_fn(
        #[inline(always)]
        |channel| a[channel].mul_add(b[channel], c[channel]),
    )
}

pub fn attend_by_head(
    operands: ByHeadOperands<Matrix<Flex>>,
    graph: &GraphIndex<Flex>,
) -> Traced<Flex, ByHeadOperands<Matrix<Flex>>> {
    let ByHeadOperands { values, residual, source, target, membership } = operands.map(Buffer::from);
    let segments = values.rows;
    let width = values.width;
    let is_one_row = residual.rows < values.rows;
    let piece = |(head, group): (usize, usize)| Piece {
        group,
        head,
        mask: from_fn(|channel| membership[(group * SIMD_WIDTH + channel) * SIMD_WIDTH + head]),
    };
    let pieces =
        (0..SIMD_WIDTH).flat_map(|head| (0..width / SIMD_WIDTH).map(move |group| (head, group))).map(piece);
    let pieces = pieces.filter(|piece| piece.mask.contains(&1.0)).collect();
    let layer = AttentionInputs {
        starts: (&graph.starts).into(),
        list: (&graph.list).into(),
        values,
        source,
        target,
        pieces,
    };

    let mut output = if is_one_row { Buffer::new(residual.repeat(segments), width) } else { residual };
    let chunks = move || runs(0..segments, SEQUENCES_PER_CHUNK);
    let weights =
        map_chunks(chunks().zip(output.chunks_mut(SEQUENCES_PER_CHUNK * width)), |(chunk, rows)| {
            forward(&layer, chunk, rows)
        })
        .concat();
    let kept = output.clone();
    let pullback = move |upstream: Matrix<Flex>| {
        let mut gradient = Buffer::from(upstream);
        let mut to_values = layer.values.zeros_like();
        let [mut to_source, mut to_target] = [&layer.source, &layer.target].map(Buffer::zeros_like);
        let own = chunks()
            .zip(gradient.chunks_mut(SEQUENCES_PER_CHUNK * width))
            .zip(to_target.chunks_mut(SEQUENCES_PER_CHUNK * SIMD_WIDTH));
        let to_scores = map_chunks(own, |((chunk, rows), to_target)| {
            score_gradients(&layer, chunk, &kept, &weights, rows, to_target)
        })
        .concat();
        let others = chunks()
            .zip(to_values.chunks_mut(SEQUENCES_PER_CHUNK * width))
            .zip(to_source.chunks_mut(SEQUENCES_PER_CHUNK * SIMD_WIDTH));
        map_chunks(others, |((chunk, rows), to_source)| {
            gather_back(
                &layer,
                chunk,
                &Found { gradient: &gradient, edge_weights: &weights, to_scores: &to_scores },
                rows,
                to_source,
            );
        });
        let gradients = ByHeadOperands {
            values: to_values,
            residual: if is_one_row { gradient.column_sums() } else { gradient },
            source: to_source,
            target: to_target,
            membership: membership.zeros_like(),
        };
        gradients.map(Matrix::from)
    };
    (output.into(), Box::new(pullback))
}

impl AttentionInputs {
    #[inline(always)]
    fn edges(&self) -> impl Fn(usize) -> Range<usize> {
        let starts = &self.starts[..];
        #[inline(always)]
        move |segment| starts[segment] as usize..starts[segment + 1] as usize
    }

    /// Adds `Σ weight × the table's row` to `row`, with each channel taking its head's weight.
    #[inline(always)]
    fn mix(&self, table: &[SimdGroup], others: &[u32], weights: &[SimdGroup], row: &mut [SimdGroup]) {
        for &Piece { group, head, mask } in &self.pieces {
            let mut sum = [0.0; SIMD_WIDTH];
            for (&other, weight) in others.iter().zip(weights) {
                sum = mul_add([weight[head]; SIMD_WIDTH], table[other as usize * row.len() + group], sum);
            }
            row[group] = mul_add(sum, mask, row[group]);
        }
    }
}

/// Turns the residual's rows into the output's, and returns each edge's weights.
#[pulp::with_simd(forward = arch())]
#[inline(always)]
fn forward_with<S: Simd>(
    simd: S,
    layer: &AttentionInputs,
    segments: Range<usize>,
    rows: &mut [f32],
) -> Vec<SimdGroup> {
    let edges = layer.edges();
    let list = &layer.list[..];
    let values = simd_groups(&layer.values);
    let source = simd_groups(&layer.source);
    let target = simd_groups(&layer.target);
    let mut all = Vec::new();
    for (segment, row) in segments.zip(rows.chunks_exact_mut(layer.values.width)) {
        let others = &list[edges(segment)];
        let first = all.len();
        let mut highest = [f32::NEG_INFINITY; SIMD_WIDTH];
        let mut total = [0.0; SIMD_WIDTH];
        for &other in others {
            let mut scores = mul_add(source[other as usize], [1.0; SIMD_WIDTH], target[segment]);
            for channel in 0..SIMD_WIDTH {
                scores[channel] *= if scores[channel] > 0.0 { 1.0 } else { LEAK };
                highest[channel] = highest[channel].max(scores[channel]);
            }
            all.push(scores);
        }
        for weights in &mut all[first..] {
            *weights = mul_add(highest, [-1.0; SIMD_WIDTH], *weights);
            for register in registers_mut::<S>(weights) {
                *register = Vector(simd, *register).exp().1;
            }
            total = mul_add(*weights, [1.0; SIMD_WIDTH], total);
        }
        for weights in &mut all[first..] {
            *weights = from_fn(
                #[inline(always)]
                |channel| weights[channel] / total[channel],
            );
        }
        layer.mix(values, others, &all[first..], row.as_chunks_mut().0);
        for value in row {
            *value = if *value < 0.0 { 0.0 } else { *value };
        }
    }
    all
}

/// Takes `gradient` back through the ReLU, and returns the gradient of each edge's scores.
#[pulp::with_simd(score_gradients = arch())]
#[inline(always)]
fn score_gradients_with<S: Simd>(
    _simd: S,
    layer: &AttentionInputs,
    segments: Range<usize>,
    output: &Buffer,
    edge_weights: &[SimdGroup],
    gradient: &mut [f32],
    to_target: &mut [f32],
) -> Vec<SimdGroup> {
    let edges = layer.edges();
    let list = &layer.list[..];
    let values = simd_groups(&layer.values);
    let source = simd_groups(&layer.source);
    let target = simd_groups(&layer.target);
    for (gradient, output) in gradient.iter_mut().zip(output.row_range(segments.clone())) {
        *gradient = if *output > 0.0 { *gradient } else { 0.0 };
    }
    let heads: Vec<&[Piece]> = layer.pieces.chunk_by(|a, b| a.head == b.head).collect();
    let mut all = Vec::new();
    for ((segment, row), to_target) in segments
        .zip(simd_groups(gradient).chunks_exact(layer.values.width / SIMD_WIDTH))
        .zip(to_target.as_chunks_mut().0)
    {
        let others = &list[edges(segment)];
        let weights = &edge_weights[edges(segment)];
        let first = all.len();
        let mut mean = [0.0; SIMD_WIDTH];
        for (&other, &weights) in others.iter().zip(weights) {
            let mut to_weights = [0.0; SIMD_WIDTH];
            for pieces in &heads {
                let mut sums = [0.0; SIMD_WIDTH];
                for piece in *pieces {
                    sums = mul_add(
                        mul_add(row[piece.group], piece.mask, [0.0; SIMD_WIDTH]),
                        values[other as usize * row.len() + piece.group],
                        sums,
                    );
                }
                let quarters: [f32; 4] = from_fn(
                    #[inline(always)]
                    |channel| (sums[channel] + sums[channel + 8]) + (sums[channel + 4] + sums[channel + 12]),
                );
                to_weights[pieces[0].head] = (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
            }
            mean = mul_add(weights, to_weights, mean);
            all.push(to_weights);
        }
        for ((&other, weights), to_scores) in others.iter().zip(weights).zip(&mut all[first..]) {
            let scores = mul_add(source[other as usize], [1.0; SIMD_WIDTH], target[segment]);
            *to_scores = from_fn(
                #[inline(always)]
                |channel| {
                    weights[channel]
                        * (to_scores[channel] - mean[channel])
                        * if scores[channel] > 0.0 { 1.0 } else { LEAK }
                },
            );
            *to_target = mul_add(*to_scores, [1.0; SIMD_WIDTH], *to_target);
        }
    }
    all
}

/// What the first half of the backward pass leaves for the second.
struct Found<'a> {
    /// Before the ReLU.
    gradient: &'a [f32],
    edge_weights: &'a [SimdGroup],
    to_scores: &'a [SimdGroup],
}

/// Each segment collects from the edges that point at it, which are its own edges reversed.
#[pulp::with_simd(gather_back = arch())]
#[inline(always)]
fn gather_back_with<S: Simd>(
    _simd: S,
    layer: &AttentionInputs,
    segments: Range<usize>,
    found: &Found<'_>,
    to_values: &mut [f32],
    to_source: &mut [f32],
) {
    let edges = layer.edges();
    let list = &layer.list[..];
    let mut weights = Vec::new();
    for ((segment, row), to_source) in
        segments.zip(to_values.chunks_exact_mut(layer.values.width)).zip(to_source.as_chunks_mut().0)
    {
        weights.clear();
        for &other in &list[edges(segment)] {
            let theirs = edges(other as usize);
            let reversed = theirs.start + list[theirs].partition_point(|&back| (back as usize) < segment);
            weights.push(found.edge_weights[reversed]);
            *to_source = mul_add(found.to_scores[reversed], [1.0; SIMD_WIDTH], *to_source);
        }
        layer.mix(simd_groups(found.gradient), &list[edges(segment)], &weights, row.as_chunks_mut().0);
    }
}
