//! `rank` and `report`.

use std::io::Write;

use anyhow::Result;
use clap::Args;

use super::output::{Format, print, say};
use crate::core::api;
use crate::core::dataset::RoadUser;
use crate::core::present::{DisplayTable, headline, ranking_table};
use crate::core::ranking::{self, RankBy, RankOptions, Unit};
use crate::core::store::{Destination, Workspace};

const USUAL_ROWS: usize = 20;

#[derive(Args)]
pub struct RankArgs {
    /// [default: graph-bayes, or the run's only or tuned arm]
    #[arg(long)]
    arm: Option<String>,
    /// Use this run's last fits of the arm, with no new training
    #[arg(long)]
    run: Option<String>,
    #[arg(long, value_enum, default_value_t = RankOptions::default().unit)]
    unit: Unit,
    #[arg(long, value_enum, default_value_t = RankOptions::default().by)]
    by: RankBy,
    /// What a crash counts for, by its worst injury. 1,1,0 counts those that killed or seriously injured
    #[arg(long, value_name = "FATAL,SERIOUS,SLIGHT[,NONE]", value_delimiter = ',')]
    weights: Vec<f64>,
    /// Count only the crashes that hurt one
    #[arg(long, ignore_case = true)]
    road_user: Option<RoadUser>,
    /// The headline's share of the length, or of the junctions
    #[arg(long, value_name = "PERCENT", default_value_t = RankOptions::default().top)]
    top: f64,
    /// The data's licence or credit, to carry into what is written
    #[arg(long, value_name = "TEXT")]
    credit: Option<String>,
}

impl From<RankArgs> for RankOptions {
    fn from(RankArgs { arm, run, unit, by, weights, road_user, top, credit }: RankArgs) -> Self {
        let arm = arm.unwrap_or_else(|| if run.is_some() { String::new() } else { Self::default().arm });
        Self { arm, run, unit, by, weights, road_user, top, credit }
    }
}

pub fn rank(
    workspace: &Workspace,
    dataset: &str,
    options: &RankOptions,
    limit: Option<usize>,
    out: Option<&Destination>,
    format: Format,
) -> Result<()> {
    if let Some(out) = out {
        ranking::check_export_path(&out.path)?;
        workspace.check_destination(out)?;
    }
    let ranking = api::rank(workspace, dataset, options)?;
    let most = limit.unwrap_or(usize::MAX);
    if let Some(out) = out {
        api::save_ranking(workspace, dataset, &ranking, most, out)?;
        say(format!(
            "wrote {} {} to {}",
            ranking.rows.len().min(most),
            options.unit.name(),
            out.path.display()
        ));
    }
    let title = headline(&ranking).join(" ");
    match format {
        Format::Csv => {
            say(title);
            Ok(std::io::stdout().write_all(&ranking::csv(&ranking, most)?)?)
        }
        Format::Json => print(ranking::record(&ranking, most)?, Vec::new(), format),
        Format::Table | Format::Markdown | Format::Latex => print(
            (),
            vec![DisplayTable { title, ..ranking_table(&ranking, limit.unwrap_or(USUAL_ROWS)) }],
            format,
        ),
    }
}

pub fn report(workspace: &Workspace, name: &str, options: &RankOptions, out: &Destination) -> Result<()> {
    api::write_report(workspace, name, options, out)?;
    say(format!("wrote {}", out.path.display()));
    Ok(())
}
