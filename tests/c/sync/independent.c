// Correct programs that use files, names and pids. Each must end well by itself and in every run of a check.
// They start in a folder with the file `data`, its hard link `twin`, the link `link` to it, and `folder/card`.
#include "common.h"
#include <dirent.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>
#include <sys/un.h>

#define MUST(call) assert((long)(call) != -1)
#define FAILS(call, error) assert((call) == -1 && errno == error)

static void fork_once(void) {
    IN_CHILD {}
    WAIT_FOR_ALL
}

static void put(const char *path, int flags, const char *text) {
    int file;
    MUST(file = open(path, O_WRONLY | O_CREAT | flags, 0600));
    MUST(write(file, text, strlen(text)));
    close(file);
}

static int reads(int file, const char *text) {
    char bytes[100] = "";
    return pread(file, bytes, 99, 0) >= 0 && strcmp(bytes, text) == 0;
}

static int holds(const char *path, const char *text) {
    int file = open(path, O_RDONLY), is_same = reads(file, text);
    return close(file), is_same;
}

static int lists(const char *folder, const char *expected) {
    struct dirent **names;
    char all[200] = "";
    for (int count = scandir(folder, &names, NULL, alphasort), index = 2; index < count; index++)
        strcat(strcat(all, names[index]->d_name), " ");
    return strcmp(all, expected) == 0;
}

static void appends_and_truncates(void) {
    put("link", O_APPEND, "more");
    assert(holds("data", "precious more") && holds("twin", "precious more"));
    IN_CHILD put("folder/../folder/card", O_TRUNC, "Q");
    WAIT_FOR_ALL
    MUST(truncate("twin", 3));
    assert(holds("folder/card", "Q") && holds("link", "pre"));
}

static void renames_and_removes(void) {
    MUST(rename("data", "folder/card"));
    MUST(rename("folder", "moved"));
    FAILS(open("link", O_RDONLY), ENOENT);
    FAILS(rmdir("moved"), ENOTEMPTY);
    assert(holds("moved/card", "precious ") && lists(".", "link moved twin "));
    MUST(unlink("twin"));
    MUST(mkdir("folder", 0700));
    assert(lists("folder", "") && lists(".", "folder link moved "));
    fork_once();
}

static void is_refused_as_in_a_plain_run(void) {
    FAILS(mkdir("folder", 0700), EEXIST);
    FAILS(open("data", O_WRONLY | O_CREAT | O_EXCL | O_TRUNC, 0600), EEXIST);
    FAILS(open("absent/new", O_WRONLY | O_CREAT, 0600), ENOENT);
    FAILS(open("data/new", O_WRONLY | O_CREAT, 0600), ENOTDIR);
    FAILS(open("folder", O_WRONLY), EISDIR);
    FAILS(open("link", O_WRONLY | O_NOFOLLOW), ELOOP);
    FAILS(unlink("folder"), EISDIR);
    FAILS(unlink("data/"), ENOTDIR);
    FAILS(rmdir("folder"), ENOTEMPTY);
    FAILS(rename("data", "folder"), EISDIR);
    FAILS(rename("absent", "data"), ENOENT);
    assert(holds("data", "precious ") && lists(".", "data folder link twin "));
    fork_once();
}

static void works_in_a_new_folder(void) {
    char home[4096], here[4096], link[4096] = "";
    assert(getcwd(home, sizeof home));
    MUST(mkdir("out", 0700));
    MUST(chdir("out"));
    put("result", O_EXCL, "13");
    assert(strcmp(getcwd(here, sizeof here), strcat(home, "/out")) == 0);
    MUST(readlink("/proc/self/cwd", link, sizeof link));
    assert(strcmp(link, home) == 0 && holds("../data", "precious "));
    assert(system("cp /bin/cat tool && ./tool result > copy && mkdir -p a/b && rm -r a ../folder") == 0);
    assert(holds("copy", "13") && lists("..", "data link out twin "));
}

