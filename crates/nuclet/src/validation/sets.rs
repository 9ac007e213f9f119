//! Disjoint sets of examples.

/// Each set is known by its first member, its root.
pub(crate) struct Sets {
    parents: Vec<u32>,
    /// Of each root's set.
    sizes: Vec<u32>,
    /// Each set's members form a ring.
    next: Vec<u32>,
}

impl Sets {
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect(), sizes: vec![1; count], next: (0..count as u32).collect() }
    }

    pub fn root(&mut self, mut member: usize) -> usize {
        while self.parents[member] as usize != member {
            self.parents[member] = self.parents[self.parents[member] as usize];
            member = self.parents[member] as usize;
        }
        member
    }

    /// Each member's root.
    pub fn roots(&mut self) -> Vec<u32> {
        (0..self.parents.len()).map(|member| self.root(member) as u32).collect()
    }

    pub fn size(&mut self, member: usize) -> usize {
        let root = self.root(member);
        self.sizes[root] as usize
    }

    /// The set that holds `member`.
    pub fn members(&self, member: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(member), move |&last| Some(self.next[last] as usize).filter(|&next| next != member))
    }

    /// Whether the two were apart.
    pub fn join(&mut self, a: usize, b: usize) -> bool {
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            self.parents[a.max(b)] = a.min(b) as u32;
            self.sizes[a.min(b)] += self.sizes[a.max(b)];
            self.next.swap(a, b);
        }
        a != b
    }
}
