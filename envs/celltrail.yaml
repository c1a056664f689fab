# For `snakemake --sdm conda`. The jobs import celltrail itself from the workflow's folder.
channels:
  - conda-forge
dependencies:
  - python =3.11
  - pip
  - pytorch >=2.6
  - numpy >=2
  - scipy >=1.13
  - numba >=0.60
  - zarr >=3.1.3
  - tifffile >=2025.5.21
  - imagecodecs
  - av >=14
  - matplotlib >=3.8
  - pyarrow
  - pillow
  - safetensors
  - plotly >=6
  - openpyxl
  - tqdm
  - annotated-types
  - pip:
      - opencv-python-headless>=4.10
      - geff>=1.3.1
      - filelock>=4
      - py-ctcmetrics>=1.3.3
