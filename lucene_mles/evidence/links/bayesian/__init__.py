"""The Bayesian network of de Campos et al., "Link-Based Text Classification Using Bayesian
Networks". Only `learning` and `export`, and what they alone import, load pgmpy."""
