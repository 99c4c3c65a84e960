//! The call stack as a profiler sees it: public API that allocates nothing.

use std::cell::RefCell;

use magnus::{RString, Ruby, TryConvert};
use rb_sys::VALUE;

use super::Global;
use super::object::{text, value};

/// A line in a method, or in a block outside any. A method's blocks count as the method.
///
/// It keeps nothing alive, so after its frame has gone it can only be compared.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Place {
    code: VALUE,
    line: i32,
}

impl Place {
    /// Whether both are in the same method.
    #[inline]
    pub fn shares_method(self, other: Self) -> bool {
        self.code == other.code
    }
}

/// The innermost `N` frames, which are live while this is in use.
struct Top<const N: usize> {
    codes: [VALUE; N],
    lines: [i32; N],
    count: usize,
}

impl<const N: usize> Top<N> {
    #[inline]
    fn read(_: &Ruby, with_lines: bool) -> Self {
        let mut top = Self { codes: [0; N], lines: [0; N], count: 0 };
        let lines = if with_lines { top.lines.as_mut_ptr() } else { std::ptr::null_mut() };
        // SAFETY: both buffers have room for `N`. Starting anywhere but 0 is broken before Ruby 3.3.
        top.count = unsafe { rb_sys::rb_profile_frames(0, N as i32, top.codes.as_mut_ptr(), lines) } as usize;
        top
    }

    fn places(&self) -> impl Iterator<Item = Place> {
        (0..self.count).map(|at| Place { code: self.codes[at], line: self.lines[at] })
    }
}

/// The running method, with no line.
#[inline]
pub fn current_place(ruby: &Ruby) -> Place {
    Place { code: Top::<1>::read(ruby, false).codes[0], line: 0 }
}

/// Whether `method` is among the near callers of the running block, with no frame of the block's own method
/// between them, which might be what ran it.
pub fn caller_in(ruby: &Ruby, method: Place) -> bool {
    let [own, callers @ ..] = Top::<12>::read(ruby, false).codes;
    callers.into_iter().find(|&code| code == method.code || code == own) == Some(method.code)
}

/// Whether no other thread could interrupt this one.
pub fn is_only_thread(_: &Ruby) -> bool {
    // SAFETY: only reads a counter.
    unsafe { rb_sys::rb_thread_alone() != 0 }
}

/// The running fiber.
pub fn current_fiber(_: &Ruby) -> magnus::Value {
    // SAFETY: it only reads, or makes, the thread's root fiber object.
    value(unsafe { rb_sys::rb_fiber_current() })
}

/// All frames of a moment, innermost first.
pub struct Stack(Vec<Place>);

impl Stack {
    /// The stack now.
    pub fn capture(ruby: &Ruby) -> Self {
        /// Room for the frames, as large as the deepest stack so far.
        static BUFFERS: Global<RefCell<(Vec<VALUE>, Vec<i32>)>> = Global::new();
        let (codes, lines) = &mut *BUFFERS.get(ruby).borrow_mut();
        loop {
            // SAFETY: both buffers have that much room.
            let count = unsafe {
                rb_sys::rb_profile_frames(0, codes.len() as i32, codes.as_mut_ptr(), lines.as_mut_ptr())
            } as usize;
            if count < codes.len() {
                return Self(
                    codes[..count].iter().zip(&*lines).map(|(&code, &line)| Place { code, line }).collect(),
                );
            }
            codes.resize(2 * count + 128, 0);
            lines.resize(codes.len(), 0);
        }
    }

    /// The stack as its innermost frame's caller has it.
    pub fn of_caller(mut self) -> Self {
        self.0.drain(..self.0.len().min(1));
        self
    }

    /// How many frames there are.
    pub fn depth(&self) -> usize {
        self.0.len()
    }

    /// Whether the call that was innermost in `earlier` is still running in this stack.
    pub fn is_inside(&self, earlier: &Self) -> bool {
        let Some(extra) = self.0.len().checked_sub(earlier.0.len()) else { return false };
        matches!((&self.0[extra..], &earlier.0[..]), ([now, below @ ..], [then, rest @ ..]) if now.shares_method(*then) && below == rest)
    }

    /// A cheap key for the few innermost frames: equal keys mean the same caller.
    pub fn caller_key(ruby: &Ruby) -> [Place; 3] {
        let top = Top::<3>::read(ruby, true);
        std::array::from_fn(|at| Place { code: top.codes[at], line: top.lines[at] })
    }

    /// The path and line of the innermost Ruby frame beyond the first `skip` whose path is `wanted`.
    pub fn find(ruby: &Ruby, skip: usize, wanted: impl Fn(&str) -> bool) -> Option<(String, u32)> {
        Top::<24>::read(ruby, true).places().skip(skip).find_map(|place| {
            // SAFETY: the frame is live.
            let path =
                text(RString::from_value(value(unsafe { rb_sys::rb_profile_frame_path(place.code) }))?);
            (place.line > 0 && !path.starts_with("<internal:") && wanted(&path))
                .then_some((path, place.line as u32))
        })
    }

    /// Whether the running code was compiled from a string.
    pub fn is_in_eval(ruby: &Ruby) -> bool {
        // SAFETY: the frame is live.
        Top::<1>::read(ruby, false)
            .places()
            .any(|place| !rb_sys::TEST(unsafe { rb_sys::rb_profile_frame_absolute_path(place.code) }))
    }

    /// The line of the running method's or class body's definition.
    pub fn definition_line(ruby: &Ruby) -> Option<u32> {
        let place = Top::<1>::read(ruby, false).places().next()?;
        // SAFETY: the frame is live.
        u32::try_convert(value(unsafe { rb_sys::rb_profile_frame_first_lineno(place.code) })).ok()
    }
}
