//! The memory that GraphSAGE takes, counted in the kernels' buffers.

use super::Sage;
use super::inputs::LinkColumns;
use crate::core::models::footprint::{ASSUMED_FEATURES, COPIES_OF_WEIGHTS};
use crate::core::models::kernels::{SIMD_WIDTH, cpu, gpu_partial_products, padded};
use crate::core::models::{Footprint, Workload};

pub(super) fn footprint(model: &Sage, workload: &Workload) -> Footprint {
    let segments = workload.segments;
    let (junctions, features) = match workload.past {
        Some(past) => (past.network().junction_count(), LinkColumns::features(past, model.history).len()),
        None => (2 * segments, ASSUMED_FEATURES),
    };
    let layers = model.shape.layers;
    let hidden = padded(model.shape.hidden);
    let features = padded(features);
    let example = (features + SIMD_WIDTH) * segments;
    let examples =
        if model.history.is_some() { workload.values_held(model.periods, example) } else { example };
    // With the batch for validation.
    let inputs = examples + (features + 2 * SIMD_WIDTH) * segments;
    // The decoder's first layer reads both ends of a link, and its features.
    let ends = 2 * if layers > 0 { hidden } else { SIMD_WIDTH };
    let decoder_weights = (ends + features) * hidden;
    let weights = COPIES_OF_WEIGHTS * (decoder_weights + (2 * layers + 1) * hidden * hidden);

    if !workload.is_on_gpu {
        let pass = junctions * hidden * (layers + 2) + segments * 5 * hidden / 2;
        let parts = segments.div_ceil(cpu::ROWS_PER_CHUNK) * decoder_weights;
        return Footprint::of_values(3 * inputs + weights + pass + parts, 0, 0);
    }
    let encoder = junctions * hidden * 3 * (layers + layers.min(1));
    let decoder = segments * (2 * ends + features + 9 * hidden / 2 + 4 * SIMD_WIDTH);
    let partials = gpu_partial_products(segments) * decoder_weights;
    let largest_matrix = partials.max(segments * (ends + features));
    Footprint::of_values(
        3 * inputs + weights,
        inputs + weights + encoder + decoder + 2 * partials,
        largest_matrix,
    )
}
