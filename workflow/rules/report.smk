MODEL_FILES = [
    f"{OUT}/models/{sample}/{model}/{name}"
    for sample, model in CONFIG.pairs()
    for name in ("metrics.json", "evaluation.npz", "predictions.parquet")
]
COMPARISON_FILES = [
    f"{OUT}/samples/{sample}/{'external' if name in CONFIG.external else 'classical'}/{name}.npz"
    for sample in CONFIG.samples
    for name in CONFIG.comparisons(sample)
]
WITHOUT_TEMPLATES_FILES = [
    f"{OUT}/models/{sample}/{model}/without_templates.npz"
    for sample in CONFIG.samples
    if (model := CONFIG.template_model(sample))
]
CATALOGUE_REPORTS = [f"{OUT}/catalogues/{name}/report.html" for name in SURVEYS]


def external_files(wildcards):
    return list(input_files(CONFIG.external[wildcards.name]))


rule evaluate:
    input:
        committee=f"{MODEL}/committee.npz",
        held_out=f"{MODEL}/held_out.npz",
        labelled=f"{SAMPLE}/labelled.npz",
        test=f"{SAMPLE}/test.parquet",
    output:
        predictions=f"{MODEL}/predictions.parquet",
        metrics=f"{MODEL}/metrics.json",
        evaluation=f"{MODEL}/evaluation.npz",
    log:
        f"{MODEL_LOG}/evaluate.log",
    resources:
        mem_mb=memory(600, 8),
        runtime=scaled(5, 0.1),
    params:
        **step("evaluate", sample=sample_of),
    shell:
        STEP + "{input:q} {output:q}"


rule classical:
    input:
        labelled=f"{SAMPLE}/labelled.npz",
        test=f"{SAMPLE}/test.parquet",
    output:
        f"{SAMPLE}/classical/{{method}}.npz",
    log:
        f"{OUT}/logs/samples/{{sample}}/classical-{{method}}.log",
    resources:
        mem_mb=memory(400, 6),
        runtime=scaled(5, 0.05),
    params:
        **step("classical", method=lambda w: w.method, sample=sample_of),
    shell:
        STEP + "{input:q} {output:q}"


rule external:
    input:
        labelled=f"{SAMPLE}/labelled.npz",
        splits=[f"{SAMPLE}/{split}.parquet" for split in ("train", "valid", "test")],
        catalogue=user_files(external_files),
    output:
        f"{SAMPLE}/external/{{name}}.npz",
    log:
        f"{OUT}/logs/samples/{{sample}}/external-{{name}}.log",
    resources:
        mem_mb=memory(500, 3),
        runtime=scaled(5, 0.02),
    params:
        **step(
            "external",
            reads=external_files,
            name=lambda w: w.name,
            external=lambda w: CONFIG.external[w.name].reset("samples"),
            sample=sample_of,
        ),
    shell:
        STEP + "{output:q} {input.labelled:q} {input.splits:q}"


# One job, because only the split shows whether there are labels enough to train without templates.
rule without_templates:
    input:
        labelled=f"{SAMPLE}/labelled.npz",
        test=f"{SAMPLE}/test.parquet",
        target=target_file,
    output:
        f"{MODEL}/without_templates.npz",
    log:
        f"{MODEL_LOG}/without_templates.log",
    resources:
        mem_mb=memory(700, 8),
        runtime=scaled(30, 0.1),
    params:
        **step("without_templates", sample=sample_of, settings=settings_without("samples")),
    shell:
        STEP + "{input.labelled:q} {input.test:q} {output:q} {input.target:q}"


# A sweep's paths would not fit on a command line, so the step finds them from the config.
rule report:
    input:
        models=MODEL_FILES,
        comparisons=COMPARISON_FILES,
        without_templates=WITHOUT_TEMPLATES_FILES,
        shift=TARGET_FILES + NZ_FILES,
        tidied=TIDIED,
    output:
        page=f"{OUT}/report.html",
        metrics=f"{OUT}/metrics.csv",
    log:
        f"{OUT}/logs/report.log",
    resources:
        mem_mb=memory(700, 2),
        runtime=scaled(10, 0.02),
    params:
        **step("report", given=GIVEN),
    shell:
        STEP + "{output:q}"


rule catalogue_report:
    input:
        f"{CATALOGUE}/manifest.json",
        trained_files,
        lambda w: [
            survey_of(w).folders.results / name for name in NZ_NAMES if survey_of(w).catalogue.bins
        ],
    output:
        f"{CATALOGUE}/report.html",
    log:
        f"{SURVEY_LOG}/report.log",
    localrule: True
    resources:
        mem_mb=memory(700),
        runtime=scaled(lambda w: jobs_of(w).minutes_for_all()),
    params:
        **step("catalogue_report", survey=survey_of),
    shell:
        STEP + "{output:q}"
