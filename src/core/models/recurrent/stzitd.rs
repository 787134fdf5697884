//! The reference architecture, STZITD-GNN: a GRU, then graph attention, and a zero-inflated Tweedie head.

use anyhow::Result;

use super::network::{LayerOrder, RecurrentShape, Residual};
use super::{BIAS, Recurrent};
use crate::core::models::kernels::Likelihood;
use crate::core::models::options::{SEVERITY_TARGET, option};
use crate::core::models::sequences::SEQUENCE_OPTIONS;
use crate::core::models::split::PERIOD_OPTIONS;
use crate::core::models::training::{STOPPING, schedule_options};
use crate::core::models::{ArmOptions, ModelInfo};

pub const INFO: ModelInfo = ModelInfo {
    name: "stzitd",
    summary: "a GRU, then graph attention, and a zero-inflated Tweedie head",
    options: &[
        &schedule_options("200", "0.0005", "0", "constant"),
        &STOPPING,
        &PERIOD_OPTIONS,
        &super::size_options("2", "42", "42"),
        &[
            option("power", "learned", "the Tweedie power: learned, or fixed between 1 and 2"),
            SEVERITY_TARGET,
        ],
        &SEQUENCE_OPTIONS,
        &[BIAS],
    ],
    build: |options| Ok(Box::new(new(options)?)),
};

pub(super) fn new(options: &ArmOptions) -> Result<Recurrent> {
    let is_learned = options.text("power")? == "learned";
    let power = (!is_learned).then(|| options.number("power", 1.05..=1.95)).transpose()?;
    let likelihood = Likelihood::ZeroInflatedTweedie { power };
    Recurrent::new(
        options,
        RecurrentShape::new(options, LayerOrder::GruFirst, Residual::FromState, likelihood)?,
    )
}
