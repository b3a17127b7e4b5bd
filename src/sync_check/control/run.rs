//! Starts a run, and clears up after it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsFd;
use std::path::Path;

use nix::errno::Errno;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::buffers::Buffers;
use super::clock::Clock;
use super::driver::{Driver, Limits};
use super::leftovers::Leftovers;
use super::life;
use super::memory::Memories;
use super::output::Pipe;
use super::record::{Ending, Record};
use super::world::{Stirred, World};
use crate::error::Error;
use crate::os::affinity::{Affinity, Cpu};
use crate::os::tracing::launch::{Refusal, launch};
use crate::sync_check::code::stacks::Stacks;
use crate::sync_check::order::schedule::Schedule;
use crate::sync_check::settings::Injection;
use crate::text::printable;

const PIPE_SIZE: usize = 1 << 20;

pub struct Plan<'a> {
    pub command: &'a [OsString],
    pub stdin: File,
    /// Fixes the order.
    pub seed: u64,
    /// Fixes the date and the random bytes.
    pub world_seed: u64,
    /// With the number of steps among which the seed picks the one for it.
    pub injection: Option<(Injection, u64)>,
    pub limits: Limits,
}

/// However it ends, none of the program's processes or objects is left.
pub fn run(plan: &Plan<'_>, stacks: &mut Stacks, tick: &mut dyn FnMut()) -> Result<Record, Error> {
    // Only one process runs at a time, and a switch is far cheaper than waking another CPU.
    let mut affinity = Affinity::of_this_process();
    affinity.pin(Cpu::current());
    let mut world = start(plan, stacks)?;
    let mut schedule = Schedule::new(plan.seed);
    let injection =
        plan.injection.map(|(injection, steps)| (injection, schedule.below(steps.max(1))));
    let limits = &plan.limits;
    let mut driver =
        Driver { limits, schedule, injection, steps: 0, futile_steps: 0, stuck_since: None };
    let ending = driver.drive(&mut world, tick)?;

    let World { tracer, mut leftovers, processes, stdout, stderr, .. } = world;
    drop(tracer);
    if matches!(ending, Ending::Finished) && plan.injection.is_none() {
        leftovers.spare_ordinary_files();
    }
    Ok(Record {
        seed: plan.seed,
        ending,
        trace: world.trace,
        memories: world.memories,
        processes: processes.len(),
        steps: driver.steps,
        status: processes[0].status,
        stdout: stdout.printed,
        stderr: stderr.printed,
        leftovers: leftovers.remove(),
        doublings: world.buffers.doublings,
        caveats: world.caveats,
    })
}

fn start<'a>(plan: &Plan<'_>, stacks: &'a mut Stacks) -> Result<World<'a>, Error> {
    let no_pipe = |cause: Errno| {
        Error::system("make a pipe", cause, "raise the limit on open files (ulimit -n)")
    };
    let ((stdout, its_stdout), (stderr, its_stderr)) =
        (Pipe::open().map_err(no_pipe)?, Pipe::open().map_err(no_pipe)?);
    let refused = |refusal: Refusal| explain(&refusal, Path::new(&plan.command[0]));
    let (tracer, first) =
        launch(plan.command, [plan.stdin.as_fd(), its_stdout.as_fd(), its_stderr.as_fd()])
            .map_err(refused)?;
    let mut random = ChaCha8Rng::seed_from_u64(plan.world_seed);
    random.set_stream(1);
    let mut world = World {
        tracer,
        leftovers: Leftovers::default(),
        stacks,
        tasks: BTreeMap::new(),
        births: 0,
        processes: Vec::new(),
        spaces: Vec::new(),
        memories: Memories::default(),
        trace: Vec::new(),
        clock: Clock::new(random.next_u64()),
        random,
        stdout,
        stderr,
        scratch: vec![0; PIPE_SIZE],
        buffers: Buffers::default(),
        progress: 0,
        takers: HashMap::new(),
        stirred: Stirred::Nothing,
        surprise: None,
        reaches_outside: false,
        counts_cpu_time: false,
        caveats: BTreeSet::new(),
        is_unwatched: false,
    };
    life::begin(&mut world, first).map_err(|cause| refused(Refusal::Trace(cause)))?;
    Ok(world)
}

fn explain(refusal: &Refusal, program: &Path) -> Error {
    let name = printable(program);
    match *refusal {
        Refusal::Fork(cause) => Error::system(
            format_args!("start {name}"),
            cause,
            "raise the limit on processes (ulimit -u)",
        ),
        Refusal::Trace(cause) => Error::system(
            format_args!("trace {name}"),
            cause,
            "allow ptrace (sysctl kernel.yama.ptrace_scope=1, or docker run --cap-add SYS_PTRACE), \
             and use no debugger on this",
        ),
        Refusal::Exec(cause) => {
            let is_source = program
                .extension()
                .is_some_and(|it| ["c", "cc", "cpp", "rs"].iter().any(|known| it == *known));
            let way_out = match cause {
                _ if is_source && program.is_file() => {
                    "compile it first, with cc -g -pthread, and give the result".to_owned()
                }
                Errno::ENOENT if program.is_file() && program.components().count() == 1 => {
                    format!("write ./{name}")
                }
                Errno::ENOENT => "check the path, and that it is built".to_owned(),
                _ => "give a program that you may run".to_owned(),
            };
            Error::system(format_args!("run {name}"), cause, &way_out)
        }
    }
}
