"""Ways to make a design. Each module registers its own with ``recipe.construction``."""
