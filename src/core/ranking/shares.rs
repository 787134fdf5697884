//! How each link's forecast is shared among the sites that it reaches.

use std::collections::BTreeMap;

use super::sites::Sites;
use crate::core::dataset::{Dataset, Past};

/// Where along a link its crashes happen is partly chance, so its own record counts for half at this many.
const POSITION_PRIOR: f64 = 3.0;

/// One link's part in one site.
pub struct Share {
    pub link: usize,
    pub site: usize,
    /// For a link of its length.
    pub usual: f64,
    /// Given where its own crashes were.
    pub own: f64,
}

pub fn shares(past: Past, dataset: &Dataset, sites: &Sites) -> Vec<Share> {
    let links = 0..sites.at_ends.len();
    let whole =
        |link: usize| Some(Share { link, site: sites.at_ends[link][0]? as usize, usual: 1.0, own: 1.0 });
    let mut shares: Vec<Share> =
        links.clone().filter(|&link| sites.is_inside[link]).filter_map(whole).collect();
    let Some(radius) = sites.radius else { return shares };

    // By link and site: the crashes, and the metres of the link that are within the radius.
    let mut parts: BTreeMap<(usize, usize), (f64, f64)> = BTreeMap::new();
    let mut on_links = vec![0.0; links.len()];
    for (crash, site) in
        sites.crashes(dataset, past.lookback(None)).filter(|(crash, _)| !sites.is_inside[crash.link as usize])
    {
        on_links[crash.link as usize] += 1.0;
        if let Some(site) = site {
            parts.entry((crash.link as usize, site)).or_default().0 += 1.0;
        }
    }
    let length = |link: usize| past.segments()[link].length;
    let mut zones = vec![0.0; links.len()];
    let arms = links.filter(|&link| !sites.is_inside[link]);
    for link in arms.clone() {
        let ends = sites.at_ends[link].into_iter().flatten();
        for site in ends.clone() {
            let metres = radius.min(length(link) / ends.clone().count() as f64);
            parts.entry((link, site as usize)).or_default().1 += metres;
            zones[link] += metres;
        }
    }
    let near: f64 = parts.values().map(|(crashes, _)| crashes).sum();
    let zone_metres: f64 = zones.iter().sum();
    // Crashes for each metre at junctions, and elsewhere. With no records they are the same.
    let all_metres: f64 = arms.map(length).sum();
    let dense = (near + zone_metres / all_metres) / zone_metres;
    let sparse = (on_links.iter().sum::<f64>() - near + 1.0 - zone_metres / all_metres)
        / (all_metres - zone_metres).max(1.0);
    for ((link, site), (crashes, metres)) in parts {
        let usual = dense * metres
            / (dense * zones[link] + sparse * (length(link) - zones[link])).max(f64::MIN_POSITIVE);
        let own = (crashes + POSITION_PRIOR * usual) / (on_links[link] + POSITION_PRIOR);
        shares.push(Share { link, site, usual, own });
    }
    shares
}