static void an_open_file_shows_later_changes(void) {
    int file = open("data", O_RDONLY);
    char *mapped = mmap(NULL, 1, PROT_READ, MAP_SHARED, open("folder/card", O_RDONLY), 0);
    MUST(flock(file, LOCK_EX));
    IN_CHILD {
        FAILS(flock(open("data", O_RDWR), LOCK_EX | LOCK_NB), EWOULDBLOCK);
        put("data", O_TRUNC, "new"), put("folder/card", 0, "Q");
    }
    WAIT_FOR_ALL
    assert(reads(file, "new") && *mapped == 'Q');
}

static void changes_modes_and_times(void) {
    struct stat status;
    MUST(fchmod(open("folder/card", O_RDONLY), 0400));
    MUST(chmod("folder", 0500));
    MUST(utimensat(AT_FDCWD, "link", (struct timespec[]){{5, 0}, {5, 0}}, 0));
    assert(stat("folder/card", &status) == 0 && (status.st_mode & 0777) == 0400);
    assert(stat("folder", &status) == 0 && (status.st_mode & 0777) == 0500);
    assert(stat("data", &status) == 0 && status.st_mtime == 5);
    MUST(chmod("folder", 0700));
    fork_once();
}

static void keeps_its_keys(void) {
    key_t of_file = ftok("data", 1), of_folder = ftok(".", 1);
    put("data", O_APPEND, "more"), put("new", O_EXCL, ""), put("newer", O_EXCL, "");
    assert(ftok("data", 1) == of_file && ftok(".", 1) == of_folder && ftok("new", 1) != ftok("newer", 1));
    printf("%d\n", ftok("new", 1)), fflush(stdout), fork_once();
}

static void empties_a_large_folder_while_listing_it(void) {
    char name[99];
    int count = 0;
    for (int index = 0; index < 600; index++) {
        sprintf(name, "folder/%070d", index);
        MUST(mkfifo(name, 0600));
    }
    DIR *folder = opendir("folder");
    for (struct dirent *entry; (entry = readdir(folder));) count += unlinkat(dirfd(folder), entry->d_name, 0) == 0;
    assert(count == 601);
    MUST(rmdir("folder"));
    fork_once();
}

static void is_told_of_a_new_file(void) {
    char events[100];
    int watcher = inotify_init();
    MUST(inotify_add_watch(watcher, "folder", IN_CREATE));
    IN_CHILD put("folder/new", 0, "");
    assert(read(watcher, events, sizeof events) > 0 && strcmp(((struct inotify_event *)events)->name, "new") == 0);
    WAIT_FOR_ALL
}

static void sees_its_sockets_names(void) {
    struct sockaddr_un server = {AF_UNIX, "server"}, client = {AF_UNIX, "folder/client"}, from;
    socklen_t length = sizeof from;
    int ours = socket(AF_UNIX, SOCK_DGRAM, 0), theirs = socket(AF_UNIX, SOCK_DGRAM, 0);
    MUST(bind(ours, (void *)&server, sizeof server));
    IN_CHILD {
        MUST(bind(theirs, (void *)&client, sizeof client));
        MUST(sendmsg(theirs, &(struct msghdr){&server, sizeof server, &(struct iovec){"K", 1}, 1, NULL, 0, 0}, 0));
    }
    MUST(recvfrom(ours, &(char){0}, 1, 0, (void *)&from, &length));
    assert(strcmp(from.sun_path, client.sun_path) == 0 && access("server", F_OK) == 0);
    WAIT_FOR_ALL
}

