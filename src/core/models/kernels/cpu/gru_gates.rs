//! The elementwise part of one GRU step, for a tile of sequences.

use pulp::Simd;

use super::vector::{Vector, arch, registers, registers_mut};

/// One step's share of a tile's buffers. Rows are sequences.
pub struct Step<'a> {
    pub hidden: usize,
    /// Each sequence's row of the tile's input gates.
    pub rows: &'a [usize],
    pub previous: &'a [f32],
    /// In turn: `previous` times the state weights; the reset gate, the update gate and the
    /// candidate's state term; then the gradients of the first of these.
    pub gates: &'a mut [f32],
    pub candidate: &'a mut [f32],
}

#[pulp::with_simd(forward = arch())]
#[inline(always)]
pub fn forward_with<S: Simd>(
    simd: S,
    step: Step<'_>,
    input_gates: &[f32],
    shared: &[f32],
    bias: &[f32],
    state: &mut [f32],
) {
    let width = step.hidden / S::F32_LANES;
    let input_gates = registers::<S>(input_gates);
    let shared = registers::<S>(shared);
    let bias = registers::<S>(bias);
    let gates = registers_mut::<S>(step.gates);
    let candidates = registers_mut::<S>(step.candidate);
    let previous = registers::<S>(step.previous);
    let state = registers_mut::<S>(state);
    for column in 0..width {
        let [reset_at, update_at, candidate_at] = [column, width + column, 2 * width + column];
        let reset_bias = Vector(simd, shared[reset_at]) + Vector(simd, bias[reset_at]);
        let update_bias = Vector(simd, shared[update_at]) + Vector(simd, bias[update_at]);
        let input_bias = Vector(simd, shared[candidate_at]);
        let state_bias = Vector(simd, bias[candidate_at]);
        // Two short loops overlap better in the processor than one long chain of exponentials.
        for (gates, row) in gates.chunks_exact_mut(3 * width).zip(step.rows) {
            let inputs = &input_gates[row * 3 * width..][..3 * width];
            gates[reset_at] =
                (Vector(simd, inputs[reset_at]) + Vector(simd, gates[reset_at]) + reset_bias).sigmoid().1;
            gates[update_at] =
                (Vector(simd, inputs[update_at]) + Vector(simd, gates[update_at]) + update_bias).sigmoid().1;
        }
        for (sequence, (gates, row)) in gates.chunks_exact_mut(3 * width).zip(step.rows).enumerate() {
            let at = sequence * width + column;
            let state_term = Vector(simd, gates[candidate_at]) + state_bias;
            let input_term = Vector(simd, input_gates[row * 3 * width + candidate_at]) + input_bias;
            let candidate = Vector(simd, gates[reset_at]).mul_add(state_term, input_term).tanh();
            gates[candidate_at] = state_term.1;
            candidates[at] = candidate.1;
            state[at] =
                Vector(simd, gates[update_at]).mul_add(Vector(simd, previous[at]) - candidate, candidate).1;
        }
    }
}

/// Adds to the three gradients, and leaves in `to_state` the part that bypasses the weights.
#[pulp::with_simd(backward = arch())]
#[inline(always)]
pub fn backward_with<S: Simd>(
    simd: S,
    step: Step<'_>,
    to_state: &mut [f32],
    to_input_gates: &mut [f32],
    to_shared: &mut [f32],
    to_bias: &mut [f32],
) {
    let width = step.hidden / S::F32_LANES;
    let gates = registers_mut::<S>(step.gates);
    let candidates = registers::<S>(step.candidate);
    let previous = registers::<S>(step.previous);
    let to_state = registers_mut::<S>(to_state);
    let to_input_gates = registers_mut::<S>(to_input_gates);
    let to_shared = registers_mut::<S>(to_shared);
    let to_bias = registers_mut::<S>(to_bias);
    let zero = Vector::splat(simd, 0.0);
    let one = Vector::splat(simd, 1.0);
    for column in 0..width {
        let places = [column, width + column, 2 * width + column];
        let mut input_sums = [zero; 3];
        let mut state_term_sum = zero;
        for (sequence, (gates, row)) in gates.chunks_exact_mut(3 * width).zip(step.rows).enumerate() {
            let at = sequence * width + column;
            let reset = Vector(simd, gates[places[0]]);
            let update = Vector(simd, gates[places[1]]);
            let state_term = Vector(simd, gates[places[2]]);
            let candidate = Vector(simd, candidates[at]);
            let gradient = Vector(simd, to_state[at]);
            let through_candidate = gradient * (one - update);
            let to_candidate = through_candidate * (one - candidate * candidate);
            let to_update = through_candidate * update * (Vector(simd, previous[at]) - candidate);
            let to_state_term = to_candidate * reset;
            let to_reset = to_state_term * state_term * (one - reset);

            to_state[at] = (gradient * update).1;
            (gates[places[0]], gates[places[1]], gates[places[2]]) =
                (to_reset.1, to_update.1, to_state_term.1);
            let to_inputs = &mut to_input_gates[row * 3 * width..][..3 * width];
            for (gate, amount) in [to_reset, to_update, to_candidate].into_iter().enumerate() {
                amount.add_to(&mut to_inputs[places[gate]]);
                input_sums[gate] = input_sums[gate] + amount;
            }
            state_term_sum = state_term_sum + to_state_term;
        }
        for (gate, state_sum) in [input_sums[0], input_sums[1], state_term_sum].into_iter().enumerate() {
            input_sums[gate].add_to(&mut to_shared[places[gate]]);
            state_sum.add_to(&mut to_bias[places[gate]]);
        }
    }
}
