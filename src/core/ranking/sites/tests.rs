//! Sites on small networks that are drawn by hand.

use super::*;
use crate::core::dataset::{Casualties, Coverage, Day, Recorded};

/// Each street is cut at every point, and streets meet where they share one.
fn town(streets: &[(&str, Vec<(f64, f64)>)], crashes: &[(f64, f64)]) -> Dataset {
    let mut nodes: Vec<(f64, f64)> = Vec::new();
    let mut links = Vec::new();
    for (name, points) in streets {
        for pair in points.windows(2) {
            let ends = [pair[0], pair[1]].map(|point| {
                let known = nodes.iter().position(|node| (node.0 - point.0).hypot(node.1 - point.1) < 0.01);
                known.unwrap_or_else(|| {
                    nodes.push(point);
                    nodes.len() - 1
                }) as u32
            });
            links.push((
                ends,
                Link { geometry: pair.to_vec().into(), name: (*name).to_owned(), ..Link::default() },
            ));
        }
    }
    let network = Network::new(links, String::new());
    let index = crate::core::spatial::LineIndex::new(network.links().map(|link| &link.geometry));
    let crash = |&place: &(f64, f64)| Crash {
        day: Day(0),
        link: index.nearest(place.into(), 50.0).unwrap().line,
        position: place.into(),
        casualties: Casualties::default(),
        source_id: String::new(),
    };
    let coverage = Coverage { period: Period::starting(Day(0), 1), gaps: Vec::new() };
    Dataset {
        crashes: crashes.iter().map(crash).collect(),
        network,
        coverage,
        recorded: Recorded::default(),
        covariates: Vec::new(),
    }
}

fn sites(dataset: &Dataset, unit: Unit) -> Sites {
    Sites::new(dataset, &RankOptions { unit, ..RankOptions::default() }).unwrap()
}

fn along(y: f64, xs: impl IntoIterator<Item = i32>) -> Vec<(f64, f64)> {
    xs.into_iter().map(|x| (f64::from(x), y)).collect()
}

fn up(x: f64, ys: &[f64]) -> Vec<(f64, f64)> {
    ys.iter().map(|&y| (x, y)).collect()
}

#[test]
fn a_roundabout_is_one_junction_named_by_its_arms() {
    let ring = (0..=16)
        .map(|step| f64::from(step) * std::f64::consts::PI / 8.0)
        .map(|turn| (55.0 * turn.cos(), 55.0 * turn.sin()));
    let streets = [
        ("", ring.collect()),
        ("Bridge Road", along(0.0, [55, 500])),
        ("A4", along(0.0, [-55, -900])),
        ("Mill Lane", up(0.0, &[55.0, 300.0])),
    ];
    let sites = sites(&town(&streets, &[(0.0, -56.0), (70.0, 1.0), (100.0, 0.0)]), Unit::Junctions);
    assert_eq!(
        Vec::from_iter(sites.list.iter().map(|site| &site.name)),
        ["Bridge Road / Mill Lane / A4 (roundabout)"]
    );
    assert_eq!((sites.homes, sites.radius), (vec![Some(0), Some(0), None], Some(20.0)));
}

#[test]
fn a_crossing_of_divided_roads_is_one_junction_and_a_block_or_a_row_of_side_streets_is_not() {
    let crossing = [
        ("High Road", along(0.0, [-300, 0, 45, 300])),
        ("High Road", along(45.0, [-300, 0, 45, 300])),
        ("Park Way", up(0.0, &[-200.0, 0.0, 45.0, 200.0])),
        ("Park Way", up(45.0, &[-200.0, 0.0, 45.0, 200.0])),
    ];
    assert_eq!(sites(&town(&crossing, &[]), Unit::Junctions).list.len(), 1);
    let block = ["A Road", "B Road", "C Way", "D Way"]
        .into_iter()
        .zip(crossing)
        .map(|(name, (_, points))| (name, points));
    assert_eq!(sites(&town(&Vec::from_iter(block), &[]), Unit::Junctions).list.len(), 4);

    let names: Vec<String> = (0..20).map(|side| format!("Side Street {side}")).collect();
    let mut comb = vec![("High Road", along(0.0, (-1..=20).map(|side| 30 * side)))];
    comb.extend(
        (0..).zip(&names).map(|(side, name)| (name.as_str(), up(30.0 * f64::from(side), &[0.0, 200.0]))),
    );
    assert!(sites(&town(&comb, &[]), Unit::Junctions).list.iter().all(|site| site.nodes.len() <= 4));
}

#[test]
fn the_radius_allows_for_loose_positions() {
    let streets = [("High Road", along(0.0, [-300, 0, 300])), ("Mill Lane", up(0.0, &[0.0, 300.0]))];
    let loose = sites(&town(&streets, &[(25.0, -12.0), (100.0, 12.0), (200.0, 13.0)]), Unit::Junctions);
    assert_eq!((loose.radius, loose.homes), (Some(35.0), vec![Some(0), None, None]));
}

#[test]
fn a_divided_road_is_counted_once_and_cut_where_both_sides_are() {
    let mut streets = vec![
        ("High Road", along(0.0, (0..=8).map(|step| 250 * step))),
        ("HIGH ROAD", along(22.0, [0, 400, 1000, 1100, 1900, 2000])),
        ("", along(500.0, [0, 100])),
    ];
    for (name, x) in [("West Street", 0.0), ("Middle Street", 1000.0), ("East Street", 2000.0)] {
        streets.push((name, up(x, &[-100.0, 0.0, 22.0])));
    }
    let sites = sites(&town(&streets, &[]), Unit::Corridors);
    let high = sites.list.iter().filter(|site| site.name.eq_ignore_ascii_case("high road"));
    let mut high: Vec<_> =
        high.map(|site| (site.between.join(" - "), site.length.round(), site.links.len())).collect();
    high.sort_by(|a, b| a.0.cmp(&b.0));
    assert_eq!(
        high,
        [
            ("Middle Street - East Street".to_owned(), 1000.0, 7),
            ("West Street - Middle Street".to_owned(), 1000.0, 6)
        ]
    );
    assert_eq!(sites.whole_cost.round(), 2000.0 + 3.0 * 122.0 + 100.0);
}

#[test]
fn a_street_goes_on_across_a_gap_and_each_end_has_a_street() {
    let streets = [
        ("High Road", along(0.0, [0, 300])),
        ("High Road", along(0.0, [340, 600])),
        ("High Road", along(0.0, [3000, 3200])),
        ("Mill Lane", up(0.0, &[0.0, 100.0])),
        ("Kiln Lane", up(700.0, &[0.0, 100.0])),
    ];
    let sites = sites(&town(&streets, &[]), Unit::Corridors);
    let high: Vec<_> = sites
        .list
        .iter()
        .filter(|site| site.name == "High Road")
        .map(|site| site.between.join(" - "))
        .collect();
    assert_eq!(high, ["Mill Lane - near Kiln Lane", "the road's end - the road's end"]);
}
