//! The name by which a program calls a function of a library.

/// `__new_sem_wait` is `sem_wait`, `__memcpy_chk` is `memcpy`, and C++ loses its types.
pub(super) fn public_name(name: &str) -> String {
    if let Some(start) = name.find("operator") {
        return name[start..].split(['(', ' ']).next().unwrap_or_default().to_owned();
    }
    let mut depth = 0;
    let untyped = String::from_iter(name.chars().filter(|&character| {
        depth += i32::from(character == '<') - i32::from(character == '>');
        depth == 0 && character != '>'
    }));
    let name = untyped.split('(').next().and_then(|it| it.rsplit(' ').next()).unwrap_or_default();
    let name = name.trim_start_matches('_').trim_end_matches("_chk");
    let prefixes = ["new_", "isoc99_", "isoc23_", "libc_"];
    prefixes.iter().fold(name, |name, prefix| name.trim_start_matches(prefix)).to_owned()
}

#[cfg(test)]
mod tests {
    use super::public_name;

    #[test]
    fn a_function_goes_by_the_name_that_its_caller_wrote() {
        let names = ["__new_sem_wait", "__memcpy_chk", "void std::swap<a<int> >(int&)"];
        assert_eq!(names.map(public_name), ["sem_wait", "memcpy", "std::swap"]);
    }
}
