from . import interchange as interchange
from .registry import load as load
from .registry import save as save
from .results import Results as Results
from .results import load_results as load_results
from .tables import read_table as read_table
