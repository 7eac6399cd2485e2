//! placeholder
pub(super) struct Horizon {
    pub order: usize,
    pub lengths: usize,
    pub lengths_for_definedness: usize,
}
pub(super) fn horizon(
    _: &crate::syntax::Program,
    _: &crate::syntax::Statement,
    _: &crate::budget::Budget,
) -> Result<Horizon, String> {
    Err("its form is not a chain".into())
}
