"""Maps of the factors, their clusters, and what each factor means."""
