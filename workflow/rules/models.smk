from annzplus.templates.filters import curve_file


def learns_from_templates(wildcards):
    return bool(sample_of(wildcards).filters) and model_of(wildcards).templates


def templates_file(wildcards):
    """Models with the same target share one fit."""
    target = model_of(wildcards).target
    name = f"templates-{target}" if target else "templates"
    return [f"{OUT}/samples/{wildcards.sample}/{name}.npz"] * learns_from_templates(wildcards)


def unlabelled_file(wildcards):
    if wildcards.suffix:
        return f"{OUT}/targets/{wildcards.suffix[1:]}/{wildcards.sample}.npz"
    return f"{OUT}/samples/{wildcards.sample}/unlabelled.npz"


def curve_files(wildcards):
    return [path for path in map(curve_file, sample_of(wildcards).filters.values()) if path]


def target_file(wildcards):
    target = model_of(wildcards).target
    return [f"{OUT}/targets/{target}/{wildcards.sample}.npz"] if target else []


def shared_file(wildcards):
    """A job of its own is worth it only if the members share work."""
    model = model_of(wildcards)
    return [f"{MODEL}/shared.npz".format(**wildcards)] * bool(model.prepares or model.target)


def member_files(wildcards):
    folder = MODEL.format(**wildcards)
    return [f"{folder}/members/{seed}.npz" for seed in model_of(wildcards).seeds]


def settings_without(*keys):
    return lambda w: {key: value for key, value in vars(model_of(w)).items() if key not in keys}


def member_of(wildcards):
    """Only a recipe with folds cares where a member's seed stands in the list."""
    model, seed = model_of(wildcards), int(wildcards.seed)
    place, members = (model.seeds.index(seed), len(model.seeds)) if model.folds else (0, 1)
    return {"seed": seed, "place": place, "members": members}


rule label:
    input:
        summary=f"{SAMPLE}/summary.json",
        splits=[f"{SAMPLE}/{side}.parquet" for side in ("train", "valid", "unlabelled")],
    output:
        labelled=f"{SAMPLE}/labelled.npz",
        unlabelled=f"{SAMPLE}/unlabelled.npz",
        described=f"{SAMPLE}/described.npz",
    log:
        f"{OUT}/logs/samples/{{sample}}/label.log",
    resources:
        mem_mb=memory(400, 12),
        runtime=scaled(5, 0.02),
    params:
        **step("label", name=lambda w: w.sample, sample=sample_of),
    shell:
        STEP + "{output:q} {input:q}"


rule templates:
    """Fit galaxy templates to the labelled and the unlabelled rows."""
    input:
        user_files(curve_files),
        labelled=f"{SAMPLE}/labelled.npz",
        unlabelled=unlabelled_file,
    output:
        f"{SAMPLE}/templates{{suffix}}.npz",
    log:
        f"{OUT}/logs/samples/{{sample}}/templates{{suffix}}.log",
    wildcard_constraints:
        suffix="(?:-[^/]+)?",
    resources:
        mem_mb=memory(800, 12),
        runtime=scaled(10, 0.02),
    params:
        **step("templates", reads=curve_files, name=lambda w: w.sample, sample=photometry_of),
    shell:
        STEP + "{input.labelled:q} {input.unlabelled:q} {output:q}"


rule prepare:
    input:
        labelled=f"{SAMPLE}/labelled.npz",
        templates=templates_file,
        target=target_file,
    output:
        f"{MODEL}/shared.npz",
    log:
        f"{MODEL_LOG}/prepare.log",
    # The slowest members wait for it. Quicker models then fill the cores while those are combined.
    priority: 1
    resources:
        mem_mb=memory(500, 6),
        runtime=scaled(10, 0.1),
    params:
        **step(
            "prepare",
            name=lambda w: w.sample,
            settings=settings_without("seeds", "samples"),
            taught=learns_from_templates,
        ),
    shell:
        STEP + "{input.labelled:q} {output:q} {input.templates:q} {input.target:q}"


rule train:
    input:
        labelled=f"{SAMPLE}/labelled.npz",
        shared=shared_file,
    output:
        member=f"{MODEL}/members/{{seed}}.npz",
        timing=f"{MODEL}/timing/{{seed}}.json",
    log:
        f"{MODEL_LOG}/train-{{seed}}.log",
    resources:
        mem_mb=memory(500, 6),
        runtime=scaled(15, 1),
    params:
        # A change of seed must not touch the other members.
        **step("train", settings=settings_without("seeds", "samples"), which=member_of),
    shell:
        STEP + "{input.labelled:q} {output:q} {input.shared:q}"


rule combine:
    input:
        labelled=f"{SAMPLE}/labelled.npz",
        described=f"{SAMPLE}/described.npz",
        summary=f"{SAMPLE}/summary.json",
        members=member_files,
        shared=shared_file,
    output:
        committee=f"{MODEL}/committee.npz",
        held_out=f"{MODEL}/held_out.npz",
    log:
        f"{MODEL_LOG}/combine.log",
    resources:
        mem_mb=memory(500, 6),
        runtime=scaled(5, 0.05),
    params:
        **step("combine", reads=curve_files, sample=sample_of, settings=settings_without("samples")),
    shell:
        STEP + "{output:q} {input:q}"
