fn main() -> std::process::ExitCode {
    card_table::sync_check()
}
