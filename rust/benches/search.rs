//! The search's inner loops, on a document of about 1,000 tokens and 280 mentions.
//!
//! `cargo bench -p mtsp-benches` runs them. It first checks that the incremental search gives the
//! answer of one that rescores whole outputs, and prints the ratio of their times.

#[path = "../core/tests/engine/fixtures.rs"]
mod fixtures;

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::Criterion;
use mtsp_core::hash::Random;
use mtsp_core::problem::{Output, Scope, Tables};
use mtsp_core::search::reference::{Rescoring, actions};
use mtsp_core::search::{Settings, State, beam_search, search};

const MENTIONS: usize = 280;
const LABELS: usize = 10;
const WIDTH: usize = 5;
const JOINT: Scope = Scope { free: 0b111, visible: 0b111 };

fn incremental(tables: &Tables, start: &Output, width: usize) -> Output {
    let mut state = State::new(tables, start.clone());
    beam_search(&mut state, width, usize::MAX);
    state.finish().0
}

/// Both searches read the same tables, so neither time includes features or dot products.
fn compare_with_rescoring(tables: &Tables, start: &Output) {
    const REPEATS: u32 = 500;
    let began = Instant::now();
    let mut slow = Rescoring { tables, output: start.clone() };
    beam_search(&mut slow, WIDTH, usize::MAX);
    let rescoring = began.elapsed();
    let began = Instant::now();
    for _ in 0..REPEATS {
        assert_eq!(incremental(black_box(tables), start, WIDTH), slow.output);
    }
    let fast = began.elapsed() / REPEATS;
    println!(
        "{MENTIONS} mentions, {} actions a step, beam {WIDTH}: both searches make the same {} changes.",
        actions(tables, start).len(),
        slow.output.changes(start),
    );
    let ratio = rescoring.div_duration_f64(fast);
    println!("Rescoring {rescoring:.2?}, incremental {fast:.2?}: {ratio:.0} times as fast.\n");
}

fn main() {
    let (random, mut settings) = (&mut Random::new(0), fixtures::settings(LABELS));
    (settings.bits, settings.scoring_bits) = (20, 18);
    let document = fixtures::story(random, MENTIONS);
    let problem = fixtures::compile(&document, &settings, 0.5, false);
    // Like a trained scoring function, it trusts the classifiers and corrects some of their choices.
    let mut weights = fixtures::weights(random, settings.scoring_bits, 0.3);
    weights[..settings.tasks.len()].fill(1.0);
    let (mut tables, start) = (Tables::new(&problem, JOINT, &weights), problem.classified());
    // Equal mentions tie, and two searches may break a tie differently.
    tables.unary.iter_mut().flatten().for_each(|score| *score += 0.01 * random.unit());
    compare_with_rescoring(&tables, &start);

    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .sample_size(30)
        .configure_from_args();
    let named = fixtures::compile(&document, &settings, 0.5, true);
    let classifier = fixtures::weights(random, settings.bits, 0.5);
    for (task, own) in named.tasks.iter().zip(&settings.tasks) {
        let rows = &named.blocks[task.evidence.expect("it was compiled with names")];
        criterion.bench_function(&format!("rows/{}", own.name), |bencher| {
            bencher.iter(|| rows.scores(black_box(&classifier)));
        });
    }
    criterion.bench_function("tables", |bencher| {
        bencher.iter(|| Tables::new(&problem, JOINT, black_box(&weights)));
    });
    criterion
        .bench_function("state", |bencher| bencher.iter(|| State::new(&tables, start.clone())));
    criterion.bench_function("tree moves and state", |bencher| {
        let alone = Settings { width: 1, steps: 0, tree_moves: true };
        bencher.iter(|| search(&tables, start.clone(), alone));
    });
    for width in [1, WIDTH, 40] {
        criterion.bench_function(&format!("beam/{width}"), |bencher| {
            bencher.iter(|| incremental(&tables, &start, width));
        });
    }
    criterion.final_summary();
}
