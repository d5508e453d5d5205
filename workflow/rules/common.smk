import os
import sys

from annzplus.config.photometry import PhotometryConfig
from annzplus.config.root import validate
from annzplus.pipeline import output_folder, start
from annzplus.pipeline.inputs import input_files, protect
from annzplus.pipeline.jobs import STEP, digest, memory, scaled, step, user_files

# A dry run changes nothing, and a cluster's job leaves the folder to the run that started it.
WRITING = workflow.is_main_process and not workflow.output_settings.dryrun

with start.plain_errors():
    FILES, KEYS = [], config
    if MAIN:
        FILES, KEYS = workflow.overwrite_configfiles or [], workflow.config_settings.config
    GIVEN = start.choose(FILES, KEYS)
    CONFIG = validate(GIVEN, ", ".join(map(os.path.relpath, FILES)) or "config")
    CONFIG = start.with_reddening(CONFIG)
    OUT = os.path.normpath(CONFIG.output)
    if workflow.is_main_process:
        start.refuse_storage(workflow.storage_settings.default_storage_provider)
        start.check_files(CONFIG)
        protect(CONFIG, FILES)
    if WRITING:
        output_folder.lock(OUT)
        output_folder.bring_back(CONFIG)
    RECORD = output_folder.record(OUT, WRITING)

TIDIED = f"{OUT}/{output_folder.TIDIED}"
SAMPLE = f"{OUT}/samples/{{sample}}"
MODEL = f"{OUT}/models/{{sample}}/{{model}}"
MODEL_LOG = f"{OUT}/logs/models/{{sample}}/{{model}}"


wildcard_constraints:
    sample="[^/]+",
    model="[^/]+",
    catalogue="[^/]+",
    seed=r"\d+",


def model_of(wildcards):
    return CONFIG.trained[wildcards.model]


def sample_of(wildcards):
    return CONFIG.samples[wildcards.sample]


def photometry_of(wildcards):
    return sample_of(wildcards).model_dump(include={*PhotometryConfig.model_fields})
