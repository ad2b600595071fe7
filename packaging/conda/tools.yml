# What builds the recipe.
name: riffle-packaging
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rattler-build
