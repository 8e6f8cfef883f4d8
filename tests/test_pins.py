from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

DEBIAN_12 = "3.11.2"


def test_every_pin_installs_on_debian_12s_python():
    lines = (Path(__file__).parents[1] / "constraints.txt").read_text().splitlines()
    pins = {pin.name: pin for pin in (Requirement(line) for line in lines if line[0] != "#")}
    checked = 0
    for installed in distributions():
        pin = pins.get(installed.name)
        applies = pin and (
            not pin.marker or pin.marker.evaluate({"python_full_version": DEBIAN_12})
        )
        if applies and installed.version in pin.specifier:
            assert DEBIAN_12 in SpecifierSet(installed.metadata.get("Requires-Python", "")), pin
            checked += 1
    assert checked > 20
