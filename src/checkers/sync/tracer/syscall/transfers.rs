//! Reading and writing, on files, pipes, sockets and POSIX message queues.

use std::os::unix::fs::MetadataExt;

use nix::libc::{self, EAGAIN, STDIN_FILENO, STDOUT_FILENO};

use super::call::prelude::*;
use super::files::{effect_on_number, shares_offset};
use super::kernel_accesses;
use crate::checkers::os::process::{Descriptor, bytes_in_pipe, descriptors, is_nonblocking};
use crate::checkers::sync::model::fact::{Channel, Passage};
use crate::checkers::sync::model::footprint::Shortcut;
use crate::checkers::sync::tracer::state::current::clock::UsesClock;
use crate::checkers::sync::tracer::state::current::files::UsesFiles;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;

const SIGNAL_FILE: &str = "anon_inode:[signalfd]";
const MOST_VECTORS: u64 = 1024;
/// The size of a `struct iovec`, and of what a `struct msghdr` has before its vectors.
const VECTOR_SIZE: u64 = 16;
/// Where a `struct msghdr` has the length of its ancillary data.
const CONTROL_LENGTH: u64 = 40;

struct Transfer {
    descriptor: i32,
    is_sending: bool,
    data: Payload,
    /// It waits for all of its data.
    can_be_partial: bool,
    is_timed: bool,
    /// It has an offset of its own, and leaves that of the file alone.
    is_positional: bool,
    file: Option<OpenFile>,
}

#[derive(Clone, Copy)]
enum Payload {
    Buffer([u64; 2]),
    /// The address of the first, and how many.
    Vectors([u64; 2]),
    Message(u64),
}

pub fn decode(number: Sysno, arguments: Arguments) -> Decoded {
    use Sysno::*;
    let [_, address, length, ..] = arguments.0;
    let (buffer, vectors) =
        (Payload::Buffer([address, length]), Payload::Vectors([address, length]));
    let (is_sending, data) = match number {
        read | pread64 | recvfrom | mq_timedreceive => (false, buffer),
        write | pwrite64 | sendto | mq_timedsend => (true, buffer),
        readv | preadv | preadv2 => (false, vectors),
        writev | pwritev | pwritev2 | vmsplice => (true, vectors),
        recvmsg => (false, Payload::Message(address)),
        sendmsg => (true, Payload::Message(address)),
        _ => return None,
    };
    let can_be_partial = match number {
        write | sendto => length > libc::PIPE_BUF as u64,
        recvfrom => arguments.int(3) & libc::MSG_WAITALL != 0,
        _ => matches!(number, writev | sendmsg),
    };
    let (descriptor, is_timed) =
        (arguments.int(0), matches!(number, mq_timedsend | mq_timedreceive));
    let is_positional = matches!(number, pread64 | preadv);
    Some(Box::new(Transfer {
        is_positional,
        descriptor,
        is_sending,
        data,
        can_be_partial,
        is_timed,
        file: None,
    }))
}

impl Syscall for Transfer {
    fn effects(&self, caller: &Current<'_>, exit: Option<&Exit>) -> Vec<Effect> {
        let mut effects = Vec::from_iter(effect_on_number(caller, self.descriptor, Read));
        // The next read gets other data, so a loop around this one does not merely poll.
        if !self.is_sending && !self.is_positional && exit.is_some_and(|it| it.result > 0) {
            effects.push(Write.of(Object::Descriptor(caller.process(), self.descriptor)));
        }
        match self.file() {
            None => {}
            Some(file) if caller.files().output().is_named(file.name()) => {
                let prints = self.is_sending && caller.files().output().is_stdout(file.name());
                effects.extend(prints.then_some(Write.of(Object::Stdout)));
            }
            Some(file) if file.name() == SIGNAL_FILE => {
                let signals = Object::Signals(caller.process());
                effects.push(Read.of(signals));
                effects.extend(
                    caller.may_have_siblings().then_some(Write.of(signals).unsynchronised()),
                );
            }
            Some(file) if file.is_regular() && !self.is_timed => {
                effects.extend(self.effects_on_file(caller, file))
            }
            Some(file) => effects.extend(self.effects_on_stream(caller, file, exit)),
        }
        effects
    }

    /// A message on a socket can carry descriptors.
    fn may_change_descriptors(&self) -> bool {
        matches!(self.data, Payload::Message(_))
    }

