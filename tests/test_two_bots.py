import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "examples" / "two_bots.py"


def test_two_bots_share_memory_but_not_with_the_group(machine):
    output = subprocess.check_output([sys.executable, EXAMPLE], env=machine.env, text=True, timeout=120)
    _, _, thanks, miso_in_group, atlas_in_group, routine = output.split("== ")
    assert "surprise" not in miso_in_group + atlas_in_group
    assert len(thanks.strip().splitlines()) == 2
    assert "dana: I fly to Porto" in routine
    assert routine.count("guest-lee: Dinner") == 1
    assert "stored: " in routine
    assert not machine.data.exists()
