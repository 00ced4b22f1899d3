//! Memory does not grow with the rows.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use super::*;

thread_local! {
    /// The bytes that this thread holds, and their peak.
    static ALLOCATED: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct CountingAllocator;

fn record_allocation(bytes: isize) {
    let (allocated, peak) = ALLOCATED.get();
    ALLOCATED.set((allocated + bytes, peak.max(allocated + bytes)));
}

// SAFETY: every call goes unchanged to the system allocator, and counting does not allocate.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record_allocation(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        record_allocation(-(layout.size() as isize));
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// A job's result, and its peak allocation in bytes.
pub fn measure_peak_bytes<T>(job: impl FnOnce() -> T) -> (T, isize) {
    ALLOCATED.set((0, 0));
    (job(), ALLOCATED.get().1)
}

#[test]
fn a_million_rows_take_no_more_memory_than_half_as_many() {
    let measure_peaks = |rows: usize| {
        let csv = write_temp_file("1,2,3,4,5,6,7,8,a\n1,2,3,4,5,6,7,?,b\n".repeat(rows / 2));
        let options = DataOptions { data: Some(csv.path().into()), ..parse_options("--missing fill") };
        let (data, opening) = measure_peak_bytes(|| Dataset::open(&options).unwrap());
        let mut sum = 0.0;
        let (outcome, scanning) = measure_peak_bytes(|| {
            data.scan_batches(Split::Train, |batch| {
                sum += batch.inputs.iter().sum::<f64>();
                Ok(())
            })
        });
        outcome.unwrap();
        assert_eq!((data.get_row_count(Split::Train), sum), (rows / 10 * 7, (rows / 10 * 7 * 36) as f64));

        std::fs::write(&csv, "1,2,3,4,5,6,7,8,a\n").unwrap();
        assert_contains(data.scan_batches(Split::Test, |_| Ok(())).unwrap_err(), &["changed"]);
        (opening, scanning)
    };
    // The counts are of one thread, and a pool's thread parses without the others.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let peaks = pool.install(|| [500_000, 1_000_000].map(measure_peaks));
    assert_eq!(peaks[0], peaks[1]);
    assert!(peaks[1].0 < 40 << 20 && peaks[1].1 < 2 << 20, "{peaks:?}");
}
