// Reads lines of a function's number, a length and the tokens. Prints each value, or `refused`.

trait Word {
    fn word(self) -> i64;
}

impl Word for i64 {
    fn word(self) -> i64 {
        self
    }
}

impl Word for f64 {
    fn word(self) -> i64 {
        (self + 0.0).to_bits() as i64
    }
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    for line in std::io::stdin().lines() {
        let line = line.unwrap();
        let numbers: Vec<i16> = line.split(' ').map(|word| word.parse().unwrap()).collect();
        match std::panic::catch_unwind(|| FUNCTIONS[numbers[0] as usize](&numbers[2..])) {
            Ok(value) => println!("{value}"),
            Err(message) => match message.downcast_ref::<&str>() {
                Some(message) if message.contains("token") => println!("refused"),
                other => println!("panic: {other:?}"),
            },
        }
    }
}
