"""Scripts that rebuild what ships in the package. Run them from the top folder: `python -m recipes.NAME`."""
