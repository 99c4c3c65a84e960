//! The pass that makes floats finite, short and small.

use super::{Shrinker, Step, with_values};
use crate::quickcheck::floats::{decimals, from_rank, rank};

/// Up to here every whole number is a float.
const EXACT: f64 = (1u64 << 53) as f64;

impl Shrinker<'_> {
    pub(super) fn lower_float(&mut self, at: usize) -> Step {
        self.lower_floats(&[at])
    }

    /// Gives the floats at `places` one simpler value.
    pub(super) fn lower_floats(&mut self, places: &[usize]) -> Step {
        let nodes = self.best.nodes.clone();
        let with = |float: f64| with_values(&nodes, places.iter().map(|at| (*at, rank(float))));
        let current = |this: &Self| this.value(places[0]).map_or(0.0, |number| from_rank(number.value));
        for simple in [0.0, 1.0, -1.0, 0.5, current(self).abs(), f64::MAX, f64::MIN, f64::INFINITY] {
            self.accepts_if_simpler(with(simple))?;
        }
        let float = current(self);
        if !float.is_finite() {
            return Ok(());
        }
        'rounding: for digits in 0..decimals(float).min(17) {
            let scale = 10f64.powi(digits as i32);
            for rounded in [(float * scale).floor(), (float * scale).ceil()] {
                if self.accepts_if_simpler(with(rounded / scale))? {
                    break 'rounding;
                }
            }
        }
        // Powers of ten first, for a float too large or too small to count up to.
        let (float, sign) = (current(self).abs(), current(self).signum());
        if float > EXACT || (float > 0.0 && decimals(float) > 17) {
            let exponent = float.log10();
            let power =
                |step: i128| format!("1e{}", step * exponent.signum() as i128).parse().unwrap_or(float);
            self.descend(exponent.abs() as i128 + 2, |step| with(sign * power(step)))?;
        }
        let float = current(self).abs();
        let scale = 10f64.powi(decimals(float).min(22) as i32);
        if float * scale <= EXACT {
            self.descend((float * scale).round() as i128, |step| with(sign * step as f64 / scale))?;
        }
        Ok(())
    }
}
