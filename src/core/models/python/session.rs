//! One fit of a Python model, and then its forecasts.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::answers::Answers;
use super::messages::{Reply, Said, read_forecast};
use super::process::Process;
use super::{EPOCHS, PythonModel};
use crate::core::dataset::{Day, Past, Period, Target};
use crate::core::models::validation::Validation;
use crate::core::models::{Curve, Device, Fit, Forecast, KeptNetwork, Monitor, Task};

pub const MOST_EPOCHS: usize = 100_000;
/// The share of the crashes that validation spreads evenly, so that a forecast of zero has a finite loss.
const EVEN_SHARE: f64 = 1e-3;

struct Session {
    process: Process,
    answers: Answers,
}

impl Session {
    /// Answers its questions until it says something else.
    fn next(&mut self, known: Past) -> Result<(Said, Vec<u8>)> {
        loop {
            match self.process.receive()? {
                (Said::Asked(question), _) => {
                    let answer = self.answers.answer(known, question);
                    self.reply(answer)?;
                }
                (Said::Failed { message }, _) => return Err(anyhow!(message)),
                other => return Ok(other),
            }
        }
    }

    fn reply(&mut self, answer: Result<Reply>) -> Result<()> {
        self.process
            .send(answer.unwrap_or_else(|error| Reply::of(json!({ "refusal": format!("{error:#}") }))))
    }
}

/// Comes before the model's own state in a checkpoint, as a line of JSON.
#[derive(Serialize, Deserialize)]
struct Progress {
    /// A trial's next round has more, and starts afresh.
    epochs: Option<usize>,
    curve: Curve,
}

impl Progress {
    fn restore(epochs: Option<usize>, monitor: &mut dyn Monitor) -> (Self, Vec<u8>) {
        let saved = monitor.restore().and_then(|state| {
            let end = state.iter().position(|&byte| byte == b'\n')?;
            let progress: Self = serde_json::from_slice(&state[..end]).ok()?;
            (progress.epochs == epochs).then(|| (progress, state[end + 1..].to_vec()))
        });
        saved.unwrap_or((Self { epochs, curve: Curve::default() }, Vec::new()))
    }
}

pub fn fit(model: &PythonModel, task: &Task, monitor: &mut dyn Monitor) -> Result<Fit> {
    let epochs = model.epochs.map(|epochs| (task.share_of_epochs * epochs as f64).ceil() as usize);
    let (mut progress, state) = Progress::restore(epochs, monitor);
    progress.curve.replay(monitor);
    let mut session =
        Session { process: Process::start(model, task.device)?, answers: Answers::new(task.cadence) };
    session.process.send(Reply { header: describe(model, task, epochs), payload: state })?;

    let mut reports = Reports { validation: Validation::of(task, Target::Count), first_epoch: None, task };
    let packages = loop {
        match session.next(task.until_test)? {
            (Said::Report { epoch, loss, shape }, payload) => {
                let forecast = (!payload.is_empty()).then_some((&shape[..], &payload[..]));
                session.reply(reports.take(&mut progress.curve, epoch, loss, forecast, monitor))?;
            }
            (Said::Save, state) => {
                monitor.keep([serde_json::to_vec(&progress)?, b"\n".to_vec(), state].concat());
                session.reply(Ok(Reply::of(json!({}))))?;
            }
            (Said::Fitted { packages }, _) => break packages,
            _ => bail!("its process sent a forecast before it was fitted"),
        }
    };
    let curve = progress.curve;
    let kept = Rc::new(RefCell::new(KeptNetwork {
        epoch: curve.epochs(),
        curve,
        packages,
        ..KeptNetwork::default()
    }));
    let networks = vec![Rc::clone(&kept)];
    let session = RefCell::new(session);
    let steps = task.cadence.steps_out();
    let forecast = move |past: Past| {
        let forecast = ask_for_forecast(&mut session.borrow_mut(), past, steps, &mut kept.borrow_mut());
        forecast.with_context(|| format!("forecasting from {}", past.cutoff()))
    };
    Ok(Fit { diverged: false, forecast: Box::new(forecast), networks })
}

fn ask_for_forecast(
    session: &mut Session,
    past: Past,
    steps: usize,
    kept: &mut KeptNetwork,
) -> Result<Forecast> {
    session.process.send(Reply::of(json!({ "kind": "forecast", "cutoff": past.cutoff() })))?;
    loop {
        let (Said::Forecast { shape, packages }, payload) = session.next(past)? else {
            session.reply(Err(anyhow!("task.report and task.save are for fit, and not for forecast")))?;
            continue;
        };
        let forecast = read_forecast(&shape, &payload, steps, past.segments().len())?;
        kept.packages = packages;
        kept.forecasts.insert(past.cutoff(), forecast.clone());
        return Ok(forecast);
    }
}

fn describe(model: &PythonModel, task: &Task, epochs: Option<usize>) -> serde_json::Value {
    let periods =
        |starts: &[Day]| starts.iter().map(|&start| task.cadence.window(start)).collect::<Vec<Period>>();
    let mut options = model.options.clone();
    options.extend(epochs.map(|epochs| (EPOCHS.to_owned(), epochs.to_string())));
    json!({
        "kind": "fit",
        "options": options,
        "seed": task.seed,
        "device": if matches!(task.device, Device::Cuda(_)) { "cuda" } else { "cpu" },
        "segments": task.past.segments().len(),
        "first_day": task.past.coverage().period.first,
        "validation_from": task.split.held_out_from,
        "test_from": task.until_test.cutoff(),
        "train": periods(&task.split.all_periods),
        "preset_train": periods(&task.split.instances),
        "validation": periods(&task.split.validation),
    })
}

/// Turns a model's reports into its curve.
struct Reports<'a> {
    task: &'a Task<'a>,
    validation: Option<Validation>,
    /// What the model calls its first epoch, which may be zero.
    first_epoch: Option<i64>,
}

impl Reports<'_> {
    /// `forecast` is a shape and its values.
    fn take(
        &mut self,
        curve: &mut Curve,
        epoch: i64,
        loss: Option<f32>,
        forecast: Option<(&[usize], &[u8])>,
        monitor: &mut dyn Monitor,
    ) -> Result<Reply> {
        let first = *self.first_epoch.get_or_insert(if epoch == curve.epochs() as i64 { 0 } else { 1 });
        let latest = curve.epochs() as i64 + first - 1;
        ensure!(epoch > latest, "epochs must rise, and {epoch} follows {latest}");
        ensure!(epoch <= MOST_EPOCHS as i64, "there may be at most {MOST_EPOCHS} epochs");
        let steps = self.task.cadence.steps_out();
        let segments = self.task.past.segments().len();
        let forecast =
            forecast.map(|(shape, values)| read_forecast(shape, values, steps, segments)).transpose()?;
        // An epoch that was not reported has no loss.
        for loss in (latest + 1..epoch).map(|_| None).chain([loss]) {
            curve.losses.push(loss);
            monitor.loss(loss.unwrap_or(f32::NAN));
        }
        let scores = forecast.zip(self.validation.as_ref()).and_then(|(forecast, validation)| {
            let totals = forecast.totals(steps);
            let floor = EVEN_SHARE * crate::core::stats::mean(&totals).max(f64::MIN_POSITIVE);
            let floored: Vec<f64> = totals.iter().map(|total| total + floor).collect();
            validation.score(&forecast, validation.share_loss(&floored))
        });
        if let Some(scores) = scores {
            curve.validation.push((curve.epochs(), scores));
            monitor.validation(scores);
        }
        Ok(Reply::of(json!({ "validation": scores })))
    }
}
