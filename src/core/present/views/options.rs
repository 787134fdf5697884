//! Which options matter, and the trials of each search.

use anyhow::{Result, ensure};

use super::{Chosen, Source, View};
use crate::core::analysis::Question;
use crate::core::present::{Output, effects_table, option_chart, search_tables};
use crate::core::progress::{Progress, option_effects};
use crate::core::store::Watcher;

pub const VIEW: View = View {
    name: "options",
    summary: "which options of a search or a grid matter, on validation",
    source: Source::Run(output),
};

fn output(Chosen { run, .. }: &Chosen, _: &Question) -> Result<Output> {
    let mut watcher = Watcher::new((*run).clone());
    watcher.poll()?;
    let effects = option_effects(&Progress::of(&watcher));
    ensure!(
        !effects.is_empty(),
        "this needs four trials, or four arms of one model, that have been validated"
    );
    let mut tables = vec![effects_table(&effects)];
    tables.extend(search_tables(&watcher.run.spec, &watcher.results).1);
    Ok(Output { charts: effects.iter().map(option_chart).collect(), ..Output::new(&effects, tables)? })
}
