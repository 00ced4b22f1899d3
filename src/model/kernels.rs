//! Vectorized integer kernels. Each is compiled for several instruction sets, and chosen at run time.

use std::array::from_fn;

use num_traits::{AsPrimitive, WrappingAdd, WrappingMul};

use crate::support::simd::run_vectorized;

/// A tile of dot products has this many rows on each side. Its sums fit in the vector registers.
const TILE: usize = 3;

/// Rows of a multiple of so many words fill whole vectors.
pub const VECTOR_WORDS: usize = 32;

type Rows<'a> = [&'a [i16]; TILE];
type Tile = [[i32; TILE]; TILE];

/// Calls `store(i, j, dot product)` for each row i of `a` and j of `b`. Rows hold `length` words, and each product
/// sum must fit an `i32`.
pub fn compute_dot_products(a: &[i16], b: &[i16], length: usize, store: impl FnMut(usize, usize, i32)) {
    compute_tiles(a, b, length, |_| b.len() / length, store);
}

/// As [`compute_dot_products`] of `rows` with themselves, for j ≤ i.
pub fn compute_lower_dot_products(rows: &[i16], length: usize, store: impl FnMut(usize, usize, i32)) {
    // A load that crosses a cache line takes twice as long, so the rows are copied to whole, aligned vectors.
    let stride = length.next_multiple_of(VECTOR_WORDS);
    let mut buffer = vec![0; rows.len() / length * stride + VECTOR_WORDS];
    let offset = buffer.as_ptr().align_offset(size_of::<[i16; VECTOR_WORDS]>()).min(VECTOR_WORDS);
    let aligned = &mut buffer[offset..][..rows.len() / length * stride];
    for (destination, row) in aligned.chunks_exact_mut(stride).zip(rows.chunks_exact(length)) {
        destination[..length].copy_from_slice(row);
    }
    compute_tiles(aligned, aligned, stride, |i| i + 1, store);
}

/// Computes row i's products with the first `count_products(i)` rows of `b`. That count must not fall as i rises.
fn compute_tiles(
    a: &[i16],
    b: &[i16],
    length: usize,
    count_products: impl Fn(usize) -> usize,
    mut store: impl FnMut(usize, usize, i32),
) {
    fn get_tile_rows(rows: &[i16], first: usize, length: usize) -> Rows<'_> {
        from_fn(|k| &rows[((first + k) * length).min(rows.len() - length)..][..length])
    }
    let row_count = a.len() / length;
    for top in (0..row_count).step_by(TILE) {
        for left in (0..count_products(row_count.min(top + TILE) - 1)).step_by(TILE) {
            let tile = compute_tile(get_tile_rows(a, top, length), get_tile_rows(b, left, length));
            for (i, sums) in (top..row_count).zip(tile) {
                (left..count_products(i)).zip(sums).for_each(|(j, sum)| store(i, j, sum));
            }
        }
    }
}

/// As [`compute_lower_dot_products`], with sums of 64 bits.
pub fn compute_wide_dot_products(rows: &[i16], length: usize, mut store: impl FnMut(usize, usize, i64)) {
    for (i, a) in rows.chunks_exact(length).enumerate() {
        for (j, b) in rows.chunks_exact(length).take(i + 1).enumerate() {
            let sum = run_vectorized(
                #[inline(always)]
                || {
                    let products = a.iter().zip(b).map(|(&a, &b)| i32::from(a).wrapping_mul(b.into()));
                    products.fold(0i64, |sum, product| sum.wrapping_add(product.into()))
                },
            );
            store(i, j, sum);
        }
    }
}

fn compute_tile(a: Rows, b: Rows) -> Tile {
    finish_tile(a, b, VECTOR_TILES.iter().find_map(|tile| tile(a, b)).unwrap_or_default())
}

fn finish_tile(a: Rows, b: Rows, (mut sums, word_count): (Tile, usize)) -> Tile {
    if word_count < a[0].len() {
        for (sums, a) in sums.iter_mut().zip(a) {
            for (sum, b) in sums.iter_mut().zip(b) {
                let products =
                    a[word_count..].iter().zip(&b[word_count..]).map(|(&a, &b)| i32::from(a) * i32::from(b));
                *sum = products.fold(*sum, i32::wrapping_add);
            }
        }
    }
    sums
}

/// The tile over as many words as fill whole vectors, and their number, if the processor has the instructions.
type VectorTile = fn(Rows, Rows) -> Option<(Tile, usize)>;

