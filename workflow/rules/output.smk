from annzplus.cli.summary import closing_lines
from annzplus.cli.terminal import VERBOSE, Terminal
from annzplus.pipeline.jobs import code_hash, stamp


def without_idle_rate_limit(wildcards):
    """Drop Snakemake's default limit of 100 jobs a second, which no option can turn off.

    Under any limit, each pass of the scheduler sets a timer that starts another pass, so that a
    long run comes to spend a core on scheduling. The settings exist only once the Snakefile has
    been read, which is why this is an input function.
    """
    settings = workflow.scheduling_settings
    limit = MAIN and settings and settings.max_jobs_per_timespan
    if limit and limit.max_jobs >= 100 * limit.timespan:
        settings.max_jobs_per_timespan = None
    return []


rule record:
    """Only a dry run finds it missing, and then shows what a real one would make again."""
    output:
        touch(RECORD),
    localrule: True


rule tidy:
    """Remove the report at once, so that it cannot outlast a failure, and retire other results."""
    input:
        RECORD,
        without_idle_rate_limit,
    output:
        touch(TIDIED),
    priority: 100
    localrule: True
    params:
        settings=digest([GIVEN, code_hash(with_report=True)]),
        files=lambda w: stamp(input_files([CONFIG.samples, CONFIG.external, TARGETS])),
        surveys=[jobs.version for jobs in SURVEYS.values() if jobs.survey.catalogue.bins],
    run:
        with start.plain_errors():
            output_folder.tidy(CONFIG)


# A workflow that uses this one as a module keeps its own log, and Snakemake ignores these two hooks.
if MAIN and WRITING:
    TERMINAL = Terminal(logger, VERBOSE in os.environ or workflow.output_settings.verbose)


onsuccess:
    TERMINAL.close()
    if TERMINAL.complete:
        print(*closing_lines(CONFIG), sep="\n")


onerror:
    print(*TERMINAL.close(), sep="\n", file=sys.stderr)
