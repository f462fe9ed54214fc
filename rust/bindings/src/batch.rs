//! Compiled documents, each at an output. A batch never changes: its methods return new ones.

use mtsp_core::Error;
use mtsp_core::decisions::{Explanation, SUPPORT};
use mtsp_core::example::{Example, Stage};
use mtsp_core::problem::{Costs, Loss, Problem, Scope, best};
use mtsp_core::search::Settings;
use mtsp_core::sparse::{Sparse, table_length};
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::compiler::PyWeights;
use crate::corpus::require_gold;
use crate::runtime::{exception, run};

/// `mtsp.model.parts.Stage`.
#[derive(FromPyObject)]
pub struct StageTables {
    weights: PyWeights,
    free: Vec<u8>,
    visible: Vec<u8>,
}

/// Width, step limit and tree moves.
#[derive(FromPyObject)]
pub struct Search(usize, usize, bool);

impl From<Search> for Settings {
    fn from(Search(width, steps, tree_moves): Search) -> Self {
        Self { width: width.max(1), steps, tree_moves }
    }
}

/// A sparse vector's indices and values.
pub type Vector<'py> = (Bound<'py, PyArray1<u32>>, Bound<'py, PyArray1<f32>>);

type Classified<'py> =
    (Bound<'py, PyArray1<u32>>, Bound<'py, PyArray1<u32>>, Bound<'py, PyArray1<f32>>);

fn vector(py: Python<'_>, sparse: Sparse) -> Vector<'_> {
    let (indices, values) = sparse.0.into_iter().unzip();
    (PyArray1::from_vec(py, indices), PyArray1::from_vec(py, values))
}

/// An `InputError`, unless `holds`.
pub fn require(holds: bool, problem: &str) -> PyResult<()> {
    holds.then_some(()).ok_or_else(|| exception(Error::Input(problem.into())))
}

/// See the module.
#[pyclass(name = "Batch", module = "mtsp._core", frozen)]
pub struct PyBatch {
    pub examples: Vec<Example>,
}

impl PyBatch {
    /// The stage, if its table has the size that the problems address.
    pub fn stage(&self, stage: StageTables) -> PyResult<Stage> {
        let set = |tasks: &[u8]| tasks.iter().fold(0, |set, &task| set | 1 << (task % 32));
        let (weights, free) = (stage.weights.0, set(&stage.free));
        if self
            .examples
            .iter()
            .any(|example| table_length(example.problem.layout.bits) != weights.len())
        {
            return Err(exception(Error::Model(
                "a scoring function does not fit the settings".into(),
            )));
        }
        Ok(Stage { weights, scope: Scope { free, visible: free | set(&stage.visible) } })
    }

    /// The number of tasks.
    pub fn tasks(&self) -> usize {
        self.examples.first().map_or(0, |example| example.problem.tasks.len())
    }

    /// Fails unless every document has its right answers.
    pub fn require_gold(&self) -> PyResult<()> {
        require_gold(self.examples.iter().map(|example| &*example.gold), self.tasks())
    }

    /// Calls `work` with each example and its place, in parallel.
    pub fn map<T: Send>(
        &self,
        py: Python<'_>,
        threads: usize,
        work: impl Fn(&Example, usize) -> T + Send + Sync,
    ) -> PyResult<Vec<T>> {
        run(py, threads, |pool| {
            pool.map(self.examples.len(), |at| Ok(work(&self.examples[at], at)))
        })
    }

    /// Fails unless both batches hold the same problems.
    pub fn require_twin(&self, other: &Self) -> PyResult<()> {
        let twins = |(a, b): (&Example, &Example)| std::sync::Arc::ptr_eq(&a.problem, &b.problem);
        let same = self.examples.len() == other.examples.len()
            && self.examples.iter().zip(&other.examples).all(twins);
        require(same, "the two batches hold different problems")
    }

    fn example(&self, document: usize, task: usize) -> PyResult<&Example> {
        require(
            document < self.examples.len() && task < self.tasks(),
            "there is no such document or task",
        )?;
        Ok(&self.examples[document])
    }
}

#[pymethods]
impl PyBatch {
    fn __len__(&self) -> usize {
        self.examples.len()
    }

    fn __add__(&self, other: &Self) -> Self {
        Self { examples: [&self.examples[..], &other.examples].concat() }
    }

    fn subset(&self, documents: Vec<usize>) -> PyResult<Self> {
        let examples = documents.into_iter().map(|at| self.example(at, 0).cloned());
        Ok(Self { examples: examples.collect::<PyResult<_>>()? })
    }

    fn randomised(&self, seed: u64) -> Self {
        Self { examples: self.examples.iter().map(|example| example.randomised(seed)).collect() }
    }

    /// Every choice of every document.
    fn outputs<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u16>> {
        PyArray1::from_iter(
            py,
            self.examples.iter().flat_map(|example| example.output.choices()).copied(),
        )
    }

    /// The same problems at the `outputs` of another batch.
    fn at(&self, outputs: PyReadonlyArray1<u16>) -> PyResult<Self> {
        let outputs = outputs.as_array();
        let (mut choices, mut valid) = (outputs.iter().map(|&choice| usize::from(choice)), true);
        let examples = self.examples.iter().map(|example| {
            example.at(example.problem.output(|_, options| {
                let choice = choices.next().filter(|&choice| choice < options.len());
                valid &= choice.is_some();
                choice.unwrap_or(0)
            }))
        });
        let examples = examples.collect();
        require(valid && choices.next().is_none(), "the outputs belong to other problems")?;
        Ok(Self { examples })
    }

    /// Whether each option of each task of each document may be chosen; `None` without pruning.
    fn masks<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray1<bool>>> {
        let pruned = self.examples.iter().any(|example| example.allowed.is_some());
        pruned.then(|| PyArray1::from_iter(py, self.examples.iter().flat_map(Example::mask)))
    }

    /// The same problems and outputs, with the `masks` of another batch.
    fn masked(&self, masks: Option<PyReadonlyArray1<bool>>) -> PyResult<Self> {
        let mut examples = self.examples.clone();
        let Some(masks) = masks else {
            examples.iter_mut().for_each(|example| example.allowed = None);
            return Ok(Self { examples });
        };
        let masks = masks.as_array();
        let mut flags = masks.iter().copied();
        let valid = examples.iter_mut().all(|example| example.set_mask(&mut flags));
        require(valid && flags.next().is_none(), "the masks belong to other problems")?;
        Ok(Self { examples })
    }

    fn predict(
        &self,
        py: Python<'_>,
        stages: Vec<StageTables>,
        cycles: usize,
        search: Search,
        threads: usize,
    ) -> PyResult<Self> {
        let stages: Vec<Stage> =
            stages.into_iter().map(|stage| self.stage(stage)).collect::<PyResult<_>>()?;
        let settings = search.into();
        Ok(Self {
            examples: self
                .map(py, threads, |example, _| example.predict(&stages, cycles, settings))?,
        })
    }

    fn complete(
        &self,
        py: Python<'_>,
        stage: StageTables,
        search: Search,
        threads: usize,
    ) -> PyResult<Self> {
        self.require_gold()?;
        let (stage, settings) = (self.stage(stage)?, search.into());
        Ok(Self {
            examples: self.map(py, threads, |example, _| example.complete(&stage, settings))?,
        })
    }

    /// For each document, Φ(`truth`) − Φ(ŷ) and the loss of the ŷ that loss-augmented search finds.
    fn violations<'py>(
        &self,
        truth: &Bound<'py, Self>,
        stage: StageTables,
        loss: (Vec<[f32; 3]>, bool),
        search: Search,
        threads: usize,
    ) -> PyResult<Vec<(Vector<'py>, f64)>> {
        let (py, truth) = (truth.py(), truth.get());
        self.require_gold().and(self.require_twin(truth))?;
        require(loss.0.len() >= self.tasks(), "a task has no costs")?;
        let costs =
            loss.0.into_iter().map(|[wrong, missed, spurious]| Costs { wrong, missed, spurious });
        let (loss, stage, settings) =
            (Loss { costs: costs.collect(), bcubed: loss.1 }, self.stage(stage)?, search.into());
        let found = self.map(py, threads, |example, at| {
            example.violation(&stage, &truth.examples[at].output, &loss, settings)
        })?;
        Ok(found.into_iter().map(|(difference, loss)| (vector(py, difference), loss)).collect())
    }

    /// For each document, Φ(its output) − Φ(its output in `other`).
    fn differences<'py>(
        &self,
        other: &Bound<'py, Self>,
        stage: StageTables,
        threads: usize,
    ) -> PyResult<Vec<Vector<'py>>> {
        let (py, other, scope) = (other.py(), other.get(), self.stage(stage)?.scope);
        self.require_twin(other)?;
        let found = self.map(py, threads, |own, at| {
            own.problem.difference(scope, &own.output, &other.examples[at].output)
        })?;
        Ok(found.into_iter().map(|difference| vector(py, difference)).collect())
    }

    /// The Hamming loss of each task, over all documents.
    fn mistakes(&self) -> PyResult<Vec<f64>> {
        self.require_gold()?;
        let hamming = Loss { costs: vec![Costs::HAMMING; self.tasks()], bcubed: false };
        let of_task = |task: usize| {
            let scope = Scope { free: 1 << task, visible: 1 << task };
            self.examples
                .iter()
                .map(|own| own.problem.loss(&own.gold, &hamming, scope, &own.output))
                .sum()
        };
        Ok((0..self.tasks()).map(of_task).collect())
    }

    /// The value of every mention of every document: its cluster, label or entity.
    fn values<'py>(&self, py: Python<'py>, task: usize) -> PyResult<Bound<'py, PyArray1<u32>>> {
        require(self.examples.is_empty() || task < self.tasks(), "there is no such task")?;
        let values = self.examples.iter().flat_map(|Example { problem, output, .. }| {
            if problem.antecedent == Some(task) {
                return problem.clusters(output);
            }
            (0..problem.mentions()).map(|mention| problem.value(output, mention, task)).collect()
        });
        Ok(PyArray1::from_iter(py, values))
    }

    /// A row for every mention of every document, from which confidence is calibrated.
    fn support<'py>(
        &self,
        py: Python<'py>,
        task: usize,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        require(self.examples.is_empty() || task < self.tasks(), "there is no such task")?;
        let rows = self.map(py, threads, |example, _| example.support(task))?.concat();
        let count = rows.len();
        PyArray1::from_vec(py, rows.into_flattened()).reshape([count, SUPPORT])
    }

    /// Each mention's first option and the end of the last, and each option's value and score.
    fn options(&self, document: usize, task: usize) -> PyResult<(Vec<usize>, Vec<u32>, Vec<f32>)> {
        let example = self.example(document, task)?;
        let own = &example.problem.tasks[task];
        Ok((own.starts.clone(), own.values.clone(), example.option_scores(task).to_vec()))
    }

    /// Over all documents: how many options each mention has, their values, and the classifier's
    /// log-probabilities.
    fn classified<'py>(&self, py: Python<'py>, task: usize) -> PyResult<Classified<'py>> {
        require(self.examples.is_empty() || task < self.tasks(), "there is no such task")?;
        let tasks = || self.examples.iter().map(|example| &example.problem.tasks[task]);
        let counts =
            tasks().flat_map(|own| own.starts.windows(2).map(|pair| (pair[1] - pair[0]) as u32));
        Ok((
            PyArray1::from_iter(py, counts),
            PyArray1::from_iter(py, tasks().flat_map(|own| &own.values).copied()),
            PyArray1::from_iter(py, tasks().flat_map(|own| &own.scores).copied()),
        ))
    }

    /// The problems with other log-probabilities for some tasks, at the best allowed outputs.
    fn rescored(&self, scores: Vec<(usize, PyReadonlyArray1<f32>)>) -> PyResult<Self> {
        let mut problems: Vec<Problem> =
            self.examples.iter().map(|own| (*own.problem).clone()).collect();
        for (task, scores) in scores {
            require(problems.is_empty() || task < self.tasks(), "there is no such task")?;
            let scores = scores.as_array();
            let count: usize =
                problems.iter().map(|problem| problem.tasks[task].scores.len()).sum();
            require(
                scores.len() == count && scores.iter().all(|score| score.is_finite()),
                "the scores do not fit the options",
            )?;
            let mut scores = scores.iter().copied();
            for problem in &mut problems {
                let own = scores.by_ref().take(problem.tasks[task].scores.len()).collect();
                problem.rescore(task, own);
            }
        }
        let examples = problems.into_iter().zip(&self.examples).map(|(problem, old)| {
            let output = problem.output(|task, options| {
                let score = |option: usize| match &old.allowed {
                    Some(allowed) if !allowed[task][option] => f32::NEG_INFINITY,
                    _ => problem.tasks[task].scores[option],
                };
                best(&options.map(score).collect::<Vec<_>>())
            });
            let (allowed, source) = (old.allowed.clone(), old.source.clone());
            Example { output, allowed, source, ..Example::new(problem, old.gold.clone()) }
        });
        Ok(Self { examples: examples.collect() })
    }

    /// The value that came second, and what each template gave the chosen one over it.
    fn explain(
        &self,
        document: usize,
        mention: usize,
        task: usize,
        stage: Option<StageTables>,
        classifier: PyWeights,
    ) -> PyResult<Explanation> {
        let (example, stage) =
            (self.example(document, task)?, stage.map(|stage| self.stage(stage)).transpose()?);
        require(mention < example.problem.mentions(), "there is no such mention")?;
        Ok(example.explain(stage.as_ref(), &classifier.0, mention, task))
    }

    /// The number of features in all problems, each of which is one lookup a weight vector.
    fn features(&self) -> usize {
        self.examples
            .iter()
            .flat_map(|example| &example.problem.blocks)
            .map(|rows| rows.features())
            .sum()
    }
}
