//! Writes random programs. Every body has an argument `n` and a running value `v`.

mod calls;
mod detours;
mod errors;
mod handlers;
mod indirect;
mod items;
mod mentions;
mod scope;
mod statements;
mod storage;

use crate::program::{Line, Program};
use errors::ErrorType;
use indirect::Form;
use items::Function;

/// A program with `entries` entry points, each with functions of its own.
pub fn generate(seed: u64, entries: u32) -> Program {
    let mut generator = Generator {
        random: fastrand::Rng::with_seed(seed),
        program: Program::default(),
        last_id: 0,
        lines: Vec::new(),
        indent: 0,
        open_statements: Vec::new(),
        error_types: Vec::new(),
        functions: Vec::new(),
        destructors: Vec::new(),
        forms: Vec::new(),
    };
    for _ in 0..entries {
        generator.entry_point();
    }
    generator.program
}

struct Generator {
    random: fastrand::Rng,
    program: Program,
    last_id: u32,
    /// The item being written.
    lines: Vec<Line>,
    indent: usize,
    open_statements: Vec<u32>,
    /// What the current entry point has to work with so far.
    error_types: Vec<ErrorType>,
    functions: Vec<Function>,
    destructors: Vec<u32>,
    /// Only a few, or else hardly any path would show how one of them fares alone.
    forms: Vec<Form>,
}

/// Appends a formatted line to the item being written.
macro_rules! put {
    ($generator:expr, $($format:tt)*) => {{
        let template = format!($($format)*);
        $generator.line(&template)
    }};
}
use put;

impl Generator {
    fn id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    fn percent(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.u32(..choices.len() as u32) as usize]
    }

    fn error_type(&mut self) -> ErrorType {
        self.pick(&self.error_types.clone())
    }

    /// A condition that the program's input decides.
    fn chance(&mut self, percent: u32) -> String {
        format!("chance({}, {percent})", self.id())
    }

    fn line(&mut self, template: &str) {
        self.indent -= usize::from(template.starts_with('}'));
        self.lines.push(Line {
            template: "    ".repeat(self.indent) + template,
            statements: self.open_statements.clone(),
        });
        self.indent += usize::from(template.ends_with('{'));
    }

    /// Writes a statement that the rest of the program compiles without.
    fn deletable(&mut self, write: impl FnOnce(&mut Self)) {
        let id = self.id();
        self.open_statements.push(id);
        let first = self.lines.len();
        write(self);
        let template = &mut self.lines[first].template;
        template.insert_str(0, &format!("«ran({id});»"));
        self.open_statements.pop();
    }

    fn finish_item(&mut self, id: u32) {
        let lines = std::mem::take(&mut self.lines);
        self.program.items.insert(id, lines);
    }
}
