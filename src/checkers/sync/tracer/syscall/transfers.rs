//! Reading and writing, on files, pipes, sockets and POSIX message queues.

use std::os::unix::fs::MetadataExt;

use nix::libc::{self, EAGAIN, STDIN_FILENO, STDOUT_FILENO};

use super::call::prelude::*;
use super::files::{SOCKETS, shares_offset};
use crate::checkers::os::process::{Descriptor, bytes_in_pipe, descriptors, is_nonblocking};

const MOST_VECTORS: u64 = 1024;
/// Of a `struct iovec`, and of what a `struct msghdr` has before its vectors.
const VECTOR_SIZE: u64 = 16;

struct Transfer {
    descriptor: i32,
    is_sending: bool,
    data: Payload,
    /// It waits for all of its data.
    can_be_partial: bool,
    is_timed: bool,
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
    Some(Box::new(Transfer { descriptor, is_sending, data, can_be_partial, is_timed, file: None }))
}

impl Syscall for Transfer {
    fn mark(&self, current: &mut Current<'_>, exit: Option<&Exit>) {
        current.mark_number(self.descriptor, Use::Read);
        let Some(file) = self.file() else { return };
        let (inode, pid) = (file.metadata().ino(), current.tracee().0);
        if self.is_sending && current.files().output().is_stdout(file.name()) {
            return current.mark(Object::Stdout, Use::Write);
        } else if !file.is_pipe() || self.channel(current).is_none() {
            // Forked processes share the offset of a file.
            let only_reads = !self.is_sending
                && file.is_regular()
                && !self.is_timed
                && !shares_offset(current, self.descriptor);
            if file.name() == "anon_inode:[signalfd]" {
                current.mark(Object::Signal(current.process(), 0), Use::Read);
            } else if file.name() == "anon_inode:inotify" {
                current.doubt(Incompleteness::UnknownCall("inotify"));
            }
            current.mark_descriptors();
            return file.mark(current, if only_reads { Use::Read } else { Use::Write });
        }
        let (pipe, other_end) = (
            current.in_kernel(Part::Contents, inode),
            Part::Closing { of_writer: !self.is_sending },
        );
        match exit.map(|it| it.result) {
            None => {
                // To open a pipe that has no reader would change what its writers see.
                let has_reader =
                    current.footprints().is_some_and(|it| it.descriptors.has_reader(inode));
                current.mark_level(
                    pipe,
                    has_reader.then(|| bytes_in_pipe(pid, self.descriptor)).flatten(),
                );
            }
            Some(1..) => {
                current.mark(pipe, Use::Write);
                current.mark(Object::Streams, Use::Add);
            }
            Some(result) => {
                let id = current.id;
                if let Some(footprints) = current
                    .footprints()
                    .filter(|it| result < 0 && it.descriptors.is_adjusted_by_another(inode, id))
                {
                    footprints.note_refused_wait();
                }
                let has_waited = result == 0 && !is_nonblocking(pid, self.descriptor);
                current.mark_in_kernel(
                    other_end,
                    inode,
                    if has_waited { Use::Await } else { Use::Read },
                );
                current
                    .footprints()
                    .into_iter()
                    .filter(|_| !self.is_sending)
                    .for_each(|it| it.note_level(pipe, Some(0)));
            }
        }
    }

    fn gate(&self, current: &mut Current<'_>) -> Option<EnablingCondition> {
        let file =
            OpenFile::of(current, self.descriptor).filter(|it| it.is_pipe() && !self.is_sending)?;
        let (inode, pid) = (file.metadata().ino(), current.tracee().0);
        let (process, id) = (current.process(), self.descriptor);
        let is_reader =
            current.footprints().filter(|it| it.holds_back())?.descriptors.reads(process, id);
        if !is_reader
            || matches!(self.data, Payload::Buffer([_, 0]))
            || is_nonblocking(pid, self.descriptor)
            || current.clock().timers().has_file(inode)
        {
            return None;
        }
        let is_open = bytes_in_pipe(pid, self.descriptor)? > 0
            || !current.footprints()?.descriptors.has_writer(inode);
        Some(EnablingCondition {
            object: current.in_kernel(Part::Contents, inode),
            is_open,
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
        match self.channel(current) {
            Some(file) if self.is_sending => current.release([file.data(), AnyFile]),
            file => current.release(file.map(OpenFile::room)),
        }
        Ok(Route::Kernel)
    }

    fn leave(&mut self, current: &mut Current<'_>, exit: &mut Exit) -> nix::Result<Effect> {
        let (channel, name) = (self.channel(current), self.file().map(OpenFile::name));
        // Whether it could go ahead tells of the other end, and where it did so tells of its own.
        let tells_of_both = |file: &OpenFile| match self.is_sending {
            _ if file.data() == SOCKETS || exit.failed_with(EAGAIN) => true,
            is_sending => file.is_regular() && !is_sending,
        };
        current.acquire(
            channel.filter(|&file| self.is_sending || tells_of_both(file)).map(OpenFile::room),
        );
        current.acquire(
            channel.filter(|&file| !self.is_sending || tells_of_both(file)).map(OpenFile::data),
        );
        current.acquire((exit.result <= 0 && !exit.failed_with(EAGAIN)).then_some(AnyClose));
        if let (Some("anon_inode:[signalfd]"), Payload::Buffer([address, _])) = (name, self.data) {
            let signal = current.memory().read_bytes(address).map(i32::from_ne_bytes);
            current.acquire(signal.map(|signal| Signal(current.process(), signal)));
        }
        let Ok(count) = u64::try_from(exit.result) else { return Ok(Effect::None) };
        if self.is_sending {
            current.drain_output();
            self.file
                .iter()
                .for_each(|file| current.files_mut().leftovers_mut().note_written(file.inode()));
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
            return Ok(Effect::None);
        }
        Ok(Effect::Progress)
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
            Some((process, descriptors(tasks.leader(process).0).into_iter().find(is_other)?.number))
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
    /// What is printed orders nothing, or nearly every race would be hidden.
    fn channel(&self, current: &Current<'_>) -> Option<&OpenFile> {
        self.file().filter(|file| !current.files().output().is_named(file.name()))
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
            current.touch_for_kernel(address, length.min(left), direction);
            left -= length.min(left);
        }
    }
}
