//! `rank`, `site`, `changes` and `report`.

use std::io::Write;

use anyhow::Result;
use clap::Args;

use super::output::{Format, print, print_list, say};
use crate::core::api;
use crate::core::dataset::{Day, RoadUser};
use crate::core::present::{
    DisplayTable, changes_table, crashes_table, headline, ranking_table, site_lines, site_name, years_table,
};
use crate::core::ranking::{self, RankBy, RankOptions, Unit};
use crate::core::store::{Destination, Workspace};
use crate::tui::site_as_text;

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
    /// Use no records before this day
    #[arg(long, value_name = "DAY")]
    from: Option<Day>,
    /// Rank as of this day, with no later records
    #[arg(long, value_name = "DAY")]
    to: Option<Day>,
    /// The years that each site's crashes are counted over
    #[arg(long, value_name = "N", default_value_t = RankOptions::default().years)]
    years: u32,
    /// A crash this close to a junction is the junction's [default: 20 to 50, to suit the geocoding]
    #[arg(long, value_name = "METRES")]
    junction_radius: Option<f64>,
    #[arg(long, value_name = "METRES", default_value_t = RankOptions::default().corridor_length)]
    corridor_length: f64,
}

impl From<RankArgs> for RankOptions {
    fn from(args: RankArgs) -> Self {
        let RankArgs {
            arm,
            run,
            unit,
            by,
            weights,
            road_user,
            top,
            credit,
            from,
            to,
            years,
            junction_radius,
            corridor_length,
        } = args;
        let arm = arm.unwrap_or_else(|| if run.is_some() { String::new() } else { Self::default().arm });
        Self {
            arm,
            run,
            unit,
            by,
            weights,
            road_user,
            top,
            credit,
            from,
            to,
            years,
            junction_radius,
            corridor_length,
        }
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

pub fn site(
    workspace: &Workspace,
    dataset: &str,
    site: &str,
    mut options: RankOptions,
    format: Format,
) -> Result<()> {
    options.unit = Unit::of_id(site).unwrap_or(options.unit);
    let ranking = api::rank(workspace, dataset, &options)?;
    let row = ranking.find(site)?;
    let record = ranking::site_record(&ranking, row)?;
    if format == Format::Csv {
        return print_list(&["site_id", "date"], &record["crashes"], Vec::new(), format);
    }
    let mut lines = vec![("id".to_owned(), ranking.ids()?.of(&row.site)?)];
    for (label, text) in site_lines(&ranking, row) {
        lines.push((label, text.replace('\n', "; ")));
    }
    let tables = vec![
        DisplayTable::of_lines(format!("{}. {}", row.rank, site_name(row)), lines),
        years_table(&ranking.years_at(row)),
        crashes_table(&ranking, row, USUAL_ROWS),
    ];
    print(record, tables, format)?;
    if format == Format::Table {
        write!(std::io::stdout(), "\n{}", site_as_text(&ranking, row))?;
    }
    Ok(())
}

pub fn changes(
    workspace: &Workspace,
    dataset: &str,
    options: &RankOptions,
    since: Option<Day>,
    limit: Option<usize>,
    format: Format,
) -> Result<()> {
    let [then, now] = &api::rank_then_and_now(workspace, dataset, options, since)?;
    let changes = ranking::changes(then, now, limit)?;
    print_list(
        &["change", "site_id", "name"],
        &changes,
        vec![changes_table(&changes, [then, now], limit)],
        format,
    )
}

pub fn report(
    workspace: &Workspace,
    name: &str,
    title: Option<&str>,
    options: &RankOptions,
    out: &Destination,
) -> Result<()> {
    api::write_report(workspace, name, title, options, out)?;
    say(format!("wrote {}", out.path.display()));
    Ok(())
}
