//! A worker's use of one GPU: opening it, and letting fits onto it as its free memory allows.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::core::cuda::{self, Card, Context};
use crate::core::models::Device;
use crate::core::present::memory_size;
use crate::core::store::{CardInUse, this_host};

/// The process that had the card before may take a moment to let go of it.
const PATIENCE: Duration = Duration::from_secs(3);
const LOOK_AGAIN: Duration = Duration::from_millis(100);

/// A worker's use of a card that others may be using too.
pub struct GpuShare {
    pub device: Device,
    /// `None` for a device that is not CUDA's, or that the driver no longer shows.
    card: Option<Card>,
    /// Set once the device is open. Only CUDA's have a context.
    opened: OnceLock<Option<Context>>,
    admitted: Arc<Admitted>,
}

#[derive(Default)]
struct Admitted {
    fits: AtomicUsize,
    bytes: AtomicU64,
    /// A Python model has the card.
    is_taken: AtomicBool,
}

/// A fit's place on the card, which it leaves when this is dropped.
pub struct Admission {
    admitted: Arc<Admitted>,
    bytes: u64,
}

impl Drop for Admission {
    fn drop(&mut self) {
        self.admitted.bytes.fetch_sub(self.bytes, SeqCst);
        self.admitted.is_taken.store(false, SeqCst);
        self.admitted.fits.fetch_sub(1, SeqCst);
    }
}

impl GpuShare {
    /// It takes nothing of the card until a fit is admitted.
    pub fn new(device: Device) -> Self {
        let card = match device {
            Device::Cuda(index) => cuda::cards().ok().and_then(|cards| cards.into_iter().nth(index)),
            _ => None,
        };
        Self { device, card, opened: OnceLock::new(), admitted: Arc::default() }
    }

    /// The same for one card whatever each process calls it, and fit for a file name.
    pub fn identity(&self) -> String {
        match &self.card {
            Some(card) => format!("cuda-{}", card.uuid),
            None => self.device.to_string(),
        }
    }

    /// The subject of a message about it.
    pub fn description(&self) -> String {
        format!("{} on {}", self.device, this_host())
    }

    pub fn card_in_use(&self) -> Option<CardInUse> {
        let card = self.card.as_ref().filter(|_| self.opened.get().is_some())?;
        Some(CardInUse { index: card.index, uuid: card.uuid.clone() })
    }

    pub fn fits_admitted(&self) -> usize {
        self.admitted.fits.load(SeqCst)
    }

    fn enter(&self, bytes: u64) -> Admission {
        self.admitted.fits.fetch_add(1, SeqCst);
        self.admitted.bytes.fetch_add(bytes, SeqCst);
        Admission { admitted: self.admitted.clone(), bytes }
    }

    /// For a process of unknown size: waits until the card has no other fit, and lets none on beside it.
    pub fn take_whole(&self, should_stop: impl Fn() -> bool) -> Option<Admission> {
        while self.fits_admitted() > 0 {
            if should_stop() {
                return None;
            }
            std::thread::sleep(LOOK_AGAIN);
        }
        self.admitted.is_taken.store(true, SeqCst);
        Some(self.enter(0))
    }

    /// Waits until a fit of `bytes` has room, or returns `None` if told to stop. An error says why the
    /// card cannot take it even alone. Only one thread calls it at a time.
    pub fn admit(&self, bytes: u64, should_stop: impl Fn() -> bool) -> Result<Option<Admission>> {
        let mut alone_since = Instant::now();
        while !should_stop() {
            let has_company = self.fits_admitted() > 0;
            match self.check_room(bytes) {
                _ if self.admitted.is_taken.load(SeqCst) => alone_since = Instant::now(),
                Ok(()) => return Ok(Some(self.enter(bytes))),
                Err(_) if has_company => alone_since = Instant::now(),
                Err(error) if alone_since.elapsed() > PATIENCE => return Err(error),
                Err(_) => {}
            }
            std::thread::sleep(LOOK_AGAIN);
        }
        Ok(None)
    }

    fn check_room(&self, bytes: u64) -> Result<()> {
        let Some(context) = self.open()? else { return Ok(()) };
        // The fits that are running may not have taken their memory yet, so it is counted again.
        let promised = self.admitted.bytes.load(SeqCst);
        let free = context.free_memory()?;
        if promised + bytes > free {
            bail!("has {} free, and a fit needs about {}", memory_size(free), memory_size(bytes));
        }
        Ok(())
    }

    pub fn open(&self) -> Result<Option<&Context>> {
        if let Some(context) = self.opened.get() {
            return Ok(context.as_ref());
        }
        let context = match (&self.card, self.device) {
            (Some(card), _) => Some(Context::open(card)?),
            (None, Device::Cuda(_)) => bail!("is no longer shown by the driver"),
            (None, _) => None,
        };
        Ok(self.opened.get_or_init(|| context).as_ref())
    }
}
