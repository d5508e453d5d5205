"""Train one member. There may be thousands of these jobs, so this imports little but NumPy."""

from annzplus.arrays import Arrays
from annzplus.config.recipes import Recipe
from annzplus.model.recipes import Member, stages
from annzplus.model.training_set import TrainingSet
from annzplus.nn.threads import one_thread


def train(training: TrainingSet, settings: Recipe, member: Member) -> Arrays:
    """One member's weights and training curve."""
    with one_thread():
        return stages(settings.recipe).train(training, settings, member)
