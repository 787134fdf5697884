//! Imports go one way.

use std::path::Path;

use crate::harness::files_under;

/// Each module of `core` may use only those before it.
const ORDER: [&str; 24] = [
    "names",
    "writing",
    "cuda",
    "slurm",
    "spatial",
    "stats",
    "dataset",
    "reading",
    "simulate",
    "import",
    "features",
    "models",
    "metrics",
    "experiment",
    "analysis",
    "ranking",
    "store",
    "progress",
    "present",
    "jobs",
    "demo",
    "doctor",
    "meters",
    "api",
];

#[test]
fn core_modules_use_only_earlier_ones_and_no_terminal() {
    let core = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/core");
    for path in files_under(&core).iter().filter(|path| path.is_file() && **path != core.join("mod.rs")) {
        let module = path
            .strip_prefix(&core)
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches(".rs");
        let rank = ORDER
            .iter()
            .position(|known| *known == module)
            .unwrap_or_else(|| panic!("{module} has no place in the order"));
        let mut banned: Vec<String> = ORDER[rank + 1..]
            .iter()
            .flat_map(|later| [format!("core::{later}::"), format!("use super::{later}::")])
            .collect();
        banned.retain(|name| name.starts_with("core") || path.ends_with(format!("{module}/mod.rs")));
        banned.extend(
            ["crate::cli", "crate::tui", "ratatui", "crossterm", "clap", "comfy_table"].map(str::to_owned),
        );
        if !path.to_str().unwrap().ends_with("tests.rs") {
            banned.push("println!".to_owned());
        }
        banned.extend((module != "models").then(|| "burn::".to_owned()));
        let source = std::fs::read_to_string(path).unwrap();
        assert_eq!(banned.iter().find(|name| source.contains(*name)), None, "{}", path.display());
    }
}
