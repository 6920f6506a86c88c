//! One estate on the real servers, from its creation to its removal.

use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;

use super::code::Code;
use super::estate::Estate;
use super::gocd::{Gocd, until};
use super::ledger::{Ledger, Record};
use super::random::Random;
use crate::server::Servers;

pub struct Game {
    pub random: Random,
    pub estate: Estate,
    pub code: Code,
    pub gocd: Gocd,
    pub ledger: Ledger,
    /// How long GoCD must do nothing before it counts as finished.
    quiet: Duration,
}

impl Game {
    pub fn new(servers: &Servers, seed: u64, quiet: Duration) -> Result<Self> {
        // GoCD keeps a deleted pipeline's runs under its name, so no two games may share one.
        let moment = SystemTime::UNIX_EPOCH.elapsed()?.as_secs() % 0x10_0000;
        let name = format!("play{seed}x{moment:05x}");
        let mut random = Random(seed);
        let code = Code::new(servers.forge.clone(), &name)?;
        let estate = Estate::random(&name, |repo| code.url(repo), &mut random);
        let names = estate
            .pipelines
            .iter()
            .map(|pipeline| pipeline.name.clone());
        Ok(Self {
            ledger: names.map(|name| (name, Record::default())).collect(),
            gocd: Gocd(servers.gocd.clone()),
            random,
            estate,
            code,
            quiet,
        })
    }

    pub fn create(&mut self) -> Result<()> {
        self.code.create()?;
        self.gocd.create(&self.estate, &self.code.signals())?;
        self.poll()?;
        self.settle()
    }

    pub fn delete(&self) -> Result<()> {
        self.gocd.delete(&self.estate).and(self.code.delete())
    }

    /// Has GoCD see the tip of every branch that it builds.
    pub fn poll(&self) -> Result<()> {
        for checkout in self
            .estate
            .pipelines
            .iter()
            .flat_map(|pipeline| &pipeline.checkout)
        {
            let tip = self.code.tip(checkout.repo, &checkout.branch)?;
            self.gocd.poll(&checkout.url, &checkout.branch, &tip)?;
        }
        Ok(())
    }

    /// Waits until GoCD has nothing more to do, and brings the ledger up to date.
    pub fn settle(&mut self) -> Result<()> {
        self.settle_or(|_| Ok(None::<()>)).map(drop)
    }

    /// The same, but it ends early when `interrupt` gives a value.
    pub fn settle_or<T>(
        &mut self,
        interrupt: impl Fn(&Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let (mut last_pulse, mut since) = (String::new(), Instant::now());
        until(
            "the pipelines to come to rest; they need an idle agent in no environment",
            || {
                if let Some(value) = interrupt(self)? {
                    return Ok(Some(Some(value)));
                }
                let (pulse, is_busy) = self.gocd.pulse(&self.estate.name)?;
                if is_busy || pulse != last_pulse {
                    (last_pulse, since) = (pulse, Instant::now());
                }
                if since.elapsed() < self.quiet {
                    return Ok(None);
                }
                self.update_ledger()?;
                let mut attempts = self.ledger.values().flat_map(|record| &record.attempts);
                Ok(attempts.all(|attempt| attempt.is_finished).then_some(None))
            },
        )
    }

    pub fn update_ledger(&mut self) -> Result<()> {
        for pipeline in &self.estate.pipelines {
            let record = self.ledger.entry(pipeline.name.clone()).or_default();
            record.update(pipeline, &self.gocd, &self.code)?;
        }
        Ok(())
    }
}
