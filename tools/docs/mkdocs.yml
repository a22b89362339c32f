# build_site.py gathers the pages beside a copy of this file, to which it adds the menu.
site_name: ITKCudaSegmentation
docs_dir: pages
use_directory_urls: false
strict: true
validation:
  anchors: warn
  omitted_files: ignore
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer]
plugins: [search, offline]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
