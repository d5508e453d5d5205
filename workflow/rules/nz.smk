from annzplus.survey.folders import NZ_FILES as NZ_NAMES

NZ_FILES = [
    f"{OUT}/catalogues/{name}/{file}"
    for name, catalogue in CONFIG.catalogues.items()
    for file in (NZ_NAMES if catalogue.bins else ())
]


rule nz:
    """Add up the shards' sums into each bin's redshift distribution."""
    input:
        f"{CATALOGUE}/manifest.json",
        trained_files,
    output:
        [f"{CATALOGUE}/{file}" for file in NZ_NAMES],
    log:
        f"{SURVEY_LOG}/nz.log",
    localrule: True
    resources:
        mem_mb=memory(500),
        runtime=scaled(10),
    params:
        **step("nz", survey=survey_of),
    shell:
        STEP
