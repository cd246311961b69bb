"""Lazy imports, and optional packages that are not there."""

from helpers import run_python


def test_help_needs_no_optional_package():
    code = """
        import pkgutil, pydoc, sys
        sys.modules.update(dict.fromkeys(["sklearn", "numba", "matplotlib", "tqdm", "pandas", "scipy"]))
        import gbdt
        from gbdt import *
        for module in pkgutil.walk_packages(gbdt.__path__, "gbdt."):
            if not module.name.startswith(("gbdt.fast.", "gbdt.api.estimator", "gbdt.testing")):
                pydoc.render_doc(module.name)
        print("class Dataset" in pydoc.render_doc(gbdt, renderer=pydoc.plaintext))
    """
    assert run_python(code).split() == ["True"]


def test_first_use_from_several_threads():
    code = """
        from concurrent.futures import ThreadPoolExecutor
        import gbdt

        def job(_):
            data = gbdt.Dataset([[1], [2], [3], [4]], [1, 1, 3, 3])
            model = gbdt.train({"min_data_in_leaf": 1, "min_data_in_bin": 1}, data, 1)
            return gbdt.replay(gbdt.Booster(model_str=model.model_to_string()), data).tree(0).root.split.gain

        print(*ThreadPoolExecutor(4).map(job, range(4)))
    """
    assert run_python(code).split() == ["4.0"] * 4
