"""Compares speed, memory and lost rows with ingestr, Sling and dlt, which it installs under target/peers."""

from benchmarks.harness import parser_for
from benchmarks.peers import losses, speed
from benchmarks.peers.install import install

PARTS = ("files", "tables", "losses")

parser = parser_for(__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
parser.add_argument("--rows", type=int, default=1_000_000, help="the size of a timed load")
parser.add_argument("--rounds", type=int, default=3, help="how often a load is timed")
options = parser.parse_args()

install()
race = speed.Race(options.binary, options.rows)
if "files" in options.only:
    speed.report_files(race, options.rounds)
if "tables" in options.only:
    speed.report_tables(race, options.rounds)
if "losses" in options.only:
    losses.report(options.binary)
