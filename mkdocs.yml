site_name: annzplus
site_description: Photometric redshifts from committees of small neural networks
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            extensions: [docs/settings_in_fit.py]
            heading_level: 3
            show_root_heading: true
            show_source: false
            separate_signature: true

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

nav:
  - Home: index.md
  - tutorial.md
  - Guides:
      - guides/templates.md
      - guides/spectroscopy.md
      - guides/shift.md
      - guides/classes.md
      - guides/colleague.md
      - guides/surveys.md
      - guides/clusters.md
      - guides/deep_field.md
      - guides/properties.md
      - guides/nz.md
      - guides/report.md
      - guides/python.md
      - guides/rail.md
      - guides/annz.md
  - Reference:
      - reference/config.md
      - reference/api.md
      - reference/formats.md
      - reference/photometry.md
      - reference/samples.md
      - reference/outputs.md
      - reference/flags.md
      - reference/metrics.md
      - reference/troubleshooting.md
      - architecture.md
  - Methods:
      - methods/mixture.md
      - methods/templates.md
      - methods/shift.md
      - methods/nz.md
      - methods/annz.md
  - Measurements:
      - accuracy.md
      - speed.md
      - papers.md
