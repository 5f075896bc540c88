// With values, the `None`s of these functions are traced, and their fields are looked at.
use smartcatch::smartcatch;
use std::cell::RefCell;
use std::collections::HashMap;
use std::future::Future;

struct Noisy<'a>(&'static str, &'a RefCell<Vec<&'static str>>);

impl Drop for Noisy<'_> {
    fn drop(&mut self) {
        self.1.borrow_mut().push(self.0);
    }
}

impl Noisy<'_> {
    fn size(&self) -> Option<usize> {
        self.0.find('b')
    }
}

struct Node {
    name: String,
    next: Option<Box<Node>>,
}

#[smartcatch]
impl Node {
    fn last_mut(&mut self) -> Option<&mut String> {
        match self.next {
            Some(ref mut next) => next.last_mut(),
            None => Some(&mut self.name),
        }
    }

    fn second(&self) -> Option<&dyn std::fmt::Display> {
        Some(&self.next.as_ref()?.name)
    }
}

#[smartcatch]
mod all {
    use super::*;

    pub fn temporaries(log: &RefCell<Vec<&'static str>>) -> Option<usize> {
        let _local = Noisy("local", log);
        let size = Noisy("ab", log).size()? + Noisy("abc", log).size().unwrap();
        Noisy("tail", log).size().map(|more| more + size)
    }

    pub fn reborrowed<'a>(table: &'a mut HashMap<u8, u8>, key: u8) -> Option<&'a mut u8> {
        *table.get_mut(&key)? += 1;
        table.get_mut(&key).ok_or(()).ok()?;
        table.get_mut(&key)
    }

    fn stop() -> ! {
        panic!()
    }

    pub fn endings(way: u8) -> Option<&'static str> {
        match way {
            0 => stop(),
            1 => option_env!("NOT_SET_ANYWHERE"),
            2 => Default::default(),
            3 => loop {
                break None;
            },
            4 => [].first().copied(),
            _ => ["a", "b"].first().copied(),
        }
    }

    pub fn inferred(text: &str) -> Option<Vec<u32>> {
        text.chars().map(|digit| digit.to_digit(10)).collect()
    }

    pub async fn waits(text: String) -> Option<usize> {
        let at = text.find(std::future::ready('b').await)?;
        std::future::ready(text.rfind('c')).await?.checked_sub(at)
    }

    pub mod own {
        pub struct Option(pub u8);

        pub fn again(value: u8) -> Option {
            if value > 0 { again(value - 1) } else { Option(7) }
        }
    }

    struct Job<'a> {
        name: String,
        port: String,
        list: &'a mut Vec<usize>,
    }

    fn push(list: &mut Vec<usize>, size: usize) -> Result<(), ()> {
        list.push(size);
        Ok(())
    }

    pub fn fields(list: &mut Vec<usize>) -> Result<u8, ()> {
        let job = Job { name: "a".into(), port: "7".into(), list };
        push(job.list, job.list.len())?;
        push(job.list, job.name.len())?;
        drop(job.name);
        let parse = || job.port.parse::<u8>().map_err(drop);
        push(job.list, 5)?;
        Ok(parse()? + job.port.parse::<u8>().map_err(drop)?)
    }
}

fn is_send(_: impl Future + Send) {}

fn main() {
    let log = RefCell::default();
    assert_eq!(all::temporaries(&log), None);
    assert_eq!(*log.borrow(), ["abc", "ab", "local", "tail"]);
    assert_eq!(all::reborrowed(&mut [(1, 1)].into(), 1), Some(&mut 2));
    assert_eq!([1, 2, 3, 4, 5].map(all::endings), [None, None, None, None, Some("a")]);
    assert_eq!(all::inferred("12"), Some(vec![1, 2]));
    assert_eq!(all::own::again(2).0, 7);
    is_send(all::waits(String::new()));
    let mut list = Vec::new();
    assert_eq!((all::fields(&mut list), list), (Ok(14), vec![0, 1, 5]));
    let mut node = Node { name: "a".into(), next: None };
    node.last_mut().unwrap().push('b');
    assert!(node.second().is_none());
}
