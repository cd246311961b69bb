"""One short file for each technique. Each fills a slot in the core; `gbdt.training.assembly` plugs them in."""
