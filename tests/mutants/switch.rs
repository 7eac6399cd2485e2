//! The switches of the mutated copy. `MUTANT` turns one on; `REACHED` names a file that lists those which a run reaches.

use std::io::Write;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const OFF: u8 = 0;
const ON: u8 = 1;
const NOT_YET_REACHED: u8 = 2;
static SWITCHES: [AtomicU8; 1 << 15] = [const { AtomicU8::new(OFF) }; 1 << 15];

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = set_switches;

extern "C" fn set_switches() {
    if let Ok(number) = std::env::var("MUTANT") {
        SWITCHES[number.parse::<usize>().unwrap()].store(ON, Relaxed);
    } else if std::env::var_os("REACHED").is_some() {
        SWITCHES.iter().for_each(|switch| switch.store(NOT_YET_REACHED, Relaxed));
    }
}

#[inline(always)]
pub fn watched(number: usize) -> bool {
    SWITCHES[number].load(Relaxed) != OFF
}

#[inline(always)]
pub fn on(number: usize) -> bool {
    watched(number) && reach(number)
}

#[cold]
#[inline(never)]
fn reach(number: usize) -> bool {
    let before = SWITCHES[number].compare_exchange(NOT_YET_REACHED, OFF, Relaxed, Relaxed);
    if before.is_ok() {
        let file = std::fs::File::options().append(true).open(std::env::var_os("REACHED").unwrap());
        file.unwrap().write_all(format!("{number}\n").as_bytes()).unwrap();
    }
    before == Err(ON)
}
