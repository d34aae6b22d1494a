//! Pausing, triggering and rescheduling flows.

use jiff::Timestamp;
use plimsoll_engine::inspect::{before_latest_tick, new_schedule};
use plimsoll_model::{App, Flow, MissedTicks, Schedule};
use plimsoll_store::{NewSchedule, Order};

use crate::{Admin, Error, Result};

impl Admin {
    /// Stops the ticks of one flow, or of all that have a schedule, and names them. Stored items still run.
    pub async fn pause(&self, app: &App, flow: Option<&str>) -> Result<Vec<String>> {
        self.order(app, flow, Order::Pause, "pause").await
    }

    /// Ends a pause.
    pub async fn resume(&self, app: &App, flow: Option<&str>) -> Result<Vec<String>> {
        self.order(app, flow, Order::Resume, "resume").await
    }

    /// Asks for one run now, or when the app next runs, paused or not.
    pub async fn trigger(&self, app: &App, flow: Option<&str>) -> Result<Vec<String>> {
        self.order(app, flow, Order::Trigger, "trigger").await
    }

    async fn order(&self, app: &App, flow: Option<&str>, order: Order, action: &str) -> Result<Vec<String>> {
        let names: Vec<String> = match flow {
            Some(name) => vec![own_schedule(app, name).map(|_| name.into())?],
            None => app
                .flows
                .iter()
                .filter(|it| !it.stopped && schedule_of(it).is_some())
                .map(|it| it.name.clone())
                .collect(),
        };
        if matches!(order, Order::Resume) {
            self.merge_paused_ticks(app, &names).await?;
        }
        self.store.order(order, names.iter().map(|name| self.edit(name, action, None, None)).collect()).await?;
        Ok(names)
    }

    /// Otherwise the next start would take the ticks of a pause for missed ones, and make up each.
    async fn merge_paused_ticks(&self, app: &App, names: &[String]) -> Result<()> {
        let sources = self.store.sources().await?;
        for (name, control) in self.store.controls().await? {
            if let Some(flow) = app.flows.iter().find(|flow| flow.name == name && names.contains(&name))
                && let Some(timing) = flow.trigger.as_ref().and_then(|trigger| trigger.timing())
                && (timing.missed_ticks == MissedTicks::All && control.paused_at.is_some())
                && let Some(source) = sources.iter().find(|source| source.flow == name)
                && let Some(last) = source.last_tick
            {
                let new = control.schedule.and_then(|new| new_schedule(app, &timing.schedule, &new).ok());
                let tick = before_latest_tick(new.as_ref().unwrap_or(&timing.schedule), last, Timestamp::now());
                self.store.record_tick(source.id, tick).await?;
            }
        }
        Ok(())
    }

    /// Gives a flow another schedule, or else its own again.
    pub async fn reschedule(&self, app: &App, flow: &str, schedule: Option<NewSchedule>) -> Result<()> {
        let own = own_schedule(app, flow)?;
        let after = schedule.as_ref().map(|new| new_schedule(app, own, new)).transpose().map_err(Error::Refused)?;
        let now = Timestamp::now();
        if matches!(&after, Some(Schedule::Cron(cron)) if cron.next_after(now).is_none()) {
            return Err(Error::Refused("no time in the future matches this cron expression; use `pause`".into()));
        }
        let control = self.store.controls().await?.into_iter().find(|(name, _)| name == flow);
        let former = control.and_then(|(_, control)| control.schedule);
        // What the new schedule would have fired before now was not missed.
        if former != schedule
            && let Some(source) = self.find_source(flow).await?.filter(|source| source.last_tick.is_some())
        {
            self.store.record_tick(source.id, now).await?;
        }
        let before = former.and_then(|former| new_schedule(app, own, &former).ok());
        let [before, after] = [before, after].map(|it| Some(it.as_ref().unwrap_or(own).to_string()));
        Ok(self.store.order(Order::Reschedule(schedule), vec![self.edit(flow, "schedule", before, after)]).await?)
    }
}

pub(crate) fn schedule_of(flow: &Flow) -> Option<&Schedule> {
    Some(&flow.trigger.as_ref()?.timing()?.schedule)
}

pub(crate) fn own_schedule<'a>(app: &'a App, name: &str) -> Result<&'a Schedule> {
    match app.flows.iter().find(|flow| flow.name == name) {
        None => Err(Error::NotFound(format!("the app has no flow `{name}`"))),
        Some(flow) if flow.stopped => Err(Error::Refused(format!("the flow `{name}` has initialState=\"stopped\""))),
        Some(flow) => schedule_of(flow)
            .ok_or_else(|| Error::Refused(format!("the flow `{name}` neither polls nor has a scheduler"))),
    }
}
