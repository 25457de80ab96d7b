//! Thins a long series to the points that a chart can draw. Points keep their order, and none is made up.

use afterwire_base::prelude::*;

/// The most points of one series that a chart gets.
const MAX_POINTS: usize = 1500;

/// A time in milliseconds, and the value of a metric from then on.
pub type Sample = [f64; 2];

/// Every n-th point, for the least n that leaves at most [`MAX_POINTS`].
pub(super) fn thin_evenly<T: Copy>(points: &[T]) -> impl Iterator<Item = T> {
    let step = points.len().div_ceil(MAX_POINTS).max(1);
    points.iter().step_by(step).copied()
}

/// Cuts the series into stretches, and keeps the least and the greatest sample of each.
///
/// A spike is what one looks for in a chart, and [`thin_evenly`] could step over it.
pub(super) fn thin_to_extremes(series: &[Sample]) -> Vec<Sample> {
    // Each stretch gives up to two points.
    let stretch_length = (2 * series.len()).div_ceil(MAX_POINTS).max(1);
    let by_value = |(_, [_, a]): &(usize, &Sample), (_, [_, b]): &(usize, &Sample)| a.total_cmp(b);

    let mut thinned = Vec::new();
    for stretch in series.chunks(stretch_length) {
        // The index tells equal samples apart.
        let least = stretch.iter().enumerate().min_by(by_value);
        let greatest = stretch.iter().enumerate().max_by(by_value);
        for (index, sample) in stretch.iter().enumerate() {
            if [least, greatest].contains(&Some((index, sample))) {
                thinned.push(*sample);
            }
        }
    }
    thinned
}
