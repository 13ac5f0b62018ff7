"""What analogy is compared with on relations. Only `networks` and `training` import torch."""
