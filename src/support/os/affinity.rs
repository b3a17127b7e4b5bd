//! Which CPU a process runs on, always within those that the user allows it.

use nix::sched::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity, sched_yield};
use nix::unistd::Pid;

const THIS_PROCESS: Pid = Pid::from_raw(0);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cpu(pub u16);

impl Cpu {
    pub fn current() -> Option<Self> {
        sched_getcpu().ok().map(|cpu| Self(cpu as u16))
    }
}

pub fn yield_cpu() {
    _ = sched_yield();
}

/// Dropping it unpins the process.
#[derive(Clone)]
pub struct Affinity {
    /// Empty if the kernel would not tell, and then nothing is pinned.
    allowed: Vec<Cpu>,
    /// The mask as we last left it. If it differs, the user has run `taskset` on us.
    mask: CpuSet,
    pinned_to: Option<Cpu>,
}

impl Affinity {
    pub fn of_this_process() -> Self {
        let mask = sched_getaffinity(THIS_PROCESS).unwrap_or_default();
        let allowed = (0..CpuSet::count()).filter(|&cpu| mask.is_set(cpu) == Ok(true));
        Self { allowed: allowed.map(|cpu| Cpu(cpu as u16)).collect(), mask, pinned_to: None }
    }

    pub fn allowed(&self) -> &[Cpu] {
        &self.allowed
    }

    /// For how many CPUs a container's quota pays, if those are fewer than are allowed.
    /// Ask before pinning.
    pub fn quota(&self) -> Option<usize> {
        let usable = std::thread::available_parallelism().ok()?.get();
        (usable < self.allowed.len()).then_some(usable)
    }

    /// Stays on `cpu` if that is allowed, and otherwise lets the kernel choose.
    pub fn pin(&mut self, cpu: Option<Cpu>) {
        if cpu == self.pinned_to {
            return;
        }
        if sched_getaffinity(THIS_PROCESS) != Ok(self.mask) {
            self.pinned_to = None;
            *self = Self::of_this_process();
        }
        let mask = match cpu.filter(|cpu| self.allowed.contains(cpu)) {
            Some(cpu) => mask_of(&[cpu]),
            None => mask_of(&self.allowed),
        };
        if mask != self.mask && sched_setaffinity(THIS_PROCESS, &mask).is_ok() {
            self.mask = mask;
        }
        self.pinned_to = cpu;
    }
}

impl Drop for Affinity {
    fn drop(&mut self) {
        self.pin(None);
    }
}

fn mask_of(cpus: &[Cpu]) -> CpuSet {
    let mut mask = CpuSet::new();
    cpus.iter().for_each(|cpu| _ = mask.set(cpu.0.into()));
    mask
}
