"""PTX instruction cases, and the means to run them on a GPU or on lanewise."""
