"""The figures of the report. Each function draws on the Matplotlib `Axes` that it is given."""
