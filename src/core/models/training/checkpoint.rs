//! The state of a fit in progress, as bytes.

use anyhow::Result;
use burn::prelude::Backend;
use burn::record::{FullPrecisionSettings, NamedMpkBytesRecorder, Record, Recorder};

use super::Curve;
use crate::core::models::Validated;

/// `Network` and `Moments` are burn's records of the network and of Adam.
pub(super) struct Checkpoint<Network, Moments> {
    pub network: Network,
    pub moments: Moments,
    pub curve: Curve,
    /// Those of the best epoch so far, for a fit with patience.
    pub best_weights: Vec<f32>,
}

/// Each validated epoch, with its loss and hit rate.
type StoredValidation = Vec<(usize, f32, f32)>;

fn recorder() -> NamedMpkBytesRecorder<FullPrecisionSettings> {
    NamedMpkBytesRecorder::new()
}

impl<Network, Moments> Checkpoint<Network, Moments> {
    pub fn encode<B: Backend>(self) -> Result<Vec<u8>>
    where
        Network: Record<B>,
        Moments: Record<B>,
    {
        let losses: Vec<f32> = self.curve.losses.iter().map(|loss| loss.unwrap_or(f32::NAN)).collect();
        let validation: StoredValidation = self
            .curve
            .validation
            .iter()
            .map(|&(epoch, scores)| (epoch, scores.loss, scores.hit_rate))
            .collect();
        let record = (self.network, self.moments, losses, validation, self.best_weights);
        Ok(Recorder::<B>::record(&recorder(), record, ())?)
    }

    pub fn decode<B: Backend>(bytes: Vec<u8>, device: &B::Device) -> Option<Self>
    where
        Network: Record<B>,
        Moments: Record<B>,
    {
        let of_format_1 = || {
            let (network, moments, losses) = Recorder::<B>::load(&recorder(), bytes.clone(), device).ok()?;
            Some((network, moments, losses, Vec::new(), Vec::new()))
        };
        let (network, moments, losses, validation, best_weights): (_, _, Vec<f32>, StoredValidation, _) =
            Recorder::<B>::load(&recorder(), bytes.clone(), device).ok().or_else(of_format_1)?;
        let curve = Curve {
            losses: losses.into_iter().map(|loss| loss.is_finite().then_some(loss)).collect(),
            validation: validation
                .into_iter()
                .map(|(epoch, loss, hit_rate)| (epoch, Validated { loss, hit_rate }))
                .collect(),
        };
        Some(Self { network, moments, curve, best_weights })
    }
}
