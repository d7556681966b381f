"""Random correct kernels, each with one fault to switch on. See docs/testing.md."""