    fn condition(&self, current: &mut Current<'_>) -> Option<EnablingCondition> {
        let file =
            OpenFile::of(current, self.descriptor).filter(|it| it.is_pipe() && !self.is_sending)?;
        let (inode, pid) = (file.metadata().ino(), current.tracee().0);
        let (process, id) = (current.process(), self.descriptor);
        let is_reader = current.footprints()?.descriptors.reads(process, id);
        if !is_reader
            || matches!(self.data, Payload::Buffer([_, 0]))
            || is_nonblocking(pid, self.descriptor) != Ok(false)
            || current.clock().timers().has_file(inode)
        {
            return None;
        }
        let is_met = bytes_in_pipe(pid, self.descriptor).ok()? > 0
            || !current.footprints()?.descriptors.has_writer(inode);
        Some(EnablingCondition {
            object: file.object(current, Part::Contents),
            is_met,
            need: Some(1),
        })
    }

    fn enter(&mut self, current: &mut Current<'_>, request: &mut Request) -> nix::Result<Route> {
        self.file = OpenFile::of(current, self.descriptor);
        if self.is_sending {
            self.touch(current, u64::MAX, Direction::Read);
        }
        self.vectors(current).for_each(|slot| request.alias_pointer_at(current, slot));
        if self.is_timed {
            request.limit_time(current, 4, Limit::Date(libc::CLOCK_REALTIME));
        }
        if self.can_be_partial {
            request.block_ignored_signals(current)?;
        }
        let process = current.process();
        if self.is_sending && matches!(self.data, Payload::Message(_)) {
            current.tasks_mut().note_descriptors_shared(process);
        }
        if let (true, Payload::Message(header)) = (self.is_sending, self.data)
            && current.memory().read(header.wrapping_add(CONTROL_LENGTH)) != Ok([0])
        {
            current.doubt(Incompleteness::UnknownCall("a descriptor in a message"));
        }
        Ok(Route::Kernel)
    }

    fn leave(&mut self, current: &mut Current<'_>, exit: &mut Exit) -> nix::Result<Progress> {
        let name = self.file().map(OpenFile::name);
        // Had another task not changed the flags first, the call would have waited.
        if let Some(file) = self.file().filter(|it| it.is_pipe() && exit.result < 0)
            && current.search().is_some_and(|it| {
                it.descriptors.is_adjusted_by_another(file.metadata().ino(), current.id)
            })
        {
            let shortcut = Shortcut::holding_back(file.object(current, Part::Contents));
            current.doubt(Incompleteness::WrongShortcut(shortcut));
        }
        let Ok(count) = u64::try_from(exit.result) else { return Ok(Progress::None) };
        let (kind, bytes) = (0, count);
        self.tell(
            current,
            if self.is_sending {
                Passage::Sends { kind, bytes }
            } else {
                Passage::Receives { kind, bytes }
            },
        );
        if self.is_sending {
            if self.file().is_some_and(OpenFile::is_regular) {
                current.files_mut().count_written(count);
            }
            current.drain_output();
            if let (STDOUT_FILENO, Payload::Buffer([address, length])) =
                (self.descriptor, self.data)
            {
                let (process, tracee) = (current.process(), current.tracee());
                current.files_mut().buffers_mut().write(process, tracee, address, length);
            }
        } else if count > 0 {
            self.touch(current, count, Direction::Write);
        } else {
            if self.descriptor == STDIN_FILENO && name == Some("/dev/null") {
                current.journal_mut().add_caveat(Caveat::EmptyInput);
            }
            return Ok(Progress::None);
        }
        Ok(Progress::Made)
    }

    fn block(&self, current: &mut Current<'_>) {
        if !self.is_sending {
            self.tell(current, Passage::Waits);
        } else if self.can_be_partial {
            current.doubt(Incompleteness::UnknownCall("a long write that blocks"));
        }
    }

    fn awaited(&self, current: &Current<'_>) -> Option<Awaited> {
        if self.is_timed {
            return Some(if self.is_sending {
                Awaited::Room
            } else {
                Awaited::Message { kind: 0, others: 0 }
            });
        }

        let (file, tasks) = (self.file().filter(|it| it.is_pipe())?, current.tasks());
        let is_other = |end: &Descriptor| {
            end.inode == file.metadata().ino()
                && if self.is_sending { end.reads } else { end.writes }
        };
        let held_by = |process| {
            Some((
                process,
                descriptors(tasks.leader(process).0).ok()?.into_iter().find(is_other)?.number,
            ))
        };
        let other_end = tasks.living_processes().into_iter().filter_map(held_by).collect();
        Some(Awaited::Pipe { is_writing: self.is_sending, file: file.name().to_owned(), other_end })
    }