/// The widest first. Left to itself, the compiler makes poor use of the instruction that multiplies and adds
/// pairs of words.
#[cfg(target_arch = "x86_64")]
const VECTOR_TILES: [VectorTile; 2] = {
    use pulp::cast;
    use pulp::x86::{V3, V4};

    /// Equal lengths remove the bounds checks from a loop over the vectors.
    #[inline(always)]
    fn split_rows<const WORDS: usize>([p, q, r]: Rows<'_>, vector_count: usize) -> [&[[i16; WORDS]]; TILE] {
        [&p.as_chunks().0[..vector_count], &q.as_chunks().0[..vector_count], &r.as_chunks().0[..vector_count]]
    }

    macro_rules! define_tile {
        ($set:ident, $words:literal, $multiply:ident, $add:ident) => {
            |a, b| {
                let simd = $set::try_new()?;
                Some(simd.vectorize(
                    #[inline(always)]
                    || {
                        let vectors = a[0].len() / $words;
                        let mut sums = [[cast([0i32; $words / 2]); TILE]; TILE];
                        let (a, b) = (split_rows::<$words>(a, vectors), split_rows::<$words>(b, vectors));
                        for m in 0..vectors {
                            let a = [cast(a[0][m]), cast(a[1][m]), cast(a[2][m])];
                            let b = [cast(b[0][m]), cast(b[1][m]), cast(b[2][m])];
                            for i in 0..TILE {
                                for j in 0..TILE {
                                    sums[i][j] = simd.$add(sums[i][j], simd.$multiply(a[i], b[j]));
                                }
                            }
                        }
                        let mut totals = Tile::default();
                        for (total, &sums) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
                            let parts: [i32; $words / 2] = cast(sums);
                            *total = parts.into_iter().fold(0, i32::wrapping_add);
                        }
                        (totals, $words * vectors)
                    },
                ))
            }
        };
    }
    [
        define_tile!(V4, 32, multiply_wrapping_add_adjacent_i16x32, wrapping_add_i32x16),
        define_tile!(V3, 16, multiply_wrapping_add_adjacent_i16x16, wrapping_add_i32x8),
    ]
};

#[cfg(not(target_arch = "x86_64"))]
const VECTOR_TILES: [VectorTile; 0] = [];

/// Adds to `sums` each of the `rows`, which are as long as `sums`, times its weight.
pub fn add_weighted_rows<Word, Sum>(
    sums: &mut [Sum],
    rows: &[Word],
    weights: impl ExactSizeIterator<Item = i32>,
) where
    Word: Copy + Into<Sum>,
    Sum: Copy + WrappingAdd + WrappingMul + 'static,
    i32: AsPrimitive<Sum>,
{
    // Gathered without a branch, since zero weights come at random.
    let (mut terms, mut count) = (vec![(0, 0); weights.len() + 4], 0);
    for term in (0u32..).zip(weights) {
        terms[count] = term;
        count += usize::from(term.1 != 0);
    }
    let length = sums.len();
    run_vectorized(
        #[inline(always)]
        || {
            // Four rows at a time share one load and one store of each sum.
            for &[a, b, c, d] in &terms.as_chunks().0[..count.div_ceil(4)] {
                let row = |(row_index, _): (u32, i32)| &rows[row_index as usize * length..][..length];
                let term = |word: Word, weight: i32| word.into().wrapping_mul(&weight.as_());
                let words = row(a).iter().zip(row(b)).zip(row(c).iter().zip(row(d)));
                for (sum, ((&p, &q), (&r, &s))) in sums.iter_mut().zip(words) {
                    let first = term(p, a.1).wrapping_add(&term(q, b.1));
                    *sum = sum.wrapping_add(&first).wrapping_add(&term(r, c.1).wrapping_add(&term(s, d.1)));
                }
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::array::uniform6;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        /// The narrower instruction sets too, which this processor would never choose.
        #[test]
        fn every_instruction_set_gives_the_plain_dot_products(
            columns in vec(uniform6(-2048i16..2048), 1..100),
        ) {
            let rows: [Vec<i16>; 2 * TILE] = from_fn(|row| columns.iter().map(|column| column[row]).collect());
            let [a, b]: [Rows; 2] = [0, TILE].map(|first| from_fn(|row| &rows[first + row][..]));
            let dot = |i: usize, j: usize| columns.iter().map(|c| i32::from(c[i]) * i32::from(c[TILE + j])).sum();
            let expected: Tile = from_fn(|i| from_fn(|j| dot(i, j)));
            for partial in VECTOR_TILES.iter().filter_map(|tile| tile(a, b)).chain([Default::default()]) {
                prop_assert_eq!(finish_tile(a, b, partial), expected);
            }
        }
    }
}
