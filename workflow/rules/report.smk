rule scored:
    input:
        test=f"{SAMPLE}/test.parquet",
        labelled=f"{SAMPLE}/labelled.npz",
    output:
        f"{SAMPLE}/scored.npz",
    log:
        f"{OUT}/logs/samples/{{sample}}/scored.log",
    threads: 1
    resources:
        mem_mb=memory(400, 6),
        runtime=scaled(5, 0.02),
    params:
        settings=lambda wildcards: as_json(sample_settings(wildcards)),
        code=code_hash("scored"),
    shell:
        "{ANNZPLUS_STEP} scored {log:q} {params.settings:q} {input:q} {output:q}"


rule metrics:
    input:
        committee=f"{MODEL}/committee.npz",
        labelled=f"{SAMPLE}/labelled.npz",
        scored=f"{SAMPLE}/scored.npz",
    output:
        metrics=f"{MODEL}/metrics.json",
        evaluation=f"{MODEL}/evaluation.npz",
    log:
        f"{MODEL_LOG}/metrics.log",
    threads: 1
    resources:
        mem_mb=memory(500, 6),
        runtime=scaled(5, 0.05),
    params:
        code=recipe_code("metrics"),
    shell:
        "{ANNZPLUS_STEP} metrics {log:q} null {input:q} {output:q}"


rule classical:
    input:
        labelled=f"{SAMPLE}/labelled.npz",
        scored=f"{SAMPLE}/scored.npz",
    output:
        f"{SAMPLE}/classical/{{method}}.npz",
    log:
        f"{OUT}/logs/samples/{{sample}}/classical-{{method}}.log",
    threads: 1
    resources:
        mem_mb=memory(400, 6),
        runtime=scaled(5, 0.05),
    params:
        settings=lambda wildcards: as_json(wildcards.method),
        code=code_hash("classical"),
    shell:
        "{ANNZPLUS_STEP} classical {log:q} {params.settings:q} {input:q} {output:q}"


rule external:
    input:
        splits=[f"{SAMPLE}/{split}.parquet" for split in ("train", "valid", "test")],
        catalogue=external_files,
    output:
        f"{SAMPLE}/external/{{name}}.npz",
    log:
        f"{OUT}/logs/samples/{{sample}}/external-{{name}}.log",
    threads: 1
    resources:
        mem_mb=memory(500, 3),
        runtime=scaled(5, 0.02),
    params:
        settings=external_job,
        code=code_hash("external"),
    shell:
        "{ANNZPLUS_STEP} external {log:q} {params.settings:q} {output:q} {input.splits:q}"


# A sweep's paths would not fit on a command line, so the step finds them from the config.
rule report:
    input:
        models=model_files("metrics.json", "evaluation.npz", "predictions.parquet"),
        rivals=rival_files(),
        shift=TARGET_FILES + NZ_FILES,
    output:
        page=f"{OUT}/report.html",
        metrics=f"{OUT}/metrics.csv",
    log:
        f"{OUT}/logs/report.log",
    threads: 1
    resources:
        mem_mb=memory(700, 0.5),
        runtime=scaled(10, 0.02),
    params:
        settings=lambda wildcards: as_json(GIVEN),
        code=code_hash("report"),
    shell:
        "{ANNZPLUS_STEP} report {log:q} {params.settings:q} {output:q}"