static void sees_its_own_names(void) {
    char longest[252] = "/", path[99];
    struct shmid_ds about;
    int key = atoi(getenv("CASE")), segment = shmget(key, 64, IPC_CREAT | IPC_EXCL | 0600);
    assert(sem_open(memset(longest + 1, 'a', 250) - 1, O_CREAT | O_EXCL, 0600, 1) != SEM_FAILED);
    MUST(shm_open(own_name("table"), O_CREAT | O_EXCL | O_RDWR, 0600));
    sprintf(path, "ls /dev/shm | grep -qx %s", own_name("table") + 1);
    assert(system(path) == 0 && shmctl(segment, IPC_STAT, &about) == 0 && about.shm_perm.__key == key);
    shmctl(segment, IPC_RMID, NULL), sem_unlink(longest), shm_unlink(own_name("table"));
}

static volatile sig_atomic_t sender;
static void note_sender(int signal, siginfo_t *info, void *context) { (void)signal, (void)context, sender = info->si_pid; }

static void pids_agree_in_signals_and_waits(void) {
    sigset_t calls, before;
    siginfo_t info;
    struct signalfd_siginfo record;
    pid_t parent = getpid(), child;
    sigemptyset(&calls), sigaddset(&calls, SIGUSR1), sigaddset(&calls, SIGUSR2), sigprocmask(SIG_BLOCK, &calls, &before);
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = note_sender, .sa_flags = SA_SIGINFO}, NULL);
    sigdelset(&calls, SIGUSR1), sigaddset(&before, SIGUSR2);
    if ((child = fork()) == 0) {
        assert(getppid() == parent && gettid() == getpid() && setpgid(0, 0) == 0 && getpgrp() == getpid());
        kill(parent, SIGUSR1), kill(parent, SIGUSR2), pause();
    }
    while (!sender) sigsuspend(&before);
    MUST(read(signalfd(-1, &calls, 0), &record, sizeof record));
    assert(sender == child && (pid_t)record.ssi_pid == child && getpgid(child) == child);
    MUST(killpg(child, SIGTERM));
    assert(waitid(P_PID, child, &info, WEXITED | WNOWAIT) == 0 && info.si_pid == child && wait(NULL) == child);
    FAILS(kill(child, 0), ESRCH);
    printf("%d %d\n", parent, child);
}

static void pids_agree_in_proc_and_in_objects(void) {
    char command[300];
    struct flock lock = {.l_type = F_WRLCK};
    struct shmid_ds about;
    struct ucred peer;
    clockid_t clock;
    int pair[2], file = open("data", O_RDWR), segment = shmget(IPC_PRIVATE, 64, 0600), parent = getpid();
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair), fcntl(file, F_SETLK, &lock);
    IN_CHILD {
        assert(fcntl(file, F_GETLK, &lock) == 0 && lock.l_pid == parent);
        assert(shmctl(segment, IPC_STAT, &about) == 0 && about.shm_cpid == parent);
        assert(getsockopt(*pair, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 && peer.pid == parent);
        assert(clock_getcpuclockid(parent, &clock) == 0 && clock_gettime(clock, &(struct timespec){0}) == 0);
        sprintf(command, "cd -P /proc/self && test $PWD = /proc/$$ && ls .. | grep -qx $$ && cd ../%d &&"
                "grep -q '^%d (.*) . %d ' stat && grep -qx 'PPid:.%d' status", getpid(), getpid(), parent, parent);
        assert(system(command) == 0);
    }
    WAIT_FOR_ALL
    shmctl(segment, IPC_RMID, NULL);
}

int main(int argc, char **argv) {
    return run_named((struct program[]){
        PROGRAM(appends_and_truncates), PROGRAM(renames_and_removes), PROGRAM(is_refused_as_in_a_plain_run),
        PROGRAM(works_in_a_new_folder), PROGRAM(an_open_file_shows_later_changes), PROGRAM(changes_modes_and_times),
        PROGRAM(keeps_its_keys), PROGRAM(empties_a_large_folder_while_listing_it), PROGRAM(is_told_of_a_new_file),
        PROGRAM(sees_its_sockets_names), PROGRAM(sees_its_own_names), PROGRAM(pids_agree_in_signals_and_waits),
        PROGRAM(pids_agree_in_proc_and_in_objects), {0}}, argv[argc - 1]);
}
