//! One column as the search sees it: its factors, and its rows sorted into a few bins.

use nuclet_kernels::{bits, math};

use super::factor::{Factor, Test};
use super::matrix::pack;
use crate::data::table::Variant;

/// What the table's encoding knows of a column.
#[derive(Clone, Default)]
pub(crate) struct Description {
    /// The conditions that terms may be made of.
    pub tests: Vec<Test>,
    /// The values of a category, or of a number that has few.
    pub levels: Vec<f32>,
    /// Whether the value itself can be a factor: a number, or a genotype's dose.
    pub is_quantity: bool,
    pub role: Role,
    /// Whether other columns get the first claim on an effect, as the season does over the time that it repeats in.
    pub yields: bool,
    /// For a column of genotypes.
    pub variant: Option<Variant>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Role {
    #[default]
    Searched,
    /// Always in the model, and in no term.
    Covariate,
    /// A covariate that tests take as strata, and only the predictor as a column.
    Stratum,
}

pub(super) struct Variable {
    pub description: Description,
    /// The conditions and then, for a quantity of more than two values, the number.
    pub factors: Vec<Factor>,
    /// Whether the cell is missing, and the rows where it is. This is a main effect, but no factor of an interaction:
    /// where one column is missing, a related one stands in for it, and the two would seem to interact.
    pub gap: Option<(Factor, Vec<u64>)>,
    /// Each bin's share of the rows. The last bin is the fullest, and also takes the missing cells.
    pub shares: Vec<f32>,
    /// Factors by bins: the mean of each factor in each bin, standardised. Screening sees only these.
    pub table: Vec<f32>,
}

/// The packed rows of a variable.
#[derive(Default)]
pub(super) struct Lines {
    /// For each bin but the last, the rows in it.
    pub bins: Vec<Vec<u64>>,
    /// For each condition, the rows where it does not hold.
    pub conditions: Vec<Vec<u64>>,
}

impl Variable {
    #[inline(always)]
    pub fn new(column: u32, description: Description, values: &[f32]) -> (Self, Lines) {
        let (mut factors, mut lines, mut edges) = (Vec::new(), Lines::default(), Vec::new());
        // A column that is ticked or else left empty is a plain flag.
        let is_flag = description.levels.len() == 1;
        let tests: Vec<Test> =
            description.tests.iter().copied().filter(|&test| test != Test::Missing || is_flag).collect();
        // Of two levels, each is the other's complement.
        let needless = usize::from(description.levels.len() == 2 && tests.len() == 2);
        for &test in &tests[needless..] {
            let Some(factor) = Factor::condition(column, test, values) else { continue };
            factors.push(factor);
            lines.conditions.push(pack(values, |&value| !test.holds(value)));
            if let Test::Within(low, high) = test {
                edges.extend([low, high].into_iter().filter(|edge| edge.is_finite()));
            }
        }
        edges.sort_by(f32::total_cmp);
        edges.dedup();
        if description.is_quantity && edges.len() > 1 || description.levels.is_empty() && !edges.is_empty() {
            factors.extend(Factor::ramp(column, [f32::MIN, f32::MAX], values));
        }

        let mut bins = Vec::new();
        for test in Test::between(&edges).into_iter().chain(is_flag.then_some(Test::Missing)) {
            let line = pack(values, |&value| test.holds(value));
            bins.push((line.iter().map(|word| word.count_ones()).sum::<u32>(), line));
        }
        bins.retain(|&(count, _)| count > 0);
        bins.sort_by_key(|&(count, _)| count);
        let known: u32 = bins.iter().map(|bin| bin.0).sum();
        let mut shares: Vec<f32> = bins.iter().map(|bin| bin.0 as f32 / values.len() as f32).collect();
        if let Some(last) = shares.last_mut() {
            *last += 1.0 - known as f32 / values.len() as f32;
        }
        let mut table = Vec::with_capacity(factors.len() * bins.len());
        for (index, factor) in factors.iter().enumerate() {
            let mut means = Vec::with_capacity(bins.len());
            if let Some(condition) = lines.conditions.get(index) {
                let fails = |line: &[u64]| {
                    line.iter().zip(condition).find(|pair| *pair.0 != 0).is_some_and(|(a, b)| a & b != 0)
                };
                means.extend(bins.iter().map(|(_, line)| if fails(line) { -1.0 } else { 1.0 }));
            } else {
                let mut numbers = vec![1.0; values.len()];
                factor.multiply(values, &mut numbers);
                for (count, line) in &bins {
                    means.push(bits::masked_sum(line, &numbers) / *count as f32);
                }
            }
            let mean = math::dot(&means, &shares);
            let deviation = math::sum_pairs(&means, &shares, |value, share| share * (value - mean).powi(2)).sqrt();
            table.extend(means.iter().map(|value| (value - mean) / deviation.max(1e-6)));
        }
        bins.pop();
        lines.bins = bins.into_iter().map(|bin| bin.1).collect();
        let gap = ((known as usize) < values.len()).then(|| Factor::condition(column, Test::Missing, values)).flatten();
        let gap = gap.map(|gap| (gap, pack(values, |value| value.is_nan())));
        (Self { description, factors, gap, shares, table }, lines)
    }

    /// Whether terms may be made of it.
    pub fn is_searched(&self) -> bool {
        self.description.role == Role::Searched && !self.factors.is_empty()
    }

    /// The number of main effects that can be listed: the factors and then the gap, unless prediction fills that in.
    pub fn choices(&self) -> usize {
        self.factors.len() + usize::from(self.gap.is_some() && self.description.tests.contains(&Test::Missing))
    }

    /// One of the [`choices`](Self::choices).
    pub fn factor(&self, choice: usize) -> Factor {
        *self.factors.get(choice).or(self.gap.as_ref().map(|gap| &gap.0)).expect("the choice is the variable's")
    }

    /// Whether it is a number of too many values to take each as a level.
    pub fn is_continuous(&self) -> bool {
        self.description.levels.is_empty()
    }

    /// The place of the number among the factors.
    pub fn number(&self) -> Option<usize> {
        self.factors.last()?.test().is_none().then(|| self.factors.len() - 1)
    }

    /// The bins that have a packed line.
    pub fn lines(&self) -> usize {
        self.shares.len().saturating_sub(1)
    }

    /// Each factor's standardised value in each bin.
    pub fn profiles(&self) -> std::slice::ChunksExact<'_, f32> {
        self.table.chunks_exact(self.shares.len().max(1))
    }
}
