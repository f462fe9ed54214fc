//! From the scores of arcs to a tree.

use super::matrix::best;

/// The governor of each of `count` words, with the root as its own. `scores` has a row for each
/// word, in which its own place is its score as the root.
///
/// Each word takes its best governor. A cycle is then opened where that costs least.
pub fn governors(scores: &mut [f32], count: usize) -> Vec<usize> {
    let mut gains = Vec::with_capacity(count);
    let mut governors = Vec::with_capacity(count);
    for (word, row) in scores.chunks_mut(count).enumerate() {
        let as_root = std::mem::replace(&mut row[word], f32::MIN);
        let governor = best(row);
        gains.push(as_root - row[governor]);
        governors.push(governor);
    }
    let root = best(&gains);
    governors[root] = root;
    loop {
        // After as many steps as there are words, a word has reached the root or a cycle.
        let mut ends = governors.clone();
        for _ in 0..=count.ilog2() {
            ends = ends.iter().map(|&end| ends[end]).collect();
        }
        let rooted = || (0..count).filter(|&word| ends[word] == root);
        let cyclic = ends.iter().copied().filter(|&word| word != root);
        let arcs = cyclic.flat_map(|word| rooted().map(move |governor| (word, governor)));
        let gain = |&(word, governor): &(usize, usize)| {
            scores[word * count + governor] - scores[word * count + governors[word]]
        };
        match arcs.max_by(|a, b| gain(a).total_cmp(&gain(b))) {
            Some((word, governor)) => governors[word] = governor,
            None => return governors,
        }
    }
}

#[test]
fn any_scores_give_one_tree() {
    let mut random = crate::hash::Random::new(0);
    for count in (1..40).cycle().take(400) {
        let mut scores: Vec<f32> = (0..count * count).map(|_| random.unit()).collect();
        let found = governors(&mut scores, count);
        let top = |word| (0..count).fold(word, |at: usize, _| found[at]);
        assert!((0..count).all(|word| top(word) == top(0)) && found[top(0)] == top(0));
    }
}
