//! The same days' crashes, moved to links at random. No honest model can predict them, and a model that
//! reads the future still does.

use geo::InteriorPoint;
use rand::SeedableRng;
use rand::seq::index;
use rand_chacha::ChaCha8Rng;

use super::Dataset;

impl Dataset {
    /// Each day has its own permutation of the links, so the past says nothing of the future. It is the
    /// same for every arm and seed, so they stay paired.
    pub(super) fn permuted(&self) -> Self {
        let mut permuted = self.clone();
        for crashes in permuted.crashes.chunk_by_mut(|a, b| a.day == b.day) {
            let mut random = ChaCha8Rng::seed_from_u64(u64::MAX);
            random.set_stream(crashes[0].day.0 as u64);
            let on_links: Vec<_> = crashes.chunk_by_mut(|a, b| a.link == b.link).collect();
            let links = index::sample(&mut random, self.network.link_count(), on_links.len());
            for (on_link, link) in on_links.into_iter().zip(links) {
                let place = self.network.link(link).geometry.interior_point();
                for crash in on_link {
                    crash.link = link as u32;
                    crash.position = place.map_or(crash.position, Into::into);
                }
            }
            crashes.sort_by_key(|crash| crash.link);
        }
        permuted
    }
}
