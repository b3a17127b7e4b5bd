// `deny WHAT COMMAND...` runs a command with some system calls refused, as other systems refuse them.
#include "common.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

enum { ANY = -1 };
static struct sock_filter rules[64];
static int count;
#define ADD(rule) rules[count++] = (struct sock_filter)rule

static void deny(int call, int first_argument, int error) {
    ADD(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)));
    ADD(BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, first_argument == ANY ? 1 : 3));
    if (first_argument != ANY) {
        ADD(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)));
        ADD(BPF_JUMP(BPF_JMP | BPF_JEQ, first_argument, 0, 1));
    }
    ADD(BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | error));
}

int main(int argc, char **argv) {
    assert(argc > 2);
    if (strcmp(argv[1], "fork") == 0) deny(SYS_clone, ANY, EAGAIN);
    // As Docker's default profile does.
    if (strcmp(argv[1], "container") == 0) {
        deny(SYS_personality, ADDR_NO_RANDOMIZE, EPERM), deny(SYS_clone3, ANY, ENOSYS), deny(SYS_pidfd_getfd, ANY, EPERM);
        deny(SYS_unshare, ANY, EPERM), deny(SYS_setns, ANY, EPERM), deny(SYS_mount, ANY, EPERM);
    }
    if (strcmp(argv[1], "peeksiginfo") == 0) deny(SYS_ptrace, PTRACE_PEEKSIGINFO, EIO);
    if (strcmp(argv[1], "getsiginfo") == 0) deny(SYS_ptrace, PTRACE_GETSIGINFO, EIO);
    if (strcmp(argv[1], "setregs") == 0) deny(SYS_ptrace, PTRACE_SETREGS, EIO);
    if (strcmp(argv[1], "readv") == 0) deny(SYS_process_vm_readv, ANY, EPERM);
    if (strcmp(argv[1], "writev") == 0) deny(SYS_process_vm_writev, ANY, EPERM);
    assert(count > 0);
    ADD(BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW));
    assert(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    assert(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){count, rules}) == 0);
    execvp(argv[2], argv + 2);
    return 127;
}
