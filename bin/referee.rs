fn main() -> std::process::ExitCode {
    card_table::referee()
}
