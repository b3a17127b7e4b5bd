//! The living threads of a run, and all its processes.

pub mod caught_call;
mod fingerprint;
pub mod loops;
pub mod page_cache;
pub mod real_memory;
pub mod task;
pub mod thread;
pub mod tracking;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};
use std::process::ExitStatus;
use std::time::Duration;

use nix::libc::SIGKILL;
use nix::unistd::Pid;

use self::thread::Thread;
use super::tasks::task::{Next, State, Task};
use crate::checkers::os::tracing::tracee::Tracee;
use crate::checkers::os::tracing::tracer::Tracer;
use crate::checkers::sync::model::ids::{ProcessId, TaskId};

#[derive(Default)]
pub struct Tasks {
    /// Dropping the tracer kills the tasks.
    tracer: Tracer,
    /// In order of creation.
    living: Vec<Task>,
    /// The index in `living` of each task that has been created. A step asks for its task very often.
    places: Vec<Option<usize>>,
    /// Where the C library keeps the id of each thread, which is within its `pthread_t`.
    id_addresses: Vec<(ProcessId, u64, TaskId)>,
    /// Living or not, those that are not the first of their process.
    threads: BTreeMap<TaskId, ProcessId>,
    steps: u64,
    processes: Vec<ProcessState>,
}

struct ProcessState {
    /// Its first thread, whose id is its pid.
    leader: Tracee,
    parent: Option<ProcessId>,
    status: Option<ExitStatus>,
    has_stopped: bool,
    /// What it or an ancestor has arranged to learn from SIGCHLD.
    interest_in_children: Interest,
    /// It has asked for a signal at its parent's death.
    heeds_parent: bool,
    is_reaped: bool,
    cpu_time: Duration,
    /// The descriptors whose open file no other process has, and so share no offset.
    sole_descriptors: BTreeSet<i32>,
}

/// What a process can learn from a signal.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    None,
    ThatItCame,
    /// It gets a `siginfo_t`, which names the first sender only.
    WhoSentIt,
}

impl Index<TaskId> for Tasks {
    type Output = Task;

    fn index(&self, id: TaskId) -> &Task {
        self.get(id).expect("the task lives")
    }
}

impl IndexMut<TaskId> for Tasks {
    fn index_mut(&mut self, id: TaskId) -> &mut Task {
        &mut self.living[self.places[id.0 as usize].expect("the task lives")]
    }
}

impl Tasks {
    pub fn new(tracer: Tracer) -> Self {
        Self { tracer, ..Self::default() }
    }

    pub fn tracer(&mut self) -> &mut Tracer {
        &mut self.tracer
    }

    /// How often any task has stopped. Memory that was read since the last stop is still current.
    pub fn stops(&self) -> u64 {
        self.tracer.stops()
    }

    pub fn thread_and_tracer(&mut self, id: TaskId) -> (&mut Thread, &mut Tracer) {
        let place = self.places[id.0 as usize].expect("the task lives");
        (self.living[place].thread_mut(), &mut self.tracer)
    }

    /// A process that has ended is left alone, since its pid may be another's by now.
    pub fn kill(&self, process: ProcessId) {
        if self.status(process).is_none() {
            self.leader(process).signal(SIGKILL);
        }
    }

    pub fn add(&mut self, task: impl FnOnce(TaskId) -> Task) -> TaskId {
        let id = TaskId(self.births());
        let task = task(id);
        if task.thread().tracee() != self.leader(task.actor().process) {
            self.threads.insert(id, task.actor().process);
        }
        self.places.push(Some(self.living.len()));
        self.living.push(task);
        id
    }

    pub fn note_id_address(&mut self, id: TaskId, address: u64) {
        self.id_addresses.push((self[id].actor().process, address, id));
    }

    /// The latest one, living or not, that has had this `pthread_t`.
    pub fn thread_at(&self, process: ProcessId, handle: u64) -> Option<TaskId> {
        const HANDLE_SIZE: u64 = 2048;
        self.id_addresses
            .iter()
            .rfind(|it| it.0 == process && it.1.wrapping_sub(handle) < HANDLE_SIZE)
            .map(|it| it.2)
    }

    pub fn threads(&self) -> &BTreeMap<TaskId, ProcessId> {
        &self.threads
    }

    pub fn remove(&mut self, is_gone: impl Fn(&Task) -> bool) {
        self.living.iter().for_each(|task| self.places[task.id().0 as usize] = None);
        self.living.retain(|task| !is_gone(task));
        for (place, task) in self.living.iter().enumerate() {
            self.places[task.id().0 as usize] = Some(place);
        }
    }

    pub fn get(&self, id: TaskId) -> Option<&Task> {
        self.living.get((*self.places.get(id.0 as usize)?)?)
    }

    pub fn iter(&self) -> impl Iterator<Item = (TaskId, &Task)> {
        self.living.iter().map(|task| (task.id(), task))
    }

    pub fn all(&self) -> impl Iterator<Item = &Task> {
        self.living.iter()
    }

    pub fn ids(&self) -> Vec<TaskId> {
        self.living.iter().map(Task::id).collect()
    }

    pub fn of(&self, process: ProcessId) -> impl Iterator<Item = TaskId> {
        self.iter().filter(move |(_, task)| task.actor().process == process).map(|(id, _)| id)
    }

    pub fn count(&self) -> usize {
        self.living.len()
    }

