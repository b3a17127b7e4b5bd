#[allow(unsafe_code)]
mod list;
#[cfg(test)]
mod testing;
