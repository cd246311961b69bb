"""One short file for each technique. Each fills a slot in the core; `gbdt.assembly` plugs them in."""