    fn file(&self) -> Option<&OpenFile> {
        self.file.as_ref()
    }

    fn waits(&self, current: &Current<'_>) -> WaitsFor {
        match self.file() {
            Some(file) if !self.is_timed => file.waits(current),
            _ => WaitsFor::TheRun,
        }
    }
}

impl Transfer {
    /// Records what passes through a pipe or a queue of the program's own.
    fn tell(&self, current: &mut Current<'_>, passage: Passage) {
        let is_channel = |it: &&OpenFile| {
            (it.is_pipe() || self.is_timed) && !current.files().output().is_named(it.name())
        };
        if let Some(file) = self.file().filter(is_channel) {
            current.tell(Fact::Passes { channel: Channel::Inode(file.metadata().ino()), passage });
        }
    }

    fn effects_on_file(&self, caller: &Current<'_>, file: &OpenFile) -> Vec<Effect> {
        if self.is_sending {
            return file.effects_of_change(caller);
        }
        // A read moves the offset, which others may have too.
        let how = if shares_offset(caller, self.descriptor) { Write } else { Read };
        Vec::from_iter(file.effect(caller, Part::Contents, how))
    }

    /// The effects on a pipe, a socket, a queue or a device.
    fn effects_on_stream(
        &self,
        caller: &Current<'_>,
        file: &OpenFile,
        exit: Option<&Exit>,
    ) -> Vec<Effect> {
        let Some(data) = file.effect(caller, Part::Contents, Write) else { return Vec::new() };
        let (pid, inode) = (caller.tracee().0, file.metadata().ino());
        let closing = file.object(caller, Part::Closing { of_writer: !self.is_sending });
        if !matches!(data.object, Object::Kernel(..)) {
            let has_ended = exit.is_some_and(|it| it.result <= 0 && !it.failed_with(EAGAIN));
            return vec![
                data,
                Add.of(Object::Streams),
                Read.of(closing).synchronising_if(has_ended),
            ];
        }
        // To open a pipe that has no reader would change what its writers see.
        let is_measured =
            file.is_pipe() && caller.search().is_some_and(|it| it.descriptors.has_reader(inode));
        let level = is_measured.then(|| bytes_in_pipe(pid, self.descriptor).ok()).flatten();
        let (data, room) = (data.at_level(level), file.object(caller, Part::Room));
        match exit {
            Some(exit @ Exit { result: ..=0 }) if file.is_pipe() || exit.result < 0 => {
                // A FIFO can get new writers, so only the end of a pipe has to wait for them all.
                let has_waited = exit.result == 0
                    && is_measured
                    && file.name().starts_with("pipe:")
                    && !matches!(self.data, Payload::Buffer([_, 0]))
                    && is_nonblocking(pid, self.descriptor) == Ok(false);
                let closing = if has_waited { Await } else { Read }.of(closing);
                vec![
                    Read.of(data.object).at_level(level),
                    Read.of(room),
                    closing.synchronising_if(!exit.failed_with(EAGAIN)),
                ]
            }
            _ if self.is_sending => {
                vec![data.without_acquire(), Read.of(room), Add.of(Object::Streams)]
            }
            // A read that blocks ends when the last writer closes.
            None => vec![data.without_release(), Add.of(room), Read.of(closing).unsynchronised()],
            Some(_) => vec![data.without_release(), Add.of(room), Add.of(Object::Streams)],
        }
    }

    /// The addresses of its `struct iovec`s.
    fn vectors(&self, current: &Current<'_>) -> impl Iterator<Item = u64> + use<> {
        let [first, count] = match self.data {
            Payload::Buffer(_) => [0, 0],
            Payload::Vectors(vectors) => vectors,
            Payload::Message(header) => {
                current.memory().read(header.wrapping_add(VECTOR_SIZE)).unwrap_or_default()
            }
        };
        (0..count.min(MOST_VECTORS)).map(move |index| first.wrapping_add(VECTOR_SIZE * index))
    }

    /// Records the kernel's access to the first `left` bytes of the data.
    fn touch(&self, current: &mut Current<'_>, mut left: u64, direction: Direction) {
        let buffers = match self.data {
            Payload::Buffer(buffer) => vec![buffer],
            _ => self.vectors(current).map_while(|slot| current.memory().read(slot).ok()).collect(),
        };
        for [address, length] in buffers {
            kernel_accesses::note(current, address, length.min(left), direction);
            left -= length.min(left);
        }
    }
}
