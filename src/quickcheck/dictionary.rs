//! Values worth trying, such as the literals in the code under test.

/// Words and numbers that random draws mix in. They are recorded like any other value, so a replay
/// needs no dictionary and they shrink as usual.
#[derive(Clone, Debug, Default)]
pub struct Dictionary {
    /// Drawn whole, and as parts of longer strings.
    pub strings: Vec<String>,
    /// The names of symbols.
    pub symbols: Vec<String>,
    /// Drawn with their neighbours.
    pub integers: Vec<i128>,
    /// Drawn as they are.
    pub floats: Vec<f64>,
    /// Of strings and collections, drawn now and then with their neighbours.
    pub lengths: Vec<usize>,
}
