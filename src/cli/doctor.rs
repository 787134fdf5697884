//! `doctor`, and the hidden command that checks one device for it.

use std::io::Write;

use anyhow::{Result, ensure};

use super::output::{Format, print};
use crate::core::api;
use crate::core::doctor::{self, Check};
use crate::core::models::Device;
use crate::core::present::{Column, DisplayTable};

pub fn doctor(format: Format) -> Result<()> {
    let checks = api::examine()?;
    let line = |check: &Check| {
        let state = match (check.ok, check.faulty) {
            (true, _) => "ok",
            (false, true) => "FAILED",
            (false, false) => "missing",
        };
        vec![check.device.clone(), check.name.clone(), state.to_owned(), check.detail.clone()]
    };
    let columns = ["device", "name", "state", "detail"].map(Column::text);
    print(&checks, vec![DisplayTable::new("", columns, checks.iter().map(line))], format)?;
    ensure!(!checks.iter().any(|check| check.faulty), "a device is present but cannot be used");
    Ok(())
}

/// `doctor` reads the one line and the exit status.
pub fn check_device(device: Device) -> Result<()> {
    match doctor::check_device(device) {
        Ok(detail) => Ok(writeln!(std::io::stdout(), "{detail}")?),
        Err(error) => {
            writeln!(std::io::stdout(), "{error:#}")?;
            // After a fault, the GPU's libraries could hang in their exit handlers.
            signal_hook::low_level::exit(1)
        }
    }
}
