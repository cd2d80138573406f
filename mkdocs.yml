site_name: Stan IRT Tutor
use_directory_urls: false  # so that the site also works from a folder, with no server
hooks: [scripts/book.py]
theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]
extra_css: [book.css]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            heading_level: 3
markdown_extensions:
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.superfences
nav:
  - index.md
  - Lessons: []  # scripts/book.py fills this in
  - Manual:
      - using.md
      - reading.md
      - api.md
      - methods.md
      - papers.md
      - performance.md
      - data.md
      - formats.md
      - troubleshooting.md
      - glossary.md
  - Teaching: [instructors.md, answers.md, exercises.md]
  - Contributing: [architecture.md]
