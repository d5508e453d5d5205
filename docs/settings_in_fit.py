"""Gives the site the docstring of `annzplus.fit` as `help` shows it, with the config's keys."""

import inspect

import griffe

import annzplus


class SettingsInFit(griffe.Extension):
    """The keys are filled in on import, and mkdocstrings only reads the source."""

    def on_function_instance(self, *, func: griffe.Function, **kwargs: object) -> None:
        if func.path == "annzplus.fitting.fit" and func.docstring:
            func.docstring.value = inspect.getdoc(annzplus.fit) or ""
