//! How fast each kind of work last ran here, for estimates.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Workspace, json};
use crate::core::writing::write_file;

#[derive(Serialize, Deserialize)]
struct Speed {
    seconds_per_unit: f64,
}

impl Workspace {
    fn speed_file(&self, kind: &str) -> PathBuf {
        self.root.join("speeds").join(format!("{}.json", &blake3::hash(kind.as_bytes()).to_hex()[..16]))
    }

    pub fn speed(&self, kind: &str) -> Option<f64> {
        json::read(&self.speed_file(kind)).ok().map(|speed: Speed| speed.seconds_per_unit)
    }

    pub fn record_speed(&self, kind: &str, seconds_per_unit: f64) {
        // No result depends on it.
        let _ = std::fs::create_dir_all(self.root.join("speeds"));
        let _ = json::encode(&Speed { seconds_per_unit })
            .and_then(|text| write_file(&self.speed_file(kind), text));
    }
}
