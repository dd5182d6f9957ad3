"""The paper's scores and error analyses."""
