# What kernels record of their errors.
