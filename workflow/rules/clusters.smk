from annzplus.pipeline.surveys import light_rules

# Under a cluster's profile these run where Snakemake does: a queue would take longer than they do.
if workflow.is_main_process:
    workflow.localrules(*(name for name in light_rules(CONFIG) if workflow.is_rule(name)))
