//! A complete output, and the action that changes one slot of it.

/// The paper's a(i, task, z): give the variable of a mention and a task another of its choices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Action {
    /// The mention.
    pub mention: usize,
    /// The task.
    pub task: usize,
    /// The new value's place among the variable's options.
    pub choice: usize,
}

/// A choice for every variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    tasks: usize,
    choices: Vec<u16>,
}

impl Output {
    /// Every variable at its first option.
    pub fn new(mentions: usize, tasks: usize) -> Self {
        Self { tasks, choices: vec![0; mentions * tasks] }
    }

    /// The choice of one variable.
    #[inline]
    pub fn get(&self, mention: usize, task: usize) -> usize {
        self.choices[mention * self.tasks + task].into()
    }

    /// Changes one variable.
    #[inline]
    pub fn set(&mut self, mention: usize, task: usize, choice: usize) {
        self.choices[mention * self.tasks + task] = choice as u16;
    }

    /// Carries out an action, and returns the action that undoes it.
    #[inline]
    pub fn apply(&mut self, action: Action) -> Action {
        let undo = Action { choice: self.get(action.mention, action.task), ..action };
        self.set(action.mention, action.task, action.choice);
        undo
    }

    /// All choices, mention by mention and within a mention task by task.
    pub fn choices(&self) -> &[u16] {
        &self.choices
    }

    /// The number of variables that differ from `other`'s.
    pub fn changes(&self, other: &Self) -> usize {
        self.choices.iter().zip(&other.choices).filter(|(a, b)| a != b).count()
    }
}
