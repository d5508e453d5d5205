from annzplus.config.samples import Files
from annzplus.pipeline.inputs import files_of

TARGETS = {m.target: CONFIG.catalogues[m.target] for m in CONFIG.trained.values() if m.target}
# What the report compares: each target, as each sample that adapts to it reads it.
TARGET_FILES = sorted(
    {
        f"{OUT}/targets/{target}/{sample}.npz"
        for sample, model in CONFIG.pairs()
        if (target := CONFIG.trained[model].target)
    }
)


def target_paths(wildcards):
    return files_of(*CONFIG.catalogues[wildcards.catalogue].path)


def photometry_only(section):
    """Without the other keys, so that a change of `bins`, say, retrains nothing."""
    kept = {*PhotometryConfig.model_fields, *Files.model_fields}
    return section.reset(*type(section).model_fields.keys() - kept)


rule target:
    """Take a seeded subsample of a catalogue's photometry, and never a redshift."""
    input:
        user_files(target_paths),
        described=f"{SAMPLE}/described.npz",
    output:
        f"{OUT}/targets/{{catalogue}}/{{sample}}.npz",
    log:
        f"{OUT}/logs/targets/{{catalogue}}/{{sample}}.log",
    resources:
        mem_mb=memory(1000),
        runtime=scaled(10, 0.002),
    params:
        **step(
            "target",
            reads=lambda w: target_paths(w) + curve_files(w),
            name=lambda w: w.catalogue,
            catalogue=lambda w: photometry_only(CONFIG.catalogues[w.catalogue]),
            sample=photometry_of,
        ),
    shell:
        STEP + "{input.described:q} {output:q}"
