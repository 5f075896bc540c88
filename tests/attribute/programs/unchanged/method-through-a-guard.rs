// `Option`'s and `Result`'s methods may copy the value out of a guard or a reference, which stays.
use smartcatch::smartcatch;
use std::cell::RefCell;
use std::sync::Mutex;

#[smartcatch]
fn either(first: Option<&mut String>, second: &mut String) -> Result<usize, ()> {
    let chosen = match first {
        Some(first) => first,
        None => second,
    };
    chosen.push('a');
    let chosen = Ok(second.len());
    second.clear();
    chosen
}

#[smartcatch]
fn main() {
    let lock = Mutex::new(Some(1_u8));
    let guard = lock.lock().unwrap();
    assert_eq!(guard.and_then(|n| n.checked_add(1)).unwrap(), 2);
    assert!(lock.try_lock().is_err());

    let mut slots = [Some(1_u8)];
    let slot = slots.first_mut().unwrap();
    *slot = Some(slot.and_then(|n| n.checked_add(1)).unwrap());
    assert_eq!(*slot, Some(2));

    let cell = RefCell::new(Err::<u8, u8>(1));
    let outcome = cell.borrow();
    let mapped = outcome.map_err(|e| (e.pow(2), cell.try_borrow_mut().is_err()));
    assert_eq!(mapped, Err((1, true)));
    assert_eq!(outcome.unwrap_or_else(|e| e.pow(2)), 1);
    assert_eq!(*outcome, Err(1));

    assert_eq!(either(None, &mut String::new()), Ok(1));
}
