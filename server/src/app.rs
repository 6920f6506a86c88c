//! What every transport shares: the tools, and the servers behind them.

use std::sync::Arc;

use forgeline_registry::{Options, Registry};

use crate::auth::Upstreams;
use crate::metrics::Metrics;
use crate::settings::{Settings, SettingsError};

/// The parts built from one set of settings.
pub struct App {
    pub settings: Settings,
    pub registry: Arc<Registry>,
    pub upstreams: Arc<Upstreams>,
    pub(crate) metrics: Option<Arc<Metrics>>,
}

impl App {
    /// Contacts no server.
    pub fn new(settings: Settings) -> Result<Self, SettingsError> {
        let metrics = settings
            .metrics_path
            .as_ref()
            .map(|_| Arc::new(Metrics::new()));
        let upstreams = Upstreams::new(&settings, metrics.clone().map(|metrics| metrics as _))?;
        let registry = Registry::new(Options {
            observer: metrics.clone().map(|metrics| metrics as _),
            ..Self::options(&settings)
        });
        Ok(Self {
            settings,
            registry: Arc::new(registry),
            upstreams: Arc::new(upstreams),
            metrics,
        })
    }

    /// The registry's share of the settings.
    pub fn options(settings: &Settings) -> Options {
        Options {
            tier: settings.toolset,
            selection: settings.tools.clone(),
            gocd: settings.gocd_base_url.is_some(),
            forgejo: settings.forgejo_base_url.is_some(),
            max_answer_chars: settings.max_answer_chars.0,
            closed_schemas: settings.closed_schemas,
            policy: settings.policy.clone(),
            confirm_destructive: settings.confirm_destructive,
            confirmation_key: settings
                .confirmation_key
                .as_ref()
                .map(|key| key.expose().to_vec()),
            // With its own address, so that the forge's URLs are known for what they are while it is down.
            forgejo_host_aliases: (settings.forgejo_base_url.iter().map(ToString::to_string))
                .chain(settings.forgejo_host_aliases.iter().cloned())
                .collect(),
            notice: None,
            observer: None,
            audit_check: Some(crate::logging::confirm),
        }
    }
}
