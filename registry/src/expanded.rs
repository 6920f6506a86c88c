//! The expansion of `tools/*.toml`.

use forgeline_sdk::{Effect, Service};

use crate::{context::Context, input::Arguments, model::*};

forgeline_macros::registry!("../tools");
