fn main() -> std::process::ExitCode {
    nuclet_cli::run(std::env::args_os()).into()
}
