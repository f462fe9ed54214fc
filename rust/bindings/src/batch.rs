//! Compiled documents, each at an output. A batch never changes: its methods return new ones.

use mtsp_core::Error;
use mtsp_core::decisions::Explanation;
use mtsp_core::example::{Example, Stage};
use mtsp_core::problem::{Costs, Loss, Problem, Scope, best};
use mtsp_core::sparse::Sparse;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::compiler::PyWeights;
use crate::corpus::require_gold;
use crate::pipeline::{Columns, Schedule, Search, StageTables, Wanted};
use crate::runtime::{exception, run};

/// `mtsp.learn.oracle.Loss`.
#[derive(FromPyObject)]
struct LossSettings {
    costs: Vec<[f32; 3]>,
    bcubed: bool,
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
        let stage = Stage::from(stage);
        self.examples.iter().try_for_each(|example| stage.check(example)).map_err(exception)?;
        Ok(stage)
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

    fn run(
        &self,
        py: Python<'_>,
        schedule: Schedule,
        search: Search,
        threads: usize,
    ) -> PyResult<Self> {
        let (schedule, search) = (schedule.checked()?, search.into());
        let work = |at: usize| schedule.run(self.examples[at].clone(), search);
        Ok(Self { examples: run(py, threads, |pool| pool.map(self.examples.len(), work))? })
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
        loss: LossSettings,
        search: Search,
        threads: usize,
    ) -> PyResult<Vec<(Vector<'py>, f64)>> {
        let (py, truth) = (truth.py(), truth.get());
        self.require_gold().and(self.require_twin(truth))?;
        require(loss.costs.len() >= self.tasks(), "a task has no costs")?;
        let costs = loss.costs.into_iter().map(|[wrong, missed, spurious]| Costs {
            wrong,
            missed,
            spurious,
        });
        let (loss, stage, settings) = (
            Loss { costs: costs.collect(), bcubed: loss.bcubed },
            self.stage(stage)?,
            search.into(),
        );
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

    fn columns(&self, py: Python<'_>, wanted: Wanted, threads: usize) -> PyResult<Columns> {
        let wanted = wanted.into();
        let work = |at: usize| self.examples[at].columns(&wanted);
        Columns::new(py, &wanted, run(py, threads, |pool| pool.map(self.examples.len(), work))?)
    }

    /// The value of every mention of every document: its cluster, label or entity.
    fn values<'py>(&self, py: Python<'py>, task: usize) -> PyResult<Bound<'py, PyArray1<u32>>> {
        let wanted = Wanted { values: vec![task], ..Wanted::default() };
        Ok(self.columns(py, wanted, 1)?.values.remove(0).into_bound(py))
    }

    /// For every mention of every document: its head token, its form and its number.
    fn describe(&self) -> Vec<(u32, u8, u8)> {
        let sources = self.examples.iter().flat_map(|example| &example.source);
        let mentions = sources.flat_map(|(compiler, document)| compiler.analyse(document).mentions);
        mentions.map(|own| (own.head, own.form as u8, own.number as u8)).collect()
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
        classifier: Option<PyWeights>,
    ) -> PyResult<Explanation> {
        let (example, stage) =
            (self.example(document, task)?, stage.map(|stage| self.stage(stage)).transpose()?);
        require(mention < example.problem.mentions(), "there is no such mention")?;
        let classifier = classifier.map(|table| table.0).unwrap_or_default();
        Ok(example.explain(stage.as_ref(), &classifier, mention, task))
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