    pub fn births(&self) -> u32 {
        self.places.len() as u32
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub fn count_step(&mut self) {
        self.steps += 1;
    }

    pub fn add_process(&mut self, leader: Tracee, parent: Option<ProcessId>) -> ProcessId {
        parent.into_iter().for_each(|it| self.note_descriptors_shared(it));
        let process = ProcessState {
            leader,
            parent,
            status: None,
            has_stopped: false,
            interest_in_children: parent.map_or(Interest::None, |it| self.interest_in_children(it)),
            heeds_parent: false,
            is_reaped: false,
            cpu_time: Duration::ZERO,
            sole_descriptors: BTreeSet::new(),
        };
        self.processes.push(process);
        ProcessId(self.processes.len() as u16 - 1)
    }

    pub fn end_process(&mut self, process: ProcessId, status: ExitStatus) {
        self.processes[process.index()].status = Some(status);
        self.remove(|task| task.actor().process == process);
    }

    pub fn note_stopped(&mut self, process: ProcessId) {
        self.processes[process.index()].has_stopped = true;
    }

    /// At any time.
    pub fn has_stopped(&self, process: ProcessId) -> bool {
        self.processes[process.index()].has_stopped
    }

    pub fn note_interest_in_children(&mut self, process: ProcessId, interest: Interest) {
        let known = &mut self.processes[process.index()].interest_in_children;
        *known = interest.max(*known);
    }

    pub fn interest_in_children(&self, process: ProcessId) -> Interest {
        self.processes[process.index()].interest_in_children
    }

    pub fn note_heeding_parent(&mut self, process: ProcessId) {
        self.processes[process.index()].heeds_parent = true;
    }

    /// The children, living or not, that have asked for a signal at the death of `parent`.
    pub fn children_that_heed(&self, parent: ProcessId) -> impl Iterator<Item = ProcessId> {
        let all = (0..).map(ProcessId).zip(&self.processes);
        all.filter(move |(_, it)| it.parent == Some(parent) && it.heeds_parent).map(|it| it.0)
    }

    /// The process has opened a file, or with `is_sole` false has closed or replaced a descriptor.
    pub fn note_descriptor(&mut self, process: ProcessId, descriptor: i32, is_sole: bool) {
        let sole = &mut self.processes[process.index()].sole_descriptors;
        _ = if is_sole { sole.insert(descriptor) } else { sole.remove(&descriptor) };
    }

    /// Another process may now have any of its open files.
    pub fn note_descriptors_shared(&mut self, process: ProcessId) {
        self.processes[process.index()].sole_descriptors.clear();
    }

    pub fn is_sole_descriptor(&self, process: ProcessId, descriptor: i32) -> bool {
        self.processes[process.index()].sole_descriptors.contains(&descriptor)
    }

    pub fn note_reaped(&mut self, process: ProcessId) {
        self.processes[process.index()].is_reaped = true;
    }

    pub fn unreaped_children(&self, parent: ProcessId) -> impl Iterator<Item = ProcessId> {
        let all = (0..).map(ProcessId).zip(&self.processes);
        all.filter(move |(_, it)| it.parent == Some(parent) && !it.is_reaped).map(|it| it.0)
    }

    pub fn processes_born(&self) -> usize {
        self.processes.len()
    }

    pub fn living_processes(&self) -> Vec<ProcessId> {
        let all = (0..).map(ProcessId).zip(&self.processes);
        all.filter(|(_, process)| process.status.is_none()).map(|(id, _)| id).collect()
    }

    /// The process, living or not, that has or had this pid or a living thread with it.
    pub fn process_by_pid(&self, pid: i32) -> Option<ProcessId> {
        let tracee = Tracee(Pid::from_raw(pid));
        let led = self.processes.iter().rposition(|process| process.leader == tracee);
        let thread = || self.all().find(|task| task.thread().tracee() == tracee);
        led.map(|index| ProcessId(index as u16)).or_else(|| Some(thread()?.actor().process))
    }

    pub fn leader(&self, process: ProcessId) -> Tracee {
        self.processes[process.index()].leader
    }

    pub fn parent(&self, process: ProcessId) -> Option<ProcessId> {
        self.processes[process.index()].parent
    }

    /// Its oldest ancestor in the run.
    pub fn root_of(&self, process: ProcessId) -> ProcessId {
        self.parent(process).map_or(process, |parent| self.root_of(parent))
    }

    pub fn status(&self, process: ProcessId) -> Option<ExitStatus> {
        self.processes[process.index()].status
    }

    /// Gives all the processor time that it has then used.
    pub fn charge(&mut self, process: ProcessId, time: Duration) -> Duration {
        self.processes[process.index()].cpu_time += time;
        self.processes[process.index()].cpu_time
    }

    /// The processor time of its children that have ended, and of theirs.
    pub fn time_of_children(&self, parent: ProcessId) -> Duration {
        let all = (0..).map(ProcessId).zip(&self.processes);
        let ended = all.filter(|(_, it)| it.parent == Some(parent) && it.status.is_some());
        ended.map(|(id, child)| child.cpu_time + self.time_of_children(id)).sum()
    }

    /// Something has changed, other than a lock's being taken or dropped, so any loop may end.
    pub fn note_progress(&mut self) {
        self.living.iter_mut().for_each(|task| task.looping_mut().forget());
    }

    /// What one thread does may end another's loop.
    pub fn rouse_spinning_siblings(&mut self, id: TaskId) {
        let spins = |task: &Task| task.state() == State::Spinning;
        let process = self.get(id).filter(|task| !spins(task)).map(|task| task.actor().process);
        let siblings = self.living.iter_mut().filter(|it| Some(it.actor().process) == process);
        siblings.filter(|it| spins(it)).for_each(|it| it.set_state(State::Ready(Next::Respin)));
    }
}
