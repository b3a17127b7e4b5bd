//! Whether a program will fit in memory, asked before it is too late to say so.

use std::ffi::OsStr;
use std::fs;
use std::hint::black_box;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use nix::sys::sysinfo::sysinfo;

/// Whether this process may take so many more bytes. They are only reserved, which takes no time.
pub fn can_reserve(bytes: usize) -> bool {
    let mut trial = Vec::<u8>::new();
    let is_granted = trial.try_reserve_exact(bytes).is_ok();
    // An allocation that is never used could be optimised away.
    black_box(trial);
    is_granted
}

/// The most that this process and its children can use together before the kernel kills one.
pub fn capacity() -> u64 {
    let Ok(machine) = sysinfo() else { return u64::MAX };
    // A kernel without control groups has no such file, and no such limits.
    let groups = fs::read("/proc/self/cgroup").unwrap_or_default();
    within_limits(machine.ram_total(), machine.swap_total(), Path::new("/sys/fs/cgroup"), &groups)
}

/// The control group that `controller` governs, by the `id:controllers:/path` lines of `groups`.
/// The line of cgroup v2 names no controller.
fn group_of<'a>(controller: &str, groups: &'a [u8]) -> Option<&'a Path> {
    groups.split(|&byte| byte == b'\n').find_map(|line| {
        let mut fields = line.splitn(3, |&byte| byte == b':').skip(1);
        let (controllers, path) = (fields.next()?, fields.next()?.strip_prefix(b"/")?);
        let mut names = controllers.split(|&byte| byte == b',');
        names.any(|name| name == controller.as_bytes()).then(|| Path::new(OsStr::from_bytes(path)))
    })
}

fn within_limits(ram: u64, swap: u64, root: &Path, groups: &[u8]) -> u64 {
    if let Some(group) = group_of("memory", groups) {
        let limit = |file| lowest_limit(&root.join("memory"), group, file);
        (ram.min(limit("memory.limit_in_bytes")) + swap).min(limit("memory.memsw.limit_in_bytes"))
    } else {
        let group = group_of("", groups).unwrap_or(Path::new(""));
        let limit = |file| lowest_limit(root, group, file);
        ram.min(limit("memory.max")) + swap.min(limit("memory.swap.max"))
    }
}

/// A control group is bound by its own limit and by those of the groups above it.
fn lowest_limit(root: &Path, group: &Path, file: &str) -> u64 {
    let limit = |group| fs::read_to_string(root.join(group).join(file)).ok()?.trim().parse().ok();
    group.ancestors().filter_map(limit).min().unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_on_the_way_to_the_root_counts() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("a/b")).unwrap();
        for (group, limit) in [("", "900\n"), ("a", "500\n"), ("a/b", "max\n")] {
            fs::write(root.path().join(group).join("memory.max"), limit).unwrap();
        }
        let limit = |group, file| lowest_limit(root.path(), Path::new(group), file);
        assert_eq!(limit("a/b", "memory.max"), 500);
        assert_eq!(limit("", "memory.max"), 900);
        assert_eq!(limit("a/b", "memory.swap.max"), u64::MAX);
        assert_eq!(within_limits(9000, 1000, root.path(), b"0::/a/b\n"), 1500);
    }

    #[test]
    fn cgroup_v1_bounds_memory_and_then_memory_with_swap() {
        let root = tempfile::tempdir().unwrap();
        let groups = b"0::/\n4:cpu,memory:/docker/only-the-host-sees-this\n";
        let capacity = || within_limits(9000, 1000, root.path(), groups);
        fs::create_dir(root.path().join("memory")).unwrap();
        fs::write(root.path().join("memory/memory.limit_in_bytes"), "500\n").unwrap();
        assert_eq!(capacity(), 1500);
        fs::write(root.path().join("memory/memory.memsw.limit_in_bytes"), "700\n").unwrap();
        assert_eq!(capacity(), 700);
    }
}
