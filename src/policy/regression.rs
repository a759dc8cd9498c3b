//! A running least-squares fit through the origin that gives no weight to a useless input.

/// The share of what was learnt that is kept at each row.
pub(super) const MEMORY: f64 = 0.985;
/// An input must outweigh this many rows that say it is useless.
const SCEPTICISM: f64 = 0.7;
/// What chance alone explains, in variances of the residual.
const CHANCE: f64 = 1.5;
/// An input beyond this many of its usual sizes is wild, and counts as this large.
const WILD: f64 = 8.0;

#[derive(Clone, Debug, Default)]
pub(super) struct Regression {
    /// The sums of products of the inputs, with each other and then with the target.
    products: Vec<Vec<f64>>,
    squares: f64,
    rows: f64,
    weight: f64,
    pub weights: Vec<f64>,
}

impl Regression {
    pub fn new(inputs: usize) -> Self {
        Self {
            products: vec![vec![0.0; inputs + 1]; inputs],
            weights: vec![0.0; inputs],
            ..Self::default()
        }
    }

    pub fn predict(&self, inputs: impl Iterator<Item = f64>) -> f64 {
        let term = |(index, (input, weight)): (usize, (f64, &f64))| {
            let limit = if *weight == 0.0 {
                0.0
            } else {
                WILD * (self.products[index][index] / self.weight).sqrt()
            };
            weight * input.min(limit).max(-limit)
        };
        inputs.zip(&self.weights).enumerate().map(term).sum()
    }

    pub fn add(&mut self, inputs: &[f64], target: f64, weight: f64) {
        let count = self.weights.len();
        (self.rows, self.weight) = (MEMORY * self.rows + 1.0, MEMORY * self.weight + weight);
        self.squares = MEMORY * self.squares + weight * target * target;
        for (row, input) in self.products.iter_mut().zip(inputs) {
            row.iter_mut()
                .zip(inputs.iter().chain([&target]))
                .for_each(|(sum, other)| *sum = MEMORY * *sum + weight * input * other);
        }
        let fitted: f64 =
            self.products.iter().zip(&self.weights).map(|(row, weight)| row[count] * weight).sum();
        let residual = (self.squares - fitted).max(0.05 * self.squares) / self.rows;
        for index in (0..2).flat_map(|_| 0..count).filter(|_| self.rows > 1.0) {
            let (row, own) = (&self.products[index], self.products[index][index]);
            let explained: f64 =
                row.iter().zip(&self.weights).map(|(product, weight)| product * weight).sum();
            let left = row[count] - explained + own * self.weights[index];
            let kept = 1.0 - CHANCE * own * residual / (left * left);
            self.weights[index] =
                if kept > 0.0 { kept * left / (own * (1.0 + SCEPTICISM / self.rows)) } else { 0.0 };
        }
    }
}
