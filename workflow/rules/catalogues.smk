from annzplus.pipeline.surveys import survey_jobs

# A cluster's job reads the sharding that the run saved at its start, and opens no input for it.
with start.plain_errors():
    SURVEYS = survey_jobs(CONFIG, OUT, afresh=workflow.is_main_process)
    for jobs in SURVEYS.values() if WRITING else ():
        jobs.save()

CATALOGUE = f"{OUT}/catalogues/{{catalogue}}"
SHARDS = f"{OUT}/shards/{{catalogue}}"
SURVEY_LOG = f"{OUT}/logs/catalogues/{{catalogue}}"
MANIFESTS = [f"{OUT}/catalogues/{name}/manifest.json" for name in SURVEYS]


def jobs_of(wildcards):
    return SURVEYS[wildcards.catalogue]


def survey_of(wildcards):
    return jobs_of(wildcards).survey


def for_shards(wildcards):
    return jobs_of(wildcards).for_shards()


def trained_files(wildcards):
    return jobs_of(wildcards).trained_files()


rule prune:
    """Remove the manifest at once, so that it cannot outlast a failure, and any stale parts."""
    input:
        RECORD,
    output:
        touch(f"{SHARDS}/pruned.txt"),
    priority: 100
    localrule: True
    params:
        version=lambda w: jobs_of(w).version,
    run:
        with start.plain_errors():
            output_folder.prune(survey_of(wildcards))


rule check:
    input:
        trained_files,
        RECORD,
    output:
        f"{SHARDS}/check-{{batch}}.txt",
    log:
        f"{SURVEY_LOG}/check-{{batch}}.log",
    localrule: True
    resources:
        mem_mb=memory(600),
        runtime=scaled(10),
    params:
        **step(
            "check",
            survey=for_shards,
            batch=lambda w: int(w.batch),
            check=lambda w: CONFIG.catalogues[w.catalogue].check,
        ),
    shell:
        STEP + "{output:q}"


rule edges:
    input:
        trained_files,
        lambda w: jobs_of(w).checks(),
    output:
        f"{SHARDS}/edges.json",
    log:
        f"{SURVEY_LOG}/edges.log",
    resources:
        mem_mb=memory(1000),
        runtime=scaled(lambda w: jobs_of(w).minutes_for_all()),
    params:
        **step("edges", survey=for_shards),
        files=lambda w: digest(
            [(part.path, part.name, part.shard) for part in jobs_of(w).sharding.parts]
        ),
    shell:
        STEP + "{output:q}"


# Its output is the record of its parts, and not the parts themselves, so that a file can leave the
# shard without a rerun. The sharding keeps track of the input files and of the parts.
rule shard:
    input:
        trained_files,
        lambda w: [ancient(path) for path in jobs_of(w).checks(int(w.shard))],
        lambda w: [survey_of(w).folders.edges] if survey_of(w).equal_bins else [],
        RECORD,
    output:
        f"{SHARDS}/shard-{{shard}}.json",
    log:
        f"{SURVEY_LOG}/shard-{{shard}}.log",
    resources:
        mem_mb=memory(lambda w: jobs_of(w).megabytes(int(w.shard))),
        runtime=scaled(lambda w: jobs_of(w).minutes(int(w.shard))),
    params:
        **step("shard", survey=for_shards, shard=lambda w: int(w.shard)),
    shell:
        STEP + "{output:q}"


rule manifest:
    input:
        f"{SHARDS}/pruned.txt",
        lambda w: jobs_of(w).checks(),
        lambda w: [survey_of(w).folders.shard(shard) for shard in jobs_of(w).sharding.shards],
    output:
        f"{CATALOGUE}/manifest.json",
    log:
        f"{SURVEY_LOG}/manifest.log",
    localrule: True
    resources:
        mem_mb=memory(600),
        runtime=scaled(lambda w: jobs_of(w).minutes_for_all()),
    params:
        **step("manifest", survey=survey_of),
    shell:
        STEP + "{output:q}"


rule part:
    """Let a user's rule or a target name a part, which is final once the manifest is written."""
    input:
        f"{CATALOGUE}/manifest.json",
    output:
        update(f"{CATALOGUE}/{{part}}"),
    log:
        f"{SURVEY_LOG}/{{part}}.log",
    wildcard_constraints:
        part=r"(part|pdf)-[^/]+",
    localrule: True
    shell:
        "ls {output:q} > {log:q}"
