//! Where the game's random numbers come from: stdin, or a seed.

use std::io;
use std::os::fd::AsFd;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::stream::Stream;
use crate::support::error::Error;

const READ_SIZE: usize = 32 * 1024;

pub enum Dice {
    /// The state of POSIX `lrand48`.
    Seeded(u64),
    Stdin(Box<Reader>),
}

pub struct Reader {
    stream: Stream,
    buffer: Vec<u8>,
    failure: Option<Errno>,
}

impl Dice {
    /// The numbers of `lrand48` after `srand48(seed)`.
    pub fn seeded(seed: u32) -> Self {
        Self::Seeded(u64::from(seed) << 16 | 0x330E)
    }

    pub fn from_stdin() -> Self {
        let buffer = vec![0; READ_SIZE];
        Self::Stdin(Box::new(Reader { stream: Stream::new(), buffer, failure: None }))
    }

    /// The three numbers of a turn, if they have come. Never blocks.
    pub fn roll(&mut self) -> Option<[u64; 3]> {
        if let Self::Stdin(reader) = self
            && !reader.has_three_numbers()
        {
            return None;
        }
        Some([self.next_number()?, self.next_number()?, self.next_number()?])
    }

    /// Reads the next random number.
    pub fn next_number(&mut self) -> Option<u64> {
        match self {
            Self::Seeded(state) => {
                *state = state.wrapping_mul(0x5_DEEC_E66D).wrapping_add(0xB) % (1 << 48);
                Some(*state >> 17)
            }
            Self::Stdin(reader) => reader.stream.next_number(),
        }
    }

    /// When `turn` cannot be rolled: says why it never will be, or waits for input or a signal.
    ///
    /// Only here does bad input become an error, so nothing that the game does not need is judged.
    pub fn await_numbers(&mut self, turn: u64) -> Result<(), Error> {
        let Self::Stdin(reader) = self else { return Ok(()) };
        if let Some(cause) = reader.failure {
            return Err(Error::system("read stdin", cause, "pipe numbers in, or use --seed"));
        }
        if let Some(problem) = reader.stream.problem() {
            return Err(Error::Failed(format!("stdin, {problem}")));
        }
        if reader.stream.has_ended() {
            return Err(Error::Failed(format!(
                "the numbers ended at turn {turn}, which got {} of its 3; \
                 give three for each turn, lower t, or use --seed",
                reader.stream.numbers_ready()
            )));
        }
        stdin_is_ready(PollTimeout::NONE);
        Ok(())
    }

    /// The next thing to tell the user about the input.
    pub fn take_note(&mut self) -> Option<String> {
        let Self::Stdin(reader) = self else { return None };
        reader.stream.take_note()
    }
}

impl Reader {
    /// Reads at most once, so that endless blanks cannot keep the referee from its other duties.
    fn has_three_numbers(&mut self) -> bool {
        if self.stream.numbers_ready() < 3
            && !self.stream.has_ended()
            && stdin_is_ready(PollTimeout::ZERO)
        {
            match nix::unistd::read(io::stdin(), &mut self.buffer) {
                Ok(0) => self.stream.finish(),
                Ok(count) => self.stream.feed(&self.buffer[..count]),
                Err(Errno::EINTR | Errno::EAGAIN) => {}
                Err(cause) => self.failure = Some(cause),
            }
        }
        self.stream.numbers_ready() >= 3
    }
}

fn stdin_is_ready(timeout: PollTimeout) -> bool {
    poll(&mut [PollFd::new(io::stdin().as_fd(), PollFlags::POLLIN)], timeout) == Ok(1)
}
