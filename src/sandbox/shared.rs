//! Memory that forks share. It outlives a worker's death, and is no descriptor that fuzzed code could close.

use std::io;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// How many bytes of messages one worker may leave.
const CAPACITY: usize = 16 << 20;

/// A value that this process and its later forks all see. It must hold atomics, and no pointers.
pub struct Shared<T>(NonNull<T>);

impl<T: Sync> Shared<T> {
    /// The memory is zero, and takes up room only as it is written.
    fn unset() -> io::Result<Self> {
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
        // SAFETY: it asks for new memory.
        let memory = unsafe { libc::mmap(std::ptr::null_mut(), size_of::<T>(), access, flags, -1, 0) };
        let memory = NonNull::new(memory.cast()).filter(|_| memory != libc::MAP_FAILED);
        memory.map(Self).ok_or_else(io::Error::last_os_error)
    }

    /// Shares `value`.
    pub fn new(value: T) -> io::Result<Self> {
        // SAFETY: the memory is large enough, and aligned to a page.
        Self::unset().inspect(|shared| unsafe { shared.0.write(value) })
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the memory holds a `T` until this is dropped.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Drop for Shared<T> {
    fn drop(&mut self) {
        // SAFETY: nothing in this process refers to the memory any longer.
        unsafe { libc::munmap(self.0.as_ptr().cast(), size_of::<T>()) };
    }
}

/// Messages from one fork at a time, which its parent reads when the fork has ended.
pub struct Mailbox(Shared<(AtomicUsize, [AtomicU8; CAPACITY])>);

impl Mailbox {
    /// An empty one.
    pub fn new() -> io::Result<Self> {
        Shared::unset().map(Self)
    }

    /// Adds a message, whole or, if there is no room, not at all.
    pub fn send(&self, message: &impl Serialize) {
        let (length, bytes) = &*self.0;
        let (start, text) = (length.load(Ordering::Acquire), serde_json::to_vec(message).unwrap_or_default());
        if let Some(room) = bytes.get(start..start + text.len()) {
            room.iter().zip(&text).for_each(|(slot, byte)| slot.store(*byte, Ordering::Relaxed));
            length.store(start + text.len(), Ordering::Release);
        }
    }

    /// Takes out all messages.
    pub fn receive<M: DeserializeOwned>(&self) -> Vec<M> {
        let (length, bytes) = &*self.0;
        let written = bytes.iter().take(length.swap(0, Ordering::AcqRel));
        let text: Vec<u8> = written.map(|byte| byte.load(Ordering::Relaxed)).collect();
        serde_json::Deserializer::from_slice(&text).into_iter().map_while(Result::ok).collect()
    }
}
