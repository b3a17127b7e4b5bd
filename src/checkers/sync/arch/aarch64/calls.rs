//! Between the numbers of aarch64's system calls and the names of x86-64's.

use syscalls::aarch64::Sysno as Native;
use syscalls::x86_64::Sysno;

/// The C library makes the first where x86-64 has the second. Nobody reads the second's arguments.
const STAND_INS: [(Native, Sysno); 3] = [
    (Native::fstatat, Sysno::newfstatat),
    (Native::ppoll, Sysno::pause),
    (Native::getpgid, Sysno::getpgrp),
];

pub fn named(number: i32, arguments: [u64; 6]) -> Option<Sysno> {
    let native = Native::new(usize::try_from(number).ok()?)?;
    let stands_in = match native {
        Native::ppoll => arguments[..4] == [0; 4],
        Native::getpgid => arguments[0] as i32 == 0,
        _ => true,
    };
    let stand_in = STAND_INS.iter().find(|it| stands_in && it.0 == native);
    stand_in.map(|it| it.1).or_else(|| native.name().parse().ok())
}

pub fn number(syscall: Sysno) -> i32 {
    let stand_in = STAND_INS.iter().find(|it| it.1 == syscall).map(|it| it.0);
    let native = stand_in.or_else(|| syscall.name().parse().ok());
    native.expect("we make only calls that aarch64 has").id()
}
