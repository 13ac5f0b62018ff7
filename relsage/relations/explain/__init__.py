"""Why a pair got its answer, and what a model has learned."""
