fn main() -> std::process::ExitCode {
    card_table::pile_check()
}
