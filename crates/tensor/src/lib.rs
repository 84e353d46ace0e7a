//! Matrix and vector kernels, chosen for the processor at run time.
