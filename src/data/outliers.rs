//! Finds the cells that would set a column's scale on their own: outliers, missing-value markers and totals.

/// The distinct values kept at each end of a column.
const EXTREME_COUNT: usize = 16;
/// With fewer values or distinct values, a large gap is no evidence of an outlier.
const MIN_VALUE_COUNT: usize = 20;
const MIN_DISTINCT_COUNT: usize = 8;
/// Values that loggers and spreadsheets conventionally write for a missing measurement.
const MARKERS: [f64; 15] = [
    -99.0, -99.9, -999.0, -999.9, -999.25, -9999.0, -99999.0, 999.0, 999.9, 9999.0, 99999.0, -32768.0,
    32767.0, 65535.0, -200.0,
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Extreme {
    pub value: f64,
    pub count: usize,
    pub first_line: u64,
}

/// The largest distinct values, in descending order.
#[derive(Clone, Debug, Default)]
struct LargestValues(Vec<Extreme>);

impl LargestValues {
    #[inline]
    fn add(&mut self, value: f64, line: u64) {
        if self.0.get(EXTREME_COUNT - 1).is_none_or(|smallest| value >= smallest.value) {
            self.insert_value(value, line);
        }
    }

    #[inline(never)]
    fn insert_value(&mut self, value: f64, line: u64) {
        let index = self.0.partition_point(|extreme| extreme.value > value);
        match self.0.get_mut(index) {
            Some(extreme) if extreme.value == value => extreme.count += 1,
            _ => {
                self.0.truncate(EXTREME_COUNT - 1);
                self.0.insert(index, Extreme { value, count: 1, first_line: line });
            }
        }
    }
}

/// The values far from the rest of their column.
pub(super) struct Outliers {
    /// The most distant value at one end.
    pub extreme: Extreme,
    /// The cells of all the outliers.
    pub cell_count: usize,
    /// The range of the other values.
    pub inlier_range: [f64; 2],
}

/// Both ends of a numeric column, and its sum.
#[derive(Clone, Debug, Default)]
pub(super) struct Extremes {
    /// The largest values, and the largest of the negated values.
    ends: [LargestValues; 2],
    value_count: usize,
    earlier_sum: f64,
    last_value: f64,
}

impl Extremes {
    #[inline]
    pub fn add(&mut self, value: f64, line: u64) {
        self.ends[0].add(value, line);
        self.ends[1].add(-value, line);
        self.value_count += 1;
        self.earlier_sum += std::mem::replace(&mut self.last_value, value);
    }

    pub fn are_unique(&self) -> bool {
        self.ends.iter().flat_map(|end| &end.0).all(|extreme| extreme.count == 1)
    }

    /// Whether the last value is the sum of the others, to the precision at which totals are printed.
    pub fn ends_with_total(&self) -> bool {
        let is_extreme = self.ends.iter().any(|end| end.0.first().is_some_and(|extreme| extreme.count == 1));
        self.value_count > 4
            && is_extreme
            && (self.last_value - self.earlier_sum).abs() < 1e-3 * self.last_value.abs()
    }

    pub fn find_outliers(&self) -> Option<Outliers> {
        let [high, low] = [(0, 1.0), (1, -1.0)].map(|(end, sign)| {
            let (near, far) = (&self.ends[end].0, &self.ends[1 - end].0);
            // The far end may have outliers too, which must not widen the range of the inliers.
            let far_index = if far.len() == EXTREME_COUNT { 3 } else { 0 };
            let outlier_count = (1..near.len().saturating_sub(1).min(EXTREME_COUNT - 4))
                .rfind(|&outlier_count| self.are_outliers(near, outlier_count, -far[far_index].value, sign));
            near.split_at(outlier_count.unwrap_or(0))
        });
        let negate = |extreme: &Extreme| Extreme { value: -extreme.value, ..*extreme };
        Some(Outliers {
            extreme: low.0.first().map(negate).or(high.0.first().copied())?,
            cell_count: high.0.iter().chain(low.0).map(|extreme| extreme.count).sum(),
            inlier_range: [-low.1[0].value, high.1[0].value],
        })
    }

    /// Whether the first `outlier_count` of `near`, whose values were multiplied by `sign`, are outliers.
    fn are_outliers(&self, near: &[Extreme], outlier_count: usize, far_value: f64, sign: f64) -> bool {
        let (outlier, inliers) = (near[outlier_count - 1], &near[outlier_count..]);
        let (gap, range) = (outlier.value - inliers[0].value, inliers[0].value - far_value);
        let is_single = outlier_count == 1;
        let is_marker = is_single && MARKERS.contains(&(sign * outlier.value));
        if range <= 0.0 {
            return false;
        }
        if self.value_count < MIN_VALUE_COUNT || inliers.len() < MIN_DISTINCT_COUNT {
            let is_single_cell = is_single && outlier.count == 1 && self.value_count >= MIN_VALUE_COUNT;
            return is_marker && gap > 5.0 * range || is_single_cell && gap > 200.0 * range;
        }
        let is_only_negative = is_single && sign < 0.0 && outlier.value > 0.0 && inliers[0].value <= 0.0;
        let is_repeated_integer = outlier.count > 2 && outlier.value.fract() == 0.0;
        let cell_count: usize = near[..outlier_count].iter().map(|extreme| extreme.count).sum();
        let max_rare_count = self.value_count / 500;
        // A heavy tail has wide gaps of its own, which raise the threshold.
        let tail_width = inliers[0].value - inliers[4].value;
        let min_gap = match outlier_count {
            _ if is_only_negative && (is_marker || is_repeated_integer) => 0.1 * range + 4.0 * tail_width,
            _ if is_marker => range + 4.0 * tail_width,
            1..=3 if cell_count <= max_rare_count.max(3) => 3.0 * range + 20.0 * tail_width,
            // A repeated 0, or a value that fills much of the column, is a state such as "off".
            1 if outlier.value != 0.0 && 3 * cell_count <= self.value_count => {
                20.0 * range + 20.0 * tail_width
            }
            4.. if cell_count <= max_rare_count.max(outlier_count) && 10 * cell_count <= self.value_count => {
                200.0 * range
            }
            _ => return false,
        };
        gap > min_gap
    }
}
