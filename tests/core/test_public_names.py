import subprocess
import sys

import pytest

import markov_cpsi as mc


@pytest.mark.parametrize("package", [mc, mc.widgets], ids=lambda package: package.__name__)
def test_every_public_name_resolves_and_no_other(package):
    assert dir(package) == package.__all__ != []
    assert all(getattr(package, name).__doc__ for name in package.__all__)
    with pytest.raises(AttributeError, match=f"'{package.__name__}' has no attribute 'fit'"):
        package.fit()


def test_importing_the_package_loads_no_library():
    script = "import sys, markov_cpsi; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False"]
