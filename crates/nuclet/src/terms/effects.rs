//! The main effects and interactions that a search has admitted, and the regression columns that they stand for.

use std::collections::BTreeMap;

use super::factor::{Factor, Form, Product};
use super::inputs::Inputs;
use super::{Choice, Term};

/// Up to this order, a term comes with every product of some of its factors, and a factor may be a number.
pub(super) const SHORT: usize = 4;
/// The weight in a long product from which one of its pairs counts as a part.
const LEAST_SHARE: f32 = 0.01;

#[derive(Clone, Default)]
pub(super) struct Effects {
    /// For each column that has a main effect, the products that it is the sum of.
    pub mains: BTreeMap<u32, Vec<Product>>,
    pub interactions: Vec<Interaction>,
}

/// Terms of one set of columns. The first proved the interaction, and any others refine its shape.
#[derive(Clone)]
pub(super) struct Interaction(pub Vec<Term>);

impl Interaction {
    pub fn lead(&self) -> &Term {
        &self.0[0]
    }
}

impl Effects {
    /// The intercept, the main effects, and each term after those that it is made of.
    pub fn products(&self, inputs: &Inputs) -> Vec<Product> {
        let mut products = vec![Product::new()];
        products.extend(self.mains.values().flatten().cloned());
        for term in self.interactions.iter().flat_map(|interaction| &interaction.0) {
            let parts = if term.len() <= SHORT { parts(inputs, term) } else { Vec::new() };
            extend(&mut products, parts.into_iter().chain([product(inputs, term)]));
        }
        products
    }

    /// The place of the interaction that has the term's columns.
    pub fn place(&self, term: &[Choice]) -> Option<usize> {
        self.interactions.iter().position(|known| columns(known.lead()).eq(columns(term)))
    }
}

pub(super) fn columns(term: &[Choice]) -> impl Iterator<Item = u32> + '_ {
    term.iter().map(|choice| choice.column)
}

/// A term as a regression column. A long one is a plain ±1 product, which predicts without its parts beside it.
pub(super) fn product(inputs: &Inputs, term: &[Choice]) -> Product {
    inputs
        .factors(term)
        .into_iter()
        .map(|factor| if term.len() > SHORT { factor.uncentred() } else { factor })
        .collect()
}

/// The products of some of a term's factors: for a short term all of them.
///
/// For a long one they are each factor alone, and all but each. Uneven conditions give a ±1 product a large share of
/// every pair, so then the pairs come too.
pub(super) fn parts(inputs: &Inputs, term: &[Choice]) -> Vec<Product> {
    let factors = inputs.factors(term);
    if term.len() <= SHORT {
        let chosen =
            |mask: usize| factors.iter().zip(0..).filter(|(_, bit)| mask >> bit & 1 == 1).map(|pair| *pair.0).collect();
        return (1..(1 << term.len()) - 1).map(chosen).collect();
    }
    let whole = product(inputs, term);
    let but = |left_out: usize| [&whole[..left_out], &whole[left_out + 1..]].concat();
    let mut parts: Vec<Product> = factors.iter().map(|&factor| vec![factor]).chain((0..term.len()).map(but)).collect();
    let mean = |factor: &Factor| if let Form::Condition { mean, .. } = factor.form { mean.abs() } else { 0.0 };
    for (first, second) in (0..term.len()).flat_map(|second| (0..second).map(move |first| (first, second))) {
        let rest = factors.iter().enumerate().filter(|&(place, _)| place != first && place != second);
        if rest.map(|(_, factor)| mean(factor)).product::<f32>() > LEAST_SHARE {
            parts.push(vec![factors[first], factors[second]]);
        }
    }
    parts
}

/// Adds those of `more` that are not there yet.
pub(super) fn extend(products: &mut Vec<Product>, more: impl IntoIterator<Item = Product>) {
    for product in more {
        if !products.contains(&product) {
            products.push(product);
        }
    }
}

/// The `products` that are no function of all the term's columns: neither the term, nor its like, nor a longer one.
pub(super) fn without(products: &[Product], term: &[Choice]) -> Vec<Product> {
    let holds = |product: &Product| columns(term).all(|column| product.iter().any(|factor| factor.column == column));
    products.iter().filter(|product| !holds(product)).cloned().collect()
}
