//! Floats as choices: their rank among all floats, how simple each is, and random ones.

use super::Source;
use super::choices::Role;

const EDGES: [f64; 10] =
    [0.0, 1.0, 0.5, 0.1, f64::EPSILON, f64::MIN_POSITIVE, 5e-324, 9_007_199_254_740_992.0, 1e100, f64::MAX];

/// A float's place in the order of all floats. Zero is at 0, and NaN lies beyond infinity.
pub(super) fn rank(float: f64) -> i128 {
    match float {
        _ if float.is_nan() => rank(f64::INFINITY) + 1,
        _ if float.is_sign_negative() => -1 - rank(-float),
        _ => float.to_bits().into(),
    }
}

pub(super) fn from_rank(rank: i128) -> f64 {
    if rank < 0 { -from_rank(-1 - rank) } else { f64::from_bits(rank as u64) }
}

/// How many digits follow the point when it is written out.
pub(super) fn decimals(float: f64) -> usize {
    float.to_string().split_once('.').map_or(0, |(_, digits)| digits.len())
}

/// Lower is simpler: finite first, then fewer decimals, then smaller, then positive.
pub(super) fn complexity(float: f64) -> u128 {
    let class = if float.is_finite() { decimals(float) as u128 } else { 1 << 16 };
    class << 65 | (rank(float.abs()) as u128) << 1 | u128::from(float.is_sign_negative())
}

impl Source {
    /// A float within the limits. With no limits it is now and then infinite, or NaN.
    pub fn float(&mut self, limits: Option<(f64, f64)>) -> f64 {
        let (low, high) = limits.unwrap_or((f64::NEG_INFINITY, f64::NAN));
        let ranks = rank(low)..=rank(high);
        from_rank(self.number(Role::Float, *ranks.start(), *ranks.end(), |source| {
            let is_bounded = low > f64::MIN && high < f64::MAX;
            let free = (!is_bounded || source.random.one_in(4)).then(|| source.random_float());
            let float = match free {
                Some(float) if ranks.contains(&rank(float)) => float,
                Some(_) if is_bounded && source.random.one_in(3) => [low, high][source.random.below(2)],
                Some(float) if !is_bounded && low > f64::MIN => low + float.abs(),
                Some(float) if !is_bounded => high - float.abs(),
                _ => {
                    let share = source.random.fraction();
                    low * (1.0 - share) + high * share
                }
            };
            rank(float).clamp(*ranks.start(), *ranks.end())
        }))
    }

    fn random_float(&mut self) -> f64 {
        let random = &mut self.random;
        if let Some(dictionary) = &self.dictionary
            && random.one_in(4)
            && let Some(word) = random.pick(&dictionary.floats)
        {
            return *word;
        }
        let size = self.size as f64 + 1.0;
        let magnitude = match random.below(64) {
            0 => [f64::INFINITY, f64::INFINITY, f64::NAN][random.below(3)],
            1..3 => 0.0,
            3..7 => EDGES[random.below(EDGES.len())],
            7..19 => (random.fraction() * size).round(),
            19..31 => (random.fraction() * size * 100.0).round() / 100.0,
            31..41 => random.fraction(),
            41..58 => random.fraction() * size * size,
            _ => random.fraction() * 10f64.powf((random.fraction() - 0.5) * size / 2.0),
        };
        if random.one_in(2) { -magnitude } else { magnitude }
    }
}
