//! The command is a library, so that the Python wheel can carry it too.

fn main() -> std::process::ExitCode {
    lichen_mt::main(std::env::args_os()).into()
}
