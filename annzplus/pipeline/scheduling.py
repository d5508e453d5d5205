"""Keep the scheduler's cost per job flat, in two ways that no profile can ask for."""

from typing import Any


def lighten(workflow: Any) -> None:
    """Drop a rate limit that is never reached, and weigh only a sample of the ready jobs.

    A rate limit arms a timer on every pass, and each timer starts another pass, so that a long run
    comes to spend a whole core on scheduling. The sample must be able to fill every free slot.
    """
    settings, resources = workflow.scheduling_settings, workflow.resource_settings
    limit = settings.max_jobs_per_timespan
    if limit and limit.max_jobs >= 100 * limit.timespan:
        workflow.scheduler.job_rate_limiter = None
    if not settings.subsample:
        workflow.scheduler.subsample = 4 * (resources.nodes or resources.cores or 1)
