// edition: 2021
// Learning who is called moves, borrows and captures nothing.
use smartcatch::smartcatch;
use std::rc::Rc;

macro_rules! define { ($name:ident, $count:ident) => { let mut $name = || { $count += 1; Ok::<u8, u8>($count) }; }; }
macro_rules! slot { ($table:ident) => { $table.rows }; }

struct Table { rows: Vec<u8>, hook: Box<dyn FnMut() -> Result<u8, u8>> }
struct Builder(#[allow(dead_code)] Rc<u8>);
static mut GLOBAL: Option<u8> = Some(1);

#[smartcatch]
impl Table {
    fn get(&self, at: usize) -> Result<u8, u8> {
        self.rows.get(at).copied().ok_or(0)
    }
    fn hooked(&mut self) -> Result<u8, u8> {
        Ok((self.hook)()? + (self.hook)()?)
    }
}

impl Builder {
    fn build(self) -> Result<u8, u8> { Ok(1) }
}

#[smartcatch]
fn getter<'a>(table: &'a Table) -> impl Fn(usize) -> Result<u8, u8> + 'a {
    |at| table.get(at)
}

#[smartcatch]
async fn built() -> Result<u8, u8> {
    let builder = Builder(Rc::new(1));
    let n = builder.build()?;
    match Err::<u8, Rc<u8>>(Rc::new(n)).map_err(|e| *e) {
        Ok(_) => {}
        Err(e) => { drop(Box::new(e)); std::future::ready(()).await }
    }
    Ok(n)
}

#[smartcatch]
fn run(mut table: Table, mut next: impl FnMut() -> Result<u8, u8>) -> Result<u8, u8> {
    let mut count = 0;
    define!(bump, count);
    slot!(table).push(bump()? + bump()?);
    #[cfg(all())]
    let extra = next();
    #[cfg(any())]
    let extra = missing();
    let global = unsafe { GLOBAL.ok_or(0)? };
    let mut parts = std::path::PathBuf::from("a/b");
    [1, 2].iter().for_each(|n| match n { 1 => drop(parts.pop()), _ => {} });
    let first = getter(&table)(0)?;
    Ok(next()? + extra? + table.hooked()? + first + global)
}

fn main() {
    fn is_send(_: impl Send) {}
    is_send(built());
    assert_eq!(run(Table { rows: Vec::new(), hook: Box::new(|| Ok(10)) }, || Ok(2)), Ok(28));
}
