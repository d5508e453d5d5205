import os

from annzplus.config.root import validate
from annzplus.model.recipes import MODULES
from annzplus.pipeline import start
from annzplus.pipeline.code import code_hash
from annzplus.pipeline.jobs import (
    STEP,
    as_json,
    has_plan,
    member_job,
    memory,
    scaled,
    shared_settings,
)
from annzplus.pipeline.lock import lock
from annzplus.pipeline.scheduling import lighten

with start.plain_errors():
    if not workflow.modifier.is_main_snakefile():
        FILES, KEYS = [], config
    else:
        FILES, KEYS = workflow.overwrite_configfiles or [], workflow.config_settings.config
    GIVEN = start.choose(FILES, KEYS)
    CONFIG = validate(GIVEN, ", ".join(map(os.path.relpath, FILES)) or "config")
    if workflow.is_main_process:
        start.check_files(CONFIG)

# Snakemake fills in a shell line from the outermost Snakefile, even for a module's rules.
ANNZPLUS_STEP = workflow.modifier_stack[0].globals["ANNZPLUS_STEP"] = STEP

OUT = os.path.normpath(CONFIG.output)
SAMPLE = f"{OUT}/samples/{{sample}}"
MODEL = f"{OUT}/models/{{sample}}/{{model}}"
MODEL_LOG = f"{OUT}/logs/models/{{sample}}/{{model}}"


wildcard_constraints:
    sample="[^/]+",
    model="[^/]+",
    catalogue="[^/]+",
    seed=r"\d+",


# Snakemake keeps each job's settings in .snakemake/, and without them takes any result for current.
# The first jobs depend on this file, so results whose record is lost are made again.
RECORD = ".snakemake/annzplus/record"


rule record:
    output:
        touch(RECORD),
    localrule: True


def model_of(wildcards):
    return CONFIG.trained[wildcards.model]


def recipe_code(step):
    """The hash of a step together with the one recipe that its job runs."""
    return lambda wildcards: code_hash(step, MODULES[model_of(wildcards).recipe])


def plan_file(wildcards):
    return [f"{MODEL}/plan.npz".format(**wildcards)] if has_plan(model_of(wildcards)) else []


def target_file(wildcards):
    target = model_of(wildcards).target
    return [f"{OUT}/targets/{target}/{wildcards.sample}.npz"] if target else []


def member_files(wildcards):
    folder = MODEL.format(**wildcards)
    return [f"{folder}/members/{seed}.npz" for seed in model_of(wildcards).seeds]


def sample_settings(wildcards):
    return CONFIG.samples[wildcards.sample].model_dump()


def combine_job(wildcards):
    settings = model_of(wildcards).model_dump(exclude={"samples"})
    return as_json({"sample": sample_settings(wildcards), "settings": settings})
