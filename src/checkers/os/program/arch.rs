//! What differs between architectures in the system calls that a filter holds.

#[cfg(not(target_arch = "x86_64"))]
pub use others::*;
#[cfg(target_arch = "x86_64")]
pub use x86_64::*;

/// A call that takes no folder, with the twin that does and the twin's third and fourth arguments.
pub type Older = (nix::libc::c_long, nix::libc::c_long, fn(second: u64) -> [u64; 2]);

#[cfg(target_arch = "x86_64")]
mod x86_64 {
    use nix::libc::*;

    /// `AUDIT_ARCH_X86_64`. A 32-bit program has other numbers for its calls.
    pub const ARCHITECTURE: Option<u32> = Some(0xc000_003e);
    pub const RENAMEAT: c_long = SYS_renameat;
    pub const OPEN: Option<c_long> = Some(SYS_open);
    pub const OLDER: &[super::Older] = &[
        (SYS_open, SYS_openat, |flags| [flags, 0]),
        (SYS_creat, SYS_openat, |_| [(O_CREAT | O_WRONLY) as u64, 0]),
        (SYS_mkdir, SYS_mkdirat, |mode| [mode, 0]),
        (SYS_mknod, SYS_mknodat, |mode| [mode, 0]),
        (SYS_unlink, SYS_unlinkat, |_| [0, 0]),
        (SYS_rmdir, SYS_unlinkat, |_| [0, 0]),
        (SYS_link, SYS_linkat, |new| [AT_FDCWD as u64, new]),
        (SYS_rename, RENAMEAT, |new| [AT_FDCWD as u64, new]),
    ];
}

#[cfg(not(target_arch = "x86_64"))]
mod others {
    use nix::libc::c_long;

    /// `AUDIT_ARCH_AARCH64`. Any third architecture gets no filter.
    pub const ARCHITECTURE: Option<u32> =
        if cfg!(target_arch = "aarch64") { Some(0xc000_00b7) } else { None };
    /// The `libc` crate does not name it for aarch64.
    pub const RENAMEAT: c_long = 38;
    pub const OPEN: Option<c_long> = None;
    pub const OLDER: &[super::Older] = &[];
}
