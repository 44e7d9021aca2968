# From the repository's root:
#   conda env create -f environment.yml && conda activate abreast
name: abreast
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pip
  - git
  - cxx-compiler
  - ccache
  - cmake
  - ninja
  - benchmark
  # Snakemake is not on conda-forge; it comes with Abreast.
  - pip:
      - --editable .[test]
