//! Small datasets for tests.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

/// Link `l` is `10 (l + 1)` metres long. Crashes are `(day, link)`, and days 0 to 1499 are covered.
pub fn dataset(ends: &[[u32; 2]], crashes: &[(i32, u32)]) -> Dataset {
    let links = ends.iter().zip(1..).map(|(&ends, number)| {
        let geometry = vec![(0.0, f64::from(number)), (10.0 * f64::from(number), f64::from(number))].into();
        (
            ends,
            Link {
                geometry,
                class: format!("class {}", number % 3),
                name: String::new(),
                source_id: String::new(),
            },
        )
    });
    let mut crashes: Vec<_> = (crashes.iter())
        .map(|&(day, link)| Crash {
            day: Day(day),
            link,
            position: (0.0, 0.0).into(),
            casualties: Casualties {
                serious: (day % 5 == 0).into(),
                slight: 1,
                pedestrians: (day % 3 == 0).into(),
                ..Casualties::default()
            },
            source_id: String::new(),
        })
        .collect();
    crashes.sort_by_key(|crash| (crash.day, crash.link));
    Dataset {
        network: Network::new(links, String::new()),
        crashes,
        coverage: Coverage { period: Period::starting(Day(0), 1500), gaps: Vec::new() },
        recorded: Recorded { severity: true, road_users: true, ..Recorded::default() },
        covariates: Vec::new(),
    }
}

/// An isolated link, a loop, parallel links and a hub, then a random tangle, up to `links` in all.
/// Low-numbered links have the most crashes.
pub fn awkward(links: usize, crashes: usize) -> Dataset {
    let mut random = ChaCha8Rng::seed_from_u64(links as u64);
    let mut ends = vec![[0, 1], [2, 2], [2, 3], [3, 2], [2, 3]];
    ends.extend((4..21).map(|spoke| [3, spoke]));
    ends.extend((21..links as u32).map(|junction| [random.random_range(4..junction), junction]));
    ends.truncate(links);
    let mut crash = || (random.random_range(0..1500), (random.random::<f64>().powi(3) * links as f64) as u32);
    let mut dataset = dataset(&ends, &(0..crashes).map(|_| crash()).collect::<Vec<_>>());
    let speeds = (0..links).map(|link| [30.0, 50.0, 50.0, f32::NAN][link % 4]).collect();
    dataset.covariates.push(Covariate::snapshot(SPEED_LIMIT, Source::Road, speeds));
    dataset
}
