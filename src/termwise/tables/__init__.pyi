from .rows import Rows as Rows
from .rows import read_all as read_all
from .rows import read_labelled as read_labelled
from .rows import read_rows as read_rows
from .source import InputError as InputError
from .source import Source as Source
from .writers.formats import open_writer as open_writer
