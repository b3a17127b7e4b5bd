//! The functions of the C library that threads may call without ending a proof.
//!
//! Any other may keep state inside the library, as `rand` and `getchar` do. That is not watched, so
//! two calls of it could conflict unseen.

use super::names::public_name;
use crate::checkers::sync::arch::Sysno;

/// The beginnings of the names of families that keep no state, or whose state is followed.
const FAMILIES: &str = "pthread_ sem_ mtx_ cnd_ thrd_ tss_ mq_ shm_ sched_ clock timer_ sig exec \
    wait mem str is to ctype_ assert_ errno_ stack_chk_ atomic_ fdelt epoll_ eventfd cmsg_";
const EXCEPTIONS: &str = "strtok strsignal";
const OTHERS: &str = "malloc calloc reallocarray aligned_alloc posix_memalign \
    printf fprintf dprintf sprintf snprintf asprintf vprintf vfprintf vdprintf vsprintf vsnprintf \
    puts fputs putchar putc fputc fwrite fflush perror fileno sscanf bzero stpcpy \
    atoi atol atoll atof abs labs div qsort bsearch rand_r difftime localtime_r gmtime_r ctime_r \
    htons htonl ntohs ntohl getenv sysconf getpagesize get_nprocs current_sigrtmin current_sigrtmax \
    sysv_signal Exit abort raise killpg sleep usleep ualarm send recv pread pwrite pselect lockf \
    mkfifo ftok remove syscall setjmp longjmp start_main cxa_finalize";

/// `name` is as the program imports it.
pub(super) fn is_known(name: &str) -> bool {
    let name = public_name(name);
    let name = name.trim_end_matches("64");
    let is_in = |list: &str| list.split(' ').any(|it| it == name);
    let is_of_a_family = FAMILIES.split(' ').any(|it| name.starts_with(it));
    (is_of_a_family && !is_in(EXCEPTIONS)) || is_in(OTHERS) || name.parse::<Sysno>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::is_known;

    #[test]
    fn only_a_function_with_no_hidden_state_is_known() {
        for name in ["strlen", "__printf_chk", "__isoc99_sscanf", "open64", "_exit", "kill"] {
            assert!(is_known(name), "{name}");
        }
        for name in ["rand", "strtok", "__isoc99_scanf", "fclose", "putc_unlocked", "a_new_one"] {
            assert!(!is_known(name), "{name}");
        }
    }
}
