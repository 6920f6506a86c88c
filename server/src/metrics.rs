//! Prometheus metrics. Every label comes from a fixed set: no user, pipeline or repository is named.

use std::sync::atomic::Ordering;
use std::time::Duration;

use forgeline_registry::CallObserver;
use forgeline_sdk::{ErrorKind, MemoryBudget, Operation, RequestObserver, Service};
use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Registry, Unit};

pub(crate) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const SECONDS: [f64; 12] = [
    0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0, 60.0,
];

type Label = (&'static str, &'static str);

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct UpstreamOutcome {
    service: &'static str,
    operation: &'static str,
    /// The reply's status, or why there was no reply.
    outcome: String,
}

pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<[(&'static str, u16); 1], Counter>,
    requests_in_flight: Gauge,
    tool_calls: Family<[Label; 2], Counter>,
    tool_durations: Family<[Label; 1], Histogram>,
    upstream_requests: Family<UpstreamOutcome, Counter>,
    upstream_durations: Family<[Label; 2], Histogram>,
    lost_log_lines: Counter,
    memory_used: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let histogram: fn() -> Histogram = || Histogram::new(SECONDS);
        let mut metrics = Self {
            registry: Registry::with_prefix("forgeline"),
            requests: Family::default(),
            requests_in_flight: Gauge::default(),
            tool_calls: Family::default(),
            tool_durations: Family::new_with_constructor(histogram),
            upstream_requests: Family::default(),
            upstream_durations: Family::new_with_constructor(histogram),
            lost_log_lines: Counter::default(),
            memory_used: Gauge::default(),
        };
        let registry = &mut metrics.registry;
        registry.register(
            "http_requests",
            "HTTP requests answered",
            metrics.requests.clone(),
        );
        registry.register(
            "http_requests_in_flight",
            "HTTP requests in progress",
            metrics.requests_in_flight.clone(),
        );
        registry.register(
            "tool_calls",
            "Tool calls finished",
            metrics.tool_calls.clone(),
        );
        registry.register_with_unit(
            "tool_call_duration",
            "Time for a tool call",
            Unit::Seconds,
            metrics.tool_durations.clone(),
        );
        registry.register(
            "upstream_requests",
            "Requests to GoCD and Forgejo, retries included",
            metrics.upstream_requests.clone(),
        );
        registry.register_with_unit(
            "upstream_request_duration",
            "Time for a request to GoCD or Forgejo",
            Unit::Seconds,
            metrics.upstream_durations.clone(),
        );
        registry.register(
            "log_lines_lost",
            "Lines that the log did not take",
            metrics.lost_log_lines.clone(),
        );
        registry.register_with_unit(
            "memory_budget_used",
            "Memory counted against MEMORY_BUDGET_BYTES",
            Unit::Bytes,
            metrics.memory_used.clone(),
        );
        metrics
    }

    pub fn request_started(&self) {
        self.requests_in_flight.inc();
    }

    pub fn request_ended(&self, status: u16) {
        self.requests_in_flight.dec();
        self.requests.get_or_create(&[("status", status)]).inc();
    }

    pub fn render(&self, memory: &MemoryBudget) -> Result<String, std::fmt::Error> {
        self.memory_used.set(memory.used() as i64);
        let lost = crate::logging::lost_lines() as u64;
        self.lost_log_lines
            .inner()
            .fetch_max(lost, Ordering::Relaxed);
        let mut page = String::new();
        text::encode(&mut page, &self.registry).map(|()| page)
    }
}

impl CallObserver for Metrics {
    fn tool_called(&self, tool: &'static str, outcome: &'static str, duration: Duration) {
        self.tool_calls
            .get_or_create(&[("tool", tool), ("outcome", outcome)])
            .inc();
        self.tool_durations
            .get_or_create(&[("tool", tool)])
            .observe(duration.as_secs_f64());
    }
}

impl RequestObserver for Metrics {
    fn request_finished(
        &self,
        operation: &'static Operation,
        outcome: Result<u16, ErrorKind>,
        duration: Duration,
    ) {
        let service = match operation.service {
            Service::Gocd => "gocd",
            Service::Forgejo => "forgejo",
        };
        let outcome = match outcome {
            Ok(status) => status.to_string(),
            Err(kind) => format!("{kind:?}").to_lowercase(),
        };
        let operation = operation.id;
        self.upstream_requests
            .get_or_create(&UpstreamOutcome {
                service,
                operation,
                outcome,
            })
            .inc();
        let labels = [("service", service), ("operation", operation)];
        self.upstream_durations
            .get_or_create(&labels)
            .observe(duration.as_secs_f64());
    }
}
