"""The sections of the report: each turns results into text, tables and figures."""
