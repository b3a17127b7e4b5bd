//! The functions of the C library that we look into, since they may make no step by themselves.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function {
    pub name: &'static str,
    pub purpose: Purpose,
}

/// What it does with its first argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It is a name.
    Open,
    /// The value is the third argument.
    Set,
    /// It sets up or destroys a lock that has no value.
    Initialise,
    /// It waits for as long as that takes.
    Take,
    TryToTake,
    Give,
    Look,
    Signal,
    /// On a condition. Meanwhile it gives up the mutex that is its second argument.
    Await,
    Meet,
    /// It is where the id of a new thread is to be stored.
    Start,
    Join,
    /// It runs its second argument, unless another call has done so.
    Once,
    /// It is a block of the heap, whose bytes may next be given to any thread.
    Free,
    /// It is a C++ exception, so the calls that are under way may never return.
    Throw,
    /// It may tell or learn how far another thread has got, with no step to show for it.
    Unfollowed,
}

/// The only one of the C++ library.
pub const THROW: &str = "__cxa_throw";

const PURPOSES: [(Purpose, &[&str]); 16] = [
    (Purpose::Open, &["sem_open", "shm_open"]),
    (Purpose::Set, &["sem_init"]),
    (
        Purpose::Initialise,
        &[
            "pthread_mutex_init",
            "pthread_mutex_destroy",
            "pthread_cond_init",
            "pthread_cond_destroy",
            "pthread_rwlock_init",
            "pthread_barrier_init",
            "pthread_barrier_destroy",
        ],
    ),
    (
        Purpose::Take,
        &[
            "sem_wait",
            "pthread_mutex_lock",
            "pthread_rwlock_rdlock",
            "pthread_rwlock_wrlock",
            "pthread_spin_lock",
            "flockfile",
        ],
    ),
    (
        Purpose::TryToTake,
        &[
            "sem_trywait",
            "sem_timedwait",
            "sem_clockwait",
            "pthread_mutex_trylock",
            "pthread_mutex_timedlock",
            "pthread_mutex_clocklock",
            "pthread_rwlock_tryrdlock",
            "pthread_rwlock_trywrlock",
            "pthread_rwlock_timedrdlock",
            "pthread_rwlock_timedwrlock",
            "pthread_rwlock_clockrdlock",
            "pthread_rwlock_clockwrlock",
            "pthread_spin_trylock",
            "ftrylockfile",
        ],
    ),
    (
        Purpose::Give,
        &[
            "sem_post",
            "pthread_mutex_unlock",
            "pthread_rwlock_unlock",
            "pthread_spin_unlock",
            "funlockfile",
        ],
    ),
    (Purpose::Look, &["sem_getvalue"]),
    (Purpose::Signal, &["pthread_cond_signal", "pthread_cond_broadcast"]),
    (Purpose::Await, &["pthread_cond_wait", "pthread_cond_timedwait", "pthread_cond_clockwait"]),
    (Purpose::Meet, &["pthread_barrier_wait"]),
    (Purpose::Start, &["pthread_create"]),
    (
        Purpose::Join,
        &[
            "pthread_join",
            "thrd_join",
            "pthread_tryjoin_np",
            "pthread_timedjoin_np",
            "pthread_clockjoin_np",
        ],
    ),
    (Purpose::Once, &["pthread_once", "call_once"]),
    (Purpose::Free, &["free", "realloc"]),
    (Purpose::Throw, &[THROW]),
    (Purpose::Unfollowed, &["pthread_cancel", "pthread_key_delete"]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Semaphore,
    Mutex,
    Condition,
    ReadWriteLock,
    SpinLock,
    Barrier,
    /// Any other word that is waited on.
    Futex,
}

impl Function {
    /// Whether its state in the library is such that only functions of this list use it.
    pub fn keeps_to_itself(self) -> bool {
        let generators = ["rand", "srand", "random", "srandom", "drand48", "lrand48", "srand48"];
        generators.contains(&self.name) || self.name == "strtok"
    }

    pub fn named(name: &str) -> Option<Self> {
        PURPOSES.iter().find_map(|&(purpose, names)| {
            Some(Self { name: names.iter().find(|it| **it == name)?, purpose })
        })
    }
}

impl Primitive {
    pub fn of_function(name: &str) -> Self {
        let kinds = [
            ("sem_", Self::Semaphore),
            ("semop", Self::Semaphore),
            ("semtimedop", Self::Semaphore),
            ("semctl", Self::Semaphore),
            ("pthread_mutex", Self::Mutex),
            ("mtx_", Self::Mutex),
            ("pthread_cond", Self::Condition),
            ("cnd_", Self::Condition),
            ("pthread_rwlock", Self::ReadWriteLock),
            ("pthread_spin", Self::SpinLock),
            ("pthread_barrier", Self::Barrier),
        ];
        kinds.into_iter().find(|it| name.starts_with(it.0)).map_or(Self::Futex, |it| it.1)
    }
}
