//! Arithmetic on slices of floats.

pub fn dot(one: &[f32], other: &[f32]) -> f32 {
    // Separate sums let the compiler vectorise.
    let ((one, one_rest), (other, other_rest)) = (one.as_chunks::<16>(), other.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (one, other) in one.iter().zip(other) {
        for lane in 0..16 {
            sums[lane] += one[lane] * other[lane];
        }
    }
    sums.iter().sum::<f32>() + one_rest.iter().zip(other_rest).map(|(one, other)| one * other).sum::<f32>()
}

pub fn add_scaled(sum: &mut [f32], scale: f32, values: &[f32]) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += scale * value);
}

pub fn combine(weights: &[f32], rows: &[impl AsRef<[f32]>]) -> Vec<f32> {
    let mut sum = vec![0.0; rows[0].as_ref().len()];
    weights.iter().zip(rows).for_each(|(weight, row)| add_scaled(&mut sum, *weight, row.as_ref()));
    sum
}
