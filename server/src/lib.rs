//! The forgeline server and shell: settings, transports, authentication and operations.
//!
//! To serve from within another program:
//!
//! ```no_run
//! # async fn serve() -> Result<(), Box<dyn std::error::Error>> {
//! use forgeline::{App, Server, Settings};
//!
//! let variables = [("GOCD_BASE_URL", "https://gocd.example.com"), ("LISTEN_ADDR", "127.0.0.1:0")];
//! let app = App::new(Settings::load_from(variables)?.settings)?;
//! let server = Server::bind(&app).await?;
//! println!("{}", server.endpoint_url());
//! server.run(forgeline::stop_signal()?).await?;
//! # Ok(())
//! # }
//! ```

pub mod account;
mod app;
pub mod auth;
pub mod cli;
mod doctor;
pub mod http;
pub mod logging;
mod metrics;
mod null_params;
mod relay;
mod request_id;
pub mod settings;
mod shell;
mod signal;
mod stdio;

pub use app::App;
pub use http::Server;
pub use settings::Settings;
pub use signal::stop_signal;
