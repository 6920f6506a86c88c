/// Marks a type that reads a part of `Spec`, a generated type, under the spec's names and types.
///
/// `#[derive(Narrow)]` of `forgeline-macros` checks that and implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not checked against `{Spec}`",
    label = "the spec has `{Spec}` here",
    note = "give the type `#[derive(Narrow)]`, and name the spec's type in its `#[narrow(..)]`"
)]
pub trait Narrow<Spec> {}

#[diagnostic::do_not_recommend]
impl<Spec, N: Narrow<Spec>> Narrow<Vec<Spec>> for Vec<N> {}
