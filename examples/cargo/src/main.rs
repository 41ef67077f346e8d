extern "C" {
    fn count_gc(bases: *const u8, n: usize) -> usize;
}

/// The number of C and G among the first `n` bases, which lie four to a byte.
fn gc_content(bases: &[u8], n: usize) -> usize {
    assert!(n.div_ceil(4) <= bases.len());
    // SAFETY: the kernel reads only the bytes that hold those bases.
    unsafe { count_gc(bases.as_ptr(), n) }
}

fn main() {
    let (bases, n): (Vec<u8>, usize) = ((0..=255).collect(), 1001);
    let expected = (0..n).filter(|i| matches!(bases[i / 4] >> (i % 4 * 2) & 3, 1 | 2)).count();
    assert_eq!(gc_content(&bases, n), expected);
    println!("{expected} matches the reference");
}
