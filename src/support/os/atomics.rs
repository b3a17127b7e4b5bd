//! What may lie in shared memory.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

/// A type that another process may overwrite at any moment, with any bytes.
///
/// A plain `u64` will not do: the compiler assumes that it stays the same behind a `&`.
///
/// # Safety
/// Apart from padding, the type consists of atomic integers.
pub unsafe trait AtomicsOnly {}

// SAFETY: an atomic integer.
unsafe impl AtomicsOnly for AtomicU8 {}
// SAFETY: an atomic integer.
unsafe impl AtomicsOnly for AtomicU16 {}
// SAFETY: an atomic integer.
unsafe impl AtomicsOnly for AtomicU32 {}
// SAFETY: an atomic integer.
unsafe impl AtomicsOnly for AtomicU64 {}
// SAFETY: an array is nothing but its elements.
unsafe impl<T: AtomicsOnly, const N: usize> AtomicsOnly for [T; N] {}

/// Declares a struct that is [`AtomicsOnly`]. It does not compile unless every field is.
macro_rules! atomics_only {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident $(<$parameter:ident>)? {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$attribute])*
        #[repr(C)]
        $visibility struct $name $(<$parameter>)? {
            $($(#[$field_attribute])* $field_visibility $field: $type,)*
        }

        #[allow(unsafe_code)]
        // SAFETY: the bounds ask the same of every field.
        unsafe impl $(<$parameter>)? $crate::support::os::atomics::AtomicsOnly for $name $(<$parameter>)?
        where
            $($type: $crate::support::os::atomics::AtomicsOnly,)*
        {
        }
    };
}
pub(crate) use atomics_only;

/// Shows a checker such as `sync-check` that these words are atomic, and changes none of them.
///
/// On x86-64 an atomic load or store is a plain `mov`. Only a locked instruction tells.
macro_rules! reveal_as_atomic {
    ($($word:expr),+) => {{
        use std::sync::atomic::Ordering::Relaxed;
        $(_ = $word.compare_exchange(0, 0, Relaxed, Relaxed);)+
    }};
}
pub(crate) use reveal_as_atomic;
