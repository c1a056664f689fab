# For `snakemake --sdm conda`. The jobs import celltrail itself from the workflow's folder.
# Libraries come from PyPI, so that they are the builds that Snakemake's own process has.
channels:
  - conda-forge
dependencies:
  - python =3.14
  - pip
  - pip:
      - annotated-types>=0.9
      - av>=19.2
      - filelock>=4.7
      - geff>=1.3.1
      - imagecodecs>=2027.1
      - matplotlib>=3.11
      - numba>=0.68
      - numpy>=2.5
      - onnx>=1.24
      - onnxruntime>=1.32
      - opencv-python-headless>=5.1
      - openpyxl>=3.1
      - pillow>=13.1
      - platformdirs>=4.16
      - plotly>=7.3
      - py-ctcmetrics>=1.3.3
      - pyarrow>=27.0
      - pydantic>=2.12
      - pyyaml>=6.0
      - safetensors>=0.8
      - scipy>=1.18
      - tifffile>=2027.1
      - torch>=2.16
      - tqdm>=4.70
      - zarr>=3.5
