//! The replication study's model: graph attention on each day, a GRU over the days, and a
//! zero-inflated Poisson head.

use anyhow::Result;

use super::network::{LayerOrder, RecurrentShape, Residual};
use super::{BIAS, Recurrent};
use crate::core::models::kernels::Likelihood;
use crate::core::models::options::{TARGET, option};
use crate::core::models::sequences::SEQUENCE_OPTIONS;
use crate::core::models::split::PERIOD_OPTIONS;
use crate::core::models::training::{STOPPING, schedule_options};
use crate::core::models::{ArmOptions, ModelInfo};

pub const INFO: ModelInfo = ModelInfo {
    name: "gat-gru",
    summary: "graph attention, a GRU and a zero-inflated Poisson head",
    options: &[
        &schedule_options("200", "0.01", "0", "constant"),
        &STOPPING,
        &PERIOD_OPTIONS,
        &super::size_options("1", "16", "32"),
        &[option("order", "gat-first", "gat-first or gru-first"), TARGET],
        &SEQUENCE_OPTIONS,
        &[BIAS],
    ],
    build: |options| Ok(Box::new(new(options)?)),
};

pub(super) fn new(options: &ArmOptions) -> Result<Recurrent> {
    let order = options
        .choice("order", &[("gat-first", LayerOrder::AttentionFirst), ("gru-first", LayerOrder::GruFirst)])?;
    Recurrent::new(
        options,
        RecurrentShape::new(options, order, Residual::EachLayer, Likelihood::ZeroInflatedPoisson)?,
    )
}
