import os

# Tests run side by side, and libraries' own threads would only get in each other's way.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
